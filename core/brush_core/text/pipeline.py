"""Text to centerlines: split into clusters, find glyphs, lay them out, and batch the strokes."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..errors import BrushError
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.ragged import counts_to_offsets
from .clusters import split_lines
from .glyph_lookup import find_glyphs
from .layout import position_lines
from .outline_font import OutlineFont

MIN_SIZE = 0.001
MAX_SIZE = 1000.0


def convert_text_to_strokes(
    text: str, size: float = 1.0, vertical: bool = False, fonts: Sequence[OutlineFont] = ()
) -> StrokeBatch:
    """Return the centerlines of `text` in writing order.

    Args:
        text: One or more lines.
        size: The em size, which is the side of a kanji's square.
        vertical: Whether to write columns from right to left.
        fonts: Outline fonts for the characters that the stroke fonts lack.

    Returns:
        Two-dimensional strokes, y up, whose radii are half the width that each glyph needs.

    Raises:
        BrushError: If `size` or the length of `text` exceeds its limit, if no font has one of the
            characters, or if none of them is visible.
    """
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise BrushError(f"size is {size:g}; give a value from {MIN_SIZE:g} to {MAX_SIZE:g}")
    lines = split_lines(text)
    glyphs = find_glyphs(chain.from_iterable(lines), fonts)
    positioned = position_lines(lines, glyphs, vertical)
    if all(glyph.is_blank for glyph in positioned):
        raise BrushError("The text has no visible characters: enter some text")
    points = np.concatenate([glyph.points for glyph in positioned])
    counts = np.concatenate([np.diff(glyph.offsets) for glyph in positioned])
    widths = np.concatenate([glyph.compute_stroke_widths() for glyph in positioned])
    radii = np.repeat(widths * size / 2, counts)
    return StrokeBatch.from_points(points * size, counts_to_offsets(counts), radii=radii)
