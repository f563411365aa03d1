import io
from pathlib import Path

import pandas as pd
import pytest
from workspaces import BARE, edit

from co2cast import UserError
from co2cast.data.roles import Roles
from co2cast.project.workspace import Workspace
from co2cast.tracking.identity import Identity
from co2cast.tracking.registry import Registry
from co2cast.tracking.store import Store

BAD = "model=basic model.learning_rate=0.000001 model.epochs=1 'model.widths=[2,2,2]'"


def test_a_worse_model_is_refused_and_rollback_restores_predictions_exactly(workspace, co2cast, client):
    co2cast("train data=toy model=ratio")
    assert "no champion to beat" in co2cast("promote data=toy").out
    before = co2cast("predict toy.csv data=toy").out
    co2cast(f"train data=toy {BAD}")
    refusal = co2cast("promote data=toy", 2)
    assert "was not promoted" in refusal.err and "coal" in refusal.out
    assert client.get_model_version("toy", "2").tags["co2cast.promotion"].startswith("Refused.")
    assert co2cast("predict toy.csv data=toy").out == before

    co2cast("promote data=toy force=true 'reason=for the minister, today'")
    version = client.get_model_version_by_alias("toy", "champion")
    assert (
        "Forced." in version.tags["co2cast.promotion"]
        and "for the minister, today" in version.tags["co2cast.promotion"]
    )
    assert version.tags["model"] == "basic" and "association, not cause" in version.description
    assert co2cast("predict toy.csv data=toy").out != before
    co2cast("rollback data=toy")
    assert co2cast("predict toy.csv data=toy").out == before
    assert "none to go back to" in co2cast("rollback data=toy", 2).err


def test_rollback_retraces_every_promotion_and_a_damaged_champion_can_be_replaced(workspace, co2cast):
    edit(**BARE)
    for _ in range(2):
        co2cast("train data=toy model=ratio")
    for version in (1, 2, 1):
        co2cast(f"promote data=toy version={version}")
    assert "version 2 is the champion again" in co2cast("rollback data=toy").out
    assert "version 1 is the champion again" in co2cast("rollback data=toy").out
    co2cast("rollback data=toy", 2)
    for path in Path("mlruns/artifacts").rglob("arrays.npz"):
        path.write_bytes(b"")
    co2cast("train data=toy model=ratio")
    assert "version 3 is now the champion" in co2cast("promote data=toy").out


@pytest.mark.parametrize(("promoted", "returning"), [([1, 2, 3], [1]), ([3, 1, 2, 1], [3]), ([2, 3], [])])
def test_rollback_passes_over_a_deleted_version(workspace, client, promoted, returning):
    roles = Roles(name="toy", path="data/toy.csv", target="total")
    store = Store(Workspace(workspace))
    run_id = client.create_run(store.experiment("toy")).info.run_id
    client.create_registered_model("toy", Identity.of(roles).tags())
    for _ in range(3):
        client.create_model_version("toy", f"runs:/{run_id}/model", run_id)
    registry = Registry.of(store, roles, Identity.of(roles))
    for number in promoted:
        registry.promote(registry.version(number))
    client.delete_model_version("toy", "2")
    for number in returning:
        registry.roll_back()
        assert client.get_model_version_by_alias("toy", "champion").version == number
    with pytest.raises(UserError, match="none to go back to"):
        registry.roll_back()


def test_predict_answers_row_for_row_whatever_the_files_spelling(workspace, co2cast):
    co2cast("train data=toy model=ratio")
    lines = [
        "Year;Country;GDP;Oil_Use;COAL_USE;note",
        "2019;NO;90;80;10,5;a",
        "2016;chile;90;80;70;b",
        "2016;NO;90;80;70;c",
        "2016;NO;90;80;140;d",
    ]
    Path("rows.csv").write_text("\n".join(lines))
    printed = co2cast("predict rows.csv data=toy version=1")
    answers = pd.read_csv(io.StringIO(printed.out))
    assert answers["year"].tolist() == [2019, 2016, 2016, 2016]
    assert answers["coal"][3] == pytest.approx(2 * answers["coal"][2])
    assert "check the units: coal_use" in printed.err
    Path("rows.csv").write_text("\n".join(lines).replace(";140;", ";-42;"))
    assert "-42 is negative" in co2cast("predict rows.csv data=toy version=1", 2).err
