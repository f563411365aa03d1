"""From a frame of regions, years and drivers to rows to predict. Each value is used as given, or refused."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.frames import with_index_as_columns
from co2cast.data.loading import find_region, with_headers_as_in, with_sums
from co2cast.data.reading.labels import Label, region_label
from co2cast.data.reading.periods import period_columns
from co2cast.data.reading.regions import RegionIndex, mostly_countries
from co2cast.data.reading.vocabulary import Header, named
from co2cast.data.rows import Rows
from co2cast.errors import UserError, about, listing
from co2cast.scenarios.plausible import require_plausible

FURTHEST_YEARS = 100
MAX_ROWS = 2_000_000  # in one request
CODE_LENGTH = 3  # of an ISO code, at most
MOST_NAMES = 5_000  # of a column's different texts; plenty to tell whether they are regions
NO_TEXT = "-"  # for an empty column. The importer would pass it over, but an empty column of regions must be refused
PLACE_HEADERS = (Header.REGION, Header.REGION_CODE)


def rows_of(frame: pd.DataFrame, dataset: Dataset, regions: Sequence[str]) -> tuple[Rows, np.ndarray]:
    """The rows, and which of their drivers are given. An empty one takes its last known value.

    `regions` are those that may be asked for.
    """
    roles = dataset.roles
    frame = _tidied(frame, dataset)
    if not 0 < len(frame) <= MAX_ROWS:
        raise UserError(f"Give between 1 and {MAX_ROWS:,} rows to predict, not {len(frame):,}.")
    if frame.columns.has_duplicates:
        raise UserError(f"There are two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    region = _regions(frame, dataset, regions)
    year_column = _year_column(frame, dataset)
    if year_column in frame and hasattr(frame[year_column], "dt"):
        frame = frame.assign(**{year_column: frame[year_column].dt.year})
    if _month_columns(frame, dataset):  # then drivers are optional, and a year may be written with its month
        frame = frame.assign(**{name: np.nan for name in roles.drivers if name not in frame})
        if year_column in frame and not pd.api.types.is_numeric_dtype(frame[year_column]):
            frame = frame.assign(**{year_column: frame[year_column].astype(str).str.extract(r"((?:19|2[01])\d\d)")[0]})
    terms = {name for rule in roles.sums if rule.total in roles.drivers and rule.total not in frame for name in rule.of}
    numbers = {name: _numbers(frame[name]) for name in frame if name in (*roles.drivers, *terms, year_column)}
    given = with_sums(pd.DataFrame(numbers), roles)
    missing = [name for name in (year_column, *roles.drivers) if name not in given]
    if missing:
        raise UserError(f"The rows to predict are missing inputs {missing}.")
    year = numbers[year_column]
    first = dataset.years[0]
    last = dataset.last_year + FURTHEST_YEARS
    wrong = ~((year >= first) & (year <= last) & (year % 1 == 0))
    if wrong.any():
        raise UserError(f"Column {year_column!r}: {year[wrong][0]:g} is not a year from {first} to {last}.")
    rows = dataset.rows(region, year.astype(int))
    drivers = given[list(dataset.driver_names)].fillna(dict.fromkeys(roles.empty_is_zero, 0.0)).to_numpy(np.float64)
    np.copyto(rows.drivers, drivers, where=np.isfinite(drivers))
    require_plausible(dataset, rows, np.isfinite(drivers))
    return rows, np.isfinite(drivers)


def months_in(frame: pd.DataFrame, dataset: Dataset, regions: Sequence[str]) -> pd.DataFrame | None:
    """What a request says of the indicators, if anything, with its regions as the table spells them."""
    frame = _tidied(frame, dataset)
    columns = _month_columns(frame, dataset)
    if not columns:
        return None
    periods = [name for name in frame if name == _year_column(frame, dataset) or Header.SHORTER_PERIOD.fits(name)]
    values = pd.DataFrame({name: _numbers(frame[name]) for name in columns}, frame.index)
    if values.isna().all(axis=None):
        return None
    places = pd.Series(dataset.names(_regions(frame, dataset, regions)), frame.index, name="region")
    return pd.concat([places, frame[periods], values], axis=1).reset_index(drop=True)


def without_drivers(frame: pd.DataFrame, dataset: Dataset) -> np.ndarray:
    """(rows,): those of a request with months that give no driver. Theirs follow, as in a forecast."""
    frame = _tidied(frame, dataset)
    given = frame[[name for name in dataset.driver_names if name in frame]].notna().any(axis=1).to_numpy()
    return ~given & bool(_month_columns(frame, dataset))


def _tidied(frame: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    return with_headers_as_in(with_index_as_columns(frame).rename(columns=str), dataset.roles)


def _month_columns(frame: pd.DataFrame, dataset: Dataset) -> list[str]:
    """An indicator's own name heads months, unless a yearly column has that name too and the rows are years."""
    yearly = () if any(map(Header.SHORTER_PERIOD.fits, frame)) else (*dataset.driver_names, *dataset.series)
    long = [name for name in dataset.indicators if name in frame and name not in yearly]
    return long + [column for name in dataset.indicators for column in period_columns(name, frame.columns)]


