"""Resample strokes at equal arc lengths, in units of each stroke's own width.

Throughout `ink` and `learning`, a 2D point or vector is a complex number x + iy. Multiplying by
a unit vector rotates it, `1j * tangent` is the left normal, and `(a * b.conj()).real` and `.imag`
are the dot and cross products.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..geometry.spline import Spline, fit_spline
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.interpolation import (
    angles_to_unit_vectors,
    vectors_to_angles,
    wrap_angles,
)
from ..numeric.ragged import compute_steps, counts_to_offsets, get_local_indices
from ..numeric.types import BoolArray, ComplexArray, FloatArray, IntArray
from .hmm import WINDOW_LENGTH

SAMPLE_SPACING = 0.47  # The maximum, in widths. Round lengths are not multiples of it.
SUBSAMPLE_COUNT = 4
MAX_LINEAR_TURN = 0.12  # Radians. Where the line turns less, subsamples lie on the samples' chords.
OVERLAP_LENGTH = 2.2  # Widths by which a cyclic stroke continues over its start.
MAX_DOT_LENGTH = 0.2  # A shorter stroke, in widths, is replaced by DOT_VECTOR.
DOT_VECTOR = 0.01 * np.exp(-0.9j)  # Down and to the right, as a right hand sets a dot.
FLOAT32_ERROR = 2.5e-7  # Relative to a coordinate: Blender stores points in single precision.
MAX_ROUNDING_ERROR = 0.01
MIN_SEGMENT_LENGTH = 1e-7
_SUBSAMPLE_FRACTIONS = np.arange(SUBSAMPLE_COUNT, dtype=np.float32) / SUBSAMPLE_COUNT

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Centerline:
    """Strokes with one sample for each footprint, and at least WINDOW_LENGTH samples each.

    Lengths are in widths. A point's position in the drawing is `origin + width * point`.
    """

    offsets: IntArray  # The first sample of each stroke, then the sample count.
    # Shape (stroke_count,):
    origins: ComplexArray
    widths: FloatArray
    lengths: FloatArray
    overlap_lengths: FloatArray  # 0 unless the stroke is cyclic.
    # Shape (sample_count,):
    arc_lengths: FloatArray  # From the start of the stroke.
    point_indices: FloatArray  # Fractional indices into the source strokes' points.
    points: ComplexArray
    tangent_angles: FloatArray  # The direction of travel.
    turning_angles: FloatArray  # The change of tangent angle since the previous sample.
    # The samples after which the line turns by over MAX_LINEAR_TURN, shape (curved_count,):
    curved_indices: IntArray
    # From the chord after each of them to the line, shape (curved_count, SUBSAMPLE_COUNT):
    subsample_offsets: ComplexArray

    @cached_property
    def counts(self) -> IntArray:
        return np.diff(self.offsets)

    @property
    def first_indices(self) -> IntArray:
        return self.offsets[:-1]

    @property
    def last_indices(self) -> IntArray:
        return self.offsets[1:] - 1

    @property
    def spacings(self) -> FloatArray:
        return self.lengths / (self.counts - 1)

    @property
    def cyclic(self) -> BoolArray:
        return self.overlap_lengths > 0

    @cached_property
    def cyclic_sample_indices(self) -> IntArray:
        return np.flatnonzero(self.repeat_per_sample(self.cyclic))

    @cached_property
    def remaining_lengths(self) -> FloatArray:
        lengths = self.repeat_per_sample(self.lengths.astype(np.float32))
        return np.maximum(lengths - self.arc_lengths, 0)

    @cached_property
    def tangents(self) -> ComplexArray:
        return angles_to_unit_vectors(self.tangent_angles)

    def repeat_per_sample(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Expand shape (stroke_count, ...) to (sample_count, ...)."""
        return values.repeat(self.counts, axis=0)

    def subdivide_path(self, path: ComplexArray) -> ComplexArray:
        """Interpolate a point near each sample to each subsample, following the line's curve.

        Returns:
            Each point of `path`, then those up to the next: (sample_count * SUBSAMPLE_COUNT,).
        """
        steps = compute_steps(path) * np.float32(1 / SUBSAMPLE_COUNT)
        subsamples = np.empty((len(path), SUBSAMPLE_COUNT), np.complex64)
        subsamples[:, 0] = path
        for index in range(1, SUBSAMPLE_COUNT):
            np.add(subsamples[:, index - 1], steps, out=subsamples[:, index])
        subsamples[self.curved_indices] += self.subsample_offsets
        return subsamples.ravel()


