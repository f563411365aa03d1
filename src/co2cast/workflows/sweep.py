"""`sweep`: a search with a nested run per trial; the winner is then treated as in `train`."""

from collections.abc import Sequence
from dataclasses import replace

from co2cast.evaluation.metrics import LABELS
from co2cast.project.code import digest
from co2cast.project.settings import Settings
from co2cast.project.studies import Plan, Study
from co2cast.project.study_lock import study_lock
from co2cast.reporting import model_figures, tables
from co2cast.reporting.record import TRUE_FORECASTS, Evidence
from co2cast.reporting.results import Results
from co2cast.search.executors import open_executor
from co2cast.search.loop import best_model, best_value, parameter_importance, search, trials_table, winner
from co2cast.search.space import widened
from co2cast.search.trial import Objective, Outcome
from co2cast.tracking.registry import CHALLENGER
from co2cast.tracking.runs import Run
from co2cast.tracking.store import KIND
from co2cast.tracking.trials import STUDY, catch_up, log_trial
from co2cast.workflows import terminal
from co2cast.workflows.earlier import inherit, open_earlier
from co2cast.workflows.forecast import scenarios_of
from co2cast.workflows.job import Finished, Job, model_of
from co2cast.workflows.train import Conclusion, conclude, finish, preflight

REQUEST = "co2cast.request"  # equal for sweeps that would end in the same results
FEWEST_FOR_WORKERS = 8  # trials; fewer are over before workers have started


def sweep(settings: Settings) -> Finished:
    job = inherit(Job("sweep", settings))
    typed = [key.removeprefix("model.") for key in settings.keys_given if key.startswith("model.")]
    job.amend(space=widened(job.settings.space, job.settings.model, typed))
    objective = objective_of(job, job.settings)
    job.amend(tuned_through=objective.tuned_through)
    preflight(job, model_of(job.settings))
    settings, dataset = job.settings, job.dataset
    plan = Plan.of(objective, settings, dataset, job.table.frame["region"].unique())
    with study_lock(job.workspace, settings.search.storage, plan.name()):
        study = Study(job.workspace, settings.search.storage, plan)
        tags = {STUDY: study.key, REQUEST: _request(job, plan)}
        earlier_run = next((run.id for run in job.store.runs(tags | {KIND: "sweep"}, dataset.roles.name)), None)
        if earlier_run and (repeated := _repeated(job, earlier_run)):
            return finish(job, repeated)
        name = f"sweep {settings.model['name']} {dataset.roles.region}"
        with job.run(name, tags | {"study": study.name}, earlier_run) as run:
            run.upload_now("config.yaml")  # so that a trial can be retrained while the sweep runs
            run.log({"search": settings.search.model_dump(exclude={"name", "storage"})}, {})
            outcomes = _search(settings, run, study)
            number, score = winner(objective, outcomes), best_value(objective, outcomes)
            _record(run.results, objective, outcomes)
            run.log({}, {"tuning_score": score})
            tuning = {"tuning_score": score, "tuning_metric": objective.metric, "best_trial": number}
            conclusion = conclude(job, run, best_model(objective, outcomes), tuning)
    _show(objective, outcomes)
    return finish(job, replace(conclusion, tables=conclusion.tables | {"trials": trials_table(objective, outcomes)}))


def objective_of(job: Job, settings: Settings) -> Objective:
    return Objective.before_test(model_of(settings), settings.space, job.dataset, settings.eval, settings.seed)


def _request(job: Job, plan: Plan) -> str:
    """A digest of all that the results depend on beyond the study."""
    settings = job.settings
    scenarios = [each.fingerprint for each in scenarios_of(job, job.dataset)]
    baselines = [each.settings for each in job.baselines()]
    asked = settings.model_dump(mode="json", include={"data", "eval", "until", "tuned_through"})
    return digest([plan.code, job.version.md5, settings.search.trials, asked, scenarios, baselines])


def _repeated(job: Job, run_id: str) -> Conclusion | None:
    """If this very sweep has registered its model already, that."""
    version = next((version for version in job.registry.versions() if version.run_id == run_id), None)
    if version is None:
        return None
    terminal.note("This sweep has finished before. Raise search.trials to go on, or change seed to start afresh.")
    job.registry.point(CHALLENGER, version)
    job.store.finish(run_id)
    with open_earlier(job, version.number) as earlier:
        job.deliver(earlier.files)
        evidence, stored = Evidence.read(earlier.files), ("trials", "forecast", "drivers", "targets")
        assert evidence is not None
        return Conclusion(
            version,
            evidence,
            Evidence.read(earlier.files, TRUE_FORECASTS),
            {name: t for name in stored if (t := earlier.files.table(name)) is not None},
        )


def _search(settings: Settings, run: Run, study: Study) -> list[Outcome]:
    objective, total = study.objective, settings.search.trials
    done = study.outcomes()[:total]
    outcomes, left = list(done), total - len(done)
    if study.rescored:
        terminal.note(
            f"The scoring has changed since study {study.rescored} was made, so this sweep starts afresh. "
            "The earlier trials can still be retrained with co2cast train from=RUN."
        )
    if done:
        terminal.note(f"Resuming study {study.name} after {len(done)} trial(s).")
        catch_up(run, objective.space, done)
    useful = 1 if settings.workers == "auto" and left < FEWEST_FOR_WORKERS else min(left, settings.search.round_size)
    with open_executor(settings.workers, useful) as executor, terminal.progress("Trials", total, len(done)) as advance:
        for number, outcome in enumerate(search(objective, settings.search, executor, done), len(done)):
            study.add(number, outcome)
            log_trial(run, objective.space, number, outcome)
            outcomes.append(outcome)
            advance(f"best tuning score {tables.number(best_value(objective, outcomes)) or 'none yet'}")
    return outcomes


def _record(results: Results, objective: Objective, outcomes: Sequence[Outcome]) -> None:
    trials = trials_table(objective, outcomes)
    results.write_table("trials", trials)
    results.write_figure("search_history", model_figures.search_history(trials, objective.metric))
    if len(importance := parameter_importance(objective, outcomes)):
        figure = model_figures.bars(importance, "Share of importance (PED-ANOVA)", "Which settings mattered")
        results.write_figure("parameter_importance", figure)


def _show(objective: Objective, outcomes: Sequence[Outcome]) -> None:
    number, dataset = winner(objective, outcomes), objective.dataset
    states = trials_table(objective, outcomes)["state"].value_counts()
    counts = ", ".join(f"{count} {state.lower()}" for state, count in states.items())
    params = outcomes[number].scored_params(objective.space).items()
    terminal.say(
        f"Trials: {counts}. Best is trial {number}, with a tuning score of {tables.number(outcomes[number].value)} "
        f"({LABELS[objective.metric]}, on {dataset.reported.sum()} region(s) up to {dataset.last_year}):",
        "  "
        + " ".join(f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in params),
    )
