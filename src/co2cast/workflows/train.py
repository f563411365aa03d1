"""`train`: one configuration, scored, refitted on all rows, reported on and registered."""

from typing import Any

from co2cast.drivers.scenarios import Scenario
from co2cast.evaluation.importance import explain
from co2cast.evaluation.validation import folds_after_tuning, validate_and_refit
from co2cast.forecasters.building import build
from co2cast.prediction.outlook import outlook
from co2cast.project.settings import Settings
from co2cast.reporting import tables, terminal
from co2cast.reporting.report import write_report
from co2cast.reporting.results import Results
from co2cast.search.trial import loss_curve
from co2cast.tracking.packaging import save_model
from co2cast.tracking.runs import Run
from co2cast.workflows.earlier import inherit
from co2cast.workflows.forecast import forecast_end, write_outlook
from co2cast.workflows.job import Finished, Job, write_config
from co2cast.workflows.scoring import record_scores, show_scores, tracked_metrics

QUICK_REPEATS = 3  # of each shuffle, for the report's importance; `explain` is more thorough


def train(settings: Settings) -> Finished:
    job = inherit(Job("train", settings))
    preflight(job)
    with job.run(f"train {job.settings.model['name']} {job.dataset.roles.region}") as run:
        return conclude(job, run, job.settings, {})


def preflight(job: Job) -> None:
    """Refuse now whatever would fail only after the training."""
    settings, dataset = job.settings, job.dataset
    build(settings.model)
    folds_after_tuning(settings.eval, dataset, settings.seed, settings.tuned_through)
    forecast_end(settings, dataset)
    for name in settings.scenarios:
        Scenario.load(job.workspace, name, dataset)
    job.describe()
    job.amend(data=dataset.roles)  # with the region as the table spells it


def conclude(job: Job, run: Run, chosen: Settings, search: dict[str, Any]) -> Finished:
    """Score the chosen settings, refit them on all rows, and register the result as the challenger."""
    dataset, results, name = job.dataset, run.results, chosen.model["name"]
    folds, held_out = folds_after_tuning(chosen.eval, dataset, chosen.seed, chosen.tuned_through)
    with terminal.working(f"Testing {name} and refitting it on all rows"):
        validation = validate_and_refit(chosen.model, dataset, chosen.eval, folds)
        predictor = validation.refit
        assert predictor is not None
        metrics = search | record_scores(job, results, validation.predictions, folds, held_out)
    with terminal.working("Writing the report"):
        write_config(results, chosen)
        results.write_json("metrics", metrics)
        curve = {"loss": loss_curve([predictor.state])}
        run.log({"model": chosen.model}, {**tracked_metrics(metrics, name), **curve})
        run.tag("mlflow.note.content", results.json("run")["headline"])
        if dataset.roles.drivers:
            explanation = explain(
                predictor.model, [validation.states], dataset, folds, repeats=QUICK_REPEATS, correlation=1
            )
            results.write_table("importance", explanation.drivers)
        scenarios = [Scenario.load(job.workspace, each, dataset) for each in chosen.scenarios]
        ahead = outlook(predictor, scenarios, forecast_end(chosen, dataset))
        write_outlook(results, ahead)
        write_report(results, results, dataset.roles, ahead, [])
        card, lineage = model_card(results, chosen, predictor.regions), _lineage(results, chosen, metrics)
        results.write_text("model_card.md", card)
        save_model(predictor, results.folder, lineage)
        version = job.registry.register(run, dataset.roles.region, card, lineage)
    show_conclusion(job, results, version)
    return Finished(run.id, results.json("metrics"), version)


def show_conclusion(job: Job, results: Results, version: int) -> None:
    show_scores(results, sectors_of=[])
    terminal.say(
        "",
        f"Registered {job.registry.name} version {version} as challenger.",
        f"Report: {job.location(results.json('run')['id'], 'report.html')}",
    )
    terminal.next_steps(
        [
            (job.follow_up("promote"), "make it champion, if it holds up"),
            (job.follow_up("forecast"), "project it, against policy targets"),
            ("co2cast ui", "browse the runs"),
        ]
    )


def model_card(results: Results, chosen: Settings, regions: tuple[str, ...]) -> str:
    run, roles, board = results.json("run"), chosen.data, results.table("leaderboard")
    assert board is not None
    rows = tables.total_board(board)
    grid = [list(rows.columns), ["---"] * len(rows.columns), *rows.to_numpy().tolist()]

    def code(text: object) -> str:
        return "`" + " ".join(str(text).replace("`", "'").split())[:300] + "`"

    lines = [
        f"**{chosen.model['name']}** predicts {code(roles.target)} and {len(roles.series) - 1} sector(s) for "
        f"{len(regions)} region(s), from {len(roles.drivers)} driver(s). It was tested on {code(roles.region)}.",
        f"{run['headline']} {code(run['test'])}",
        "\n".join(f"| {' | '.join(row)} |" for row in grid[:22]),
        "Use it for yearly estimates near the years and driver values it has seen. It finds association, not cause, "
        "and knows nothing of policy to come. Its intervals hold only if the future errs like the past.",
        f"Data: {code(run['data'])}, from {code(roles.source or 'an unnamed source')}. Made by {code(run['command'])}.",
    ]
    return "\n\n".join(lines) + "\n"


def _lineage(results: Results, chosen: Settings, metrics: dict[str, Any]) -> dict[str, str]:
    run = results.json("run")
    return {
        "model": chosen.model["name"],
        "data": run["data"],
        "data.md5": run["table"]["md5"],
        "commit": run["commit"] or "none",
        "co2cast": run["co2cast"],
        "seed": str(chosen.seed),
        "tuned_through": str(chosen.tuned_through or "not tuned"),
        "score_kind": metrics["score_kind"],
        "headline": run["headline"],
    }
