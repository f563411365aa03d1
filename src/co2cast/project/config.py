"""Composing a workspace's config with Hydra. Nothing heavy is imported, so that a mistake is told at once."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from co2cast.errors import UserError, unknown
from co2cast.project import layers
from co2cast.project.layers import Files
from co2cast.project.options import key_of
from co2cast.project.text import escaped, unescaped
from co2cast.project.workspace import Workspace

if TYPE_CHECKING:
    from co2cast.project.settings import Settings

GROUPS = ("data", "model", "eval", "space", "paper")
# Their values are users' own words, to be taken as typed.
TEXT_KEYS = (
    "data.name", "data.path", "data.place", "data.region", "data.region_column", "data.source", "data.target",
    "data.title", "data.year_column", "explain.task", "from", "policy", "reason", "search.name", "search.storage",
)  # fmt: skip
# Their values hold users' names among Hydra's brackets. So do those of all the dataset's roles.
NAME_KEYS = ("baselines", "eval.drivers", "explain", "levers", "models", "scenarios", "search", "trusted")
ADDRESS_KEYS = ("out", "workers")  # taken as typed, but for their interpolations


class _PastHydra(BaseException):
    """Carries an error past Hydra, which would print the overrides, passwords and all."""


def configure(*overrides: str) -> "Settings":
    """The settings that these overrides give in the nearest workspace, as after a command."""
    files = layers.in_force(Workspace.find())
    with _explained(files, overrides):
        return _settings_in(files, overrides)


def run_with_hydra(
    task: Callable[["Settings"], None], flags: Sequence[str], overrides: Sequence[str], help_text: str
) -> None:
    """Do the task with the composed settings, once for each combination under --multirun; or answer Hydra's flags."""
    files = layers.in_force(Workspace.nearest())
    with _explained(files, overrides):
        if flags or "hydra" in "".join(overrides) or _speak_to_hydra(files):
            _launch(task, files, flags, overrides, help_text)
        else:  # nothing is asked of Hydra's launcher, which would compose twice
            task(_settings_in(files, overrides))


def _speak_to_hydra(files: Files) -> bool:
    """Whether they use its resolver, or give it other settings than the packaged config does."""

    def told(config: bytes) -> list[Any]:
        values = yaml.safe_load(config)
        return [values["hydra"], [entry for entry in values["defaults"] if "hydra" in str(entry)]]

    if any(b"${hydra" in content for _, content in files):
        return True
    own = dict(files)["config.yaml"]
    packaged = (layers.DEFAULTS / "config.yaml").read_bytes()
    try:
        return own != packaged and told(own) != told(packaged)
    except (yaml.YAMLError, TypeError, KeyError):  # for Hydra to report
        return True


def _launch(
    task: Callable[["Settings"], None], files: Files, flags: Sequence[str], overrides: Sequence[str], help_text: str
) -> None:
    multirun = bool({"-m", "--multirun"} & set(flags))

    def perform(composed: DictConfig) -> None:
        try:
            job = HydraConfig.get()
            settings = settings_from(composed, list(job.overrides.task) if multirun else overrides)
            named_apart = any(key_of(each) == "out" and "${" in each for each in overrides)
            if multirun and settings.out and not named_apart:
                settings = settings.model_copy(update={"out": f"{settings.out}/{job.job.num}"})
            task(settings)
        except Exception as error:
            raise _PastHydra(error) from None

    if sys.version_info >= (3, 14):  # its argparse refuses the lazy help text of Hydra 1.3's own parser
        import_module("argparse").ArgumentParser._check_help = lambda *_: None
    os.environ["HYDRA_FULL_ERROR"] = "1"  # hand errors on, to be worded here
    with tempfile.TemporaryDirectory() as scratch, layers.laid_out(files) as folder:
        arguments = [as_text(override, multirun) for override in overrides]
        if {"-h", "--help"} & set(flags):
            listed = "Groups (GROUP=OPTION):\n\n$APP_CONFIG_GROUPS\nKeys (KEY=VALUE):\n\n$CONFIG"
            arguments.append(f'hydra.help.template="{help_text}{listed}"')
        if multirun:
            arguments.append(as_text(f"out={scratch}").replace("out=", "hydra.sweep.dir=", 1))
        sys.argv = ["co2cast", *flags, "--", *arguments]
        try:
            hydra.main(str(folder), "config", "1.3")(perform)()
        except _PastHydra as carrier:
            failure = carrier.args[0]
        else:
            return
        raise failure


def settings_from(config: DictConfig, overrides: Sequence[str]) -> "Settings":
    from co2cast.data.roles import Roles
    from co2cast.project.settings import Settings

    values = resolved(config)
    named_file = values["data"].get("policy")
    if isinstance(named_file, str):
        from co2cast.data.policy_table import read_targets

        workspace = Workspace.nearest()
        path = workspace.locate(named_file) if workspace else Path(named_file)
        is_gone = not path.exists() and "data.policy" not in map(key_of, overrides)
        roles = Roles.parse(values["data"] | {"policy": () if is_gone else read_targets(path)}, "The data config")
        values["data"] = roles.lacking_policy_file(named_file) if is_gone else roles
    return Settings.composed(values | {"overrides": overrides})


