"""Parse the numbers, lengths, angles and URLs in SVG attributes and CSS properties.

Each parser raises ValueError for an invalid value, which the cascade then ignores.
"""

import math
import re
from dataclasses import dataclass
from typing import TypeAlias

Size: TypeAlias = tuple[float, float]

NUMBER_PATTERN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
DEFAULT_FONT_SIZE = 16.0
PIXELS_PER_UNIT = {
    "": 1,
    "px": 1,
    "in": 96,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
    "q": 96 / 101.6,
    "pt": 96 / 72,
    "pc": 16,
    "rem": DEFAULT_FONT_SIZE,
}
EMS_PER_UNIT = {"em": 1, "ex": 0.5, "ch": 0.5}
RADIANS_PER_UNIT = {
    "": math.pi / 180,
    "deg": math.pi / 180,
    "grad": math.pi / 200,
    "rad": 1,
    "turn": math.tau,
}


@dataclass(frozen=True)
class LengthContext:
    """The reference sizes of relative lengths, in user units."""

    page_size: Size
    viewport_size: Size
    font_size: float = DEFAULT_FONT_SIZE

    def resolve_length(self, text: str, axis: int | None = None) -> float:
        """Convert a length to user units.

        Args:
            text: A number with an optional unit.
            axis: The viewport axis that a percentage refers to. None is the normalized diagonal.
        """
        number, unit = split_dimension(text)
        if unit in PIXELS_PER_UNIT:
            return number * PIXELS_PER_UNIT[unit]
        if unit in EMS_PER_UNIT:
            return number * EMS_PER_UNIT[unit] * self.font_size
        diagonal = math.hypot(*self.viewport_size) / math.sqrt(2)
        references = {
            "%": diagonal if axis is None else self.viewport_size[axis],
            "vw": self.page_size[0],
            "vh": self.page_size[1],
            "vmin": min(self.page_size),
            "vmax": max(self.page_size),
        }
        if unit not in references:
            raise ValueError(f"unknown length unit in {text!r}")
        return number * references[unit] / 100


def split_dimension(text: str) -> tuple[float, str]:
    """Split "2.5mm" into (2.5, "mm")."""
    text = text.strip()
    match = NUMBER_PATTERN.match(text)
    if match is None or not math.isfinite(float(match[0])):
        raise ValueError(f"{text!r} does not start with a finite number")
    return float(match[0]), text[match.end() :].lower()


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def parse_numbers(text: str) -> list[float]:
    return [float(number) for number in NUMBER_PATTERN.findall(text)]


def parse_ratio(text: str) -> float:
    """Parse a number or a percentage."""
    number, unit = split_dimension(text)
    if unit not in {"", "%"}:
        raise ValueError(f"{text!r} is not a number or a percentage")
    return number / 100 if unit else number


def parse_fraction(text: str) -> float:
    """Parse a number or a percentage, and clamp it to [0, 1]."""
    return min(max(parse_ratio(text), 0), 1)


def parse_angle(text: str) -> float:
    """Return an angle in radians. The default unit is the degree."""
    number, unit = split_dimension(text)
    if unit not in RADIANS_PER_UNIT:
        raise ValueError(f"unknown angle unit in {text!r}")
    return number * RADIANS_PER_UNIT[unit]


def parse_url(text: str) -> str | None:
    """Return the target of a leading `url()`, or None if there is none."""
    match = re.match(r"""\s*url\(\s*["']?(.*?)["']?\s*\)""", text, re.IGNORECASE)
    return match[1] if match else None
