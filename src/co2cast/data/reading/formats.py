"""Bytes to grids of cells. The format is told by content, since downloads are often misnamed."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from co2cast.data.reading.datamapper import is_datamapper, read_datamapper
from co2cast.data.reading.delimited import read_delimited
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.limits import LIMITS, check_size
from co2cast.errors import UserError

Sheets = dict[str, Callable[[], Grid]]

_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"}
_ABOUT_THE_DATA = re.compile(r"(?i)metadata|^(structure|struktur)$")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def sheets_in(name: str, data: bytes, encoding: str | None) -> Sheets:
    """The places in a file that may hold the table, likeliest first, each loaded on demand."""
    if data.startswith(_GZIP):
        with _unless_damaged(name, "gzip file"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LIMITS["bytes when unpacked"] + 1)
        check_size(name, len(data), "bytes when unpacked")
    return _document_sheets(name, data, encoding) or _archive_sheets(name, data, encoding)


@contextmanager
def _unless_damaged(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (UserError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # each library has its own errors, and a Rust panic is not an Exception
        raise UserError(
            f"{name} is not a readable {kind} ({error}). It may be damaged, cut short or protected by a "
            "password: download it again, or save it as CSV."
        ) from error


def _document_sheets(name: str, data: bytes, encoding: str | None) -> Sheets:
    """Empty for a zip of other files."""
    if data.startswith(_PARQUET):
        return {"": partial(_read_parquet, name, data)}
    if is_datamapper(data):
        return {"": partial(read_datamapper, name, data)}
    if data.startswith(_ZIP):
        with _unless_damaged(name, "zip file or workbook"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(name, sum(member.file_size for member in archive.infolist()), "bytes when unpacked")
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                return {}
            _check_sheet_extents(name, archive)
    elif not data.startswith(_XLS):
        return {"": partial(read_delimited, name, data, encoding)}
    return _workbook_sheets(name, data)


def _archive_sheets(name: str, data: bytes, encoding: str | None) -> Sheets:
    archive = zipfile.ZipFile(io.BytesIO(data))
    sheets: Sheets = {}

    def load(member: zipfile.ZipInfo) -> bytes:
        with _unless_damaged(name, "zip file"), archive.open(member) as file:
            return file.read(member.file_size)

    for member in sorted(archive.infolist(), key=lambda m: (bool(_ABOUT_THE_DATA.search(m.filename)), -m.file_size)):
        path = PurePosixPath(member.filename)
        if path.suffix.lower() in _DATA_SUFFIXES and not path.name.startswith("."):
            for sheet, grid in _document_sheets(f"{name}/{path}", load(member), encoding).items():
                sheets[f"{path}/{sheet}".rstrip("/")] = grid
    if not sheets:
        raise UserError(f"{name} holds no CSV, Excel or Parquet file. Unpack it and name the data file.")
    return sheets


def _check_sheet_extents(name: str, workbook: zipfile.ZipFile) -> None:
    """Calamine allocates a sheet's whole rectangle, so one far-off cell could abort the process."""
    for part in workbook.infolist():
        if part.filename.startswith("xl/worksheets/"):
            with workbook.open(part) as file:
                xml = file.read(part.file_size)
            height = 0
            last = (0, b"")
            for cell in _FILLED_CELL.finditer(xml):
                height = max(height, int(cell[2]))
                last = max(last, (len(cell[1]), cell[1]))
            width = 0
            for letter in last[1]:  # a column's name is a number in base 26, with A as 1
                width = 26 * width + letter - ord("@")
            check_size(name, height * width, "cells", "Delete stray cells, or save the one sheet as CSV.")


def _workbook_sheets(name: str, data: bytes) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with _unless_damaged(name, "workbook"):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(title: str) -> Grid:
        with _unless_damaged(name, "workbook"):
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            check_size(name, (last_row + 1) * (last_column + 1), "cells")
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        cells = [cell for row in rows for cell in row]
        texts = pa.array([_as_text(cell) for cell in cells], pa.large_string())
        stored = np.array([isinstance(cell, float) for cell in cells], bool)
        return Grid(name, texts, last_column + 1, sheet=title, stored=stored)

    likeliest_first = sorted(
        workbook.sheets_metadata,
        key=lambda sheet: (sheet.visible != SheetVisibleEnum.Visible, bool(_ABOUT_THE_DATA.search(sheet.name))),
    )
    return {sheet.name: partial(load, sheet.name) for sheet in likeliest_first}


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(getattr(cell, "value", cell))  # an error cell's value is its text, such as #DIV/0!


def _read_parquet(name: str, data: bytes) -> Grid:
    import pyarrow.parquet as pq

    with _unless_damaged(name, "Parquet file"):
        metadata = pq.read_metadata(pa.BufferReader(data))
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        check_size(name, metadata.num_rows * metadata.num_columns, "cells")
        check_size(name, sum(group.total_byte_size for group in groups), "bytes when unpacked")
        # Texts stay dictionaries until measured: one long text may be repeated on every row.
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=metadata.schema.names).read()
        texts = [chunk for column in table for chunk in column.chunks if pa.types.is_dictionary(chunk.type)]
        sizes = [pc.sum(pc.binary_length(text.dictionary).take(text.indices)).as_py() or 0 for text in texts]
        check_size(name, sum(sizes), "bytes when unpacked")
        by_column = []
        for title, column in zip(table.column_names, table.columns, strict=True):
            title = "" if title.startswith("__index_level_") else title
            by_column += [pa.array([title], pa.large_string()), *column.cast(pa.large_string()).chunks]
        by_row = np.arange((table.num_rows + 1) * table.num_columns).reshape(table.num_columns, -1).T.ravel()
        cells = pa.concat_arrays(by_column).take(by_row).fill_null("")
    numeric = [pa.types.is_floating(kind) or pa.types.is_decimal(kind) for kind in table.schema.types]
    return Grid(name, cells, table.num_columns, stored=np.tile(numeric, table.num_rows + 1))
