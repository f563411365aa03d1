from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from co2cast.errors import UserError
from co2cast.models.swarm import PSO, AcceleratedPSO, BeeColony, Cuckoo, Genetic, HybridCuckoo, SwarmRegressor
from co2cast.models.swarm.draws import Draws

pytestmark = pytest.mark.filterwarnings("error")

FAMILIES = [HybridCuckoo, Cuckoo, AcceleratedPSO, PSO, Genetic, BeeColony]
OPTIMISERS = {family.__name__: family() for family in FAMILIES} | {
    "worst nests": Cuckoo(abandonment="worst"),
    "scouting": BeeColony(limit=30),
}
every_optimiser = pytest.mark.parametrize("optimiser", OPTIMISERS.values(), ids=OPTIMISERS)


def sphere(z):
    return np.sum((5 * z) ** 2, axis=0)


def rosenbrock(z):
    x = 2 * z + 1
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2, axis=0)


def rastrigin(z):
    x = 5.12 * z
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x), axis=0)


def ackley(z):
    x = 32 * z
    ripples = np.exp(np.cos(2 * np.pi * x).mean(axis=0))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=0))) - ripples


def table(rows, drivers=3):
    X = np.random.default_rng(rows).uniform(10, 20, (rows, drivers))
    return X, 100 + X[:, :1] * X[:, 1:2]


def visited(optimiser, rounds, objective=sphere):
    """Every population proposed in one run: (rounds, dimensions, population)."""
    seen = []

    def spy(positions):
        seen.append(positions[:, 0, 0].copy())
        return objective(positions)

    optimiser.minimise(spy, 200, rounds * optimiser.population)
    return np.array(seen)


@every_optimiser
@pytest.mark.parametrize(("function", "dimensions"), [(sphere, 6), (rosenbrock, 2), (rastrigin, 2), (ackley, 3)])
def test_solves_standard_functions(optimiser, function, dimensions):
    optimum = np.linspace(-0.45, 0.3, dimensions).reshape(-1, 1, 1, 1)
    search = optimiser.minimise(lambda x: function(x - optimum), dimensions, 25_000, runs=7)
    # The nearest false minima of Rastrigin and Ackley are at about 1 and 2.
    assert np.median(search.best_loss) < 0.02
    np.testing.assert_array_equal(function(search.best - optimum).astype(np.float32), search.history[-1, ..., None])


@every_optimiser
@pytest.mark.parametrize(("budget", "spent"), [(25, 25), (75, 75), (1020, 1000)])
def test_the_budget_counts_evaluations(optimiser, budget, spent):
    counts = []
    optimiser.minimise(lambda x: counts.append(x.shape[-1]) or sphere(x), 2, budget)
    assert sum(counts) == spent


@every_optimiser
def test_an_undefined_loss_is_only_a_bad_move(optimiser):
    search = optimiser.minimise(lambda x: np.sqrt(x[0]) + sphere(x - 0.5), 2, 2500)
    assert search.best.ravel() == pytest.approx([0.486, 0.5], abs=0.02)


def test_levy_steps_follow_mantegna():
    rng = np.random.default_rng(1)
    expected = rng.normal(0, 0.6965745, 20_000) / np.abs(rng.normal(size=20_000)) ** (2 / 3)
    assert stats.ks_2samp(Draws(800, 1, 25, seed=0).levy().ravel(), expected).statistic < 0.02


def test_accelerated_pso_moves_a_share_of_the_way_to_the_best():
    start, moved = visited(AcceleratedPSO(attraction=0.7, noise=0), rounds=2)
    best = start[:, [sphere(start).argmin()]]
    np.testing.assert_allclose(moved, 0.3 * start + 0.7 * best, atol=1e-6)


@pytest.mark.parametrize(("brake", "pull"), [(True, 0.4), (False, 0.5 * 0.4 + 0.4)])
def test_a_refused_flight_keeps_its_damped_velocity_unless_braked(brake, pull):
    hybrid = HybridCuckoo(attraction=0.4, damping=0.5, brake=brake, noise=0, levy_step=0)
    worsening = iter(range(4))
    start, first, _, second = visited(hybrid, 4, lambda x: np.full(x.shape[1:], float(next(worsening))))
    np.testing.assert_allclose(first, start + 0.4 * (start[:, :1] - start), atol=1e-6)
    np.testing.assert_allclose(second, start + pull * (start[:, :1] - start), atol=1e-6)


