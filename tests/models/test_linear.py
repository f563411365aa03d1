import numpy as np
import pytest

from co2cast.errors import UserError
from co2cast.models.linear import OLSRegressor, RobustRegressor

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("model", [OLSRegressor(), RobustRegressor()], ids=repr)

X = np.random.default_rng(0).normal(size=(24, 3)) * [1, 1e3, 1e-3] + [0, 5e4, 0]
PLANE = X @ [2, 3e-3, -1e3] + 7
NOISY = PLANE + np.random.default_rng(1).normal(0, 0.1, len(X))


def test_ordinary_solves_the_normal_equations():
    design = np.column_stack([X, np.ones(len(X))])
    expected = design @ np.linalg.lstsq(design, NOISY)[0]
    np.testing.assert_allclose(OLSRegressor().fit(X, NOISY).predict(X), expected, rtol=1e-9)


def test_an_outlier_bends_the_ordinary_plane_but_not_the_robust_one():
    spoiled = NOISY + 100 * (np.arange(len(X)) == 5)
    assert np.abs(RobustRegressor().fit(X, spoiled).predict(X) - PLANE).max() < 0.2
    assert np.abs(OLSRegressor().fit(X, spoiled).predict(X) - PLANE).max() > 5


def test_a_large_epsilon_is_ordinary_least_squares():
    expected = OLSRegressor().fit(X, NOISY).predict(X)
    np.testing.assert_allclose(RobustRegressor(epsilon=100).fit(X, NOISY).predict(X), expected, atol=1e-3)


@both
def test_each_task_is_fitted_on_its_known_rows(model):
    y = np.column_stack([NOISY, -PLANE, np.full(len(X), np.nan)])
    y[::2, 1] = np.nan
    [state] = model.fit_tables([(X, y)])
    predicted = model.predict_with(state, X)
    np.testing.assert_allclose(predicted[:, 1], -PLANE)
    assert np.isnan(predicted[:, 2]).all()


@both
@pytest.mark.parametrize("rows", [1, 2, 4])
def test_too_few_rows_are_fitted_exactly(model, rows):
    inputs = np.column_stack([X, np.ones(len(X))])[:rows]
    np.testing.assert_allclose(model.fit(inputs, NOISY[:rows]).predict(inputs), NOISY[:rows])


@pytest.mark.parametrize("epsilon", [0.5, "big", np.nan])
def test_a_bad_epsilon_is_named(epsilon):
    with pytest.raises(UserError, match="epsilon"):
        RobustRegressor(epsilon).fit(X, NOISY)
