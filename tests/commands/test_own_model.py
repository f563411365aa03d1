"""A regressor in a module of the user's own, from the sweep to the server; and modules that nobody has trusted."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
import shrunk
from forks import forked
from processes import background, free_port, listening, wait_until
from tables import panel
from workspaces import BARE, edit, written

from co2cast import configure

MODULE = Path(shrunk.__file__).read_text()


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def test_it_is_swept_promoted_and_served(workspace, co2cast, tmp_path):
    Path("my_models.py").write_text(MODULE)
    Path("conf/model/shrunk.yaml").write_text("name: shrunk\n_target_: my_models.Shrunk\nshare: 0.5\n")
    Path("conf/space/shrunk.yaml").write_text("share: {low: 0.0, high: 1.0}\n")
    edit(**BARE | {"subtasks": ["land"], "drivers": ["gdp"]})
    table = panel()
    co2cast(f"data add toy {written(table.assign(land=table['land'].mask(table['region'] == 'Norway')))} replace=true")
    assert "2 trials. " in co2cast("sweep data=toy model=shrunk search.trials=2 workers=2 out=o").out
    assert "conf/config.yaml, as trusted: ['my_models']" in co2cast("promote data=toy", 2).err
    config = Path("conf/config.yaml")
    config.write_text(config.read_text().replace("trusted: []", "trusted: [my_models]"))
    co2cast("promote data=toy")
    rows = pd.DataFrame({"region": ["Norway", "Chile"], "year": 2016, "gdp": 100.0})
    expected = pd.read_csv(io.StringIO(co2cast(f"predict {written(rows)} data=toy").out)).iloc[:, 2:]
    assert expected["land"].isna().tolist() == [True, False]

    # MLflow runs elsewhere, so it has only the copy of the module that the model carries.
    ports, elsewhere = [free_port(), free_port()], shutil.copytree("o/model", tmp_path / "elsewhere")
    with (
        forked(f"serve data=toy port={ports[0]}"),
        background(f"mlflow models serve -m {elsewhere} --env-manager local -p {ports[1]}", cwd=tmp_path),
    ):
        wait_until(lambda: all(map(listening, ports)))
        for port in ports:
            for request, answered in (
                ({"dataframe_records": rows.rename(columns={"region": "country"}).to_dict("records")}, expected),
                ({"inputs": rows.rename(columns={"region": "geo"}).to_dict("list")}, expected),
                ({"instances": [{"iso_code": "NOR", "year": 2016, "gdp": 100}]}, expected[:1]),
                ({"dataframe_split": {"columns": ["year", "gdp"], "data": [[2016, 100]]}}, expected[1:]),
            ):
                reply = requests.post(f"http://127.0.0.1:{port}/invocations", json=request, timeout=60)
                answers = pd.DataFrame(json.loads(reply.text, parse_constant=refuse)["predictions"], dtype=float)
                np.testing.assert_allclose(answers, answered, rtol=1e-12)
            for frame, cause in (
                (rows.drop(columns="gdp"), "missing inputs ['gdp']"),
                (rows.assign(gdp="lots"), "Column 'gdp': 'lots'"),
                (rows.assign(region="Nambia"), "Did you mean 'Namibia'?"),
                (rows.assign(year=3000), "3000 is not a year from 2000 to 2115"),
            ):
                request = {"dataframe_records": frame.to_dict("records")}
                reply = requests.post(f"http://127.0.0.1:{port}/invocations", json=request, timeout=60)
                assert reply.status_code == 400 and cause in reply.json()["message"]
    assert not list(tmp_path.glob("*.db"))


def test_a_module_that_a_stored_file_names_is_not_imported(workspace, co2cast):
    Path("stranger.py").write_text("open('imported', 'w').close()\n")
    edit(**BARE)
    co2cast("train data=toy model=last out=o")
    for name, lines in (
        ("config.yaml", ["train from=o", "compare data=toy 'models=[challenger]'", "promote data=toy"]),
        ("model.json", ["forecast from=o", "predict toy.csv data=toy version=1", "promote data=toy"]),
    ):
        originals = {path: path.read_text() for top in ("o", "mlruns") for path in Path(top).rglob(name)}
        for path, text in originals.items():
            path.write_text(text.replace("co2cast.forecasters.baselines.Last", "stranger.Last"))
        for line in lines:
            assert "needs the module stranger" in co2cast(line, 2).err
        for path, text in originals.items():
            path.write_text(text)
    assert not Path("imported").exists() and "stranger" not in sys.modules


@pytest.mark.parametrize("text", ["name: drift\n", ""])
def test_a_copy_of_a_models_file_is_a_model_of_its_own(text, workspace):
    Path("conf/model/slow.yaml").write_text(f"{text}defaults: [drift, _self_]\nyears: 20\n")
    model = configure("model=slow").model
    assert (model["name"], model["years"]) == ("slow", 20)
