"""Registered models, their versions, and the aliases challenger and champion."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from co2cast.data.reading import match_region
from co2cast.data.roles import Roles
from co2cast.errors import UserError, listing
from co2cast.tracking.packaging import FOLDER
from co2cast.tracking.records import VersionRecord
from co2cast.tracking.runs import Run, safe_key
from co2cast.tracking.store import Store

CHALLENGER, CHAMPION = "challenger", "champion"
PREDECESSORS = "co2cast.earlier_champions"  # oldest first


def model_name(roles: Roles, defaults: Roles) -> str:
    """The dataset's name, with a suffix for a region or target other than its default."""
    same_region = match_region(roles.region, [defaults.region]) or (
        defaults.region == "all" and roles.region == roles.place
    )
    suffixes = ([] if same_region else [roles.region]) + (
        [] if roles.target == defaults.target else [roles.target or ""]
    )
    return "-".join([roles.name, *map(_suffix, suffixes)])


def _suffix(text: str) -> str:
    """Readable, and different for different texts."""
    plain = safe_key(text)[:40]
    exact = re.fullmatch(r"[A-Za-z0-9_ ]{1,40}", text)
    return plain if exact else f"{plain}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Registry:
    store: Store
    name: str

    @classmethod
    def of(cls, store: Store, roles: Roles, defaults: Roles) -> "Registry":
        """The model for these roles, however the region is spelt."""
        regions = [model.tags["region"] for model in store.models() if "region" in model.tags]
        spelt = roles.model_copy(update={"region": match_region(roles.region, regions) or roles.region})
        return cls(store, model_name(spelt, defaults))

    def register(self, run: Run, region: str, card: str, lineage: Mapping[str, str]) -> int:
        """Make the run's model the challenger. Its files go first, so that no version is ever without them."""
        client = self.store.client
        run.upload()
        with self.store.workspace.lock("the registry"):
            if not self.exists():
                client.create_registered_model(self.name, {"region": region})
            version = client.create_model_version(
                self.name, f"runs:/{run.id}/{FOLDER}", run.id, dict(lineage), description=card
            )
            self.point(CHALLENGER, version)
        return int(version.version)

    def exists(self) -> bool:
        try:
            self.store.client.get_registered_model(self.name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False
        return True

    def versions(self) -> list[VersionRecord]:
        return self.store.versions(self.name)

    def alias(self, alias: str) -> ModelVersion | None:
        aliases = self.store.client.get_registered_model(self.name).aliases if self.exists() else {}
        return self.store.client.get_model_version(self.name, aliases[alias]) if alias in aliases else None

    def version(self, reference: int | str) -> ModelVersion:
        """By number or alias."""
        if not self.exists():
            others = [model.name for model in self.store.models()]
            hint = (
                f" Registered: {listing(others)}; choose with data=, data.region= and data.target=." if others else ""
            )
            raise UserError(f"No model {self.name!r} is registered yet. Make one with co2cast sweep or train.{hint}")
        if isinstance(reference, str):
            if found := self.alias(reference):
                return found
            raise UserError(f"Model {self.name!r} has no {reference} yet. Run co2cast promote, or choose a version=.")
        numbers = [version.number for version in self.versions()]
        if reference not in numbers:
            raise UserError(f"Model {self.name!r} has no version {reference}. It has: {listing(numbers, 20)}.")
        return self.store.client.get_model_version(self.name, str(reference))

    def point(self, alias: str, version: ModelVersion) -> None:
        self.store.client.set_registered_model_alias(self.name, alias, version.version)

    def record(self, version: ModelVersion, key: str, text: str) -> None:
        self.store.client.set_model_version_tag(self.name, version.version, key, text)

    def crown(self, version: ModelVersion) -> None:
        champion = self.alias(CHAMPION)
        self._enthrone(version, [*_predecessors(champion), str(champion.version)] if champion else [])

    def roll_back(self) -> tuple[ModelVersion, ModelVersion]:
        """The champion that steps down, and the one that returns."""
        champion = self.version(CHAMPION)
        if not (earlier := _predecessors(champion)):
            raise UserError(
                f"Version {champion.version} is the first champion of {self.name!r}: there is none to go back to."
            )
        previous = self.version(int(earlier[-1]))
        self.record(champion, "co2cast.rolled_back", f"to version {previous.version}")
        self._enthrone(previous, earlier[:-1])
        return champion, previous

    def _enthrone(self, version: ModelVersion, predecessors: list[str]) -> None:
        """The way back is written first, so that a kill in between loses nothing."""
        self.record(version, PREDECESSORS, json.dumps(predecessors))
        self.point(CHAMPION, version)


def _predecessors(version: ModelVersion) -> list[str]:
    return json.loads(version.tags.get(PREDECESSORS, "[]"))
