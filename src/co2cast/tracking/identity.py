"""What a registered name means, for good: one dataset, region and target."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields

from mlflow.exceptions import MlflowException

from co2cast.data.reading import match_region
from co2cast.data.roles import Roles
from co2cast.migrations.registry import first_identity
from co2cast.tracking.records import ModelRecord
from co2cast.tracking.runs import safe_key
from co2cast.tracking.store import Store


@dataclass(frozen=True)
class Identity:
    """Its fields are also the registered model's tags."""

    dataset: str
    region: str
    target: str

    @classmethod
    def of(cls, roles: Roles) -> "Identity":
        """A table without regions is about its place, whether or not that is named."""
        whole = roles.region.casefold() == "all" or (roles.place and match_region(roles.region, [roles.place]))
        return cls(roles.name, "all" if whole else roles.region, roles.target or "")

    def __str__(self) -> str:
        return f"{self.target} of {'all regions' if self.region == 'all' else self.region} in {self.dataset}"

    def means(self, other: "Identity") -> bool:
        """However the region is spelt."""
        same_table = (self.dataset, self.target) == (other.dataset, other.target)
        return same_table and match_region(self.region, [other.region]) is not None

    def names(self, default: "Identity") -> Iterator[str]:
        """The names that a new model may take, best first: suffixes say what is not the dataset's default."""
        region = _suffix(self.region)
        target = _suffix(self.target)
        unusual = [] if match_region(self.region, [default.region]) else [region]
        unusual += [] if self.target == default.target else [target]
        for suffixes in (unusual, [region], [region, target]):
            if len(suffixes) >= len(unusual):
                yield "-".join([self.dataset, *suffixes])
        yield f"{self.dataset}-{region}-{target}-{_digest(repr(self))}"

    def tags(self) -> dict[str, str]:
        return asdict(self)


def identities(store: Store, roles: Roles) -> dict[str, Identity | None]:
    """Every registered name, with what it means if it is a model of this dataset."""
    return {model.name: _identity(store, model, roles) for model in store.models()}


def _identity(store: Store, model: ModelRecord, roles: Roles) -> Identity | None:
    if not model.name.startswith(roles.name):
        return None
    try:
        tags = first_identity(model.tags, _runs_params(store, model))
    except MlflowException:
        return None
    if tags.get("dataset") != roles.name or not all(each.name in tags for each in fields(Identity)):
        return None
    return Identity.of(roles.model_copy(update={"region": tags["region"], "target": tags["target"]}))


def _runs_params(store: Store, model: ModelRecord) -> Iterator[dict[str, str]]:
    """Not looked up until they are asked for."""
    yield from (store.params(version.run_id) for version in store.versions(model.name) if version.run_id)


def _suffix(text: str) -> str:
    """Readable, and different for different texts."""
    plain = safe_key(text)[:40]
    return plain if re.fullmatch(r"[A-Za-z0-9_ ]{1,40}", text) else f"{plain}_{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]