def resolved(config: DictConfig) -> dict[str, Any]:
    """Plain values. Column names are never interpolated."""
    values: dict[str, Any] = {}
    for key in map(str, config):
        node = config[key]
        values[key] = OmegaConf.to_container(node, resolve=key != "data") if OmegaConf.is_config(node) else node
    return values | {"data": unescaped(values["data"])}


def as_text(override: str, multirun: bool = False) -> str:
    """The override as Hydra must be given it, so that a user's words are neither misread nor interpolated."""
    typed_key, equals, value = override.partition("=")
    key = key_of(override)
    if not equals:
        return override
    if key == "scenario":  # to Hydra the folder is a group, whose files it would merge and interpolate
        key = "scenarios"
        typed_key = key
    if typed_key.startswith("data.") and _is_role(typed_key.removeprefix("data.")):
        typed_key = f"++{key}"  # a dataset's file need not mention every role
    if key in (*GROUPS, "models", "baselines") and "${" in value:
        raise UserError(f"{key}= takes the name of a file in conf/, which {value!r} is not.")
    if key in (*TEXT_KEYS, *NAME_KEYS) or key.startswith("data."):
        value = escaped(value)
    if key in (*TEXT_KEYS, *ADDRESS_KEYS) and _needs_quotes(value, multirun):
        alternatives = value.split(",") if multirun else [value]
        value = ",".join(map(_quoted, alternatives))
    return f"{typed_key}={value}"


def _needs_quotes(value: str, multirun: bool) -> bool:
    """Hydra's grammar would refuse or misread plain text such as CO₂ (kt)."""
    if multirun and value.startswith(("'", '"')):
        return False
    return not re.fullmatch(r"null|'.*'|\".*\"|\d{1,4}", value)


def _quoted(text: str) -> str:
    """Between quotes, Hydra reads backslashes as escapes only where a quote follows them."""
    inside = re.sub(r"(\\*)('|$)", lambda match: match[1] * 2 + (match[2] and r"\'"), text)
    return f"'{inside}'"


def _is_role(name: str) -> bool:
    from co2cast.data.roles import Roles

    return name in Roles.model_fields


@contextmanager
def _explained(files: Files, overrides: Sequence[str]) -> Iterator[None]:
    """Turn Hydra's errors into one sentence, with the nearest valid names."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        options = [Path(file).stem for file, _ in files if Path(file).parent == Path(group)]
        hint = " Add your own with: co2cast data add NAME FILE" if group == "data" else ""
        raise UserError(f"{unknown(group or 'config', name, options)}{hint}") from None
    except OverrideParseException as error:
        raise UserError(
            f"Cannot read {error.override!r}. Write KEY=VALUE, and put quotes around an odd name in a list: "
            "\"KEY=['a (b)', c]\"."
        ) from None
    except yaml.YAMLError as error:
        words = " ".join(re.sub(r'"[^"]*co2cast-conf-\w+', '"conf', str(error)).split())
        raise UserError(f"A config file is not valid YAML: {words}") from None
    except (HydraException, OmegaConfBaseException) as error:
        match = re.match(r"Could not override '([^']*)'", str(error))
        if match:
            chosen = tuple(each for each in overrides if each.split("=")[0] in GROUPS and "," not in each)
            mistake = unknown("config key", match[1], [*GROUPS, *_keys(resolved(_composed(files, chosen)))])
            has_earlier_run = any(override.startswith("from=") for override in overrides)
            owned = has_earlier_run and match[1].startswith(("model.", "space.", "eval."))
            advice = " With from=, name that run's model= or eval= too." if owned else ""
            raise UserError(f"{mistake}{advice}") from None
        match = re.match(r"Ambiguous value for argument '\+*(.*?)=(.*)'\n", str(error))
        if match:
            key = match[1].replace("scenarios", "scenario")
            values = match[2]
            raise UserError(
                f"{key}= has several values. Add --multirun to run with each or, if it takes a list, "
                f"write '{key}=[{values}]'."
            ) from None
        raise UserError(" ".join(str(error).split("\n    full_key")[0].split())) from None


def _settings_in(files: Files, overrides: Sequence[str]) -> "Settings":
    config = _composed(files, tuple(map(as_text, overrides)))
    OmegaConf.clear_cache(config)  # or ${now:} would stand still
    return settings_from(config, overrides)


@lru_cache(maxsize=32)
def _composed(files: Files, overrides: tuple[str, ...]) -> DictConfig:
    """Kept, since composing takes as long as fitting a small model."""
    if GlobalHydra.instance().is_initialized():  # inside its launcher
        return compose("config", list(overrides))
    with layers.laid_out(files) as folder, initialize_config_dir(str(folder), version_base="1.3"):
        return compose("config", list(overrides))


def _keys(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        yield from _keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [f"{prefix}{key}"]
