"""A search from Python: the same trials as the `sweep` command's, with nothing recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.errors import UserError, counted
from co2cast.evaluation.backtest import BASELINES, Tested, backtest_of
from co2cast.evaluation.evaluation import Evaluation, fit_for_all
from co2cast.evaluation.splits import Metric
from co2cast.forecasters import catalog
from co2cast.models.settings import require_count
from co2cast.prediction.model import Model, as_model, require_dataset
from co2cast.search.choice import choose, fit_untuned, gain_over
from co2cast.search.executors import open_executor
from co2cast.search.loop import search, trials_table
from co2cast.search.settings import SearchSettings
from co2cast.search.trial import Objective


@dataclass(frozen=True, eq=False, repr=False)
class Tuned:
    """What `tune` returns.

    Attributes:
        model: Fitted on all rows: an equal blend of the best trials, or the starting settings if those did not
            clearly beat them. A blend's `settings` are its best trial's, with all its trials under "blend_of".
        trials: number, state, value (the tuning score), then the parameters.
        tested: The model's backtest on the years that the search did not see. Quote this error.
        kept: The numbers of the trials in the model, best first. None are if it has the starting settings.
        gain: By horizon, on those same years: the starting settings' errors, and the per cent of their MAPE that
            tuning removed, with a 90 % range and a verdict. None if they cannot be trained.
    """

    model: Model
    trials: pd.DataFrame
    tested: Tested
    kept: tuple[int, ...]
    gain: pd.DataFrame | None

    def __repr__(self) -> str:
        trials = f"{counted(len(self.trials), 'trial')}, {len(self.kept) or 'none'} kept"
        return f"Tuned({self.model.name!r}, {trials}). On held-out years:\n{self.tested!r}"


def tune(
    data: Dataset,
    model: Any = "wmtl_growth",
    *,
    trials: int = 40,
    keep: int = 6,
    space: Mapping[str, Mapping[str, Any]] | None = None,
    horizons: int | Sequence[int] = (1, 5),
    first_year: int | None = None,
    drivers: Literal["known", "projected"] | Sequence[str] = "known",
    metric: Metric = "mape",
    sampler: Literal["gp", "tpe", "random"] = "gp",
    workers: int = 1,
    seed: int = 0,
) -> Tuned:
    """Search for a model's best settings on a backtest of the years before the test years.

    Args:
        data: The table.
        model: A `Model`, or anything that `Model` takes. Its own settings are the first trial.
        trials: How many settings to try.
        keep: How many of the best to blend. 1 takes the best alone, whether or not it beats the starting settings.
        space: For each setting to search, `{"choices": [...]}` or `{"low": ..., "high": ..., "log": True}`.
            A named model has its own; a regressor needs one.
        horizons: As in `backtest`.
        first_year: The first of the test years, which the search never sees.
        drivers: As in `backtest`.
        metric: What to optimise: "mape", "wape", "mae", "rmse", "mse" or "r2".
        sampler: Optuna's Gaussian-process, TPE or random sampler.
        workers: Processes to run trials in. The results do not depend on it.
        seed: The same seed gives the same trials.
    """
    require_count("workers", workers)
    start = as_model(model, seed)
    if space is None and start.name not in catalog.names("space"):
        raise UserError(
            f"{start.name} has no search space of its own. Give one: space={{'NAME': {{'choices': [...]}}}}."
        )
    settings = SearchSettings.parse({"trials": trials, "keep": keep, "sampler": sampler}, "The arguments")
    split = backtest_of(horizons, first_year=first_year, drivers=drivers, metric=metric)
    dimensions = catalog.entry("space", start.name) if space is None else space
    objective = Objective.before_test(start, dimensions, require_dataset(data), split, seed)
    with open_executor(workers, settings.round_size) as executor:
        outcomes = list(search(objective, settings, executor))
    choice = choose(objective, outcomes, keep)
    evaluation = Evaluation.of([choice.model], data, split, seed)
    [fits], final = fit_for_all(choice.model, [evaluation], refit=True)
    assert final is not None
    tested = Tested.of(evaluation, evaluation.predictions(fits), [Model(name) for name in BASELINES])
    untuned = fit_untuned(evaluation, start) if choice.kept else fits
    gain = gain_over(evaluation.predictions(untuned), tested.predictions, data) if untuned else None
    return Tuned(final, trials_table(objective, outcomes).infer_objects(), tested, choice.kept, gain)
