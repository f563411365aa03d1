"""A scenario is answered in the right direction, or refused."""

from dataclasses import replace

import numpy as np

from co2cast.base_path.path import BasePath
from co2cast.errors import UserError, listing
from co2cast.forecasters.change.activity import scaled_by_activity
from co2cast.forecasters.protocol import follows_roles, is_rule_of_thumb
from co2cast.forecasters.reach import directly, fossil, imposed_signs
from co2cast.forecasters.sums import added_up
from co2cast.prediction.parts import Parts
from co2cast.prediction.responding import emissions_for, moved_drivers
from co2cast.scenarios.scenario import Scenario

NEGLIGIBLE = 0.001  # of the total
NOTICEABLE = 0.01  # of the total: a fuel that stands for so much must pass through
FURTHEST_FROM_FUEL = 2.0  # the factor by which a response may differ from the carbon in its fuel
REMEDY = "Use a model that follows the roles, such as auto."


def require_sound_response(
    parts: Parts, scenario: Scenario, base: BasePath, drivers: np.ndarray, emissions: np.ndarray
) -> None:
    """`emissions` are the model's answer to the scenario's `drivers`."""
    forecaster = parts.response.forecaster
    has_moved = moved_drivers(base.rows.drivers, drivers).any(axis=0)
    if not has_moved.any():
        return
    if is_rule_of_thumb(forecaster) and scenario.drivers and not moved_drivers(base.emissions, emissions).any():
        raise UserError(
            f"{parts.name} is a rule of thumb that takes no notice of {listing(scenario.drivers)}. {REMEDY}"
        )

    _require_direction(parts, base, drivers, emissions)
    # A level model learns each series from all drivers, so each driver's own effect is in doubt.
    for column in () if follows_roles(forecaster) else np.flatnonzero(has_moved):
        one_moved = base.rows.drivers.copy()
        one_moved[:, column] = drivers[:, column]
        answer = emissions_for(parts, base.rows, base.emissions, one_moved)
        _require_direction(parts, base, one_moved, answer)
        if fossil(parts.data)[column]:
            _require_carbon(parts, base, one_moved, answer)


def _require_direction(parts: Parts, base: BasePath, drivers: np.ndarray, emissions: np.ndarray) -> None:
    """Where the roles say that every moved driver pushes a series the same way, it must not go the other way."""
    data = parts.data
    has_moved = moved_drivers(base.rows.drivers, drivers)
    direction = np.where(has_moved, np.sign(drivers - base.rows.drivers), 0.0)
    pushes = direction[:, None, :] * imposed_signs(data)
    is_in_doubt = (has_moved[:, None, :] & (imposed_signs(data) == 0) & directly(data)).any(axis=-1)
    up = (pushes > 0).any(axis=-1)
    down = (pushes < 0).any(axis=-1)
    expected = (up.astype(int) - down) * ~is_in_doubt

    change = added_up(emissions, data, base.rows) - base.emissions
    is_wrong = expected * change < -NEGLIGIBLE * np.abs(base.emissions[:, :1])
    for row, series in np.argwhere(is_wrong)[:1]:
        causes = listing(np.array(data.driver_names, object)[has_moved[row]])
        went, should = ("rise", "lower") if change[row, series] > 0 else ("fall", "raise")
        raise UserError(
            f"{parts.name} cannot answer it. The change in {causes} should {should} {data.series[series]} of "
            f"{data.regions[base.rows.region[row]]} in {base.rows.year[row]}, but this model has it {went}. {REMEDY}"
        )


def _require_carbon(parts: Parts, base: BasePath, drivers: np.ndarray, emissions: np.ndarray) -> None:
    """A change in a fuel must move the total by roughly the carbon in it."""
    data = parts.data
    rows = base.rows
    carbon = (scaled_by_activity(data, replace(rows, drivers=drivers)) - scaled_by_activity(data, rows))[:, 0]
    change = (added_up(emissions, data, rows) - base.emissions)[:, 0]
    matters = np.abs(carbon) > NOTICEABLE * np.abs(base.emissions[:, 0])
    ratio = np.divide(change, carbon, out=np.ones(len(rows)), where=matters)
    for row in np.flatnonzero((ratio < 1 / FURTHEST_FROM_FUEL) | (ratio > FURTHEST_FROM_FUEL))[:1]:
        [fuel] = np.array(data.driver_names, object)[moved_drivers(rows.drivers, drivers).any(axis=0)]
        raise UserError(
            f"{parts.name} cannot answer it. The change in {fuel} of {data.regions[rows.region[row]]} in "
            f"{rows.year[row]} stands for {carbon[row]:+.3g} of {data.total}, but this model gives "
            f"{change[row]:+.3g}. {REMEDY}"
        )
