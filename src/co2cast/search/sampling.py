"""What to try next and when to give a trial up: pure functions of the finished rounds."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import optuna
from optuna.distributions import IntDistribution
from optuna.samplers import GPSampler, RandomSampler, TPESampler

from co2cast.evaluation.metrics import as_loss
from co2cast.search.space import Params, Space
from co2cast.search.stopping import Field
from co2cast.search.trial import Objective, Outcome

RANDOM_TRIALS = 8
SAMPLERS = {
    "gp": lambda seed: GPSampler(seed=seed, n_startup_trials=RANDOM_TRIALS),
    "tpe": lambda seed: TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS),
    "random": lambda seed: RandomSampler(seed=seed),
}
MEMORY = 40  # the sampler sees this many best and as many latest trials, so that an ask's cost levels off
THRIFT = 0.1  # to the sampler, ten times the work must buy a loss lower by a fifth

optuna.logging.set_verbosity(optuna.logging.ERROR)


def propose(objective: Objective, sampler: str, finished: Sequence[Outcome]) -> Iterator[Params]:
    """Endless proposals for the next round. The very first is the model's own settings."""
    space = objective.space
    seed = int(np.random.SeedSequence([objective.seed, len(finished)]).generate_state(1)[0])
    study = sampler_study(objective, finished, SAMPLERS[sampler](seed), MEMORY, THRIFT)
    if not finished:
        study.enqueue_trial(_ranks(space, space.defaults()))
    while True:
        ranks = study.ask(_distributions(space)).params
        yield {name: dim.ranked[ranks[name]] if dim.ordered else ranks[name] for name, dim in space.flat.items()}


def sampler_study(
    objective: Objective,
    finished: Sequence[Outcome],
    sampler: Any = None,
    memory: int | None = None,
    thrift: float = 0.0,
) -> optuna.Study:
    """The trials as a sampler should see them: stopped ones count with their best score, failed ones as the
    worst, and losses are logged and capped so that one wild trial cannot flatten the rest."""
    study = optuna.create_study(sampler=sampler)
    losses = np.array([np.nan if o.value is None else as_loss(objective.metric, o.value) for o in finished])
    if not np.isfinite(losses).any():
        return study
    losses = np.log(losses.clip(1e-12))
    losses = np.fmin(losses, np.nanmedian(losses) + math.log(4))
    work = np.array([outcome.work for outcome in finished]) / field_of(objective, finished).ordinary_work
    losses += thrift * np.log1p(work)
    numbers = range(len(finished))
    remembered = (
        numbers if memory is None else sorted({*np.argsort(losses, kind="stable")[:memory], *numbers[-memory:]})
    )
    distributions = _distributions(objective.space)
    for number in remembered:
        params = _ranks(objective.space, finished[number].params)
        study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=losses[number]))
    return study


def field_of(objective: Objective, finished: Sequence[Outcome]) -> Field:
    losses = [{stage: as_loss(objective.metric, value) for stage, value in each.stages} for each in finished]
    return Field(losses, finished[0].work if finished else 0.0)


def _distributions(space: Space) -> dict[str, Any]:
    return {
        name: IntDistribution(0, len(dimension.choices) - 1) if dimension.ordered else dimension.distribution
        for name, dimension in space.flat.items()
    }


def _ranks(space: Space, params: Params) -> Params:
    return {
        name: space.flat[name].ranked.index(value) if space.flat[name].ordered else value
        for name, value in params.items()
    }
