"""Random sequences of imports, corrections and fetches, against a model that keeps one value for each cell."""

import itertools
import random
from pathlib import Path

import pandas as pd
import pytest
import yaml

from co2cast.data.reading import ReadOptions
from co2cast.workflows import importing
from co2cast.workflows.steps.given_roles import GivenRoles

REGIONS = ["Chile", "Ghana", "Nepal"]
YEARLY = ["total", "gdp"]
MONTHLY = ["coal", "gas"]
YEARS = [str(year) for year in range(2008, 2024)]
MONTHS = [f"{year}-{month:02}" for year in (2022, 2023) for month in range(1, 13)]


class Scene:
    """A cell is (region, series, period). `files` have today's cells, and `read` those of their last reading."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.table, self.files, self.read = {}, {}, {}
        self.names = (f"file{number}.csv" for number in itertools.count())

    def value(self):
        return self.random.uniform(98, 102)

    def block(self, series, periods, regions=REGIONS):
        return {cell: self.value() for cell in itertools.product(regions, series, periods)}

    def ragged_block(self, series, periods):
        """Some regions and series in a run of periods, with holes. The first period has none."""
        start = self.random.randrange(len(periods) - 1)
        run = periods[start : start + self.random.randint(2, 4)]
        chosen = self.random.sample(series, self.random.randint(1, 2))
        cells = self.block(chosen, run, self.random.sample(REGIONS, self.random.randint(1, 3)))
        return {cell: value for cell, value in cells.items() if cell[2] == run[0] or self.random.random() > 0.2}

    def write(self, name, cells):
        self.files[name] = cells
        values = pd.Series(cells).rename_axis(["country", None, "period"])
        values.unstack(1).to_csv(name)
        return name

    def take(self, name):
        self.table |= self.files[name]
        self.read[name] = dict(self.files[name])

    def start(self, by_recipe):
        years = self.write("years.csv", self.block(YEARLY, YEARS[2:-3]))
        months = self.write("months.csv", self.block(MONTHLY, MONTHS[:-8]))
        if by_recipe:
            files = {"years": {"url": years}, "months": {"url": months, "options": {"indicators": MONTHLY}}}
            recipe = {"files": files, "roles": {"target": "total", "drivers": ["gdp"]}}
            Path("conf/source/office.yaml").write_text(yaml.safe_dump(recipe))
            importing.fetch("mine", source="office")
        else:
            options = ReadOptions(indicators=tuple(MONTHLY))
            importing.add("mine", [years, months], options, GivenRoles(target="total", drivers=("gdp",)))
        self.reusable = [] if by_recipe else [years, months]
        self.take(years)
        self.take(months)

    def add(self, cells):
        """In a new file, or over an earlier one of the same kind."""
        is_monthly = next(iter(cells))[1] in MONTHLY
        alike = [name for name in self.reusable if (next(iter(self.files[name]))[1] in MONTHLY) == is_monthly]
        name = self.random.choice([*alike, next(self.names)])
        self.reusable.append(name)
        importing.add("mine", [self.write(name, cells)])
        self.take(name)

    def add_years(self):
        self.add(self.ragged_block(YEARLY, YEARS))

    def add_months(self):
        self.add(self.ragged_block(MONTHLY, MONTHS))

    def correct(self):
        self.add({self.random.choice(sorted(self.table)): self.value()})

    def empty(self):
        region, series, period = cell = self.random.choice(sorted(self.table))
        importing.empty("mine", [series], [region], [period])
        del self.table[cell]

    def fetch(self):
        """One file has meanwhile revised a cell, gained one and withdrawn one; of each, maybe none."""
        name = self.random.choice(sorted(self.files))
        cells = dict(self.files[name])
        revised = self.random.choice(sorted(cells))
        gained = (*revised[:2], self.random.choice(MONTHS if revised[1] in MONTHLY else YEARS))
        cells |= {cell: self.value() for cell in (revised, gained) if self.random.random() < 0.7}
        # What a file drops from its start is a window that has moved on, and no withdrawal.
        later = [cell for cell in cells if any(each[1] == cell[1] and each[2] < cell[2] for each in cells)]
        if later and self.random.random() < 0.7:
            del cells[self.random.choice(later)]
        self.write(name, cells)
        importing.fetch("mine")

        for cell, value in self.read[name].items():
            if cell not in cells and self.table.get(cell) == value:
                del self.table[cell]
        self.table |= {cell: value for cell, value in cells.items() if self.read[name].get(cell) != value}
        self.read[name] = cells


def stored_cells():
    table = pd.read_csv("data/mine.csv", dtype=str).set_index(["region", "year"])
    cells = {}
    for (region, year, column), value in table.stack().dropna().items():
        series, _, month = column.partition(" M")
        cells[region, series, f"{year}-{month}" if month else year] = float(value)
    return cells


@pytest.mark.parametrize("seed", [0, 1])
def test_the_stored_table_is_always_that_of_a_model_of_its_cells(workspace, seed):
    scene = Scene(seed)
    scene.start(by_recipe=seed % 2)
    assert stored_cells() == scene.table
    steps = 2 * [scene.add_years, scene.add_months, scene.correct, scene.empty, scene.fetch, scene.fetch]
    scene.random.shuffle(steps)
    for step in [*steps, scene.fetch]:
        step()
        assert stored_cells() == scene.table, step.__name__
