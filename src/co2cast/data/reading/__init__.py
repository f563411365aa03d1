"""Files as analysts download them in, one tidy table out. The rules are in docs/importing.md.

A source becomes bytes (`fetching`), grids of cells (`formats`), a located table (`layout`) and cells that
know their region, time and series (`shapes`). The wanted ones (`choosing`) are read as numbers (`cells`), added up
where that was asked for (`sums`, `totals`), and set beside those of the other files (`joining`).
"""

from collections.abc import Sequence
from pathlib import Path

from co2cast.data.reading.formats import Sheets
from co2cast.data.reading.joining import join
from co2cast.data.reading.layout import Layout, find_layout
from co2cast.data.reading.opening import Opener
from co2cast.data.reading.regions import match_region
from co2cast.data.reading.shapes import observe
from co2cast.data.reading.table import ReadOptions, Source, Table
from co2cast.errors import UserError, listing

__all__ = ["ReadOptions", "Source", "Table", "match_region", "read_table", "read_tables"]

_DEFAULTS = ReadOptions()


def read_table(source: str | Path | Source, options: ReadOptions = _DEFAULTS) -> Table:
    """Read a path or an http(s) URL."""
    return read_tables([source], options)


def read_tables(
    sources: Sequence[str | Path | Source], options: ReadOptions = _DEFAULTS, opener: Opener | None = None
) -> Table:
    """Read several sources and join them on region and year, keeping the first spelling of each region."""
    if not sources:
        raise UserError("There is no file to read. Name at least one path or URL.")
    opener = opener or Opener()
    files = []
    offers = []
    try:
        for given in sources:
            source = given if isinstance(given, Source) else Source(given)
            address = str(source.address)
            own = source.among(options)
            name = opener.name(address)
            sheets = opener.sheets(address, own)
            sheet, layout = _first_table(name, sheets, own)
            if others := listing((other for other in sheets if other != sheet), 20):
                layout.grid.notes.append(f"Not read: {others}. Choose another with sheet=.")
                offers.append(f"{name} also holds {others}: choose one with sheet=.")
            files.append(observe(layout, own))
        return join(files, options)
    except UserError as error:
        if not offers:
            raise
        raise UserError(" ".join([str(error), *offers])) from None


def _first_table(name: str, sheets: Sheets, options: ReadOptions) -> tuple[str, Layout]:
    for sheet, load in sheets.items():
        if layout := find_layout(load(), options.year_column):
            return sheet, layout
    where = f" in any of {listing(sheets)}" if len(sheets) > 1 else ""
    raise UserError(
        f"{name}: found no rows of yearly data{where}. A table needs a header and, below it, rows with "
        "a column of years, quarters or months (name it with year_column=), or those as column headers."
    )
