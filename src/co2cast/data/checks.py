"""What makes a table and its roles unfit to model. Every Dataset has passed these checks."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from co2cast.data.panel import Panel
from co2cast.data.reading import match_region
from co2cast.data.reading.countries import country_code
from co2cast.data.reading.periods import PERIODS, period_columns
from co2cast.data.roles import Roles
from co2cast.errors import UserError, listing, unknown

MAX_SERIES = 100
MAX_INDICATORS = 40
BOUNDS = ("_lower", "_upper")  # of a series' columns in a prediction
SUM_TOLERANCE = 0.005  # relative: publishers round
FEWEST_CELLS = 5  # to call one column the sum of others
MOST_CELLS = 2_000  # of those; plenty to tell
LARGEST_REGIONS = 12  # that are tried as sums of others
MOST_MEMBERS = 300
FAR_TOO_LARGE = 50.0  # parts this many times their total are in another unit


def checked_roles(roles: Roles, columns: list[str]) -> Roles:
    """The roles, with every name found in the table."""
    if roles.target is None:
        raise UserError(f"The dataset has no target yet. Name one with target=. Its columns: {listing(columns, 12)}.")
    drivers = tuple(dict.fromkeys(name for name in roles.drivers if name != roles.target))
    if len(roles.series) > MAX_SERIES:
        raise UserError(f"There are {len(roles.series)} series to predict; the limit is {MAX_SERIES}.")
    if len(roles.indicators) > MAX_INDICATORS:
        raise UserError(f"There are {len(roles.indicators)} indicators; the limit is {MAX_INDICATORS}.")
    named = {
        "column": [*roles.series, *drivers],
        "column in activities:": [name for link in roles.activities for name in (link.part, *link.drivers)],
        "column in influences:": [name for link in roles.influences for name in (*link.drivers, *(link.parts or ()))],
        "column in balances:": [name for link in roles.balances for name in (*link.supplies, *link.follows)],
        "column in kaya:": [roles.kaya.population, roles.kaya.gdp, *roles.kaya.energy] if roles.kaya else [],
        "column in empty_is_zero:": roles.empty_is_zero,
        "column in policy:": [target.series for target in roles.policy],
        "column in breaks:": [each.column for each in roles.breaks if each.column not in roles.indicators],
    }
    for name in (name for name in roles.indicators if not period_columns(name, columns)):
        if name in columns:
            raise UserError(f"The indicator {name!r} has yearly values only. Make it a driver, or add its months.")
        raise unknown("indicator", name, {column[:-3].strip() for column in columns if column.endswith(tuple(PERIODS))})
    for entry in roles.emission_factors:
        if entry.indicator not in roles.indicators:
            raise unknown("indicator in emission_factors:", entry.indicator, roles.indicators)
    for kind, names in named.items():
        for name in names:
            if name not in columns:
                raise unknown(kind, name, columns)
    for balance in roles.balances:
        units = {roles.unit(name): name for name in balance.supplies if roles.unit(name)}
        if len(units) > 1:
            examples = " and ".join(f"{name!r} in {unit}" for unit, name in units.items())
            raise UserError(f"The supplies of a balance must have one unit, but there are {examples}. Convert them.")
        if sums := [rule.total for rule in roles.sums if rule.total in balance.supplies]:
            raise UserError(f"The supply {sums[0]!r} is a sum. Name its terms in the balance instead.")
    if leaks := [name for name in drivers if name in roles.series]:
        raise UserError(f"{listing(leaks)} cannot be both a driver and a series to predict.")
    for name in roles.series:
        if clashes := [name + bound for bound in BOUNDS if name + bound in roles.series]:
            raise UserError(f"The series {clashes[0]!r} has the name that a bound of {name!r} gets. Rename it.")
    changes = {"drivers": drivers, "indicators": tuple(dict.fromkeys(roles.indicators))}
    return roles.model_copy(update=changes | _economy(roles, drivers))


def _economy(roles: Roles, drivers: Sequence[str]) -> dict[str, Any]:
    """Which drivers are population and GDP: as the roles name them, or else `kaya`, or else their headers."""
    found = {}
    for role in ("population", "gdp"):
        name = getattr(roles, role)
        if name is not None and name not in (*drivers, roles.target):
            raise unknown(f"driver in {role}:", name, drivers)
        found[role] = name or getattr(roles.kaya, role, None) or _by_header(role, drivers)
    return found


def _by_header(role: str, drivers: Sequence[str]) -> str | None:
    """The one driver whose header is the role's name, with at most a unit or a base year of prices after it."""
    unit = r"(total|persons|people|thousands?|millions?|billions?|bn|real|const|constant|usd|eur|ppp|\d{4})"
    alike = [name for name in drivers if re.fullmatch(rf"{role}([\W_]*{unit})*\W*", name.casefold())]
    return alike[0] if len(alike) == 1 else None


def require_sound(dataset: Panel) -> None:
    if not len(dataset.reported_years):
        raise UserError(f"{dataset.roles.region} has no values of {dataset.total!r}. Choose another region=.")
    if path := dataset.roles.missing_policy_file:
        raise UserError(f"The policy file {path} does not exist. Put it back, or change policy: in the data config.")
    _require_policy_regions(dataset)
    if dataset.parts:
        _require_one_unit(dataset)
        _require_no_subtotal(dataset)
    _require_total_beyond_drivers(dataset)


