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
from co2cast.search.stopping import THRIFT, Field
from co2cast.search.trial import Objective, Outcome

RANDOM_TRIALS = 8
REDRAWS = 30  # after which the space is taken to be exhausted


def quick_gp(seed: int) -> GPSampler:
    """Optuna's own effort suits trials of minutes, and would cost half as much as ours do. It has no public setting."""
    sampler = GPSampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    sampler._n_local_search = 2
    sampler._n_preliminary_samples = 512
    return sampler


SAMPLERS = {
    "gp": quick_gp,
    "tpe": lambda seed: TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS),
    "random": lambda seed: RandomSampler(seed=seed),
}
MEMORY = 40  # the sampler sees this many best and as many latest trials, so that an ask's cost levels off

optuna.logging.set_verbosity(optuna.logging.ERROR)


def propose(objective: Objective, sampler: str, finished: Sequence[Outcome]) -> Iterator[Params]:
    """Endless proposals for the next round. The very first is the model's own settings."""
    space = objective.space
    seed = int(np.random.SeedSequence([objective.seed, len(finished)]).generate_state(1)[0])
    study = sampler_study(objective, finished, SAMPLERS[sampler](seed), MEMORY, THRIFT)
    if not finished:
        study.enqueue_trial(_ranks(space, space.defaults()))
    tried = [space.used(outcome.params) for outcome in finished]
    random = np.random.default_rng(seed)
    chance = optuna.create_study(sampler=RandomSampler(seed))
    while True:
        params = _ask(study, space)
        for _ in range(REDRAWS):  # a repeat would give the very same outcome, so one of its settings is drawn anew
            if space.used(params) not in tried:
                break
            name = random.choice(list(space.used(params)))
            params[name] = _ask(chance, space)[name]
        tried.append(space.used(params))
        yield params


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


def _ask(study: optuna.Study, space: Space) -> Params:
    ranks = study.ask(_distributions(space)).params
    return {name: each.ranked[ranks[name]] if each.ordered else ranks[name] for name, each in space.flat.items()}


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
