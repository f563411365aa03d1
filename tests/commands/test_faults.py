"""Kills, full disks, moves and crowds: nothing finished is lost, and the same command carries on."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from forks import ended, forked
from processes import free_port, shell, wait_until
from tables import panel
from workspaces import BARE, edit

SWEEP = "sweep data=toy model=drift search.trials=11 search.sampler=tpe workers=1"


def kill_at(function, call, line):
    with forked(line, killed_at=(function, call)) as process:
        assert ended(process) == -signal.SIGKILL


def query(statement):
    with closing(sqlite3.connect("mlruns/mlflow.db", timeout=60)) as database:
        return database.execute(statement).fetchall()


def trial_runs():
    return [name for (name,) in query("SELECT name FROM runs WHERE name LIKE 'trial%' AND lifecycle_stage = 'active'")]


def test_a_sweep_killed_at_its_weakest_points_ends_as_an_unbroken_one(workspace, co2cast):
    edit(**BARE)
    kill_at("tracking.runs.Run.log_child", 3, SWEEP)  # a trial is stored but has no run
    kill_at("tracking.runs.Run.log", 5, SWEEP)  # a trial's run is half written
    with forked(SWEEP) as process:
        wait_until(lambda: len(trial_runs()) >= 8)
        os.kill(process.pid, signal.SIGINT)
        assert ended(process) == 1
    kill_at("tracking.registry.Registry.point", 1, SWEEP)  # a version has no alias yet
    co2cast(f"{SWEEP} out=broken")
    assert sorted(name.partition(" (")[0] for name in trial_runs()) == [
        f"trial {number:03} drift" for number in range(11)
    ]
    assert query("SELECT status FROM runs WHERE name LIKE 'sweep%'") == [("FINISHED",)]
    assert query("SELECT alias, version FROM registered_model_aliases") == [("challenger", 1)]
    co2cast(f"{SWEEP} search.name=unbroken out=unbroken")
    for name in ("trials.csv", "predictions.csv"):
        assert Path("broken", name).read_text() == Path("unbroken", name).read_text()
    assert not query("SELECT 1 FROM runs WHERE status = 'RUNNING'")


def test_a_killed_import_or_promotion_carries_on(workspace, co2cast):
    edit(**BARE)
    panel(seed=1).to_csv("new.csv", index=False)
    kill_at("project.versioning.commit", 1, "data add toy new.csv")
    co2cast("data add toy new.csv")
    assert "up to date" in shell("dvc status data.dvc").stdout
    co2cast("train data=toy model=last")
    kill_at("tracking.registry.Registry.point", 1, "promote data=toy")
    assert "is now the champion" in co2cast("promote data=toy").out
    assert sorted(query("SELECT status FROM runs WHERE name LIKE 'promote%'")) == [("FINISHED",), ("KILLED",)]


def test_four_commands_at_once_in_a_new_workspace_two_of_them_the_same_sweep(workspace):
    edit(**BARE)
    shutil.rmtree("mlruns")
    sweep = "sweep data=toy model=drift search.trials=3"
    with ExitStack() as stack:
        lines = (sweep, sweep, "train data=toy model=last", "data add other toy.csv")
        processes = [stack.enter_context(forked(line)) for line in lines]
        assert [ended(process) for process in processes] == [0] * 4
    assert len(trial_runs()) == 3
    assert query("SELECT count(*) FROM model_versions") == [(2,)]


def test_a_full_disk_is_named_and_loses_nothing(workspace, co2cast, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave half of a compiled file behind

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, 2_000))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would leave modules cut short in its cache
    before = Path("data/toy.csv").read_bytes()
    panel(seed=1).to_csv("new.csv", index=False)
    for line in ("data add toy new.csv", "train data=toy model=last"):
        assert "disk is full" in shell(f"co2cast {line}", 1, preexec_fn=no_room, env=environment).stderr
        assert Path("data/toy.csv").read_bytes() == before
    co2cast("train data=toy model=last")


def test_a_read_only_workspace_is_named(workspace):
    # Root ignores permissions, unless it gives that power up.
    as_user = "setpriv --bounding-set=-dac_override " if os.geteuid() == 0 else ""
    if as_user and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere, and setpriv is not installed")
    shell(f"chmod -R a-w {workspace}")
    try:
        for line in ("data add other toy.csv", "runs"):
            assert "No permission to write" in shell(f"{as_user}co2cast {line}", 2).stderr
    finally:
        shell(f"chmod -R u+w {workspace}")


def test_an_unreachable_tracking_server_is_named_without_its_password(workspace, co2cast, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:s3cret@127.0.0.1:{free_port()}")
    message = co2cast("train data=toy model=last", 2).err
    assert "MLFLOW_TRACKING_URI" in message and "s3cret" not in message


def test_a_moved_or_copied_workspace_keeps_its_runs_and_models(workspace, co2cast, monkeypatch):
    edit(**BARE)
    co2cast("sweep data=toy model=drift search.trials=2")
    co2cast("promote data=toy")
    before = co2cast("predict toy.csv data=toy").out
    for name in ("Åsa's 100% copy #2", "flyttad igen"):
        previous = Path.cwd()
        monkeypatch.chdir(shutil.copytree(previous, workspace.parent / name))
        shutil.rmtree(previous)
        assert co2cast("predict toy.csv data=toy").out == before
    shutil.move(Path.cwd(), workspace.parent / "på väg")
    assert "Resuming" in co2cast("sweep data=toy model=drift search.trials=3").err
    assert not [path.name for path in workspace.parent.iterdir() if path.name != "på väg"]


def test_nothing_but_a_named_server_uses_the_network(tmp_path):
    script = """
import os, sys
def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("network:", event, arguments, flush=True)
        os._exit(9)
sys.addaudithook(forbid)
from co2cast.cli import main
add, sweep = "data add mine data/starter.csv regions=SE target=co2_mt", "sweep data=mine model=drift search.trials=2"
for line in ("init", add, sweep, "promote data=mine", "report data=mine", "runs"):
    assert main(line.split()) == 0
"""
    (tmp_path / "offline.py").write_text(script)
    # MLflow and DVC keep quiet by themselves under these, which would make the test pass for nothing.
    hushing = ("CI", "PYTEST", "MLFLOW", "DVC", "DO_NOT_TRACK")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(hushing)}
    shell(f"{sys.executable} offline.py", cwd=tmp_path, env=environment)


def test_a_damaged_store_or_model_is_named(workspace, co2cast):
    co2cast("train data=toy model=last out=out")
    header = Path("out/model/data/predictor/model.json")
    header.write_text(json.dumps(json.loads(header.read_text()) | {"format": 99}))
    assert "format 99" in co2cast("forecast from=out", 2).err
    next(Path("mlruns/artifacts").rglob("arrays.npz")).write_bytes(b"PK damaged")
    assert "damaged" in co2cast("promote data=toy", 2).err
    Path("mlruns/optuna.db").write_bytes(b"not a database" * 100)
    assert "study database" in co2cast("sweep data=toy", 2).err
