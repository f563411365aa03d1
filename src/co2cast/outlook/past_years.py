"""Whether a past year can bear a goal. It is judged as the latest years are, from both sides."""

from dataclasses import replace

import numpy as np

from co2cast.data.breaks import Break
from co2cast.data.dataset import Dataset
from co2cast.data.gaps import carried_forward
from co2cast.data.unusual import years_earlier
from co2cast.data.year_breaks import jumps_in_series
from co2cast.errors import UserError

NEGLIGIBLE = 0.01  # of a group's value: a member's error that is smaller does not matter


def require_sound_year(dataset: Dataset, place: str, series: str, year: int) -> None:
    """Refuse a value of a region, or of a group's member, that is probably an error and is not confirmed."""
    position = int(dataset.position(year))
    column = dataset.series.index(series)
    in_all = abs(dataset.emissions_of(place)[position, column])
    # A total may be wrong because one of its parts is.
    columns = [column, *dataset.parts] if column == 0 else [column]
    spikes, usual = dataset.once(_spikes)

    for region in dataset.members(place):
        for cell in ((region, position, each) for each in columns):
            value = dataset.emissions[cell]
            is_in_goal = cell[2] == column or _moves_total(dataset, cell, usual)
            if spikes[cell] and is_in_goal and abs(value - usual[cell]) > NEGLIGIBLE * in_all:
                found = Break(dataset.regions[region], dataset.series[cell[2]], year, (value,), (usual[cell],))
                raise UserError(
                    f"Its goal rests on {found.column} of {found.region} in {year}, which is {value:,.6g}, while the "
                    f"years around it have about {usual[cell]:,.6g}. A model that was trained on a wrong value must "
                    f"be trained again. {found.remedy}"
                )


def _spikes(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """(regions, years, series): the cells that jump from the years on both sides, and a value next to each.

    A lasting step is no spike. The first and the last year have one side only.
    """
    backward = replace(
        dataset, years=dataset.years[::-1], drivers=dataset.drivers[:, ::-1], emissions=dataset.emissions[:, ::-1]
    )
    before = years_earlier(carried_forward(dataset.emissions))
    after = years_earlier(carried_forward(backward.emissions))[:, ::-1]

    from_before = jumps_in_series(dataset)
    from_after = jumps_in_series(backward)[:, ::-1]
    # With one side only, the value beside it must be sound: neither a jump itself nor the end of the series.
    in_first_year = np.isnan(before) & from_after & ~np.roll(from_after, -1, axis=1) & (after != 0)
    in_last_year = np.isnan(after) & from_before & ~np.roll(from_before, 1, axis=1)
    spikes = (from_before & from_after) | in_first_year | in_last_year
    return spikes, np.where(np.isnan(before), after, before)


def _moves_total(dataset: Dataset, cell: tuple[int, int, int], usual: np.ndarray) -> bool:
    total = (*cell[:2], 0)
    return bool(abs(dataset.emissions[total] - usual[total]) > abs(dataset.emissions[cell] - usual[cell]) / 2)
