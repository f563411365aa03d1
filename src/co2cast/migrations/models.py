"""Stored models. Each function takes one format to the next, and leaves the weights as they are."""

from typing import Any

import numpy as np

from co2cast.base_path.driver_trends import learn_growth
from co2cast.base_path.trend import FittedTrend, MixedTrend
from co2cast.data.checks import summed_regions
from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.data.reading.periods import MONTHS
from co2cast.data.roles import Roles
from co2cast.migrations import constants
from co2cast.migrations.first_terms import first_terms
from co2cast.migrations.settings import with_todays_paths
from co2cast.migrations.third_trend import ThirdTrend, stand_in_for_population, third_trend_state
from co2cast.models.base import State
from co2cast.scenarios.balances import learn_elasticities
from co2cast.uncertainty.calibration import DRAWS, even_draws, of_the_rule
from co2cast.uncertainty.month_errors import errors_of_rule

Header = dict[str, Any]

FIRST_INPUT_LIMIT = 4.0
FIRST_FEATURES = (
    "horizon", "size", "noise", "last_surprise_size", "activity_volatility", "share", "own_elasticity", "persistence",
    "trend", "intensity_gap",
)  # fmt: skip
FIRST_GROWTH = "co2cast.forecasting.growth.GrowthWMTL"
FIRST_ELASTICITY = "co2cast.forecasting.elasticity.Elasticity"
THIRD_LEVELS = (0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)  # of the errors' tails

WITHOUT_TREND = (
    "This model was made by an earlier co2cast, and has no trend of its own. Its forecast follows the fading trends of "
    "its drivers. Train it again, so that it knows the energy transition."
)
WITH_THIRD_TREND = (
    "This model was made by an earlier co2cast. Its forecast now follows its own trend from the first year, so it may "
    "differ from what that version gave. That trend only fades. Train the model again, so that it knows the energy "
    "transition."
)


def upgraded(header: Header, grids: State, state: State) -> tuple[Header, State]:
    for step in (_from_format_1, _from_format_2, _from_format_3)[header["format"] - 1 :]:
        header, state = step(header, grids, state)
    return header, state


def fitted_trend(state: State) -> FittedTrend:
    """A stored trend, of whichever kind it is."""
    return ThirdTrend(state) if "members" in state else MixedTrend(state)


def _from_format_1(header: Header, grids: State, state: State) -> tuple[Header, State]:
    """Format 1 kept columns in the order of the roles, terms by position, and its constants in the code."""
    roles = Roles.parse(header["data"], "The model")
    regions = tuple(header["regions"])
    series = tuple(dict.fromkeys([roles.target, *roles.subtasks, *roles.parts]))
    series += (roles.residual,) if roles.parts else ()
    if roles.region == "all":
        grids["reported"] = grids["reported"] & ~summed_regions(regions, grids["emissions"], ~grids["pooled"])
    header = header | {"series": series, "drivers": roles.drivers, "constants": constants.FORMAT_1}

    dataset = _dataset(header, grids | {"months": _no_months(grids)}, Constants())
    settings, learned = _with_named_terms(header["model"], state["model"], dataset)
    bands = {
        mode: {"quantiles": state[mode]["quantiles"], "counts": state[mode]["errors"]}
        for mode in ("known", "projected")
    }
    header |= {"format": 2, "model": settings, "tuned_through": None}
    return header, {"forecaster": learned, "trend": {}, "bands": bands, "links": {}}


def _from_format_2(header: Header, grids: State, state: State) -> tuple[Header, State]:
    """Format 2 had no months."""
    grids["months"] = _no_months(grids)
    return header | {"format": 3, "constants": header["constants"] | constants.ADDED_IN_FORMAT_3}, state


