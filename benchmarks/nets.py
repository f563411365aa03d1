"""Six folds of one net on the Swedish table, for twenty random draws from Table 1, on one core."""

import time
import warnings
from functools import partial
from typing import Any

import numpy as np
import optuna
import pandas as pd
import torch
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks import plain_torch
from benchmarks.ground import one_core, table
from co2cast import WMTLRegressor

DRAWS = 20
Folds = list[tuple[np.ndarray, np.ndarray, np.ndarray]]
NEAREST_ACTIVATION = {"linear": "identity", "sigmoid": "logistic", "selu": "relu"}


def ours(folds: Folds, net: dict[str, Any]) -> list[np.ndarray]:
    model = WMTLRegressor(**net, prune_below=None)
    states = model.fit_tables([(X, y) for X, y, _ in folds])
    return [model.predict_with(state, held)[:, 0] for state, (_, _, held) in zip(states, folds, strict=True)]


def with_torch(folds: Folds, net: dict[str, Any], fused: bool) -> list[np.ndarray]:
    return [plain_torch.fit_predict(*fold, net, fused) for fold in folds]


def with_scikit_learn(folds: Folds, net: dict[str, Any]) -> list[np.ndarray]:
    """It has one activation for all layers, no dropout and no task weights. Single precision is its faster mode."""
    activation = NEAREST_ACTIVATION.get(net["activations"][0], net["activations"][0])
    perceptron = MLPRegressor(
        hidden_layer_sizes=net["widths"],
        activation=activation,
        alpha=0,
        batch_size=net["batch_size"],
        learning_rate_init=net["learning_rate"],
        max_iter=net["epochs"],
        n_iter_no_change=net["epochs"],
        random_state=0,
    )
    clipped = FunctionTransformer(lambda values: values.clip(-4, 4))
    model = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), clipped, perceptron), transformer=StandardScaler()
    )
    return [model.fit(np.float32(X), np.float32(y)).predict(np.float32(held))[:, 0] for X, y, held in folds]


def measure() -> pd.DataFrame:
    X, y = plain_torch.load(table("sweden"))
    splits = plain_torch.folds(len(X), 0)
    folds, actual = [(X[train], y[train], X[held]) for train, held in splits], [y[held, 0] for _, held in splits]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    nets = [plain_torch.suggest(study.ask()) for _ in range(DRAWS)]
    tools = {
        "co2cast": ours,
        "torch loop": partial(with_torch, fused=False),
        "torch loop, fused Adam": partial(with_torch, fused=True),
        "MLPRegressor": with_scikit_learn,
    }
    records = []
    torch.set_num_threads(1)
    with one_core(), threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for tool in tools.values():
            tool(folds, nets[0] | {"epochs": 1})  # warm up
        for draw, net in enumerate(nets):
            for name, tool in tools.items():
                started = time.perf_counter()
                predicted = tool(folds, net)
                seconds, missed = time.perf_counter() - started, np.concatenate(predicted) - np.concatenate(actual)
                records.append(
                    {"draw": draw, "tool": name, "seconds": seconds, "mse": np.mean(missed**2) / y[:, 0].var()}
                )
    results = pd.DataFrame(records)
    seconds = results.pivot(index="draw", columns="tool", values="seconds")[list(tools)]
    seconds["the faster of the last two, draw by draw"] = seconds.iloc[:, -2:].min(axis=1)
    mean = np.exp(np.log(seconds).mean())
    summary = {"seconds (geometric mean)": mean, "times ours": mean / mean["co2cast"]}
    return (
        pd.DataFrame(summary).assign(**{"median held-out MSE": results.groupby("tool")["mse"].median()}).reset_index()
    )
