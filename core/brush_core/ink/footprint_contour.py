"""Footprints placed on the paper, and the support function of their convex contour."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..numeric.interpolation import (
    angles_to_unit_vectors,
    interpolate_at_indices,
    vectors_to_angles,
)
from ..numeric.types import ComplexArray, FloatArray, IntArray

DIRECTION_COUNT = 128
IMAGE_SPAN = 1.25  # The size of the image of a footprint of size 1, which includes a margin.


@dataclass(frozen=True)
class Footprints:
    """Affine maps from the contour to the paper, in widths. All fields have one shape.

    A contour point z is rotated to w = z * exp(i * angle), and then lies at
    `center + radius * w + anisotropy * conj(w)`. A disc becomes an ellipse with the semi-axes
    `radius ± abs(anisotropy)`. Unlike an ellipse's axes, these parameters interpolate linearly.
    """

    centers: ComplexArray
    radii: FloatArray
    anisotropies: ComplexArray
    angles: FloatArray

    def select_footprints(self, indices: IntArray) -> Self:
        return type(self)(
            self.centers[indices],
            self.radii[indices],
            self.anisotropies[indices],
            self.angles[indices],
        )

    def apply_stretch(self, vectors: ComplexArray) -> ComplexArray:
        """Apply the symmetric part of each map."""
        return self.radii * vectors + self.anisotropies * vectors.conj()

    def compute_axes(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each ellipse's length, breadth, and the angle of its length from tip to heel."""
        magnitudes = np.abs(self.anisotropies)
        relative = self.anisotropies * angles_to_unit_vectors(-2 * self.angles)
        # The bias gives a circle the angle of its image.
        angles = self.angles + np.angle(relative + 1e-4 * self.radii) / 2
        return 2 * (self.radii + magnitudes), 2 * (self.radii - magnitudes), angles


@dataclass(frozen=True)
class FootprintContour:
    """The convex hull of a footprint image, spanning -1 to 1 on both axes with its tip at -x.

    Attributes:
        support_points: The farthest point in each of DIRECTION_COUNT + 1 directions, -pi to pi.
    """

    support_points: ComplexArray

    @classmethod
    def from_image(cls, coverage: FloatArray) -> Self:
        """Trace a square image, whose first row is the bottom one."""
        rows, columns = np.nonzero(coverage > coverage.max() / 2)
        pixels = columns + 1j * rows - (len(coverage) - 1) * (0.5 + 0.5j)
        projections = (pixels * _get_directions()[:, None].conj()).real
        # A softmax, since the maximum would jump from pixel to pixel.
        weights = np.exp((projections - projections.max(axis=1, keepdims=True)) * 2 * IMAGE_SPAN)
        points = weights @ pixels / weights.sum(axis=1)
        normalized = 2 * (
            points.real / np.ptp(points.real) + 1j * points.imag / np.ptp(points.imag)
        )
        return cls(normalized.astype(np.complex64))

    def compute_support_points(
        self, footprints: Footprints, directions: ComplexArray
    ) -> ComplexArray:
        """Return each footprint's farthest point in a direction, relative to its center."""
        indices = _get_direction_indices(footprints.apply_stretch(directions), footprints.angles)
        points = interpolate_at_indices(self.support_points, indices.ravel()).reshape(indices.shape)
        return footprints.apply_stretch(points * angles_to_unit_vectors(footprints.angles))

    def compute_extents(self, footprints: Footprints, directions: ComplexArray) -> FloatArray:
        """Return how far each footprint extends along and against a unit vector: (2, count)."""
        stretched = footprints.apply_stretch(directions)
        indices = _get_direction_indices(stretched, footprints.angles)
        pairs = interpolate_at_indices(self._extent_pairs, indices)
        return np.array([pairs.real, pairs.imag]) * np.abs(stretched)

    @cached_property
    def _extent_pairs(self) -> ComplexArray:
        """The extent along each direction, plus i times that against it."""
        extents = (self.support_points * _get_directions().conj()).real[:-1]
        pairs = extents + 1j * np.roll(extents, DIRECTION_COUNT // 2)
        return np.append(pairs, pairs[0]).astype(np.complex64)


def _get_directions() -> ComplexArray:
    return angles_to_unit_vectors(np.linspace(-np.pi, np.pi, DIRECTION_COUNT + 1))


def _get_direction_indices(directions: ComplexArray, angles: FloatArray) -> FloatArray:
    """Return fractional indices of directions on the paper, for contours rotated by `angles`."""
    revolutions = (vectors_to_angles(directions) - angles) / np.float32(2 * np.pi)
    return (revolutions - np.rint(revolutions) + 0.5) * DIRECTION_COUNT
