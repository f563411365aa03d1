"""Which names mean the same place, and which are sums of places."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from co2cast.data.reading.countries import country_code, country_name, is_loose_name

_TOTAL = re.compile(
    r"^(grand |sub ?)?totals?\b|\btotalt?$|^(sum|summa|all|world|global|riket|hela riket|"
    r"insgesamt|gesamt|national|nationwide|"
    r"all (regions|states|countries|cities|plants|provinces|areas)|全国|合计)$"
)
_GROUP = re.compile(
    r"\b(world|totals?|(?<!south )africa|americas?|asia|europe|european|oceania|pacific|middle east|"
    r"caribbean|eurasia|(eu|ea|g) ?\d+|eu|euro|eurozone|efta|eea|oecd|opec|asean|brics|cis|iea|ida|ibrd|"
    r"annex|income|countries|"
    r"economies|small (island developing )?states|dividend|fragile|not classified|international|bunkers?|"
    r"aviation|shipping|other|rest of|excl|excluding|gcp|ei|eia|ember|shift|statistical difference|"
    r"hemisphere|regions|developed|developing|(?<=\()(sub)?region)\b"
)


def folded(name: str) -> str:
    """Equal for spellings that differ in case, spacing, Unicode form, typography or a closing . or *."""
    text = unicodedata.normalize("NFKC", name).casefold().translate(str.maketrans("’‘–—", "''--"))
    return " ".join(text.split()).rstrip(".*") or text


class RegionIndex:
    """Finds a place among fixed spellings, with no more work than the name needs."""

    def __init__(self, regions: Sequence[str]) -> None:
        self._exact = dict.fromkeys(regions)
        self._folded = {folded(region).replace(" ", ""): region for region in reversed(regions)}
        self._countries: dict[str | None, str] | None = None

    def by_spelling(self, name: str) -> str | None:
        return name if name in self._exact else self._folded.get(folded(name).replace(" ", ""))

    def find(self, name: str) -> str | None:
        if (spelling := self.by_spelling(name)) is not None or not self._exact:
            return spelling
        if self._countries is None:
            likeliest_first = sorted(self._exact, key=is_loose_name)
            self._countries = {_identity(region): region for region in reversed(likeliest_first)}
        return self._countries.get(identity) if (identity := _identity(name)) else None


def match_region(name: str, regions: Sequence[str]) -> str | None:
    """The spelling in `regions` that means the same place as `name`."""
    return RegionIndex(list(regions)).find(name)


def names_by_code(codes: dict[str, str], are_countries: bool) -> dict[str, str]:
    """The usual name of each region whose own is no known country's, but whose three-letter code is."""
    uses = Counter(codes.values())
    coded = {name: code for name, code in codes.items() if re.fullmatch("[A-Z]{3}", code) and uses[code] == 1}
    # A plant or a city may have its country's code beside it, and is not that country.
    if not (are_countries or any(country_code(name) == code for name, code in coded.items())):
        return {}
    usual = {name: country_name(code) for name, code in coded.items() if country_code(name) is None}
    return {name: country for name, country in usual.items() if country and country not in codes}


def mostly_countries(names: Sequence[str]) -> bool:
    names = [name for name in names if name and not _GROUP.search(folded(name))]
    sample = names[:: len(names) // 50 + 1]
    # These are series' names or words: `ind` is likelier to be industry than India, and `Mt` is not Malta.
    plausible = [name for name in sample if not re.search(r"[\d_]|^[A-Za-z]?[a-z]{,2}$", name)]
    enough = 0.6 * len(sample)
    return len(plausible) > enough and sum(country_code(name) is not None for name in plausible) > enough


def find_aggregates(regions: Sequence[str]) -> list[str]:
    if len(regions) < 2:
        return []
    totals = {region for region in regions if _TOTAL.search(folded(region))}
    parts = [region for region in regions if region not in totals]
    groups = {region for region in parts if _GROUP.search(folded(region).replace("_", " "))}
    codes = {region for region in parts if re.fullmatch(r"[A-Z]{3}|OWID_[A-Z]{3}", region)}
    if 2 * len(codes) > len(parts):  # among such codes, longer ones are groups: EARTH, ANNEXI
        codes |= {region for region in parts if re.fullmatch(r"[A-Z\d]{4,}", region)}
    listed = {folded(region) for region in parts}
    groups |= {
        region for region in parts if {folded(region)} != set(re.split(", | and | & ", folded(region))) <= listed
    }
    groups = {region for region in groups | codes if country_code(region) is None}
    if groups and mostly_countries([region.upper() for region in parts if region not in groups]):
        totals |= groups
    return [region for region in regions if region in totals]


def _identity(name: str) -> str | None:
    if folded(name) in ("world", "wld", "owid_wrl", "weoworld", "total world", "global total", "earth"):
        return "WLD"
    if re.match(r"(eu|european union)[- (]*27", folded(name)):
        return "EU27"
    return country_code(name)
