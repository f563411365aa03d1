"""Composing a workspace's config with Hydra. Nothing heavy is imported, so that a mistake is told at once."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from co2cast.errors import UserError, unknown
from co2cast.packaged import TEMPLATE
from co2cast.project.text import escaped, unescaped
from co2cast.project.workspace import Workspace

if TYPE_CHECKING:
    from co2cast.project.settings import Settings

GROUPS = ("data", "model", "eval", "space", "paper")
# Their values are users' own words, to be taken as typed.
TEXT_KEYS = (
    "data.path", "data.target", "data.region", "explain.task", "from", "reason", "search.name", "search.storage",
)  # fmt: skip


def configure(*overrides: str) -> "Settings":
    """The settings that these overrides give in the nearest workspace, as after a command."""
    Workspace.find()
    with explained(overrides):
        return settings_from(_compose([as_text(override) for override in overrides]), overrides)


def settings_from(config: DictConfig, overrides: Sequence[str]) -> "Settings":
    from co2cast.project.settings import Settings

    return Settings.parse(resolved(config) | {"overrides": overrides}, "The config")


def resolved(config: DictConfig) -> dict[str, Any]:
    """Plain values. Column names are never interpolated."""
    values: dict[str, Any] = {}
    for key in map(str, config):
        node = config[key]
        values[key] = OmegaConf.to_container(node, resolve=key != "data") if OmegaConf.is_config(node) else node
    return values | {"data": unescaped(values["data"])}


def conf_folder() -> Path:
    workspace = Workspace.nearest()
    return workspace.conf if workspace else TEMPLATE / "conf"


def as_text(override: str, multirun: bool = False) -> str:
    """Quote a value that Hydra's grammar would refuse or misread, such as data.target=CO₂ (kt)."""
    key, _, value = override.partition("=")
    if key == "scenario":  # to Hydra the folder is a group, whose files it would merge and interpolate
        return f"scenarios={value}"
    if key not in (*TEXT_KEYS, "out", "workers") or value == "null" or re.fullmatch(r"'.*'|\".*\"|\d{1,4}", value):
        return override
    if multirun and re.match(r"['\"]", value):
        return override

    def quoted(text: str) -> str:
        text = escaped(text) if key in TEXT_KEYS else text
        return "'" + re.sub(r"(\\*)('|$)", lambda match: match[1] * 2 + (match[2] and r"\'"), text) + "'"

    return f"{key}={','.join(map(quoted, value.split(',') if multirun else [value]))}"


@contextmanager
def explained(overrides: Sequence[str]) -> Iterator[None]:
    """Turn Hydra's errors into one sentence, with the nearest valid names."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        options = sorted(path.stem for path in (conf_folder() / group).glob("*.yaml"))
        hint = " Add your own with: co2cast data add NAME FILE" if group == "data" else ""
        raise UserError(f"{unknown(group or 'config', name, options)}{hint}") from None
    except OverrideParseException as error:
        raise UserError(
            f"Cannot read {error.override!r}. Write KEY=VALUE, and put quotes around an odd name in a list: "
            "\"KEY=['a (b)', c]\"."
        ) from None
    except yaml.YAMLError as error:
        raise UserError(f"A config file is not valid YAML: {' '.join(str(error).split())}") from None
    except (HydraException, OmegaConfBaseException) as error:
        if match := re.match(r"Could not override '([^']*)'", str(error)):
            chosen = [o for o in overrides if o.split("=")[0] in GROUPS and "," not in o]
            mistake = unknown("config key", match[1], [*GROUPS, *_keys(resolved(_compose(chosen)))])
            owned = match[1].startswith(("model.", "space.", "eval.")) and any(o.startswith("from=") for o in overrides)
            raise UserError(f"{mistake}" + " With from=, name that run's model= or eval= too." * owned) from None
        raise UserError(" ".join(str(error).split("\n    full_key")[0].split())) from None


def _compose(overrides: Sequence[str]) -> DictConfig:
    inside_hydra_main = GlobalHydra.instance().is_initialized()
    with nullcontext() if inside_hydra_main else initialize_config_dir(str(conf_folder()), version_base="1.3"):
        return compose("config", list(overrides))


def _keys(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        yield from _keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [f"{prefix}{key}"]
