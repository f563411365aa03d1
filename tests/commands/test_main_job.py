"""sweep, promote, forecast and report, as a user runs them."""

import json
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from processes import shell
from tables import panel
from workspaces import BARE, edit

from co2cast import starter

SWEEP = "sweep data=toy model=wmtl data.region=Norway 'space.widths.choices=[8,16]' 'space.epochs.choices=[5,10,20]'"


def children(client, parent):
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    return client.search_runs(experiments, f"tags.`mlflow.parentRunId` = '{parent}'")


def test_a_sweep_is_tracked_registered_and_loads_in_plain_mlflow(workspace, co2cast, client):
    starter().query("country in ['Sweden', 'Norway'] and year >= 1985").to_csv("data/starter.csv", index=False)
    printed = co2cast("sweep search.trials=3 model.ensemble=1 workers=1 out=out").out
    assert "tuning score" in printed and "Held-out error" in printed and "co2cast promote" in printed
    run = client.get_run(json.loads(Path("out/run.json").read_text())["id"])
    assert (run.info.status, run.data.params["seed"]) == ("FINISHED", "0")
    [used] = run.inputs.dataset_inputs
    assert (workspace / ".dvc/cache/files/md5" / used.dataset.digest[:2] / used.dataset.digest[2:]).exists()
    logged = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert logged == {path.name for path in Path("out").iterdir()}
    assert {"config.yaml", "search_history.png", "parameter_importance.png", "report.html", "model_card.md"} <= logged
    trials = children(client, run.info.run_id)
    assert sorted(trial.info.run_name[:21] for trial in trials) == [f"trial 00{n} wmtl_growth" for n in range(3)]
    assert len(client.get_metric_history(trials[0].info.run_id, "loss")) >= 10
    assert {"fold_mape", "tuning_score"} <= trials[0].data.metrics.keys()
    assert "model.penalty" in trials[0].data.params and trials[0].data.params.keys() < run.data.params.keys()
    predictions = pd.read_csv("out/predictions.csv")
    assert " ".join(predictions.columns) == "model region target year horizon fold actual predicted lower upper"
    assert (predictions["year"] - predictions["horizon"]).min() == 2006  # the last year that the search saw
    assert not [path for path in Path("out/model").rglob("*") if path.suffix in (".pkl", ".pickle", ".pt", ".pth")]

    co2cast("promote")
    script = """
import sys, mlflow, pandas as pd
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
sys.addaudithook(lambda event, _: sys.exit("unpickled") if event == "pickle.find_class" else None)
rows = pd.read_csv("data/starter.csv").query("country == 'Sweden'").tail(3).astype({"gdp_usd2011": "int64"})
print(mlflow.pyfunc.load_model("models:/starter@champion").predict(rows).to_json(double_precision=15))
rows.to_csv("rows.csv", index=False)
"""
    Path("load.py").write_text(script)
    loaded = pd.DataFrame(json.loads(shell(f"{sys.executable} load.py").stdout))
    np.testing.assert_allclose(loaded["co2_mt"], pd.read_csv("rows.csv")["co2_mt"], rtol=0.1)
    co2cast("predict rows.csv out=out")
    np.testing.assert_allclose(pd.read_csv("out/predicted.csv")[loaded.columns], loaded)

    assert (
        "misses Sweden's 2045 target"
        in co2cast("forecast 'scenario=[trend,efficiency,high_growth,hold]' out=ahead").out
    )
    final = pd.read_csv("ahead/forecast.csv").query("year == 2045 and target == 'co2_mt'").set_index("scenario")
    assert (
        final.loc["efficiency", "predicted"] < final.loc["trend", "predicted"] < final.loc["high_growth", "predicted"]
    )
    assert "in Norway" in co2cast("forecast data.region=NO").out
    co2cast("report out=page")
    page = Path("page/report.html").read_text()
    assert all(part in page for part in ("Policy targets", "Sectors", "What drove the past", "How far to trust it"))


