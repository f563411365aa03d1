"""The model card that a registered version carries."""

from collections.abc import Sequence

from co2cast.prediction.model import Model
from co2cast.reporting import tables
from co2cast.reporting.record import Evidence, Provenance

MOST_ROWS = 20


def model_card(model: Model, provenance: Provenance, evidence: Evidence, cautions: Sequence[str]) -> str:
    roles, rows = model.data.roles, tables.total_board(evidence.leaderboard)
    grid = [list(rows.columns), ["---"] * len(rows.columns), *rows.head(MOST_ROWS).to_numpy().tolist()]
    paragraphs = [
        f"**{model.name}** predicts {_code(roles.target)} and {len(roles.series) - 1} sector(s) for "
        f"{len(model.regions)} region(s), from {len(roles.drivers)} driver(s). "
        f"It was tested on {_code(evidence.scope)}.",
        f"{evidence.headline} {_code(evidence.test)}",
        "\n".join(f"| {' | '.join(row)} |" for row in grid),
        "Use it for yearly estimates near the years and driver values it has seen. It finds association, not cause, "
        "and knows nothing of policy to come. Its intervals hold only if the future errs like the past.",
        "\n".join(f"- {_code(caution)}" for caution in cautions),
        f"Data: {_code(provenance.data)}, from {_code(roles.source or 'an unnamed source')}. "
        f"Made by {_code(provenance.command)}.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _code(text: object) -> str:
    """Users' text is never Markdown."""
    return "`" + " ".join(str(text).replace("`", "'").split())[:300] + "`"
