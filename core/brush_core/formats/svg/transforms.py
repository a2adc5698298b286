"""Parse `transform` and `viewBox` into 3x3 affine matrices."""

import math
import re

import numpy as np

from ...numeric.types import FloatArray
from .values import NUMBER_PATTERN, LengthContext, Size, parse_angle, parse_numbers, parse_ratio


def create_matrix(
    scale: tuple[float, float] = (1, 1), translation: tuple[float, float] = (0, 0)
) -> FloatArray:
    """Return the 3x3 affine matrix that scales and then translates."""
    return np.array(
        [[scale[0], 0, translation[0]], [0, scale[1], translation[1]], [0, 0, 1]], float
    )


def create_rotation_matrix(angle: float) -> FloatArray:
    cosine = math.cos(angle)
    sine = math.sin(angle)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def parse_transform(text: str, lengths: LengthContext) -> FloatArray:
    """Parse a transform list in SVG or CSS syntax into a 3x3 affine matrix."""
    matrix = np.eye(3)
    for name, argument_text in re.findall(r"(\w+)\s*\(([^)]*)\)", text):
        arguments = re.findall(NUMBER_PATTERN.pattern + "[a-zA-Z%]*", argument_text)
        if not np.isfinite(np.array(NUMBER_PATTERN.findall(argument_text), float)).all():
            raise ValueError(f"transform {name}({argument_text}) has an infinite number")
        matrix = matrix @ _parse_transform_function(name.lower(), arguments, lengths)
    return matrix


def _parse_transform_function(
    name: str, arguments: list[str], lengths: LengthContext
) -> FloatArray:
    match name, arguments:
        case "matrix", [_, _, _, _, _, _]:
            columns = np.array(arguments, float).reshape(3, 2)
            return np.vstack([columns.T, [0, 0, 1]])
        case "translate" | "translatex", [x]:
            return create_matrix(translation=(lengths.resolve_length(x, 0), 0))
        case "translatey", [y]:
            return create_matrix(translation=(0, lengths.resolve_length(y, 1)))
        case "translate" | "translate3d", [x, y, *_]:
            offset = (lengths.resolve_length(x, 0), lengths.resolve_length(y, 1))
            return create_matrix(translation=offset)
        case "scale", [_] | [_, _]:
            return create_matrix((parse_ratio(arguments[0]), parse_ratio(arguments[-1])))
        case "scalex", [x]:
            return create_matrix((parse_ratio(x), 1))
        case "scaley", [y]:
            return create_matrix((1, parse_ratio(y)))
        case "rotate" | "rotatez", [angle]:
            return create_rotation_matrix(parse_angle(angle))
        case "rotate", [angle, x, y]:
            pivot = create_matrix(translation=(float(x), float(y)))
            return pivot @ create_rotation_matrix(parse_angle(angle)) @ np.linalg.inv(pivot)
        case "skewx" | "skew", [angle]:
            return _create_skew_matrix(parse_angle(angle), 0)
        case "skewy", [angle]:
            return _create_skew_matrix(0, parse_angle(angle))
        case "skew", [x_angle, y_angle]:
            return _create_skew_matrix(parse_angle(x_angle), parse_angle(y_angle))
    raise ValueError(f"invalid transform {name}({', '.join(arguments)})")


def _create_skew_matrix(x_angle: float, y_angle: float) -> FloatArray:
    return np.array([[1, math.tan(x_angle), 0], [math.tan(y_angle), 1, 0], [0, 0, 1]])


def parse_view_box(text: str) -> list[float] | None:
    """Return [x, y, width, height], or None for a missing or invalid `viewBox`."""
    numbers = parse_numbers(text)
    return numbers if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def compute_view_box_matrix(view_box: list[float], aspect_ratio: str, size: Size) -> FloatArray:
    """Return the matrix that fits `view_box` in a viewport, as `preserveAspectRatio` specifies."""
    keywords = aspect_ratio.removeprefix("defer").split() or ["xMidYMid"]
    scale = np.divide(size, view_box[2:])
    if keywords[0] != "none":
        scale[:] = scale.max() if "slice" in keywords else scale.min()
    fractions = {"Min": 0, "Max": 1}
    alignment = [fractions.get(keywords[0][start : start + 3], 0.5) for start in (1, 5)]
    translation = (size - scale * view_box[2:]) * alignment - scale * view_box[:2]
    return create_matrix(tuple(scale), tuple(translation))
