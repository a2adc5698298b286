"""Footprints at the sample spacing of prediction, and their augmentation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry.polyline import from_complex
from ..geometry.stroke_batch import StrokeBatch
from ..ink.centerline import Centerline, diff_angles, resample_centerlines
from ..ink.footprint_prediction import LocalFootprints
from ..ink.line_features import ObservedLine
from ..numeric.interpolation import apply_smoothstep, interpolate_at_indices, wrap_angles
from ..numeric.ragged import concatenate_ranges, counts_to_offsets, smooth_segments
from ..numeric.types import FloatArray, IntArray

RIGID_END_LENGTH = 1.0  # Widths from an end that `create_stretched_copies` preserves.
RIGID_TURN = 0.08  # Radians per sample at which it preserves a bend.


@dataclass(frozen=True)
class TrainingSamples:
    """Lines, and the footprint that the models should predict at each of their samples."""

    line: ObservedLine
    footprints: LocalFootprints

    @classmethod
    def from_centerline(cls, centerline: Centerline, footprints: LocalFootprints) -> Self:
        """Make stroke k variant k."""
        stroke_count = len(centerline.counts)
        return cls(ObservedLine(centerline, np.arange(stroke_count) / stroke_count), footprints)

    @classmethod
    def from_measurements(cls, strokes: list[FloatArray]) -> Self:
        """Resample filmed strokes, each (frame_count, 5): x, y, length, breadth and angle."""
        batch = StrokeBatch.from_strokes([stroke[:, :2] for stroke in strokes])
        lengths, breadths, angles = np.concatenate(strokes)[:, 2:].T
        velocities = np.concatenate([np.gradient(stroke[:, :2] @ [1, 1j]) for stroke in strokes])
        relative_angles = angles - np.angle(velocities)
        widths = np.hypot(lengths * np.sin(relative_angles), breadths * np.cos(relative_angles))
        centerline = resample_centerlines(batch, batch.compute_stroke_means(widths))

        indices = centerline.point_indices
        scales = centerline.repeat_per_sample(1 / centerline.widths)
        angles = np.angle(interpolate_at_indices(np.exp(1j * angles), indices))
        zeros = np.zeros(len(indices))
        footprints = LocalFootprints(
            lengths=interpolate_at_indices(lengths, indices) * scales,
            breadths=interpolate_at_indices(breadths, indices) * scales,
            shears=zeros,
            forward_offsets=zeros,
            left_offsets=zeros,
            relative_angles=wrap_angles(angles - centerline.tangent_angles),
        )
        return cls.from_centerline(centerline, footprints)

    @classmethod
    def from_radii(cls, strokes: StrokeBatch) -> Self:
        """Give 2D strokes, whose radii are half widths, circular footprints."""
        centerline = resample_centerlines(strokes, 2 * strokes.compute_stroke_means(strokes.radii))
        radii = interpolate_at_indices(strokes.radii.astype(float), centerline.point_indices)
        diameters = 2 * radii / centerline.repeat_per_sample(centerline.widths)
        return cls.from_centerline(centerline, LocalFootprints.from_diameters(diameters))

    def __len__(self) -> int:
        return len(self.line.variants)

    def extract_footprint_features(self) -> FloatArray:
        """Return shape (FOOTPRINT_FEATURE_COUNT, sample_count)."""
        centerline = self.line.centerline
        angles = centerline.tangent_angles + self.footprints.relative_angles
        return np.vstack([self.footprints.to_array(), diff_angles(angles, centerline.offsets)])

    def create_stretched_copies(
        self, indices: IntArray, factors: FloatArray, angles: FloatArray
    ) -> Self:
        """Return longer, rotated copies of strokes, whose ends and corners keep their size.

        Artists draw lines that are far longer, in widths, than the strokes of most training data.

        Args:
            indices: The stroke of each copy, shape (copy_count,).
            factors: By which each copy's straight parts are lengthened, shape (copy_count,).
            angles: By which each copy is rotated, in radians, shape (copy_count,).
        """
        source = self.line.centerline
        turns = smooth_segments(np.abs(source.turning_angles), source.offsets, 2)
        end_distances = np.minimum(source.arc_lengths, source.remaining_lengths)
        elasticities = apply_smoothstep(end_distances / RIGID_END_LENGTH - 1)
        elasticities *= 1 - apply_smoothstep(turns / RIGID_TURN - 1)

        counts = source.counts[indices]
        samples = concatenate_ranges(source.offsets[indices], counts)
        rotations = np.repeat(np.exp(1j * angles), counts)
        segments = np.diff(source.points, prepend=0)[samples] * rotations
        segments *= 1 + elasticities[samples] * np.repeat(factors - 1, counts)
        points = np.cumsum(segments)
        batch = StrokeBatch.from_points(from_complex(points), counts_to_offsets(counts))
        centerline = resample_centerlines(batch, np.ones(len(indices)))
        values = self.footprints.to_array().T[samples]
        footprints = LocalFootprints(*interpolate_at_indices(values, centerline.point_indices).T)
        return type(self)(ObservedLine(centerline, self.line.variants[indices]), footprints)
