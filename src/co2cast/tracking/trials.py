"""A nested run for each trial. Optuna's study is the record, and the runs can be rebuilt from it."""

from collections.abc import Sequence

from co2cast.search.space import Space
from co2cast.search.trial import Outcome
from co2cast.tracking.runs import Run
from co2cast.tracking.store import KIND, PARENT

STUDY, TRIAL = "co2cast.study", "co2cast.trial"


def log_trial(parent: Run, space: Space, number: int, outcome: Outcome) -> None:
    params = outcome.scored_params(space)
    curves = {f"fold_{name}": list(enumerate(values, start=1)) for name, values in outcome.folds.items()}
    curves |= {"loss": outcome.curve} | ({"score_by_epoch": outcome.stages} if space.staged else {})
    score = {} if outcome.value is None else {"tuning_score": outcome.value}
    tags = {TRIAL: str(number), "state": outcome.state}
    parent.log_child(
        f"trial {number:03} {space.model['name']}",
        "trial",
        params,
        {**score, **curves},  # the UI plots the first by default
        settings={"model": space.settings(params)},
        tags=tags | ({"mlflow.note.content": outcome.failure} if outcome.failure else {}),
        seconds=outcome.seconds,
        failed=outcome.state == "FAIL",
    )


def catch_up(parent: Run, space: Space, outcomes: Sequence[Outcome]) -> None:
    """Give a run to every trial that a kill left without one, or with half of one, and gather the runs
    of a study that has been carried on under its latest parent."""
    store, logged = parent.store, set()
    for child in store.runs({STUDY: parent.tags[STUDY], KIND: "trial"}):
        number = int(child.tags[TRIAL])
        if child.status not in ("FINISHED", "FAILED"):
            store.client.delete_run(child.id)
        elif number < len(outcomes):
            logged.add(number)
            if child.tags[PARENT] != parent.id:
                store.client.set_tag(child.id, PARENT, parent.id)
    for number, outcome in enumerate(outcomes):
        if number not in logged:
            log_trial(parent, space, number, outcome)
