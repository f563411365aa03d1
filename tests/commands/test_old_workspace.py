"""Workspaces of versions 0.1 and 0.3, made here by those versions' own code, carry on under today's."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
import yaml
from tables import monthly

from co2cast import configure, starter
from co2cast.forecasters import catalog

RELEASES = {"0.1": "c8a31b5", "0.3": "fa26595"}
UNDRAWN = """
import gc; gc.set_threshold(50_000)
import io
import matplotlib.figure

def save(figure, file, **options):
    if isinstance(file, io.StringIO):
        file.write('<svg viewBox="0 0 1 1"></svg>')
    elif not hasattr(file, "write"):
        open(file, "w").close()

matplotlib.figure.Figure.savefig = save
"""  # for speed
COMMANDS = """
import shlex, sys
from pathlib import Path

import co2cast
from co2cast.cli import main

assert co2cast.__file__.startswith(sys.argv[1])

def run(*lines):
    for line in lines:
        assert main(shlex.split(line)) == 0, line

def replace(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))
"""
FIRST_HISTORY = """
run("init", "data add starter table.csv")
replace("conf/config.yaml", "[last, drift, ratio]", "[last]")
run("sweep model=drift search.trials=2 workers=1", "promote", "forecast out=drift")
# 0.1 let an edit put another region under the same name.
replace("conf/data/starter.yaml", "region: Sweden  #", "region: Norway  #")
run("train model=last", "promote force=true")
replace("conf/data/starter.yaml", "region: Norway  #", "region: Sweden  #")
run("sweep model=elasticity search.trials=2 workers=1", "promote force=true", "forecast out=elasticity")
replace("conf/config.yaml", "until: 2045", "until: 2040")
replace("conf/model/wmtl_growth.yaml", "name: wmtl_growth", "name: edited")
"""
THIRD_HISTORY = """
run("init", "data add starter table.csv")
run("data add fuel years.csv months.csv target=total parts=power,heating,farms drivers=gdp indicators=coal,gas")
replace("conf/config.yaml", "[last, drift, damped, ratio]", "[last]")
replace("conf/config.yaml", "data: starter", "data: fuel")
replace("conf/config.yaml", "until: 2045", "until: 2026")
run("sweep model=drift search.trials=2 workers=1", "promote", "forecast out=drift")
run("train model=elasticity", "promote force=true", "nowcast out=now", "predict rows.csv out=predicted")
replace("conf/config.yaml", "data: fuel", "data: starter")
"""
YEARS, MONTHS = monthly(regions=2, last=(2024, 9), inventory_to=2023)


class Old(NamedTuple):
    release: Path  # its code and manual
    workspace: Path


def made_by(version, history, folder):
    """Run the history with that version's code, on the files in the folder's `work`."""
    command = ["git", "-C", str(Path(__file__).parents[2]), "archive", RELEASES[version]]
    archive = subprocess.run(command, capture_output=True, check=False).stdout if shutil.which("git") else b""
    if not archive:
        pytest.skip(f"git does not have commit {RELEASES[version]}, which is version {version}")
    old = Old(folder / "release", folder / "work")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(old.release, filter="data")
    environment = os.environ | {"PYTHONPATH": str(old.release / "src")}
    program = [sys.executable, "-c", UNDRAWN + COMMANDS + history, str(old.release)]
    subprocess.run(program, cwd=old.workspace, env=environment, check=True)
    return old


def folder_with_table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    (folder / "work").mkdir()
    table = starter().query("country in ['Sweden', 'Norway'] and year >= 1990")
    table.iloc[::-1].to_csv(folder / "work/table.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return made_by("0.1", FIRST_HISTORY, folder_with_table(tmp_path_factory))


@pytest.fixture(scope="module")
def third(tmp_path_factory):
    folder = folder_with_table(tmp_path_factory)
    YEARS.to_csv(folder / "work/years.csv", index=False)
    MONTHS.query("year < 2024 or month <= 6").to_csv(folder / "work/months.csv", index=False)
    rows = YEARS.query("year == 2023").assign(year=2024, gdp=lambda last: 1.05 * last["gdp"])
    rows[["region", "year", "gdp"]].to_csv(folder / "work/rows.csv", index=False)
    return made_by("0.3", THIRD_HISTORY, folder)


@pytest.fixture
def old(request):
    """Version 0.1, unless the test asks for another."""
    return request.getfixturevalue(getattr(request, "param", "first"))


@pytest.fixture
def workspace(old, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(old.workspace, tmp_path / "work"))
    return Path.cwd()


def totals(folder):
    return pd.read_csv(f"{folder}/forecast.csv").query("target == 'co2_mt' and year <= 2040")["predicted"].tolist()


def test_its_models_keep_their_names_and_totals_through_rollback_and_promotion(workspace, co2cast):
    assert re.search(r"sweep elasticity Sweden .* v3 challenger champion", co2cast("runs").out)
    _, caution, untested = co2cast("forecast out=today").err.splitlines()
    assert "has not been tested on any" in untested
    assert "earlier co2cast" in caution and totals("today") == pytest.approx(totals("elasticity"), rel=0.05)
    assert "its name means co2_mt of Sweden" in co2cast("forecast version=2", 2).err
    assert "starter version 1 is the champion again" in co2cast("rollback").out
    co2cast("report out=page")
    assert totals("page") == pytest.approx(totals("drift")) and "Sweden" in Path("page/report.html").read_text()
    assert "starter version 3 is now the champion" in co2cast("promote force=true").out


def test_it_gets_new_keys_and_defaults_but_an_edited_file_wins(workspace):
    settings = configure("model=elasticity")
    assert (settings.trusted, settings.until) == ((), 2040)
    assert configure("trusted=[mine]").trusted == ("mine",)
    assert settings.model == catalog.entry("model", "elasticity") and settings.data.balances
    assert configure("model=boosting").model == catalog.entry("model", "boosting")
    assert configure("model=wmtl_growth").model["name"] == "edited"


def test_a_study_resumes_unless_its_scoring_has_changed(workspace, co2cast, client):
    [experiment] = [each.experiment_id for each in client.search_experiments(filter_string="name = 'starter'")]
    trial = client.search_runs([experiment], "tags.`co2cast.kind` = 'trial'")[0]
    assert "after 2 trials" in co2cast("sweep model=drift search.trials=3").err
    assert "The scoring has changed" in co2cast("sweep model=elasticity search.trials=1").err
    co2cast(f"train from={trial.info.run_id} out=o")
    retrained = yaml.safe_load(Path("o/config.yaml").read_text())
    assert retrained["model"]["penalty"] == float(trial.data.params["penalty"])
    assert retrained["data"]["balances"]


@pytest.mark.parametrize("old", ["third"], indirect=True)
def test_a_workspace_with_months_keeps_its_numbers_its_import_and_its_study(workspace, co2cast):
    def total(path):
        return pd.read_csv(path).query("target == 'total'")["predicted"].tolist()

    said = co2cast("predict rows.csv data=fuel out=predicted_today").err
    assert "earlier co2cast" in said and "now differ" not in said
    answers = pd.read_csv("predicted_today/predicted.csv")["total"].tolist()
    assert answers == pytest.approx(pd.read_csv("predicted/predicted.csv")["total"].tolist(), rel=0.015)
    co2cast("nowcast data=fuel out=now_today")
    assert total("now_today/nowcast.csv") == pytest.approx(total("now/nowcast.csv"), rel=0.015)

    assert "fuel version 1 is the champion again" in co2cast("rollback data=fuel").out
    co2cast("forecast data=fuel out=drift_today")
    assert total("drift_today/forecast.csv") == pytest.approx(total("drift/forecast.csv"))
    assert "fuel version 2 is now the champion" in co2cast("promote data=fuel force=true").out

    MONTHS.to_csv("months.csv", index=False)
    assert "New in coal: 2024-07, 2024-08, 2024-09" in co2cast("data fetch fuel").out
    co2cast("forecast data=fuel out=later")
    assert total("later/forecast.csv")[0] == pytest.approx(total("now/nowcast.csv")[0], rel=0.05)
    assert "after 2 trials" in co2cast("sweep data=fuel model=drift search.trials=3").err


@pytest.mark.parametrize(("old", "count"), [("first", 5), ("third", 8)], indirect=["old"])
def test_the_python_examples_of_its_manual_run(old, count, workspace):
    pages = sorted((old.release / "docs").glob("*.md"))
    examples = [code for page in pages for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)]
    table = pd.read_csv(shutil.copy("table.csv", "data/starter.csv"))  # with the packaged table's headers
    table[["country", "year", "co2_mt"]].to_csv("co2.csv", index=False)
    table[["country", "year", "gdp_usd2011"]].to_excel("gdp.xlsx", index=False)
    assert len(examples) == count
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)
