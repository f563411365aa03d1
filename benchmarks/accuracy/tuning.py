"""What a sweep gains on years that it has not seen, beside its starting settings and its best trial alone."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.accuracy import tasks
from co2cast import Dataset, Model
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.metrics import scores
from co2cast.evaluation.splits import Backtest, Shuffled
from co2cast.forecasters import catalog
from co2cast.search.choice import Choice, choose
from co2cast.search.executors import open_executor
from co2cast.search.loop import search
from co2cast.search.settings import SearchSettings
from co2cast.search.space import widened
from co2cast.search.trial import Objective

MODEL, TRIALS, NESTED_TRIALS = "wmtl_growth", 40, 12
POOR = {
    "too stiff": {"penalty": 5000.0, "learning_rate": 0.0003},
    "too loose": {"penalty": 0.1, "half_life": 1.0, "learning_rate": 0.1},
}
# The paper chose wmtl's settings on all of Sweden's years, so they know the outer folds. These do not.
NEUTRAL = {"widths": [64], "activations": ["relu"], "learning_rate": 0.01, "epochs": 20, "main_weight": 0.5}


def panels() -> Iterator[tuple[str, Dataset]]:
    for name in ("starter", "world_fuel"):
        yield name, tasks.shipped(name, tasks.read(name))
    yield "inventories", tasks.inventories(tasks.read("inventories"))


def choices(objective: Objective, trials: int) -> dict[str, Choice]:
    """From one search."""
    settings = SearchSettings(trials=trials)
    with open_executor(1, 1) as executor:
        outcomes = list(search(objective, settings, executor))
    return {
        "start": Choice(objective.model(objective.space.model), ()),
        "best trial": choose(objective, outcomes, 1),
        "registered": choose(objective, outcomes, settings.keep),
    }


def swept(data: Dataset, seed: int, **settings: object) -> dict[str, object]:
    """MAPE of the total at 1 and 5 years, and what the choice rested on."""
    start = Model(MODEL, seed=seed, **settings)
    space = widened(catalog.entry("space", MODEL), start.settings, list(settings))
    objective = Objective.before_test(start, space, data, Backtest(), seed)
    evaluation, found = Evaluation(data, Backtest(), seed, objective.tuned_through), choices(objective, TRIALS)
    row: dict[str, object] = {}
    for name, choice in found.items():
        predictions = evaluation.run(choice.model, bands=False)
        errors = tasks.measured(predictions[predictions["target"] == data.total])["mape"]
        row |= {f"{name}, {horizon} y": error for horizon, error in errors.items()}
    chosen = found["registered"]
    return row | {"kept": len(chosen.kept), "tuning gain": chosen.gain, "needed": chosen.needed}


def tuning() -> pd.DataFrame:
    rows = {(name, seed): swept(data, seed) for name, data in panels() for seed in tasks.SEEDS}
    return pd.DataFrame(rows).T.round(2)


def poor_starts() -> pd.DataFrame:
    rows = {(name, fault): swept(data, 0, **settings) for name, data in panels() for fault, settings in POOR.items()}
    return pd.DataFrame(rows).T.round(2)


def nested() -> pd.DataFrame:
    """The mean standardised MSE of wmtl over six shuffled folds of Sweden's years, with a search inside each."""
    data, rows = tasks.shipped("sweden", tasks.read("sweden")), {}
    for origin, settings in (("the paper's", {}), ("neutral", NEUTRAL)):
        for seed in tasks.SEEDS:
            evaluation, start = Evaluation(data, Shuffled(), seed), Model("wmtl", seed=seed, **settings)
            objectives = (
                Objective.of(start, catalog.entry("space", "wmtl"), fold.view, evaluation.split, seed)
                for fold in evaluation.folds
            )
            found = [choices(objective, NESTED_TRIALS) for objective in objectives]
            row = {"folds tuned": sum(bool(each["registered"].kept) for each in found)}
            for name in found[0]:
                fits = [
                    evaluation.fit(each[name].model, folds=[fold])[0]
                    for each, fold in zip(found, evaluation.folds, strict=True)
                ]
                by_fold = scores(evaluation.predictions(fits), data, ["fold"])
                row[name] = by_fold.loc[by_fold["target"] == data.total, "mse"].mean()
            rows[origin, seed] = row
    return pd.DataFrame(rows).T.round(3)


PARTS = (tuning, poor_starts, nested)
