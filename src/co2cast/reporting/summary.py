"""How a trained model did, in two or three sentences and a narrow table. The evidence that can tell comes first."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from co2cast.errors import counted, listing
from co2cast.evaluation.metrics import LABELS
from co2cast.evaluation.splits import Forward, Split
from co2cast.reporting import tables
from co2cast.reporting.record import POOLED, TRUE_FORECASTS, Evidence
from co2cast.reporting.results import Results
from co2cast.reporting.words import joined

LONGEST_NAME = 14  # of a region, for the table to fit 80 columns
SHORT_VERDICTS = {"too few years to tell": "too few years", "no clear difference": "not clear"}
VERDICTS = {
    "better": "clearly better",
    "worse": "clearly worse",
    "no clear difference": "no clear difference",
    "too few years to tell": "too few years to tell",
    "best baseline": "it is that rule",
}


@dataclass(frozen=True)
class Scopes:
    """One test, on the reported regions and on all that a pooled model learned from, if those are more."""

    reported: Evidence
    pooled: Evidence | None = None

    def write(self, results: Results, prefix: str = "") -> None:
        self.reported.write(results, prefix)
        if self.pooled:
            self.pooled.write(results, POOLED + prefix)

    @classmethod
    def read(cls, results: Results, prefix: str = "") -> Self | None:
        reported = Evidence.read(results, prefix)
        return cls(reported, Evidence.read(results, POOLED + prefix)) if reported else None

    @property
    def widest(self) -> Evidence:
        return self.pooled or self.reported

    @property
    def table(self) -> pd.DataFrame:
        labelled = [("All", self.pooled), (_reported(self.reported), self.reported)] if self.pooled else []
        parts = [_rows(evidence, label) for label, evidence in labelled or [("", self.reported)]]
        return tables.worded(pd.concat(parts))


@dataclass(frozen=True)
class Summary:
    split: Split
    asked: Scopes  # the test that the split describes
    of_forecasts: Scopes | None  # the same model's true forecasts

    def write(self, results: Results) -> None:
        self.asked.write(results)
        if self.of_forecasts:
            self.of_forecasts.write(results, TRUE_FORECASTS)

    @classmethod
    def read(cls, results: Results, split: Split) -> Self:
        asked = Scopes.read(results)
        assert asked is not None
        return cls(split, asked, Scopes.read(results, TRUE_FORECASTS))

    @property
    def sentences(self) -> list[str]:
        widest = self.asked.widest
        reported = self.asked.reported
        flattered = "" if widest.held_out else ", on the very years that tuned it"
        first = f"{_where(widest)}, {_given(self.split)}{flattered}, {widest.model} {_errors(widest)}"
        sentences = [f"{first}{_verdicts(_ends(widest.beside_the_rule))}."]
        if self.asked.pooled:
            sentences.append(f"For {_reported(reported, 100)} alone, it {_errors(reported)}; {_doubt(reported)}.")
        if "tuning" in reported.metrics:
            sentences.append(_tuning(reported.metrics["tuning"], widest))
        return sentences

    @property
    def tests(self) -> dict[str, Scopes]:
        """The tests, keyed by their titles."""
        found = {_title(self.asked.widest, ""): self.asked}
        if self.of_forecasts and self.of_forecasts.reported.test != self.asked.reported.test:
            found[_title(self.of_forecasts.widest, "true forecasts of ")] = self.of_forecasts
        return found

    @property
    def headline(self) -> str:
        """Short enough for a tag."""
        evidence = self.asked.widest
        rows = evidence.beside_the_rule
        errors = [f"{tables.number(row.error)}{_at(row)}" for row in rows.itertuples()]
        return f"{evidence.kind}, {LABELS[evidence.metric]}: {', '.join(errors)} ({evidence.scope})"


def _title(evidence: Evidence, how: str) -> str:
    first, last = evidence.predictions["year"].agg(["min", "max"])
    return f"{evidence.kind}: {how}{evidence.total}, {LABELS[evidence.metric]}, {first}-{last}"


def _rows(evidence: Evidence, label: str) -> pd.DataFrame:
    rows = evidence.beside_the_rule
    untuned = _untuned(evidence)
    columns = {
        "Regions": [label, *[""] * (len(rows) - 1)],
        "Ahead": tables.ahead(rows),
        "Model": rows["error"],
        "Untuned": untuned[evidence.metric].astype(float) if len(untuned) == len(rows) else "",
        "Best rule": rows["rule_error"].map(tables.number) + " " + rows["baseline"],
        "Verdict": rows["verdict"].replace(SHORT_VERDICTS),
        "Covered": rows["coverage"].map(tables.per_cent),
    }
    return pd.DataFrame(columns)


def _untuned(evidence: Evidence) -> pd.DataFrame:
    """The starting settings' scores, a row for each of `beside_the_rule`. Empty, unless the model has others."""
    tuning = evidence.metrics.get("tuning", {})
    return pd.DataFrame(tuning["untuned"].values() if tuning.get("kept") else [])


