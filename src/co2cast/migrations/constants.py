"""The constants that earlier formats of the model kept in the code, with the values that they had then."""

from typing import Any

FORMAT_1 = {
    "lapse_years": 3, "sink_years": 10, "damping": 0.9, "trend_years": 10, "fastest_growth": 0.15,
    "furthest_driver": 30.0, "softness": 0.02, "signed_softness": 2.0, "size_half_life": 5.0, "typical_change": 0.04,
    "volatility_half_life": 5.0, "activity_break": 5.0, "outlier": 2.5, "trend_half_life": 5.0,
    "intensity_half_life": 6.0, "excess_half_life": 2.0, "slope_half_life": 10.0, "longest_horizon": 8, "doubt": 4.0,
    "volatility_persistence": 0.7, "known_widening": 0.5, "projected_widening": 0.7, "joined_requests": False,
    "well_measured": 0.02, "doubt_years": 5, "lasting": 0.98, "own_intensity_reach": 3.0, "bookkeeping": False,
}  # fmt: skip
ADDED_IN_FORMAT_3 = {
    "season_half_life": 3.0, "latest_months": 3, "fastest_months": 0.6, "largest_share": 1.5, "largest_change": 0.5,
}  # fmt: skip
SCATTER = {"scatters": 3.0, "scatter_quantile": 0.8, "fewest_changes": 5, "unknown_scatter": 0.1, "off_season": 0.25}
ADDED_IN_FORMAT_4 = {
    "month_allowance": {"reference_years": 3, "scatter_years": 3, "real_fall": 0.55, "real_rise": 0.35} | SCATTER,
    "year_allowance": {"reference_years": 1, "scatter_years": 10, "real_fall": 0.33, "real_rise": 0.7} | SCATTER,
    "month_stake": 0.02, "months_stake": 0.05, "year_stake": 0.15, "zero_stake": 0.05, "fewest_spoiling_months": 3,
    "spoiling_share": 0.4, "break_years": 3, "explained_by_fuel": 0.3, "slip_of_units": 100.0,
    "untold_gdp_worth": (0.0, 0.0), "most_left_out": 0.05, "largest_remainder": 0.5,
    "factor_half_life": 10.0, "factor_likeness": 0.5, "lasting_intensity": 0.75, "furthest_input": 6.0,
    "fastest_trend": 0.12, "fewest_peers": 10, "nudge": 0.1, "swing_years": 15, "above_record": 1.25,
    "above_path": 2.5, "sink_shares": (0.05, 0.3), "paths": 1_000, "own_trend_half_lives": (4.0, 10.0),
    "persistence": 0.93, "drift": 0.001, "drift_years": 25, "own_gap": 0.5, "most_peers": 400,
    "peer_half_life": 3.0, "long_run_half_life": 20.0, "like_growth": 0.02, "like_income": 0.5,
    "fastest_population": 0.04, "population_half_lives": (1.0, 8.0), "population_lasting": 0.985,
    "population_shock": 0.8, "population_slowing": 0.005, "population_drift": 0.0001,
    "totals_stand": True, "widening_by_growth": 0.0, "widening_growth": 0.03, "edition_half_life": 5.0,
    "record_half_life": 20.0, "record_years": 10, "business_cycle": 5, "gdp_worth": (0.6, 0.3),
    "population_worth": (0.7, 0.7), "usual_growth": 0.03, "source_odds": 1.0, "source_bias": 0.005,
    "prior_editions": 2.0, "record_power": 4.0, "largest_odds": 9.0, "largest_bias": 0.02, "least_error": 0.005,
    "factors_within_regions": False, "factor_spread": 0.5, "intensity_persistence": 0.75, "fewest_factor_years": 5,
    "factor_rounds": 6, "least_factor": 0.02, "least_factor_noise": 0.002, "most_factor_doubt": 0.35,
    "economy_raises": False,
}  # fmt: skip
REMOVED_IN_FORMAT_4 = ("bookkeeping", "handover_years", "panel_handover_years", "wide_panel", "major_fuel")
# Without bookkeeping, all the fuels of an activity counted alike, and always at the region's own intensity.
FOR_NO_BOOKKEEPING = {"factor_likeness": 1e12, "own_intensity_reach": 1e12}


def of_format_4(third: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in third.items() if name not in REMOVED_IN_FORMAT_4}
    return kept | ADDED_IN_FORMAT_4 | ({} if third["bookkeeping"] else FOR_NO_BOOKKEEPING)
