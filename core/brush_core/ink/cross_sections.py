"""Choose the positions along a centerline at which the ribbon gets a row of two vertices."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..numeric.interpolation import (
    InexactArray,
    interpolate_at_indices,
    vectors_to_angles,
    wrap_angles,
)
from ..numeric.ragged import concatenate_ranges, counts_to_offsets, get_local_indices
from ..numeric.types import ComplexArray, FloatArray, IntArray
from .centerline import SUBSAMPLE_COUNT, Centerline, Scalar, diff_angles
from .footprint_contour import Footprints

MAX_JOIN_ANGLE = 0.2  # Radians between consecutive cross-sections.
TANGENT_RADIUS = 0.235  # A tangent is the chord from this many widths behind to as many ahead.


@dataclass(frozen=True)
class CrossSections:
    """Positions along the centerline, in widths.

    Attributes:
        centerline: The strokes.
        offsets: The first cross-section of each stroke, then their total count.
        sample_indices: Fractional indices into the centerline's samples, shape (count,).
        centers: The centers of the footprints there, shape (count,).
        tangent_angles: The direction in which those centers move, shape (count,).
    """

    centerline: Centerline
    offsets: IntArray
    sample_indices: FloatArray
    centers: ComplexArray
    tangent_angles: FloatArray

    @cached_property
    def counts(self) -> IntArray:
        return np.diff(self.offsets)

    @cached_property
    def arc_lengths(self) -> FloatArray:
        return self.interpolate_samples(self.centerline.arc_lengths)

    @cached_property
    def remaining_lengths(self) -> FloatArray:
        lengths = self.repeat_per_section(self.centerline.lengths.astype(np.float32))
        return np.maximum(lengths - self.arc_lengths, 0)

    def repeat_per_section(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Expand shape (stroke_count, ...) to (count, ...)."""
        return values.repeat(self.counts, axis=0)

    def interpolate_samples(self, values: InexactArray, is_angle: bool = False) -> InexactArray:
        """Interpolate shape (sample_count,) linearly to (count,). Angles take the shorter arc."""
        floors, between_indices, fractions = self._interpolation_weights
        interpolated = values.take(floors, mode="clip")
        starts = floors.take(between_indices)
        changes = values.take(starts + 1) - values.take(starts)
        interpolated[between_indices] += (wrap_angles(changes) if is_angle else changes) * fractions
        return interpolated

    def interpolate_footprints(self, footprints: Footprints) -> Footprints:
        """Interpolate one footprint for each sample to one for each cross-section."""
        return Footprints(
            self.centers,
            self.interpolate_samples(footprints.radii),
            self.interpolate_samples(footprints.anisotropies),
            self.interpolate_samples(footprints.angles, is_angle=True),
        )

    def repeat_sections(self, repeat_counts: IntArray) -> Self:
        """Return new arrays in which each cross-section occurs `repeat_counts` times."""
        indices = np.repeat(np.arange(len(repeat_counts)), repeat_counts)
        return replace(
            self,
            offsets=counts_to_offsets(repeat_counts)[self.offsets],
            sample_indices=self.sample_indices.take(indices),
            centers=self.centers.take(indices),
            tangent_angles=self.tangent_angles.take(indices),
        )

    @cached_property
    def _interpolation_weights(self) -> tuple[IntArray, IntArray, FloatArray]:
        floors = self.sample_indices.astype(np.intp)
        between_indices = np.flatnonzero(self.sample_indices > floors)
        fractions = self.sample_indices[between_indices] - floors[between_indices]
        return floors, between_indices, fractions.astype(np.float32)


def create_cross_sections(
    centerline: Centerline, centers: ComplexArray, section_counts: IntArray
) -> CrossSections:
    """Place cross-sections on the path of the footprints' centers.

    Args:
        centerline: The strokes.
        centers: The center of each sample's footprint, shape (sample_count,).
        section_counts: For each sample: 0 omits it, 1 uses it, and SUBSAMPLE_COUNT also uses the
            subsamples up to the next sample.
    """
    path = centerline.subdivide_path(centers)
    used_samples = np.flatnonzero(section_counts > 0)
    indices = concatenate_ranges(used_samples * SUBSAMPLE_COUNT, section_counts.take(used_samples))
    offsets = np.searchsorted(indices, centerline.offsets * SUBSAMPLE_COUNT)
    counts = np.diff(offsets)
    radii = np.rint(TANGENT_RADIUS * SUBSAMPLE_COUNT / centerline.spacings).astype(int)
    radii = np.repeat(radii, counts)
    first = np.repeat(centerline.first_indices * SUBSAMPLE_COUNT, counts)
    last = np.repeat(centerline.last_indices * SUBSAMPLE_COUNT, counts)
    chords = path.take(np.minimum(indices + radii, last))
    chords -= path.take(np.maximum(indices - radii, first))
    tangent_angles = vectors_to_angles(chords)
    return CrossSections(
        centerline, offsets, indices / SUBSAMPLE_COUNT, path.take(indices), tangent_angles
    )


def insert_round_joins(sections: CrossSections) -> CrossSections:
    """Subdivide each interval whose tangent turns by more than MAX_JOIN_ANGLE."""
    turns = np.roll(diff_angles(sections.tangent_angles, sections.offsets), -1)
    part_counts = (np.abs(turns) / MAX_JOIN_ANGLE).astype(np.intp) + 1
    joins = np.flatnonzero(part_counts > 1)
    if not len(joins):
        return sections

    repeated = sections.repeat_sections(part_counts)
    sample_indices = repeated.sample_indices
    centers = repeated.centers
    tangent_angles = repeated.tangent_angles
    join_counts = part_counts[joins]
    rows = concatenate_ranges(counts_to_offsets(part_counts)[joins], join_counts)
    sources = np.repeat(joins, join_counts)
    fractions = get_local_indices(counts_to_offsets(join_counts)) / part_counts[sources]
    sample_indices[rows] = interpolate_at_indices(sections.sample_indices, sources + fractions)
    centers[rows] = interpolate_at_indices(sections.centers, sources + fractions)
    tangent_angles[rows] += turns[sources] * fractions
    return repeated
