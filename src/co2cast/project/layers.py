"""A workspace's conf/ laid over the package's. An edited file wins; any other yields to today's default."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from ruamel.yaml import YAML, YAMLError

from co2cast.errors import UserError
from co2cast.forecasters.catalog import merged
from co2cast.migrations.configs import is_as_released
from co2cast.packaged import TEMPLATE
from co2cast.project.workspace import Workspace

Files = tuple[tuple[str, bytes], ...]  # each one's path inside conf/, and its contents
DEFAULTS = TEMPLATE / "conf"
NOT_COMPOSED = ("source/", "imported/")  # `data fetch` reads these itself


def options(workspace: Workspace | None, group: str) -> list[str]:
    return sorted({path.stem for folder in _folders(workspace) for path in (folder / group).glob("*.yaml")})


def file_in_force(workspace: Workspace | None, name: str) -> Path:
    """`name` is a path inside conf/."""
    default = DEFAULTS / name
    if workspace is None:
        return default
    own = workspace.conf / name
    if not own.is_file():
        return default
    return default if is_as_released(name, own.read_bytes()) and default.exists() else own


def parsed(path: Path) -> Any:
    """As YAML 1.2, in which NO is Norway and a key may not be given twice."""
    try:
        return YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        words = " ".join(str(error).partition("To suppress this check")[0].split())
        raise UserError(f"{path.name} is not valid YAML: {words}") from None


def in_force(workspace: Workspace | None) -> Files:
    names = {path.relative_to(folder).as_posix() for folder in _folders(workspace) for path in folder.rglob("*.yaml")}
    return tuple((name, _content(workspace, name)) for name in sorted(names) if not name.startswith(NOT_COMPOSED))


@contextmanager
def laid_out(files: Files) -> Iterator[Path]:
    """A folder with these files, for Hydra to compose."""
    with TemporaryDirectory(prefix="co2cast-conf-") as scratch:
        for name, content in files:
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
        yield Path(scratch)


def _content(workspace: Workspace | None, name: str) -> bytes:
    source = file_in_force(workspace, name)
    if source != DEFAULTS / name:
        # A file that does not parse stays as it is, and is reported if a command uses it.
        with suppress(UserError, UnicodeError, yaml.YAMLError, OmegaConfBaseException):
            return _completed(workspace, name, source) or source.read_bytes()
    return source.read_bytes()


def _completed(workspace: Workspace | None, name: str, source: Path) -> bytes | None:
    """An edited file as Hydra should see it, if that differs from how it is."""
    group = name.rpartition("/")[0]
    if group in ("data", "model"):
        values = parsed(source) if group == "data" else OmegaConf.to_container(OmegaConf.load(source))
        if isinstance(values, dict) and values.get("name", source.stem) in options(workspace, group):
            values["name"] = source.stem  # a copy of another's file is a dataset or model of its own
    elif (name == "config.yaml" or name.startswith("eval/")) and (DEFAULTS / name).exists():
        values = OmegaConf.to_container(OmegaConf.load(source))
        default = OmegaConf.to_container(OmegaConf.load(DEFAULTS / name))
        assert isinstance(default, dict)
        if isinstance(values, dict) and default.get("name") == values.get("name"):
            values = merged(cast(dict, default), cast(dict, values))
    else:
        return None
    if not isinstance(values, dict):
        return None
    directives = re.findall(r"(?m)^#\s*@package .*\n", source.read_text("utf-8-sig"))
    return ("".join(directives) + json.dumps(values, ensure_ascii=False, default=str, indent=1)).encode()


def _folders(workspace: Workspace | None) -> list[Path]:
    return [DEFAULTS, workspace.conf] if workspace else [DEFAULTS]
