"""The spellings of a year, and of periods shorter than one."""

import re
from collections.abc import Iterable

from co2cast.errors import UserError

FIRST_YEAR, LAST_YEAR = 1000, 2200

_YEAR = re.compile(
    r"(?:(?i:yr|y|fy|cy|year|år|x|f)[ _]?)?(\d[,. \u00a0\u202f]?\d{3})(?:[.,]0+)?"
    r"\s*(?:\[\w+\]|\([\w. ]+\)|[*†¹²³]+|[epfr]|est\.?|prel\.?|年|년)?"
)
_SPLIT_YEAR = re.compile(r"(?:FY ?)?(\d{4})\s?[-/–]\s?(\d\d|\d{4})\*?")
MONTH = "(?:jan|feb|mar|apr|ma[yj]|jun|jul|aug|sep|o[ck]t|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
_DAY_AND_MONTH = rf"\d\d?[-/.]\d\d?|\d\d?[-. ]+{MONTH}|{MONTH}\.? \d\d?"
_DATE = re.compile(
    rf"(?:(\d{{4}})[-/.]\d\d?[-/.]\d\d?|(?:{_DAY_AND_MONTH})[-/., ]+(\d{{4}}))(?:[ T][\d:.+Z-]+)?", re.IGNORECASE
)
_PART = rf"(?:[QKSH][1-4]|[MW]\d\d?|{MONTH}\.?)"
_PERIOD = re.compile(
    rf"\d{{4}}[-/ _]?{_PART}|{_PART}[-/ _]?\d{{4}}|{MONTH}-\d\d|\d{{4}}[-/](?:0?[1-9]|1[0-2])|\d\d?/\d{{4}}"
    r"|(?:19|20)\d\d(?:0[1-9]|1[0-2])",
    re.IGNORECASE,
)
_YEAR_IN_TEXT = re.compile(r"(?<![\d.])(?:1[789]|2[01])\d\d(?!\d)")


def parse_year(text: str) -> int | None:
    """2019, YR2019, 2019 [YR2019], 2019*, 2019/20 (its first year) and dates."""
    if plain := _YEAR.fullmatch(text):
        year = int(re.sub(r"\D", "", plain[1]))
    elif (split := _SPLIT_YEAR.fullmatch(text)) and str(int(split[1]) + 1).endswith(split[2]):
        year = int(split[1])
    elif date := _DATE.fullmatch(text):
        year = int(date[1] or date[2])
    else:
        return None
    return year if FIRST_YEAR <= year <= LAST_YEAR else None


def is_time(text: str) -> bool:
    return parse_year(text) is not None or bool(_PERIOD.fullmatch(text))


def split_header(text: str) -> tuple[str, int] | None:
    """`Brutto 1996` as ("Brutto", 1996), and a bare year as ("", 1996)."""
    if year := parse_year(text):
        return "", year
    found = _YEAR_IN_TEXT.findall(text)
    if len(found) != 1 or not re.search(r"[^\W\d]", text):
        return None
    rest = re.sub(rf"[\s_]*(?:\({found[0]}\)|\[{found[0]}\]|{found[0]})[\s_]*", " ", text)
    return rest.strip(" -.,:"), int(found[0])


def refuse_shorter_periods(name: str, texts: Iterable[str]) -> None:
    dates: dict[int | None, str] = {}
    for text in texts:
        year = parse_year(text)
        second_date = _DATE.fullmatch(text) and dates.setdefault(year, text) != text
        if second_date or (year is None and _PERIOD.fullmatch(text)):
            raise not_yearly(name, repr(text))


def not_yearly(name: str, evidence: str) -> UserError:
    return UserError(
        f"{name} holds monthly, quarterly or daily data ({evidence}), and co2cast works on years. "
        "Download the annual table, or sum or average it by year first."
    )
