"""`reproduce`: a paper's tables and figures, ours beside the published ones."""

from importlib import import_module

import pandas as pd

from co2cast.errors import UserError, listing
from co2cast.project import layers
from co2cast.project.settings import Settings
from co2cast.reporting.page import Page
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job


def reproduce(settings: Settings) -> Finished:
    job = Job("reproduce", settings)
    paper = settings.paper
    if paper is None:
        raise UserError(
            f"Name a paper, as in paper=sweden. There are: {listing(layers.options(job.workspace, 'paper'))}."
        )
    if job.dataset.reported.sum() != 1:
        raise UserError("A reproduction is about one region. Choose it with data.region=.")
    job.describe()
    with job.run(f"reproduce {paper['name']}") as run:
        page = Page(run.results, f"Reproducing {paper['citation']}", "")
        claims, metrics = import_module(f"co2cast.papers.{paper['name']}").reproduce(job, run, page, paper)
        verdicts = pd.DataFrame(
            [(claim.text, "holds" if claim.holds else "does not hold", claim.evidence) for claim in claims],
            columns=["The paper's claim", "Here it", "Evidence"],
        )
        page.lead = f"{sum(claim.holds for claim in claims)} of the {len(claims)} claims tested here hold."
        findings = page.blocks
        page.blocks = []
        page.table(verdicts)
        page.blocks += findings
        page.heading("Sources and versions")
        page.text(f"Data: {settings.data.source} Table: {job.version}. Seed {settings.seed}.")
        page.points(job.cautions)
        page.command(job.command_line)
        page.write()
        run.results.write_table("claims", verdicts)
        run.results.write_json("metrics", metrics)
        run.log({"paper": paper["name"]}, metrics)
    terminal.table(page.lead, verdicts)
    terminal.say("", f"Page: {job.location(run.id, 'report.html')}")
    return Finished(run.id, metrics, tables={"claims": verdicts})
