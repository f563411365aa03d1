"""What co2cast uses of other packages, though they do not promise to keep it. None has a public equivalent."""

import inspect
import pkgutil

import pytest
from dvc.repo import Repo
from optuna.samplers import GPSampler

from co2cast.search.sampling import quick_gp


@pytest.mark.parametrize(
    "name",
    [
        "dvc.exceptions:DvcException",
        "dvc.lock:LockError",
        "hydra.core.global_hydra:GlobalHydra.is_initialized",
        "joblib.externals.loky:ProcessPoolExecutor",
        "joblib.externals.loky.process_executor:_MAX_MEMORY_LEAK_SIZE",
        "mlflow.db:commands.main",
        "mlflow.pyfunc.scoring_server:init",
        "mlflow.store.db.utils:create_sqlalchemy_engine",
        "mlflow.store.db_migrations.versions",
        "torch:_fused_adam_",
    ],
)
def test_the_name_is_still_there(name):
    assert pkgutil.resolve_name(name) is not None


def test_optuna_still_reads_the_settings_that_lower_its_effort():
    usual, quick = vars(GPSampler(seed=0)), vars(quick_gp(0))
    assert quick.keys() == usual.keys()
    for setting in ("_n_local_search", "_n_preliminary_samples"):
        assert quick[setting] < usual[setting]
        assert f"=self.{setting}" in inspect.getsource(GPSampler)


def test_dvc_still_tells_where_its_cache_is(tmp_path):
    (tmp_path / ".dvc").mkdir()
    with Repo(str(tmp_path), config={"core": {"no_scm": True}}) as repo:
        assert repo.cache.local_cache_dir == str(tmp_path / ".dvc/cache")
