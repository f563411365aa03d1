"""What column headers say about their columns."""

import re
import unicodedata
from enum import Enum

from co2cast.data.reading.years import MONTH

_PLACE = (
    "country|countries|country or area|country region|country territory|region|regions|entity|party|nation|"
    "economy|territory|geo|geography|geopolitical entity|geopolitical entity reporting|location|area|"
    "ref area|reference area|state|province|prefecture|county|district|municipality|city|plant|facility|site|"
    "land|län|kommun|fylke|maa|bundesland|pays|país|pais|paese|región|région|地区|省份|国家"
)


class Header(Enum):
    YEAR = (
        "(calendar |fiscal |financial |reporting |inventory |ref |reference )?years?|yr|time|time period|"
        "period|date|ref date|år|året|årtal|tid|jahr|zeit|année|annee|año|ano|anno|jaar|vuosi|rok|год|年|年份"
    )
    SHORTER_PERIOD = "months?|quarters?|månad|kvartal|monat|quartal|mois|trimestre"
    PART_OF_YEAR = f"{MONTH}|q[1-4]"
    REGION = f"({_PLACE})( names?| labels?)?"
    REGION_CODE = f"({_PLACE}) (code|id|iso)s?.*|iso ?[23]?( a[23]| alpha ?[23]| code)?"
    CODE = r"(.* )?(code|codes|id|kod|m49)( \w{1,4})?"
    VALUE = "values?|obs value|observation value|värde|wert|valeur|valor"
    UNIT = "units?|unit (of measure|measure|mult|multiplier|name)|uom|scalar factor|enhet|einheit|unité"
    MEASURE = "(indicator|series|variable|measure|element|item|subject)s?( name| label| description)?"
    BREAKDOWN = "(sub ?)?(sector|category|gas|substance|pollutant|fuel|product|flow|scenario|model)s?( name)?"
    REMARK = (
        r"(.* )?(flags?|status|notes?|footnotes?|comments?|remarks?)( description| codes?)?|last updated?|"
        "dataflow|structure( id| name)?|action|freq|frequency( of observation)?|time frequency|decimals|"
        "time format|base per|base period|domain|data source|vector|coordinate|dguid|symbol|terminated"
    )

    def fits(self, header: str) -> bool:
        return bool(re.fullmatch(self.value, words(header)))


def words(header: str) -> str:
    """`TIME_PERIOD`, `TimePeriod` and `TIME_PERIOD: Time period` all as `time period`."""
    header = unicodedata.normalize("NFKC", header[:200]).partition(": ")[0]
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", header))).casefold()


def named(headers: list[str], name: str | None) -> list[int]:
    """The positions of the column that the user named: as spelt, or else in any letter case."""
    if not name:
        return []
    exact = [column for column, header in enumerate(headers) if header == name]
    return exact or [column for column, header in enumerate(headers) if header.casefold() == name.casefold()]
