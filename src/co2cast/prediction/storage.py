"""A fitted model as files: JSON, plain arrays and, for scikit-learn's estimators, skops. None is a pickle."""

import json
import sys
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.data.projections import Projections
from co2cast.data.roles import Roles
from co2cast.errors import UserError, require_format
from co2cast.forecasters.building import ALWAYS_TRUSTED, ModelSettings, build, foreign_modules, require_trusted
from co2cast.forecasters.response import Response
from co2cast.migrations import models as migrations
from co2cast.models.base import State
from co2cast.prediction.steps import FittedModel
from co2cast.scenarios.balances import DriverModel

FORMAT = 4
HEADER = "model.json"
ARRAYS = "arrays.npz"
OBJECTS = "objects.skops"
GRIDS = ("years", "drivers", "emissions", "months", "reported", "pooled")
# What scikit-learn's estimators hold beside their own classes and the types that skops trusts by itself.
HARMLESS = (
    "numpy.dtype",
    "numpy.random._generator.Generator",
    "functools.partial",
    "scipy.sparse.",
    "scipy.interpolate.",
    "scipy._lib.array_api_compat.numpy.",
)


@dataclass(frozen=True)
class Stored:
    settings: ModelSettings
    fitted: FittedModel
    tuned_through: int | None


def write(folder: Path, stored: Stored) -> None:
    dataset = stored.fitted.data
    grids = {name: getattr(dataset, name) for name in GRIDS}
    flat = _flat({"table": grids, "projections": dataset.projections.arrays, "state": _state_of(stored.fitted)})
    objects = {path: value for path, value in flat.items() if not _is_plain(value)}

    def set_aside(value: Any) -> dict[str, str]:
        if isinstance(value, type):
            raise UserError(f"{value.__name__} cannot be imported again. Define it at the top level of a module.")
        objects[key := f"settings/{len(objects)}"] = value
        return {"_object_": key}

    header = {
        "format": FORMAT,
        "model": stored.settings,
        "tuned_through": stored.tuned_through,
        "data": dataset.roles.model_dump(),
        "regions": dataset.regions,
        "series": dataset.series,
        "drivers": dataset.driver_names,
        "constants": dataset.constants.model_dump(),
        "upgrade_note": stored.fitted.upgrade_note,
    }
    text = json.dumps(header, indent=1, default=set_aside)
    packed = _packed(objects)
    _make_room(folder)
    np.savez(folder / ARRAYS, allow_pickle=False, **{path: flat[path] for path in flat if path not in objects})
    if packed:
        (folder / OBJECTS).write_bytes(packed)
    (folder / HEADER).write_text(text)


def read(folder: Path, trusted: Collection[str] | None) -> Stored:
    if not (folder / HEADER).is_file():
        raise UserError(f"There is no model in {folder}: it lacks {HEADER}.")
    try:
        require_format("The model", json.loads((folder / HEADER).read_bytes())["format"], FORMAT)
        objects = _unpacked(folder / OBJECTS, trusted) if (folder / OBJECTS).exists() else {}
        header = json.loads(
            (folder / HEADER).read_bytes(),
            object_hook=lambda node: objects.pop(node["_object_"]) if "_object_" in node else node,
        )
        require_trusted(foreign_modules(header["model"]), sys.modules if trusted is None else trusted)
        with (folder / ARRAYS).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = _nested(dict(stored) | objects)
        header, state = migrations.upgraded(header, arrays["table"], arrays["state"])
        dataset = _dataset(header, arrays["table"], Projections(**arrays.get("projections", {})))
        return Stored(header["model"], _fitted(header, dataset, state), header["tuned_through"])
    except UserError:
        raise
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise UserError(f"The stored model is damaged ({error}). Train it again.") from None


def _state_of(fitted: FittedModel) -> State:
    drivers = fitted.drivers()
    return {
        "response": fitted.response.state,
        "trend": fitted.trend.state if fitted.trend else {},
        "errors": fitted.errors,
        "months": fitted.months or {},
        "drivers": {"growth": drivers.growth, "elasticities": drivers.elasticities},
    }


def _fitted(header: dict[str, Any], dataset: Dataset, state: State) -> FittedModel:
    return FittedModel(
        name=header["model"]["name"],
        data=dataset,
        response=Response(build(header["model"]), state["response"]),
        trend=migrations.fitted_trend(state["trend"]) if state["trend"] else None,
        errors=state["errors"],
        months=state["months"] or None,
        drivers=partial(DriverModel, **state["drivers"]),
        upgrade_note=header["upgrade_note"],
    )


def _dataset(header: dict[str, Any], grids: State, projections: Projections) -> Dataset:
    regions, series, drivers = (tuple(header[key]) for key in ("regions", "series", "drivers"))
    roles = Roles.parse(header["data"], "The model")
    constants = Constants.parse(header["constants"], "The model")
    return Dataset(roles, regions, series, drivers, **grids, constants=constants, projections=projections)


def _make_room(folder: Path) -> None:
    """Only an earlier model is replaced. Its header goes first, so that half of two is never taken for one."""
    folder.mkdir(parents=True, exist_ok=True)
    if present := [folder / name for name in (HEADER, ARRAYS, OBJECTS) if (folder / name).exists()]:
        if not (folder / HEADER).exists() or b'"regions": [' not in (folder / HEADER).read_bytes():
            raise UserError(
                f"{present[0]} is not part of a co2cast model, and would be replaced. Choose another folder."
            )
        for path in present:
            path.unlink()


def _packed(objects: dict[str, Any]) -> bytes:
    if not objects:
        return b""
    import skops.io

    packed = skops.io.dumps(objects, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    if any(kind.endswith("<lambda>") for kind in skops.io.get_untrusted_types(data=packed)):
        raise UserError("A lambda cannot be stored. Define the function at the top level of a module.")
    return packed


def _unpacked(path: Path, trusted: Collection[str] | None) -> dict[str, Any]:
    import skops.io

    kinds = skops.io.get_untrusted_types(file=path)
    foreign = [kind for kind in kinds if kind.partition(".")[0] not in ALWAYS_TRUSTED and not kind.startswith(HARMLESS)]
    if trusted is None:
        foreign = [kind for kind in foreign if not _is_imported_model(kind)]
        trusted = ()
    require_trusted([kind.partition(".")[0] for kind in foreign], trusted)
    return skops.io.load(path, trusted=kinds)


def _is_imported_model(path: str) -> bool:
    module, _, name = path.rpartition(".")
    return hasattr(getattr(sys.modules.get(module), name, None), "fit")


def _is_plain(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype != object


def _flat(state: State, prefix: str = "") -> dict[str, Any]:
    """Values by path. The key "." keeps the place of an empty dict."""
    flat: dict[str, Any] = {}
    for key, value in (state or {".": np.empty(0)}).items():
        path = prefix + str(key).replace("%", "%25").replace("/", "%2F")
        flat |= _flat(value, f"{path}/") if isinstance(value, dict) else {path: value}
    return flat


def _nested(flat: dict[str, Any]) -> State:
    state: State = {}
    for path, value in flat.items():
        *parents, key = (step.replace("%2F", "/").replace("%25", "%") for step in path.split("/"))
        node = state
        for parent in parents:
            node = node.setdefault(parent, {})
        if key != ".":
            node[key] = value
    return state
