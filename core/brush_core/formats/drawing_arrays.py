"""The arrays in which a .subject file stores drawings. See docs/subject-format.md."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numeric.types import FloatArray
from ..sketch.styled_stroke import MAX_ATTRIBUTE_CHANNELS, StyledDrawing, StyledStroke


def encode_drawings(drawings: Sequence[StyledDrawing]) -> dict[str, NDArray[Any]]:
    """Return the arrays that store `drawings` in a subject file.

    `stroke_styles` is UTF-8 JSON with one record for each stroke. `point_attributes` holds the
    flattened arrays of each stroke in turn, in the order of its record's `point_attributes`.
    """
    strokes = [stroke for drawing in drawings for stroke in drawing]
    records = [
        {
            "show_stroke": bool(stroke.show_stroke),
            "stroke_attributes": dict(stroke.stroke_attributes),
            "point_attributes": {
                name: values.shape[1:] for name, values in stroke.point_attributes.items()
            },
        }
        for stroke in strokes
    ]
    points = [stroke.points for stroke in strokes]
    values = [array.ravel() for stroke in strokes for array in stroke.point_attributes.values()]
    return {
        "points": np.concatenate([np.empty((0, 2)), *points], dtype=np.float32),
        "point_counts": np.array([len(stroke.points) for stroke in strokes], np.int32),
        "stroke_counts": np.array([len(drawing) for drawing in drawings], np.int32),
        "stroke_styles": np.frombuffer(json.dumps(records).encode(), np.uint8),
        "point_attributes": np.concatenate([np.empty(0), *values], dtype=np.float32),
    }


def decode_drawings(arrays: Mapping[str, NDArray[Any]]) -> list[StyledDrawing]:
    """Invert `encode_drawings`. Version 1 files lack the two arrays of attributes.

    Raises:
        ValueError: An array has an invalid shape or value.
    """
    points = arrays["points"].astype(np.float64)
    if points.shape[1:] != (2,) or not np.isfinite(points).all():
        raise ValueError(f"points has shape {points.shape}; expected finite values of shape (n, 2)")
    polylines = _split_by_counts(points, arrays["point_counts"], "point_counts")
    if "stroke_styles" in arrays:
        records = json.loads(arrays["stroke_styles"].tobytes())
        strokes = _decode_styles(polylines, records, arrays["point_attributes"])
    else:
        strokes = [StyledStroke(polyline) for polyline in polylines]
    return _split_by_counts(strokes, arrays["stroke_counts"], "stroke_counts")


def _decode_styles(
    polylines: list[FloatArray], records: list[dict[str, Any]], values: FloatArray
) -> StyledDrawing:
    if values.ndim != 1 or values.dtype != np.float32 or not np.isfinite(values).all():
        raise ValueError("point_attributes must be a vector of finite float32 values")
    strokes = []
    offset = 0
    for points, record in zip(polylines, records, strict=True):
        point_attributes = {}
        for name, shape in dict(record["point_attributes"]).items():
            channel_count = shape[0] if shape else 1
            if len(shape) > 1 or channel_count not in range(1, MAX_ATTRIBUTE_CHANNELS + 1):
                raise ValueError(f"the point attribute {name!r} has the invalid shape {shape}")
            end = offset + len(points) * channel_count
            point_attributes[name] = values[offset:end].reshape(len(points), *shape)
            offset = end
        stroke_attributes = dict(record["stroke_attributes"])
        show_stroke = bool(record["show_stroke"])
        strokes.append(StyledStroke(points, point_attributes, stroke_attributes, show_stroke))
    if offset != len(values):
        raise ValueError(f"point_attributes has {len(values)} values; expected {offset}")
    return strokes


def _split_by_counts(items: Any, counts: NDArray[Any], name: str) -> list[Any]:
    if counts.ndim != 1 or counts.sum() != len(items) or (counts < 1).any():
        raise ValueError(f"{name} must be positive and add up to {len(items)}")
    return [items[start:end] for start, end in pairwise([0, *counts.cumsum()])]
