"""What is amiss with a forecast or a nowcast, in sentences. Commands print them, and the library warns of them."""

from datetime import date

import numpy as np

from co2cast.base_path.months.model import WHOLE
from co2cast.errors import counted, listing
from co2cast.forecasters.protocol import follows_roles
from co2cast.outlook.forecast import Forecast
from co2cast.outlook.open_years import OpenYears
from co2cast.outlook.policy import not_assessed
from co2cast.uncertainty.calibration import FEWEST_ERRORS

OLD = 3  # years; an inventory is two years behind at best
MOST_NAMED = 3
REVISED = "The range comes from tests on revised months. First releases are rougher, so real errors will be larger."


def imbalances(outlook: Forecast) -> list[str]:
    """Where supply is not demand, for the region in focus or else the first that it happens to."""
    notes = []
    rows = outlook.balances[outlook.balances["surplus"] != 0]
    for (scenario, balance), gaps in rows.groupby(["scenario", "balance"], sort=False):
        region = outlook.focus if outlook.focus in set(gaps["region"]) else gaps["region"].iloc[0]
        own = gaps[gaps["region"] == region]
        largest = own.loc[own["surplus"].abs().idxmax()]
        size = f"{_rounded(abs(largest['surplus']))} in {largest['year']}, of a demand of {_rounded(largest['demand'])}"
        if largest["surplus"] > 0:
            note = f"{balance} in {region} has a surplus of {size}. No fossil fuel is left to displace."
        else:
            note = f"{balance} in {region} needs more clean supply or saving: {size}."
        if others := gaps["region"].nunique() - 1:
            note += f" There is a gap in {counted(others, 'other region')} too; see balances.csv."
        notes.append(f"In scenario {scenario}, {note}")
    return notes


def shut_paths(outlook: Forecast) -> list[str]:
    return [
        f"In scenario {each.name}, {listing(shut)} cannot act on fuel use, which otherwise: {each.otherwise} holds."
        for each in outlook.scenarios
        if (shut := each.shut(outlook.dataset))
    ]


def set_aside(outlook: Forecast) -> list[str]:
    data = outlook.model.data
    broken = {each.region for each in outlook.set_aside}
    groups = {name: broken & set(data.member_names(name)) for name in data.groups}
    return [f"{each.region} is set aside, as {each}. {each.remedy}" for each in outlook.set_aside] + [
        f"So {name}, and any target for it, is left out until {listing(sorted(lacking))} can be forecast."
        for name, lacking in groups.items()
        if lacking and name not in outlook.places
    ]


def doubted_months(outlook: Forecast) -> list[str]:
    members = outlook.dataset.member_names(outlook.focus)
    left_out = [each for each in outlook.model.months_left_out if each.region in outlook.places]
    named = [each for each in left_out if each.region in members][:MOST_NAMED]
    notes = [each.left_out_note for each in named]
    if others := [each.region for each in left_out if each not in named]:
        notes.append(f"Some unusual months of {listing(dict.fromkeys(others))} are left out. `data show` lists them.")
    return notes


def incomplete_groups(outlook: Forecast) -> list[str]:
    data = outlook.dataset
    forecast = outlook.frame.groupby("region")["target"].agg(set)
    return [
        f"{series} of {group} leaves out {listing(lacking)}, where it is not reported on its own."
        for group in data.reported_groups
        if group not in data.summed_aggregates
        for series in sorted(forecast[group])
        if (lacking := [name for name in data.member_names(group) if series not in forecast[name]])
    ]


def detached(outlook: Forecast) -> list[str]:
    return [
        f"In scenario {each.name}, {link.part} has a path of its own. {listing(link.drivers)} neither decides it nor "
        "follows it, and no other supply takes its place. For that, give the fuel a path instead."
        for each in outlook.scenarios
        for link in outlook.dataset.roles.activities
        if link.part in each.series
    ]


def age(outlook: Forecast) -> list[str]:
    last = int(outlook.dataset.reported_years[-1])
    today = date.today().year
    if today - last <= OLD:
        return []
    return [f"The emissions in the table end in {last}, {today - last} years ago, so the forecast starts in the past."]


def of_forecast(outlook: Forecast) -> list[str]:
    """What is amiss with this very forecast. Most have nothing."""
    dataset = outlook.dataset
    marks = outlook.of_members(outlook.marks)
    notes = [*age(outlook), *set_aside(outlook), *incomplete_groups(outlook), *imbalances(outlook), *detached(outlook)]
    notes += [*shut_paths(outlook), *doubted_months(outlook)]
    notes += not_assessed(dataset)
    if not follows_roles(outlook.model.response.forecaster):
        if any(each.drivers for each in outlook.scenarios):
            notes.append("This model learns from all drivers at once, so one may get the credit for another's effect.")
        # The change models learn from rates, so a level that is new to them is no risk.
        for scenario, rows in marks[marks["outside_range"] != ""].groupby("scenario", sort=False):
            notes.append(
                f"Scenario {scenario} takes drivers outside the range seen in training from {rows['year'].min()} "
                f"(by {rows['year'].max()}: {rows['outside_range'].iloc[-1]})."
            )
    return notes


def of_nowcast(nowcast: OpenYears) -> list[str]:
    outlook = nowcast.outlook
    notes = set_aside(outlook)
    if on_trend := nowcast.on_trend:
        notes.append(f"Nothing is known after the last inventory of {listing(on_trend, 4)}, so trends are followed.")
    if without_figure := [name for name in nowcast.closed if name not in on_trend]:
        notes.append(f"Nothing is known after the last inventory of {listing(without_figure, 4)}.")
    notes += [each.note for each in nowcast.doubted[:MOST_NAMED]]
    if others := [each.region for each in nowcast.doubted[MOST_NAMED:]]:
        notes.append(f"No nowcast is made of {listing(dict.fromkeys(others))} either, for the same reason.")
    return [*notes, *doubted_months(outlook), *_trust_in_months(nowcast)]


def _trust_in_months(nowcast: OpenYears) -> list[str]:
    learned = nowcast.outlook.model.months
    if not learned or not (nowcast.known["kind"] == "indicator").any():
        return []
    if learned["errors"] < FEWEST_ERRORS:
        years = counted(int(learned["errors"]), "past year")
        return [f"With only {years} over {100 * WHOLE:.0f} % known to test on, the range has hardly narrowed."]
    scores = nowcast.outlook.of_focus(nowcast.scores)
    no_better = scores.loc[~scores["beats_last"].astype(bool), "target"].unique()
    if not len(no_better):
        return [REVISED]
    return [f"For {listing(no_better)}, past nowcasts were not clearly better than repeating the last value.", REVISED]


def _rounded(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")
