"""Chiroma and others (2015): a net trained by hybrid cuckoo search against five other optimisers."""

import time
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.quality import as_frame
from co2cast.errors import UserError
from co2cast.forecasters.building import ModelSettings, build
from co2cast.forecasters.levels import Levels
from co2cast.models.linear import OLSRegressor
from co2cast.papers import Claim, Reproduction
from co2cast.reporting import model_figures, tables
from co2cast.reporting.page import Page
from co2cast.search.trial import loss_curve
from co2cast.tracking.runs import Run
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job

SUMMARIES = {"mean": "mean", "best": "min", "worst": "max"}


def reproduce(job: Job, run: Run, page: Page, paper: dict[str, Any]) -> Reproduction:
    roles = job.dataset.roles
    published = paper["published"]
    hybrid = paper["models"][0]
    table = as_frame(job.dataset).set_index("year")[[*roles.drivers, roles.target]]
    if table.shape[1] != len(published["statistics"]) or len(table.dropna()) < max(
        len(table), max(paper["held_out"]) + 2
    ):
        raise UserError("This reproduction needs the twelve members and their total, complete, from 1980 to 2011.")
    data_claim = _describe(page, table, published)
    _sensitivity(job, page, paper, table)

    runs = []
    paths = []
    curves: dict[str, pd.Series] = {}
    with terminal.progress("Optimisers", len(paper["models"]) * len(paper["held_out"])) as advance:
        for name in paper["models"]:
            settings = job.choosing(name).model
            for held in paper["held_out"]:
                fits = [
                    _fit(settings | {"random_state": job.settings.seed + n}, table, held) for n in range(paper["runs"])
                ]
                runs += [{"model": name, "held_out": held} | scores for scores, _, _ in fits]
                curve = loss_curve([state for _, state, _ in fits])
                means = pd.DataFrame([scores for scores, _, _ in fits]).mean().to_dict()
                run.log_child(
                    f"{name}, {held} held out", "paper", {"model": settings, "held_out": held}, means | {"loss": curve}
                )
                curves.setdefault(name, pd.Series(dict(curve)))
                paths.append(pd.concat([path for _, _, path in fits]).assign(model=name, held_out=held))
                advance(name)
    results = pd.DataFrame(runs)
    run.results.write_table("runs", results)
    exact = {held: _least_squares(table, held) for held in paper["held_out"]}
    _compare(page, paper, results, exact)
    page.heading("Convergence, and predicted against actual")
    caption = f"The best training MSE so far, averaged over the runs, with {paper['held_out'][0]} years held out."
    page.figure("convergence", model_figures.curves({"": curves}, "Evaluations", "Training MSE"), caption)
    for held, path in pd.concat(paths).groupby("held_out"):
        figure = model_figures.against_actual(
            path.assign(lower=np.nan, upper=np.nan), table.iloc[:, -1], roles.unit(str(roles.target))
        )
        page.figure(f"predicted_{held}", figure, f"The last {held} years held out; the mean of the runs.")

    means = results.groupby(["model", "held_out"]).mean()
    overall = means.groupby("model").mean()
    worst = means.loc[hybrid, "train_mse"].max()
    ours = means.loc[hybrid, "test_mse"]
    theirs = published["test_mse"][hybrid]

    def leads(column: str, text: str) -> Claim:
        order = overall[column].sort_values()
        return Claim(text, order.index[0] == hybrid, ", ".join(f"{name} {value:.2g}" for name, value in order.items()))

    claims = [
        data_claim,
        Claim(
            f"{hybrid}'s mean training MSE is at most {published['worst_training_mse']:g} on every split",
            worst <= published["worst_training_mse"],
            f"the worst split has {worst:.2g}",
        ),
        leads("train_mse", f"{hybrid} trains best (here at equal evaluations)"),
        leads("test_mse", f"{hybrid} predicts held-out years best"),
        leads("seconds", f"{hybrid} takes the least time (here at equal evaluations)"),
        Claim(
            f"Its held-out MSE is at most {max(theirs):.1g}",
            ours.max() <= max(theirs),
            f"{ours.min():.2g} to {ours.max():.2g}; least squares has at most {max(exact.values()):.1g}",
        ),
    ]
    metrics = {f"{name} {key}": value for name, row in overall.iterrows() for key, value in row.items()}
    return claims, metrics | {f"{hybrid} worst split train_mse": worst}


