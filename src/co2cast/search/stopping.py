"""When to give a trial up, judged against finished rounds alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

EARLIEST_STOP = 10  # epochs; before that, only a costly trial is stopped
ORDINARY_WORK = 2.5e8  # in weight updates: a quarter of a second
THRIFT = 0.15  # ten times the work must buy a loss lower by 30 %


@dataclass(frozen=True)
class Field:
    """The finished trials, as a running one must measure up to them. Work is counted, never timed."""

    losses: Sequence[dict[int, float]] = ()  # each trial's loss by epoch count
    first_work: float = 0.0  # that of the model's own settings

    @property
    def ordinary_work(self) -> float:
        return max(ORDINARY_WORK, self.first_work)

    def hopeless(self, stage: int, best: float, work_ahead: float) -> bool:
        """Whether a trial should be stopped. To go on, it must be in the better half.

        If going on costs n ordinary trials, it must be in the best n-th, with a handicap for the cost.
        """
        cost = max(work_ahead / self.ordinary_work, 1.0)
        share = min(0.5 if stage >= EARLIEST_STOP else 1.0, 1 / cost)
        reached = [min(loss for epochs, loss in each.items() if epochs <= stage) for each in self.losses if each]
        return bool(reached and share < 1 and best * cost**THRIFT > np.quantile(reached, share))

    def settled(self, stage: int, best_stage: int, work_ahead: float) -> bool:
        """Whether a trial has stopped improving, and more of it would be costly."""
        return stage > max(EARLIEST_STOP, best_stage) and work_ahead > self.ordinary_work