def _reported(evidence: Evidence, longest: int = LONGEST_NAME) -> str:
    name = evidence.regions[0] if len(evidence.regions) == 1 else f"the {len(evidence.regions)} reported"
    return name if len(name) <= longest else f"{name[: longest - 1]}…"


def _where(evidence: Evidence) -> str:
    regions = evidence.regions
    return f"For {regions[0]}" if len(regions) == 1 else f"Over all {len(regions)} regions"


def _given(split: Split) -> str:
    if not isinstance(split, Forward):
        return "filling in years between known ones"
    if split.given:
        return f"given each year's {listing(split.given)}"
    if split.drivers == "known":
        return "given each year's drivers"
    return "from each year's first months" if split.months else "in true forecasts"


def _errors(evidence: Evidence) -> str:
    """The errors in words.

    For example: "was off by 4.0 % at 1 year and 7.2 % at 5 years, and the best rule of thumb by 4.3 and 8.0 %".
    """
    rows = _ends(evidence.beside_the_rule)
    unit = " %" if evidence.metric == "mape" else ""
    own = joined(f"{tables.number(row.error)}{unit}{_at(row)}" for row in rows.itertuples())
    return f"was off by {own}, and the best rule of thumb by {joined(rows['rule_error'].map(tables.number))}{unit}"


def _ends(rows: pd.DataFrame, most: int = 4) -> pd.DataFrame:
    """The table has every horizon. A sentence with more than a few would be unreadable."""
    return rows if len(rows) <= most else rows.iloc[[0, -1]]


def _verdicts(rows: pd.DataFrame) -> str:
    """The rows' verdicts, in brackets; empty if there are no rows."""
    alike = rows.groupby("verdict", sort=False)
    verdicts = [f"{VERDICTS[str(name)]}{' and'.join(map(_at, each.itertuples()))}" for name, each in alike]
    return f" ({'; '.join(verdicts)})" if verdicts else ""


def _doubt(evidence: Evidence) -> str:
    """How little a few regions' years can show."""
    years = counted(evidence.predictions["year"].nunique(), "year")
    rows = _ends(evidence.beside_the_rule)
    first = next(rows.itertuples())
    if pd.isna(first.skill_low) or first.verdict == "best baseline":
        return f"that rests on only {years}{_verdicts(rows)}"
    span = f"between {_change(first.skill_high, 0)} and {_change(first.skill_low, 0)} than the rule's"
    further = _verdicts(rows.iloc[1:])
    if first.verdict == "no clear difference":
        return f"{years} show little: its error{_at(first)} may lie anywhere {span}{further}"
    return f"it is {VERDICTS[first.verdict]}{_at(first)}, though {years} only place its error {span}{further}"


def _tuning(tuning: dict[str, Any], widest: Evidence) -> str:
    kept = tuning["kept"]
    gain = tuning["gain_on_tuning_years"]
    needed = tuning["gain_needed"]
    if not kept:
        margin = f" ({gain:+.1f} % on the tuning years, where {needed:+.1f} % was needed)" if pd.notna(gain) else ""
        return f"Tuning gained nothing: the search did not clearly beat the starting settings{margin}, so they stay."
    made = f"It is trial {kept[0]}" if len(kept) == 1 else f"It blends trials {joined(kept)}"
    untuned = _untuned(widest)
    rows = widest.beside_the_rule
    if len(untuned) != len(rows) or untuned["gain"].isna().any():
        return f"{made}; the starting settings could not be scored beside it."
    rows = _ends(rows.assign(gain=untuned["gain"]))
    changes = joined(f"{_change(row.gain, 1)}{_at(row)}" for row in rows.itertuples())
    return f"{made}: beside the starting settings, its error for {widest.scope} is {changes}."


def _change(gain: float, decimals: int) -> str:
    return f"{abs(gain):,.{decimals}f} % {'lower' if gain >= 0 else 'higher'}"


def _at(row: Any) -> str:
    months = f" with {counted(int(row.months), 'month')}" if hasattr(row, "months") else ""
    return f" at {counted(int(row.horizon), 'year')}{months}" if row.horizon else ""
