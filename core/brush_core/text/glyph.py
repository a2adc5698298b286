"""A glyph as centerlines, and the stroke width that keeps it legible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from ..numeric.ragged import counts_to_offsets
from ..numeric.types import FloatArray, IntArray

Vector: TypeAlias = FloatArray | tuple[float, float]

# The center of a full-width character's em square, relative to its origin.
EM_CENTER = np.array([0.5, 0.38])

# Stroke width in em is WIDTH_AT_UNIT_LENGTH * total_length ** -WIDTH_EXPONENT.
WIDTH_AT_UNIT_LENGTH = 0.092
WIDTH_EXPONENT = 0.5
MAX_STROKE_WIDTH = 0.064
# A stroke smaller than this is a dot or a ring, whose width is limited by its clearance.
MAX_SMALL_STROKE_EXTENT = 0.24
MAX_WIDTH_PER_CLEARANCE = 0.5
MIN_SMALL_STROKE_WIDTH = 0.028


@dataclass(frozen=True)
class Glyph:
    """Centerlines in em units, y up, with the origin at the left end of the baseline.

    Attributes:
        points: The polylines in writing order, end to end, shape (point_count, 2).
        offsets: Each stroke's first point, shape (stroke_count + 1,).
        advance: Distance from this glyph's origin to the next one's.
        stroke_width: Mean width of the ink.
    """

    points: FloatArray
    offsets: IntArray
    advance: float
    stroke_width: float

    @classmethod
    def from_points(cls, points: FloatArray, offsets: IntArray, advance: float) -> Self:
        """Create a glyph whose stroke width suits its density."""
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        total_length = float(np.delete(steps, offsets[1:-1] - 1).sum())
        return cls(points, offsets, advance, compute_stroke_width(total_length, advance))

    @classmethod
    def from_strokes(cls, strokes: Sequence[FloatArray], advance: float) -> Self:
        offsets = counts_to_offsets(np.array([len(stroke) for stroke in strokes], int))
        return cls.from_points(np.concatenate([np.empty((0, 2)), *strokes]), offsets, advance)

    @property
    def is_blank(self) -> bool:
        return len(self.points) == 0

    def compute_bounds(self) -> tuple[FloatArray, FloatArray]:
        """Return the minimum and maximum corners of the strokes' bounding box."""
        return self.points.min(axis=0), self.points.max(axis=0)

    def compute_stroke_widths(self) -> FloatArray:
        """Return each stroke's width: less for a small ring (。), and for adjacent dots (゛)."""
        starts = self.offsets[:-1]
        sizes = np.maximum.reduceat(self.points, starts) - np.minimum.reduceat(self.points, starts)
        extents = sizes.max(axis=1)
        centers = np.add.reduceat(self.points, starts) / np.diff(self.offsets)[:, None]
        gaps = np.linalg.norm(self.points[self.offsets[1:] - 1] - self.points[starts], axis=1)

        # A ring's distance to itself is its radius.
        distances = np.linalg.norm(centers[:, None] - centers, axis=2)
        np.fill_diagonal(distances, np.where(gaps < extents / 4, extents / 2, np.inf))
        is_small = extents < MAX_SMALL_STROKE_EXTENT
        clearances = distances.min(axis=1, where=is_small[:, None] & is_small, initial=np.inf)
        limits = np.maximum(MAX_WIDTH_PER_CLEARANCE * clearances, MIN_SMALL_STROKE_WIDTH)
        return np.minimum(limits, self.stroke_width)

    def translate_strokes(self, offset: Vector) -> Self:
        return replace(self, points=self.points + offset)

    def transform_strokes(self, matrix: FloatArray, pivot: Vector = (0.0, 0.0)) -> Self:
        """Apply a linear map, shape (2, 2), about the point `pivot`."""
        return replace(self, points=(self.points - pivot) @ matrix.T + pivot)

    def append_strokes(self, other: Self) -> Self:
        offsets = np.concatenate([self.offsets, other.offsets[1:] + len(self.points)])
        return replace(self, points=np.vstack([self.points, other.points]), offsets=offsets)

    def remove_last_stroke(self) -> Self:
        return replace(self, points=self.points[: self.offsets[-2]], offsets=self.offsets[:-1])


def compute_stroke_width(total_length: float, advance: float = 1.0) -> float:
    """Return the stroke width, in em, that leaves paper between a glyph's strokes.

    The width decreases with the centerline length per em of `advance`, as in a regular-script
    typeface, so that dense and simple characters have a similar weight.
    """
    density = max(total_length / max(advance, 1.0), 1.0)
    return min(WIDTH_AT_UNIT_LENGTH * density**-WIDTH_EXPONENT, MAX_STROKE_WIDTH)
