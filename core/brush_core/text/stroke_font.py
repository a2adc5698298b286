"""Stroke fonts: the centerlines of characters in writing order, packed into one archive each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..formats.archive import read_archive, write_archive
from ..numeric.ragged import counts_to_offsets
from ..numeric.types import FloatArray, IntArray
from .curves import sample_bezier_splines, sample_catmull_rom_splines
from .glyph import Glyph

GLYPH_DIRECTORY = Path(__file__).parent.parent / "data" / "glyphs"
# In order of precedence, so a character in both CJK fonts has its Japanese stroke order.
FONT_NAMES = ("hershey", "kanjivg", "hanzi")
ARCHIVE_KIND = "glyphs"
ARCHIVE_VERSION = 1
UNITS_PER_EM = 1024


@dataclass(frozen=True)
class StrokeFont:
    """Glyphs as ragged arrays, in em units.

    Attributes:
        glyph_indices: The index of each character's glyph.
        advances: Shape (glyph_count,).
        stroke_offsets: Each glyph's first stroke, shape (glyph_count + 1,).
        point_offsets: Each stroke's first point, shape (stroke_count + 1,).
        points: Shape (point_count, 2).
        is_bezier: Whether the points are cubic Bezier control points, or vertices to interpolate.
    """

    glyph_indices: Mapping[str, int]
    advances: FloatArray
    stroke_offsets: IntArray
    point_offsets: IntArray
    points: FloatArray
    is_bezier: bool

    @classmethod
    def from_archive(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        return cls(
            glyph_indices={character: i for i, character in enumerate(header["characters"])},
            advances=arrays["advances"] / UNITS_PER_EM,
            stroke_offsets=counts_to_offsets(arrays["stroke_counts"]),
            point_offsets=counts_to_offsets(arrays["point_counts"]),
            points=np.cumsum(arrays["point_deltas"], axis=1).T / UNITS_PER_EM,
            is_bezier=header["is_bezier"],
        )

    def get_glyph(self, character: str) -> Glyph:
        index = self.glyph_indices[character]
        offsets = self.point_offsets[
            self.stroke_offsets[index] : self.stroke_offsets[index + 1] + 1
        ]
        sample_splines = sample_bezier_splines if self.is_bezier else sample_catmull_rom_splines
        samples = sample_splines(self.points[offsets[0] : offsets[-1]], offsets - offsets[0])
        return Glyph.from_points(*samples, float(self.advances[index]))


def find_stroke_glyph(character: str) -> Glyph | None:
    """Return the glyph from the first built-in stroke font that has `character`."""
    for name in FONT_NAMES:
        font = load_stroke_font(name)
        if character in font.glyph_indices:
            return font.get_glyph(character)
    return None


@cache
def load_stroke_font(name: str) -> StrokeFont:
    path = GLYPH_DIRECTORY / f"{name}.glyphs"
    return read_archive(path, ARCHIVE_KIND, ARCHIVE_VERSION, StrokeFont.from_archive)


def write_stroke_font(
    path: Path,
    glyphs: Mapping[str, tuple[Sequence[FloatArray], float]],
    is_bezier: bool,
    notice: str,
) -> None:
    """Write a stroke font, with coordinates quantized to UNITS_PER_EM and delta-encoded.

    Args:
        path: The file to write.
        glyphs: The strokes and the advance of each character, in em units.
        is_bezier: See `StrokeFont`.
        notice: The source, the license and the modifications, stored in the header.
    """
    strokes = [stroke for glyph_strokes, _ in glyphs.values() for stroke in glyph_strokes]
    points = np.rint(np.concatenate(strokes) * UNITS_PER_EM)
    arrays = {
        "advances": np.rint([advance * UNITS_PER_EM for _, advance in glyphs.values()]),
        "stroke_counts": np.array([len(glyph_strokes) for glyph_strokes, _ in glyphs.values()]),
        "point_counts": np.array([len(stroke) for stroke in strokes]),
        "point_deltas": np.diff(points, axis=0, prepend=0).T,
    }
    header = {"notice": notice, "characters": "".join(glyphs), "is_bezier": is_bezier}
    packed = {name: np.ascontiguousarray(array, np.int16) for name, array in arrays.items()}
    write_archive(path, ARCHIVE_KIND, ARCHIVE_VERSION, header, packed)
