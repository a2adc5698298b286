"""Parse CSS colors and SVG paints. Each parser raises ValueError for an invalid value."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import tinycss2
from tinycss2 import color5

from ...numeric.color import linear_to_srgb
from ...numeric.types import FloatArray
from .values import parse_url

Color: TypeAlias = tuple[float, float, float, float]  # sRGB and alpha, each in [0, 1].

TRANSPARENT = (0.0, 0.0, 0.0, 0.0)
COLOR_CACHE_SIZE = 4096
XYZ_TO_LINEAR_SRGB = {
    "xyz-d50": np.array(
        [[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]]
    ),
    "xyz-d65": np.array(
        [[3.2410, -1.5374, -0.4986], [-0.9692, 1.8760, 0.0416], [0.0556, -0.2040, 1.0570]]
    ),
}
XYZ_SPACES = {"lab": "xyz-d50", "lch": "xyz-d50", "oklab": "xyz-d65", "oklch": "xyz-d65"}


@dataclass(frozen=True)
class Paint:
    """The value of `fill` or `stroke`."""

    color: Color | str  # A color, or "none", "currentcolor", "context-fill" or "context-stroke".
    url: str | None = None  # A paint server, for which `color` is the fallback.


@lru_cache(COLOR_CACHE_SIZE)
def parse_color(text: str) -> Color | str:
    """Parse a CSS color in the light color scheme. "currentcolor" is returned unresolved."""
    token = tinycss2.parse_one_component_value(text.partition("icc-color")[0], skip_comments=True)
    color = color5.parse_color(token, color_schemes=("light",))
    if color is None:
        raise ValueError(f"{text!r} is not a color")
    if isinstance(color, str):
        return color.lower()
    red, green, blue = np.clip(_convert_to_srgb(color), 0, 1).tolist()
    return red, green, blue, color.alpha


def _convert_to_srgb(color: Any) -> FloatArray:
    if color.space in {"hsl", "hwb"}:
        color = color.to("srgb")
    elif color.space in XYZ_SPACES:
        color = color.to(XYZ_SPACES[color.space])
    coordinates = np.array([value or 0 for value in color.coordinates], float)
    if color.space in XYZ_TO_LINEAR_SRGB:
        return linear_to_srgb(XYZ_TO_LINEAR_SRGB[color.space] @ coordinates)
    if color.space == "srgb-linear":
        return linear_to_srgb(coordinates)
    if len(coordinates) != 3:
        raise ValueError(f"color space {color.space} is not supported")
    return coordinates  # Wide-gamut RGB is read as sRGB.


def parse_paint(text: str) -> Paint:
    url = parse_url(text)
    if url is not None:
        text = text.partition(")")[2].strip() or "none"
    if text.lower() in {"none", "context-fill", "context-stroke"}:
        return Paint(text.lower(), url)
    return Paint(parse_color(text), url)


def multiply_alpha(color: Color, factor: float) -> Color:
    return (*color[:3], color[3] * factor)
