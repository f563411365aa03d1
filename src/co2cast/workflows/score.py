"""`score`: the forecasts and nowcasts on record, and outside sources' editions, against what happened."""

import pandas as pd

from co2cast.errors import UserError
from co2cast.evaluation.sources import editions_on_record
from co2cast.evaluation.track_record import RULES, summary, track_record
from co2cast.project.settings import Settings
from co2cast.reporting import track_text
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job
from co2cast.workflows.steps.on_record import past_forecasts, published_runs


def score(settings: Settings) -> Finished:
    from co2cast.reporting.track_figures import track_chart

    job = Job("score", settings)
    editions = list(editions_on_record(job.dataset))
    if not published_runs(job) and not editions:
        raise UserError(f"No forecast or nowcast of {settings.data.name} is on record. Make one with: co2cast forecast")
    record = track_record([*editions, *past_forecasts(job)], job.dataset)
    dataset = job.dataset
    if settings.given("data.region") and dataset.roles.region != "all":
        record = record[record["region"] == dataset.roles.region]
    if record.empty:
        terminal.say(f"There is nothing to score yet. The table ends in {dataset.last_year}.")
        return Finished("", {}, tables={"track_record": record})
    scores = summary(record, dataset.total)
    with job.run(f"score to {dataset.last_year}") as run:
        metrics = track_metrics(scores, record)
        run.log({"runs": record.loc[record["run"] != "", "run"].nunique()}, metrics)
        run.results.write_table("track_record", record)
        run.results.write_table("track_summary", scores)
        if len(scores):
            run.results.write_figure("track_record", track_chart(record, dataset))
        run.describe(track_text.finding(record, dataset.total))
        job.caution(*track_text.cautions(record, dataset.total))
    terminal.table(f"{dataset.total}: average miss, %", track_text.by_horizon(scores), rest="track_summary.csv")
    terminal.say(track_text.key(scores), f"Every row, sectors too: {job.location(run.id, 'track_record.csv')}")
    terminal.say(track_text.finding(record, dataset.total), style="bold")
    return Finished(run.id, dict(metrics), tables={"track_record": record, "track_summary": scores})


def track_metrics(scores: pd.DataFrame, record: pd.DataFrame) -> dict[str, float]:
    """Each model's, under its name. Those of the model that was used last stand without a name too."""
    by_model = {model: _metrics_of_a_model(rows) for model, rows in scores.groupby("model")}
    last_used = record.groupby("model")["made"].max().idxmax()
    metrics = dict(by_model.get(last_used, {}))
    for model, own in by_model.items():
        metrics |= {f"{model}.{key}": value for key, value in own.items()}
    return metrics


def _metrics_of_a_model(scores: pd.DataFrame) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for row in scores[scores["scenario"] == "trend"].to_dict("records"):
        lead = f"h{row['horizon']}" + (f"_m{row['months']}" if row["months"] else "")
        metrics |= {f"{row['kind']}_{key}_{lead}": row[key] for key in ("mape", "own_mape", "coverage", "n")}
        metrics |= {f"{row['kind']}_{name}_mape_{lead}": row[name] for name in RULES if pd.notna(row[name])}
    return metrics
