"""Later years of which some drivers are known: an open year of the table, or a test year of a backtest."""

from dataclasses import replace

import numpy as np

from co2cast.base_path.driver_trends import with_sums_moved
from co2cast.base_path.path import BasePath, continued
from co2cast.data.rows import Rows
from co2cast.forecasters.reach import fossil
from co2cast.forecasters.sums import added_up
from co2cast.prediction.parts import Parts
from co2cast.prediction.responding import emissions_for, unknown_share
from co2cast.scenarios.balances import balanced
from co2cast.scenarios.stated import DriverPath
from co2cast.uncertainty.bands import Spread


def from_known_drivers(parts: Parts, rows: Rows, known: np.ndarray) -> Spread:
    """For consecutive rows, and their drivers as far as they are known (rows, drivers).

    A year whose fuels are all known gets R(x) itself. In any other, the known drivers move the path from history
    as a scenario would, and the unknown ones follow them.
    """
    data = parts.data
    emissions = parts.emissions_from_history(rows)
    history = BasePath(parts.with_drivers_for(rows, emissions), emissions, data.last_total_years[rows.region])

    is_known = np.isfinite(known)
    has_been_known = np.isfinite(continued(rows, np.full(known.shape, np.nan), known))
    drivers = continued(rows, history.rows.drivers, known)
    met = balanced(data, parts.drivers().elasticities, history.rows.drivers, drivers, has_been_known)
    drivers = np.where(is_known, known, with_sums_moved(data, met.drivers, history.rows.drivers))
    observed = is_known | np.isnan(drivers)
    path = DriverPath(replace(rows, drivers=drivers), history.rows.drivers, observed, has_been_known, "trend", met)

    deciding = fossil(data) if fossil(data).any() else np.ones(len(data.driver_names), bool)
    is_complete = observed[:, deciding].all(axis=1) & is_known[:, deciding].any(axis=1)
    central = np.empty(emissions.shape)
    central[is_complete] = parts.response.predict(data, path.rows[is_complete])
    partly = ~is_complete
    moved = emissions_for(parts, history.rows[partly], emissions[partly], drivers[partly])
    central[partly] = added_up(moved, data, rows[partly])
    return parts.spread(path.rows, central, unknown_share(parts, path))
