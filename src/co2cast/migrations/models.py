"""Stored models. Each function takes one format to the next, and leaves the weights as they are."""

from typing import Any

import numpy as np

from co2cast.data.checks import summed_regions
from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.data.reading.periods import MONTHS
from co2cast.data.roles import Roles
from co2cast.migrations.first_terms import first_terms
from co2cast.migrations.settings import with_todays_paths
from co2cast.models.base import State

Header = dict[str, Any]

FIRST_CONSTANTS = {
    "lapse_years": 3, "sink_years": 10, "damping": 0.9, "trend_years": 10, "fastest_growth": 0.15,
    "furthest_driver": 30.0, "softness": 0.02, "signed_softness": 2.0, "size_half_life": 5.0, "typical_change": 0.04,
    "volatility_half_life": 5.0, "activity_break": 5.0, "outlier": 2.5, "trend_half_life": 5.0,
    "intensity_half_life": 6.0, "excess_half_life": 2.0, "slope_half_life": 10.0, "longest_horizon": 8, "doubt": 4.0,
    "volatility_persistence": 0.7, "known_widening": 0.5, "projected_widening": 0.7, "joined_requests": False,
    "well_measured": 0.02, "doubt_years": 5, "lasting": 0.98, "handover_years": 1.0, "panel_handover_years": 5.0,
    "wide_panel": 20, "own_intensity_reach": 3.0, "bookkeeping": False,
}  # fmt: skip
MONTH_CONSTANTS = {
    "season_half_life": 3.0,
    "latest_months": 3,
    "fastest_months": 0.6,
    "major_fuel": 0.1,
    "largest_share": 1.5,
    "largest_change": 0.5,
}
SCATTER_CONSTANTS = {
    "scatters": 3.0, "scatter_quantile": 0.8, "fewest_changes": 5, "unknown_scatter": 0.1, "off_season": 0.25,
}  # fmt: skip
JUDGING_CONSTANTS = {
    "month_allowance": {"reference_years": 3, "scatter_years": 3, "real_fall": 0.55, "real_rise": 0.35}
    | SCATTER_CONSTANTS,
    "year_allowance": {"reference_years": 1, "scatter_years": 10, "real_fall": 0.33, "real_rise": 0.7}
    | SCATTER_CONSTANTS,
    "month_stake": 0.02, "months_stake": 0.05, "year_stake": 0.15, "zero_stake": 0.05, "fewest_spoiling_months": 3,
    "spoiling_share": 0.4, "break_years": 3, "explained_by_fuel": 0.3, "slip_of_units": 100.0,
}  # fmt: skip
FIRST_INPUT_LIMIT = 4.0
FIRST_FEATURES = (
    "horizon", "size", "noise", "last_surprise_size", "activity_volatility", "share", "own_elasticity", "persistence",
    "trend", "intensity_gap",
)  # fmt: skip
FIRST_GROWTH, FIRST_ELASTICITY = "co2cast.forecasting.growth.GrowthWMTL", "co2cast.forecasting.elasticity.Elasticity"


def upgraded(header: Header, grids: State, state: State) -> tuple[Header, State]:
    for step in (_from_format_1, _from_format_2, _from_format_3)[header["format"] - 1 :]:
        header, state = step(header, grids, state)
    return header, state


def needs_retraining(dataset: Dataset) -> list[str]:
    """What a model with this table cannot do, because it is of an earlier format."""
    if dataset.constants.bookkeeping:
        return []
    return [
        "This model was made by co2cast 0.1 and keeps its numbers: its drivers do not follow each other, its fuels "
        "have no emission factors, and a change in one sector can move the others."
    ]


def _from_format_1(header: Header, grids: State, state: State) -> tuple[Header, State]:
    """Format 1 kept columns in the order of the roles, terms by position, and its constants in the code."""
    roles = Roles.parse(header["data"], "The model")
    regions, series = tuple(header["regions"]), (*roles.series, *([roles.residual] if roles.parts else []))
    if roles.region == "all":
        grids["reported"] = grids["reported"] & ~summed_regions(regions, grids["emissions"], ~grids["pooled"])
    constants = Constants.model_validate(FIRST_CONSTANTS)
    dataset = Dataset(roles, regions, series, roles.drivers, **grids, months=_no_months(grids), constants=constants)
    settings, learned = _named(header["model"], state["model"], dataset)
    bands = {
        mode: {"quantiles": state[mode]["quantiles"], "counts": state[mode]["errors"]}
        for mode in ("known", "projected")
    }
    added = {"series": series, "drivers": roles.drivers, "constants": FIRST_CONSTANTS, "tuned_through": None}
    return header | added | {"format": 2, "model": with_todays_paths(settings)}, {
        "forecaster": learned,
        "bands": bands,
        "links": {},
    }


def _from_format_2(header: Header, grids: State, state: State) -> tuple[Header, State]:
    """Format 2 had no months."""
    grids["months"] = _no_months(grids)
    return header | {"format": 3, "constants": header["constants"] | MONTH_CONSTANTS}, state


def _from_format_3(header: Header, grids: State, state: State) -> tuple[Header, State]:
    """Format 3 judged cells by fixed factors, gave no indicator an emission factor, and did not score its nowcasts."""
    constants = header["constants"] | JUDGING_CONSTANTS
    del constants["major_fuel"]
    if months := state.get("months"):
        scales = months["scales"]
        scales["emitted"] = np.full(len(scales["factor"]), scales["emitted"])
        months["wape"] = np.full(months["widths"].shape, np.nan)
        months["wape_of_last"] = np.full(len(header["series"]), np.nan)
    return header | {"format": 4, "constants": constants}, state


def _no_months(grids: State) -> np.ndarray:
    return np.empty((*grids["emissions"].shape[:2], MONTHS, 0))


def _named(settings: dict[str, Any], learned: State, dataset: Dataset) -> tuple[dict[str, Any], State]:
    """A forecaster's settings and state, with its terms and features named."""
    if "members" in settings and "members" in learned:
        members = {name: _named(each, learned["members"][name], dataset) for name, each in settings["members"].items()}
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
