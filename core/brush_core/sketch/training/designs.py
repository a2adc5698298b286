"""The designs: clean synthetic drawings that each built-in subject learns besides the dataset."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from ...geometry.polyline import compute_diagonal
from ...numeric.types import FloatArray
from ..primitives import Primitive, PrimitiveStroke, flatten_primitives
from .stroke_notation import parse_drawing

DESIGNS_PATH = Path(__file__).with_name("designs.toml")
STRETCH_NOISE = 0.12  # The standard deviation of the logarithm of the aspect ratio's change.
PROPORTION_NOISE = 0.022  # How far the middle of a drawing moves, in diagonals.


@cache
def read_design_texts() -> dict[str, list[str]]:
    """Return each built-in subject's designs in the stroke notation."""
    return tomllib.loads(DESIGNS_PATH.read_text(encoding="utf-8"))


def load_designs(name: str) -> list[list[PrimitiveStroke]]:
    """Return a subject's designs, then those with optional strokes again without them.

    Each is centered, with a diagonal of 1. A subject that is not built in has none.
    """
    texts = read_design_texts().get(name, [])
    designs = [parse_drawing(text) for text in texts]
    designs += [parse_drawing(text, include_optional=False) for text in texts if "?" in text]
    return [_normalize_design(design) for design in designs]


def vary_proportions(points: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Warp x and y separately, which keeps horizontal and vertical lines straight.

    Args:
        points: Of a centered drawing with a diagonal of 1, shape (point_count, 2).
        rng: The source of the warp.
    """
    half_sizes = np.abs(points).max(0)
    phases = np.pi * points / half_sizes
    # A horizontal shift of the middle would spoil symmetric figures.
    shifts = rng.normal(0, PROPORTION_NOISE, 2) * [0, 1] * np.cos(phases / 2)
    bulges = rng.normal(0, PROPORTION_NOISE, 2) * half_sizes * np.sin(phases)
    stretch = np.exp(rng.normal(0, STRETCH_NOISE / 2) * np.array([1, -1]))
    return (points + shifts + bulges) * stretch / np.linalg.norm(2 * half_sizes * stretch)


def _normalize_design(strokes: list[PrimitiveStroke]) -> list[PrimitiveStroke]:
    points = np.concatenate(flatten_primitives(strokes))
    center = (points.min(0) + points.max(0)) / 2
    diagonal = compute_diagonal([points])
    return [
        [Primitive(primitive.kind, (primitive.points - center) / diagonal) for primitive in stroke]
        for stroke in strokes
    ]
