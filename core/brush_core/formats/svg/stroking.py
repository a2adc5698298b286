"""Convert flattened subpaths to stroked lines, solid or dashed."""

from xml.etree.ElementTree import Element

import numpy as np

from ...errors import BrushError
from ...geometry.polyline import compute_arc_lengths, compute_total_length, interpolate_polyline
from ...numeric.types import FloatArray
from . import values
from .cascade import ComputedStyle
from .colors import Color
from .paths import Subpath
from .primitives import Primitive, StrokedLine
from .values import LengthContext

MAX_DASH_COUNT = 100_000


def create_stroked_lines(
    element: Element,
    subpaths: list[Subpath],
    color: Color,
    style: ComputedStyle,
    lengths: LengthContext,
) -> list[Primitive]:
    width = lengths.resolve_length(style["stroke-width"])
    if width <= 0:
        return []
    polylines = [(subpath.points, subpath.closed) for subpath in subpaths]
    pattern = np.array([lengths.resolve_length(text) for text in style["stroke-dasharray"] * 2])
    if pattern[1::2].sum() > 0 and pattern.min() >= 0:
        scale = 1.0
        declared_length = values.parse_numbers(element.get("pathLength", ""))
        if declared_length and declared_length[0] > 0:
            total_length = compute_total_length([subpath.points for subpath in subpaths])
            scale = total_length / declared_length[0] or 1
        offset = lengths.resolve_length(style["stroke-dashoffset"])
        polylines = [
            (dash, False)
            for points, _ in polylines
            for dash in _split_into_dashes(points, pattern * scale, offset * scale)
        ]
    has_caps = style["stroke-linecap"] in {"round", "square"}
    is_width_fixed = style["vector-effect"] == "non-scaling-stroke"
    return [
        StrokedLine(points, closed, color, width, is_width_fixed)
        for points, closed in polylines
        if has_caps or (points != points[0]).any()
    ]


def _split_into_dashes(points: FloatArray, pattern: FloatArray, offset: float) -> list[FloatArray]:
    """Return the dashes of a polyline. A dash of length 0 is two equal points.

    Args:
        points: Polyline vertices, shape (point_count, 2).
        pattern: Alternating dash and gap lengths, with an even count and a positive sum.
        offset: The distance into the pattern at which the polyline starts.
    """
    arc_lengths = compute_arc_lengths(points)
    total_length = arc_lengths[-1]
    period = pattern.sum()
    dash_count = total_length / period * len(pattern) / 2
    if dash_count > MAX_DASH_COUNT:
        raise BrushError(
            f"a line has {dash_count:,.0f} dashes; the limit is {MAX_DASH_COUNT:,}. "
            "Lengthen its stroke-dasharray"
        )
    period_starts = np.arange(-(offset % period), total_length, period)
    bounds = (period_starts[:, None] + pattern.cumsum() - pattern).reshape(-1, 2)
    dashes = []
    for start, end in bounds[(bounds[:, 1] >= 0) & (bounds[:, 0] < total_length)]:
        if end == 0 and start < 0:
            continue
        first = np.searchsorted(arc_lengths, max(start, 0), "right")
        last = np.searchsorted(arc_lengths, min(end, total_length), "left")
        samples = np.array([start, *arc_lengths[first:last], end])
        dashes.append(interpolate_polyline(points, arc_lengths, samples))
    return dashes
