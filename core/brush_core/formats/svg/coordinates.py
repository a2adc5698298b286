"""The coordinate systems of the page, of viewports and of transformed elements."""

from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from ...numeric.types import FloatArray
from .cascade import ComputedStyle
from .primitives import Primitive, compute_bounding_box_matrix
from .transforms import compute_view_box_matrix, create_matrix, parse_transform, parse_view_box
from .values import LengthContext, Size

ORIGIN_KEYWORDS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def resolve_length_or_default(lengths: LengthContext, text: str, axis: int, default: str) -> float:
    try:
        return lengths.resolve_length(text, axis)
    except ValueError:
        return lengths.resolve_length(default, axis)


def resolve_position(style: ComputedStyle, lengths: LengthContext) -> tuple[float, float]:
    return lengths.resolve_length(style["x"], 0), lengths.resolve_length(style["y"], 1)


def compute_page_size(style: ComputedStyle, view_box: list[float] | None) -> Size | None:
    """Return the root's size in pixels, or None if it depends on the browser's window."""
    lengths = LengthContext((0, 0), (0, 0), style["font-size"])
    width = resolve_length_or_default(lengths, style["width"], 0, "0")
    height = resolve_length_or_default(lengths, style["height"], 1, "0")
    if width > 0 and height > 0:
        return width, height
    if view_box is None:
        return None
    scale = max(width / view_box[2], height / view_box[3], 0) or 1
    return view_box[2] * scale, view_box[3] * scale


def compute_viewport_matrix(element: Element, size: Size) -> FloatArray:
    view_box = parse_view_box(element.get("viewBox", ""))
    if view_box is None:
        return np.eye(3)
    return compute_view_box_matrix(view_box, element.get("preserveAspectRatio", ""), size)


def compute_transform(
    primitives: list[Primitive], style: ComputedStyle, lengths: LengthContext
) -> FloatArray:
    """Return an element's `transform` about its `transform-origin`. An invalid one is ignored."""
    if style["transform"] == "none":
        return np.eye(3)
    pivot = np.zeros(2)
    if style["transform-box"] != "view-box":
        box = compute_bounding_box_matrix(primitives)
        pivot = box[:2, 2]
        lengths = replace(lengths, viewport_size=(box[0, 0], box[1, 1]))
    origin = [*style["transform-origin"].split(), "center"][:2]
    if origin[0] in {"top", "bottom"} or origin[1] in {"left", "right"}:
        origin.reverse()
    pivot += [
        resolve_length_or_default(lengths, ORIGIN_KEYWORDS.get(text, text), axis, "0")
        for axis, text in enumerate(origin)
    ]
    try:
        matrix = parse_transform(style["transform"], lengths)
    except ValueError:
        return np.eye(3)
    to_pivot = create_matrix(translation=tuple(pivot))
    return to_pivot @ matrix @ create_matrix(translation=tuple(-pivot))
