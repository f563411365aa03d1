"""The folder that `out=` names. Only what co2cast wrote there, unchanged since, is ever replaced or removed."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from co2cast.errors import UserError, listing
from co2cast.project.ownership import RUN, Ownership, checksums
from co2cast.project.workspace import Workspace
from co2cast.reporting.results import Results

_RECORD = {RUN, "config.yaml"}
_SCORES = {"cautions.txt", "metrics.json", "predictions.csv", "leaderboard.csv", "fold_scores.csv"}
_PAGE = {"report.html", "backtest.png", "error_by_horizon.png"}
_IMPORTANCE = {"importance.csv", "importance.png"}
_OUTLOOK = {"forecast.csv", "forecast_marks.csv", "differences.csv", "sensitivity.csv", "targets.csv", "kaya.csv"}
_OUTLOOK |= {
    "cautions.txt",
    "drivers.csv",
    "drivers.png",
    "forecast_iamc.csv",
    "balances.csv",
    "factors.csv",
    "elasticities.csv",
    "forecast.png",
    "sectors.png",
    "sectors_stacked.png",
    "nowcast.png",
}
_NOWCAST = {"nowcast.csv", "nowcast_known.csv", "nowcast_history.csv", "nowcast.png"}
_FORECASTS = {"forecast_metrics.json", "forecast_predictions.csv", "forecast_leaderboard.csv"}
_TRAINED = _FORECASTS | _RECORD | _SCORES | _PAGE | _IMPORTANCE | _OUTLOOK | {"kaya.png", "model", "model_card.md"}
_TRAINED |= {f"pooled_{name}" for name in (*_FORECASTS, "metrics.json", "predictions.csv", "leaderboard.csv")}
_EXPLAINED = {
    "effects.csv",
    "cautions.txt",
    "group_importance.csv",
    "group_importance.png",
    "partial_dependence.csv",
    "partial_dependence.png",
}
_INPUTS = {"scenario.yaml"}  # results that a later command may be reading
# What each command may write, so that a clash is told before the work. Any other is told on delivery.
WRITES = {
    "train": _TRAINED,
    "sweep": _TRAINED | {"trials.csv", "search_history.png", "parameter_importance.png"},
    "compare": _RECORD | _SCORES | _PAGE,
    "explain": _RECORD | _IMPORTANCE | _EXPLAINED,
    "forecast": _RECORD | _OUTLOOK | {"baselines.csv"},
    "report": _RECORD | _OUTLOOK | _PAGE | {"kaya.png", "importance.png", "baselines.csv"},
    "reproduce": _RECORD | {"report.html", "metrics.json", "claims.csv", "cautions.txt"},
    "nowcast": _RECORD | _NOWCAST | {"cautions.txt", "baselines.csv"},
    "score": _RECORD | {"track_record.csv", "track_summary.csv", "track_record.png", "cautions.txt"},
    "backcast": _RECORD | _OUTLOOK | {"scenario.yaml"},
    "promote": _RECORD | _FORECASTS | _SCORES,
    "data show": {"coverage.csv", "jumps.csv", "correlations.png"},
}


class OutFolder:
    """Where results come from an earlier run's model, `about` is that run's id."""

    def __init__(self, workspace: Workspace, folder: str | Path, command: str) -> None:
        self.workspace = workspace
        self.folder = Path(folder).expanduser()
        self._expected = WRITES.get(command, set())
        for own in (workspace.conf, workspace.data, workspace.mlruns, workspace.root / ".dvc", workspace.root / ".git"):
            if self.folder.resolve().is_relative_to(own.resolve()):
                raise UserError(f"Results do not belong in the workspace's {own.name}/ folder. Choose another out=.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make the folder {folder}: {error.strerror}. Choose another out=.") from None
        if not os.access(self.folder, os.W_OK):
            raise UserError(f"No permission to write in {folder}. Make it writable, or choose another out=.")

    def check(self, about: str | None = None) -> None:
        """Refuse now if the command's results would replace a file of the user's."""
        with self._inspected() as found:
            self._refuse_others(self._expected - _RECORD if found.holds(about) else self._expected, found)

    def receive(self, results: Results, about: str | None = None) -> None:
        """Put these files in place of co2cast's earlier ones, or beside those of the run that they are about."""
        new = checksums(results.folder.iterdir())
        with self._inspected() as found:
            stale = found.ours.keys() - new.keys() - (_INPUTS - self._expected)
            if found.holds(about):
                new = {name: checksum for name, checksum in new.items() if name not in _RECORD}
                stale &= self._expected - found.of_run
            there = checksums(self.folder / name for name in new)
            changed = [name for name in new if there.get(name) != new[name]]
            self._refuse_others(changed, found)
            found.record([*found.ours.items(), *new.items()])  # both, in case the copying is cut short
            for name in stale:
                self._replace(name, None)
            for name in changed:
                self._replace(name, results.folder / name)

    @contextmanager
    def receiving(self, about: str | None = None) -> Iterator[Results]:
        """Somewhere to write the results of a command that has no run. They are received at the end."""
        with TemporaryDirectory(prefix="co2cast-") as scratch:
            results = Results(Path(scratch))
            yield results
            self.receive(results, about)

    @contextmanager
    def _inspected(self) -> Iterator[Ownership]:
        with self.workspace.lock(str(self.folder.resolve())):
            yield Ownership(self.workspace, self.folder)

    def _refuse_others(self, names: Iterable[str], found: Ownership) -> None:
        others = sorted(name for name in names if name not in found.ours and os.path.lexists(self.folder / name))
        if others:
            raise UserError(
                f"The results would replace {listing(self.folder / name for name in others)}, which this workspace "
                "has no record of writing, or which changed since. Move what you want to keep, or choose another out=."
            )

    def _replace(self, name: str, source: Path | None) -> None:
        """Whole or not at all, and never through a link, which may lead into DVC's cache."""
        path = self.folder / name
        with TemporaryDirectory(prefix=".co2cast-", dir=self.folder) as scratch:
            draft = Path(scratch, "new")
            if source and source.is_dir():
                shutil.copytree(source, draft, copy_function=shutil.copyfile)
            elif source:
                shutil.copyfile(source, draft)
            if os.path.lexists(path):
                path.rename(Path(scratch, "old"))
            if source:
                draft.rename(path)
