"""A country's name or code, in any usual form, to its ISO 3166 three-letter code."""

import gettext
import re
import unicodedata
from functools import cache

_LANGUAGES = ("sv", "de", "fr", "es")
_FILLERS = {"the", "of", "and", "republic", "rep", "people", "peoples", "s", "sar", "rb", "pdr", "country"}
_ABBREVIATIONS = {"st": "saint", "dem": "democratic", "dr": "democratic", "fed": "federated", "sts": "states"}
# A footnote's number, or what the country takes in, as in `France (including Monaco)`.
_REMARK = re.compile(r"(?<=[a-z])\d$|(?i:\((until|from|formerly) .*\)|[ (](including|includes|incl\.?) .*)")
# What statistical publishers write, and ISO 3166 does not.
_OTHER_NAMES = {
    "BES": ["Bonaire"],
    "BRN": ["Brunei"],
    "CHE": ["Switzerland and Liechtenstein"],
    "CHN": ["China mainland"],
    "CIV": ["Ivory Coast"],
    "COD": ["Congo Kinshasa"],
    "COG": ["Congo Brazzaville"],
    "CPV": ["Cape Verde"],
    "ESP": ["Spain and Andorra"],
    "FLK": ["Falkland Islands"],
    "FRA": ["France and Monaco"],
    "FRO": ["Faeroe Islands", "Faroes"],
    "FSM": ["Micronesia"],
    "GBR": ["UK", "Great Britain"],
    "GRC": ["EL"],
    "HKG": ["Hong Kong China"],
    "ISR": ["Israel and Palestine, State of"],
    "ITA": ["Italy, San Marino and the Holy See"],
    "LAO": ["Lao"],
    "MAC": ["Macau", "Macao China", "Macau China"],
    "MKD": ["Macedonia"],
    "MMR": ["Burma", "Myanmar/Burma"],
    "PSE": ["Palestine", "West Bank and Gaza", "WBG"],
    "RUS": ["Russia"],
    "SDN": ["Sudan and South Sudan"],
    "SHN": ["Saint Helena"],
    "SWZ": ["Swaziland"],
    "SXM": ["Sint Maarten"],
    "TLS": ["East Timor"],
    "TUR": ["Turkey"],
    "TWN": ["Chinese Taipei"],
    "VAT": ["Vatican", "Holy See"],
    "VIR": ["United States Virgin Islands"],
    "XKX": ["Kosovo", "XK", "XKX", "XKK", "KOS", "UVK", "OWID_KOS"],
    "CHI": ["Channel Islands", "CHI"],
}


def country_code(name: str) -> str | None:
    """Whole names only: `New Mexico` and `Asia (excl. China)` are no countries."""
    return _codes().get(_key(_REMARK.sub("", name[:200])))


def is_loose_name(name: str) -> bool:
    """Whether only publishers' usage makes this a country's name. `Micronesia` is a part of Oceania too."""
    return bool(_REMARK.search(name[:200])) or _key(name) in _other_keys()


def country_name(code: str) -> str | None:
    import pycountry

    country = pycountry.countries.get(alpha_3=code)
    return getattr(country, "common_name", country.name) if country else None


def _key(name: str) -> tuple[str, ...]:
    """The words that matter, in any order: `Korea, Rep.` is `Republic of Korea`."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = re.findall(r"[^\W_]+", re.sub(r"\b(\w)\.", r"\1", letters.casefold()))
    if len(words) == 1:  # ST is a code here, not a saint
        return tuple(words)
    return tuple(sorted(_ABBREVIATIONS.get(word, word) for word in words if word not in _FILLERS))


@cache
def _codes() -> dict[tuple[str, ...], str]:
    import pycountry

    spellings = [(former.alpha_3, former.alpha_3) for former in pycountry.historic_countries]
    current = [
        (name, country.alpha_3) for country in pycountry.countries for field, name in country if field.endswith("name")
    ]
    for language in _LANGUAGES:
        translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language]).gettext
        spellings += [(translate(name), code) for name, code in current]
    spellings += current  # later spellings win
    spellings += [(code, c.alpha_3) for c in pycountry.countries for code in (c.alpha_2, c.alpha_3)]
    return {_key(name): code for name, code in spellings} | _other_keys()


@cache
def _other_keys() -> dict[tuple[str, ...], str]:
    return {_key(name): code for code, names in _OTHER_NAMES.items() for name in names}
