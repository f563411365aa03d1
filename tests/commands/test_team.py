"""Real servers on loopback: an MLflow tracking server, PostgreSQL and a Dask cluster."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from processes import background, free_port, listening, shell, wait_until

PASSWORD = "s3cret-word"
SWEEP = "sweep data=toy model.ensemble=1 search.trials=9 search.sampler=tpe 'space.epochs.choices=[2,4]'"


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if programs is None:
        assert not os.environ.get("CI"), "CI must have PostgreSQL"
        pytest.skip("PostgreSQL is not installed")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        shell(f"{programs} -D data -U team -A scram-sha-256 --pwfile password --no-sync", cwd=folder, user=user)
        with background(
            f"{programs.parent}/postgres -D data -h 127.0.0.1 -p {port} -k {folder}", cwd=folder, user=user
        ):
            wait_until(lambda: os.system(f"{programs.parent}/pg_isready -q -h 127.0.0.1 -p {port}") == 0)
            yield f"postgresql://team:{PASSWORD}@127.0.0.1:{port}/postgres"


def test_a_team_shares_a_tracking_server_and_a_study_and_no_password_is_recorded(
    workspace, co2cast, postgres, tmp_path, monkeypatch
):
    port, home = free_port(), tmp_path / "server"
    home.mkdir()
    shutil.copy("mlruns/mlflow.db", home)
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    with background(f"mlflow server --backend-store-uri sqlite:///mlflow.db --port {port} --workers 1", cwd=home):
        wait_until(lambda: listening(port))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://team:{PASSWORD}@127.0.0.1:{port}")
        sweep = f"sweep data=toy model=elasticity search.storage={postgres}"
        printed = [co2cast(f"{sweep} search.trials=2")]
        shutil.rmtree("mlruns")  # a colleague has none of our local state
        printed += [co2cast(line) for line in (f"{sweep} search.trials=3 out=out", "promote data=toy", "ui", "runs")]
        printed += [co2cast("predict toy.csv data=toy"), co2cast(f"{sweep}_absent", 2)]
    assert "Resuming" in printed[1].err and "version 2 is now the champion" in printed[2].out
    assert PASSWORD not in repr(printed)
    stored = [path for folder in (home, workspace) for path in folder.rglob("*") if path.is_file()]
    assert any(path.name == "arrays.npz" and path.is_relative_to(home) for path in stored)
    assert not [path for path in stored if PASSWORD.encode() in path.read_bytes()]


def test_a_dask_cluster_gives_the_same_trials_though_a_worker_is_killed(workspace, co2cast):
    port, loopback = free_port(), "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    address = f"tcp://127.0.0.1:{port}"

    def trials_logged():
        with closing(sqlite3.connect("mlruns/mlflow.db", timeout=60)) as database:
            return database.execute("SELECT count(*) FROM runs WHERE name LIKE 'trial%'").fetchone()[0]

    with ExitStack() as stack:
        elsewhere = stack.enter_context(tempfile.TemporaryDirectory())  # no workspace lies above it
        stack.enter_context(background(f"dask scheduler --port {port} {loopback}", cwd=elsewhere))
        worker = f"dask worker {address} --nthreads 1 --no-nanny {loopback}"
        workers = [stack.enter_context(background(worker, cwd=elsewhere)) for _ in range(2)]
        co2cast(f"{SWEEP} workers=1 search.name=alone out=alone")
        driver = stack.enter_context(background(f"co2cast {SWEEP} workers={address} out=cluster"))
        wait_until(lambda: trials_logged() >= 9 + 2 or driver.poll() is not None)
        workers[0].kill()
        assert driver.wait(120) == 0
        co2cast(f"compare data=toy 'models=[ridge,elasticity]' workers={address}")
    assert Path("cluster/trials.csv").read_text() == Path("alone/trials.csv").read_text()
