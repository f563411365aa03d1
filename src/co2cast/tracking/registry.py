"""Registered models, their versions, and the aliases challenger and champion."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mlflow.exceptions import MlflowException

from co2cast.data.roles import Roles
from co2cast.errors import UserError, listing
from co2cast.reporting import markdown
from co2cast.tracking.identity import Identity, identities
from co2cast.tracking.packaging import FOLDER
from co2cast.tracking.records import VersionRecord
from co2cast.tracking.runs import Run
from co2cast.tracking.store import LONGEST_DESCRIPTION, Store

CHALLENGER = "challenger"
CHAMPION = "champion"
ALIASES = "The challenger is the latest version. The champion is the one that was promoted, which forecasts use."
REMEDIES = {
    CHALLENGER: "Run co2cast train, or choose a version=.",
    CHAMPION: "Run co2cast promote, with version= for any but the challenger.",
}
PREDECESSORS = "co2cast.earlier_champions"  # oldest first


@dataclass(frozen=True)
class Registry:
    """The registered model of one dataset, region and target. Until it `exists`, `name` is the one it would get."""

    store: Store
    roles: Roles
    default: Identity  # what the dataset's own config chooses
    name: str
    exists: bool
    siblings: Mapping[str, Identity]  # the dataset's models

    @classmethod
    def of(cls, store: Store, roles: Roles, default: Identity) -> "Registry":
        wanted = Identity.of(roles)
        taken = identities(store, roles)
        siblings = {name: meaning for name, meaning in taken.items() if meaning}
        matches = [name for name, meaning in siblings.items() if meaning.means(wanted)]
        # After the config is edited, suffixes still say how a model differs from the one with the plain name.
        usual = list(wanted.names(siblings.get(roles.name, default)))
        free = [name for name in usual if name not in taken]
        if matches:
            name = next((name for name in usual if name in matches), matches[0])
        elif free:
            name = free[0]
        else:
            raise UserError(f"Other programs' models have the names {listing(usual)}. Give the dataset another name.")
        return cls(store, roles, default, name, bool(matches), siblings)

    @property
    def identity(self) -> Identity:
        return Identity.of(self.roles)

    def nearest(self) -> "Registry":
        """This model or, if there is none, one of the same total that may have learned from its region too."""
        alike = {name: each for name, each in self.siblings.items() if each.target == self.roles.target}
        general = [name for name in alike if name == self.roles.name]
        general += [name for name in alike if alike[name].region == "all"]
        if self.exists or not general:
            return self
        roles = self.roles.model_copy(update={"region": alike[general[0]].region})
        return replace(self, roles=roles, name=general[0], exists=True)

    def register(self, run: Run, card: Sequence[str], tags: Mapping[str, str]) -> VersionRecord:
        """Make the run's model the challenger. Its files go first, so that no version is ever without them."""
        run.upload()
        with self.store.workspace.lock("the registry"):
            registry = self._created()
            source = f"runs:/{run.id}/{FOLDER}"
            version = self.store.client.create_model_version(
                registry.name, source, run.id, dict(tags), description=markdown.document(card, LONGEST_DESCRIPTION)
            )
            registry.point(CHALLENGER, VersionRecord.of(version))
        return VersionRecord.of(version)

    def versions(self) -> list[VersionRecord]:
        return self.store.versions(self.name) if self.exists else []

    def alias(self, alias: str) -> VersionRecord | None:
        aliases = self.store.client.get_registered_model(self.name).aliases if self.exists else {}
        return (
            VersionRecord.of(self.store.client.get_model_version(self.name, aliases[alias]))
            if alias in aliases
            else None
        )

    def version(self, reference: int | str) -> VersionRecord:
        """By number or alias."""
        if not self.exists:
            others = [f"{name} ({self.siblings[name]})" if name in self.siblings else name for name in self._names()]
            hint = (
                f" Registered: {listing(others)}; choose with data=, data.region= and data.target=." if others else ""
            )
            raise UserError(
                f"No model {self.name!r}, of {self.identity}, is registered yet. "
                f"Make one with co2cast sweep or train.{hint}"
            )
        if isinstance(reference, str):
            found = self.alias(reference)
            if found:
                return found
            raise UserError(f"Model {self.name!r} has no {reference} yet, or it was deleted. {REMEDIES[reference]}")
        versions = {version.number: version for version in self.versions()}
        if reference not in versions:
            raise UserError(f"Model {self.name!r} has no version {reference}. It has: {listing(versions, 20)}.")
        return versions[reference]

    def point(self, alias: str, version: VersionRecord) -> None:
        self.store.client.set_registered_model_alias(self.name, alias, str(version.number))

    def record(self, version: VersionRecord, key: str, text: str) -> None:
        self.store.client.set_model_version_tag(self.name, str(version.number), key, text[:5000])

    def promote(self, version: VersionRecord) -> None:
        champion = self.alias(CHAMPION)
        self._make_champion(version, [*_predecessors(champion), str(champion.number)] if champion else [])

    def roll_back(self) -> tuple[VersionRecord, VersionRecord]:
        """The champion that steps down, and the one that returns."""
        champion = self.version(CHAMPION)
        others = {version.number: version for version in self.versions() if version.number != champion.number}
        earlier = _predecessors(champion)
        while earlier:
            previous = others.get(int(earlier.pop()))
            if previous and self._can_return(previous):
                self.record(champion, "co2cast.rolled_back", f"to version {previous.number}")
                self._make_champion(previous, earlier)
                return champion, previous
        raise UserError(
            f"Version {champion.number} is the first champion of {self.name!r} that is still kept: there is none to "
            "go back to. Choose another with co2cast promote version=NUMBER."
        )

    def _can_return(self, version: VersionRecord) -> bool:
        """Whether its run is still kept, and it predicts what the name means. The run's params say what it predicts."""
        try:
            params = self.store.params(version.run_id)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False
        stored = {key: params.get(f"data.{key}", getattr(self.roles, key)) for key in ("name", "region", "target")}
        return Identity.of(self.roles.model_copy(update=stored)).means(self.identity)

    def _names(self) -> list[str]:
        """The dataset's own first."""
        return list(dict.fromkeys([*self.siblings, *(model.name for model in self.store.models())]))

    def _created(self) -> "Registry":
        """Looked up afresh, since others may have registered models while this one was trained."""
        registry = Registry.of(self.store, self.roles, self.default)
        about = markdown.text(f"Predicts {self.identity}. {ALIASES}")
        if not registry.exists:
            try:
                self.store.client.create_registered_model(registry.name, self.identity.tags(), about)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
                return self._created()
        elif not self.store.client.get_registered_model(registry.name).description:
            self.store.client.update_registered_model(registry.name, about)
        return replace(registry, exists=True)

    def _make_champion(self, version: VersionRecord, predecessors: list[str]) -> None:
        """The way back is written first, so that a kill in between loses nothing."""
        self.record(version, PREDECESSORS, json.dumps(predecessors))
        self.point(CHAMPION, version)


def _predecessors(version: VersionRecord) -> list[str]:
    return json.loads(version.tags.get(PREDECESSORS, "[]"))
