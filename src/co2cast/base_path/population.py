"""Where a region's population is heading."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import yearly
from co2cast.forecasters.change.scale import years_worth
from co2cast.forecasters.change.trend_features import mean_population_growth


def population_change(view: Dataset, region: np.ndarray, position: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Equation 4: the change in the log of population, in some `years` after the year at `position`.

    Growth lasts and slowly falls. Where it has been slowing, it goes on slowing. A wave of migration soon passes.
    """
    if view.roles.population not in view.driver_names:
        return np.zeros(years.shape)
    constants = view.constants
    latest, usual = np.moveaxis(_latest_and_usual_growth(view)[region, position], -1, 0)
    slowing = (latest - usual).clip(-constants.population_slowing, 0)
    lasting = usual + slowing
    wave = latest - lasting

    lasting_years = years_worth(years, constants.population_lasting)
    # Half as much slowing again is still to come. It sets in as a trend fades.
    slowed_years = lasting_years - years_worth(years, constants.population_lasting * constants.damping)
    drift = constants.population_drift * (years - lasting_years) / (1 - constants.population_lasting)
    wave_years = years_worth(years, constants.population_shock)
    return lasting * lasting_years + slowing * slowed_years / 2 + wave * wave_years - drift


@yearly
def _latest_and_usual_growth(view: Dataset) -> np.ndarray:
    """(regions, years, 2)."""
    means = [mean_population_growth(view, half_life) for half_life in view.constants.population_half_lives]
    return np.concatenate(means, axis=-1)
