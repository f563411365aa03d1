import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from co2cast.data.roles import Roles
from co2cast.packaged import TEMPLATE
from co2cast.project.role_file import COMMENTS, edited
from co2cast.project.text import unescaped

BLANK = Roles(name="mine", path="data/mine.csv")
FILES = [TEMPLATE / "conf/data/starter.yaml", Path(__file__).parent / "stored/format1/owid.yaml"]
names = st.text("aNO1 #:,'\"\\${}[]&*é\n\u2028", min_size=1, max_size=8)


def roles_in(text):
    return Roles.parse(unescaped(YAML(typ="safe", pure=True).load(text)), "The file")


def changed(roles, name):
    links = {"activities": [{"part": name, "drivers": [name], "weights": [1e-7]}], "indicators": [name], "title": name}
    return Roles.parse(roles.model_dump() | links | {"sums": [{"total": name, "of": [name * 40]}]}, "The roles")


@given(names, names)
def test_each_comment_stays_above_its_key_through_edits(first, second):
    text, roles = None, BLANK
    for after in (changed(BLANK, first), changed(BLANK, second), BLANK):
        text, roles = edited(text, roles, after).decode(), after
        assert roles_in(text) == after
        for key, comment in COMMENTS.items():
            assert f"# {comment.splitlines()[-1]}\n{key}:" in text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_an_edit_keeps_every_comment(path, ending):
    text = path.read_text().replace("\n", ending)
    before = roles_in(text)
    written = edited(text, before, after := changed(before, "NO # 1")).decode()
    assert roles_in(written) == after and written.count("\n") == written.count(ending)
    assert [comment for comment in re.findall(r"# [^\r\n]*", text) if comment not in written] == []


@pytest.mark.parametrize(
    "text",
    [
        "name: mine\npath: p\nindicators: &same [a]\ndrivers: *same",
        "---\nname: mine\npath: p\nindicators:\n- a  # kept\n...\n",
        "  name: mine\n  path: p\n  sums: []\n",
        "# kept\n---\nname: mine\npath: p\n",
        "name: mine\npath: p\ndrivers: [a,  # kept\n  b]\n",
        "name: mine\npath: p\nindicators: [  # kept\n  'a # b',\n]\n",
        "\ufeffname: mine\npath: p\nsource: |\n  one\n  # two\ntitle: >-\n  old\n# kept\npolicy: []",
        json.dumps({"name": "mine", "path": "p", "drivers": ["a"]}),
    ],
)
def test_any_style_of_yaml_can_be_edited(text):
    before = roles_in(text)
    written = edited(text, before, after := changed(before, "b")).decode()
    assert roles_in(written) == after and ("# kept" in written) == ("# kept" in text)


@pytest.mark.parametrize("text", [edited(None, BLANK, BLANK).decode(), "name: mine\npath: p\npolicy: []\n"])
def test_a_target_can_be_appended_to_a_new_file_and_after_any_edit(text):
    for number, change in enumerate([{}, {"place": "Here"}, {"drivers": ("gdp",), "year_column": "Year"}]):
        before = roles_in(text)
        text = edited(text, before, before.model_copy(update=change)).decode()
        text += f"  - {{name: Act, series: ghg, value: {number}, year: 2035}}\n"
    assert [target.value for target in roles_in(text).policy] == [0, 1, 2]
    assert roles_in(text).place == "Here"
