"""`runs`: the scored runs, best first."""

import pandas as pd

from co2cast.project.settings import Settings
from co2cast.reporting import tables
from co2cast.tracking.store import KIND, PARENT, Store
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job

SPLIT = (
    "data.name",
    "data.region",
    "data.target",
    "eval.name",
    "eval.first_year",
    "eval.horizons",
    "eval.drivers",
    "eval.months",
    "eval.folds",
)


def runs(settings: Settings) -> pd.DataFrame:
    """The scored runs, of all datasets unless data= is given: best first within each kind of test."""
    store = Job("runs", settings).store
    found = store.runs_except_trials(settings.data.name if settings.given("data") else None)
    by_id = {run.id: run for run in found}
    registered = _registered(store)
    records = []
    for run in found:
        tags = run.tags
        metrics = run.metrics
        params = by_id.get(tags.get(PARENT, ""), run).params
        if tags[KIND] in ("sweep", "train", "comparison"):
            records.append(
                {
                    "test": ", ".join(
                        params[key] for key in SPLIT if params.get(key, "null") not in ("null", "known", "[]")
                    )
                    + f", table {tags['data.version'][:11]}",
                    "Run": run.id[:8],
                    "Name": run.plain_name,
                    "Started": f"{run.started:%Y-%m-%d %H:%M}",
                    "Status": "" if run.status == "FINISHED" else run.status,
                    "MAPE %": metrics.get("test_mape"),
                    "MSE (std)": metrics.get("test_mse"),
                    "Tuning score": metrics.get("tuning_score", metrics.get("tuning_mse")),
                    "Registered": registered.get(run.id, ""),
                }
            )
    if not records:
        terminal.say("There are no runs yet. Start with: co2cast sweep")
        return pd.DataFrame()
    table = pd.DataFrame(records).sort_values(["MAPE %", "Tuning score"], kind="stable")
    for test, rows in table.groupby("test"):
        terminal.table(str(test), tables.worded(rows.drop(columns="test")), 25, "the UI")
    terminal.say(
        "",
        "MAPE and MSE are on held-out years, over all horizons. A sweep leaves out forecasts that start inside its",
        "tuning years, so set it beside other models with: co2cast compare 'models=[challenger,auto]'",
    )
    terminal.next_steps([("co2cast train from=RUN", "retrain any run or trial"), ("co2cast ui", "see the trials")])
    return table


def _registered(store: Store) -> dict[str, str]:
    """By run id, the version that the run made and its aliases, as in "v3 champion"."""
    aliases = {model.name: model.aliases for model in store.models()}
    labels = {}
    for version in store.versions():
        names = [alias for alias, number in aliases.get(version.model, {}).items() if number == version.number]
        labels[version.run_id] = " ".join([f"v{version.number}", *names])
    return labels