def _from_format_3(header: Header, grids: State, state: State) -> tuple[Header, State]:
    """Format 3 worked some of its numbers out as it predicted, and guessed which driver is population."""
    values = constants.of_format_4(header["constants"])
    dataset = _dataset(header, grids, Constants.model_validate(values))
    kaya = dataset.roles.kaya
    economy = {"population": kaya.population, "gdp": kaya.gdp} if kaya else stand_in_for_population(dataset)

    trend = third_trend_state(state.get("trend", {}), header["model"])
    parts = {
        "response": _with_priors(state["forecaster"]),
        "trend": trend,
        "errors": {mode: _complete_errors(stored, dataset, mode) for mode, stored in state["bands"].items()},
        "months": _complete_months(state["months"], dataset) if "months" in state else {},
        "drivers": _driver_model(state["links"], dataset),
    }
    changes = {
        "format": 4,
        "model": with_todays_paths(header["model"]),
        "data": header["data"] | economy,
        "constants": values,
        "upgrade_note": WITH_THIRD_TREND if trend else WITHOUT_TREND,
    }
    return header | changes, parts


def _dataset(header: Header, grids: State, values: Constants) -> Dataset:
    regions, series, drivers = (tuple(header[key]) for key in ("regions", "series", "drivers"))
    return Dataset(Roles.parse(header["data"], "The model"), regions, series, drivers, **grids, constants=values)


def _no_months(grids: State) -> np.ndarray:
    return np.empty((*grids["emissions"].shape[:2], MONTHS, 0))


def _with_named_terms(settings: dict[str, Any], learned: State, dataset: Dataset) -> tuple[dict[str, Any], State]:
    """A forecaster's settings and state, with its terms and features named."""
    if "members" in settings and "members" in learned:
        members = {
            name: _with_named_terms(each, learned["members"][name], dataset)
            for name, each in settings["members"].items()
        }
        return (
            settings | {"members": {name: each for name, (each, _) in members.items()}},
            learned | {"members": {name: state for name, (_, state) in members.items()}},
        )
    terms = np.array([term.name for term in first_terms(dataset)])
    if settings["_target_"] == FIRST_ELASTICITY:
        return settings | {"_target_": "co2cast.migrations.first_terms.FirstElasticity"}, learned | {"terms": terms}
    for fit in learned.values():
        if isinstance(fit, dict) and "nets" in fit:
            fit["input_limit"] = np.array(FIRST_INPUT_LIMIT)
    if settings["_target_"] == FIRST_GROWTH:
        state = {"terms": terms, "features": np.array(FIRST_FEATURES), "pools": learned}
        return settings | {"_target_": "co2cast.migrations.first_growth.FirstGrowthWMTL"}, state
    return settings, learned


def _with_priors(learned: Any) -> Any:
    """A net's prior coefficients were zero. It may be inside a blend."""
    if not isinstance(learned, dict):
        return learned
    if {"terms", "pools"} <= learned.keys():
        return learned | {"prior": np.zeros(len(learned["terms"]))}
    return {key: _with_priors(value) for key, value in learned.items()}


def _complete_errors(stored: State, dataset: Dataset, mode: Any) -> State:
    """What a model lacks of its errors' shape is a plain rule's."""
    lacking = {} if "tails" in stored else of_the_rule(dataset, mode)
    draws = {} if "draws" in stored else {"draws": even_draws(len(dataset.series), DRAWS)}
    return {"levels": np.array(THIRD_LEVELS)} | lacking | draws | stored


def _complete_months(months: State, dataset: Dataset) -> State:
    """Format 3 gave no indicator an emission factor, and did not score its nowcasts. Its bands were the same for any
    set of indicators, but one that a region lacked counted as unknown months."""
    scales = months["scales"]
    emitted = np.full(len(scales["factor"]), scales["emitted"])
    return months | {
        "scales": scales | {"emitted": emitted, "if_lacking": scales["typical"]},
        "measured": np.zeros(1),
        "widths": months["widths"][None],
        "own_record": np.ones((len(dataset.regions), len(dataset.series))),
        "loadings": np.zeros((len(dataset.regions), MONTHS + 1, 0)),
        "over_regions": np.full(MONTHS + 1, np.nan),
        "errors_of_rule": errors_of_rule(dataset),
        "wape": np.full(months["widths"].shape, np.nan),
        "wape_of_last": np.full(len(dataset.series), np.nan),
    }


def _driver_model(links: State, dataset: Dataset) -> State:
    growth = learn_growth(dataset)
    stored = [links[str(number)] for number in range(len(links))]
    return {"growth": growth, "elasticities": np.array(stored) if stored else learn_elasticities(dataset, growth)}