def test_a_sweep_carries_on_repeats_nothing_and_any_trial_can_be_retrained(workspace, co2cast, client):
    edit(**BARE | {"region": "all", "subtasks": ["coal"], "drivers": ["coal_use"]})
    co2cast(f"{SWEEP} search.trials=2")
    assert "Resuming" in co2cast(f"{SWEEP} search.trials=4 out=resumed").err
    co2cast(f"{SWEEP} search.trials=4 search.name=afresh out=whole")
    assert Path("resumed/trials.csv").read_text() == Path("whole/trials.csv").read_text()
    assert "other settings of: model, seed" in co2cast(f"{SWEEP} search.name=afresh seed=1", 2).err

    trial = children(client, json.loads(Path("whole/run.json").read_text())["id"])[0]
    co2cast(f"train from={trial.info.run_id[:8]} out=retrained")
    config = yaml.safe_load(Path("retrained/config.yaml").read_text())
    assert str(config["model"]["main_weight"]) == trial.data.params["model.main_weight"]
    assert (config["data"]["region"], config["tuned_through"]) == ("Norway", 2010)
    assert "version 4 is now the champion" in co2cast("promote data=toy data.region=NOR").out
    assert "v4 challenger champion" in co2cast("runs").out

    panel(seed=1).to_csv("data/toy.csv", index=False)
    assert "Resuming" not in co2cast(f"{SWEEP} search.trials=1").err
    assert "other settings of: data" in co2cast(f"{SWEEP} search.name=afresh", 2).err


def test_held_out_years_do_not_reach_the_search(workspace, co2cast):
    frame = panel()
    frame.loc[frame["year"] > 2010, ["total", "coal", "oil"]] *= 3
    frame.to_csv("altered.csv", index=False)
    co2cast(f"{SWEEP} search.trials=2 eval.metric=mse out=a")
    assert "unversioned" in co2cast(f"{SWEEP} search.trials=2 eval.metric=mse data.path=altered.csv out=b").err
    assert Path("a/trials.csv").read_text() == Path("b/trials.csv").read_text()


def test_a_kfold_sweep_has_only_a_tuning_score(workspace, co2cast):
    assert "Tuning score, not a test" in co2cast(f"{SWEEP} eval=kfold search.trials=2 search.keep=1 out=out").out
    metrics = json.loads(Path("out/metrics.json").read_text())
    assert metrics["score_kind"] == "tuning"
    assert metrics["models"]["wmtl"]["total"]["folds"]["mse"]["mean"] == pytest.approx(
        metrics["tuning_score"], rel=1e-3
    )
    assert "Tuning score, not a test" in co2cast("train from=out").out


@pytest.mark.draws
def test_compare_gives_each_model_a_run_and_the_same_rows(workspace, co2cast, client):
    models = "'models=[ratio,ols,drift]' 'baselines=[last,ratio]'"
    co2cast(f"compare data=toy {models} nested=true search.trials=2 'eval.horizons=[1,2]' out=out")
    rows = pd.read_csv("out/predictions.csv").groupby("model").size()
    assert rows.to_dict() == dict.fromkeys(("drift", "ols", "ratio"), 3 * 5 * 5 * 2)
    best = pd.read_csv("out/leaderboard.csv").query("target == 'total' and horizon == 1 and model == 'drift'").iloc[0]
    assert (best["baseline"], best["verdict"]) == ("ratio", "worse")
    assert len(children(client, json.loads(Path("out/run.json").read_text())["id"])) == 3
    assert Path("out/error_by_horizon.png").exists()
    co2cast("report from=out out=page")
    assert all(f">{name}<" in Path("page/report.html").read_text() for name in rows.index)


@pytest.mark.draws
def test_explain_writes_its_tables_and_figures(workspace, co2cast):
    assert co2cast("explain data=toy model=ratio explain.task=coal out=out").out.count("association, not cause") == 1
    table = pd.read_csv("out/importance.csv")
    assert table.iloc[0][["driver", "direction"]].tolist() == ["coal_use", 1]
    assert Path("out/partial_dependence.png").exists()


def test_multirun_covers_models_regions_and_seeds(workspace, co2cast):
    co2cast("compare data=toy 'models=[last]' -m model=last,ratio data.region=Norway,Chile seed=1 out=out")
    chosen = [yaml.safe_load(path.read_text()) for path in sorted(Path("out").glob("*/config.yaml"))]
    assert [(each["model"]["name"], each["data"]["region"]) for each in chosen] == [
        (model, region) for model in ("last", "ratio") for region in ("Norway", "Chile")
    ]
    assert not {"outputs", "multirun", "multirun.yaml"} & {path.name for path in workspace.iterdir()}


