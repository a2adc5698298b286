"""Convert primitives, in CSS pixels with y down, to Grease Pencil's strokes and fills."""

from dataclasses import dataclass

import numpy as np
import shapely

from ...geometry.stroke_batch import StrokeBatch
from ...numeric.color import srgb_to_linear
from ...numeric.ragged import counts_to_offsets
from ...numeric.types import FloatArray
from .colors import TRANSPARENT, Color
from .primitives import FilledArea, Primitive, StrokedLine

METERS_PER_PIXEL = 0.002


@dataclass(frozen=True)
class _Stroke:
    points: FloatArray
    cyclic: bool
    line_color: Color = TRANSPARENT
    width: float = 0
    fill_color: Color = TRANSPARENT
    fill_group: int = 0


def convert_to_stroke_batch(primitives: list[Primitive]) -> StrokeBatch:
    """Return 2D strokes in meters, y up, centered on the origin."""
    return _build_stroke_batch(_convert_to_strokes(primitives))


def _convert_to_strokes(primitives: list[Primitive]) -> list[_Stroke]:
    """Return a stroke for each line and each ring of a fill. A shape's two are merged if equal."""
    strokes: list[_Stroke] = []
    for index, primitive in enumerate(primitives):
        if isinstance(primitive, FilledArea):
            for ring in shapely.get_rings(shapely.get_parts(primitive.geometry)):
                points = _remove_repeats(shapely.get_coordinates(ring), closed=True)
                strokes.append(
                    _Stroke(points, cyclic=True, fill_color=primitive.color, fill_group=index + 1)
                )
            continue
        points = _remove_repeats(primitive.points, primitive.closed)
        fill_color = TRANSPARENT
        fill_group = 0
        if index > 0 and _is_outline_of(primitive, primitives[index - 1]):
            fill = strokes.pop()
            fill_color = fill.fill_color
            fill_group = fill.fill_group
        cyclic = primitive.closed and len(points) > 2
        strokes.append(
            _Stroke(points, cyclic, primitive.color, primitive.width, fill_color, fill_group)
        )
    return strokes


def _is_outline_of(line: StrokedLine, area: Primitive) -> bool:
    if not isinstance(area, FilledArea) or len(line.points) < 3:
        return False
    return area.geometry.equals_exact(shapely.Polygon(line.points), 0)


def _remove_repeats(points: FloatArray, closed: bool) -> FloatArray:
    """Drop each point that equals its predecessor, and the end point of a closed line."""
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    return points[:-1] if closed and len(points) > 1 else points


def _build_stroke_batch(strokes: list[_Stroke]) -> StrokeBatch:
    counts = np.array([len(stroke.points) for stroke in strokes])
    points = np.concatenate([stroke.points for stroke in strokes])
    points *= [METERS_PER_PIXEL, -METERS_PER_PIXEL]
    radii = np.array([stroke.width * METERS_PER_PIXEL / 2 for stroke in strokes], np.float32)
    line_colors = _convert_to_linear([stroke.line_color for stroke in strokes])
    return StrokeBatch.from_points(
        points - (points.min(axis=0) + points.max(axis=0)) / 2,
        counts_to_offsets(counts),
        radii=np.repeat(radii, counts),
        colors=np.repeat(line_colors, counts, axis=0),
        cyclic=np.array([stroke.cyclic for stroke in strokes]),
        show_stroke=line_colors[:, 3] > 0,
        smooth=np.zeros(len(strokes), bool),
        fills=_convert_to_linear([stroke.fill_color for stroke in strokes]),
        fill_groups=np.array([stroke.fill_group for stroke in strokes], np.int32),
    )


def _convert_to_linear(colors: list[Color]) -> FloatArray:
    rgba = np.array(colors, np.float32)
    rgba[:, :3] = srgb_to_linear(rgba[:, :3])
    return rgba
