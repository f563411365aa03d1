"""Users' files are never lost, and their text stays text."""

import functools
import hashlib
import http.server
import json
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from processes import shell
from tables import panel

from co2cast.project.delivery import WRITES

AMBIGUOUS = b'My own notes\r\nyear,co2,energy,comment\r\n2000,105,"1,202",checked\r\n2001,106,"1,203",\r\n'


def way_back(printed):
    return re.search(r"co2cast (data restore \w+ \w+)", printed)[1]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_file_imported_from_its_own_place_is_kept_and_can_be_restored(workspace, co2cast):
    Path("data/raw.csv").write_bytes(AMBIGUOUS)
    printed = co2cast("data add raw data/raw.csv decimal=.").out
    assert Path(re.search(r"kept as (\S+)\.", printed)[1]).read_bytes() == AMBIGUOUS
    tidy = Path("data/raw.csv").read_bytes()
    assert tidy == b"region,year,co2,energy\nraw,2000,105.0,1202.0\nraw,2001,106.0,1203.0\n"
    printed = co2cast(way_back(printed)).out
    assert Path("data/raw.csv").read_bytes() == AMBIGUOUS and "is ambiguous" in printed
    co2cast(way_back(printed))
    assert Path("data/raw.csv").read_bytes() == tidy
    assert "kept as" not in co2cast("data add raw data/raw.csv years=2001").out


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"year,other\n2000,1\n", "'total'")])
def test_any_version_is_restored_with_a_word_on_why_it_is_of_no_use(workspace, co2cast, content, cause):
    Path("data/toy.csv").write_bytes(content)
    restore = way_back(co2cast("data add toy toy.csv replace=true").out)
    Path("data/toy.csv").unlink()
    assert cause in co2cast(restore).out
    assert Path("data/toy.csv").read_bytes() == content
    assert "up to date" in shell("dvc status data.dvc").stdout


def test_a_table_that_dvc_ignores_is_not_replaced(workspace, co2cast):
    Path(".dvcignore").write_text("mine.csv\n")
    Path("data/mine.csv").write_bytes(AMBIGUOUS)
    assert ".dvcignore" in co2cast("data add mine toy.csv", 2).err
    assert Path("data/mine.csv").read_bytes() == AMBIGUOUS


@pytest.mark.parametrize(
    "setting",
    ["cache dir ../shelf", "config cache.type symlink", "config cache.type hardlink"],
    ids=["dir", "symlink", "hardlink"],
)
def test_tables_are_versioned_however_dvc_keeps_its_cache(workspace, co2cast, setting):
    shell(f"dvc {setting}")
    versions, restores = [], []
    for seed in (1, 2):
        versions.append(Path("data/toy.csv").read_bytes())
        panel(seed=seed).to_csv("new.csv", index=False)
        printed = co2cast("data add toy new.csv replace=true").out
        assert "Wrote data/toy.csv, DVC version" in printed
        restores.append(way_back(printed))
    assert Path("data/toy.csv").is_symlink() == ("symlink" in setting)
    for restore, version in zip(restores, versions, strict=True):
        co2cast(restore)
        assert Path("data/toy.csv").read_bytes() == version
    assert re.search(r"data/toy.csv, DVC\s+version", co2cast("data list").out)
    assert "data/toy.csv, DVC version" in co2cast("compare data=toy data.path=./data/toy.csv 'models=[last]'").err
    assert "up to date" in shell("dvc status data.dvc").stdout
    cached = list(workspace.parent.glob("**/files/md5/*/*"))
    assert [hashlib.md5(path.read_bytes()).hexdigest() for path in cached] == [
        path.parent.name + path.stem for path in cached
    ]


def test_links_that_a_move_broke_are_named_with_their_remedy(workspace, co2cast, monkeypatch):
    shell("dvc config cache.type symlink")
    co2cast("data add toy toy.csv")
    monkeypatch.chdir(shutil.move(workspace, workspace.parent / "moved"))
    shell(re.search("`(dvc .*)`", co2cast("validate data=toy", 2).err)[1])
    assert "fits" in co2cast("validate data=toy").out


def test_a_version_that_was_altered_in_the_cache_is_not_passed_off_as_restored(workspace, co2cast):
    md5 = hashlib.md5(Path("data/toy.csv").read_bytes()).hexdigest()
    cached = Path(".dvc/cache/files/md5", md5[:2], md5[2:])
    cached.unlink()
    cached.write_text("year,total\n2000,1\n")
    assert "altered" in co2cast(f"data restore toy {md5}", 2).err


def test_reading_a_table_does_not_load_dvc(workspace):
    code = "import sys; from co2cast.cli import main; main(['data', 'list']); print('dvc' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


def test_a_formula_is_text_in_the_stored_table_and_the_results(workspace, co2cast):
    panel(("@home", "Chile")).rename(columns={"land": "=1+1"}).to_csv("odd.csv", index=False)
    co2cast("data add odd odd.csv target==1+1 drivers=gdp")
    stored = pd.read_csv("data/odd.csv")
    assert set(stored["region"]) == {"'@home", "Chile"} and (stored["'=1+1"] < 0).all()
    co2cast("compare data=odd data.region=@home 'models=[last]' out=out")
    predictions = pd.read_csv("out/predictions.csv")
    assert set(predictions["region"] + predictions["target"]) == {"'@home'=1+1"} and (predictions["actual"] < 0).all()
    page = Path("out/report.html").read_text().replace("&#39;", "'")
    assert "=1+1" in page and "'=1+1" not in page


