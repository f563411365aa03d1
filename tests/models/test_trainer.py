from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from co2cast import MTLRegressor, UserError, WMTLRegressor
from co2cast.models.neural import trainer
from co2cast.models.neural.member import Draws, Examples, Member, Recipe
from co2cast.models.neural.tasks import subtasks_to_keep, task_weights
from co2cast.models.neural.trainer import train

FUNCTIONS = {
    "linear": lambda x: x,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "selu": torch.selu,
}
RECIPE = Recipe((8, 5), ("selu", "tanh"), 0.01, 4, dropout=0.2)


def member(rows, seed=0, terms=None, shares=(0.6, 0.4, 0.0), **options):
    random = np.random.default_rng(seed)
    arrays = [random.normal(size=(rows, 4)), random.normal(size=(rows, 3)), random.random((rows, 3)) > 0.1]
    arrays += [random.normal(size=(rows, 3, terms))] if terms else []
    return Member(Examples(*(array.astype(np.float32) for array in arrays)), np.array(shares), (seed,), **options)


def plain_loop(one, recipe, epochs):
    """Autograd and torch.optim.Adam, on the same initial weights, batches and dropout masks."""
    draws = Draws(one, recipe)
    weights = [torch.tensor(start, requires_grad=True) for start in draws.initial_weights()]
    biases = [torch.zeros(weight.shape[1], requires_grad=True) for weight in weights]
    optimiser = torch.optim.Adam(weights + biases, recipe.learning_rate)
    shares = torch.tensor(one.task_weights).float()
    own = torch.where(shares > 0, shares, 1.0)
    steps = epochs * one.steps_per_epoch(recipe)
    for rows, masks in zip(draws.batches(steps), draws.masks(steps), strict=True):
        batch = one.examples[rows[rows >= 0]]
        value, masks = torch.tensor(batch.inputs), torch.tensor(masks[rows >= 0])
        for depth, name in enumerate(recipe.activations):
            value = FUNCTIONS[name](value @ weights[depth] + biases[depth])
            if depth < len(recipe.dropped_widths):
                start = sum(recipe.widths[:depth])
                value = value * masks[:, start : start + recipe.widths[depth]]
        attached, detached = (fed @ weights[-1] + biases[-1] for fed in (value, value.detach()))
        terms = attached.shape[1] // 3
        output = torch.where((shares > 0).repeat_interleave(terms), attached, detached)
        if batch.basis is not None:
            output = (output.reshape(-1, 3, terms) * torch.tensor(batch.basis)).sum(-1)
        targets = torch.tensor(batch.targets)
        if recipe.huber:
            errors = 2 * torch.nn.functional.huber_loss(output, targets, reduction="none", delta=recipe.huber)
        else:
            errors = (output - targets) ** 2
        size = sum((tensor**2).sum() for tensor in weights[:-1] + biases[:-1])
        size = size + (((weights[-1] ** 2).sum(0) + biases[-1] ** 2) * own.repeat_interleave(terms)).sum()
        optimiser.zero_grad()
        (((errors * torch.tensor(batch.weights)).mean(0) * own).sum() + one.penalty / 2 * size).backward()
        optimiser.step()
    return [weight.detach().numpy() for weight in weights]


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        *((replace(RECIPE, activations=(name, name)), {}) for name in FUNCTIONS),
        (replace(RECIPE, widths=(512,), activations=("tanh",)), {}),
        (replace(RECIPE, huber=0.5, steps_per_epoch=5, dropout=0.0), {"terms": 2, "penalty": 0.1}),
    ],
)
def test_a_stack_trains_as_a_plain_torch_loop_does(recipe, options):
    members = [member(rows, seed, **options) for seed, rows in enumerate((7, 12, 17))]
    for one, net in zip(members, next(train(members, recipe, [4])), strict=True):
        for depth, expected in enumerate(plain_loop(one, recipe, 4)):
            np.testing.assert_allclose(net[f"weight_{depth}"], expected, atol=2e-4)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(1, 30))
def test_a_member_does_not_depend_on_its_neighbours(others, rows):
    [alone] = next(train([member(rows)], RECIPE, [3]))
    *_, stacked = next(train([*(member(n, seed + 1) for seed, n in enumerate(others)), member(rows)], RECIPE, [3]))
    for key, values in alone.items():
        np.testing.assert_allclose(stacked[key], values, atol=1e-5)


@pytest.mark.parametrize("paused", [trainer.MAX_PAUSED_WEIGHTS, 0])
def test_one_run_gives_the_net_of_every_smaller_epoch_count(paused, monkeypatch):
    monkeypatch.setattr(trainer, "MAX_PAUSED_WEIGHTS", paused)
    members = [member(5), member(21, 1)]
    for epochs, staged in zip((1, 2, 9), train(members, RECIPE, [1, 2, 9]), strict=True):
        for net, expected in zip(staged, next(train(members, RECIPE, [epochs])), strict=True):
            np.testing.assert_array_equal(net["weight_0"], expected["weight_0"])
            assert len(net["loss_curve"]) == epochs


def test_early_stopping_returns_the_best_epoch():
    noise = member(12, validation=member(30, seed=5).examples)
    [stopped] = next(train([noise], replace(RECIPE, patience=3), [300]))
    trained = int(np.isfinite(stopped["loss_curve"]).sum())
    assert trained < 300
    [at_best] = next(train([replace(noise, validation=None)], RECIPE, [trained - 3]))
    np.testing.assert_array_equal(stopped["weight_0"], at_best["weight_0"])


def test_divergence_is_an_error():
    with pytest.raises(UserError, match="diverged"):
        next(train([member(9)], Recipe((8, 8), ("linear", "linear"), 1e20, 2), [5]))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_agrees_with_the_cpu():
    members = [member(7), member(12, 1)]
    on_cpu, on_gpu = (next(train(members, replace(RECIPE, device=device), [4])) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu[1]["weight_0"], on_cpu[1]["weight_0"], atol=1e-3)


def test_task_weights_are_the_papers():
    seven_of_nine = np.array([True] * 7 + [False] * 2)
    np.testing.assert_allclose(task_weights(seven_of_nine, 0.51), [0.51] + [0.07] * 7 + [0, 0])
    np.testing.assert_allclose(task_weights(seven_of_nine, None), [1 / 8] * 8 + [0, 0])
    np.testing.assert_allclose(task_weights(np.array([False]), 0.51), [1, 0])


def test_subtasks_are_kept_by_r2():
    actual = np.array([[0.0, -1, -1, 3], [0, 1, 1, 3]])
    predicted = actual * [1, 0.5, 0.4, 1]  # R² of 0.75, 0.64, and none for a constant
    assert subtasks_to_keep(actual, predicted, np.ones((2, 4)), 0.65).tolist() == [True, False, False]


def test_a_pruned_subtask_is_predicted_but_leaves_the_main_task_alone():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 3))
    y = np.column_stack([X.sum(axis=1), X[:, 0], random.normal(100, 1, 60)])
    model = WMTLRegressor(epochs=20, main_weight=0.7).fit(X, y)
    np.testing.assert_allclose(model.state_["task_weights"], [0.7, 0.3, 0])
    assert np.abs(model.predict(X)[:, 2] - 100).max() < 3
    y[:, 2] = random.normal(100, 1, 60)
    np.testing.assert_array_equal(
        WMTLRegressor(epochs=20, main_weight=0.7).fit(X, y).predict(X)[:, 0], model.predict(X)[:, 0]
    )
    np.testing.assert_allclose(MTLRegressor(epochs=1, prune_below=None).fit(X, y).state_["task_weights"], [1 / 3] * 3)
