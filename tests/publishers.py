"""Made-up numbers in the publishers' own layouts, by the last part of each recipe's address that tells it apart."""

import http.server
import io
import json
import re
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
import requests
from tables import panel

YEARS = range(1990, 2006)
NORDICS = {"Denmark": "DK", "Finland": "FI", "Iceland": "IS", "Norway": "NO", "Sweden": "SE"}
QUEUED = (
    b'<?xml version="1.0" encoding="UTF-8" ?><env:Envelope xmlns:env="http://schemas.xmlsoap.org/soap/envelope/">'
    b"<env:Body><syncResponse><queued><id>1</id><status>SUBMITTED</status></queued></syncResponse></env:Body>"
    b"</env:Envelope>"
)
FAULT = (
    b'<S:Fault xmlns:S="http://schemas.xmlsoap.org/soap/envelope/"><faultcode>150</faultcode>'
    b"<faultstring>INVALID_QUERY_DIMENSION_VALUE</faultstring></S:Fault>"
)
SECTORS = ["Power Industry", "Industrial Combustion", "Processes", "Transport", "Buildings", "Agriculture", "Waste"]


def csv(frame):
    return frame.to_csv(index=False).encode()


def noise(*shape, seed=0):
    """Positive, and steady along the last axis."""
    random = np.random.default_rng(seed)
    return random.uniform(5, 50, (*shape[:-1], 1)) * np.exp(random.normal(0, 0.03, shape).cumsum(axis=-1))


def owid_tables():
    """The CO2 table and the energy table, which has a year more, a GDP of its own, and no fuels for Namibia."""
    frame = panel(("Germany", "Namibia", "World", "Europe (excl. EU-27)"), YEARS).rename(columns={"region": "country"})
    keys = frame[["country", "year"]].assign(iso_code=frame["country"].map({"Germany": "DEU", "Namibia": "NAM"}))
    co2 = keys.assign(population=1e7, gdp=frame["gdp"], co2=frame["coal"] + frame["oil"] + 3, methane=5)
    co2 = co2.assign(coal_co2=frame["coal"], oil_co2=frame["oil"], gas_co2=np.nan, cement_co2=1)
    fuels = {"coal": frame["coal_use"], "oil": frame["oil_use"], "gas": 0.0, "low_carbon": 0.1 * frame["gdp"]}
    fuels = pd.DataFrame(fuels).add_suffix("_energy_twh")
    energy = keys.assign(gdp=1, total_energy_supply_twh=fuels.sum(axis=1)).join(fuels[keys["country"] != "Namibia"])
    return co2[co2["year"] < YEARS[-1]], energy


def legacy_energy():
    """As it was until September 2026, when its total was another series."""
    energy = owid_tables()[1].drop(columns="low_carbon_energy_twh")
    energy = energy.rename(columns=lambda name: name.replace("_energy_twh", "_consumption"))
    return energy.assign(primary_energy_consumption=1.1 * energy.pop("total_energy_supply_twh"))


def edgar_sheet(fuel="Fuel Production"):
    places = [("DEU", "Germany"), ("FRA", "France and Monaco"), ("SCG", "Serbia and Montenegro"), ("TWN", "Taiwan")]
    places.append(("GLOBAL TOTAL", "GLOBAL TOTAL"))
    rows = [
        (gas, sector, *place) for gas in ("CO2", "GWP_100_AR5_CH4") for sector in (*SECTORS, fuel) for place in places
    ]
    labels = pd.DataFrame(rows, columns=["Substance", "Sector", "EDGAR Country Code", "Country"])
    sheet = labels.join(pd.DataFrame(noise(len(rows), len(YEARS)), columns=YEARS))
    return sheet.query("not (Country == 'Taiwan' and Sector == 'Waste')")


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        for name, sheet in sheets.items():
            sheet.to_excel(book, sheet_name=name, index=False)
    return file.getvalue()


