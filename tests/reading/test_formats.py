import datetime
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from co2cast.data.dataset import Dataset
from co2cast.data.reading import ReadOptions, limits, read_table
from co2cast.errors import UserError

CSV = "country,year,co2\nSweden,2019,1.234\n"
RECORDS = [{"region": "Sweden", "year": 2019, "co2": 1.234}]
ROWS = [["country", "year", "co2"], ["Sweden", 2019, 1.234]]


def records(path, **options):
    return read_table(path, ReadOptions(**options)).frame.to_dict("records")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("Utsläpp", "Växthusgaser", "Åland", "Skåne", "Malmö", "pris €", "m³")),
        *(("CO₂", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        ("二氧化碳排放量", "gbk"),
        ("二酸化炭素の排出量", "cp932"),
    ],
)
def test_encodings(write, name, encoding):
    assert records(write(f"year;{name}\n2019;1\n", encoding=encoding))[0][name] == 1


def test_an_accent_far_into_the_file(write):
    content = "country,year,a\n" + "Sweden,2019,1\n" * 20_000 + "Côte d'Ivoire,2019,2\n"
    assert records(write(content, encoding="latin-1"))[1]["region"] == "Côte d'Ivoire"


@pytest.mark.parametrize(
    "content",
    [
        "year;a;b, c\r2018;1,5;2\r2019;1,5;2\r",
        "year;a;b, c\0\n2019;1,5;2\n",
        "sep=;\nyear;a;b, c\n2019;1,5;2\n",
        "Emissions, by year, in kt\n\nyear\ta\tb, c\n2018\t1,5\t2\n2019\t1,5\t2\nSource: A, B; C\n",
        'year, a, "b, c"\r\n2019, 1.5, 2\r\n',
        'year  a   "b, c"\n2019  1.5 2\n',
    ],
)
def test_separators(write, content):
    assert records(write(content))[-1] == {"region": "all", "year": 2019, "a": 1.5, "b, c": 2}


def test_the_first_sheet_with_a_table_is_read(workbook):
    notes = [["About"], ["Published", 2023], ["Contact", "us"]]
    path = workbook(Notes=notes, Data=ROWS, More=[["date", "gdp"], [datetime.date(2019, 12, 31), 5]])
    assert records(path) == RECORDS
    assert any("Notes, More" in note for note in read_table(path).notes)
    assert records(path, sheet="more") == [{"region": "all", "year": 2019, "gdp": 5}]
    with pytest.raises(UserError, match="Did you mean 'Data'"):
        records(path, sheet="Dat")


@pytest.mark.parametrize("about", ["Structure", "Dimensions"])
def test_a_sheet_that_lists_the_years_is_no_table(workbook, about):
    listed = [
        ["Dimension", "Code", "Label"],
        ["Unit", "T", "Tonne"],
        *(["Time", str(y), str(y)] for y in (2011, 2012, 2013)),
    ]
    above = [["Data extracted on 02/03/2024 from [ESTAT]"], ["Dataset: ", "Peat burnt [nrg_x__custom_7]"], []]
    data = [["TIME", "2011", None, "2012"], ["GEO (Labels)"], ["Malta", 7, "p", 8], ["Italy", 3, None, ":"]]
    path = workbook(**{about: listed, "Sheet 1": above + data})
    assert records(path)[0] == {"region": "Malta", "year": 2011, "Peat burnt": 7}


def test_sparse_columns_are_read_as_dense_ones():
    frame = pd.DataFrame(
        {"country": "Peru", "year": range(2010, 2016), "co2": [7, 8, None, 9, 8, 7], "peat": [0.0, 1] * 3}
    )
    kinds = {
        "year": "Sparse[int]",
        "co2": "Sparse[float]",
        "peat": pd.SparseDtype(float, 0),
        "country": "Sparse[object]",
    }
    data = Dataset.from_frame(frame.astype(kinds), target="co2", drivers=["peat"])
    np.testing.assert_array_equal(data.emissions.ravel(), frame["co2"])
    np.testing.assert_array_equal(data.drivers.ravel(), frame["peat"])


def test_parquet(write):
    assert records(write(pd.DataFrame(RECORDS).set_index("region").to_parquet())) == RECORDS


def test_compressed_files(write):
    assert records(write(gzip.compress(CSV.encode()))) == RECORDS
    archive = write(zipped({"Metadata_Country.csv": "year,x\n" + "2000,1\n" * 9, "API.csv": CSV, "a.pdf": ""}))
    assert records(archive) == RECORDS
    assert records(archive, sheet="Metadata_Country.csv")[0]["x"] == 1


@pytest.mark.parametrize(
    "content",
    [gzip.compress(CSV.encode())[:-9], zipped({"a.csv": CSV})[:-9], zipped({}), b"PAR1 cut", b"\xd0\xcf\x11\xe0 cut"],
    ids=["gzip", "zip", "empty zip", "parquet", "xls"],
)
def test_damaged_files(write, content):
    with pytest.raises(UserError, match=r"table\.csv"):
        read_table(write(content))


def test_paths_that_are_not_files(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(UserError, match="Cannot read"):
            read_table(path)


LONG = CSV + "Sweden,2019,1.234\n" * 100


@pytest.mark.parametrize(
    ("measure", "content"),
    [
        ("bytes", LONG),
        ("bytes when unpacked", gzip.compress(LONG.encode())),
        ("bytes when unpacked", zipped({"a.csv": LONG})),
        ("bytes when unpacked", pd.DataFrame(RECORDS * 100).to_parquet()),
        ("cells", LONG),
        ("cells", pd.DataFrame(RECORDS * 100).to_parquet()),
        ("columns", "," * 200),
        ("cells in the resulting table", "year,item,value\n" + "".join(f"{2000 + i},s{i},1\n" for i in range(11))),
    ],
    ids=lambda value: value if value in limits.LIMITS else "",
)
def test_limits(write, monkeypatch, measure, content):
    monkeypatch.setitem(limits.LIMITS, measure, 100)
    with pytest.raises(UserError, match=f"limit of 100 {measure}"):
        read_table(write(content))


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD3000"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(UserError, match="stray cells"):
        read_table(tmp_path / "sparse.xlsx")
