"""`promote` and `rollback`: who is champion."""

from co2cast.errors import UserError, redacted
from co2cast.evaluation.evaluation import Evaluation
from co2cast.project.settings import Settings
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.steps import gate, terminal
from co2cast.workflows.steps.evidence import (
    record_scores,
    record_true_forecasts,
    score_tables,
    show_scores,
    show_true_forecasts,
    tracked_metrics,
)
from co2cast.workflows.steps.job import Finished, Job

OUTCOME = "co2cast.promotion"


def promote(settings: Settings) -> Finished:
    job = Job("promote", settings)
    if settings.source:
        raise UserError(f"Only a registered version can be promoted. First: co2cast train from={settings.source}")
    registry = job.registry
    with job.workspace.lock(f"the champion of {registry.name}"):
        candidate = registry.version(CHALLENGER if settings.version is None else settings.version)
        champion = registry.alias(CHAMPION)
        number = candidate.number
        if champion and champion.number == number:
            terminal.say(f"{registry.name} version {number} is the champion already.")
            return Finished(candidate.run_id, {}, number)
        contest = gate.Contest.of(job, candidate, champion)
        if contest.objection and not settings.force:
            registry.record(candidate, OUTCOME, f"Refused. {contest.objection}")
            raise _refusal(number, contest.objection)
        ground = contest.ground
        evaluation = Evaluation.of(
            [each.model for each in contest.entrants], ground.dataset, settings.eval, settings.seed
        )
        ground.describe()
        with ground.run(f"promote {registry.name} version {number}") as run:
            with terminal.working("Refitting on the years before each test year"):
                tested, *true = contest.tested([evaluation, *filter(None, [evaluation.of_true_forecasts()])])
            evidence = record_scores(run.results, tested)
            of_forecasts = record_true_forecasts(run, true[0], CHALLENGER) if true else None
            versions = {each.model.name: each.number for each in contest.entrants}
            run.log({"versions": versions}, tracked_metrics(evidence, CHALLENGER))
            worse, verdict = contest.verdict(tested.predictions)
            if true and champion and true[0].evaluation is not evaluation:
                verdict += f" As true forecasts, which do not decide this: {contest.verdict(true[0].predictions)[1]}"
            outcome = "Promoted"
            if worse or contest.objection:
                outcome = "Forced" if settings.force else "Refused"
            reason = " ".join(
                filter(None, [f"{outcome}.", contest.objection, verdict, evidence.headline, redacted(settings.reason)])
            )
            run.describe(reason)
            registry.record(candidate, OUTCOME, f"{reason} See run {run.id}.")
            if outcome != "Refused":
                registry.promote(candidate)
    show_true_forecasts(of_forecasts, beside=evidence)
    show_scores(evidence, sectors_of=list(versions))
    if outcome == "Refused":
        raise _refusal(number, verdict)
    terminal.say(
        "", *filter(None, [contest.objection, verdict]), f"{registry.name} version {number} is now the champion."
    )
    steps = [
        (job.follow_up("forecast"), "project it, against policy targets"),
        (job.follow_up("serve"), "answer over HTTP"),
    ]
    if champion:
        steps.append((job.follow_up("rollback"), "bring the last champion back"))
    terminal.next_steps(steps)
    return Finished(run.id, evidence.metrics, number, score_tables(evidence))


def rollback(settings: Settings) -> Finished:
    job = Job("rollback", settings)
    with job.workspace.lock(f"the champion of {job.registry.name}"):
        was, now = job.registry.roll_back()
    terminal.say(f"{job.registry.name} version {now.number} is the champion again, in place of version {was.number}.")
    return Finished(now.run_id, {}, now.number)


def _refusal(number: int, cause: str) -> UserError:
    return UserError(f"Version {number} was not promoted. {cause} To promote it anyway, add force=true.")
