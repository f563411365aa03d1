"""The examples in the docs run. Blocks marked `sh` or `python` are run in order; unmarked ones need a server."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return "\n".join(found)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_readme(workspace, co2cast):
    co2cast("train model=elasticity")  # in place of `make run`
    run("bash", "-ec", blocks("README.md", "sh"))
    run(sys.executable, "-c", blocks("README.md", "python"))
    assert "misses Sweden" in Path("results/report/report.html").read_text()


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("bash", "-ec", blocks("docs/tutorial.md", "sh"))
    assert "Emissions in Norway to 2040" in Path("norway/report.html").read_text()
    assert len(Path("predicted.csv").read_text().splitlines()) == 1 + 4 * 32


def test_the_coal_exit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("bash", "-ec", blocks("docs/scenarios.md", "sh"))
    emitted = pd.read_csv("exit/forecast.csv").query("year == 2035").set_index(["scenario", "target"])["predicted"]
    supply = pd.read_csv("exit/drivers.csv").query("year == 2035").set_index(["scenario", "driver"])["value"]
    assert emitted["coal_exit", "power"] == pytest.approx(60 * 0.4, rel=0.06)
    others, supplies = ["transport", "farming"], ["coal", "gas", "wind", "nuclear"]
    assert emitted["coal_exit"][others].tolist() == pytest.approx(emitted["trend"][others].tolist())
    assert supply["coal_exit"][supplies].sum() == pytest.approx(supply["trend"][supplies].sum())
    assert supply["coal_exit", "coal"] == 0 and supply["coal_exit", "wind"] > 66 + 53


def test_the_python_api(workspace):
    run(sys.executable, "-c", blocks("docs/python.md", "python"))


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))])
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", (ROOT / page).read_text())
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
