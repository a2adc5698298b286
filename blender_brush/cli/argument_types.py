"""Parsers of option values, for the `type` argument of `add_argument`."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

Number = TypeVar("Number", int, float)


def create_range_parser(
    number_type: Callable[[str], Number], minimum: float, maximum: float
) -> Callable[[str], Number]:
    """Return an argparse type that accepts numbers from `minimum` to `maximum`."""

    def parse_number(text: str) -> Number:
        try:
            number = number_type(text)
        except ValueError:
            raise ArgumentTypeError(f"{text} is not a valid {number_type.__name__}") from None
        if not minimum <= number <= maximum:
            raise ArgumentTypeError(f"{text} is not between {minimum} and {maximum}")
        return number

    return parse_number


def parse_frame_range(text: str) -> range:
    match = re.fullmatch(r"(-?\d{1,6})(?:(?:-|\.\.)(-?\d{1,6}))?", text)
    frames = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
    if not frames:
        raise ArgumentTypeError(f"{text} is not a frame, or a range such as 1-24")
    return frames


def parse_degrees(text: str) -> float:
    """Convert an angle in degrees to radians."""
    return math.radians(create_range_parser(float, -360, 360)(text))


def parse_color(text: str) -> tuple[float, ...]:
    """Convert sRGB hexadecimal digits to opaque linear RGBA."""
    import numpy as np

    from brush_core.numeric.color import srgb_to_linear

    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", text):
        raise ArgumentTypeError(f"{text} is not six hexadecimal digits")
    channels = np.array(list(bytes.fromhex(text.lstrip("#"))))
    return (*srgb_to_linear(channels / 255), 1)


def parse_text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ArgumentTypeError(
            f"the character at index {error.start} is not valid UTF-8"
        ) from None
    return text
