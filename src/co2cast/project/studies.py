"""A search's finished trials, kept in Optuna's database. Nothing unfinished is ever written."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import optuna
from optuna.study import StudyDirection
from optuna.trial import TrialState, create_trial
from sqlalchemy.exc import SQLAlchemyError

from co2cast.data.dataset import Dataset
from co2cast.errors import UserError, listing, require_format
from co2cast.forecasters.building import foreign_modules
from co2cast.migrations.studies import first_ingredients
from co2cast.migrations.trials import outcome_fields
from co2cast.project.code import code_digest, digest
from co2cast.project.settings import Settings
from co2cast.project.study_lock import cannot_open
from co2cast.project.workspace import Workspace, sqlite_address
from co2cast.search.loop import winner
from co2cast.search.trial import Objective, Outcome, run_trial

FORMAT = 2
ABOUT = "co2cast"  # a study's attribute: what it is made of
CODE = "co2cast.code"  # another: the code that was last seen to agree
LINKS = {"sums", "activities", "influences", "balances"}
SAME_SCORE = 1e-6


@dataclass(frozen=True)
class Plan:
    """The study that a sweep asks for."""

    objective: Objective
    given_name: str | None
    stem: str
    identities: dict[int, dict[str, str]]  # by format: a digest of each thing that a trial's outcome depends on
    code: str

    @classmethod
    def of(cls, objective: Objective, settings: Settings, dataset: Dataset, regions_in_file: Sequence[str]) -> "Plan":
        search = settings.search
        links = dataset.roles.model_dump(include=LINKS)
        ingredients = {
            "data": [dataset.fingerprint, dataset.series, dataset.driver_names, _unordered(links)],
            "model": settings.model,
            "space": {key: each.model_dump(exclude_defaults=True) for key, each in objective.space.dimensions.items()},
            # No search has months, and the key would give every earlier study another identity.
            "eval": [objective.split.model_dump(exclude={"months"}), objective.dataset.last_year],
            "seed": objective.seed,
            "search": [search.sampler, search.round_size, search.prune],
        }
        by_format = {FORMAT: ingredients, 1: first_ingredients(ingredients, dataset, regions_in_file)}
        identities = {number: {key: digest(each[key]) for key in each} for number, each in by_format.items()}
        stem = f"{dataset.roles.name}-{settings.model['name']}-{settings.eval.name}"
        return cls(objective, search.name, stem, identities, code_digest(foreign_modules(settings.model)))

    def name(self, in_format: int = FORMAT) -> str:
        return self.given_name or f"{self.stem}-{digest(self.identities[in_format])[:8]}"


class Study:
    """The planned study, carried on from an earlier one that today's code still scores alike.

    `rescored` names an earlier one that it does not.
    """

    def __init__(self, workspace: Workspace, storage: str | None, plan: Plan) -> None:
        self.plan = plan
        self.objective = plan.objective
        self.rescored: str | None = None
        address = storage or sqlite_address(workspace.study_database)
        try:
            with workspace.lock("the study database"):
                if not storage and not workspace.study_database.exists():
                    with workspace.replacing(workspace.study_database) as draft:
                        optuna.storages.RDBStorage(sqlite_address(draft)).engine.dispose()
                self._storage = optuna.storages.RDBStorage(address)
                names = optuna.get_all_study_names(self._storage)
        except (SQLAlchemyError, ImportError, RuntimeError, optuna.exceptions.StorageInternalError) as error:
            raise cannot_open(address, error) from None
        self._choose(names)

    @property
    def name(self) -> str:
        return self.study.study_name

    @property
    def key(self) -> str:
        """What its runs are tagged with."""
        return digest([self.name, self.study.user_attrs[ABOUT]["identity"]])

    def outcomes(self) -> list[Outcome]:
        trials = self.study.get_trials(deepcopy=False)
        if any(trial.user_attrs.get("number") != trial.number for trial in trials):
            raise UserError(
                f"Study {self.name!r} was written to by something else meanwhile. Choose another search.name."
            )
        return [Outcome(**outcome_fields(trial.user_attrs)) for trial in trials]

    def add(self, number: int, outcome: Outcome) -> None:
        distributions = {name: dimension.distribution for name, dimension in self.objective.space.flat.items()}
        self.study.add_trial(
            create_trial(
                state=TrialState[outcome.state],
                value=outcome.value,
                params=outcome.params,
                distributions=distributions,
                user_attrs={"number": number, "outcome": json.dumps(asdict(outcome))},
            )
        )

    def _choose(self, existing: Sequence[str]) -> None:
        plan = self.plan
        name = self.plan.name()
        restarts = [] if plan.given_name else [each for each in reversed(existing) if each.startswith(f"{name}-")]
        for earlier in dict.fromkeys([*restarts, *map(plan.name, plan.identities)]):
            if earlier in existing:
                self._open(earlier)
                if self._scores_alike():
                    return
                self.rescored = self.rescored or earlier
        if self.rescored and plan.given_name:
            raise _rescored(name, "The scoring has changed")
        self.rescored = self.rescored or next((each for each in existing if self._is_outdated(each)), None)
        self._open(f"{name}-{plan.code[:6]}" if name in existing else name)

    def _open(self, name: str) -> None:
        direction = StudyDirection.MAXIMIZE if self.objective.metric == "r2" else StudyDirection.MINIMIZE
        try:
            study = optuna.create_study(
                storage=self._storage, study_name=name, direction=direction, load_if_exists=True
            )
        except optuna.exceptions.StorageInternalError as error:
            cause = getattr(error.__cause__, "orig", error)
            raise UserError(
                f"The study database cannot store a study named {name!r}: {cause}. Choose a short search.name in "
                "plain letters, or give the database the character set utf8mb4."
            ) from None
        self.study = study
        if ABOUT not in study.user_attrs and not study.trials:
            study.set_user_attr(CODE, self.plan.code)
            study.set_user_attr(ABOUT, {"format": FORMAT, "identity": self.plan.identities[FORMAT]})
        stored = study.user_attrs.get(ABOUT, {"format": FORMAT, "identity": {}})
        require_format(f"Study {name!r}", stored["format"], FORMAT)
        wanted = self.plan.identities[stored["format"]]
        if stored["format"] < FORMAT and stored["identity"] != wanted:
            raise _rescored(name, "The scoring has changed, or the data or settings have,")
        changed = [key for key in wanted if stored["identity"].get(key) != wanted[key]]
        if changed:
            raise UserError(
                f"Study {name!r} was made with other settings of: {listing(changed)}. Its trials can still be "
                "retrained with co2cast train from=RUN. Choose another search.name, or leave it out."
            )

    def _is_outdated(self, name: str) -> bool:
        """Whether it is a study of the same dataset, model and split, in an earlier format."""
        if self.plan.given_name or not name.startswith(f"{self.plan.stem}-"):
            return False
        about = optuna.load_study(study_name=name, storage=self._storage).user_attrs.get(ABOUT, {})
        return about.get("format", FORMAT) < FORMAT

    def _scores_alike(self) -> bool:
        """If other code made the study, its first and its best trial are run again to see."""
        if self.study.user_attrs.get(CODE) == self.plan.code:
            return True
        outcomes = self.outcomes()
        complete = any(outcome.state == "COMPLETE" for outcome in outcomes)
        for number in {0, winner(self.objective, outcomes)} if complete else range(len(outcomes[:1])):
            again = run_trial(self.objective, outcomes[number].params, None)
            pairs = zip(outcomes[number].stages, again.stages, strict=False)
            alike = all(math.isclose(then[1], now[1], rel_tol=SAME_SCORE) for then, now in pairs)
            if not alike or bool(again.stages) != bool(outcomes[number].stages):
                return False
        self.study.set_user_attr(CODE, self.plan.code)
        self.rescored = None
        return True


def _rescored(name: str, what: str) -> UserError:
    return UserError(
        f"{what} since study {name!r} was made, so new trials cannot be set beside its own. Those can still be "
        "retrained with co2cast train from=RUN. Choose another search.name."
    )


def _unordered(node: Any) -> Any:
    """Roles with each list of names sorted, unless weights go with it."""
    if isinstance(node, dict):
        return node if node.get("weights") else {key: _unordered(value) for key, value in node.items()}
    if isinstance(node, tuple):
        return sorted(node) if all(isinstance(item, str) for item in node) else [_unordered(item) for item in node]
    return node
