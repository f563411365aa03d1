"""The model card that a registered version carries."""

from collections.abc import Sequence

from co2cast.errors import counted
from co2cast.prediction.model import Model
from co2cast.reporting import markdown
from co2cast.reporting.record import Provenance
from co2cast.reporting.summary import Summary

MOST_ROWS = 20
LONGEST_CAUTION = 300
USE = (
    "Use it for yearly estimates near the years and driver values it has seen. It finds association, not cause, "
    "and knows nothing of policy to come. Its intervals hold only if the future errs like the past."
)


def model_card(model: Model, provenance: Provenance, summary: Summary, cautions: Sequence[str]) -> list[str]:
    """Blocks of Markdown, the most needed first."""
    data = model.data
    roles = model.data.roles
    sectors = f" and {counted(len(data.shown) - 1, 'sector')}" if len(data.shown) > 1 else ""
    what = (
        f"{model.name} predicts {roles.label(data.total)}{sectors} for {counted(len(model.fitted.regions), 'region')}, "
        f"from {counted(len(roles.drivers), 'driver')} and emissions to {data.last_year}."
    )
    origin = [
        f"Table: {provenance.data}",
        f"Source: {roles.source or 'not named'}",
        f"co2cast {provenance.co2cast}, seed {provenance.seed}, commit {provenance.commit[:10] or 'none'}",
        f"Tuned on years to {model.tuned_through}" if model.tuned_through else "Not tuned",
    ]
    return [
        markdown.text(what),
        *summary_blocks(summary),
        f"**Use**\n\n{USE}",
        f"**Origin**\n\n{markdown.points(origin)}\n- Made by {markdown.code(provenance.command)}",
        f"**Cautions**\n\n{markdown.points(line[:LONGEST_CAUTION] for line in cautions)}" if cautions else "",
    ]


def summary_blocks(summary: Summary) -> list[str]:
    """The terminal's closing summary, as Markdown."""
    blocks = [markdown.points(summary.sentences)]
    for title, test in summary.tests.items():
        table = markdown.table(test.table.head(MOST_ROWS))
        blocks.append(f"**{markdown.text(title)}**\n\n{table}\n\n{markdown.text(test.reported.test)}")
    return blocks
