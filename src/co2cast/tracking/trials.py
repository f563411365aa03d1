"""A nested run for each trial. Optuna's study is the record, and the runs can be rebuilt from it."""

from collections.abc import Collection, Sequence

from co2cast.reporting import markdown
from co2cast.search.space import Space
from co2cast.search.trial import Outcome
from co2cast.tracking.links import Links
from co2cast.tracking.records import KEPT_MARK, STOPPED_MARK, RunRecord
from co2cast.tracking.runs import Run
from co2cast.tracking.store import DESCRIPTION, KIND, LONGEST_DESCRIPTION, PARENT, STUDY

TRIAL = "co2cast.trial"
KEPT = "kept"  # on the trials in their parent's model
CARRIED_ON = "co2cast.carried_on_by"  # on a sweep whose trials are now nested in this later one
STOPPED = "Stopped early, as it was behind the trials before it. Its score is that of its best epoch until then."


def log_trial(parent: Run, space: Space, number: int, outcome: Outcome) -> None:
    params = outcome.scored_params(space)
    stopped = outcome.state == "PRUNED"
    curves = {f"fold_{name}": list(enumerate(values, start=1)) for name, values in outcome.folds.items()}
    curves |= {"loss": outcome.curve} | ({"score_by_epoch": outcome.stages} if space.staged else {})
    score = {} if outcome.value is None else {"tuning_score": outcome.value}
    tags = {TRIAL: str(number), "state": outcome.state}
    remark = STOPPED if stopped else outcome.failure
    parent.log_child(
        f"trial {number:03} {space.model['name']}{STOPPED_MARK if stopped else ''}",
        "trial",
        {"model": space.searched(params)},
        {**score, **curves},  # the UI plots the first by default
        settings={"model": space.settings(params)},
        tags=tags | ({DESCRIPTION: markdown.text(remark)} if remark else {}),
        seconds=outcome.seconds,
        failed=outcome.state == "FAIL",
    )


def catch_up(parent: Run, space: Space, outcomes: Sequence[Outcome]) -> None:
    """Give a run to every trial that a kill left without one, or with half of one, and gather the runs
    of a study that has been carried on under its latest parent."""
    store = parent.store
    logged = {}
    for child in _trials(parent):
        number = int(child.tags[TRIAL])
        if child.status not in ("FINISHED", "FAILED"):
            store.client.delete_run(child.id)
        elif number < len(outcomes):
            logged[number] = child
    moving = [child for child in logged.values() if child.tags[PARENT] != parent.id]
    for earlier in store.runs({STUDY: parent.tags[STUDY], KIND: "sweep"}):
        if any(child.tags[PARENT] == earlier.id for child in moving):
            _leave_a_way(earlier, parent)
    for child in moving:
        store.client.set_tag(child.id, PARENT, parent.id)
    for number, outcome in enumerate(outcomes):
        if number not in logged:
            log_trial(parent, space, number, outcome)


def mark_kept(parent: Run, kept: Collection[int]) -> dict[int, str]:
    """Mark the parent's trials that are in its model, and no others. Returns each trial's run id."""
    client = parent.store.client
    children = {int(child.tags[TRIAL]): child for child in _trials(parent) if child.tags[PARENT] == parent.id}
    for number, child in children.items():
        if number in kept and KEPT not in child.tags:
            client.update_run(child.id, name=child.plain_name + KEPT_MARK)
            client.set_tag(child.id, KEPT, "true")
        elif number not in kept and KEPT in child.tags:
            client.update_run(child.id, name=child.plain_name)
            client.delete_tag(child.id, KEPT)
    return {number: child.id for number, child in children.items()}


def _trials(parent: Run) -> list[RunRecord]:
    return parent.store.runs({STUDY: parent.tags[STUDY], KIND: "trial"})


def _leave_a_way(earlier: RunRecord, later: Run) -> None:
    """A run has one parent, and the earlier sweep may have made the champion."""
    client = later.store.client
    if CARRIED_ON not in earlier.tags:
        page = Links().trials(earlier)
        way = f"A later sweep carried this study on, and now holds {markdown.link('its trials', page)}."
        blocks = [way, *earlier.tags.get(DESCRIPTION, "").split("\n\n")]
        client.set_tag(earlier.id, DESCRIPTION, markdown.document(blocks, LONGEST_DESCRIPTION))
    client.set_tag(earlier.id, CARRIED_ON, later.id)
