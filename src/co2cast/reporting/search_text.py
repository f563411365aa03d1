"""A search in words."""

from collections import Counter
from collections.abc import Sequence

from co2cast.errors import counted
from co2cast.evaluation.metrics import LABELS
from co2cast.reporting import tables
from co2cast.search.loop import winner
from co2cast.search.trial import Objective, Outcome

UNFINISHED = {"PRUNED": "stopped early", "FAIL": "failed"}


def overview(objective: Objective, outcomes: Sequence[Outcome]) -> str:
    states = Counter(outcome.state for outcome in outcomes)
    dataset = objective.dataset
    unfinished = ", ".join(f"{states[state]} {words}" for state, words in UNFINISHED.items() if states[state])
    better = "higher" if objective.metric == "r2" else "lower"
    return (
        f"{counted(len(outcomes), 'trial')}{f' ({unfinished})' if unfinished else ''}. The tuning score is "
        f"{LABELS[objective.metric]} ({better} is better), on {counted(dataset.reported.sum(), 'region')} "
        f"up to {dataset.last_year}."
    )


def best(objective: Objective, outcomes: Sequence[Outcome]) -> str:
    number = winner(objective, outcomes)
    params = outcomes[number].scored_params(objective.space).items()
    settings = " ".join(f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in params)
    return f"Best is trial {number}, with {tables.number(outcomes[number].value)}: {settings}"
