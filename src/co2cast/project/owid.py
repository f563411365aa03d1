"""Our World in Data's CO2 and energy tables as one dataset. Columns are as in their codebooks."""

from dataclasses import replace

from co2cast.data.reading import ReadOptions, Table, read_table
from co2cast.data.reading.years import LAST_YEAR

CO2_URL = "https://owid-public.owid.io/data/co2/owid-co2-data.csv"
ENERGY_URL = "https://owid-public.owid.io/data/energy/owid-energy-data.csv"
FIRST_YEAR = 1965  # of the energy series

FUELS = ("coal", "oil", "gas")
PARTS = [*(f"{fuel}_co2" for fuel in FUELS), "cement_co2"]
ENERGY = ["primary_energy_consumption", *(f"{fuel}_consumption" for fuel in FUELS)]
ROLES = {
    "title": "CO2 from fossil fuels and industry, by fuel",
    "source": "Our World in Data's CO2 and energy datasets (CC BY 4.0), from the Global Carbon Project, the "
    "Energy Institute, the US Energy Information Administration and the Maddison Project.",
    "target": "co2",
    "subtasks": PARTS,
    "drivers": ["population", "gdp", *ENERGY],
    "sums": [{"total": "co2", "of": PARTS}],
    "activities": [{"part": f"{fuel}_co2", "drivers": [f"{fuel}_consumption"]} for fuel in FUELS],
    "balances": [{"supplies": ENERGY[1:], "follows": ["gdp", "population"]}],
    "influences": [{"drivers": [name], "effect": "raises"} for name in ("population", "gdp", ENERGY[0])],
    "units": [
        {"unit": "Mt CO2", "columns": ["co2", *PARTS]},
        {"unit": "TWh", "columns": ENERGY},
        {"unit": "people", "columns": ["population"]},
        {"unit": "international $ of 2011", "columns": ["gdp"]},
    ],
    "kaya": {"population": "population", "gdp": "gdp", "energy": ENERGY[:1]},
}


def download(co2_url: str, energy_url: str) -> Table:
    """Both tables carry population and GDP, revised at different times, so those come from the first alone."""

    def read(url: str, series: list[str]) -> Table:
        options = ReadOptions(series=tuple(series), years=(FIRST_YEAR, LAST_YEAR), region_column="country")
        return read_table(url, options)

    co2, energy = read(co2_url, ["population", "gdp", "co2", *PARTS]), read(energy_url, ENERGY)
    with_emissions = co2.frame.loc[co2.frame["co2"].notna(), "region"]
    frame = co2.frame.merge(energy.frame, how="outer", on=["region", "year"])
    frame = frame[frame["region"].isin(with_emissions)].reset_index(drop=True)
    kept = set(with_emissions)
    return replace(
        co2,
        frame=frame,
        aggregates=[region for region in co2.aggregates if region in kept],
        notes=[f"Kept the years from {FIRST_YEAR} on, and the regions that have emissions."],
    )
