"""The spellings of a year, of its months and quarters, and of a date, each cell on its own."""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from co2cast.data.reading.periods import PERIODS, quarter_of

FIRST_YEAR = 1000
LAST_YEAR = 2200


class Time(NamedTuple):
    year: int
    period: str = ""  # one of periods.PERIODS, or blank for the whole year


class YearKind(Enum):
    PLAIN = auto()  # 2021
    SPLIT = auto()  # 2021-22
    FISCAL = auto()  # FY2022, which begins in 2021 in some countries and in 2022 in others


_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
)
MONTH_NUMBERS = {
    name[:letters]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for letters in range(3, len(name) + 1)
}
_MONTH = f"(?:{'|'.join(MONTH_NUMBERS)})"
_WHOLE_YEAR = re.compile(r"m13|total|annual( total| average)?|(full |whole )?year( total)?|yearly")
_QUARTER_WORD = r"(?:q|k|t|kv|qtr|quarter|kvartal|quartal|trimestre)\.?"
_QUARTER = re.compile(rf"{_QUARTER_WORD} ?([1-4])|([1-4])(?:st|nd|rd|th|er|e|\.)? ?{_QUARTER_WORD}")
_QUARTER_NAMES = {
    name: f"Q{number}"
    for number, name in enumerate(("first quarter", "second quarter", "third quarter", "fourth quarter"), 1)
}
# In `Q1 (Apr-Jun)`, the months decide.
_QUARTER_BY_MONTHS = re.compile(rf"(?:q[1-4] ?)?\(?({_MONTH}) ?(?:[-–]|to) ?({_MONTH})\)?|({_MONTH}) (?:quarter|qtr)")
_STATUS = r"(?:[epr]|provisional|preliminary|revised|estimated?|(?:prov|prel|est)\.?)"
_NOTES = re.compile(rf"(?: ?(?:\[\w+\]|\[notes? [\w ,]+\]|\({_STATUS}\)|[*†])| {_STATUS}){{1,4}}$", re.IGNORECASE)
_LONGEST_TIME = 80  # characters
_MOST_WORDS_IN_A_TIME = 4

_YEAR = re.compile(
    r"(?:(?i:yr|y|fy|cy|year|år|x|f)[ _]?)?(\d[,. \u00a0\u202f]?\d{3})(?:[.,]0+)?"
    r"\s*(?:\([\w. ]+\)|[*†¹²³]+|[epfr]|est\.?|prel\.?|年|년)?"
)
_SPLIT_YEAR = re.compile(r"(?:FY ?)?(\d{4}) ?[-/–] ?(\d\d|\d{4})", re.IGNORECASE)
_YEAR_IN_TEXT = re.compile(r"(?<![\d.])(?:1[789]|2[01])\d\d(?!\d)")
_YEAR_AND_PERIOD = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<period>\d\d?)",
        r"(?P<year>\d{4})[-/, _]*(?P<period>.*[a-z].*)",
        r"(?P<period>.*[a-z].*?)[-/, _]*(?P<year>\d{4})",
        r"(?P<period>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<year>(?:19|20)\d\d)(?P<period>\d\d)(?:\.0)?",
        rf"(?P<period>{_MONTH}|q[1-4])-(?P<year>\d\d)",  # as spreadsheets save months
    )
]
_DATES = [
    re.compile(rf"{pattern}(?:[ T](?P<clock>[\d:.+Z-]+(?: ?(?:UTC|GMT))?))?", re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-2]\d|3[01])",
        r"(?P<day>\d\d?)(?P<either_order>[-/.])(?P<month>\d\d?)[-/., ]+(?P<year>\d{4})",
        rf"(?P<day>\d\d?)[-. ]+(?P<month>{_MONTH})[-/., ]+(?P<year>\d{{4}})",
        rf"(?P<month>{_MONTH})\.? (?P<day>\d\d?)[-/., ]+(?P<year>\d{{4}})",
    )
]
WEEK_OR_HALF = re.compile(r"\d{4}[-/ _]?(?:W\d\d?|[SH][12])|(?:W\d\d?|[SH][12])[-/ _]?\d{4}", re.IGNORECASE)


def parse_year(text: str) -> int | None:
    """2019, YR2019, 2019 [YR2019], 2019*, 2019/20 (its first year) and dates."""
    text = _without_notes(text)
    if plain := _YEAR.fullmatch(text):
        year = int(re.sub(r"\D", "", plain[1]))
    elif first := _first_of_split_year(text):
        year = first
    elif date := match_date(text):
        year = int(date["year"])
    else:
        return None
    return year if FIRST_YEAR <= year <= LAST_YEAR else None


