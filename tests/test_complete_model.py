"""A stored model holds every number that its predictions depend on."""

import importlib
import pkgutil
from numbers import Real

import numpy as np
import pandas as pd
import pytest
from tables import monthly, monthly_data

import co2cast
from co2cast import Model, load
from co2cast.data import borrowed
from co2cast.data.constants import Constants

PACKAGES = ("data", "models", "forecasters", "base_path", "scenarios", "uncertainty", "prediction", "outlook")
# These say what a month, a band, a format or a normal distribution is, or stand for zero. None is a tuning.
DEFINITIONS = ("MONTHS", "LEVEL", "FORMAT", "TINY", "NORMAL_MAD", "FIRST_YEAR", "LAST_YEAR")


def tunable_constants():
    """Each number that a module of the library names in capitals, with every module that has it under that name."""
    found = {}
    for info in pkgutil.walk_packages(co2cast.__path__, "co2cast."):
        if info.name.split(".")[1] in PACKAGES and ".reading" not in info.name:
            module = importlib.import_module(info.name)
            for name, value in vars(module).items():
                if name.isupper() and name not in DEFINITIONS and changed(value) is not None:
                    found.setdefault((name, id(value)), []).append(module)
    return [(name, modules) for (name, _), modules in found.items()]


def changed(value):
    if isinstance(value, Real) and not isinstance(value, bool):
        return value + 1 if isinstance(value, int) else 0.9 * value
    if isinstance(value, np.ndarray) and value.dtype == float:
        return 0.9 * value
    if isinstance(value, tuple) and value and all(changed(each) is not None for each in value):
        return tuple(map(changed, value))
    return None


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A blend of a net, a regressor and a rule, on a short table with months, two fuels in one activity and a group."""
    table, months = monthly(regions=3)
    table = table.assign(coal_use=table["power"] / 2, gas_use=table["heating"], people=table["gdp"] ** 0.3)
    data = monthly_data(
        table,
        months,
        drivers=["gdp", "people", "coal_use", "gas_use"],
        population="people",
        activities=[{"part": "power", "drivers": ["coal_use", "gas_use"]}],
        balances=[{"supplies": ["coal_use", "gas_use"], "follows": ["gdp"]}],
        policy=[{"name": "Cut", "region": "r0", "series": "total", "base_year": 2010, "cut": 5, "year": 2026}],
        region="r0",
    )
    members = {"wmtl_growth": {"epochs": 2, "ensemble": 1}, "regressor": {"_target_": "sklearn.linear_model.Ridge"}}
    folder = tmp_path_factory.mktemp("stored")
    Model("auto", members=members, origins=2).fit(data).save(folder)
    return load(folder), folder


def numbers(model):
    fresh = model.holding(model.fitted.with_data(model.data.through(2025)))  # with nothing worked out yet
    outlook = fresh.forecast(2026, scenarios={"rules": [{"driver": "gdp", "faster": 1}]})
    return pd.concat([outlook.frame, outlook.targets]).select_dtypes("number")


def test_no_constant_in_the_code_moves_a_stored_models_numbers(stored):
    model, _ = stored
    expected, constants = numbers(model), tunable_constants()
    assert len(constants) > 80
    moving = []
    for name, modules in constants:
        with pytest.MonkeyPatch.context() as patch:
            for module in modules:
                patch.setattr(module, name, changed(getattr(module, name)))
            if not numbers(model).equals(expected):
                moving.append(name)
    assert moving == []


def test_it_needs_neither_todays_defaults_nor_the_packaged_table(stored, monkeypatch):
    model, folder = stored
    monkeypatch.setattr(borrowed, "_world", None)
    reopened = load(folder)
    assert reopened.data.constants.model_fields_set == set(Constants.model_fields)
    assert reopened.fitted.borrowed and numbers(reopened).equals(numbers(model))
