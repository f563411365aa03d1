"""A table with the roles of its columns, checked against each other."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from co2cast.data.checks import require_sound
from co2cast.data.confirmations import with_stated_zeros
from co2cast.data.editions import in_terms_of, unused_notes, with_points
from co2cast.data.frames import frame_points, table_and_roles
from co2cast.data.loading import as_panel
from co2cast.data.panel import Panel
from co2cast.data.reading import Table
from co2cast.data.roles import Roles
from co2cast.errors import warn


class Dataset(Panel):
    """A table of regions, years and columns, with the roles of those columns. Make one with `from_frame`."""

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        target: str | None = None,
        parts: Sequence[str] = (),
        drivers: Sequence[str] = (),
        months: pd.DataFrame | None = None,
        projections: pd.DataFrame | None = None,
        **roles: Any,
    ) -> Self:
        """Give a DataFrame's columns their roles, and check the table against them.

        Args:
            frame: A row per region and year, or any other shape that `co2cast data add` reads. The region and
                year columns are found by their headers and contents, and may be in the index.
            target: The total to predict. With `parts`, it is derived if the frame lacks it.
            parts: Series that sum to the target.
            drivers: What is known of a year before its emissions are.
            months: Monthly or quarterly series, in any shape, to nowcast from. `indicators=` picks some of them.
            projections: Others' paths for drivers, sectors or the total, with the columns source, origin, country,
                column, year, and value or growth (per cent on the year before). `origin` is the table's last year
                when an edition came out, by default today's.
            **roles: Any other role, such as `region="Norway"`, `region_column=`, `subtasks=` or
                `activities=[{"part": "coal_co2", "drivers": ["coal_use"]}]`.

        Raises:
            UserError: The table does not fit the roles. The message names the column or cell.
        """
        table, given = table_and_roles(frame, parts, months, {"target": target, "drivers": drivers, **roles})
        dataset = cls.from_table(table, given)
        if projections is None or (isinstance(projections, pd.DataFrame) and projections.empty):
            return dataset
        points, notes = in_terms_of(table.frame, given, frame_points(projections, given, dataset.only_region))
        warn([*notes, *unused_notes(dataset, points)])
        return with_points(dataset, points)

    @classmethod
    def from_table(cls, table: Table, roles: Roles, points: pd.DataFrame | None = None) -> Self:
        """The checked dataset of a table that the importer has read, with the checked points of its projections."""
        dataset = as_panel(cls, table, roles)
        require_sound(dataset)
        dataset = with_stated_zeros(dataset, table.stated_zeros)
        return dataset if points is None or points.empty else with_points(dataset, points)