def diff_angles(angles: FloatArray, offsets: IntArray) -> FloatArray:
    """Return each angle minus the previous one, in [-pi, pi], and 0 at each stroke's start."""
    differences = np.empty_like(angles)
    differences[1:] = wrap_angles(angles[1:] - angles[:-1])
    differences[offsets[:-1]] = 0
    return differences


def resample_centerlines(strokes: StrokeBatch, widths: FloatArray) -> Centerline:
    """Fit a spline to each stroke and sample it evenly.

    Args:
        strokes: 2D strokes, after `close_cyclic_strokes`.
        widths: The brush width of each stroke in the points' unit, shape (stroke_count,).
    """
    first = strokes.offsets[:-1]
    last = strokes.offsets[1:] - 1
    positions = np.ascontiguousarray(strokes.points, float).view(complex)[:, 0]
    is_dot = strokes.lengths < MAX_DOT_LENGTH * widths
    cyclic = strokes.cyclic & ~is_dot
    points, point_arc_lengths = _normalize_points(strokes, positions, widths, is_dot)
    magnitudes = np.maximum.reduceat(np.abs(positions), first) / widths
    rounding_errors = np.minimum(FLOAT32_ERROR * magnitudes, MAX_ROUNDING_ERROR)
    spline = _fit_distinct_points(strokes, points, point_arc_lengths, cyclic, rounding_errors)

    source_starts = point_arc_lengths[first]
    source_lengths = point_arc_lengths[last] - source_starts
    overlap_lengths = np.where(cyclic, np.minimum(OVERLAP_LENGTH, source_lengths), 0)
    lengths = source_lengths + overlap_lengths
    counts = np.maximum(np.ceil(lengths / SAMPLE_SPACING).astype(int) + 1, WINDOW_LENGTH)
    offsets = counts_to_offsets(counts)
    spacings = lengths / (counts - 1)
    arc_lengths = get_local_indices(offsets) * np.repeat(spacings, counts)

    def convert_to_parameters(distances: FloatArray, distance_counts: IntArray) -> FloatArray:
        """Map some distances along each stroke to arc lengths of the spline."""
        if cyclic.any():
            # Start past the first point: it is often a corner, which needs a continuous ribbon.
            distances = distances + np.repeat(overlap_lengths / 2, distance_counts)
            periods = np.repeat(np.where(cyclic, source_lengths, np.inf), distance_counts)
            np.fmod(distances, periods, out=distances, where=distances >= periods)
        return distances + np.repeat(source_starts, distance_counts)

    parameters = convert_to_parameters(arc_lengths, counts)
    samples = spline.evaluate_points(parameters)
    point_indices = np.interp(parameters, point_arc_lengths, np.arange(len(points), dtype=float))
    point_indices[offsets[1:] - 1] = np.minimum(point_indices[offsets[1:] - 1], last)

    curved_indices = _find_curved_intervals(samples, offsets, spacings)
    curved_counts = np.diff(np.searchsorted(curved_indices, offsets))
    distances = np.repeat(spacings, curved_counts)[:, None] * _SUBSAMPLE_FRACTIONS
    distances += arc_lengths[curved_indices, None]
    parameters = convert_to_parameters(distances.ravel(), curved_counts * SUBSAMPLE_COUNT)
    subsamples = spline.evaluate_points(parameters).reshape(distances.shape)
    subsample_offsets = _smooth_curved_intervals(samples, curved_indices, subsamples)
    tangent_angles = _compute_tangent_angles(samples, offsets)
    return Centerline(
        offsets=offsets,
        origins=positions[first],
        widths=widths,
        lengths=lengths,
        overlap_lengths=overlap_lengths,
        arc_lengths=arc_lengths.astype(np.float32),
        point_indices=point_indices,
        points=samples,
        tangent_angles=tangent_angles,
        turning_angles=diff_angles(tangent_angles, offsets),
        curved_indices=curved_indices,
        subsample_offsets=subsample_offsets,
    )


