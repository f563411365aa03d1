"""The keys that each command uses. One that is typed after any other command is refused, not ignored."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from co2cast.errors import UserError, listing

# A key stands for itself and all below it; one that ends in ! for itself alone.
EVERYWHERE = ("workers", "device", "trusted", "hydra")
WHICH_MODEL = ("data!", "data.name", "data.region", "data.target")
# Roles that a fitted model takes from today's config.
DESCRIPTIVE = ("title", "source", "labels", "iamc_variables", "groups", "policy", "breaks")
STORED = (*WHICH_MODEL, "from", "version")
TESTING = ("data", "model", "eval", "seed", "out", "from", "version", "tuned_through")
OUTLOOK = ("scenario", "scenarios", "until", "projections")
AHEAD = (*STORED, *OUTLOOK, "out", "data.path", "data.units", *(f"data.{role}" for role in DESCRIPTIVE))
KEYS = {
    "sweep": (*TESTING, *OUTLOOK, "baselines", "space", "search"),
    "train": (*TESTING, *OUTLOOK, "baselines"),
    "compare": (*TESTING, "baselines", "models", "nested", "space", "search"),
    "explain": (*TESTING, "explain"),
    "forecast": AHEAD,
    "report": AHEAD,
    "nowcast": tuple(key for key in AHEAD if key not in OUTLOOK),
    "score": ("data", "out"),
    "backcast": (*AHEAD, "policy", "levers", "probability"),
    "reproduce": ("paper", "data", "model", "space", "eval", "search", "explain", "seed", "baselines", "out"),
    "runs": ("data!",),
    "ui": ("host", "port"),
    "promote": (*STORED, "data.path", "eval", "seed", "baselines", "force", "reason", "out"),
    "rollback": WHICH_MODEL,
    "predict": (*STORED, "data.breaks", "out"),
    "serve": (*STORED, "data.breaks", "host", "port"),
    "validate": ("data", "model", "space", "eval", "models", "baselines", "out"),
    "data show": ("data", "out"),
}
# The library's errors name its arguments; these are the same things as keys.
GROUP_OF = dict.fromkeys(("first_year", "horizons", "months", "drivers", "folds", "metric"), "eval") | dict.fromkeys(
    ("region", "target"), "data"
)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def require_used(command: str, overrides: Sequence[str]) -> None:
    allowed = (*KEYS[command], *EVERYWHERE)
    for key in map(key_of, overrides):
        if not any(_covers(each, key) for each in allowed):
            users = [name for name, keys in KEYS.items() if any(_covers(each, key) for each in keys)]
            stored = " It works with a fitted model: choose one with from= or version=." if "from" in allowed else ""
            raise UserError(
                f"{command} does not use {key}=, which is for {listing(users) or 'no command'}."
                + (stored if key.startswith(("model", "data.")) and "model" not in allowed else "")
            )


@contextmanager
def in_keys() -> Iterator[None]:
    """Spell the arguments that the library's errors name as the keys of a command."""
    try:
        yield
    except UserError as error:
        words = re.sub(r": trusted=(\[.*?\])", r" in conf/config.yaml, as trusted: \1", str(error))
        words = re.sub(rf"(?<![\w./?&'-])({'|'.join(GROUP_OF)})=", lambda key: f"{GROUP_OF[key[1]]}.{key[0]}", words)
        raise UserError(words) from error


def _covers(allowed: str, key: str) -> bool:
    return key == allowed.rstrip("!") or key.startswith((f"{allowed}.", f"{allowed}/", f"{allowed}@"))
