"""Breaks in a table's latest years: a typo, a new unit, or a year that is only partly reported.

A cell is a break if it is unusual for its series, nothing else in the table explains it, and enough is at stake.
Arrays are (regions, years, columns). docs/checks.md has the rules.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from co2cast.data.breaks import Break, confirmed_cells
from co2cast.data.gaps import carried_forward
from co2cast.data.panel import AnyPanel, Panel
from co2cast.data.unusual import TINY, judge, years_earlier


def find_breaks(dataset: Panel) -> list[Break]:
    """The breaks that are not confirmed, in order of region."""
    dataset = _latest_years(dataset)
    values = np.dstack([dataset.emissions, dataset.drivers])
    before = _before(values)
    names = (*dataset.series, *dataset.driver_names)

    broken = np.dstack([jumps_in_series(dataset), _in_drivers(dataset)])
    is_recent = dataset.years > dataset.last_total_years[:, None] - dataset.constants.break_years
    broken &= (is_recent & dataset.has_total[:, None])[..., None]

    breaks = []
    for region, position, column in np.argwhere(broken):
        cell = region, position, column
        year = int(dataset.years[position])
        breaks.append(Break(dataset.regions[region], names[column], year, (values[cell],), (before[cell],)))
    return breaks


def _latest_years(dataset: AnyPanel) -> AnyPanel:
    """Earlier years bear on no judgement, and would only slow it down."""
    constants = dataset.constants
    years_needed = constants.break_years + constants.year_allowance.scatter_years + 2
    first_year = dataset.last_total_years[dataset.has_total].min() - years_needed
    kept = slice(dataset.position(first_year), None)
    grids = {name: getattr(dataset, name)[:, kept] for name in ("drivers", "emissions", "months")}
    return replace(dataset, years=dataset.years[kept], **grids)


def jumps_in_series(dataset: Panel) -> np.ndarray:
    """The unconfirmed jumps that matter, in any year."""
    constants = dataset.constants
    parts = dataset.parts[:-1]
    now = dataset.emissions
    before = _before(now)
    moved = now - before
    by_fuel = before * _fuel_ratios(dataset)

    # Fuel use explains a part's whole change. The total may come from the same half-filled row, so there it
    # explains only so much.
    of_total = by_fuel[..., 0]
    if not _activity_members(dataset)[0].any():
        of_total = before[..., 0] + np.nansum((by_fuel - before)[..., parts], axis=-1)
    limit = constants.explained_by_fuel * np.abs(before[..., 0])
    by_fuel[..., 0] = of_total.clip(before[..., 0] - limit, before[..., 0] + limit)

    # A sector that has really ended, or whose jump is confirmed, takes the total with it.
    has_ended = (now == 0) & (_in_next_year(now) == 0) & (np.arange(now.shape[-1]) > 0)
    is_real = has_ended | _confirmed(dataset, dataset.series, now)
    by_real_jumps = before.copy()
    by_real_jumps[..., 0] += np.nansum(np.where(is_real, moved, 0.0)[..., parts], axis=-1)

    unusual = _unusual(dataset, now, [by_fuel, by_real_jumps]) & ~is_real
    unusual[..., 0] |= (now[..., 0] == 0) & (before[..., 0] > 0) & ~is_real[..., 0]
    at_stake = np.abs(moved)
    if dataset.parts:
        # Parts may trade places, which leaves their sum as it was.
        net_effect = np.abs(np.nansum(moved[..., parts], axis=-1, keepdims=True))
        is_traded = net_effect < at_stake[..., parts] / 2
        unusual[..., parts] &= ~is_traded
    matters = _matters(dataset, at_stake, now)
    broken = unusual & matters
    if dataset.parts:
        # The residual is no cell. If it jumps, and no part explains that, the total is at fault.
        is_explained = (broken | is_real)[..., parts].any(axis=-1) | is_real[..., 0]
        broken[..., 0] |= broken[..., -1] & matters[..., 0] & ~is_explained
        broken[..., -1] = False
    return broken


def _in_drivers(dataset: Panel) -> np.ndarray:
    roles = dataset.roles
    names = dataset.driver_names
    now = dataset.drivers
    before = _before(now)
    is_fuel = np.isin(names, [name for activity in roles.activities for name in activity.drivers])
    broken = np.where(is_fuel, _in_fuels(dataset), _in_other_drivers(dataset))

    # One driver may end. Population and GDP cannot, and a row of nothing but zeros is a year not yet published.
    is_zero = now == 0
    all_end = (is_zero | np.isnan(now)).all(axis=-1, keepdims=True) & (is_zero.sum(axis=-1, keepdims=True) > 1)
    cannot_end = np.isin(names, roles.never_ending) | all_end
    broken = np.where(is_zero & ~is_fuel, cannot_end & (before > 0), broken)
    return broken & ~_confirmed(dataset, names, now)


def _in_fuels(dataset: Panel) -> np.ndarray:
    """Where an activity jumps and its emissions do not, the fuel that moved most is at fault."""
    fuels = np.nan_to_num(dataset.filled_drivers)
    moved = np.nan_to_num(dataset.filled_drivers - _before(dataset.drivers))
    members = _activity_members(dataset)
    activity = fuels @ members.T
    emitted_before = _before(dataset.emissions)
    ratio = _fuel_ratios(dataset)

    activity_before = activity - moved @ members.T
    by_emissions = activity_before * dataset.emissions / np.where(emitted_before != 0, emitted_before, np.nan)
    unusual = _unusual(dataset, activity, [by_emissions, activity_before])
    unusual &= ~((activity == 0) & (_in_next_year(activity) == 0))

    # Once the emissions are known, later years are scaled from them by the inverse of a wrong ratio.
    least_error = np.fmin(np.abs(ratio - 1), np.abs(1 / np.maximum(ratio, TINY) - 1))
    error = np.where(dataset.known, least_error, ratio - 1)
    at_stake = np.abs(emitted_before * error)
    jumps = unusual & _matters(dataset, at_stake, activity)

    broken = np.zeros(fuels.shape, bool)
    for region, position, series in np.argwhere(jumps):
        fuel = (np.abs(moved[region, position]) * members[series]).argmax()
        broken[region, position, fuel] = True
    return broken


def _in_other_drivers(dataset: Panel) -> np.ndarray:
    """What is at stake is a supply's share of its balance. Any other driver has an equal share of the total."""
    now = dataset.drivers
    names = dataset.driver_names
    before = _before(now)
    size = np.minimum(np.abs(now), np.abs(before)) * len(names) / _importance(dataset)
    for balance in dataset.roles.balances:
        supplies = np.isin(names, balance.supplies)
        size[..., supplies] = np.nansum(np.abs(before[..., supplies]), axis=-1, keepdims=True)
    always_matters = np.isin(names, dataset.roles.never_ending)
    matters = always_matters | (np.abs(now - before) > dataset.constants.year_stake * size)
    return _unusual(dataset, now, []) & matters & (before != 0)


