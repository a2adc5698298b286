"""Strokes with the artist's attributes, which completion copies along with the points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np

from ..geometry.polyline import from_complex, to_complex
from ..numeric.types import ComplexArray, FloatArray

MAX_ATTRIBUTE_CHANNELS = 64


@dataclass(frozen=True, eq=False)
class StyledStroke:
    """A polyline with attributes whose keys the caller defines.

    Attributes:
        points: Vertices, shape (point_count, 2). A cyclic stroke repeats its first vertex.
        point_attributes: Arrays of shape (point_count,) or (point_count, channel_count), such as
            the radius. They are interpolated where a stroke is cut, and never rescaled.
        stroke_attributes: JSON values, such as the names of the layer and the material.
        show_stroke: False for the boundary of a fill, which is copied but is not a line.
    """

    points: FloatArray
    point_attributes: Mapping[str, FloatArray] = field(default_factory=dict)
    stroke_attributes: Mapping[str, Any] = field(default_factory=dict)
    show_stroke: bool = True

    def apply_transform(self, transform: Callable[[ComplexArray], ComplexArray]) -> Self:
        """Return a copy whose points, as x + iy, are mapped by `transform`."""
        return replace(self, points=from_complex(transform(to_complex(self.points))))

    def apply_similarity(self, factor: complex, offset: complex) -> Self:
        """Return a copy whose points, as x + iy, are `factor * point + offset`."""
        return self.apply_transform(lambda points: factor * points + offset)

    def interpolate_at(self, indices: FloatArray) -> Self:
        """Return a copy sampled at fractional point indices, shape (sample_count,)."""
        lower = indices.astype(int)
        upper = np.minimum(lower + 1, len(self.points) - 1)

        def interpolate_values(values: FloatArray) -> FloatArray:
            differences = (values[upper] - values[lower]).T
            return values[lower] + (differences * (indices - lower)).T

        attributes = {
            name: interpolate_values(values) for name, values in self.point_attributes.items()
        }
        return replace(self, points=interpolate_values(self.points), point_attributes=attributes)

    def to_json(self) -> dict[str, Any]:
        """Return JSON values that `complete` and `teach` accept in place of this stroke."""
        return {
            "points": np.asarray(self.points).tolist(),
            "point_attributes": {
                name: np.asarray(values).tolist() for name, values in self.point_attributes.items()
            },
            "stroke_attributes": dict(self.stroke_attributes),
            "show_stroke": bool(self.show_stroke),
        }


StyledDrawing: TypeAlias = list[StyledStroke]


def get_lines(drawing: Sequence[StyledStroke]) -> list[FloatArray]:
    """Return the points of the visible lines, or of the fill boundaries if there is no line."""
    lines = [stroke.points for stroke in drawing if stroke.show_stroke]
    return lines or [stroke.points for stroke in drawing]
