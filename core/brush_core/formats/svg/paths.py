"""Flatten SVG shapes to polylines."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import svgelements

from ...numeric.types import FloatArray
from .cascade import ComputedStyle, get_tag
from .values import LengthContext, parse_numbers

SHAPE_TAGS = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
MAX_TURNING_ANGLE = math.radians(4)  # Between consecutive segments of a flattened curve.
MIN_CURVE_SEGMENT_COUNT = 4


@dataclass(frozen=True)
class Subpath:
    points: FloatArray  # (point_count, 2). If closed, the last point repeats the first.
    closed: bool
    vertex_indices: list[int]  # The points at which path commands end, where markers are drawn.


def flatten_shape(element: Element, style: ComputedStyle, lengths: LengthContext) -> list[Subpath]:
    """Return a shape's subpaths in its user units. Invalid path data is read up to the error."""
    path = svgelements.Path()
    with suppress(ValueError, TypeError, IndexError, AttributeError):
        path.parse(_build_path_data(element, style, lengths))
    segments = list(path)
    if not segments or not isinstance(segments[0], svgelements.Move):
        return []

    subpaths = []
    pieces: list[FloatArray] = []
    for segment in segments:
        if segment.end is None or not _is_finite(segment):
            break
        if isinstance(segment, svgelements.Move):
            subpaths.append(_join_pieces(pieces, closed=False))
            pieces = [np.array([tuple(segment.end)])]
            continue
        pieces.append(_flatten_segment(segment))
        if isinstance(segment, svgelements.Close):
            subpaths.append(_join_pieces(pieces, closed=True))
            pieces = pieces[:1]
    subpaths.append(_join_pieces(pieces, closed=False))
    return [subpath for subpath in subpaths if subpath]


def _is_finite(segment: Any) -> bool:
    return all(math.isfinite(point.x + point.y) for point in segment if point is not None)


def _join_pieces(pieces: list[FloatArray], closed: bool) -> Subpath | None:
    if len(pieces) < 2:
        return None
    vertex_indices = np.cumsum([len(piece) for piece in pieces]) - 1
    return Subpath(np.concatenate(pieces), closed, vertex_indices.tolist())


def _flatten_segment(segment: Any) -> FloatArray:
    """Sample a segment, without its start point, in proportion to its turning angle."""
    if isinstance(segment, svgelements.Arc):
        turning_angle = abs(segment.sweep) * 2  # Allows for the uneven curvature of an ellipse.
    elif isinstance(segment, svgelements.Curve):
        edges = np.diff([complex(*point) for point in segment if point is not None])
        edges = edges[edges != 0]
        turning_angle = np.abs(np.angle(edges[1:] / edges[:-1])).sum()
    else:
        turning_angle = 0
    if not 0 < turning_angle < math.inf:
        return np.array([tuple(segment.end)])
    count = max(math.ceil(turning_angle / MAX_TURNING_ANGLE), MIN_CURVE_SEGMENT_COUNT)
    points = np.array(segment.npoint(np.arange(1, count + 1) / count))
    points[-1] = tuple(segment.end)
    return points


def _build_path_data(element: Element, style: ComputedStyle, lengths: LengthContext) -> str:
    tag = get_tag(element)
    if tag == "path":
        return style["d"].removeprefix("path(").strip("\"')")
    if tag == "line":
        x1, y1, x2, y2 = (
            lengths.resolve_length(element.get(name, "0"), "xy".index(name[0]))
            for name in ("x1", "y1", "x2", "y2")
        )
        return f"M{x1} {y1}L{x2} {y2}"
    if tag in {"polyline", "polygon"}:
        numbers = parse_numbers(element.get("points", ""))
        coordinates = " ".join(map(str, numbers[: len(numbers) // 2 * 2]))
        return f"M{coordinates}{'Z' if tag == 'polygon' else ''}"
    if tag == "rect":
        return _build_rectangle_data(style, lengths)

    center_x = lengths.resolve_length(style["cx"], 0)
    center_y = lengths.resolve_length(style["cy"], 1)
    if tag == "circle":
        radius_x = radius_y = lengths.resolve_length(style["r"])
    else:
        radius_x, radius_y = _resolve_radii(style, lengths)
    if min(radius_x, radius_y) <= 0:
        return ""
    arc = f"A{radius_x} {radius_y} 0 0 1"
    start = f"{center_x + radius_x} {center_y}"
    return f"M{start}{arc} {center_x - radius_x} {center_y}{arc} {start}Z"


def _build_rectangle_data(style: ComputedStyle, lengths: LengthContext) -> str:
    left = lengths.resolve_length(style["x"], 0)
    top = lengths.resolve_length(style["y"], 1)
    width = lengths.resolve_length(style["width"], 0)
    height = lengths.resolve_length(style["height"], 1)
    if min(width, height) <= 0:
        return ""
    right = left + width
    bottom = top + height
    radius_x, radius_y = np.minimum(_resolve_radii(style, lengths), (width / 2, height / 2))
    if min(radius_x, radius_y) <= 0:
        return f"M{left} {top}H{right}V{bottom}H{left}Z"
    arc = f"A{radius_x} {radius_y} 0 0 1"
    return (
        f"M{left + radius_x} {top}H{right - radius_x}{arc} {right} {top + radius_y}"
        f"V{bottom - radius_y}{arc} {right - radius_x} {bottom}"
        f"H{left + radius_x}{arc} {left} {bottom - radius_y}"
        f"V{top + radius_y}{arc} {left + radius_x} {top}Z"
    )


def _resolve_radii(style: ComputedStyle, lengths: LengthContext) -> tuple[float, float]:
    """Return `rx` and `ry`. One that is missing or negative takes the other's value."""
    radii = []
    for axis, name in enumerate(("rx", "ry")):
        with suppress(ValueError):
            radii.append(lengths.resolve_length(style[name], axis))
    radii = [radius for radius in radii if radius >= 0] or [0]
    return radii[0], radii[-1]


def compute_vertex_direction(subpath: Subpath, index: int) -> float:
    """Return the angle of the bisector of the segments that meet at a point, in radians."""
    edges = np.diff(subpath.points @ [1, 1j])
    incoming = edges[:index]
    outgoing = edges[index:]
    if subpath.closed:
        incoming = outgoing = np.concatenate([outgoing, incoming])
    adjacent = np.concatenate([incoming[incoming != 0][-1:], outgoing[outgoing != 0][:1]])
    return float(np.angle((adjacent / np.abs(adjacent)).sum()))
