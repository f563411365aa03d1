"""How each dataset was imported, kept in conf/imported/ so that `data fetch` can do it again."""

import io
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from pydantic import Field
from ruamel.yaml import YAML

from co2cast.data.reading import ReadOptions, Source
from co2cast.data.roles import Roles
from co2cast.data.strict import Strict
from co2cast.errors import UserError, listing
from co2cast.migrations.imports import upgraded_record
from co2cast.migrations.retired_columns import unrecorded_source
from co2cast.project import layers
from co2cast.project.recipes import File, Recipe
from co2cast.project.workspace import Workspace

WITHHELD = "withheld"  # in place of an address, any part of which may be a password or a token
_HOST = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
_THIS_COMPUTER = re.compile(r"https?://(127\.0\.0\.1|localhost)(:\d+)?/?")  # with nothing that could be a secret


class Added(Strict):
    """What one `data add` read."""

    files: dict[str, File] = Field(min_length=1)
    indicators: tuple[str, ...] = ()  # that they brought, if they hold months alone

    @classmethod
    def of(
        cls, sources: Sequence[Source], options: ReadOptions, indicators: Sequence[str], taken: Collection[str]
    ) -> "Added":
        """`sources` have their addresses as they are to be recorded. `taken` are the keys of other files."""
        options = replace(options, default_region=ReadOptions.default_region)
        files = [File(url=str(each.address), options=each.among(options)) for each in sources]
        stem = "months" if indicators else "file"
        keys = (f"{stem}{number}" for number in count(1) if f"{stem}{number}" not in taken)
        return cls(files=dict(zip(keys, files, strict=False)), indicators=tuple(indicators))

    @property
    def key(self) -> str:
        return next(iter(self.files))

    @property
    def shared(self) -> ReadOptions:
        """The options that no file can have for itself."""
        first = self.files[self.key].options
        return ReadOptions(regions=first.regions, years=first.years, indicators=first.indicators)

    @property
    def is_withheld(self) -> bool:
        return any(file.url == WITHHELD for file in self.files.values())

    def repeats(self, files: Collection[File]) -> bool:
        """Whether it reads just those files, with their options. Indicators need to be named only the first time."""

        def as_read(file: File) -> tuple[str, ReadOptions]:
            return file.url, file.options if self.shared.indicators else replace(file.options, indicators=())

        return list(map(as_read, self.files.values())) == list(map(as_read, files))

    def shares_a_file(self, files: Collection[File]) -> bool:
        """Whether it reads one of those files in the same way, whichever part of it each of them selects."""

        def whole(file: File) -> tuple[str, ReadOptions]:
            return file.url, replace(file.options, series=(), regions=(), years=None, indicators=())

        own = [whole(file) for file in self.files.values() if file.url != WITHHELD]
        return any(whole(file) in own for file in files)

    def in_place_of(self, earlier: "Added") -> "Added":
        """Under the keys of an import that it repeats."""
        return self.model_copy(update={"files": dict(zip(earlier.files, self.files.values(), strict=True))})


class Record(Strict):
    """A dataset's sources, which are a recipe and the files that were added; and other addresses for them."""

    source: str | None = None
    imports: tuple[Added, ...] = ()
    mirror: str | None = None
    urls: dict[str, str] = Field(default={})

    @classmethod
    def of(cls, workspace: Workspace, name: str) -> "Record | None":
        path = record_path(workspace, name)
        return cls.parse(upgraded_record(layers.parsed(path)), workspace.portable(path)) if path.is_file() else None

    @property
    def sources(self) -> list[str]:
        """A key for each, in the order in which they are read."""
        recipe = [f"source={self.source}"] if self.source else []
        return [*recipe, *(added.key for added in self.imports)]

    def files(self, recipe: Recipe | None) -> dict[str, File]:
        return {key: file for each in (recipe, *self.imports) if each for key, file in each.files.items()}

    def redirected_files(self, added: Added) -> list[File]:
        return [file.model_copy(update={"url": self.urls.get(key, file.url)}) for key, file in added.files.items()]

    def with_imports(self, imports: Sequence[Added]) -> "Record":
        """With only these of its imports."""
        gone = {key for added in self.imports if added not in imports for key in added.files}
        urls = {key: url for key, url in self.urls.items() if key not in gone}
        return self.model_copy(update={"imports": tuple(imports), "urls": urls})

    def redirected(self, mirror: str | None, urls: Mapping[str, str]) -> "Record":
        """A new mirror takes the place of the addresses on record."""
        kept = {} if mirror else self.urls
        return self.model_copy(update={"mirror": mirror or self.mirror, "urls": kept | dict(urls)})

    def address(self, workspace: Workspace, key: str, file: File) -> str:
        """Where to read a file from today."""
        url = self.urls.get(key, file.url)
        host = _HOST.match(url)
        if self.mirror and key not in self.urls and host:
            url = WITHHELD if self.mirror == WITHHELD else self.mirror.rstrip("/") + url[host.end() :]
        if url == WITHHELD:
            option = "mirror" if key not in self.urls and file.url != WITHHELD else f"{key}_url"
            raise UserError(
                f"An address was not kept, as it may hold a password or a token. Give it again: {option}=ADDRESS. "
                "If it holds none, add remember=true to keep it."
            )
        return url if "://" in url else str(workspace.root / url)

    def written(self, name: str) -> str:
        yaml = YAML()
        yaml.width = 4096
        text = io.StringIO()
        yaml.dump(self.model_dump(mode="json", exclude_defaults=True), text)
        return f"# How data/{name}.csv was imported. `co2cast data fetch {name}` does it again.\n{text.getvalue()}"


def record_path(workspace: Workspace, name: str) -> Path:
    return workspace.config("imported", name)


def portable(workspace: Workspace, address: str) -> str:
    """An address as typed, in a form that holds from any folder."""
    return address if "://" in address else workspace.portable(Path(address).expanduser().resolve())


def recordable(address: str, is_public: bool) -> str:
    """What stands for an address in a record, which users commit. No rule can tell a token from a file's name."""
    is_local = "://" not in address or _THIS_COMPUTER.fullmatch(address)
    return address if is_public or is_local else WITHHELD


def refresh_advice(workspace: Workspace, roles: Roles) -> str:
    """A sentence that names the command which brings newer data for this dataset."""
    name = Path(roles.path).stem  # two datasets may share a table
    again = f"co2cast data fetch {name}"
    with suppress(UserError):  # a record that cannot be read is reported by the command that needs it
        is_stored = workspace.root / roles.path == workspace.table(name)
        record = is_stored and Record.of(workspace, name)
        if record:
            urls = {key: file.url for key, file in record.files(None).items()} | record.urls
            own = [url for url in urls.values() if "://" not in url and url != WITHHELD]
            if record.source and record.urls.keys() - record.files(None).keys():
                return f"For the publisher's latest data, run `{again} source={record.source}`."
            if own and not record.source:
                return f"For newer data, update {listing(dict.fromkeys(own), 3)} and run `{again}`."
            return f"For newer data, run `{again}`."
        if is_stored and unrecorded_source(roles):
            return f"For newer data, run `{again}`."
    newer = "" if name == "starter" else f", or import a newer file with `co2cast data add {roles.name} FILE`"
    return f"For a current table, run `co2cast data fetch` (CO2 by fuel; add source=edgar for sectors){newer}."
