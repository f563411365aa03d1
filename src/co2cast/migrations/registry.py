"""Registered models of 0.1, which were tagged with their region alone."""

from collections.abc import Iterable, Mapping


def first_identity(tags: Mapping[str, str], runs: Iterable[Mapping[str, str]]) -> Mapping[str, str]:
    """A model's tags as they are today. Its name means what its first version was of; `runs` are the params of
    its versions' runs, oldest first."""
    if "region" in tags and "dataset" not in tags:
        for params in runs:
            if "data.name" in params:
                return {
                    "dataset": params["data.name"],
                    "region": params["data.region"],
                    "target": params["data.target"],
                }
    return tags
