"""`train`: one configuration, scored, refitted on all rows, reported on and registered."""

from dataclasses import dataclass

import pandas as pd

from co2cast.errors import listing
from co2cast.evaluation.evaluation import Evaluation, fit_for_all
from co2cast.evaluation.importance import explain
from co2cast.forecasters.baselines import Ratio
from co2cast.forecasters.building import foreign_modules
from co2cast.forecasters.protocol import follows_roles, is_rule_of_thumb
from co2cast.outlook import cautions
from co2cast.prediction.fitting import Method
from co2cast.prediction.model import Model
from co2cast.project.settings import Settings
from co2cast.reporting import markdown, outlook_text
from co2cast.reporting.card import model_card, summary_blocks
from co2cast.reporting.record import Provenance
from co2cast.reporting.report import Report
from co2cast.reporting.summary import Summary
from co2cast.search.trial import loss_curve
from co2cast.tracking.packaging import save_model
from co2cast.tracking.records import VersionRecord
from co2cast.tracking.runs import Run
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.evidence import score_tables, show_summary
from co2cast.workflows.steps.job import Finished, Job, model_of, write_config
from co2cast.workflows.steps.outlooks import outlook_of, write_outlook
from co2cast.workflows.steps.previous_runs import inherit
from co2cast.workflows.steps.summarising import Search, summarise

QUICK_REPEATS = 3  # of each shuffle, for the report's importance; `explain` is more thorough
TAGS = ("model", "data.md5", "commit", "seed", "headline")  # of a version. Its card has the rest of its lineage


@dataclass(frozen=True)
class Conclusion:
    version: VersionRecord
    summary: Summary
    tables: dict[str, pd.DataFrame]


class _Rehearsal(Ratio):
    """Stands in for a learned model. It learns nothing, and moves with its fuels alone."""

    rule_of_thumb = False

    def __init__(self, follows_roles: bool) -> None:
        self.follows_roles = follows_roles


def train(settings: Settings) -> Finished:
    job = inherit(Job("train", settings))
    model = model_of(job.settings)
    preflight(job, model)
    with job.run(f"train {model.name} {job.dataset.roles.region}") as run:
        conclusion = conclude(job, run, model)
    return finish(job, conclusion)


def preflight(job: Job, model: Model) -> None:
    """Refuse now whatever would fail only after the training: the split, the table's last years, the scenarios
    and the policy targets. A model that learns nothing meets them all."""
    settings = job.settings
    dataset = job.dataset
    _ = Evaluation.of([model], dataset, settings.eval, settings.seed).folds, job.baselines()
    stand_in = model.forecaster if is_rule_of_thumb(model.forecaster) else _Rehearsal(follows_roles(model.forecaster))
    [rehearsal] = Method(model.name, stand_in, trend=None).fit_views([dataset], modes=())
    set_aside = cautions.set_aside(outlook_of(job, model.holding(rehearsal)))
    job.describe()
    job.caution(*set_aside)
    own = sorted(set(foreign_modules(model.settings)) - set(settings.trusted))
    if own:
        terminal.note(f"To use this model once it is stored, list {listing(own)} under trusted: in conf/config.yaml.")
    job.amend(data=dataset.roles)  # with the region as the table spells it


def conclude(job: Job, run: Run, model: Model, search: Search | None = None) -> Conclusion:
    """Score the model, refit it on all rows, and register the result as the challenger."""
    settings = job.settings
    results = run.results
    provenance = job.provenance(run)
    evaluation = Evaluation.of([model], job.dataset, settings.eval, settings.seed)
    with terminal.working(f"Testing {model.name} and refitting it on all rows"):
        true = evaluation.of_true_forecasts()
        (fits, *true_fits), final = fit_for_all(model, [evaluation, *([true] if true else [])], refit=True)
        assert final is not None
        summary = summarise(job, run, (evaluation, fits), (true, true_fits[0]) if true else None, search)
        run.tag("borrowed", "starter" if final.fitted.borrowed else "nothing")
    with terminal.working("Writing the report"):
        write_config(
            results, settings.model_copy(update={"model": model.settings, "tuned_through": model.tuned_through})
        )
        run.log({"model": model.settings}, {"loss": loss_curve([final.fitted.response.state])})
        run.describe_in_markdown(*(search.description if search else ()), *summary_blocks(summary))
        importance = None
        if job.dataset.driver_names:
            importance = explain(evaluation, [fits], repeats=QUICK_REPEATS, correlation=1).drivers
            results.write_table("importance", importance)
        ahead = outlook_of(job, final)
        of_forecasts = summary.of_forecasts.reported if summary.of_forecasts else None
        tables = write_outlook(results, ahead)
        Report(settings.data, provenance, of_forecasts, importance, ahead, job.cautions).write(results)
        card = model_card(final, provenance, summary, job.cautions)
        lineage = _lineage(final, provenance, summary)
        results.write_text("model_card.md", markdown.document(card))
        job.cautions += outlook_text.cautions(ahead)
        job.write_cautions(results)
        save_model(final, results.folder, lineage)
        return Conclusion(job.registry.register(run, card, {key: lineage[key] for key in TAGS}), summary, tables)


def finish(job: Job, conclusion: Conclusion) -> Finished:
    version = conclusion.version
    evidence = conclusion.summary.asked.reported
    show_summary(conclusion.summary)
    terminal.say(
        "",
        f"Registered {version.model} version {version.number} as challenger.",
        f"Report: {job.location(version.run_id, 'report.html')}",
    )
    terminal.next_steps(
        [
            (job.follow_up("promote"), "make it champion, if it holds up"),
            (job.follow_up("forecast"), "project it, against policy targets"),
            ("co2cast ui", "browse the runs"),
        ]
    )
    return Finished(version.run_id, evidence.metrics, version.number, score_tables(evidence) | conclusion.tables)


def _lineage(model: Model, provenance: Provenance, summary: Summary) -> dict[str, str]:
    return {
        "model": model.name,
        "data": provenance.data,
        "data.md5": provenance.table["md5"],
        "commit": provenance.commit or "none",
        "co2cast": provenance.co2cast,
        "seed": str(provenance.seed),
        "tuned_through": str(model.tuned_through or "not tuned"),
        "score_kind": summary.asked.reported.metrics["score_kind"],
        "headline": summary.headline,
    }
