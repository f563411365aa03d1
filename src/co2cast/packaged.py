"""The files that come with the package."""

from pathlib import Path

PACKAGE = Path(__file__).parent
STARTER = PACKAGE / "data" / "starter.csv"
# A wheel carries conf/ and dvc.yaml inside the package; a checkout has them at its top.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
