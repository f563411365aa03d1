"""The usual way to train WMTL, and, run as a script, the usual torch + Optuna + MLflow sweep."""

import sys
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import RepeatedKFold
from sklearn.preprocessing import StandardScaler
from torch import nn

ACTIVATIONS = {"linear": nn.Identity, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU, "selu": nn.SELU}
WIDTHS, EPOCHS = [32, 64, 128, 256, 512, 1024], [1, 5, 10, 20, 100, 200]
RATES = [0.05, 0.01, 0.005, 1e-3, 1e-4, 1e-5]


def load(path: Any) -> tuple[np.ndarray, np.ndarray]:
    """The drivers, and the total with its ten sectors."""
    table = pd.read_csv(path, index_col="year").ffill().fillna(0).drop(columns="Em_Territorial")
    emitted = table.columns.str.startswith("Em_")
    return table.loc[:, ~emitted].to_numpy(), table.loc[:, emitted].to_numpy()


def folds(rows: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(RepeatedKFold(n_splits=6, n_repeats=1, random_state=seed).split(np.arange(rows)))


def suggest(trial: Any) -> dict[str, Any]:
    """Table 1."""
    layers = range(trial.suggest_int("layers", 1, 5))
    return {
        "widths": [trial.suggest_categorical(f"width_{n}", WIDTHS) for n in layers],
        "activations": [trial.suggest_categorical(f"activation_{n}", list(ACTIVATIONS)) for n in layers],
        "learning_rate": trial.suggest_categorical("learning_rate", RATES),
        "epochs": trial.suggest_categorical("epochs", EPOCHS),
        "batch_size": trial.suggest_categorical("batch_size", [2, 4, 8]),
        "dropout": trial.suggest_categorical("dropout", [0.0, 0.2, 0.4]),
        "main_weight": trial.suggest_float("main_weight", 0.1, 0.95),
    }


def fit_predict(X: np.ndarray, y: np.ndarray, held: np.ndarray, net: dict[str, Any], fused: bool = False) -> np.ndarray:
    of_X, of_y = StandardScaler().fit(X), StandardScaler().fit(y)
    inputs, targets = torch.tensor(of_X.transform(X)).float(), torch.tensor(of_y.transform(y)).float()
    layers: list[nn.Module] = []
    for depth, (sizes, name) in enumerate(zip(pairwise([X.shape[1], *net["widths"]]), net["activations"], strict=True)):
        layers += [nn.Linear(*sizes), ACTIVATIONS[name]()]
        layers += [nn.Dropout(net["dropout"])] * bool(net["dropout"] and depth < max(1, len(net["widths"]) - 1))
    model = nn.Sequential(*layers, nn.Linear(net["widths"][-1], y.shape[1]))
    weights = torch.full((y.shape[1],), (1 - net["main_weight"]) / (y.shape[1] - 1))
    weights[0] = net["main_weight"]
    optimiser = torch.optim.Adam(model.parameters(), net["learning_rate"], fused=fused or None)
    for _ in range(net["epochs"]):
        for batch in torch.randperm(len(X)).split(net["batch_size"]):
            optimiser.zero_grad()
            ((model(inputs[batch]) - targets[batch]).square().mean(0) @ weights).backward()
            optimiser.step()
    with torch.no_grad():
        scaled = model.eval()(torch.tensor(of_X.transform(held).clip(-4, 4)).float()).numpy()
    return scaled[:, 0] * of_y.scale_[0] + of_y.mean_[0]


def sweep(path: str, seed: int) -> float:
    import mlflow
    import optuna

    X, y = load(path)
    torch.manual_seed(seed)
    mlflow.set_tracking_uri("sqlite:///conventional.db")

    def objective(trial: optuna.Trial) -> float:
        net = suggest(trial)
        with mlflow.start_run(nested=True):
            mlflow.log_params(trial.params)
            errors = [
                np.mean((fit_predict(X[train], y[train], X[held], net) - y[held, 0]) ** 2) / y[:, 0].var()
                for train, held in folds(len(X), seed)
            ]
            mlflow.log_metrics({"mse": np.mean(errors)} | {f"mse_fold_{n}": value for n, value in enumerate(errors)})
        return np.mean(errors)

    with mlflow.start_run():
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), storage="sqlite:///study.db")
        study.optimize(objective, n_trials=50)
        mlflow.log_metric("best", study.best_value)
    return study.best_value


if __name__ == "__main__":
    pd.Series({"tuning_score": sweep(sys.argv[1], int(sys.argv[2]))}).to_json("metrics.json")