def test_abandonment_by_coordinates_spares_a_share_of_each_nest():
    start, _, abandoned = visited(Cuckoo(abandon_rate=0.2, levy_step=0), rounds=3)
    assert np.median((abandoned == start).mean(axis=0)) == pytest.approx(0.2, abs=0.03)


def test_abandonment_of_the_worst_gives_their_places_to_the_best_new_sites():
    start, _, sites, nests = visited(Cuckoo(abandon_rate=0.2, levy_step=0, abandonment="worst"), rounds=4)
    expected = [*np.sort(sphere(start))[:20], *np.sort(sphere(sites))[:5]]
    np.testing.assert_allclose(np.sort(sphere(nests)), np.sort(expected), rtol=1e-6)


def test_a_bee_changes_one_coordinate_until_it_scouts():
    start, employed, _, later = visited(BeeColony(limit=1), 4, lambda x: np.ones(x.shape[1:]))
    assert (employed != start).sum(axis=0).tolist() == [1] * 25
    assert sorted((later != start).sum(axis=0)) == [1] * 24 + [200]


@every_optimiser
def test_a_table_fits_the_same_in_any_stack(optimiser):
    tables = [table(9), table(14), table(30), table(16), table(12, drivers=2)]
    model = SwarmRegressor(optimiser, evaluations=1000, runs=2)
    np.testing.assert_equal(model.fit_tables(tables), [model.fit_tables([one])[0] for one in tables])


def test_the_state_reports_the_error_of_the_nets_it_holds():
    X, y = table(21)
    model = SwarmRegressor(evaluations=10_000, runs=3).fit(X, y)
    state, by_run = model.state_, model.predict_runs(model.state_, X)
    scaled_error = (by_run - y) / (np.ptp(y) / 2)
    np.testing.assert_allclose(state["train_mse"], np.mean(scaled_error**2, axis=(1, 2)), rtol=1e-3)
    np.testing.assert_allclose(model.predict(X), by_run.mean(axis=0))
    assert len(set(state["train_mse"])) == 3
    assert state["loss_curve"][-1] == pytest.approx(state["train_mse"].mean())
    assert (np.diff(state["loss_curve"]) <= 0).all()
    assert len(state["loss_steps"]) == 100
    assert state["loss_steps"][[0, -1]].tolist() == [25, 10_000]
    assert model.score(X, y) > 0.99


def test_other_tasks_are_read_from_the_hidden_layer():
    X, y = table(30)
    part = np.where(np.arange(30)[:, None] % 4, 0.3 * y, np.nan)
    model = SwarmRegressor(evaluations=5000)
    alone, together = model.fit_tables([(X, y), (X, np.hstack([y, part, np.full_like(y, np.nan)]))])
    predicted = model.predict_with(together, X)
    np.testing.assert_allclose(predicted[:, :1], model.predict_with(alone, X))
    np.testing.assert_allclose(predicted[:, 1:2], 0.3 * y, rtol=0.05)
    assert np.isnan(predicted[:, 2]).all()


@pytest.mark.parametrize("rows", [1, 2])
def test_tiny_tables_are_fitted_exactly(rows):
    X, y = table(rows, drivers=6)
    X[:, -1] = 1
    np.testing.assert_allclose(SwarmRegressor(evaluations=2500).fit(X, y).predict(X), y, rtol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("value", [-1, "high", np.nan])
def test_every_optimiser_setting_is_checked(family, value):
    for field in fields(family):
        with pytest.raises(UserError, match=field.name):
            family(**{field.name: value})


@pytest.mark.parametrize(
    ("name", "value"), [("optimiser", "pso"), ("hidden", 0), ("runs", 1.5), ("evaluations", 24), ("random_state", -1)]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(UserError, match=name):
        SwarmRegressor(**{name: value}).fit(*table(5))


@pytest.mark.parametrize("seed", [0, 1])
def test_the_hybrid_reaches_the_papers_training_error_on_opec(shared, seed):
    rows = pd.read_csv(shared / "data" / "opec.csv", index_col="year").to_numpy()
    splits = [(rows[:-held_out, :-1], rows[:-held_out, -1:]) for held_out in (3, 6, 9, 12, 16)]
    states = SwarmRegressor(runs=10, random_state=seed).fit_tables(splits)
    assert max(state["train_mse"].mean() for state in states) <= 2.1e-5
