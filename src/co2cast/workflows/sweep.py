"""`sweep`: a search with a nested run per trial; the winner is then treated as in `train`."""

from collections.abc import Sequence

from co2cast.evaluation.metrics import LABELS
from co2cast.project.settings import Settings
from co2cast.project.studies import Study, digest, identity
from co2cast.project.study_lock import study_lock
from co2cast.reporting import model_figures, tables, terminal
from co2cast.reporting.results import Results
from co2cast.search.executors import open_executor
from co2cast.search.loop import best_value, parameter_importance, search, trials_table, winner
from co2cast.search.space import Space
from co2cast.search.trial import Objective, Outcome
from co2cast.tracking.registry import CHALLENGER
from co2cast.tracking.runs import Run
from co2cast.tracking.store import KIND
from co2cast.tracking.trials import STUDY, catch_up, log_trial
from co2cast.workflows.earlier import inherit, open_earlier
from co2cast.workflows.job import Finished, Job
from co2cast.workflows.train import conclude, preflight, show_conclusion

REQUEST = "co2cast.request"  # equal for sweeps that would end in the same results
FEWEST_FOR_WORKERS = 8  # trials; fewer are over before workers have started


def sweep(settings: Settings) -> Finished:
    job = inherit(Job("sweep", settings))
    dataset, objective = job.dataset, objective_of(job, job.settings)
    tuned_through = max(objective.dataset.last_year, job.settings.tuned_through or 0)
    job.amend(tuned_through=tuned_through)
    preflight(job)
    settings = job.settings
    made_of, model = identity(objective, settings.search, dataset.fingerprint), settings.model["name"]
    name = settings.search.name or f"{dataset.roles.name}-{model}-{settings.eval.name}-{digest(made_of)[:8]}"
    scenarios = [job.workspace.config("scenario", each).read_text("utf-8") for each in settings.scenarios]
    outcome = [settings.search.trials, dataset.roles.model_dump(), scenarios, settings.until, settings.baselines]
    tags = {STUDY: digest([name, made_of]), REQUEST: digest(outcome)}
    with study_lock(job.workspace, settings.search.storage, name):
        study = Study(job.workspace, settings.search.storage, name, objective, made_of)
        same = job.store.runs(tags | {KIND: "sweep"}, dataset.roles.name)
        earlier_run = next((run.id for run in same), None)
        if earlier_run and (finished := _repeated(job, earlier_run)):
            return finished
        with job.run(f"sweep {model} {dataset.roles.region}", tags | {"study": name}, earlier_run) as run:
            run.upload_now("config.yaml")  # so that a trial can be retrained while the sweep runs
            run.log({"search": settings.search.model_dump(exclude={"name", "storage"})}, {})
            outcomes = _search(settings, run, study)
            number = winner(objective, outcomes)
            best = outcomes[number]
            _present(run.results, objective, outcomes, number)
            run.log({}, {"tuning_score": best_value(objective, outcomes)})
            chosen = settings.model_copy(
                update={"model": objective.space.settings(best.scored_params(objective.space))}
            )
            tuning = {"tuning_score": best.value, "tuning_metric": objective.metric, "best_trial": number}
            return conclude(job, run, chosen, tuning)


def objective_of(job: Job, settings: Settings) -> Objective:
    split, dataset = settings.eval.for_tuning(job.dataset)
    split.folds(dataset, settings.seed)  # refuses a table that is too short
    return Objective.of(dataset, split, settings.seed, Space(settings.space, settings.model))


def _repeated(job: Job, run_id: str) -> Finished | None:
    """If this very sweep has registered its model already, show that again."""
    version = next((version for version in job.registry.versions() if version.run_id == run_id), None)
    if version is None:
        return None
    terminal.note("This sweep has finished before. Raise search.trials to go on, or change seed to start afresh.")
    job.registry.point(CHALLENGER, job.registry.version(version.number))
    job.store.finish(run_id)
    with open_earlier(job, version.number) as earlier:
        job.deliver(earlier.files)
        show_conclusion(job, earlier.files, version.number)
        return Finished(run_id, earlier.files.json("metrics"), version.number)


def _search(settings: Settings, run: Run, study: Study) -> list[Outcome]:
    objective, total = study.objective, settings.search.trials
    done = study.outcomes()[:total]
    outcomes, left = list(done), total - len(done)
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


def _present(results: Results, objective: Objective, outcomes: Sequence[Outcome], number: int) -> None:
    trials, best, dataset = trials_table(objective, outcomes), outcomes[number], objective.dataset
    results.write_table("trials", trials)
    results.write_figure("search_history", model_figures.search_history(trials, objective.metric))
    if len(importance := parameter_importance(objective, outcomes)):
        figure = model_figures.bars(importance, "Share of importance (PED-ANOVA)", "Which settings mattered")
        results.write_figure("parameter_importance", figure)
    counts = ", ".join(f"{count} {state.lower()}" for state, count in trials["state"].value_counts().items())
    params = best.scored_params(objective.space).items()
    terminal.say(
        f"Trials: {counts}. Best is trial {number}, with a tuning score of {tables.number(best.value)} "
        f"({LABELS[objective.metric]}, on {dataset.reported.sum()} region(s) up to {dataset.last_year}):",
        "  "
        + " ".join(f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in params),
    )
