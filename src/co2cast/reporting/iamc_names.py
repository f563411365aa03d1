"""Variables and units as the IAMC spells them, in its repository IAMconsortium/common-definitions."""

import re

from co2cast.data.dataset import Dataset
from co2cast.data.roles import Roles

CO2 = "CO2"
KYOTO = "Kyoto Gases"
F_GASES = "F-Gases"
EQUIVALENT = "CO2-equiv"
# A name is of the first species whose pattern it has. The patterns are for lower case.
SPECIES = {
    CO2: r"\b(fossil co2|co2 only|only co2)\b",
    KYOTO: r"\b(ghgs?|greenhouse|kyoto|non.?co2)\b",
    "CH4": r"\b(ch4|methane)\b",
    "N2O": r"\b(n2o|nitrous oxide)\b",
    F_GASES: r"\b(f.gas(es)?|fluorinated)\b",
}
# A name with no other words means all of a species, and not one of its sectors.
OF_THE_WHOLE = {
    "total", "all", "emissions", "emission", "territorial", "of", "in", "only", "co2", "ghg", "ghgs", "greenhouse",
    "kyoto", "gases", "ch4", "methane", "n2o", "nitrous", "oxide", "f", "fluorinated", "mt", "kt", "gt", "t",
}  # fmt: skip
MASSES = {
    "Gt": r"Gt|Pg|(?i:(billions?( of)? |bn |giga)(metric )?ton(ne)?s?)",
    "Mt": r"Mt|MT|mt|Tg|MMT|(?i:(millions?( of)? |mio\.? |mega)(metric )?(ton(ne)?s?|t))",
    "kt": r"[kK]t|Gg|(?i:(thousands?( of)? |1,?000 |kilo|k)(metric )?(ton(ne)?s?|t))",
    "t": r"t|Mg|(?i:(metric )?ton(ne)?s?)",
}
_EQUIVALENTS = re.compile(r"(?i)CO2[ _-]?(equivalents?|equiv|eqv?|e)(?![a-z])\.?")
_YEARLY = re.compile(r"(?i)\s*(/\s*|\bper |\ba |\beach )(annum|year|yr|y|a)\b\.?|\s+(p\.? ?a\b\.?|(yr|a)\^?(-1|⁻¹))")
_MASS_OF = re.compile(rf"(?P<mass>[GMk]?t)(?: (?P<gas>{CO2}|{EQUIVALENT}))?")


def variables_of(dataset: Dataset) -> dict[str, str]:
    """Each series' place in the hierarchy. No two share one, whatever their labels.

    Unless the roles name its variable, a part lies below the total, and any other series under `Memo`.
    """
    roles = dataset.roles
    given = {entry.column: entry.variable for entry in roles.iamc_variables if entry.column in dataset.series}
    variables: dict[str, str] = {}
    for number, series in enumerate(dataset.series):
        if series in given:
            variables[series] = given[series]
            continue
        if number == 0:
            variable = _variable_of_the_total(roles, series)
        else:
            parent = variables[dataset.total] if number in dataset.parts else "Memo"
            variable = f"{parent}|{_level(roles.label(series))}"
        while variable in (*variables.values(), *given.values()):
            variable += f" ({_level(series)})"
        variables[series] = variable
    return variables


def unit_of(dataset: Dataset, series: str, variable: str) -> str:
    """A year's worth, on the table's own scale. Parts are in their total's unit."""
    is_part = dataset.series.index(series) in dataset.parts
    unit = _standard(dataset.roles.unit(dataset.total if is_part else series))
    if not unit:
        return "unknown"
    amount = _MASS_OF.fullmatch(unit)
    levels = variable.split("|")
    species = levels[1] if len(levels) > 1 and levels[0].endswith("Emissions") else None
    if amount and species == CO2:  # a tonne of CO2 is its own equivalent
        unit = f"{amount['mass']} {CO2}"
    elif amount and species in (KYOTO, F_GASES):
        unit = f"{amount['mass']} {EQUIVALENT}"
    return f"{unit}/yr"


def _variable_of_the_total(roles: Roles, total: str) -> str:
    """The IAMC variable of the total.

    The species is taken from the total's names, and only failing that from its unit, since publishers give CO2 in CO2
    equivalents too. A total that may be just one sector is placed below its species, under its label.
    """
    label = roles.label(total)
    unit = _standard(roles.unit(total))
    told = [_species_in(name) for name in (label, total, roles.title)]
    in_equivalents = any(_EQUIVALENTS.search(_with_formula(text)) for text in (unit, label, total))
    if any(told):
        species = next(filter(None, told))
    elif in_equivalents:
        species = CO2 if "fossil" in _words(label) else KYOTO
    elif by_unit := _species_in(unit):
        species = by_unit
    else:
        return f"Emissions|{_level(label)}"
    whole = OF_THE_WHOLE | ({"fossil"} if species == CO2 else set())
    return f"Emissions|{species}" if set(_words(label)) <= whole else f"Emissions|{species}|{_level(label)}"


def _species_in(name: str) -> str | None:
    words = " ".join(_words(name))
    for species, pattern in SPECIES.items():
        if re.search(pattern, words):
            return species
    return CO2 if re.search(r"\bco2\b", words) else None


def _words(name: str) -> list[str]:
    """A name's words in lower case, without a unit such as MtCO2e, which says nothing of the species."""
    without_unit = _EQUIVALENTS.sub(" ", _with_formula(name))
    return re.findall(r"[^\W_]+", without_unit.casefold())


def _with_formula(text: str) -> str:
    subscripts = str.maketrans("₂₄", "24")
    return re.sub(r"(?i)co2|carbon dioxide", CO2, text.translate(subscripts))


def _standard(unit: str) -> str:
    """A unit in its standard spelling, such as Mt CO2-equiv, without any word that means "per year"."""
    unit = _EQUIVALENTS.sub(EQUIVALENT, _with_formula(unit))
    unit = _YEARLY.sub("", unit)
    for symbol, spellings in MASSES.items():
        unit = re.sub(rf"^(?:{spellings})(?: of\b)?(?:[ _-]?(?=CO2)| |$)", f"{symbol} ", unit)
    return " ".join(unit.split())


def _level(name: str) -> str:
    """A bar would start another level."""
    return name.replace("|", "/")