def test_a_token_is_in_no_message_and_no_record(workspace, co2cast, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    co2cast("train data=toy model=last")
    co2cast("promote data=toy reason=http://127.0.0.1/why?token=S3CRET out=out")
    assert "why?token=***" in Path("out/run.json").read_text()
    panel(["Chile"]).drop(columns="region").to_csv("rows.csv", index=False)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=workspace)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/rows.csv?token=S3CRET"
        messages = [
            co2cast(line, 2).err.splitlines()[-1] for line in (f"predict {url} data=toy", f"validate data.path={url}")
        ]
        server.shutdown()
    assert all("rows.csv?token=***" in message and "S3CRET" not in message for message in messages)


COMPARE = "compare data=toy 'models=[last]'"
TARGET = "'+data.policy=[{name:Half,series:total,base_year:2000,cut:50,year:2030}]'"


def names(folder):
    return {path.name for path in Path(folder).iterdir()}


def listed(folder):
    return set(json.loads(Path(folder, "run.json").read_text())["files"])


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *[("train data=toy model=last", name) for name in ("config.yaml", "report.html", "run.json", "model/mine.py")],
        ("validate data=toy", "model.json"),
        ("data show toy", "coverage.csv"),
    ],
)
def test_a_file_of_the_users_is_refused_before_any_run(workspace, co2cast, line, name):
    Path("mine", name).parent.mkdir(parents=True)
    Path("mine", name).write_text("my own")
    assert f"mine/{Path(name).parts[0]}" in co2cast(f"{line} out=mine", 2).err
    assert contents("mine") == {name: b"my own"}
    assert not list(Path("mlruns").glob("artifacts/*/*"))


@pytest.mark.parametrize("folder", ["conf", "conf/model", "data", "data/new", "mlruns", ".dvc", "x/../conf"])
def test_the_workspaces_own_folders_are_refused(workspace, co2cast, folder):
    before = set(workspace.rglob("*"))
    assert "Choose another out=" in co2cast(f"{COMPARE} out={folder}", 2).err
    assert set(workspace.rglob("*")) == before


def test_a_reused_folder_holds_this_runs_files_and_the_users(workspace, co2cast):
    Path("out").mkdir(0o755)
    Path("out/notes.txt").write_text("mine")
    mode = Path("out").stat().st_mode
    co2cast(f"sweep data=toy model=drift search.trials=2 {TARGET} out=out")
    assert {"targets.csv", "model"} <= listed("out") <= WRITES["sweep"]
    Path("out/trials.csv").write_text("edited")
    Path("out/model/code/__pycache__").mkdir()
    Path("out/model/code/__pycache__/a.pyc").touch()
    for line in (COMPARE, "explain data=toy model=ratio"):
        co2cast(f"{line} out=out")
        assert names("out") == listed("out") | {"notes.txt", "trials.csv"}
        assert listed("out") <= WRITES[line.split()[0]]
    assert Path("out").stat().st_mode == mode and Path("out/trials.csv").read_text() == "edited"


def test_results_about_a_run_join_its_files(workspace, co2cast):
    co2cast("train data=toy model=last out=out")
    run = {name: content for name, content in contents("out").items() if name not in WRITES["forecast"]}
    record = [Path("out", name).read_bytes() for name in ("run.json", "config.yaml")]
    co2cast(f"forecast from=out data=toy {TARGET} out=out")
    co2cast("predict toy.csv from=out out=out")
    assert names("out") == listed("out") | {"targets.csv", "predicted.csv", "baselines.csv", "sectors.png"}
    co2cast("forecast from=out data=toy until=2020 out=out")
    assert names("out") == listed("out") | {"predicted.csv", "baselines.csv", "sectors.png"}
    assert pd.read_csv("out/forecast.csv")["year"].max() == 2020
    assert run.items() <= contents("out").items()
    assert [Path("out", name).read_bytes() for name in ("run.json", "config.yaml")] == record


def test_our_files_are_told_from_edited_ones_after_a_move(workspace, co2cast, monkeypatch):
    co2cast(f"{COMPARE} out=out")
    shell("rm -rf out/run.json mlruns/artifacts")  # as after `dvc repro`, with a tracking server
    monkeypatch.chdir(shutil.move(workspace, workspace.parent / "moved"))
    page = Path("out/report.html").read_bytes()
    Path("out/report.html").write_bytes(page + b"<p>My remark</p>")
    before = contents("out")
    assert "replace out/report.html, which" in co2cast(f"{COMPARE} out=out", 2).err
    assert contents("out") == before
    Path("out/report.html").write_bytes(page)
    co2cast("validate data=toy out=out")
    assert names("out") == {"data.json", "model.json", "rivals.json"}


def test_a_folder_that_this_workspace_did_not_write_is_left_alone(workspace, co2cast):
    co2cast("validate data=toy out=out")
    before = contents(shutil.copytree("out", "theirs"))
    assert "theirs/model.json" in co2cast("validate data=toy model=last out=theirs", 2).err
    assert contents("theirs") == before


def test_a_result_that_dvc_has_linked_is_replaced_without_touching_the_cache(workspace, co2cast):
    shell("dvc config cache.type symlink")
    co2cast("validate data=toy out=out")
    shell("dvc add out/model.json")
    cache = contents(".dvc/cache")
    co2cast("validate data=toy model=last out=out")
    assert json.loads(Path("out/model.json").read_text())["model"]["name"] == "last"
    assert contents(".dvc/cache") == cache