def _regions(frame: pd.DataFrame, dataset: Dataset, regions: Sequence[str]) -> np.ndarray:
    """The columns that name regions must agree. With none, the reported region is meant."""
    columns = _region_columns(frame, dataset)
    if not columns:
        if dataset.only_region is None:
            header = dataset.roles.region_column or "region"
            raise UserError(f"The rows have no {header!r} column, and this model covers several regions. Add one.")
        return np.full(len(frame), dataset.regions.index(dataset.only_region))
    first, *rest = (_region_numbers(frame[name], dataset, regions) for name in columns)
    if any((other != first).any() for other in rest):
        raise UserError(f"The columns {listing(map(repr, columns))} name different regions. Keep one.")
    return first


def _region_columns(frame: pd.DataFrame, dataset: Dataset) -> list[str]:
    """The column that the importer would take for the regions, and any other that has as good a claim."""
    usual_header = dataset.roles.region_column
    labels = [_label(frame[name]) for name in frame if name not in (*dataset.roles.drivers, *dataset.series)]
    chosen = region_label(labels, usual_header)
    texts = [label for label in labels if not pd.api.types.is_numeric_dtype(frame[label.header])]
    others = [label for label in texts if label is not chosen]
    if chosen is None:  # the importer knows countries, but not the provinces or plants that a model may be of
        return [label.header for label in others if _holds_regions(label, dataset)]
    if chosen.says(*PLACE_HEADERS) or named([chosen.header], usual_header):
        others = [label for label in others if label.says(*PLACE_HEADERS)]
    return [chosen.header, *(label.header for label in others if _holds_regions(label, dataset))]


def _label(column: pd.Series) -> Label:
    """A column's different texts, as the importer sees them. One number is enough to show a column of numbers."""
    cells = column.dropna()
    if pd.api.types.is_numeric_dtype(cells):
        cells = cells.head(1)
    texts = list(cells.astype(str).unique()[:MOST_NAMES]) or [NO_TEXT]
    return Label(str(column.name), np.arange(len(texts)), texts)


def _holds_regions(label: Label, dataset: Dataset) -> bool:
    """The model's own, or countries that it does not know."""
    if label.says(Header.UNIT, Header.REMARK):
        return False
    index = RegionIndex(dataset.regions)
    # NO is Norway, but "no" is a word, and "Mt" is not Malta.
    names = [text for text in label.texts if len(text) > CODE_LENGTH or text.isupper() or text in dataset.regions]
    known = [name for name in names if index.find(name)]
    return 2 * len(known) >= len(label.texts) or mostly_countries(names)


def _region_numbers(column: pd.Series, dataset: Dataset, regions: Sequence[str]) -> np.ndarray:
    if column.isna().any():
        raise UserError(f"Column {column.name!r} names no region in row {column.isna().to_numpy().argmax() + 1}.")
    codes, names = pd.factorize(column)
    index = RegionIndex(regions)
    numbers = {name: number for number, name in enumerate(dataset.regions)}
    with about(f"Column {column.name!r}"):
        return np.array([numbers[index.find(str(name)) or find_region(str(name), regions)] for name in names])[codes]


def _year_column(frame: pd.DataFrame, dataset: Dataset) -> str:
    headers = [name for name in frame if name not in dataset.driver_names]
    positions = named(headers, dataset.roles.year_column) or named(headers, "year")
    if positions:
        return headers[positions[0]]
    return next(filter(Header.YEAR.fits, headers), dataset.roles.year_column)


def _numbers(column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    wrong = column.notna().to_numpy() & ~np.isfinite(numbers)
    if column.dtype.kind not in "fiu":  # pandas would take true for 1, and a date for its nanoseconds
        wrong |= [not isinstance(cell, str | int | float | np.number) or isinstance(cell, bool) for cell in column]
        wrong &= column.notna().to_numpy()
    if wrong.any():
        raise UserError(f"Column {column.name!r}: {column[wrong].tolist()[0]!r} is not a finite number.")
    return numbers