def _fit(settings: ModelSettings, table: pd.DataFrame, held: int) -> tuple[dict[str, float], dict, pd.DataFrame]:
    """Errors on the paper's [-1, 1] scale, here set by the training years; the state; the held-out predictions."""
    forecaster = build(settings)
    started = time.perf_counter()
    assert isinstance(forecaster, Levels)
    X = table.iloc[:, :-1].to_numpy()
    y = table.iloc[:, -1].to_numpy()
    learner = forecaster.learner.fit(X[:-held], y[:-held])
    seconds = time.perf_counter() - started
    predicted = learner.predict(X[-held:])
    scores = {
        "train_mse": learner.state_["train_mse"].mean(),
        "test_mse": _scaled_mse(predicted, y),
        "seconds": seconds,
    }
    return scores, learner.state_, pd.DataFrame({"year": table.index[-held:], "predicted": predicted})


def _least_squares(table: pd.DataFrame, held: int) -> float:
    X = table.iloc[:, :-1].to_numpy()
    y = table.iloc[:, -1].to_numpy()
    model = OLSRegressor().fit(X[:-held], y[:-held])
    return _scaled_mse(model.predict(X[-held:]), y)


def _scaled_mse(predicted: np.ndarray, y: np.ndarray) -> float:
    held = len(predicted)
    half_range = np.ptp(y[:-held]) / 2
    errors = (predicted - y[-held:]) / half_range
    return float(np.mean(errors**2))


def _describe(page: Page, table: pd.DataFrame, published: dict[str, Any]) -> Claim:
    ours = table.agg(["min", "max", "mean", "std"]).T
    theirs = pd.DataFrame(published["statistics"], ours.index, ours.columns)
    page.heading("The data (Tables 1 and 2)")
    both = ours.map("{:.2f}".format) + theirs.map(" ({:.2f})".format)
    page.table(both.reset_index(names="Series"), "Ours, with the paper's in brackets. Its row labels are off by one.")
    correlations = table.corr()
    below = correlations.to_numpy()[np.tril_indices(len(correlations), -1)]
    apart = np.abs(below - np.concatenate(published["correlations"])).max()
    page.figure(
        "correlations",
        model_figures.heat_map(correlations),
        f"No correlation is more than {apart:.4f} from the paper's.",
    )
    off = (ours - theirs).abs().max().max()
    return Claim(
        "The table is the paper's",
        off < 0.01 and apart < 0.001,
        f"statistics within {off:.3f}, correlations within {apart:.4f}",
    )


def _sensitivity(job: Job, page: Page, paper: dict[str, Any], table: pd.DataFrame) -> None:
    base = job.choosing(paper["models"][0]).model
    rows = []
    published = paper["published"]
    table_3 = {
        (published["held_out"][0], hidden, *setting): value
        for hidden, values in zip(published["hidden"], published["sensitivity"], strict=True)
        for setting, value in zip(published["settings"], values, strict=True)
    }
    with terminal.working("Varying hidden units and cuckoo settings"):
        for hidden in paper["hidden"]:
            row = {"Hidden units": str(hidden)}
            for rate, step in paper["settings"]:
                optimiser = base["optimiser"] | {"abandon_rate": rate, "levy_step": step}
                settings = base | {"hidden": hidden, "runs": paper["runs"], "optimiser": optimiser}
                scores, _, _ = _fit(settings, table, paper["held_out"][0])
                theirs = table_3.get((paper["held_out"][0], hidden, rate, step))
                row[f"pa {rate}, α1 {step}"] = f"{scores['train_mse']:.1e}" + (f" ({theirs:.1e})" if theirs else "")
            rows.append(row)
    page.heading("Sensitivity (Table 3)")
    page.table(pd.DataFrame(rows), "Mean training MSE on the first split, with the paper's in brackets.")


def _compare(page: Page, paper: dict[str, Any], results: pd.DataFrame, exact: dict[int, float]) -> None:
    page.heading("The six optimisers")
    page.text(
        f"Each has {paper['runs']} runs per split and the same number of evaluations. MSE is on the target scaled to "
        "[-1, 1] over the training years. The hybrid's equations are reconstructed, and its defaults were chosen on "
        "this table's training error. The target is the sum of the inputs, so least squares is exact but for rounding."
    )
    for column, caption in (
        ("train_mse", "Training MSE"),
        ("test_mse", "Held-out MSE"),
        ("seconds", "Seconds per run"),
    ):
        summary = results.groupby(["held_out", "model"])[column].agg(**SUMMARIES).reset_index()
        theirs = pd.DataFrame(paper["published"].get(column, {}), paper["published"]["held_out"]).stack()
        summary["published mean"] = [
            theirs.get(key, np.nan) for key in zip(summary["held_out"], summary["model"], strict=True)
        ]
        if column == "test_mse":
            summary = pd.concat(
                [summary, pd.DataFrame({"held_out": exact.keys(), "model": "least squares", "mean": exact.values()})]
            )
        summary = summary.sort_values(["held_out", "mean"]).rename(columns={"held_out": "years held out"})
        page.table(tables.worded(summary, digits=2), caption)
