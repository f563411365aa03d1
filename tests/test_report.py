"""The report as its readers meet it: in a browser, on a phone and on paper."""

import re
from datetime import date
from types import SimpleNamespace

import pandas as pd
import pytest
from tables import monthly, monthly_data

from co2cast import Model, backtest
from co2cast.data.roles import Roles
from co2cast.evaluation.own_record import own_record
from co2cast.outlook import cautions
from co2cast.reporting import answers, outlook_figures, outlook_tables
from co2cast.reporting.record import Evidence, Provenance
from co2cast.reporting.report import Report
from co2cast.reporting.results import Results
from co2cast.reporting.tables import number, odds
from co2cast.reporting.words import rewording

HEADERS = {"total": "ghg_mt", "power": "crf_1a1", "heating": "crf_1a4", "farms": "crf_3", "gdp": "gdp_usd2015"}
LABELS = ["Greenhouse gases", "Power <b>stations</b>", "Heating of homes, shops and public buildings", "Farms", "GDP"]
SCENARIOS = {"trend": {}} | {
    f"cut_by_{cut}": {"title": "A long title " * 4, "rules": [{"series": "crf_1a1", "change": -cut, "by": 2040}]}
    for cut in (30, 60, 90)
}
RUN = Provenance("0" * 32, "train", "co2cast train", 0, "", "0.3.0", "data/x.csv", {}, ["3 cells are empty."])


@pytest.fixture(scope="module", autouse=True)
def early_in_2027():
    with pytest.MonkeyPatch.context() as patch:
        for module in (outlook_tables, cautions):
            patch.setattr(module, "date", SimpleNamespace(today=lambda: date(2027, 1, 1)))
        yield


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    table, months = monthly(regions=3, last=(2026, 9), inventory_to=2025)
    data = monthly_data(
        table.rename(columns=HEADERS), months, target="ghg_mt", parts=["crf_1a1", "crf_1a4", "crf_3"],
        drivers=["gdp_usd2015"], units=[{"unit": "Mt", "columns": ["ghg_mt"]}],
        labels=[{"column": column, "label": label} for column, label in zip(HEADERS.values(), LABELS, strict=True)],
        policy=[
            {"name": "Halving", "series": "ghg_mt", "base_year": 2010, "cut": 50, "year": 2040},
            {"name": "A ceiling with a rather long name", "series": "ghg_mt", "value": 400, "year": 2035},
            {"name": "Power budget", "series": "crf_1a1", "budget": 2000, "from_year": 2026, "year": 2035},
        ],
    )  # fmt: skip
    outlook = Model("elasticity").fit(data).forecast(2045, scenarios=SCENARIOS)
    evidence = Evidence.of(backtest(data, "elasticity", horizons=[1, 5], drivers="projected"))
    path = Report(data.roles, RUN, evidence, outlook=outlook).write(Results(tmp_path_factory.mktemp("report")))
    return path, outlook, evidence


@pytest.fixture(scope="module")
def phone(browser, made):
    page, asked = browser.new_page(viewport={"width": 390, "height": 844}), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(made[0].as_uri())
    assert asked == [made[0].as_uri()]
    return page


def test_nothing_scrolls_sideways_or_is_clipped_on_a_phone(phone):
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    clipped = """[...document.querySelectorAll('table, td, th, svg, pre')]
        .filter(each => each.getBoundingClientRect().right > 390 || each.scrollWidth > each.clientWidth + 1)
        .map(each => each.outerHTML)"""
    assert phone.locator("table").count() >= 8 and phone.evaluate(clipped) == []
    smallest = (
        "Math.min(...[...document.querySelectorAll('svg text')].map(each => each.getBoundingClientRect().height))"
    )
    assert phone.locator("svg").count() >= 5 and not phone.locator("img").count() and phone.evaluate(smallest) >= 8


def test_it_opens_with_the_answers_and_ends_with_the_evidence(phone, made):
    _, outlook, evidence = made
    opening, rows = phone.locator(".answers").inner_text(), outlook.of_focus(outlook.frame)
    values = rows.query("target == 'ghg_mt' and year in (2026, 2030, 2045)")["predicted"]
    assert len(values) == 12 and all(number(value) in opening for value in values)
    probabilities = outlook.of_focus(outlook.targets)["probability"]
    assert len(probabilities) and all(odds(each) in opening for each in probabilities)
    own = evidence.predictions.query("target == 'ghg_mt' and horizon == 1 and region == @outlook.focus")
    assert f"{100 * (own['predicted'] / own['actual'] - 1).abs().mean():.1f} % after 1 year" in opening
    headings = phone.locator("body > h2").all_inner_texts()
    assert (
        headings[:3] == ["The path", "What makes the difference", "Sectors"]
        and headings[-1] == "Technical evidence"
        and "Assumptions" in headings
    )
    assert not phone.locator(".warning").count()


