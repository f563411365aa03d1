import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import co2cast

NET = {"widths": (16,), "activations": ("tanh",), "epochs": 15, "learning_rate": 0.02, "batch_size": 32}
ESTIMATORS = [
    co2cast.BasicRegressor(**NET, patience=5, ensemble=2),
    co2cast.MTLRegressor(**NET),
    co2cast.WMTLRegressor(**NET, dropout=0.1),
    co2cast.GPRegressor(restarts=0),
    co2cast.OLSRegressor(),
    co2cast.RidgeRegressor(),
    co2cast.RobustRegressor(),
    co2cast.SwarmRegressor(evaluations=4000),
]
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)


@each
def test_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


@each
def test_a_table_is_fitted_as_if_alone(estimator):
    random = np.random.default_rng(0)
    tables = [(random.normal(size=(rows, 3)), random.normal(size=(rows, 2))) for rows in (1, 9, 14)]
    [alone], together = estimator.fit_tables(tables[1:2]), estimator.fit_tables(tables)
    X = tables[2][0]
    np.testing.assert_allclose(estimator.predict_with(together[1], X), estimator.predict_with(alone, X), atol=1e-4)
    np.testing.assert_allclose(estimator.predict_with(together[0], X), tables[0][1].repeat(len(X), axis=0))
