"""The outside projections that a recipe brings, as editions of today."""

from collections.abc import Mapping

import pandas as pd

from co2cast.data.editions import in_terms_of, last_emission_year
from co2cast.data.reading.points import points_of_table
from co2cast.data.roles import Roles
from co2cast.data.updates import spelt_like
from co2cast.errors import UserError, about
from co2cast.project.recipes import Recipe
from co2cast.workflows.steps.given_projections import GivenPoints

EARLIER_YEARS = 5  # that are kept before the origin, for regions and drivers that end before the table does


def fetched_points(
    recipe: Recipe, addresses: Mapping[str, str], table: pd.DataFrame, roles: Roles, stored: pd.DataFrame
) -> tuple[GivenPoints, dict[str, str]]:
    """The new or revised editions, and why each optional file that failed did so.

    Their origin is the table's last year, so no test of an earlier year can see them.
    """
    origin = last_emission_year(table, roles)
    frames = []
    failures = {}
    for key, address in addresses.items():
        file = recipe.files[key]
        try:
            frame = spelt_like(recipe.read_file(key, address, table["region"].iloc[0]).frame, table)
            frame = frame[frame["region"].isin(table["region"]) & (frame["year"] >= origin - EARLIER_YEARS)]
            with about(key):
                if not (frame["year"] > origin).any():
                    raise UserError(f"it has no year after {origin} for any region of the table.")
                given = points_of_table(frame, file.growth).assign(source=file.projection, origin=origin)
                frames.append(in_terms_of(table, roles, given, list(stored["source"].unique()))[0])
        except UserError as error:
            if not file.optional:
                raise
            failures[key] = str(error)
    editions = pd.concat(frames).groupby("source") if frames else ()
    return GivenPoints([edition for _, edition in editions if not _is_known(edition, stored)]), failures


def _is_known(edition: pd.DataFrame, stored: pd.DataFrame) -> bool:
    """Whether the source's newest edition says all this already. It stays one edition, however often it is fetched."""
    own = stored[stored["source"] == edition["source"].iloc[0]]
    newest = own[own["origin"] == own["origin"].max()]
    return len(edition.drop(columns="origin").merge(newest)) == len(edition)
