"""`sweep`: a search with a nested run per trial; what it ends in is then treated as in `train`."""

from collections.abc import Sequence
from dataclasses import replace

from co2cast.errors import counted
from co2cast.project.code import digest
from co2cast.project.settings import Settings
from co2cast.project.studies import Plan, Study
from co2cast.project.study_lock import study_lock
from co2cast.reporting import markdown, model_figures, search_text, tables
from co2cast.reporting.results import Results
from co2cast.reporting.summary import Summary
from co2cast.search.choice import choose
from co2cast.search.executors import open_executor
from co2cast.search.loop import best_value, parameter_importance, search, trials_table, winner
from co2cast.search.space import widened
from co2cast.search.trial import Objective, Outcome, ranking
from co2cast.tracking.links import Links
from co2cast.tracking.registry import CHALLENGER
from co2cast.tracking.runs import Run
from co2cast.tracking.store import KIND, STUDY
from co2cast.tracking.trials import catch_up, log_trial, mark_kept
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job, model_of
from co2cast.workflows.steps.outlooks import scenarios_of
from co2cast.workflows.steps.previous_runs import inherit, open_previous
from co2cast.workflows.steps.summarising import Search
from co2cast.workflows.train import Conclusion, conclude, finish, preflight

REQUEST = "co2cast.request"  # equal for sweeps that would end in the same results
FEWEST_FOR_WORKERS = 8  # trials; fewer are over before workers have started
BEST_NAMED = 6


def sweep(settings: Settings) -> Finished:
    job = inherit(Job("sweep", settings))
    typed = [key.removeprefix("model.") for key in settings.keys_given if key.startswith("model.")]
    job.amend(space=widened(job.settings.space, job.settings.model, typed))
    objective = objective_of(job, job.settings)
    job.amend(tuned_through=objective.tuned_through)
    preflight(job, model_of(job.settings))
    settings = job.settings
    dataset = job.dataset
    plan = Plan.of(objective, settings, dataset, job.table.frame["region"].unique())
    with study_lock(job.workspace, settings.search.storage, plan.name()):
        study = Study(job.workspace, settings.search.storage, plan)
        tags = {STUDY: study.key, REQUEST: _request(job, plan)}
        earlier_run = next((run.id for run in job.store.runs(tags | {KIND: "sweep"}, dataset.roles.name)), None)
        repeated = _repeated(job, earlier_run) if earlier_run else None
        if repeated:
            return finish(job, repeated)
        name = f"sweep {settings.model['name']} {dataset.roles.region}"
        with job.run(name, tags | {"study": study.name}, earlier_run) as run:
            run.upload_now("config.yaml")  # so that a trial can be retrained while the sweep runs
            run.log({"search": settings.search.model_dump(exclude={"name", "storage"})}, {})
            outcomes = _search(settings, run, study)
            choice = choose(objective, outcomes, settings.search.keep)
            _record(run.results, objective, outcomes, choice.kept)
            best = winner(objective, outcomes)
            metrics = {"tuning_score": outcomes[best].value, "tuning_metric": objective.metric, "best_trial": best}
            run.log({}, {"tuning_score": best_value(objective, outcomes)})
            description = _description(run, objective, outcomes, choice.kept)
            conclusion = conclude(job, run, choice.model, Search(choice, model_of(settings), metrics, description))
    terminal.say(search_text.overview(objective, outcomes), search_text.best(objective, outcomes))
    written = conclusion.tables | {"trials": trials_table(objective, outcomes)}
    return finish(job, replace(conclusion, tables=written))


def objective_of(job: Job, settings: Settings) -> Objective:
    return Objective.before_test(model_of(settings), settings.space, job.dataset, settings.eval, settings.seed)


def _request(job: Job, plan: Plan) -> str:
    """A digest of all that the results depend on beyond the study."""
    settings = job.settings
    scenarios = [each.fingerprint for each in scenarios_of(job, job.dataset)]
    baselines = [each.settings for each in job.baselines()]
    asked = settings.model_dump(mode="json", include={"data", "eval", "until", "tuned_through"})
    return digest(
        [plan.code, job.version.md5, settings.search.trials, settings.search.keep, asked, scenarios, baselines]
    )


def _repeated(job: Job, run_id: str) -> Conclusion | None:
    """If this very sweep has registered its model already, that."""
    version = next((version for version in job.registry.versions() if version.run_id == run_id), None)
    if version is None:
        return None
    terminal.note("This sweep has finished before. Raise search.trials to go on, or change seed to start afresh.")
    job.registry.point(CHALLENGER, version)
    job.store.finish(run_id)
    with open_previous(job, version.number) as previous:
        job.deliver(previous.files)
        stored = {name: previous.files.table(name) for name in ("trials", "forecast", "drivers", "targets")}
        written = {name: table for name, table in stored.items() if table is not None}
        return Conclusion(version, Summary.read(previous.files, job.settings.eval), written)


def _search(settings: Settings, run: Run, study: Study) -> list[Outcome]:
    objective = study.objective
    total = settings.search.trials
    done = study.outcomes()[:total]
    outcomes = list(done)
    left = total - len(done)
    if study.rescored:
        terminal.note(
            f"The scoring has changed since study {study.rescored} was made, so this sweep starts afresh. "
            "The earlier trials can still be retrained with co2cast train from=RUN."
        )
    if done:
        terminal.note(f"Resuming study {study.name} after {counted(len(done), 'trial')}.")
        catch_up(run, objective.space, done)
    useful = 1 if settings.workers == "auto" and left < FEWEST_FOR_WORKERS else min(left, settings.search.round_size)
    with open_executor(settings.workers, useful) as executor, terminal.progress("Trials", total, len(done)) as advance:
        for number, outcome in enumerate(search(objective, settings.search, executor, done), len(done)):
            study.add(number, outcome)
            log_trial(run, objective.space, number, outcome)
            outcomes.append(outcome)
            advance(f"best tuning score {tables.number(best_value(objective, outcomes)) or 'none yet'}")
    return outcomes


def _record(results: Results, objective: Objective, outcomes: Sequence[Outcome], kept: Sequence[int]) -> None:
    trials = trials_table(objective, outcomes)
    results.write_table("trials", trials)
    results.write_figure("search_history", model_figures.search_history(trials, objective.metric, kept))
    importance = parameter_importance(objective, outcomes)
    if len(importance):
        figure = model_figures.bars(importance, "Share of importance (PED-ANOVA)", "Which settings mattered")
        results.write_figure("parameter_importance", figure)


def _description(run: Run, objective: Objective, outcomes: Sequence[Outcome], kept: Sequence[int]) -> list[str]:
    """Blocks of Markdown, with links that still hold when a later sweep has taken the trials over."""
    links = Links()
    ids = mark_kept(run, kept)
    every = links.trials(run.store.run(run.id))
    best = [
        markdown.link(f"trial {number}", links.run(run.experiment, ids[number]))
        + f" ({tables.number(outcomes[number].value)}{', kept' if number in kept else ''})"
        for number in ranking(objective, outcomes)[:BEST_NAMED]
    ]
    overview = markdown.text(search_text.overview(objective, outcomes))
    return [f"{overview} Best: {', '.join(best)}. {markdown.link('All trials', every)}."]
