import contextlib
import gc
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[name] = "1"
for name in ("MLFLOW_TRACKING_URI", "CO2CAST_DEBUG", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
gc.set_threshold(50_000)  # for speed; startup/ does the same in the processes that tests start
startup = Path(__file__).with_name("startup")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(startup), os.environ.get("PYTHONPATH")]))

import pytest
import yaml
from browser import browser  # noqa: F401
from hypothesis import settings
from publishers import server, site  # noqa: F401
from tables import ROLES, panel

from co2cast.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that both workers end together."""
    folders = ["commands", "forecasters", "tests", "models", "reading"]
    items.sort(key=lambda item: folders.index(item.path.parent.name))


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables and downloads, which the project may not ship."""
    folder = Path(os.environ.get("CO2CAST_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"the real tables are not at {folder}; set CO2CAST_SHARED")
    return folder


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A workspace with a small dataset, `toy`, and an empty store, which takes a while to create."""
    root = tmp_path_factory.mktemp("template")
    with contextlib.chdir(root):
        assert main(["init"]) == 0
        panel().to_csv("toy.csv", index=False)
        (root / "conf/data/toy.yaml").write_text(yaml.safe_dump(ROLES | {"region": "all"}))
        config = root / "conf/config.yaml"
        config.write_text(config.read_text().replace("[last, drift, damped, ratio]", "[last]"))  # for speed
        assert main(["data", "add", "toy", "toy.csv"]) == 0
        assert main(["runs"]) == 0
    return root


@pytest.fixture
def workspace(template, tmp_path, monkeypatch):
    root = shutil.copytree(template, tmp_path / "work")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def co2cast(capsys):
    """Run a command, typed as in a shell, in this process. It must exit with `status`."""

    def run(line, status=0):
        capsys.readouterr()
        result = Result(main(shlex.split(line)), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def client(workspace):
    from mlflow import MlflowClient

    address = f"sqlite:///{workspace}/mlruns/mlflow.db"
    return MlflowClient(address, address)