def _without_notes(text: str) -> str:
    """The text on one line, without the marks that follow a time, such as `[provisional]` and `*`."""
    if len(text) > _LONGEST_TIME:
        return ""
    return _NOTES.sub("", " ".join(text.split()))


def _first_of_split_year(text: str) -> int | None:
    split = _SPLIT_YEAR.fullmatch(_without_notes(text))
    if split and str(int(split[1]) + 1).endswith(split[2]):
        return int(split[1])
    return None


def year_kind(texts: Collection[str], header: str = "") -> YearKind:
    """How these years are counted, as their spelling or their header says."""
    are_split = [bool(_first_of_split_year(text)) for text in texts]
    if all(are_split):
        return YearKind.SPLIT
    is_called_fiscal = any(re.match(r"(?i)fy|fiscal|financial", text) for text in (header, *texts))
    return YearKind.FISCAL if is_called_fiscal or any(are_split) else YearKind.PLAIN


def match_date(text: str) -> re.Match[str] | None:
    text = _without_notes(text)
    return next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)


def parse_period(text: str, numbered: str = "") -> str | None:
    """`Mar` as M03 and `2nd quarter` as Q2; blank for `Annual` and month 13. `numbered` is M or Q for bare numbers."""
    text = _without_notes(text)
    if re.fullmatch(r"\d\d?(\.0)?", text):
        text = numbered + text.removesuffix(".0")
    text = text.casefold().rstrip(".")
    if not numbered and re.fullmatch(r"[mkt]\d", text):  # likelier to be a kind of money, a model or a tier
        return None
    if text in MONTH_NUMBERS:
        return f"M{MONTH_NUMBERS[text]:02}"
    if month := re.fullmatch(r"m(0?[1-9]|1[0-2])", text):
        return f"M{int(month[1]):02}"
    if _WHOLE_YEAR.fullmatch(text):
        return ""
    return _parse_quarter(text)


def _parse_quarter(text: str) -> str | None:
    if numbered := _QUARTER.fullmatch(text):
        return f"Q{numbered[1] or numbered[2]}"
    if named := _QUARTER_BY_MONTHS.fullmatch(text):
        last = MONTH_NUMBERS[named[2] or named[3]]
        quarter = quarter_of(last)
        is_three_months = not named[1] or MONTH_NUMBERS[named[1]] == last - 2
        return quarter if is_three_months and PERIODS[quarter] == last else None
    return _QUARTER_NAMES.get(text)


def parse_year_and_period(text: str) -> Time | None:
    """2024-03, 2024M03, 202403, Mar 2024, Mar-24, 2024-Q1 and 2024 1st quarter."""
    text = _without_notes(text)
    for found in filter(None, (pattern.fullmatch(text) for pattern in _YEAR_AND_PERIOD)):
        year = int(found["year"])
        period = parse_period(found["period"], "M")
        if len(found["year"]) == 2:
            year += 1900 if year >= 50 else 2000
        # `Total 2019` is a series' name and a year.
        if (period or found["period"].endswith("13")) and period is not None and FIRST_YEAR <= year <= LAST_YEAR:
            return Time(year, period)
    return None


def is_time(text: str) -> bool:
    return bool(parse_year(text) or parse_year_and_period(text) or WEEK_OR_HALF.fullmatch(text))


def split_header(text: str) -> tuple[str, str] | None:
    """A header's name, if it has one, and its time as written: `Brutto` and `1996`, or `petrol` and `2019-20`."""
    if is_time(text):
        return "", text
    years = _YEAR_IN_TEXT.findall(text)
    if not years or not re.search(r"[^\W\d]", text):
        return None
    time = next(filter(_is_more_than_a_year, _ends(text)), None)
    if time is None and len(years) > 1:
        return None
    time = time or years[0]
    written = re.escape(time)
    name = re.sub(rf"[\s_]*(?:\({written}\)|\[{written}\]|{written})[\s_]*", " ", text)
    return name.strip(" -–.,:"), time


def _ends(text: str) -> list[str]:
    """The first few words of the text, and the last few. The longest come first."""
    spans = [word.span() for word in re.finditer(r"[^\s_]+", text)]
    ends = []
    for count in range(min(len(spans) - 1, _MOST_WORDS_IN_A_TIME), 0, -1):
        ends.append(text[: spans[count - 1][1]].rstrip(",:"))
        ends.append(re.sub(r"^\((.*)\)$", r"\1", text[spans[-count][0] :]))
    return ends


def _is_more_than_a_year(text: str) -> bool:
    return bool(_first_of_split_year(text) or parse_year_and_period(text))
