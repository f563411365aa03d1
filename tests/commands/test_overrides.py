"""What users type after a command stays text."""

import pytest

from co2cast import UserError, configure
from co2cast.project.config import run_with_hydra

HOME = "${oc.env:HOME}"


@pytest.mark.parametrize(("typed", "meant"), [(f'"{HOME}"', HOME), (HOME, HOME), (r"'a\${b'", r"a\${b")])
def test_names_and_words_are_not_interpolated(workspace, typed, meant):
    lists = ["levers", "scenario", "trusted", "eval.drivers", "data.drivers"]
    texts = ["policy", "++reason", "from", "search.name", "explain.task", "data.title", "++data.region"]
    settings = configure(*(f"{key}=[{typed}]" for key in lists), *(f"{key}={typed}" for key in texts))
    listed = [settings.levers, settings.scenarios, settings.trusted, settings.eval.drivers, settings.data.drivers]
    assert set(map(tuple, listed)) == {(meant,)}
    words = [settings.policy, settings.reason, settings.source, settings.search.name, settings.explain.task]
    assert {*words, settings.data.title, settings.data.region} == {meant}


@pytest.mark.parametrize("override", [f"data={HOME}", f"model={HOME}", f'models=["{HOME}"]'])
def test_the_name_of_a_config_is_not_interpolated(workspace, monkeypatch, override):
    monkeypatch.setenv("HOME", "starter")
    with pytest.raises(UserError, match="name of a file"):
        configure(override)


def test_text_stays_text_in_each_job_of_a_multirun(workspace):
    jobs = []
    run_with_hydra(jobs.append, ["-m"], [f'levers=["{HOME}"]', f"policy={HOME},b c", "out=out"], "")
    assert [(job.levers, job.policy, job.out) for job in jobs] == [((HOME,), HOME, "out/0"), ((HOME,), "b c", "out/1")]