def _compute_tangent_angles(samples: ComplexArray, offsets: IntArray) -> FloatArray:
    """Return the mean of the directions of each sample's two segments."""
    first = offsets[:-1]
    last = offsets[1:] - 1
    outgoing = vectors_to_angles(compute_steps(samples))
    outgoing[last] = outgoing[last - 1]
    incoming = np.roll(outgoing, 1)
    incoming[first] = outgoing[first]
    return incoming + wrap_angles(outgoing - incoming) / 2


def _normalize_points(
    strokes: StrokeBatch, positions: ComplexArray, widths: FloatArray, is_dot: BoolArray
) -> tuple[ComplexArray, FloatArray]:
    """Return the points in widths from their stroke's first, and their increasing arc lengths."""
    first = strokes.offsets[:-1]
    scales = np.repeat(1 / widths, strokes.counts)
    points = positions - np.repeat(positions[first], strokes.counts)
    points *= scales
    segment_lengths = strokes.segment_lengths * scales
    if is_dot.any():
        steps = np.repeat(DOT_VECTOR / (strokes.counts - 1), strokes.counts)
        is_in_dot = np.repeat(is_dot, strokes.counts)
        points[is_in_dot] = (steps * get_local_indices(strokes.offsets))[is_in_dot]
        segment_lengths[is_in_dot] = np.abs(steps[is_in_dot])
    segment_lengths[first] = 1  # A gap separates the arc lengths of consecutive strokes.
    return points, np.cumsum(segment_lengths)


def _find_curved_intervals(
    samples: ComplexArray, offsets: IntArray, spacings: FloatArray
) -> IntArray:
    """Return each sample after which the line is not close to the chord to the next sample."""
    steps = compute_steps(samples)
    limits = np.repeat((MAX_LINEAR_TURN * spacings).astype(np.float32), np.diff(offsets))
    is_bent = np.zeros(len(samples), bool)
    is_bent[1:] = np.abs(steps[1:] - steps[:-1]) > limits[1:]
    is_bent[offsets[:-1]] = is_bent[offsets[1:] - 1] = False
    return np.flatnonzero(is_bent[:-1] | is_bent[1:])


def _smooth_curved_intervals(
    samples: ComplexArray, indices: IntArray, subsamples: ComplexArray
) -> ComplexArray:
    """Convolve runs of subsamples with [1, 2, 1] / 4: a brush does not follow a small tremor.

    Args:
        samples: All samples. Those inside a run of curved intervals are moved in place.
        indices: The first sample of each curved interval, shape (curved_count,).
        subsamples: The line in those intervals, shape (curved_count, SUBSAMPLE_COUNT).

    Returns:
        The vectors from the intervals' chords to the smoothed subsamples, in the same shape.
    """
    following = np.roll(subsamples, -1)
    following[:, -1] = samples[indices + 1]
    smoothed = 0.5 * subsamples + 0.25 * (np.roll(subsamples, 1) + following)
    is_run_start = np.diff(indices, prepend=-2) > 1
    smoothed[is_run_start, 0] = subsamples[is_run_start, 0]
    samples[indices] = smoothed[:, 0]
    chords = samples[indices + 1] - samples[indices]
    return smoothed - smoothed[:, :1] - chords[:, None] * _SUBSAMPLE_FRACTIONS


def _fit_distinct_points(
    strokes: StrokeBatch,
    points: ComplexArray,
    arc_lengths: FloatArray,
    cyclic: BoolArray,
    rounding_errors: FloatArray,
) -> Spline:
    """Fit the spline to one of each set of coincident points: a stroke's first, or the last."""
    first = strokes.offsets[:-1]
    is_distinct = np.append(np.diff(arc_lengths) > MIN_SEGMENT_LENGTH, True)
    is_distinct &= arc_lengths > np.repeat(arc_lengths[first] + MIN_SEGMENT_LENGTH, strokes.counts)
    is_distinct[first] = True
    offsets = strokes.offsets
    if not is_distinct.all():
        indices = np.flatnonzero(is_distinct)
        points = points[indices]
        arc_lengths = arc_lengths[indices]
        offsets = np.searchsorted(indices, offsets)
    point_errors = np.repeat(rounding_errors.astype(np.float32), np.diff(offsets))
    return fit_spline(points, arc_lengths, offsets, cyclic, strokes.smooth, point_errors)