def test_it_uses_labels_as_text_and_none_of_our_jargon(phone):
    words = phone.locator("body").inner_text()
    assert not re.findall(r"ghg_mt|crf_\w+|gdp_usd2015|cut_by|MAPE|WAPE|elasticity|residual|\(s\)", words)
    assert LABELS[1] in words and not phone.locator("b").count()
    chart = phone.locator("svg").first.text_content()
    assert all(name in chart for name in ("Inventory", "Early estimate", "Cut by 60", "Halving"))


def test_it_prints_on_a4(phone):
    sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", phone.pdf(prefer_css_page_size=True))
    assert sizes and all((float(width), float(height)) == pytest.approx((595, 842), abs=1.5) for width, height in sizes)


def test_every_scenarios_total_has_the_milestone_years(made):
    table = outlook_tables.totals(made[1])
    assert list(table["Scenario"]) == list(SCENARIOS) and list(table.columns[1:]) == ["2030", "2035", "2045"]


def test_a_regions_own_record_by_hand():
    table = pd.DataFrame({"region": ["A"] * 4 + ["B"] * 4, "year": [2000, 2001, 2002, 2003] * 2})
    data = monthly_data(
        table.assign(total=[100, 100, 80, 80, 50, 50, 20, 20]),
        None,
        parts=[],
        drivers=[],
        groups=[{"name": "Both", "regions": ["A", "B"]}],
    )
    tested = table.query("year > 2001").assign(
        target="total",
        horizon=1,
        fold=lambda rows: rows["year"] - 1,
        actual=[80, 80, 20, 20],
        predicted=[90, 76, 30, 20],
    )
    tested = tested.assign(lower=tested["predicted"] - 5, upper=tested["predicted"] + 5)
    [own], [both] = (own_record(tested, data, place).to_dict("records") for place in ("A", "Both"))
    assert own == pytest.approx(
        {"horizon": 1, "years": 2, "mape": 8.75, "rule_mape": 12.5, "rule": "last", "coverage": 50}
    )
    assert (both["mape"], both["rule_mape"]) == pytest.approx((12, 25)) and pd.isna(both["coverage"])
    assert "end in 2003" in cautions.of_forecast(Model("last").fit(data).forecast())[0]


def test_labels_leave_numbers_paths_and_settings_alone():
    labels = [{"column": "co2", "label": "Fossil CO2"}, {"column": "1", "label": "Energy"}]
    reworded = rewording(Roles(name="x", path="", target="co2", subtasks=("1",), labels=labels), [])
    kept = '1.5 (1 to 2) in data/co2.csv and owid/co2-data, with {column: "co2"} or target=co2'
    assert reworded(f"co2 is {kept}. So is co2.") == f"Fossil CO2 is {kept}. So is Fossil CO2."


def test_each_target_keeps_its_own_words_and_none_is_met_unless_it_is_known(tmp_path):
    table, _ = monthly(regions=2)
    named = {"name": "Net zero", "series": "total"}
    policy = [
        named | {"region": "r0", "value": 0, "year": 2040},
        named | {"region": "r1", "base_year": 2010, "cut": 90, "year": 2030},
        {"name": "Long ago", "series": "total", "value": 1, "year": 1990},
        {"name": "Ample", "series": "total", "budget": 1e4, "from_year": 2024, "year": 2030},
    ]
    data = monthly_data(table, None, policy=policy, region="r0")
    outlook = Model("last").fit(data).forecast(2040, scenarios={"target": {}, "goal": {}})
    odds_table, outcomes = answers.target_odds(outlook), outlook_tables.own_targets(outlook)["Target scenario"]
    assert "2040" in odds_table["Target"][0] and odds_table["Target scenario"][0] == "under 1 %"
    assert [cell.split("\n")[1].split()[-1] for cell in outcomes] == ["high", "known", "kept"]
    assert "90 % below" not in Report(data.roles, RUN, None, outlook=outlook).write(Results(tmp_path)).read_text()


def test_a_group_has_a_past_for_a_sector_that_one_member_lacks():
    table, months = monthly(regions=3)
    table["farms"] = table["farms"].mask(table["region"] == "r1")
    data = monthly_data(table, months, groups=[{"name": "Pair", "regions": ["r0", "r1"]}], region="Pair")
    outlook = Model("elasticity").fit(data).forecast(2030)
    assert outlook.history("farms").tolist() == table.query("region == 'r0'")["farms"].tolist()
    assert "Farms" in [axes.get_title() for axes in outlook_figures.sectors(outlook).axes]
