"""The files that released versions wrote."""

from pathlib import Path

RELEASED_DIRECTORY = Path(__file__).parents[1] / "released"
