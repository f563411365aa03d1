"""A module per paper. Its `reproduce` fills a page, and returns the claims it tested and its metrics."""

from typing import NamedTuple


class Claim(NamedTuple):
    text: str
    holds: bool
    evidence: str


Reproduction = tuple[list[Claim], dict[str, float]]
