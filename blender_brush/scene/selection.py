"""Read which strokes and splines are selected."""

from typing import Any

import numpy as np
from bpy.types import Spline

from brush_core.numeric.types import BoolArray, IntArray

from .attributes import read_attribute


def read_stroke_selection(drawing: Any, offsets: IntArray, default: bool) -> BoolArray:
    """Return whether each stroke has a selected point, or `default` if no selection is stored."""
    stroke_count = len(offsets) - 1
    if not stroke_count or ".selection" not in drawing.attributes:
        return np.full(stroke_count, default)
    is_selected = read_attribute(drawing, ".selection") > 0
    if drawing.attributes[".selection"].domain == "CURVE":
        return is_selected
    return np.logical_or.reduceat(is_selected, offsets[:-1])


def is_spline_selected(spline: Spline) -> bool:
    has_knot = any(point.select_control_point for point in spline.bezier_points)
    return has_knot or any(point.select for point in spline.points)
