"""`nowcast`: the years since the last inventory, from whatever months and drivers are known."""

from datetime import date

from co2cast.outlook import cautions
from co2cast.outlook.nowcast import Nowcast
from co2cast.project.settings import Settings
from co2cast.reporting import nowcast_text
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job
from co2cast.workflows.steps.on_record import put_on_record
from co2cast.workflows.steps.outlooks import record_as_stored, stored_model
from co2cast.workflows.steps.previous_runs import open_chosen


def nowcast(settings: Settings) -> Finished:
    job = Job("nowcast", settings)
    with open_chosen(job, fall_back=True) as previous:
        model = stored_model(job, previous)
        now = Nowcast.of(model.fitted, regions=None, levels=())
        record_as_stored(job, previous, model)
        outlook = now.outlook
        last = int(now.frame["year"].max())
        with job.run(f"nowcast {model.data.roles.region} to {last}", source=previous.provenance) as run:
            run.log({"model": previous.label}, {})
            run.describe(nowcast_text.finding(now), f"From {previous.label}.")
            tables = {
                "nowcast": now.frame,
                "nowcast_basis": now.basis,
                "nowcast_known": now.known,
                "nowcast_history": now.history,
                "nowcast_scores": now.scores,
            }
            for name, table in tables.items():
                run.results.write_table(name, table)
            put_on_record(job, run.results, outlook.dataset, last)
            run.results.write_figure("nowcast", now.plot())
            notes = cautions.of_nowcast(now)
            job.cautions += notes
    _show(now)
    if last < date.today().year:
        notes.append(f"Nothing is known of the years after {last}. `co2cast forecast` covers them.")
    terminal.say("", *notes, f"Every row: {job.location(run.id, 'nowcast.csv')}", "")
    finding = nowcast_text.finding(now)
    terminal.say(finding, style="bold")
    row = now.latest
    numbers = {key: float(row[key]) for key in ("predicted", "lower", "upper")}
    return Finished(
        run.id, {"finding": finding, "region": outlook.focus, "year": int(row["year"])} | numbers, tables=tables
    )


def _show(now: Nowcast) -> None:
    outlook = now.outlook
    unit = outlook.dataset.roles.unit(outlook.dataset.total)
    if outlook.dataset.reported.sum() > 1:
        terminal.table("All regions", nowcast_text.by_region(now), 20, "nowcast.csv")
        terminal.say(f"{outlook.focus} follows; data.region= picks another.")
    terminal.table(
        f"{outlook.focus} ({unit})" if unit else outlook.focus, nowcast_text.by_series(now), rest="nowcast.csv"
    )
    terminal.table("What is known", nowcast_text.known(now), 16, "nowcast_known.csv")
    terminal.table("How the estimate has moved", nowcast_text.moves(now), 26, "nowcast_history.csv")
