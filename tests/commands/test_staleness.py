"""Nothing old is shown as new, and what is said in the terminal is in the files too."""

import html
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from processes import shell
from tables import dataset_of, panel
from workspaces import BARE, SERIES, edit, first_forecast, in_unit, prepared, scaled, written

from co2cast import backtest, configure
from co2cast.reporting import tables
from co2cast.workflows.sweep import sweep

POLICY = {"name": "Act", "region": "Chile", "series": "total", "base_year": 2000, "cut": 50, "year": 2030}
FUELLED = BARE | {"drivers": ["oil_use"], "activities": [{"part": "total", "drivers": ["oil_use"]}]}


@pytest.fixture(scope="module")
def with_champion(template, tmp_path_factory):
    roles = FUELLED | {"units": in_unit("Mt"), "policy": [POLICY]}
    return prepared(template, tmp_path_factory.mktemp("stale"), roles, "train data=toy model=ratio", "promote data=toy")


@pytest.fixture
def workspace(with_champion, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(with_champion, tmp_path / "work"))
    return Path.cwd()


def page(folder):
    return html.unescape(Path(folder, "report.html").read_text())


def test_a_model_keeps_its_units_and_the_files_say_so(workspace, co2cast):
    before = co2cast("report data=toy").out.splitlines()[0]
    co2cast(f"data add toy {written(scaled(panel(), 1000))}")
    edit(units=in_unit("kt"))
    after = co2cast("report data=toy out=o")
    assert after.out.splitlines()[0] == before and " Mt " in before
    _, *cautions = after.err.splitlines()
    assert "total of Chile" in cautions[0] and "total is in Mt" in cautions[1]
    assert all(each in page("o") and each in Path("o/cautions.txt").read_text() for each in cautions)


def test_the_same_numbers_in_another_order_raise_no_alarm(workspace, co2cast):
    co2cast(f"data add toy {written(panel().iloc[::-1, ::-1])}")
    assert co2cast("forecast data=toy").err == "Model: toy version 1 (champion).\n"


def test_a_dataset_that_is_pointed_at_another_table_says_so(workspace, co2cast):
    edit(path=written(scaled(panel(), 1.5)))
    assert "trained on data/toy.csv, not on the dataset's table, new.csv" in co2cast("forecast data=toy").err


def test_new_driver_years_join_only_a_history_that_agrees_with_them(workspace, co2cast):
    before, last = first_forecast()["predicted"], panel().query("year == 2015")
    longer = pd.concat([panel(), scaled(last, 1.2, ["oil_use"]).assign(year=2016, **dict.fromkeys(SERIES, np.nan))])
    co2cast(f"data add toy {written(scaled(longer, 3.6, ['oil_use']))}")
    assert first_forecast()["predicted"] == pytest.approx(before)
    co2cast(f"data add toy {written(longer)}")
    assert "today's values of oil_use for 2016" in co2cast("forecast data=toy until=2016 out=o").err
    predicted = pd.read_csv("o/forecast.csv")["predicted"].item()
    assert predicted == pytest.approx(1.2 * last.query("region == 'Chile'")["total"].item())


def test_a_finished_sweep_is_repeated_only_while_its_scenario_is_the_same(workspace):
    Path("conf/scenario/mine.yaml").write_text("table: conf/scenario/mine.csv\n")
    finished = []
    for oil_use in (200, 200, 190):
        Path("conf/scenario/mine.csv").write_text(f"year,oil_use\n2016,{oil_use}\n")
        finished.append(
            sweep(configure("data=toy", "model=elasticity", "search.trials=1", "scenario=mine", "until=2016"))
        )
    assert [each.version for each in finished] == [2, 2, 3]
    assert finished[2].tables["drivers"].query("year == 2016")["value"].item() == 190


def test_the_command_in_a_report_makes_that_report_after_a_rollback(workspace, co2cast):
    co2cast("train data=toy model=drift")
    co2cast("promote data=toy force=true")
    co2cast("report data=toy scenario=hold until=2025 out=first")
    co2cast("rollback data=toy")
    co2cast(re.search(r"<pre>.*?co2cast (report .*?)</pre>", page("first"), re.DOTALL)[1] + " out=second")
    assert Path("second/forecast.csv").read_text() == Path("first/forecast.csv").read_text()


def test_a_report_on_a_region_has_its_own_scores_and_no_file_of_the_last(workspace, co2cast):
    def error_in(region):
        data = dataset_of(panel(), **FUELLED | {"region": region})
        board = backtest(data, "ratio", drivers="projected").leaderboard
        return tables.number(board.query("model == 'ratio' and horizon == 1")["mape"].item())

    co2cast("report data=toy out=o")
    assert Path("o/targets.csv").exists() and f">{error_in('Chile')}<" in page("o")
    co2cast("report data=toy data.region=Norway out=o")
    assert not Path("o/targets.csv").exists()
    assert f">{error_in('Norway')}<" in page("o") and f">{error_in('Chile')}<" not in page("o")
    co2cast("train data=toy data.region=all model=ratio out=panel")
    co2cast("report from=panel data.region=Namibia out=one")
    assert f">{error_in('Namibia')}<" in page("one") and f">{error_in('all')}<" not in page("one")


def test_a_policys_base_year_is_checked_before_the_search(workspace, co2cast):
    edit(policy=[POLICY | {"base_year": 1990}])
    assert "1990" in co2cast("sweep data=toy model=drift", 2).err
    assert not Path("mlruns/optuna.db").exists()


def test_results_are_stored_though_nobody_reads_what_is_printed(workspace):
    shell("""bash -o pipefail -c "co2cast compare data=toy model=drift 'models=[last]' out=o 2>&1 | head -c 1" """)
    assert set(pd.read_csv("o/predictions.csv")["model"]) == {"drift", "last"}


def test_settings_follow_the_files_the_environment_and_the_clock(workspace, monkeypatch):
    def out(place):
        monkeypatch.setenv("PLACE", place)
        return configure("out=${oc.env:PLACE}/${now:%f}").out.split("/")

    first, second = out("here"), out("there")
    assert (first[0], second[0]) == ("here", "there") and first[1] != second[1]
    for region in ("Chile", "Norway"):
        edit(region=region)
        assert configure("data=toy").data.region == region


def test_an_edit_to_the_roles_is_named_and_does_not_move_a_stored_model(workspace, co2cast):
    def edited_roles(**roles):
        edit(**roles)
        said = co2cast("forecast data=toy from=challenger until=2020 out=after").err
        assert Path("after/forecast.csv").read_text() == Path("before/forecast.csv").read_text()
        return re.findall("The dataset's (.*) now differ", said)

    edit(drivers=["oil_use", "gdp", "coal_use"], kaya={"population": "coal_use", "gdp": "gdp"}, region="all")
    co2cast("train data=toy model=elasticity until=2020 out=before")
    assert edited_roles() == []
    assert edited_roles(population="oil_use") == ["population"]
    assert edited_roles(population="coal_use", gdp="gdp", kaya=None, activities=[]) == ["activities, kaya"]


def test_a_break_that_was_confirmed_after_training_is_named(workspace, co2cast):
    edit(breaks=[{"column": "total", "region": "Chile", "year": 2015}])
    assert "total of Chile in 2015" in co2cast("forecast data=toy until=2016").err
