"""A registered name means one dataset, region and target for good, and the gate judges the very model."""

import random
import re
import shutil
from pathlib import Path

import pytest
from tables import panel
from workspaces import BARE, edit, first_forecast, in_unit, prepared, scaled, written

from co2cast import UserError, configure
from co2cast.workflows.forecast import forecast
from co2cast.workflows.promote import promote, rollback
from co2cast.workflows.train import train

TRAIN = "train data=toy model=last"
LAST = panel().query("year == 2015").set_index("region")


@pytest.fixture(scope="module")
def with_champion(template, tmp_path_factory):
    roles = BARE | {"units": in_unit("Mt")}
    return prepared(template, tmp_path_factory.mktemp("identity"), roles, TRAIN, "promote data=toy")


@pytest.fixture
def workspace(with_champion, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(with_champion, tmp_path / "work"))
    return Path.cwd()


@pytest.mark.parametrize(("change", "name"), [({"region": "Norway"}, "toy-Norway"), ({"target": "oil"}, "toy-oil")])
def test_an_edit_of_the_config_does_not_change_what_a_name_means(change, name, workspace, co2cast):
    edit(**change)
    assert f"Registered {name} version 1" in co2cast(TRAIN).out
    co2cast("promote data=toy")
    edit(region="Chile", target="total")
    assert first_forecast()["predicted"] == pytest.approx(LAST.loc["Chile", "total"])


def test_the_printed_promote_finds_the_model_and_a_dataset_of_its_name_does_not(workspace, co2cast):
    printed = co2cast(f"{TRAIN} data.region=NO").out
    assert "toy-Norway version 1 is now" in co2cast(re.search(r"co2cast (promote.*?) +#", printed)[1]).out
    co2cast("data add toy-Norway toy.csv target=oil")
    assert "is registered yet" in co2cast("forecast data=toy-Norway", 2).err


def test_a_bare_no_in_a_config_is_norway(workspace):
    path = Path("conf/data/toy.yaml")
    path.write_text(path.read_text().replace("region: Chile", "region: NO"))
    assert first_forecast()["region"] == "Norway"


def test_a_model_of_a_table_that_has_been_corrected_is_not_promoted(workspace, co2cast):
    typo = panel()
    typo.loc[(typo["region"] == "Chile") & (typo["year"] == 2015), "total"] *= 10
    co2cast(f"data add toy {written(typo)}")
    co2cast(f"{TRAIN} 'data.breaks=[{{column:total,year:2015}}]'")
    assert first_forecast("from=challenger")["predicted"] == pytest.approx(10 * LAST.loc["Chile", "total"])
    co2cast("data add toy toy.csv")
    assert re.search("total of Chile in 2015 was .* Retrain it", co2cast("promote data=toy", 2).err)


def test_a_model_of_a_table_in_another_unit_is_doubted_everywhere_and_needs_force(workspace, co2cast):
    path = f"data.path={written(scaled(panel(), 1000))}"
    assert "1000 times those of data/toy.csv" in co2cast(f"{TRAIN} {path}").err
    assert "1000 times those of data/toy.csv" in co2cast("forecast data=toy from=challenger").err
    assert "another table" in co2cast("promote data=toy", 2).err
    assert "1000 times" in co2cast(f"promote data=toy {path}", 2).err
    assert "version 2 is now the champion" in co2cast("promote data=toy force=true").out


def test_a_new_unit_is_promoted_only_once_the_model_was_trained_in_it(workspace, co2cast):
    co2cast(f"data add toy {written(scaled(panel(), 1000))}")
    co2cast(TRAIN)
    assert "1000 times the champion's" in co2cast("promote data=toy", 2).err
    edit(units=in_unit("kt"))
    retrain = re.search(r"now has in kt. Retrain it with `co2cast (.*?)`", co2cast("promote data=toy", 2).err)[1]
    co2cast(retrain)
    co2cast("promote data=toy")
    assert f"{1000 * LAST.loc['Chile', 'total']:,.0f} kt" in co2cast("forecast data=toy").out


class Walk:
    """Random steps, beside a plain account of what each name's champion must then say.

    `last` predicts the last known value, so a forecast shows which series, region and table it is of.
    """

    def __init__(self, seed, co2cast):
        self.random, self.co2cast = random.Random(seed), co2cast
        self.region, self.target, self.unit, self.factor = "Chile", "total", "Mt", 1
        self.versions = {self.name: [self.truth]}
        self.champions = {self.name: self.versions[self.name].copy()}  # the reigning one last

    @property
    def name(self):
        return self.region, self.target

    @property
    def truth(self):
        return LAST.loc[self.name] * self.factor, self.unit

    def edit_name(self):
        self.region, self.target = self.random.choice([("Chile", "total"), ("Norway", "total"), ("Chile", "oil")])
        edit(region=self.region, target=self.target)

    def edit_unit(self):
        self.unit = "kt" if self.unit == "Mt" else "Mt"
        edit(units=in_unit(self.unit))

    def add(self):
        self.factor = self.random.choice([factor for factor in (1, 1.05, 1000) if factor != self.factor])
        self.co2cast(f"data add toy {written(scaled(panel(), self.factor))}")

    def train(self):
        versions = self.versions.setdefault(self.name, [])
        versions.append(self.truth)
        assert train(configure("data=toy", "model=last")).version == len(versions)

    def promote(self):
        versions, champions = self.versions.get(self.name, []), self.champions.setdefault(self.name, [])
        if not versions or (champions and champions[-1] is versions[-1]):
            return
        (value, unit), force = versions[-1], self.random.random() < 0.25
        rescaled = champions and champions[-1][1] == unit and not 0.5 < value / champions[-1][0] < 2
        settings = configure("data=toy", f"force={force}")
        if force or (versions[-1] == self.truth and not rescaled):
            promote(settings)
            champions.append(versions[-1])
        else:
            with pytest.raises(UserError, match="was not promoted"):
                promote(settings)

    def rollback(self):
        if len(champions := self.champions.get(self.name, [])) > 1:
            rollback(configure("data=toy"))
            champions.pop()
        else:
            with pytest.raises(UserError):
                rollback(configure("data=toy"))

    def forecast(self, *overrides, name=None):
        name = name or self.name
        if champions := self.champions.get(name):
            finished = forecast(configure("data=toy", "until=2016", *overrides))
            [row], (value, unit) = finished.tables["forecast"].to_dict("records"), champions[-1]
            assert (row["region"], row["target"], row["predicted"]) == (*name, pytest.approx(value))
            assert re.search(r"\d ([kM]t) in 2016", finished.metrics["finding"])[1] == unit
        else:
            with pytest.raises(UserError):
                forecast(configure("data=toy", "until=2016", "from=champion", *overrides))


@pytest.mark.parametrize("seed", [0])
def test_whatever_is_done_a_champion_predicts_its_own_series_in_the_units_shown(seed, workspace, co2cast):
    walk = Walk(seed, co2cast)
    changes = [walk.edit_name, walk.edit_unit, walk.add]
    for _ in range(4):
        # Wholly random steps would seldom get as far as a second champion.
        for step in (*changes, walk.train, *changes, walk.promote, walk.rollback, walk.forecast):
            if walk.random.random() < (0.9 if step in (walk.train, walk.promote) else 0.25):
                step()
    for region, target in walk.champions:
        walk.forecast(f"data.region={region}", f"data.target={target}", name=(region, target))
    assert sum(map(len, walk.versions.values())) > 2
