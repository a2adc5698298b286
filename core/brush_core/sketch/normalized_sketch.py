"""The artist's strokes in the form that subject completion reads.

All of subject completion works in the sketch's own frame, where the centroid of the ink is 0 and
its RMS radius is 1. Points and directions are complex numbers, x + iy.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..geometry.polyline import Drawing, from_complex, to_complex
from ..numeric.blas import multiply_matrices
from ..numeric.types import BoolArray, ComplexArray, FloatArray
from .rasterization import sample_segments

SEGMENT_COUNT = 240
ORIENTATION_WEIGHT = 0.4  # The feature distance between perpendicular lines through one point.
TIP_RADIUS = 0.12
# Within TIP_RADIUS of a loose end there is only ink that leads to it: its centroid is this far off.
MIN_TIP_CENTROID_OFFSET = 0.33 * TIP_RADIUS
MAX_DETAIL_RADIUS = 0.13  # The RMS radius of a stroke as small as an eye.

MIN_GUIDE_STRAIGHTNESS = 0.98  # Of a stroke's chord to its length.
MIN_GUIDE_LENGTH = 1.5
MIN_GUIDE_SPAN = 0.9  # Of the figure's extent along the line.


@dataclass(frozen=True)
class NormalizedSketch:
    """A sketch in its own frame.

    Attributes:
        strokes: The artist's points.
        midpoints: Of SEGMENT_COUNT segments of equal length.
        vectors: Of the same segments.
        centroid: The frame's origin, in the artist's coordinates.
        radius: The frame's unit, in the artist's coordinates.
    """

    strokes: list[ComplexArray]
    midpoints: ComplexArray
    vectors: ComplexArray
    centroid: complex
    radius: float

    @classmethod
    def from_drawing(cls, drawing: Drawing) -> Self:
        """Normalize a drawing whose total length is positive."""
        midpoints, vectors, _ = sample_segments(drawing, SEGMENT_COUNT)
        points = to_complex(midpoints)
        centroid = complex(points.mean())
        radius = float(points.std())
        return cls(
            [(to_complex(stroke) - centroid) / radius for stroke in drawing],
            ((points - centroid) / radius).astype(np.complex64),
            (to_complex(vectors) / radius).astype(np.complex64),
            centroid,
            radius,
        )

    @property
    def spacing(self) -> float:
        return float(abs(self.vectors[0]))

    @cached_property
    def stroke_ends(self) -> ComplexArray:
        """The first and last point of each stroke, shape (stroke_count, 2)."""
        return np.array([(stroke[0], stroke[-1]) for stroke in self.strokes])

    @cached_property
    def stroke_lengths(self) -> FloatArray:
        return np.array([np.abs(stroke[1:] - stroke[:-1]).sum() for stroke in self.strokes])

    @cached_property
    def is_loose_end(self) -> BoolArray:
        """Whether no line continues from each of `stroke_ends`, even if it is overdrawn."""
        offsets = self.midpoints - self.stroke_ends[..., None]
        is_near = np.abs(offsets) < max(TIP_RADIUS, self.spacing)
        centroid_offsets = (offsets * is_near).sum(2) / is_near.sum(2).clip(1)
        return np.abs(centroid_offsets) > MIN_TIP_CENTROID_OFFSET

    @cached_property
    def tips(self) -> ComplexArray:
        """The loose ends, from which an unfinished line may continue."""
        return self.stroke_ends[self.is_loose_end]

    @cached_property
    def detail_centers(self) -> ComplexArray:
        """The centers of the strokes that are as small as an eye."""
        return np.array([each.mean() for each in self.strokes if each.std() < MAX_DETAIL_RADIUS])

    @cached_property
    def _feature_columns(self) -> FloatArray:
        features = _compute_features(self.midpoints, self.vectors)
        return np.vstack([-2 * features[:4], features[5], features[4]])

    def compute_feature_distances(
        self, points: ComplexArray, directions: ComplexArray, segments: slice = slice(None)
    ) -> FloatArray:
        """Return squared distances in position and orientation from points to segments.

        Args:
            points: Any shape.
            directions: The tangents at `points`, of any length and either sign.
            segments: The segments to measure.

        Returns:
            Shape (*points.shape, segment_count). Rounding can make a value slightly negative.
        """
        rows = _compute_features(points.ravel(), directions.ravel()).T
        squares = multiply_matrices(rows, np.ascontiguousarray(self._feature_columns[:, segments]))
        return squares.reshape(*points.shape, -1)

    def denormalize_points(self, points: ComplexArray) -> FloatArray:
        """Return points of this frame in the artist's coordinates, shape (..., 2)."""
        return from_complex(points.astype(complex) * self.radius + self.centroid)

    def find_guide_lines(self) -> list[int]:
        """Return the indices of straight strokes that have two loose ends and span the figure."""
        chords = self.stroke_ends[:, 1] - self.stroke_ends[:, 0]
        min_lengths = np.maximum(MIN_GUIDE_STRAIGHTNESS * self.stroke_lengths, MIN_GUIDE_LENGTH)
        is_candidate = (np.abs(chords) > min_lengths) & self.is_loose_end.all(1)
        if not is_candidate.any() or self.stroke_lengths[~is_candidate].sum() < MIN_GUIDE_LENGTH:
            return []
        figure = np.concatenate([self.strokes[index] for index in np.flatnonzero(~is_candidate)])
        return [
            index
            for index in np.flatnonzero(is_candidate).tolist()
            if MIN_GUIDE_SPAN * np.ptp((figure / chords[index]).real) < 1
        ]


def _compute_features(points: ComplexArray, directions: ComplexArray) -> FloatArray:
    """Return rows of x, y, two orientation terms, the squared norm of those four, and 1."""
    orientations = directions * directions  # Doubling the angle equates opposite directions.
    orientations *= ORIENTATION_WEIGHT / 2 / (np.abs(orientations) + 1e-20)
    features = np.ones((6, len(points)), np.float32)
    features[:4] = points.real, points.imag, orientations.real, orientations.imag
    features[4] = features[0] ** 2 + features[1] ** 2 + (ORIENTATION_WEIGHT / 2) ** 2
    return features
