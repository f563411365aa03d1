"""Which series of each file are wanted, under what name, and whether by year or by period."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from co2cast.data.reading.periods import MONTHS, PERIODS, in_quarters, periods_like
from co2cast.data.reading.shapes import Observations, Slot
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.vocabulary import matching
from co2cast.errors import UserError, listing, unknown


@dataclass(frozen=True)
class Wanted:
    file: Observations
    slots: list[Slot]  # the file's, as renamed
    periods: dict[str, list[str]]  # of each sub-annual series: all months, or all quarters
    yearly: set[str]  # the series that get a column of years
    indicators: set[str]  # and those that get a column for each period

    def wants(self, slot: Slot) -> bool:
        if not slot.period:
            return slot.series in self.yearly
        is_kept = slot.series in self.yearly or slot.series in self.indicators
        return is_kept and slot.period in self.periods.get(slot.series, ())


def wanted_in(files: list[Observations]) -> list[Wanted]:
    choices = [_choice(file) for file in files]
    _require(choices, "series", lambda o: dict(o.rename), lambda c: {slot.series for slot in c.file.slots})
    _require(choices, "series", lambda o: o.series, lambda c: {slot.series for slot in c.slots})
    _require(choices, "label column", lambda o: o.label_names, lambda c: c.file.label_headers)
    _require(choices, "monthly or quarterly series", lambda o: o.indicators, lambda c: c.periods, wildcards=True)
    _require_periods_for_annual(choices)
    taken = {name for choice in choices for name in choice.yearly | choice.indicators}
    for choice in choices:
        _account_for_periods_left_out(choice, taken)
    return choices


def _choice(file: Observations) -> Wanted:
    options = file.options
    slots = _with_stored_periods(_with_quarters(file, _renamed(file)), options)
    # A file of several frequencies has a place for each series at each, mostly empty.
    with_values = {slot.series for slot, filled in zip(slots, file.filled, strict=True) if filled}
    is_mixed = any(slot.period for slot in file.slots)
    found = [
        slot
        for slot, filled in zip(slots, file.filled, strict=True)
        if filled or not is_mixed or (slot.period and slot.series not in with_values)
    ]
    months_last = sorted((slot for slot in found if slot.period), key=lambda slot: slot.period.startswith("M"))
    periods = {slot.series: periods_like(slot.period) for slot in months_last}
    yearly = {slot.series for slot in found if options.annual or not slot.period}
    if options.series:
        yearly = {name for wanted in options.series for name in matching(wanted, yearly)}
    return Wanted(file, slots, periods, yearly, _indicators(periods, options))


def _indicators(series: Collection[str], options: ReadOptions) -> set[str]:
    return {name for wanted in options.indicators for name in matching(wanted, series, wildcards=True)}


def _renamed(file: Observations) -> list[Slot]:
    names = {slot.series for slot in file.slots}
    renamed = {name: new for old, new in file.options.rename for name in matching(old, names)}
    taken = {renamed.get(name, name) for name in names}
    freed = {}
    for name in sorted(taken & {"region", "year"}):
        freed[name] = f"{name} (series)"
        while freed[name] in taken:
            freed[name] += "_"
        file.grid.notes.append(f"Renamed the series {name!r} to {freed[name]!r}.")
    renamed = freed | {old: freed.get(new, new) for old, new in renamed.items()}
    return [slot._replace(series=renamed.get(slot.series, slot.series)) for slot in file.slots]


def _with_quarters(file: Observations, slots: list[Slot]) -> list[Slot]:
    """A series with a value every third month, for a year or more, is quarterly. Its quarters are named by a month."""
    months = defaultdict(set)
    for slot, filled in zip(slots, file.filled, strict=True):
        if filled and slot.period.startswith("M"):
            months[slot.series].add(PERIODS[slot.period])
    likely = {name for name, found in months.items() if len(found) == 4 and len({month % 3 for month in found}) == 1}
    if not likely:
        return slots

    is_likely = np.array([slot.series in likely and slot.period.startswith("M") for slot in slots]) & file.filled
    cells = file.block.has_value(file.grid) & is_likely[file.slot]
    positions = np.broadcast_to(file.slot, cells.shape)[cells]
    years = np.broadcast_to(file.block.year, cells.shape)[cells]
    listed = pd.DataFrame(slots).iloc[positions]
    times = listed["period"].map(PERIODS) + MONTHS * years
    times_by_series = times.groupby(listed["series"].to_numpy())
    steps = times_by_series.agg(lambda own: np.median(np.diff(np.unique(own))))
    quarterly = set(steps.index[steps == 3])
    return [
        slot._replace(period=in_quarters(slot.period)) if is_month and slot.series in quarterly else slot
        for slot, is_month in zip(slots, is_likely, strict=True)
    ]


def _with_stored_periods(slots: list[Slot], options: ReadOptions) -> list[Slot]:
    """A column called `coal M03` is a series like any other, until the options ask for coal's periods."""
    pattern = re.compile(rf"(.+)[ _]({'|'.join(PERIODS)})", re.IGNORECASE | re.DOTALL)
    parts = {slot.series: found for slot in slots if not slot.period and (found := pattern.fullmatch(slot.series))}
    counts = Counter(found[1] for found in parts.values())
    indicators = _indicators(counts, options)
    split = {}
    for name, found in parts.items():
        series = found[1]
        period = found[2].upper()
        if series in indicators or (options.annual and counts[series] == len(periods_like(period))):
            split[name] = series, period
    return [Slot(*split[slot.series], slot.term) if slot.series in split else slot for slot in slots]


def _require(
    choices: list[Wanted],
    kind: str,
    asked: Callable[[ReadOptions], Iterable[str]],
    offered: Callable[[Wanted], Collection[str]],
    wildcards: bool = False,
) -> None:
    """Each name in the options must be in at least one of the files that it was given for."""
    offers = [(choice.file, offered(choice)) for choice in choices]
    for name in dict.fromkeys(name for choice in choices for name in asked(choice.file.options)):
        concerned = [(file, names) for file, names in offers if name in asked(file.options)]
        valid = {offer for _, names in concerned for offer in names}
        if not matching(name, valid, wildcards) and not (wildcards and name == "*"):  # all that there are may be none
            problem = unknown(kind, name, sorted(valid)) if valid else f"There is no {kind}, so none is {name!r}."
            raise UserError(f"{listing(file.grid.name for file, _ in concerned)}: {problem}")


def _require_periods_for_annual(choices: list[Wanted]) -> None:
    asked = [choice for choice in choices if choice.file.options.annual]
    if asked and not any(choice.periods for choice in asked):
        raise UserError(
            f"{listing(choice.file.grid.name for choice in asked)}: found no months or quarters for annual= to make "
            "years of. Leave that option out, or write the periods as 2024-03 or 2024-Q1."
        )


def _account_for_periods_left_out(choice: Wanted, taken: set[str]) -> None:
    grid = choice.file.grid
    options = choice.file.options
    left_out = [name for name in choice.periods if name not in choice.indicators]
    if not left_out or options.annual:
        return
    remedy = "Keep the periods with indicators=, or make years of them with annual=sum or annual=mean."
    has_years = any(filled and not slot.period for slot, filled in zip(choice.slots, choice.file.filled, strict=True))
    asked_for = [name for wanted in options.series for name in matching(wanted, set(left_out) - taken)]
    if asked_for or not (has_years or choice.indicators):
        raise UserError(f"{grid.name} holds monthly or quarterly series ({listing(asked_for or left_out)}). {remedy}")
    grid.notes.append(f"Left out the months or quarters of {listing(left_out)}. {remedy}")
