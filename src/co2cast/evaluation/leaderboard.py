"""Models beside the best baseline, and whether the difference is more than chance."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from co2cast.data.dataset import Dataset
from co2cast.evaluation.metrics import scores

RESAMPLES = 2_000
FEWEST_BLOCKS = 3
FEWEST_YEARS = 5


def leaderboard(predictions: pd.DataFrame, dataset: Dataset, baselines: Collection[str]) -> pd.DataFrame:
    """A row per target, horizon (0 for shuffled folds), number of months if those were tested, and model, best first,
    on the rows that all predict.

    Skill is the share of the best baseline's error that a model removes: of MAPE for the total, and of MAE
    for sectors, which may be zero or negative.
    """
    predictions, keys = predictions.fillna({"horizon": 0}), ["target", *leads(predictions)]
    rivals = predictions.groupby(row_keys(predictions))["model"].transform("size")
    predictions = predictions[rivals == predictions["model"].nunique()]
    size = predictions["actual"].abs()
    relative = (predictions["target"] == dataset.total) & (size[predictions["target"] == dataset.total].any())
    loss = (predictions["predicted"] - predictions["actual"]).abs() / size.where(size > 0).where(relative, 1.0)
    yearly = loss.groupby([predictions[key] for key in (*keys, "year", "model")]).sum().unstack()
    records = []
    for labels, losses in yearly.groupby(level=keys):
        test = dict(zip(keys, labels, strict=True))
        totals = losses.sum()
        best = totals[[name for name in totals.index if name in baselines]].idxmin()
        for model in totals.index:
            skill = paired_skill(losses[model].to_numpy(), losses[best].to_numpy(), block=max(int(test["horizon"]), 1))
            verdict = {"verdict": "best baseline"} if model == best else {}
            records.append(test | {"model": model, "loss": totals[model], "baseline": best} | skill | verdict)
    board = scores(predictions, dataset, keys[1:]).merge(pd.DataFrame(records))
    board["order"] = board["target"].map({dataset.series[series]: at for at, series in enumerate(dataset.shown)})
    board = board.sort_values(["order", *keys[1:], "loss"], kind="stable", ignore_index=True)
    return board.drop(columns=["order", "loss"])


def leads(table: pd.DataFrame) -> list[str]:
    """The columns of predictions, or of a leaderboard, that say how much was known."""
    return [name for name in ("horizon", "months") if name in table]


def row_keys(predictions: pd.DataFrame) -> list[str]:
    """The columns that tell one model's predictions apart."""
    return ["region", "target", "year", "fold", *leads(predictions)]


def paired_skill(losses: np.ndarray, baseline: np.ndarray, block: int) -> dict[str, float | str]:
    """Skill in per cent from yearly losses, with a 90 % interval from resampling the same years for both.

    Years are drawn in blocks as long as the horizon, since errors that share an origin or a shock are alike.
    """
    years = len(losses)
    skill = 100 * (1 - losses.sum() / baseline.sum()) if baseline.sum() else np.nan
    if years < max(FEWEST_YEARS, FEWEST_BLOCKS * block) or np.isnan(skill):
        return {"skill": skill, "skill_low": np.nan, "skill_high": np.nan, "verdict": "too few years to tell"}
    starts = np.random.default_rng(0).integers(years, size=(RESAMPLES, math.ceil(years / block), 1))
    drawn = ((starts + np.arange(block)) % years).reshape(RESAMPLES, -1)[:, :years]
    skills = 100 * (1 - losses[drawn].sum(axis=1) / np.maximum(baseline[drawn].sum(axis=1), 1e-12 * baseline.sum()))
    # Resampling a few blocks understates their scatter, so the range is widened as Student's t is beside the normal.
    blocks = years // block
    widening = stdtrit(blocks - 1, 0.95) / ndtri(0.95) * math.sqrt(blocks / (blocks - 1))
    low, high = skill + widening * (np.quantile(skills, [0.05, 0.95]) - skill)
    verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
    return {"skill": skill, "skill_low": low, "skill_high": high, "verdict": verdict}