def _importance(dataset: Panel) -> np.ndarray:
    """Up to 1: a driver's size per unit of emissions, over the median region's. A first solar park matters little."""
    size = np.fmax(np.abs(dataset.drivers), np.abs(_before(dataset.drivers)))
    per_emissions = np.ma.masked_invalid(size) / np.ma.masked_invalid(np.abs(_before(dataset.emissions)[..., :1]))
    relative = per_emissions / np.ma.median(per_emissions[dataset.pooled], axis=0)
    return relative.filled(1.0).clip(TINY, 1.0)


def _unusual(dataset: Panel, values: np.ndarray, explanations: Sequence[np.ndarray]) -> np.ndarray:
    """A return to the level before a dip is no surprise either."""
    before = _before(values)
    recovered = np.maximum(before, years_earlier(before))
    stacked = np.stack([recovered, *explanations], axis=-1)
    return judge(values[:, :, None], dataset.constants.year_allowance, stacked[:, :, None]).unusual[:, :, 0]


def _confirmed(dataset: Panel, names: Sequence[str], values: np.ndarray) -> np.ndarray:
    return confirmed_cells(dataset, names, values[:, :, None], _before(values)[:, :, None])[:, :, 0]


def _activity_members(dataset: Panel) -> np.ndarray:
    """The weight (series, drivers) of each fuel in each series' activity."""
    members = np.zeros((len(dataset.series), len(dataset.driver_names)))
    for activity in dataset.roles.activities:
        weights = activity.weights or np.ones(len(activity.drivers))
        for name, weight in zip(activity.drivers, weights, strict=True):
            if activity.part in dataset.series and name in dataset.driver_names:
                members[dataset.series.index(activity.part), dataset.driver_names.index(name)] = weight
    return members


def _fuel_ratios(dataset: Panel) -> np.ndarray:
    """For each series, its activity over that of the year before; 1 if it has none."""
    before = _before(dataset.drivers)
    now = np.where(np.isnan(before), np.nan, dataset.filled_drivers)
    members = _activity_members(dataset)
    activity = np.nan_to_num(now) @ members.T
    activity_before = np.nan_to_num(before) @ members.T
    return np.divide(activity, activity_before, out=np.ones(activity.shape), where=activity_before > 0)


def _matters(dataset: Panel, at_stake: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Emissions at stake are set against all that was emitted and removed, since a net total may be near zero."""
    before = _before(dataset.emissions)
    sinks = -np.nansum(np.minimum(before[..., dataset.parts[:-1]], 0), axis=-1, keepdims=True)
    gross = np.abs(before[..., :1]) + 2 * sinks
    least_share = np.where(values == 0, dataset.constants.zero_stake, dataset.constants.year_stake)
    return at_stake > least_share * gross


def _before(values: np.ndarray) -> np.ndarray:
    """The last known value before each year."""
    return years_earlier(carried_forward(values))


def _in_next_year(values: np.ndarray) -> np.ndarray:
    return years_earlier(values[:, ::-1])[:, ::-1]
