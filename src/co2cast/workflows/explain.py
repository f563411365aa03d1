"""`explain`: directed importance and partial dependence, on held-out rows."""

from co2cast.errors import unknown
from co2cast.evaluation import importance
from co2cast.evaluation.splits import Fold
from co2cast.evaluation.validation import folds_after_tuning
from co2cast.forecasters.building import build, replaced
from co2cast.prediction.intervals import Calibrated
from co2cast.project.settings import Settings
from co2cast.reporting import model_figures, tables, terminal
from co2cast.workflows.earlier import inherit
from co2cast.workflows.job import Finished, Job

PANELS = 6


def explain(settings: Settings) -> Finished:
    job = inherit(Job("explain", settings))
    settings, dataset = job.settings, job.dataset
    task = settings.explain.task or dataset.tasks[0]
    if task not in dataset.tasks:
        raise unknown("task", task, dataset.tasks)
    folds, _ = folds_after_tuning(settings.eval, dataset, settings.seed, settings.tuned_through)
    job.describe()
    with job.run(f"explain {settings.model['name']} {task}") as run:
        with terminal.working("Shuffling drivers"):
            found = explanation(job, settings, folds, dataset.tasks.index(task))
        results, top = run.results, list(found.drivers["driver"].head(PANELS))
        run.log({"model": settings.model, "explain": settings.explain.model_dump()}, {})
        for name, table in (("importance", found.drivers), ("group_importance", found.groups)):
            results.write_table(name, table)
            if len(table):
                results.write_figure(name, model_figures.importance(table))
        results.write_table("partial_dependence", found.dependence)
        figure = model_figures.partial_dependence(
            found.dependence, top, dataset.roles, task, dataset.reported.sum() > 1
        )
        results.write_figure("partial_dependence", figure)
        terminal.table(f"Drivers of {task}", tables.importance(found.drivers), 15, "importance.csv")
        terminal.table(
            "Correlated drivers, shuffled together", tables.importance(found.groups), 8, "group_importance.csv"
        )
        terminal.say("", importance.CAVEAT, f"Figures: {job.location(run.id, 'importance.png')}, and beside it")
        return Finished(
            run.id, {"importance": dict(zip(found.drivers["driver"], found.drivers["importance"], strict=True))}
        )


def explanation(job: Job, settings: Settings, folds: list[Fold], task: int = 0) -> importance.Explanation:
    """Over the folds and over several seeds, if the model has any."""
    options, model = settings.explain, settings.model
    seeded = [replaced(model, "random_state", settings.seed + offset) for offset in range(options.seeds)]
    variants = seeded if seeded[0] != seeded[-1] else seeded[:1]
    fits = [Calibrated(build(each), ()).fit([fold.view for fold in folds]) for each in variants]
    return importance.explain(
        Calibrated(build(model), ()), fits, job.dataset, folds, task, options.repeats, options.correlation
    )
