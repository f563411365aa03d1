"""The track record in words and tables."""

import pandas as pd

from co2cast.errors import counted
from co2cast.evaluation.track_record import RULES, summary
from co2cast.reporting.tables import per_cent, worded

OTHER_UNIT = 2.0
FEW = 10  # outcomes, below which luck decides much


def by_horizon(scores: pd.DataFrame, rules: dict[str, str] | None = None) -> pd.DataFrame:
    """`rules` are those to show, with their headings."""
    rules = rules or {name: name for name in RULES}
    columns = {
        "Model": scores["model"] if scores["model"].nunique() > 1 else "",
        "Scenario": scores["scenario"] if set(scores["scenario"]) != {"trend"} else "",
        "Made": [_lead(row.kind, row.horizon, row.months) for row in scores.itertuples()],
        "Cases": scores["n"],
        "Miss": scores["mape"].map(_one_decimal),
        "Revision": scores["revision"].map(_one_decimal) if key(scores) else "",
        "Own": scores["own_mape"].map(_one_decimal) if key(scores) else "",
        **{heading: scores[name].map(_one_decimal) for name, heading in rules.items()},
        "In range": scores["coverage"].map(per_cent),
    }
    return worded(pd.DataFrame(columns))


def key(scores: pd.DataFrame) -> str:
    """Empty if nothing was revised."""
    if not (scores["revision"] > 1e-6).any():
        return ""
    return (
        '"Revision" is the part of a miss that comes from the starting year having been revised since. "Own" is the '
        "miss without it, and so is each rule of thumb's."
    )


def finding(record: pd.DataFrame, total: str) -> str:
    """The record of the trend scenario in words. Any other is a forecast only if its assumptions came true."""
    scores = summary(record[record["scenario"] == "trend"], total)
    sentences = []
    for (model, kind), rows in scores.groupby(["model", "kind"]):
        count = int(rows["n"].sum())
        own = rows["own_mape"] @ rows["n"] / count
        last = rows["last"] @ rows["n"] / count
        beside = "" if pd.isna(last) else f"; repeating the last value, by {last:.1f} %"
        whose = f" of {model}" if model else ""
        subject = f"The {kind}s{whose} on record ({counted(count, 'outcome')})"
        sentences.append(f"{subject} were off by {own:.1f} % on average, revisions aside{beside}.")
    if (scores.groupby("model")["n"].sum() < FEW).any():
        sentences.append("So few outcomes are mostly luck.")
    return " ".join(sentences) or "No forecast of the total on its trend has an outcome yet."


def cautions(record: pd.DataFrame, total: str) -> list[str]:
    rows = record[record["target"] == total]
    notes = []
    factor = (rows["start_now"] / rows["start"]).groupby(rows["run"]).median()
    if ((factor > OTHER_UNIT) | (factor < 1 / OTHER_UNIT)).any():
        notes.append("Some forecasts were made from a table in another unit. Only their own errors mean anything.")
    if set(rows["scenario"]) - {"trend"}:
        notes.append("A scenario other than trend also misses as far as its assumptions did not come true.")
    cases = {frozenset(map(tuple, own[["region", "origin", "year"]].to_numpy())) for _, own in rows.groupby("model")}
    if len(cases) > 1:
        notes.append("The models did not forecast the same cases. Set each beside its own rules of thumb.")
    return notes


def _lead(kind: object, horizon: int, months: int) -> str:
    ahead = f"{counted(horizon, 'year')} ahead"
    if months:
        return f"{ahead}, {counted(months, 'month')} known"
    if kind == "nowcast":
        return f"{ahead}, drivers known"
    return ahead


def _one_decimal(value: float) -> str:
    return "" if pd.isna(value) else f"{value:,.1f}"
