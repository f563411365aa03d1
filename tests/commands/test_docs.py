"""The examples in the docs run. Blocks marked `sh` or `python` are run in order; unmarked ones need a server."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from co2cast import starter

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return "\n".join(found)


def run(script, co2cast):
    """As a shell would, but with co2cast in this process. Returns what that printed."""
    others, *rest = re.split(r"^co2cast ([^#\n]*).*$", script, flags=re.MULTILINE)
    subprocess.run(["bash", "-ec", others], check=True)
    printed = ""
    for line, others in zip(rest[::2], rest[1::2], strict=True):
        printed += co2cast(line).out
        subprocess.run(["bash", "-ec", others], check=True)
    return printed


@pytest.fixture
def few(monkeypatch):
    """`co2cast.starter()` has only a few countries, for speed."""
    table = starter().query("country in ['Norway', 'Sweden', 'Chile'] and year >= 1985")
    monkeypatch.setattr("co2cast.starter", lambda: table)
    return table


def test_the_readme(tmp_path, co2cast, monkeypatch, capsys, few):
    monkeypatch.chdir(tmp_path)
    exec(blocks("README.md", "python"), {})
    assert "2035" in capsys.readouterr().out
    run(blocks("README.md", "sh").replace("co2cast sweep", "co2cast sweep search.trials=1 model=elasticity"), co2cast)
    assert "Emissions in Sweden to 2045" in Path("sweden/report.html").read_text()


def test_the_tutorial(tmp_path, co2cast, site, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = blocks("docs/tutorial.md", "sh").replace("source=eurostat", f"source=eurostat mirror={site.url}")
    printed = " ".join(run(script, co2cast).split())
    assert "Emissions in Germany in 2006 are estimated" in printed and "Our budget" in printed
    assert "Power stations emit 90 % less" in Path("germany/report.html").read_text()
    odds = pd.read_csv("germany/targets.csv").query("name == 'Our budget'").set_index("scenario")
    assert odds.loc["clean_power", "predicted"] < odds.loc["trend", "predicted"]


def test_a_coal_exit_electric_cars_and_faster_growth(tmp_path, co2cast, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(blocks("docs/forecasts.md", "sh"), co2cast)
    emitted, supply = (
        pd.read_csv(f"policies/{name}.csv").query("year == 2035").pivot(index="scenario", columns=key, values=value)
        for name, key, value in (("forecast", "target", "predicted"), ("drivers", "driver", "value"))
    )
    moved = emitted - emitted.loc["trend"]
    assert moved.loc["coal_exit", "total"] == pytest.approx(-0.92 * supply.loc["trend", "coal"], rel=0.06)
    assert moved.loc["coal_exit", ["transport", "farming"]].tolist() == pytest.approx([0, 0])
    assert emitted.loc["electric_cars", "transport"] == pytest.approx(27, rel=0.08)
    assert moved.loc["electric_cars", "power"] == pytest.approx(0)
    assert (moved.loc["growth", ["power", "transport"]] > 1).all()
    contributions = pd.read_csv("policies/contributions.csv").query("year == 2035").groupby("scenario")["change"].sum()
    assert contributions.to_dict() == pytest.approx(moved["total"].drop("trend").to_dict())
    assert Path("policies/wedges.png").exists()


def test_the_python_api(workspace, client, few):
    import mlflow

    few.to_csv("data/starter.csv", index=False)
    names = {}
    try:
        exec(blocks("docs/python.md", "python"), names)
    finally:
        mlflow.set_tracking_uri(None)
    assert set(names["outlook"].frame["scenario"]) == {"trend", "saving"} and names["now"].latest["year"] == 2017
    assert client.get_model_version_by_alias("starter-Norway", "champion").version == 1


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"
