"""What column headers say about their columns."""

import re
import unicodedata
from collections.abc import Collection
from enum import Enum
from fnmatch import fnmatchcase

from co2cast.data.reading.regions import folded

_PLACE = (
    "country|countries|country or area|country region|country territory|region|regions|entity|party|nation|"
    "economy|territory|geo|geography|geopolitical entity|geopolitical entity reporting|location|area|"
    "ref area|reference area|place|state|province|prefecture|county|district|municipality|city|plant|facility|site|"
    "land|län|kommun|fylke|maa|bundesland|pays|país|pais|paese|región|région|地区|省份|国家"
)


class Header(Enum):
    YEAR = (
        "(calendar |fiscal |financial |reporting |inventory |ref |reference )?years?|yr|fy|time|time period|"
        "period|date|ref date|yyyymm|year month|datum|"
        "år|året|årtal|tid|jahr|zeit|année|annee|año|ano|anno|jaar|vuosi|rok|год|年|年份"
    )
    MONTH = "(month|mo|månad|monat|mois)( name| number| no| code)?|months"
    QUARTER = "(quarter|qtr|kvartal|quartal|trimestre)( name| number| no| code| ending| ended)?|quarters"
    SHORTER_PERIOD = f"{MONTH}|{QUARTER}"
    DAY_OR_WEEK = "day|week|dag|vecka|tag|woche|jour|semaine"
    REGION = f"({_PLACE})( names?| labels?)?"
    REGION_CODE = f"({_PLACE}) (code|id|iso)s?.*|iso ?[23]?( [an][23]| alpha ?[23]| numeric| code)?|m49( code)?"
    CODE = r"(.* )?(code|codes|id|kod|m49)( \w{1,4})?"
    VALUE = "values?|obs value|observation value|värde|wert|valeur|valor"
    UNIT = "units?|unit (of measure|measure|mult|multiplier|name)|uom|scalar factor|scale|enhet|einheit|unité"
    MEASURE = "(indicator|series|variable|measure|element|item|subject)s?( name| label| description| descriptor)?"
    BREAKDOWN = "(sub ?)?(sector|category|gas|substance|pollutant|fuel|product|flow|scenario|model)s?( name)?"
    CATEGORY = "(sub ?)?(sector|category|scenario)"  # breakdowns that may be numbered, whereas `gas` may be a quantity
    REMARK = (
        r".* flag .*|(.* )?(flags?|status|notes?|footnotes?|comments?|remarks?)( description| codes?)?|last updated?|"
        "dataflow|structure( id| name)?|action|freq|frequency( of observation)?|time frequency|decimals|"
        "time format|base per|base period|domain|data source|vector|coordinate|dguid|symbol|terminated|"
        "(column|sort) order|(.* )?notations?( keys?)?|nk|"
        "(?!ref date$|.* to date$)(.+ |publication|release|submission)date|date .+|"
        "published|submitted|updated"
    )

    def fits(self, header: str) -> bool:
        if self in (Header.REGION, Header.BREAKDOWN, Header.CATEGORY):  # the scheme may follow, as in `area (ISO3)`
            header = header.partition(" (")[0]
        return bool(re.fullmatch(self.value, words(header)))


def names_time(header: str) -> bool:
    return Header.YEAR.fits(header) or Header.SHORTER_PERIOD.fits(header)


def words(header: str) -> str:
    """`TIME_PERIOD`, `TimePeriod` and `TIME_PERIOD: Time period` all as `time period`."""
    header = unicodedata.normalize("NFKC", header[:200]).partition(": ")[0]
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", header))).casefold()


def named(headers: list[str], *names: str | None) -> list[int]:
    """The positions of the columns that the user named."""
    found = [header for name in names if name for header in matching(name, headers)]
    return [column for header in dict.fromkeys(found) for column, other in enumerate(headers) if other == header]


def matching(wanted: str, names: Collection[str], wildcards: bool = False) -> list[str]:
    """The name as spelt, or else those that differ from it only in letter case or spacing."""
    if wanted in names:
        return [wanted]
    if wildcards and "*" in wanted:
        pattern = "*".join(re.sub(r"([\[?])", r"[\1]", _squeezed(piece)) for piece in wanted.split("*"))
        return [name for name in names if fnmatchcase(_squeezed(name), pattern)]
    squeezed = _squeezed(wanted)
    return [name for name in names if _squeezed(name) == squeezed]


def _squeezed(name: str) -> str:
    return folded(name).replace(" ", "")
