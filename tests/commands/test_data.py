import functools
import http.server
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from tables import panel

from co2cast import configure


def files(root):
    paths = [*root.glob("data/*"), *root.glob("conf/data/*"), root / "data.dvc"]
    return {path: path.read_bytes() for path in paths}


def test_roles_are_never_guessed_and_survive_a_new_version_which_can_be_undone(workspace, co2cast):
    co2cast("data add mine toy.csv")
    assert "has no target yet" in co2cast("train data=mine", 2).err
    co2cast("data add mine toy.csv target=total subtasks=coal,oil 'drivers=[*_use]'")
    config = workspace / "conf/data/mine.yaml"
    config.write_text(config.read_text() + "# my own note\n")
    first, revised = Path("data/mine.csv").read_bytes(), panel()
    revised.loc[5, "coal"] = 1234.5
    revised.to_csv("revised.csv", index=False, sep=";", decimal=",")
    printed = co2cast("data add mine revised.csv").out
    assert re.search(r"Revised 1 value.*coal, Norway, 2005, from .* to 1234.5", printed)
    assert configure("data=mine").data.drivers == ("coal_use", "oil_use") and "# my own note" in config.read_text()
    co2cast(re.search(r"co2cast (data restore mine \w+)", printed)[1])
    assert Path("data/mine.csv").read_bytes() == first
    assert re.search(r"mine +total +all +data/mine.csv, DVC version", co2cast("data list").out)


def test_a_total_can_be_derived_from_its_parts(workspace, co2cast):
    panel().drop(columns="total").to_csv("parts.csv", index=False)
    co2cast("data add parts parts.csv parts=coal,oil,land")
    co2cast("compare data=parts 'models=[last]' out=out")
    wide = pd.read_csv("out/predictions.csv").pivot(
        index=["region", "year", "horizon"], columns="target", values="actual"
    )
    assert set(wide.columns) == {"total", "coal", "oil", "land"}
    np.testing.assert_allclose(wide["total"], wide[["coal", "oil", "land"]].sum(axis=1))


def test_a_failed_import_changes_nothing(workspace, co2cast):
    before = files(workspace)
    panel().drop(columns="gdp").to_csv("short.csv", index=False)
    assert "'gdp'" in co2cast("data add toy short.csv", 2).err
    panel(seed=1).to_csv("other.csv", index=False)
    assert "Conflicting" in co2cast("data add toy toy.csv other.csv", 2).err
    Path(".dvc/config").write_text("[core]\n    nonsense = 1\n")
    assert "DVC" in co2cast("data add toy other.csv", 2).err
    assert files(workspace) == before


def test_a_clone_that_has_not_pulled_cannot_drop_a_table_from_data_dvc(workspace, co2cast):
    Path("data/toy.csv").unlink()
    assert "dvc pull" in co2cast("data add other toy.csv", 2).err


def test_show_counts_gaps_and_draws_the_heat_map(workspace, co2cast):
    frame = panel().assign(kt=lambda rows: 1000 * rows["total"])
    frame.loc[3, "gdp"] = np.nan
    frame.to_csv("gappy.csv", index=False)
    co2cast("data add gappy gappy.csv target=total drivers=gdp,kt")
    printed = co2cast("data show gappy").out
    assert "1 empty driver value(s)" in printed and "in disguise: kt" in printed
    assert Path("results/data/gappy/correlations.png").exists()


@pytest.fixture
def owid(tmp_path):
    """A loopback server with tables laid out as Our World in Data's are."""
    frame = panel(("Sweden", "Namibia", "World", "Europe (excl. EU-27)"), range(2005, 2025)).rename(
        columns={"region": "country"}
    )
    frame = frame.assign(iso_code=frame["country"].map({"Sweden": "SWE", "Namibia": "NAM"}), population=1e7)
    keys = frame[["country", "year", "iso_code", "population", "gdp"]]
    co2 = {
        "co2": frame["total"],
        "coal_co2": frame["coal"],
        "oil_co2": frame["oil"],
        "gas_co2": np.nan,
        "cement_co2": 1,
    }
    keys.assign(**co2, methane=5).query("year < 2024").to_csv(tmp_path / "co2.csv", index=False)
    use = {"coal_consumption": frame["coal_use"], "oil_consumption": frame["oil_use"], "gas_consumption": np.nan}
    keys.assign(gdp=1, primary_energy_consumption=frame["gdp"], **use).to_csv(tmp_path / "energy.csv", index=False)
    (tmp_path / "page.html").write_text("<!doctype html><html><body>Moved</body></html>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetch_makes_a_ready_dataset_or_changes_nothing(workspace, co2cast, owid):
    before = files(workspace)
    for energy, cause in (("absent.csv", "404"), ("page.html", "page"), ("co2.csv", "primary_energy_consumption")):
        assert cause in co2cast(f"data fetch co2_url={owid}/co2.csv energy_url={owid}/{energy}", 2).err
    assert files(workspace) == before
    co2cast(f"data fetch co2_url={owid}/co2.csv energy_url={owid}/energy.csv")
    assert yaml.safe_load(Path("conf/data/owid.yaml").read_text())["aggregates"] == ["World", "Europe (excl. EU-27)"]
    co2cast("train data=owid model=elasticity out=out")
    assert set(pd.read_csv("out/predictions.csv")["region"]) == {"Sweden", "Namibia"}
    assert "Some drivers of 2024 are known" in co2cast("forecast data=owid").out
