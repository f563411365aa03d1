"""`sweep`: a search with a nested run per trial; the winner is then treated as in `train`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from co2cast.evaluation.metrics import LABELS
from co2cast.evaluation.validation import folds_after_tuning
from co2cast.reporting import model_figures, tables, terminal
from co2cast.search.executors import Executor, open_executor
from co2cast.search.loop import parameter_importance, search, trials_table, winner
from co2cast.search.space import Space
from co2cast.search.study import Study, digest, identity
from co2cast.search.trial import Objective, Outcome
from co2cast.tracking.registry import CHALLENGER
from co2cast.tracking.runs import Run
from co2cast.tracking.store import KIND, tagged
from co2cast.workflows.earlier import CHILD_SETTINGS, inherit, open_earlier
from co2cast.workflows.job import Finished, Job, write_config
from co2cast.workflows.settings import Settings
from co2cast.workflows.train import conclude, preflight, show_conclusion

STUDY, TRIALS, TRIAL = "co2cast.study", "co2cast.trials", "co2cast.trial"
FEWEST_FOR_WORKERS = 8  # trials; fewer are over before workers have started


def sweep(settings: Settings) -> Finished:
    job = inherit(Job("sweep", settings))
    settings, dataset = job.settings, job.dataset
    objective = objective_of(job, settings)
    tuned_through = max(objective.dataset.last_year, settings.tuned_through or 0)
    folds_after_tuning(settings.eval, dataset, settings.seed, tuned_through)
    preflight(job)
    made_of = identity(objective, settings.search, dataset.fingerprint)
    name = (
        settings.search.name
        or f"{dataset.roles.name}-{settings.model['name']}-{settings.eval.name}-{digest(made_of)[:8]}"
    )
    with job.workspace.lock(f"study {name}"):
        study = Study(job.workspace, settings.search.storage, name, objective, made_of)
        done = study.outcomes()[: settings.search.trials]
        with open_executor(settings.workers, useful_workers(settings, len(done))) as executor:
            tuning = Tuning(
                job,
                settings.model_copy(update={"tuned_through": tuned_through}),
                study,
                digest([name, made_of]),
            )
            return tuning.repeated() or tuning.run(executor, done)


def objective_of(job: Job, settings: Settings) -> Objective:
    split, dataset = settings.eval.for_tuning(job.dataset)
    split.folds(dataset, settings.seed)  # refuses a table that is too short
    return Objective.of(dataset, split, settings.seed, Space(settings.space, settings.model))


def useful_workers(settings: Settings, done: int = 0) -> int:
    left = settings.search.trials - done
    return 1 if settings.workers == "auto" and left < FEWEST_FOR_WORKERS else min(left, settings.search.round_size)


@dataclass(frozen=True)
class Tuning:
    """One sweep's dealings with the tracking store. Optuna's study is the record; runs are rebuilt from it."""

    job: Job
    settings: Settings
    study: Study
    key: str

    @property
    def earlier_run(self) -> str | None:
        """The run of this same command, if it was started before."""
        same = tagged({STUDY: self.key, TRIALS: str(self.settings.search.trials), KIND: "sweep"})
        return next((run.info.run_id for run in self.job.store.runs(same, self.settings.data.name)), None)

    def repeated(self) -> Finished | None:
        """If this very sweep has registered its model already, show that again."""
        job, run_id = self.job, self.earlier_run
        version = next((version for version in job.registry.versions() if version.run_id == run_id), None)
        if run_id is None or version is None:
            return None
        terminal.note(f"Study {self.study.name} has that many trials already. Raise search.trials to go on.")
        job.registry.point(CHALLENGER, version)
        job.store.client.set_terminated(run_id)
        with open_earlier(job, int(version.version)) as earlier:
            assert earlier.results is not None
            job.deliver(earlier.results)
            show_conclusion(job, earlier.results, int(version.version))
            return Finished(run_id, earlier.results.json("metrics"), int(version.version))

    def run(self, executor: Executor, done: list[Outcome]) -> Finished:
        job, settings, objective = self.job, self.settings, self.study.objective
        tags = {STUDY: self.key, TRIALS: str(settings.search.trials), "study": self.study.name}
        with job.run(f"sweep {settings.model['name']} {job.dataset.roles.region}", tags, self.earlier_run) as run:
            write_config(run.results, settings.model_copy(update={"data": job.dataset.roles}))
            job.store.client.log_artifact(run.id, str(run.results.folder / "config.yaml"))  # for `train from=` a trial
            run.log(
                {"search": settings.search.model_dump(include={"trials", "sampler", "round_size", "prune"})},
                {},
            )
            outcomes = self._search(run, executor, done)
            number = winner(objective, outcomes)
            best, trials = outcomes[number], trials_table(objective, outcomes)
            run.results.write_table("trials", trials)
            run.results.write_figure("search_history", model_figures.search_history(trials, objective.metric))
            if len(importance := parameter_importance(objective, outcomes)):
                figure = model_figures.bars(importance, "Share of importance (PED-ANOVA)", "Which settings mattered")
                run.results.write_figure("parameter_importance", figure)
            assert best.value is not None
            run.log({}, {"tuning_score": best.value})
            params = best.scored_params(objective.space)
            counts = ", ".join(f"{count} {state.lower()}" for state, count in trials["state"].value_counts().items())
            terminal.say(
                f"Trials: {counts}. Best is trial {number}, with a tuning score of {tables.number(best.value)} "
                f"({LABELS[objective.metric]}, on {objective.dataset.reported.sum()} region(s) up to "
                f"{objective.dataset.last_year}):",
                "  "
                + " ".join(
                    f"{key}={f'{value:.3g}' if isinstance(value, float) else value}" for key, value in params.items()
                ),
            )
            chosen = settings.model_copy(update={"model": objective.space.settings(params)})
            return conclude(
                job,
                run,
                chosen,
                {"tuning_score": best.value, "tuning_metric": objective.metric, "best_trial": number},
            )

    def _search(self, run: Run, executor: Executor, done: Sequence[Outcome]) -> list[Outcome]:
        objective, outcomes, total = self.study.objective, list(done), self.settings.search.trials
        if done:
            terminal.note(f"Resuming study {self.study.name} after {len(done)} trial(s).")
            logged = self._logged()
            for number in sorted(set(range(len(done))) - logged):
                self._log(run, number, done[number])
        with terminal.progress("Trials", total, len(done)) as advance:
            for number, outcome in enumerate(search(objective, self.settings.search, executor, done), len(done)):
                self.study.add(number, outcome)
                self._log(run, number, outcome)
                outcomes.append(outcome)
                values = [each.value for each in outcomes if each.state == "COMPLETE" and each.value is not None]
                best = (max if objective.metric == "r2" else min)(values, default=None)
                advance(f"best tuning score {tables.number(best) or 'none yet'}")
        return outcomes

    def _logged(self) -> set[int]:
        """The trials that have their runs. A run that a kill left half written is removed."""
        store, logged = self.job.store, set()
        for child in list(store.runs(tagged({STUDY: self.key, KIND: "trial"}), self.settings.data.name)):
            if child.info.status in ("FINISHED", "FAILED"):
                logged.add(int(child.data.tags[TRIAL]))
            else:
                store.client.delete_run(child.info.run_id)
        return logged

    def _log(self, run: Run, number: int, outcome: Outcome) -> None:
        space = self.study.objective.space
        params = outcome.scored_params(space)
        metrics = {f"fold_{name}": list(enumerate(values, start=1)) for name, values in outcome.folds.items()}
        metrics |= {"loss": outcome.curve, "score_by_epoch": outcome.stages * bool(space.staged)}
        score = {} if outcome.value is None else {"tuning_score": outcome.value}
        tags = {
            TRIAL: str(number),
            "state": outcome.state,
            CHILD_SETTINGS: json.dumps({"model": space.settings(params)}),
        }
        tags |= {"mlflow.note.content": outcome.failure} if outcome.failure else {}
        name = f"trial {number:03} {self.settings.model['name']}"
        run.log_child(
            name, "trial", params, {**metrics, **score}, tags, outcome.seconds, failed=outcome.state == "FAIL"
        )
