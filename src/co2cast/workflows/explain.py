"""`explain`: directed importance and partial dependence, on held-out rows."""

import numpy as np
import pandas as pd

from co2cast.errors import listing, unknown
from co2cast.evaluation import importance
from co2cast.evaluation.evaluation import Evaluation
from co2cast.forecasters.building import replaced
from co2cast.outlook.effects import YEARS_AHEAD, effects
from co2cast.prediction.model import Model
from co2cast.project.settings import ExplainSettings, Settings
from co2cast.reporting import model_figures, tables
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job, model_of
from co2cast.workflows.steps.previous_runs import inherit

PANELS = 6
SERIES_ACROSS = 6


def explain(settings: Settings) -> Finished:
    job = inherit(Job("explain", settings))
    settings = job.settings
    dataset = job.dataset
    model = model_of(job.settings)
    series = settings.explain.task or dataset.total
    if series not in dataset.series:
        raise unknown("task", series, dataset.series)
    evaluation = Evaluation.of([model], dataset, settings.eval, settings.seed)
    _ = evaluation.folds
    job.describe()
    with job.run(f"explain {model.name} {series}") as run:
        with terminal.working("Shuffling drivers"):
            found = explanation(evaluation, model, settings.explain, dataset.series.index(series))
            [final] = model.method.fit_views([dataset], modes=())
            moved = effects(final, dataset)
        results = run.results
        top = list(found.drivers["driver"].head(PANELS))
        run.log({"model": settings.model, "explain": settings.explain.model_dump()}, {})
        written = {
            "effects": moved,
            "importance": found.drivers,
            "group_importance": found.groups,
            "partial_dependence": found.dependence,
        }
        for name, table in written.items():
            results.write_table(name, table)
        results.write_figure("importance", model_figures.importance(found.drivers))
        if len(found.groups):
            results.write_figure("group_importance", model_figures.importance(found.groups))
        many = dataset.reported.sum() > 1
        results.write_figure(
            "partial_dependence", model_figures.partial_dependence(found.dependence, top, dataset.roles, series, many)
        )
        remarks = [remark for remark in (importance.unclear(found.drivers), importance.CAVEAT) if remark]
        run.describe(f"What {model.name} leans on for {series}, most first: {listing(top)}.", *remarks)
        job.cautions += remarks
    _show_effects(moved)
    terminal.table(f"Drivers of {series}", tables.importance(found.drivers), 15, "importance.csv")
    terminal.table("Correlated drivers, shuffled together", tables.importance(found.groups), 8, "group_importance.csv")
    terminal.say("", *remarks, f"Figures: {job.location(run.id, 'importance.png')}, and beside it")
    return Finished(run.id, {"importance": found.drivers.set_index("driver")["importance"].to_dict()}, tables=written)


def explanation(
    evaluation: Evaluation, model: Model, options: ExplainSettings, series: int = 0
) -> importance.Explanation:
    """Over the folds and over several seeds, if the model has any."""
    seeded = [replaced(model.settings, "random_state", evaluation.seed + offset) for offset in range(options.seeds)]
    variants = seeded if seeded[0] != seeded[-1] else seeded[:1]
    fits = [evaluation.fit(Model(each), bands=False) for each in variants]
    return importance.explain(evaluation, fits, series, options.repeats, options.correlation)


def _show_effects(moved: pd.DataFrame) -> None:
    """In blocks of series, as a table may have more than a terminal is wide."""
    series = list(moved["series"].unique())
    for column, others in (("held", "held"), ("following", "following it")):
        if column == "held" or not np.allclose(moved["held"], moved[column], equal_nan=True):
            for start in range(0, len(series), SERIES_ACROSS):
                block = tables.effects(moved[moved["series"].isin(series[start : start + SERIES_ACROSS])], column)
                terminal.table(f"Per cent per per cent, with the other drivers {others}", block, 20, "effects.csv")
    marks = "* The roles impose this sign. · No effect. ? The data cannot pin it down."
    terminal.say(f"{YEARS_AHEAD} years ahead on the trend. {marks}")
