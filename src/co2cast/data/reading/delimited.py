"""Delimited text to a grid of cells."""

import csv
import io
import re
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from co2cast.data.reading.grid import Grid
from co2cast.data.reading.limits import check_size
from co2cast.errors import UserError

# Left to choose among all it knows, chardet takes short Western files for Cyrillic, DOS or HP text.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932", "cp949"),
)
_SEPARATORS = ",;\t| "
_SAMPLE_CHARACTERS = 20_000
_ROWS_AT_A_TIME = 500


def read_delimited(name: str, data: bytes, encoding: str | None) -> Grid:
    import chardet

    encoding = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise UserError(f"{name} is not a table in a known format. Save it as CSV, Excel or Parquet.")
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        sample = re.sub(r"\r\n?", "\n", _cleaned(text.read(_SAMPLE_CHARACTERS)))
        _refuse_other_text(name, sample.strip())
        separator = _separator(name, sample)
        check_size(name, data.count(separator.encode()) + data.count(b"\n"), "cells")
        text.seek(0)
        reader = csv.reader(map(_cleaned, text), delimiter=separator, skipinitialspace=True)
        batches = iter(lambda: list(islice(reader, _ROWS_AT_A_TIME)), [])
        rows = pa.concat_arrays([pa.array(batch, pa.large_list(pa.large_string())) for batch in batches])
    except UnicodeError as error:
        raise UserError(
            f"{name} is not valid {encoding} text. Name its encoding with encoding=, or save it as UTF-8."
        ) from error
    except csv.Error as error:
        raise UserError(f"{name}, line {reader.line_num}: {error}. Look above for an unclosed quote.") from error
    last = rows[-1].as_py()
    if last and re.search("[\r\n]", last[-1]) and data.count(b'"') % 2:
        raise UserError(f"{name}, row {len(rows)}: a quote is never closed. Close or remove it.")
    grid = _padded(name, rows, separator)
    if not encoding.lower().startswith(("ascii", "utf")):
        grid.notes.append(f"Read the text as {encoding}. If names look wrong, name another with encoding=.")
    return grid


def _cleaned(text: str) -> str:
    """The text without NULs and byte-order marks. Files that were joined end to end have a mark at each seam."""
    return text.replace("\0", "").replace("\ufeff", "")


def _refuse_other_text(name: str, sample: str) -> None:
    if not sample:
        raise UserError(f"{name} is empty. Download or export it again.")
    if re.match(r"<(!doctype|!--|\?xml|html|head|body|meta|table|script|div)", sample, re.IGNORECASE):
        raise UserError(f"{name} is a web page (HTML or XML), not a table. Use the link to the CSV or Excel file.")
    if re.match(r'\{\s*"|\[\s*[{[]', sample):
        raise UserError(f"{name} is JSON, not a table. Download it as CSV, Excel or Parquet.")


def _separator(name: str, sample: str) -> str:
    if sample.startswith(("region,year", "source,origin,")):  # co2cast's own tables are never left to a guess
        return ","
    import clevercsv

    # Prose would mislead the library, so it sees only the lines with figures, and the header above them.
    lines = sample.splitlines(keepends=True)
    rows = [line for line, following in pairwise([*lines, ""]) if re.search(r"\d", line + following)]
    # Eurostat's `A,GHG,SE<tab>1` is a sound table by either separator, and the library would take the comma.
    has_tabs = 2 * sum("\t" in row.strip() for row in rows) > len(rows)
    dialect = clevercsv.Detector().detect("".join(rows), delimiters="\t" if has_tabs else _SEPARATORS)
    if dialect is None:
        raise UserError(f"{name}: cannot tell what separates its columns. Save it as Excel, or as CSV with commas.")
    return dialect.delimiter or ","  # a single column has no separator


def _padded(name: str, rows: pa.LargeListArray, separator: str) -> Grid:
    lengths = pc.list_value_length(rows).to_numpy()
    width = max(int(lengths.max()), 1)
    check_size(name, width, "columns")
    check_size(name, width * len(rows), "cells")
    cells = rows.flatten()
    if (lengths < width).any():
        positions = rows.offsets.to_numpy()[:-1, None] + np.arange(width)
        padding = np.arange(width) >= lengths[:, None]
        cells = cells.take(pa.array(positions.ravel(), mask=padding.ravel())).fill_null("")
    return Grid(name, cells, width, separator=separator, lengths=lengths)