def summed_regions(regions: Sequence[str], emissions: np.ndarray, known_aggregates: np.ndarray) -> np.ndarray:
    """(regions,): those whose emissions are the sum of other regions', whatever they are called."""
    found = np.zeros(len(regions), bool)
    cells = emissions.reshape(len(regions), -1)
    by_size = [at for at in np.argsort(-np.nansum(np.abs(cells), axis=1), kind="stable") if not known_aggregates[at]]
    unplaced = [at for at in by_size[:MOST_MEMBERS] if len(by_size) > 2 and not country_code(regions[at])]
    for candidate in unplaced[:LARGEST_REGIONS]:
        smaller = by_size[by_size.index(candidate) + 1 :][:MOST_MEMBERS]
        found[candidate] = len(addends(cells[candidate], np.nan_to_num(cells[smaller].T))) > 1
    return found


def addends(total: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The columns of `candidates` (cells, columns) whose plain sum is `total` in nearly every cell, if any are."""
    from scipy.optimize import nnls

    known = np.flatnonzero(np.isfinite(total) & (total != 0))
    known = known[:: len(known) // MOST_CELLS + 1]
    shares = np.nan_to_num(candidates[known]) / np.abs(total[known, None])
    # Values that never change would match by chance.
    if len(np.unique(total[known])) < FEWEST_CELLS or not shares.size:
        return np.array([], int)
    signs = np.sign(total[known])
    chosen = np.flatnonzero(np.abs(nnls(shares, signs, maxiter=50 * shares.shape[1])[0] - 1) < 0.5)
    missed = np.abs(shares[:, chosen].sum(axis=1) - signs)
    return chosen if np.quantile(missed, 0.9) < SUM_TOLERANCE else chosen[:0]


def _require_policy_regions(dataset: Panel) -> None:
    """A table may lack a target's region. But a misspelt one would drop the target without a word."""
    places = [*dataset.groups, *dataset.regions]
    for name in filter(None, (target.region for target in dataset.roles.policy)):
        absent = not match_region(name, places) and not country_code(name)
        if absent and any(map(country_code, get_close_matches(name, dataset.regions, cutoff=0.8))):
            raise unknown("region in policy:", name, dataset.regions)


def _require_one_unit(dataset: Panel) -> None:
    """The reader puts a unit in brackets where a file's series differ in it."""
    roles = dataset.roles
    names = [dataset.total, *dataset.roles.parts]
    declared = {roles.unit(name): name for name in names if roles.unit(name)}
    bracketed = {_mass_in(name): name for name in names if _mass_in(name)}
    for units in (declared, bracketed):
        if len(units) > 1:
            examples = " and ".join(f"{name!r} in {unit}" for unit, name in units.items())
            raise UserError(f"The total and its parts must have one unit, but there are {examples}. Convert them.")
    sizes = np.nansum(np.abs(dataset.emissions[dataset.known[..., 0]]), axis=0)
    for part in dataset.parts[:-1]:
        if sizes[part] > FAR_TOO_LARGE * sizes[0] and sizes[-1] > sizes[part] / 2:
            raise UserError(
                f"The part {dataset.series[part]!r} is {sizes[part] / max(sizes[0], 1e-300):,.0f} times the total "
                f"{dataset.total!r}, so they cannot be in one unit. Convert it."
            )


def _mass_in(name: str) -> str:
    masses = r"[kMGT]?t|[kGT]g|(?i:(?:thousand|million|billion)s? (?:of )?)?(?i:(?:kilo|mega|giga)?tonne?s?)"
    found = re.search(rf"[(\[]({masses})(?:\b|CO)[^()\[\]]*[)\]]$", name)
    return {"Gg": "kt", "Tg": "Mt"}.get(found[1], found[1]) if found else ""


def _require_no_subtotal(dataset: Panel) -> None:
    own = dataset.parts[:-1]
    cells = dataset.emissions[dataset.pooled | dataset.reported].reshape(-1, len(dataset.series))
    for part in own:
        others = [other for other in own if other != part]
        if len(terms := addends(cells[:, part], cells[:, others])) > 1:
            raise UserError(
                f"The part {dataset.series[part]!r} is the sum of the parts "
                f"{listing(dataset.series[others[term]] for term in terms)}, so they would count twice. "
                "Leave the subtotal, or its terms, out of the parts."
            )


def _require_total_beyond_drivers(dataset: Panel) -> None:
    """Unless those very drivers are declared as the total's activity, which says that this is meant."""
    totals = dataset.emissions[..., 0].ravel()
    found = addends(totals, dataset.drivers.reshape(len(totals), len(dataset.driver_names)))
    terms = [dataset.driver_names[number] for number in found]
    meant = any(link.part == dataset.total and set(terms) <= set(link.drivers) for link in dataset.roles.activities)
    if terms and not meant:
        raise UserError(
            f"The target {dataset.total!r} is the sum of its drivers {listing(terms)}, so any score would be empty: "
            "they are not known before it is. Name them as parts instead. If this is meant, declare them as its "
            f"activity: activities: [{{part: {dataset.total}, drivers: [...]}}]."
        )
