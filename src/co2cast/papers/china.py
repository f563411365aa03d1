"""Ma and others (2021): a Gaussian process against ordinary and robust least squares."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from co2cast.data.quality import as_frame
from co2cast.errors import UserError
from co2cast.models.gp import GPRegressor
from co2cast.models.linear import OLSRegressor, RobustRegressor
from co2cast.models.regressor import TableRegressor
from co2cast.papers import Claim, Reproduction
from co2cast.reporting import model_figures, tables
from co2cast.reporting.page import Page
from co2cast.tracking.runs import Run
from co2cast.workflows.steps.job import Job

TESTS = {"fit": "In-sample RMSE", "loo": "Leave-one-out RMSE", "later": "RMSE on later years"}
Z90 = 1.645


def reproduce(job: Job, run: Run, page: Page, paper: dict[str, Any]) -> Reproduction:
    roles = job.dataset.roles
    (first, last) = paper["years"]
    table = as_frame(job.dataset).set_index("year").dropna().loc[first:]
    X = table[list(roles.drivers)].to_numpy()
    y = table[roles.target]
    studied = table.index <= last
    if studied.sum() < 5 or studied.all():
        raise UserError(f"This reproduction needs five complete years from {first} to {last}, and one after.")
    processes = {f"gp {kernel}": GPRegressor(kernel, random_state=job.settings.seed) for kernel in paper["kernels"]}
    models: dict[str, TableRegressor] = {**processes, "ols": OLSRegressor(), "robust": RobustRegressor()}
    errors = {}
    paths = []
    for name, model in models.items():
        left_out = cross_val_predict(clone(model), X[studied], y[studied], cv=LeaveOneOut())
        predicted = model.fit(X[studied], y[studied]).predict(X)
        errors[name] = {
            "fit": rmse(y[studied], predicted[studied]),
            "loo": rmse(y[studied], left_out),
            "later": rmse(y[~studied], predicted[~studied]),
        }
        run.log_child(name, "paper", model.get_params(), {f"rmse_{test}": e for test, e in errors[name].items()})
        half = Z90 * processes[name].predict(X, return_std=True)[1] if name in processes else np.nan
        band = {"predicted": predicted, "lower": predicted - half, "upper": predicted + half}
        paths.append(pd.DataFrame({"model": name, "year": table.index} | band))
    scores = pd.DataFrame(errors).T
    unit = roles.unit(str(roles.target))
    main = next(iter(processes))
    covered = y.between(paths[0]["lower"].to_numpy(), paths[0]["upper"].to_numpy())[~studied]

    page.heading("Fit and held-out error")
    page.text(
        f"The paper reports that the Gaussian process is best, but prints no figures, and its table is not public. "
        f"This one holds the same five drivers. Models are fitted on {first}-{last}; later years are held out."
    )
    page.table(tables.worded(scores.round(1).rename(columns=TESTS).reset_index(names="Model")), f"In {unit}.")
    run.results.write_table("errors", scores.reset_index(names="model"))
    page.heading("Predictions and uncertainty")
    figure = model_figures.against_actual(pd.concat(paths), y, unit)
    figure.axes[0].axvline(last + 0.5, color="grey", linestyle=":")
    page.figure(
        "band", figure, f"The band is the posterior of {main}, noise included. Years right of the line are held out."
    )

    def best_on(test: str, text: str) -> Claim:
        evidence = ", ".join(f"{name} {value:,.0f}" for name, value in scores[test].sort_values().items())
        return Claim(text, scores.loc[main, test] < scores.loc[["ols", "robust"], test].min(), f"RMSE: {evidence}")

    claims = [
        best_on("fit", f"The Gaussian process ({main}) fits its own years best"),
        best_on("loo", "It is best on years left out one at a time"),
        best_on("later", "It is best on later years"),
        Claim(
            "Its 90 % band holds later years", covered.mean() >= 0.8, f"{covered.sum()} of {len(covered)} are inside"
        ),
    ]
    return claims, {f"{name} {test}": value for name, row in errors.items() for test, value in row.items()}
