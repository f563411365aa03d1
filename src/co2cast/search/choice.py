"""What a search ends in: a blend of its best trials, or else the settings that it started from.

The best of many near-equal trials owes its place mostly to luck, so it must prove itself. Only tuning years count.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from co2cast.data.dataset import Dataset
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.leaderboard import leaderboard, leads
from co2cast.evaluation.metrics import ERRORS, as_loss
from co2cast.prediction.model import Model
from co2cast.prediction.steps import FittedModel
from co2cast.search.trial import UNTRAINABLE, Objective, Outcome, ranking, score_settings

CONFIDENCE = 0.85  # that the gain is above zero: about one standard error, and more where the years are few
LEAST_GAIN = 3.0  # per cent. Smaller ones, however steady within a decade, were more often than not lost in the next
PLAIN_GAIN = 25.0  # is taken whatever the noise: settings that go wild in a year or two are noisy for being poor
CONTENDERS = 2  # for each place in the blend


@dataclass(frozen=True)
class Choice:
    """`gain` is the per cent of the starting settings' loss that the best trials saved, and `needed` is what it had
    to exceed. They are NaN if there was nothing to judge."""

    model: Model
    kept: tuple[int, ...]  # the trials in it, best first; none if it has the starting settings
    gain: float = math.nan
    needed: float = math.nan


def choose(objective: Objective, outcomes: Sequence[Outcome], keep: int) -> Choice:
    """The choice of which trials to keep. With `keep` at 1, it is the best trial, however little it gained."""
    space = objective.space
    ranked = ranking(objective, outcomes)

    def blend(numbers: Sequence[int]) -> Model:
        return objective.model(space.blend([outcomes[number].scored_params(space) for number in numbers]))

    def by_year(outcome: Outcome) -> list[float]:
        """Scored again if the study has none."""
        return outcome.by_year or score_settings(objective, space.settings(outcome.scored_params(space))).by_year

    if keep == 1:
        return Choice(blend(ranked[:1]), (ranked[0],))
    start = _start(objective, outcomes[0])
    # A short search has few good trials, and one that is nearer the start than the best would only water them down.
    halfway = (_loss(objective, start) + _loss(objective, outcomes[ranked[0]])) / 2
    better = tuple(number for number in ranked[:keep] if _loss(objective, outcomes[number]) < halfway)
    if not better:
        return Choice(objective.model(space.model), ())
    if start.state == "FAIL":
        return Choice(blend(better), better)
    contenders = np.array([by_year(outcomes[number]) for number in ranked[: CONTENDERS * keep]])
    gain, noise = fair_gain(np.array(by_year(start)), contenders, len(better))
    needed = min(max(noise, LEAST_GAIN), PLAIN_GAIN)
    if gain > needed:
        return Choice(blend(better), better, gain, needed)
    return Choice(objective.model(space.model), (), gain, needed)


def fair_gain(start: np.ndarray, trials: np.ndarray, count: int) -> tuple[float, float]:
    """The per cent of the start's loss (years,) that the best `count` trials (trials, years) save, and what chance
    could give. Each year judges the trials that the other years chose, or it would reward the luck that chose them.

    They are judged singly, which errs on the safe side: a mean of predictions is no worse than they are on average.
    """
    years = len(start)
    in_other_years = trials.sum(axis=1, keepdims=True) - trials
    chosen = np.argsort(in_other_years, axis=0, kind="stable")[:count]
    chosen_loss = np.take_along_axis(trials, chosen, axis=0).mean(axis=0)
    saved = 100 * (start - chosen_loss) / start.mean()
    if years <= 1:
        return float(saved.mean()), math.inf
    noise = stdtrit(years - 1, CONFIDENCE) * saved.std(ddof=1) / math.sqrt(years)
    return float(saved.mean()), float(noise)


def fit_untuned(evaluation: Evaluation, start: Model) -> list[FittedModel]:
    """The starting settings as each fold sees them, or nothing if they cannot be trained, as a trial may not be."""
    try:
        with np.errstate(all="ignore"):
            return evaluation.fit(start, bands=False)
    except UNTRAINABLE:
        return []


def gain_over(untuned: pd.DataFrame, tuned: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """The gain from tuning, by horizon, from two models' predictions.

    It has the untuned model's errors of the total, and the per cent of its MAPE that tuning removed, with a 90 %
    range and a verdict.
    """
    both = pd.concat([untuned.assign(model="untuned"), tuned.assign(model="tuned")], ignore_index=True)
    board = leaderboard(both[both["target"] == dataset.total], dataset, ["untuned"])
    board = board.set_index(["model", *leads(board)])
    gains = board.loc["tuned", ["skill", "skill_low", "skill_high", "verdict"]]
    return board.loc["untuned", list(ERRORS)].join(gains.rename(columns=lambda name: name.replace("skill", "gain")))


def _start(objective: Objective, first: Outcome) -> Outcome:
    """The first trial has the starting settings, unless they lie outside the space or fewer epochs scored better."""
    space = objective.space
    same = first.state == "COMPLETE" and space.settings(first.scored_params(space)) == space.model
    return first if same else score_settings(objective, space.model)


def _loss(objective: Objective, outcome: Outcome) -> float:
    return math.inf if outcome.value is None else as_loss(objective.metric, outcome.value)
