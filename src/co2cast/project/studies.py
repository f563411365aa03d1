"""A search's finished trials, kept in Optuna's database. Nothing unfinished is ever written."""

import hashlib
import json
from dataclasses import asdict
from urllib.parse import quote

import optuna
from optuna.study import StudyDirection
from optuna.trial import TrialState, create_trial
from sqlalchemy.exc import SQLAlchemyError

from co2cast.errors import UserError, listing, redacted, require_format
from co2cast.project.workspace import Workspace
from co2cast.search.settings import SearchSettings
from co2cast.search.trial import Objective, Outcome

FORMAT = 1


def identity(objective: Objective, settings: SearchSettings, table: str) -> dict[str, str]:
    """A digest of each thing that a trial's outcome depends on. `table` is the whole table's fingerprint."""
    roles = objective.dataset.roles.model_dump(include={"sums", "activities", "influences"})
    parts = {
        "data": [table, objective.dataset.tasks, objective.dataset.roles.drivers, roles],
        "model": objective.space.model,
        "space": {key: value.model_dump(exclude_defaults=True) for key, value in objective.space.dimensions.items()},
        "eval": [objective.split.model_dump(), objective.dataset.last_year],
        "seed": objective.seed,
        "search": [settings.sampler, settings.round_size, settings.prune],
    }
    return {key: digest(value) for key, value in parts.items()}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


class Study:
    def __init__(
        self, workspace: Workspace, storage: str | None, name: str, objective: Objective, identity: dict[str, str]
    ) -> None:
        self.name, self.objective = name, objective
        address = storage or f"sqlite:///{quote(str(workspace.study_database))}"
        try:
            with workspace.lock("the study database"):
                if not storage and not workspace.study_database.exists():
                    with workspace.replacing(workspace.study_database) as draft:
                        optuna.storages.RDBStorage(f"sqlite:///{quote(str(draft))}").engine.dispose()
                direction = StudyDirection.MAXIMIZE if objective.metric == "r2" else StudyDirection.MINIMIZE
                self.study = optuna.create_study(
                    storage=address, study_name=name, direction=direction, load_if_exists=True
                )
        except (SQLAlchemyError, ImportError, optuna.exceptions.StorageInternalError) as error:
            cause = str(getattr(error, "orig", None) or error).splitlines()[0]
            raise UserError(
                redacted(f"Cannot open the study database {address}: {cause}. Check search.storage, or move it away.")
            ) from None
        if "co2cast" not in self.study.user_attrs and not self.study.trials:
            self.study.set_user_attr("co2cast", {"format": FORMAT, "identity": identity})
        stored = self.study.user_attrs.get("co2cast", {"format": FORMAT, "identity": {}})
        require_format(f"Study {name!r}", stored["format"], FORMAT)
        if changed := [key for key in identity if stored["identity"].get(key) != identity[key]]:
            raise UserError(
                f"Study {name!r} was made with other settings of: {listing(changed)}. "
                "Choose another search.name, or leave it out."
            )

    def outcomes(self) -> list[Outcome]:
        trials = self.study.get_trials(deepcopy=False)
        if any(trial.user_attrs.get("number") != trial.number for trial in trials):
            raise UserError(
                f"Study {self.name!r} was written to by something else meanwhile. Choose another search.name."
            )
        return [Outcome(**json.loads(trial.user_attrs["outcome"])) for trial in trials]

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
