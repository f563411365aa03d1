"""A workspace of version 0.1, made here by that version's own code, carries on under today's."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from co2cast import configure, starter
from co2cast.forecasters import catalog

RELEASE = "c8a31b5"
UNDRAWN = """
import gc; gc.set_threshold(50_000)
import matplotlib.figure

def save(figure, file, **options):
    file.write(b"") if hasattr(file, "write") else open(file, "w").close()

matplotlib.figure.Figure.savefig = save
"""  # for speed
HISTORY = """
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


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    command = ["git", "-C", str(Path(__file__).parents[2]), "archive", RELEASE]
    if not shutil.which("git") or (archive := subprocess.run(command, capture_output=True, check=False)).returncode:
        pytest.skip(f"git does not have commit {RELEASE}, which is version 0.1")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def old_workspace(release, tmp_path_factory):
    root = tmp_path_factory.mktemp("old")
    table = starter().query("country in ['Sweden', 'Norway'] and year >= 1990")
    table.iloc[::-1].to_csv(root / "table.csv", index=False)
    environment = os.environ | {"PYTHONPATH": str(release / "src")}
    subprocess.run([sys.executable, "-c", UNDRAWN + HISTORY, str(release)], cwd=root, env=environment, check=True)
    return root


@pytest.fixture
def workspace(old_workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(old_workspace, tmp_path / "work"))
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


def test_the_python_examples_of_its_manual_run(release, workspace):
    pages = sorted((release / "docs").glob("*.md"))
    examples = [code for page in pages for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)]
    table = pd.read_csv(shutil.copy("table.csv", "data/starter.csv"))  # with the packaged table's headers
    table[["country", "year", "co2_mt"]].to_csv("co2.csv", index=False)
    table[["country", "year", "gdp_usd2011"]].to_excel("gdp.xlsx", index=False)
    assert len(examples) == 5
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)
