"""Strokes as flat arrays with offsets, the layout that Blender uses for curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import BrushError
from ..numeric.interpolation import is_constant
from ..numeric.ragged import (
    compute_segment_means,
    concatenate_ranges,
    counts_to_offsets,
    get_local_indices,
)
from ..numeric.types import BoolArray, FloatArray, IntArray
from .affine import transform_points


class GradientType(IntEnum):
    NONE = 0
    LINEAR = 1  # The ramp's factor is u.
    RADIAL = 2  # The ramp's factor is twice the distance of (u, v) from (0.5, 0.5).


# For each field, a function from the number of elements to its default value.
_POINT_DEFAULTS: dict[str, Callable[[int], Any]] = {
    "radii": lambda count: np.ones(count, np.float32),
    "colors": lambda count: np.tile(np.array([0, 0, 0, 1], np.float32), (count, 1)),
    "times": lambda count: np.zeros(count, np.float32),
    "fill_uvs": lambda count: np.zeros((count, 2), np.float32),
}
_STROKE_DEFAULTS: dict[str, Callable[[int], Any]] = {
    "cyclic": lambda count: np.zeros(count, bool),
    "smooth": lambda count: np.ones(count, bool),
    "show_stroke": lambda count: np.ones(count, bool),
    "material_indices": lambda count: np.zeros(count, np.int32),
    "stroke_holdout": lambda count: np.zeros(count, bool),
    "fill_holdout": lambda count: np.zeros(count, bool),
    "fills": lambda count: np.zeros((count, 4), np.float32),
    "fill_groups": lambda count: np.zeros(count, np.int32),
    "fill_gradient_types": lambda count: np.zeros(count, np.int8),
    "fill_ramps": lambda count: np.zeros((count, 0, 4), np.float32),
}
_POINT_FIELDS = ("points", *_POINT_DEFAULTS)


@dataclass(frozen=True)
class StrokeBatch:
    """Stroke i has the points from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: IntArray  # (stroke_count + 1,)

    # One row for each point:
    points: FloatArray  # (point_count, 3), or (point_count, 2) on a plane
    radii: FloatArray
    colors: FloatArray  # Linear RGBA
    times: FloatArray  # Seconds since the start of the stroke, or 0 if not recorded
    fill_uvs: FloatArray  # Gradient coordinates (u, v)

    # One row for each stroke:
    cyclic: BoolArray
    smooth: BoolArray  # False where the segments between points must stay straight
    show_stroke: BoolArray  # False where only the fill is visible
    material_indices: IntArray  # The source's material slot, or -1 if it has no such slot
    stroke_holdout: BoolArray
    fill_holdout: BoolArray
    fills: FloatArray  # Linear RGBA. Alpha is 0 with no fill. A gradient gives its mean.
    fill_groups: IntArray  # Strokes with the same positive value bound one fill.
    fill_gradient_types: IntArray  # GradientType values
    fill_ramps: FloatArray  # (stroke_count, stop_count, 4): evenly spaced linear RGBA stops

    @classmethod
    def from_points(cls, points: FloatArray, offsets: IntArray, **fields: Any) -> Self:
        """Create open, black, unfilled strokes of radius 1, except as `fields` specify."""
        for defaults, count in [
            (_POINT_DEFAULTS, len(points)),
            (_STROKE_DEFAULTS, len(offsets) - 1),
        ]:
            fields |= {name: defaults[name](count) for name in defaults.keys() - fields.keys()}
        return cls(offsets, points, **fields)

    @classmethod
    def from_strokes(
        cls, strokes: Sequence[FloatArray], radii: Sequence[FloatArray] | None = None, **fields: Any
    ) -> Self:
        """Create a batch from one array of points, and optionally of radii, for each stroke."""
        try:
            arrays = [np.asarray(stroke, float) for stroke in strokes]
        except (ValueError, TypeError) as error:
            raise BrushError(f"strokes must be a list of arrays of numbers: {error}") from error
        for index, array in enumerate(arrays):
            if array.ndim != 2 or array.shape[1] != arrays[0].shape[1]:
                raise BrushError(
                    f"Stroke {index} has shape {array.shape}; expected one row for each point, "
                    "and the same number of columns in every stroke"
                )
        counts = np.array([len(array) for array in arrays], int)
        if radii is not None:
            fields["radii"] = _concatenate_radii(radii, counts)
        points = np.concatenate(arrays) if arrays else np.empty((0, 2))
        return cls.from_points(points, counts_to_offsets(counts), **fields)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Join one or more batches. Fill groups are renumbered so that they stay distinct."""
        if len(batches) == 1:
            return batches[0]
        stop_count = max(batch.fill_ramps.shape[1] for batch in batches)
        group_offset = 0
        parts = []
        for batch in batches:
            groups = np.where(batch.fill_groups > 0, batch.fill_groups + group_offset, 0)
            group_offset = groups.max(initial=group_offset)
            ramps = batch.fill_ramps
            if ramps.shape[1] < stop_count:  # The batch has no gradient.
                ramps = np.zeros((len(batch), stop_count, 4), np.float32)
            parts.append(replace(batch, fill_groups=groups, fill_ramps=ramps))
        fields = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in (*_POINT_FIELDS, *_STROKE_DEFAULTS)
        }
        return cls(counts_to_offsets(np.concatenate([part.counts for part in parts])), **fields)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def split_points(self) -> list[FloatArray]:
        """Return each stroke's points."""
        return np.split(self.points, self.offsets[1:-1]) if len(self) else []

    def select_strokes(self, stroke_indices: IntArray) -> Self:
        if len(stroke_indices) and (np.diff(stroke_indices) == 1).all():
            return self.slice_strokes(stroke_indices[0], stroke_indices[-1] + 1)
        counts = self.counts[stroke_indices]
        point_indices = concatenate_ranges(self.offsets[stroke_indices], counts)
        return self.gather_points(stroke_indices, point_indices, counts)

    def slice_strokes(self, start: int, stop: int) -> Self:
        """Return the strokes from `start` up to `stop`, as views of this batch's arrays."""
        if stop - start == len(self):
            return self
        point_slice = slice(self.offsets[start], self.offsets[stop])
        return type(self)(
            self.offsets[start : stop + 1] - self.offsets[start],
            **{name: getattr(self, name)[point_slice] for name in _POINT_FIELDS},
            **{name: getattr(self, name)[start:stop] for name in _STROKE_DEFAULTS},
        )

    def gather_points(
        self, stroke_indices: IntArray, point_indices: IntArray, counts: IntArray
    ) -> Self:
        """Return the strokes `stroke_indices`, each made of `counts` of the `point_indices`."""
        return type(self)(
            counts_to_offsets(counts),
            **{name: getattr(self, name).take(point_indices, axis=0) for name in _POINT_FIELDS},
            **{name: getattr(self, name)[stroke_indices] for name in _STROKE_DEFAULTS},
        )

    def replace_fields(self, **fields: Any) -> Self:
        """Return a copy with other fields. With the same points, it keeps the cached lengths."""
        batch = replace(self, **fields)
        if batch.points is self.points and batch.offsets is self.offsets:
            cached_names = vars(self).keys() & {"segment_lengths", "lengths"}
            vars(batch).update({name: vars(self)[name] for name in cached_names})
        return batch

    def replace_points(self, points: FloatArray) -> Self:
        return self.replace_fields(points=points)

    def replace_radii(self, radii: FloatArray) -> Self:
        return self.replace_fields(radii=radii)

    def transform(self, matrix: Any) -> Self:
        """Apply a 4x4 affine matrix to 3D points, and its root mean square scale to the radii."""
        affine = np.asarray(matrix, self.points.dtype)
        scale = float(np.linalg.norm(affine[:3, :3]) / np.sqrt(3))
        points = transform_points(self.points, affine)
        return replace(self, points=points, radii=self.radii * scale)

    @cached_property
    def counts(self) -> IntArray:
        """The number of points in each stroke."""
        return np.diff(self.offsets)

    @cached_property
    def segment_lengths(self) -> FloatArray:
        """The distance of each point from its predecessor, and 0 at the start of a stroke."""
        squares = np.square(self.points[1:] - self.points[:-1], dtype=float)
        lengths = np.zeros(len(self.points))
        for axis_squares in squares.T:
            lengths[1:] += axis_squares
        np.sqrt(lengths, out=lengths)
        lengths[self.offsets[:-1]] = 0
        return lengths

    @cached_property
    def lengths(self) -> FloatArray:
        """The arc length of each stroke, without the closing segment of a cyclic one."""
        return np.add.reduceat(self.segment_lengths, self.offsets[:-1])

    def compute_stroke_means(self, values: FloatArray) -> FloatArray:
        """Return each stroke's arc-length-weighted mean of `values`, shape (point_count,)."""
        if is_constant(values):
            return np.full(len(self), values[0], float)
        trapezoids = self.segment_lengths * (values + np.roll(values, 1)) / 2
        integrals = np.add.reduceat(trapezoids, self.offsets[:-1])
        unweighted_means = compute_segment_means(values.astype(float), self.offsets)
        return np.divide(integrals, self.lengths, out=unweighted_means, where=self.lengths > 0)

    def get_valid_mask(self) -> BoolArray:
        """Return True for each stroke that has points, and only finite values."""
        return self._valid_mask.copy()

    @cached_property
    def _valid_mask(self) -> BoolArray:
        is_valid = self.counts > 0
        for values in (self.points, self.radii, self.colors, self.times):
            is_finite = np.isfinite(values)
            if not is_finite.all():
                point_indices = np.nonzero(~is_finite)[0]
                is_valid[np.searchsorted(self.offsets, point_indices, "right") - 1] = False
        return is_valid

    def close_cyclic_strokes(self) -> Self:
        """Repeat the first point at the end of each cyclic stroke and each single-point stroke."""
        counts = self.counts + (self.cyclic | (self.counts == 1))
        if counts.sum() == len(self.points):
            return self
        local_indices = get_local_indices(counts_to_offsets(counts))
        point_indices = local_indices % np.repeat(self.counts, counts)
        point_indices += np.repeat(self.offsets[:-1], counts)
        return self.gather_points(np.arange(len(self)), point_indices, counts)


def _concatenate_radii(radii: Sequence[FloatArray], counts: IntArray) -> FloatArray:
    try:
        arrays = [np.asarray(values) for values in radii]
        if [array.shape for array in arrays] == [(count,) for count in counts]:
            return np.concatenate([*arrays, []]).astype(float)
    except (ValueError, TypeError) as error:
        raise BrushError(f"pressures must be a list of arrays of numbers: {error}") from error
    raise BrushError("pressures must have one array for each stroke, with one value for each point")
