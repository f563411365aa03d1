import json

import pytest

from co2cast.migrations.trials import outcome_fields
from co2cast.search.trial import Outcome

FIELDS = {"params": {"penalty": 2.0}, "state": "COMPLETE", "value": 1.5}


@pytest.mark.parametrize(
    ("attributes", "by_year"),
    [
        ({"outcome": json.dumps(FIELDS)}, []),
        ({"outcome": json.dumps(FIELDS), "by_year": [1.0, 2.0]}, [1.0, 2.0]),
        ({"outcome": json.dumps(FIELDS | {"by_year": [1.0, 2.0]})}, [1.0, 2.0]),
    ],
    ids=["0.2", "0.3", "today"],
)
def test_a_trial_of_any_release_keeps_its_losses(attributes, by_year):
    assert Outcome(**outcome_fields(attributes)) == Outcome(**FIELDS, by_year=by_year)
