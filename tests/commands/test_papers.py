"""The reproductions run, cut short, on generated tables with the papers' columns; and one on the real table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from co2cast import configure

QUICK = {
    "china": "",
    "opec": "paper.runs=1 'paper.held_out=[3]' 'paper.hidden=[2]' 'paper.models=[hcsnn,apsonn]'",
    "sweden": "search.trials=1 paper.nested_trials=1 eval.folds=2 explain.seeds=1 explain.repeats=1 workers=1",
}


@pytest.mark.draws
@pytest.mark.parametrize("paper", QUICK)
def test_a_reproduction_judges_its_claims_on_the_table_it_is_given(paper, workspace, co2cast):
    roles = configure(f"data={paper}").data
    columns = [*roles.series, *roles.drivers]
    noise = np.random.default_rng(0).uniform(1, 2, (20, len(columns)))
    pd.DataFrame(noise, pd.RangeIndex(2000, 2020, name="year"), columns).to_csv("noise.csv")
    for name in ("basic", "mtl"):
        path = Path(f"conf/model/{name}.yaml")
        path.write_text(path.read_text().replace("epochs: 100", "epochs: 2"))
    co2cast(f"reproduce paper={paper} data.path=noise.csv {QUICK[paper]} out=out")
    claims = pd.read_csv("out/claims.csv")
    assert "does not hold" in set(claims["Here it"])
    assert (
        paper != "opec"
        or claims.set_index("The paper's claim").loc["The table is the paper's", "Here it"] == "does not hold"
    )
    assert f"of the {len(claims)} claims" in Path("out/report.html").read_text()


def test_china_gives_the_independently_computed_errors(workspace, co2cast, shared):
    co2cast(f"reproduce paper=china data.path={shared}/data/china.csv out=out")
    metrics = json.loads(Path("out/metrics.json").read_text())
    found = [metrics[key] for key in ("gp rbf loo", "gp exponential loo", "gp exponential fit", "ols loo")]
    assert found == pytest.approx([156, 349, 0, 166], abs=1)
    assert "holds" in set(pd.read_csv("out/claims.csv")["Here it"])


def test_the_real_opec_table_is_known_for_the_papers_and_a_split_gets_its_own_figures(workspace, co2cast, shared):
    co2cast(f"reproduce paper=opec data.path={shared}/data/opec.csv {QUICK['opec'].replace('[3]', '[6]')} out=out")
    assert (
        pd.read_csv("out/claims.csv").set_index("The paper's claim").loc["The table is the paper's", "Here it"]
        == "holds"
    )
    page = Path("out/report.html").read_text()
    assert "3.8e-05" in page and "1.1e-05" not in page  # the hybrid's published errors on two splits
