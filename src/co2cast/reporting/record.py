"""What a run says of itself, as typed objects that are written to its files and read back from them."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from co2cast.errors import counted, listing
from co2cast.evaluation.backtest import Tested
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.leaderboard import leads
from co2cast.evaluation.metrics import LABELS
from co2cast.evaluation.splits import Forward
from co2cast.reporting.results import Results
from co2cast.reporting.tables import number

TRUE_FORECASTS = "forecast_"  # starts the names of the files that score them
POOLED = "pooled_"  # and of those that score all the regions a model learned from, where fewer are reported
KINDS = {True: "Held-out error", False: "Tuning score, not a test"}


@dataclass(frozen=True)
class Provenance:
    id: str
    name: str
    command: str
    seed: int
    commit: str
    co2cast: str  # its version
    data: str  # the table and its version, in words
    table: dict[str, Any]  # the same, as the fields of a Version
    notes: list[str]  # about the data

    def write(self, results: Results) -> None:
        results.write_json("run", results.json("run") | asdict(self))

    @classmethod
    def read(cls, results: Results) -> "Provenance | None":
        stored = results.json("run")
        return cls(**{key: stored[key] for key in cls.__annotations__}) if stored else None


@dataclass(frozen=True)
class Evidence:
    """A test's results, with its method and its outcome in words."""

    predictions: pd.DataFrame
    leaderboard: pd.DataFrame
    metrics: dict[str, Any]
    test: str
    headline: str

    @classmethod
    def of(cls, tested: Tested, metrics: dict[str, Any] | None = None) -> "Evidence":
        test = " ".join([_method(tested.evaluation), *tested.evaluation.untested()])
        return cls(tested.predictions, tested.leaderboard, (metrics or {}) | tested.metrics, test, _headline(tested))

    def write(self, results: Results, prefix: str = "") -> None:
        results.write_table(f"{prefix}predictions", self.predictions)
        results.write_table(f"{prefix}leaderboard", self.leaderboard)
        results.write_json(f"{prefix}metrics", self.metrics)
        results.write_json(
            "run", results.json("run") | {f"{prefix}test": self.test, f"{prefix}headline": self.headline}
        )

    @classmethod
    def read(cls, results: Results, prefix: str = "") -> "Evidence | None":
        predictions = results.table(f"{prefix}predictions")
        board = results.table(f"{prefix}leaderboard")
        run = results.json("run")
        if predictions is None or board is None:
            return None
        return cls(predictions, board, results.json(f"{prefix}metrics"), run[f"{prefix}test"], run[f"{prefix}headline"])

    @property
    def beside_the_rule(self) -> pd.DataFrame:
        """The first model's rows of the leaderboard for the total, with its `error` and the best baseline's
        `rule_error`, in `metric`."""
        board = self.leaderboard[self.leaderboard["target"] == self.total]
        keys = [*leads(board), "baseline"]
        rules = board[board["model"] == board["baseline"]].set_index(keys)[self.metric].rename("rule_error")
        own = board[board["model"] == self.model].join(rules, on=keys)
        return own.assign(error=own[self.metric]).reset_index(drop=True)

    @property
    def model(self) -> str:
        return self.predictions["model"].iloc[0]

    @property
    def metric(self) -> str:
        """MAPE, unless the total is all zeros."""
        return "mape" if self.leaderboard.loc[self.leaderboard["target"] == self.total, "mape"].notna().all() else "mae"

    @property
    def held_out(self) -> bool:
        return self.metrics["score_kind"] == "held-out"

    @property
    def kind(self) -> str:
        return KINDS[self.held_out]

    @property
    def total(self) -> str:
        return self.leaderboard["target"].iloc[0]

    @property
    def regions(self) -> list[str]:
        return sorted(self.predictions["region"].unique())

    @property
    def scope(self) -> str:
        """Whose errors these are."""
        return self.regions[0] if len(self.regions) == 1 else f"all {len(self.regions)} regions, on average"


def _headline(tested: Tested) -> str:
    """The best model's error of the total, at the shortest horizon, beside the baseline's."""
    board = tested.leaderboard
    keys = board[["target", *leads(board)]]
    total = board[(keys == keys.iloc[0]).all(axis=1)]
    row = total[total["model"].isin(tested.predictions["model"].unique())].iloc[0]
    metric = "mape" if pd.notna(row["mape"]) else "mae"
    ahead = f", {counted(int(row['horizon']), 'year')} ahead" if row["horizon"] else ""
    ahead += f", from {counted(int(row['months']), 'month')}" if "months" in row else ""
    kind = KINDS[tested.held_out]
    rivals = total[total["model"].isin(["last", row["baseline"]]) & (total["model"] != row["model"])]
    beside = listing(f"{rival['model']} {number(rival[metric])}" for _, rival in rivals.iterrows())
    sentence = f"{kind}{ahead}: {row['model']} has {LABELS[metric]} {number(row[metric])}"
    if beside:
        sentence += f", beside {beside}"
    return f"{sentence}. Against the best baseline: {row['verdict']}."


def _method(evaluation: Evaluation) -> str:
    if isinstance(evaluation.split, Forward):
        first = min(fold.rows.year.min() for fold in evaluation.folds)
        last = max(fold.rows.year.max() for fold in evaluation.folds)
        drivers = (
            "the table's drivers for that year" if evaluation.split.drivers == "known" else "drivers projected too"
        )
        if evaluation.split.given:
            drivers = f"that year's {listing(evaluation.split.given)}, and the other drivers following"
        if evaluation.months:
            drivers += f", and that year's first {listing(evaluation.months)} months in turn"
        how = f"Each of {first}-{last} was predicted from earlier emissions alone, with {drivers}."
    else:
        folds = len(evaluation.folds)
        how = f"Years were held out in {folds} shuffled folds, which tests interpolation, not forecasting."
    if evaluation.held_out:
        return how + " No tuning saw them."
    return how + " A search chose the model's settings on these same years, so its scores flatter it."