def world_bank(name, code):
    places = {"Germany": "DEU", "France": "FRA", "Monaco": "MCO", "Euro area": "EMU"}
    places |= {"Montenegro": "MNE", "Serbia": "SRB"}
    labels = {"Country Name": list(places), "Country Code": places.values(), "Indicator Name": name}
    values = pd.DataFrame(noise(len(places), len(YEARS)), columns=YEARS)
    table = pd.DataFrame(labels | {"Indicator Code": code}).join(values)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"Metadata_Country_API_{code}.csv", "Country Code,Region\nDEU,Europe\n")
        archive.writestr(f"API_{code}.csv", b'\xef\xbb\xbf"Data Source","WDI",\n\n' + csv(table))
    return file.getvalue()


def sdmx(times, **dimensions):
    """Every combination of the dimensions' codes, a row for each value."""
    dimensions |= {"geo": [*NORDICS.values(), "DE", "EL", "EU27_2020"], "TIME_PERIOD": times}
    rows = pd.MultiIndex.from_product(dimensions.values(), names=dimensions).to_frame(index=False)
    rows = rows.assign(OBS_VALUE=noise(len(rows) // len(times), len(times)).ravel(), OBS_FLAG="", CONF_STATUS="")
    return pd.DataFrame({"DATAFLOW": "ESTAT:X(1.0)", "LAST UPDATE": "23/10/26 23:00:00"}, rows.index).join(rows)


def eurostat_inventory():
    sectors = ["CRF1A1", "CRF1A2", "CRF1A3", "CRF1A4", "CRF2", "CRF3", "CRF5"]
    rows = sdmx(YEARS, freq=["A"], unit=["MIO_T"], airpol=["GHG"], src_crf=["TOTX4_MEMO", *sectors])
    values = rows["OBS_VALUE"].to_numpy().reshape(1 + len(sectors), -1)
    rows = rows.assign(OBS_VALUE=np.append(1.02 * values[1:].sum(axis=0), values[1:]))
    land = sdmx(YEARS, freq=["A"], unit=["MIO_T"], airpol=["GHG"], src_crf=["CRF4"])
    return pd.concat([rows, land.assign(OBS_VALUE=-0.5 * land["OBS_VALUE"])], ignore_index=True)


def eurostat_fuel(flow, products, unit, last="2006-05"):
    months = pd.period_range("2003-01", last, freq="M").astype(str)
    return sdmx(months, freq=["M"], nrg_bal=[flow], siec=products, unit=[unit])


def eurostat_solid_fuels():
    """Few countries burn oil shale or peat."""
    rows = eurostat_fuel("GID_CAL", ["C0100", "C0200", "S2000", "P1100"], "THS_T")
    return rows[rows["siec"].str.startswith("C") | (rows["siec"] + rows["geo"]).isin(["S2000EL", "P1100FI"])]


def ember(last="2005-08"):
    """A row for each area, month and source of electricity."""
    areas = {"Germany": "DEU", "Namibia": "NAM", "Taiwan (China)": "TWN", "World": ""}
    kinds = ["Coal", "Total generation", "Demand"]
    dates = pd.period_range("1999-01", "2005-12", freq="M").strftime("%Y-%m-01")
    rows = pd.MultiIndex.from_product([areas, kinds, dates], names=["Area", "Electricity source", "Date"]).to_frame(
        False
    )
    emissions = pd.Series(noise(len(areas) * len(kinds), len(dates)).ravel() / 12)
    columns = {
        "Area": rows["Area"],
        "ISO 3 code": rows["Area"].map(areas),
        "Date": rows["Date"],
        "Area type": np.where(rows["Area"] == "World", "Region", "Country or economy"),
        "Electricity source": rows["Electricity source"],
        "Is aggregated source": rows["Electricity source"] != "Coal",
        "Generation (TWh)": 2 * emissions,
        "Generation YoY change (TWh)": np.nan,
        "Generation YoY change (%)": 1.5,
        "Share of generation (%)": 100,
        "Emissions (MtCO2e)": emissions.mask(rows["Electricity source"] == "Demand"),
        "Emissions YoY change (MtCO2e)": -0.1,
        "Emissions intensity (gCO2e/kWh)": 500,
        "Continent": rows["Area"].map({"Germany": "Europe", "Namibia": "Africa", "Taiwan (China)": "Asia"}),
        "Ember region": rows["Area"].map({"Germany": "Europe", "Namibia": "Africa", "Taiwan (China)": "Asia"}),
        "EU member": rows["Area"] == "Germany",
        "OECD member": rows["Area"] == "Germany",
        "ASEAN member": False,
    }
    return pd.DataFrame(columns)[rows["Date"].str[:7] <= last]


def un_population():
    """Estimates and projections have a column each. Everyone grows by 1 % a year."""
    places = {"Germany": "DEU", "Namibia": "NAM", "Sweden": "SWE", "Africa (UN)": "UN_AFR", "World": "OWID_WRL"}
    rows = pd.MultiIndex.from_product([places, range(1995, 2031)], names=["entity", "year"]).to_frame(False)
    rows.insert(1, "code", rows["entity"].map(places))
    people = 1e7 * 1.01 ** (rows["year"] - 2004)
    rows["population__sex_all__age_all__variant_estimates"] = people.where(rows["year"] < 2004)
    rows["population__sex_all__age_all__variant_medium__projected"] = people.where(rows["year"] >= 2004)
    return rows


def imf_growth(germany=1.5):
    rates = {"DEU": germany, "NAM": 4, "SWE": 2.1, "USA": 2.5, "WEOWORLD": 3.2, "ADVEC": 1.8, "EURO": 1.2, "DA": 5}
    values = {code: {str(year): rate for year in range(1980, 2011)} for code, rate in rates.items()}
    values["NAM"]["1980"] = None
    return json.dumps({"values": {"NGDP_RPCH": values, "": None}, "api": {"version": "1"}}).encode()


def replies():
    co2, energy = owid_tables()
    return {
        "owid_co2.csv": csv(co2),
        "owid_energy.csv": csv(energy),
        "release_generation_monthly_global.csv": csv(ember()),
        "population-with-un-projections.csv": csv(un_population()),
        "datamapper/api/v1/NGDP_RPCH": imf_growth(),
        "booklet": workbook(info=pd.DataFrame({"Units": ["Mt"]}), GHG_by_sector_and_country=edgar_sheet()),
        "SP.POP.TOTL": world_bank("Population, total", "SP.POP.TOTL"),
        "NY.GDP.MKTP.KD": world_bank("GDP (constant 2020 US$)", "NY.GDP.MKTP.KD"),
        "env_air_gge": csv(eurostat_inventory()),
        "demo_gind": csv(sdmx(YEARS, freq=["A"], indic_de=["AVG"])),
        "nama_10_gdp": csv(sdmx(YEARS, freq=["A"], unit=["CLV20_MEUR"], na_item=["B1GQ"])),
        "nrg_cb_sffm": csv(eurostat_solid_fuels()),
        "nrg_cb_oilm": csv(eurostat_fuel("GID_OBS", ["O4600"], "THS_T")),
        "nrg_cb_gasm": csv(eurostat_fuel("IC_CAL_MG", ["G3000"], "TJ_GCV", "2006-07")),
    }


@pytest.fixture(scope="session")
def server():
    class Publisher(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            reply = next((reply for part, reply in self.server.replies.items() if part in self.path), (404, b""))
            status, body = reply if isinstance(reply, tuple) else (200, reply)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as running:
        running.usual, running.url = replies(), f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def site(server, monkeypatch):
    """The server with its usual replies. A mistake must fail here, and not reach a publisher."""
    get = requests.get

    def on_loopback(url, **options):
        assert re.match(r"http://([^/]*@)?127\.0\.0\.1:", url)
        return get(url, **options)

    monkeypatch.setattr(requests, "get", on_loopback)
    server.replies, server.asked = dict(server.usual), []
    return server
