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
    keys = ["target", *leads(predictions)]
    predictions = predictions.fillna({"horizon": 0})
    rivals = predictions.groupby(row_keys(predictions))["model"].transform("size")
    predictions = predictions[rivals == predictions["model"].nunique()]
    size = predictions["actual"].abs()
    is_total = predictions["target"] == dataset.total
    is_relative = is_total & size[is_total].any()
    scale = size.where(size > 0).where(is_relative, 1.0)
    error = (predictions["predicted"] - predictions["actual"]).abs()
    loss = error / scale
    yearly = loss.groupby([predictions[key] for key in (*keys, "year", "model")]).sum().unstack()
    records = []
    for labels, losses in yearly.groupby(level=keys):
        test = dict(zip(keys, labels, strict=True))
        totals = losses.sum()
        baseline_names = [name for name in totals.index if name in baselines]
        best = totals[baseline_names].idxmin()
        block = max(int(test["horizon"]), 1)
        for model in totals.index:
            skill = paired_skill(losses[model].to_numpy(), losses[best].to_numpy(), block=block)
            verdict = {"verdict": "best baseline"} if model == best else {}
            records.append(test | {"model": model, "loss": totals[model], "baseline": best} | skill | verdict)
    board = scores(predictions, dataset, keys[1:]).merge(pd.DataFrame(records))
    target_order = {dataset.series[series]: position for position, series in enumerate(dataset.shown)}
    board["order"] = board["target"].map(target_order)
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
    blocks_per_resample = math.ceil(years / block)
    starts = np.random.default_rng(0).integers(years, size=(RESAMPLES, blocks_per_resample, 1))
    drawn_blocks = (starts + np.arange(block)) % years
    drawn = drawn_blocks.reshape(RESAMPLES, -1)[:, :years]
    drawn_loss = losses[drawn].sum(axis=1)
    drawn_baseline = np.maximum(baseline[drawn].sum(axis=1), 1e-12 * baseline.sum())
    skills = 100 * (1 - drawn_loss / drawn_baseline)
    # Resampling a few blocks understates their scatter, so the range is widened as Student's t is beside the normal.
    blocks = years // block
    widening = stdtrit(blocks - 1, 0.95) / ndtri(0.95) * math.sqrt(blocks / (blocks - 1))
    low, high = skill + widening * (np.quantile(skills, [0.05, 0.95]) - skill)
    if low > 0:
        verdict = "better"
    elif high < 0:
        verdict = "worse"
    else:
        verdict = "no clear difference"
    return {"skill": skill, "skill_low": low, "skill_high": high, "verdict": verdict}