def test_hydras_own_keys_and_resolvers_work_in_a_single_run(workspace, co2cast):
    co2cast("validate data=toy hydra.job.name=mine 'out=${hydra:job.name}'")
    assert Path("mine/data.json").exists()
    config = Path("conf/config.yaml")
    config.write_text(config.read_text() + "  job: {env_set: {CO2CAST_OUT: told}}\n")
    co2cast("validate data=toy 'out=${oc.env:CO2CAST_OUT}'")
    assert Path("told/data.json").exists()


def test_help_and_mistakes_import_nothing_heavy(workspace):
    for line, status in (("--help", 0), ("sweep --help", 0), ("train --cfg job", 0), ("sweep sede=1", 2)):
        imported = shell(f"{sys.executable} -X importtime {shutil.which('co2cast')} {line}", status).stderr
        assert " co2cast.cli\n" in imported
        assert not any(f" {name}\n" in imported for name in ("torch", "pandas", "mlflow", "sklearn"))


@pytest.mark.draws
def test_users_names_stay_text_from_import_to_report(workspace, co2cast):
    names = {"total": "CO₂ (kt)", "coal": "Utsläpp, totalt", "oil": "${oops}", "land": "<script>$x^$"}
    names |= {"coal_use": "=1+1", "oil_use": "NO", "gdp": "[bold]${oc.env:HOME"}
    panel(("NA", "SE", "Côte d'Ivoire")).rename(columns=names).to_csv("odd.csv", index=False)
    co2cast("""data add odd odd.csv 'target=CO₂ (kt)' 'parts=["Utsläpp, totalt", ${oops}, <script>$x^$]' 'drivers=*'""")
    co2cast("sweep data=odd model=elasticity search.trials=2 out=out")
    predictions = pd.read_csv("out/predictions.csv", keep_default_na=False)
    assert set(predictions["target"]) == {*list(names.values())[:4], "residual"}
    assert "NA" in set(predictions["region"])
    assert set(pd.read_csv("out/importance.csv")["driver"]) == {"'=1+1", "NO", names["gdp"]}
    co2cast("promote data=odd")
    header, first, *_ = co2cast("predict odd.csv data=odd").out.splitlines()
    assert '"Utsläpp, totalt"' in header and "${oops}_upper" in header and first.startswith("NA,2000,")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path("out/report.html").read_text())
    assert "script" not in dict(tags)
    assert all(
        value.startswith(("data:", "#")) for _, each in tags for key, value in each.items() if key in ("src", "href")
    )
    co2cast("""train data=odd model=ridge 'data.target=${oops}' "data.region=Côte d'Ivoire" """)
    assert "is now the champion" in co2cast("promote data=odd 'data.target=${oops}' data.region=CIV").out


def test_drivers_published_after_training_give_a_nowcast(workspace, co2cast):
    co2cast("train data=toy model=ratio")
    later = panel().query("year == 2015").assign(year=2016, total=np.nan, coal=np.nan, oil=np.nan, land=np.nan)
    pd.concat([panel(), later.assign(coal_use=1.3 * later["coal_use"])]).to_csv("new.csv", index=False)
    assert "Added years: 2016" in co2cast("data add toy new.csv").out
    assert "nowcast" in co2cast("forecast data=toy until=2018 out=out").out
    coal = pd.read_csv("out/forecast.csv").query("region == 'Chile' and target == 'coal' and year == 2016")
    assert coal["predicted"].item() == pytest.approx(1.3 * panel().query("region == 'Chile'")["coal"].iloc[-1])


def test_a_result_folder_goes_on_describing_one_run(workspace, co2cast):
    edit(**BARE)
    co2cast("sweep data=toy model=drift search.trials=2 out=out")
    co2cast("forecast from=out out=out")
    co2cast("forecast from=out out=ahead")
    for folder in ("out", "ahead"):
        config = yaml.safe_load(Path(folder, "config.yaml").read_text())
        assert (config["model"]["name"], config["tuned_through"]) == ("drift", 2010)
    co2cast("report from=out out=page")
    assert "How far to trust it" in Path("page/report.html").read_text()
    co2cast("compare data=toy 'models=[last]' out=out")
    assert "no fitted model" in co2cast("forecast from=out", 2).err
