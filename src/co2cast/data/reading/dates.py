"""Dates as the years, quarters or months that they stand for."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise

from co2cast.data.reading.periods import MONTHS, quarter_of
from co2cast.data.reading.years import MONTH_NUMBERS, Time, match_date
from co2cast.errors import UserError

_DAYS_BETWEEN_YEARS = 200  # dates this far apart are yearly, however a financial year's end drifts
_DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_MINUTE = timedelta(minutes=1)
_ZONE_STEP = 15 * _MINUTE  # time zones differ by whole quarters of an hour
_NOON = 12 * _HOUR
_EARLIEST_MIDNIGHT = 10 * _HOUR  # in UTC: no time zone is more than 14 hours ahead
_IN_UTC = re.compile(r"(?i)(z|utc|gmt|\+00(:?00)?)$")


def unread_frequency(name: str, evidence: str) -> UserError:
    return UserError(
        f"{name} holds daily, weekly or half-yearly data ({evidence}), and co2cast reads years, quarters and months. "
        "Download one of those, or sum or average it by month first."
    )


def read_dates(name: str, texts: list[str], are_periods: bool) -> dict[str, Time]:
    """A date stands for the year, quarter or month that it lies in, as the spacing of the dates shows.

    Where a header says that the dates `are_periods`, each is taken for its month, however far apart they are.
    """
    readings = [_local_days(name, texts, days) for days in _readings(name, texts)]
    are_far_apart = all(gap >= _DAYS_BETWEEN_YEARS for gap in _days_between(readings[0]))
    if are_far_apart and not are_periods:
        return {text: Time(day.year) for text, day in zip(texts, readings[0], strict=True)}
    regular = readings if are_far_apart else [days for days in readings if _months_apart(days) in (1, 3)]
    if not regular:
        raise unread_frequency(name, f"{texts[0]!r}, {texts[1]!r}")
    if len(regular) > 1 or any(set(_days_between(days)) == {1} for days in readings):
        raise UserError(
            f"{name}: dates such as {texts[-1]!r} may have the day or the month first, so they may be daily or "
            "monthly. Write them as 2024-03-31, or months as 2024-03."
        )
    quarterly = not are_periods and len({day.month % 3 for day in regular[0]}) == 1
    return {
        text: Time(day.year, quarter_of(day.month) if quarterly else f"M{day.month:02}")
        for text, day in zip(texts, regular[0], strict=True)
    }


def _readings(name: str, texts: list[str]) -> list[tuple[date, ...]]:
    """The dates with the day first and with the month first, as far as those are valid and differ."""
    readings = []
    for swapped in (False, True):
        with suppress(ValueError):
            readings.append(tuple(_as_date(text, swapped) for text in texts))
    if not readings:
        raise UserError(
            f"{name}: the dates from {texts[0]!r} to {texts[-1]!r} are not all valid with the day first, nor with "
            "the month first. Write them as 2024-03-31."
        )
    return list(dict.fromkeys(readings))


def _as_date(text: str, swapped: bool) -> date:
    found = match_date(text)
    assert found
    month = MONTH_NUMBERS.get(found["month"].casefold()) or int(found["month"])
    day = int(found["day"])
    if swapped and "either_order" in found.groupdict():
        month, day = day, month
    return date(int(found["year"]), month, day)


def _time_of_day(text: str) -> timedelta:
    found = match_date(text)
    assert found
    clock = re.match(r"(\d\d?):?(\d\d)", found["clock"] or "")
    return timedelta(hours=int(clock[1]), minutes=int(clock[2])) if clock else timedelta()


def _local_days(name: str, texts: list[str], days: Sequence[date]) -> list[date]:
    """The days that were meant, where a change of time zone has moved a month's first or last moment out of it."""
    clocks = [_time_of_day(text) for text in texts]
    moments = list(zip(days, clocks, strict=True))
    if all(clock % _ZONE_STEP == _ZONE_STEP - _MINUTE for clock in clocks):  # the last minute of a day somewhere
        return [day - _DAY if day.day == 1 and clock < _NOON else day for day, clock in moments]

    next_midnight = [day + _DAY if clock >= _EARLIEST_MIDNIGHT and day.day > 1 else day for day, clock in moments]
    if next_midnight == list(days) or any(day.day > 1 for day in next_midnight):
        return list(days)
    has_summer_time = len(set(clocks)) == 2 and max(clocks) - min(clocks) in (_HOUR, _DAY - _HOUR)
    is_converted = all(map(_IN_UTC.search, texts)) and set(clocks) != {_NOON}
    if not (has_summer_time or is_converted):
        raise UserError(
            f"{name}: a time such as {texts[0]!r} may be the end of one month, or the start of the next in another "
            "time zone. Write the dates that are meant without a time of day, or months as 2024-03."
        )
    return next_midnight


def _months_apart(days: Sequence[date]) -> int:
    """The shortest step, or 0 unless there is one date a month and each is near its start, its middle or its end."""
    if not all(day.day in (1, 15, 16) or calendar.monthrange(day.year, day.month)[1] - day.day <= 3 for day in days):
        return 0
    months = sorted(day.year * MONTHS + day.month for day in set(days))
    return min(later - earlier for earlier, later in pairwise(months))


def _days_between(days: Sequence[date]) -> list[int]:
    return [(later - earlier).days for earlier, later in pairwise(sorted(set(days)))]
