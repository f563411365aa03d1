import numpy as np
import pytest
from scipy.optimize import approx_fprime

from co2cast.errors import UserError
from co2cast.models.gp import MAX_ROWS, Covariance, GPRegressor

pytestmark = pytest.mark.filterwarnings("error")

CORRELATIONS = {
    "rbf": lambda r: np.exp(-(r**2) / 2),
    "exponential": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
}
every_kernel = pytest.mark.parametrize("kernel", CORRELATIONS)

rng = np.random.default_rng(0)
X, NEW = (rng.uniform([0, 100], [6, 900], (rows, 2)) for rows in (25, 7))
Y = 500 + 40 * np.sin(X[:, 0]) + rng.normal(0, 4, len(X))


def paper_equations(kernel, linear, theta):
    """Equation 6's mean and variance at NEW, the noise variance, and equation 8."""
    noise, signal, *rest = np.exp(theta)
    slope, lengths = (rest[0], rest[1:]) if linear else (0, rest)
    train, new = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, NEW))
    y = (Y - Y.mean()) / Y.std()

    def k(a, b):
        distance = np.linalg.norm((a[:, None] - b) / lengths, axis=-1)
        return signal * CORRELATIONS[kernel](distance) + slope * a @ b.T / 2

    C = k(train, train) + noise * np.eye(len(y))
    inverse, cross = np.linalg.inv(C), k(train, new)
    mean = Y.mean() + Y.std() * cross.T @ inverse @ y
    variance = Y.var() * np.diag(k(new, new) - cross.T @ inverse @ cross)
    likelihood = -(y @ inverse @ y + np.linalg.slogdet(C)[1] + len(y) * np.log(2 * np.pi)) / 2
    return mean, variance, Y.var() * noise, likelihood


@every_kernel
@pytest.mark.parametrize(("linear", "per_driver"), [(False, False), (True, True)])
def test_posterior_and_likelihood_match_equations_6_and_8(kernel, linear, per_driver):
    model = GPRegressor(kernel, linear, per_driver, restarts=0).fit(X, Y)
    mean, variance, noise, likelihood = paper_equations(kernel, linear, model.state_["theta"][0])
    predicted, std = model.predict(NEW, return_std=True)
    np.testing.assert_allclose(predicted, mean, rtol=1e-8)
    np.testing.assert_allclose(std**2, variance + noise, rtol=1e-6)
    assert model.state_["log_marginal_likelihood"] == pytest.approx([likelihood])


def test_the_fit_is_a_maximum_of_equation_8():
    [theta] = GPRegressor().fit(X, Y).state_["theta"]
    nearby = [paper_equations("rbf", False, theta + nudge)[-1] for nudge in 0.05 * np.r_[np.eye(3), -np.eye(3)]]
    assert max(nearby) < paper_equations("rbf", False, theta)[-1]


@every_kernel
@pytest.mark.parametrize(("linear", "size"), [(False, 3), (True, 4), (False, 4), (True, 5)])
def test_the_kernel_gradient_matches_finite_differences(kernel, linear, size):
    rows, theta = X[:5] / X.std(axis=0), np.linspace(-1, 0.5, size)
    _, gradient = Covariance(kernel, linear, theta)(rows, eval_gradient=True)
    numeric = approx_fprime(theta, lambda at: Covariance(kernel, linear, at)(rows).ravel())
    np.testing.assert_allclose(gradient.reshape(-1, size), numeric, atol=1e-5)


def test_restarts_escape_the_optimum_that_calls_everything_noise():
    x = np.linspace(0, 1, 40)[:, None]
    fits = [GPRegressor(restarts=restarts).fit(x, np.sin(35 * x[:, 0])) for restarts in (0, 10)]
    single, restarted = (fit.state_["log_marginal_likelihood"][0] for fit in fits)
    assert restarted > single + 10


def test_an_irrelevant_driver_gets_a_long_length_scale():
    relevant, irrelevant = np.exp(GPRegressor(per_driver=True).fit(X, Y).state_["theta"][0, -2:])
    assert irrelevant > 10 * relevant


def test_the_linear_term_carries_a_trend_far_past_the_rows():
    years = np.arange(2000.0, 2020)[:, None]
    y = 3 * (years[:, 0] - 2000) + np.resize([0.5, -0.5], 20)
    assert GPRegressor("exponential", linear=True).fit(years, y).predict([[2100]]) == pytest.approx(300, rel=0.02)


def test_each_task_is_fitted_on_its_known_rows():
    y = np.column_stack([Y, np.where(np.arange(len(Y)) % 5, 1000 - Y, np.nan), np.full(len(Y), np.nan)])
    model = GPRegressor(restarts=0)
    [state] = model.fit_tables([(X, y)])
    mean, std = model.predict_with(state, X), model.std_with(state, X)
    np.testing.assert_allclose(mean[:, 0], model.fit(X, Y).predict(X))
    assert (np.abs(mean[:, 1] - (1000 - Y)) < 4 * std[:, 1]).all()
    assert std[:, 1].max() < Y.std()
    assert np.isnan(mean[:, 2]).all()
    assert np.isnan(std[:, 2]).all()


@pytest.mark.parametrize("rows", [1, 2])
def test_tiny_tables_predict_within_their_range(rows):
    inputs = np.column_stack([X, X**2, np.ones(len(X))])
    mean, std = GPRegressor(linear=True, per_driver=True).fit(inputs[:rows], Y[:rows]).predict(inputs[:rows], True)
    assert np.all(np.abs(mean - Y[:rows].mean()) <= np.ptp(Y[:rows]) / 2 + 1e-9)
    assert np.isfinite(std).all()


@pytest.mark.parametrize(
    ("settings", "shape", "message"),
    [
        ({"kernel": "matern5"}, (3, 1), "Did you mean 'matern52'"),
        ({"restarts": -1}, (3, 1), "restarts"),
        ({"linear": "yes"}, (3, 1), "linear"),
        ({"random_state": -1}, (3, 1), "random_state"),
        ({}, (MAX_ROWS + 1, 1), "at most 2,000 rows"),
        ({"per_driver": True}, (MAX_ROWS, 60), "per_driver"),
    ],
)
def test_refusals_name_their_cause(settings, shape, message):
    with pytest.raises(UserError, match=message):
        GPRegressor(**settings).fit(np.zeros(shape), np.zeros(shape[0]))
