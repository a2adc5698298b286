"""The examples that the classifier learns from, prepared in NumPy."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...geometry.polyline import Drawing, compute_total_length, normalize_drawing
from ...numeric.types import FloatArray
from ..primitives import flatten_primitives
from ..rasterization import sample_segments
from .designs import load_designs
from .primitive_fitting import fit_primitives

SEGMENT_COUNT = 160
BEAUTIFIED_INTERVAL = 8
BUILTIN_WEIGHT = 8.0  # How much more often a built-in subject is sampled than another.
DESIGN_WEIGHT = 0.8  # And its designs, in the same unit.


@dataclass(frozen=True)
class ExampleGroup:
    """Drawings of one subject.

    Attributes:
        name: The subject. Several groups may have the same one.
        segments: Midpoint, vector and stroke index, shape (drawing_count, SEGMENT_COUNT, 5).
        weight: Proportional to how often the group is sampled.
    """

    name: str
    segments: FloatArray
    weight: float


def create_example_groups(name: str, drawings: Iterable[Drawing]) -> list[ExampleGroup]:
    """Return a group of the drawings and, if `name` is built in, a group of its designs.

    Some drawings are beautified, so that clean lines alone do not indicate a design.
    """
    examples = [
        flatten_primitives(fit_primitives(drawing))
        if index % BEAUTIFIED_INTERVAL == 0
        else normalize_drawing(drawing)
        for index, drawing in enumerate(drawings)
        if compute_total_length(drawing) > 0
    ]
    designs = [flatten_primitives(design) for design in load_designs(name)]
    weighted = [(examples, BUILTIN_WEIGHT if designs else 1), (designs, DESIGN_WEIGHT)]
    return [
        ExampleGroup(name, _sample_drawings(group), weight) for group, weight in weighted if group
    ]


def _sample_drawings(drawings: list[Drawing]) -> FloatArray:
    segments = [np.column_stack(sample_segments(each, SEGMENT_COUNT)) for each in drawings]
    return np.array(segments, np.float16)
