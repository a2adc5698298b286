"""Convert text that is already laid out as outlines to centerlines along the glyphs' skeletons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.polyline import compute_total_length
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.types import FloatArray
from .glyph import compute_stroke_width
from .outline_glyph import trace_outline

# The font's own stroke width is clamped to these multiples of `compute_stroke_width`.
MIN_WIDTH_RATIO = 0.7
MAX_WIDTH_RATIO = 1.8
FONT_WIDTH_SCALE = 0.85  # A brush swells beyond its mean width.
TYPICAL_GLYPH_EXTENT = 0.85  # Of a text's largest glyph, in em.


@dataclass(frozen=True)
class GlyphOutline:
    """A positioned glyph.

    Attributes:
        contours: Closed cubic Bezier splines, each of shape (3 * segment_count + 1, 2).
        color: Linear RGB and opacity.
    """

    contours: list[FloatArray]
    color: tuple[float, ...]


def convert_outlines_to_strokes(outlines: Sequence[GlyphOutline]) -> StrokeBatch:
    """Return two-dimensional strokes, whose radii follow the font's weight within legible limits.

    Args:
        outlines: The glyphs in writing order.
    """
    # Blender scales a font by its bounding box, so the nominal size does not give the em.
    extents = [np.ptp(np.concatenate(outline.contours), axis=0).max() for outline in outlines]
    em_size = max(extents, default=0.0) / TYPICAL_GLYPH_EXTENT
    strokes = []
    radii = []
    colors = []
    for outline in outlines:
        glyph_strokes, font_width = trace_outline(outline.contours)
        width = em_size * compute_stroke_width(compute_total_length(glyph_strokes) / em_size)
        width = np.clip(
            FONT_WIDTH_SCALE * font_width, MIN_WIDTH_RATIO * width, MAX_WIDTH_RATIO * width
        )
        for stroke in glyph_strokes:
            strokes.append(stroke)
            radii.append(np.full(len(stroke), width / 2))
            colors += [outline.color] * len(stroke)
    color_array = np.array(colors, np.float32).reshape(-1, 4)
    return StrokeBatch.from_strokes(strokes, radii, colors=color_array)
