"""Resolve `fill` and `stroke` values to solid colors."""

from contextlib import suppress
from xml.etree.ElementTree import Element

import numpy as np

from . import values
from .cascade import ComputedStyle, get_tag
from .colors import TRANSPARENT, Color, Paint, multiply_alpha
from .element_index import ElementIndex, get_href

GRADIENT_TAGS = {"linearGradient", "radialGradient"}


def resolve_paint(index: ElementIndex, style: ComputedStyle, property_name: str) -> Color:
    paint: Paint = style[property_name]
    server = index.find_element(paint.url)
    if server is not None and get_tag(server) in GRADIENT_TAGS:
        return _compute_gradient_mean(index, server)
    if server is not None:
        index.unsupported_features.add(f"{get_tag(server)} paint")
    if paint.color == "currentcolor":
        return style["color"]
    if isinstance(paint.color, str):
        return style.get(paint.color, TRANSPARENT)  # "none", or a context paint.
    return paint.color


def add_context_paint(index: ElementIndex, style: ComputedStyle) -> ComputedStyle:
    names = ("fill", "stroke")
    return style | {f"context-{name}": resolve_paint(index, style, name) for name in names}


def _compute_gradient_mean(index: ElementIndex, gradient: Element) -> Color:
    """Return the alpha-weighted mean color along a gradient."""
    stops = [child for child in gradient if get_tag(child) == "stop"]
    if not stops:
        with index.mark_element_active(gradient):
            template = index.find_element(get_href(gradient), *GRADIENT_TAGS)
            return TRANSPARENT if template is None else _compute_gradient_mean(index, template)
    gradient_style = index.compute_document_style(gradient)
    offsets = np.zeros(len(stops))
    colors = np.empty((len(stops), 4))
    for row, stop in enumerate(stops):
        style = index.cascade.compute_style(stop, gradient_style)
        color = style["color"] if style["stop-color"] == "currentcolor" else style["stop-color"]
        colors[row] = multiply_alpha(color, style["stop-opacity"])
        with suppress(ValueError):
            offsets[row] = values.parse_fraction(stop.get("offset", "0"))
    if np.ptp(colors, axis=0).any():
        index.unsupported_features.add("gradients (painted in their mean color)")
    offsets = np.maximum.accumulate(offsets)
    weights = np.diff([0, *(offsets[:-1] + offsets[1:]) / 2, 1]) * colors[:, 3]
    if weights.sum() == 0:
        return TRANSPARENT
    red, green, blue = np.average(colors[:, :3], axis=0, weights=weights)
    return red, green, blue, weights.sum()
