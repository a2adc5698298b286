"""Find each cluster's glyph: in a stroke font, by composing marks, or in an outline font."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import BrushError
from .glyph import EM_CENTER, Glyph
from .outline_font import OutlineFont, describe_characters, find_font
from .stroke_font import find_stroke_glyph

SPACE_ADVANCE = 0.4
WIDE_GLYPH_SCALE = 0.9  # A typeface fills the em square more than handwriting does.
# Typographic variants that are handwritten like a character of the stroke fonts.
SUBSTITUTES = {
    "\u3099": "\u309b",
    "\u309a": "\u309c",
    "\u2018": "'",
    "\u2019": "'",
    "\u201c": '"',
    "\u201d": '"',
    "\u2010": "-",
}

MARK_GAP = 0.11
MARK_SCALE = 1.25  # A brush needs a longer accent than a typeface has, to show its direction.
ABOVE_COMBINING_CLASS = 230
BELOW_COMBINING_CLASS = 220
ATTACHED_BELOW_COMBINING_CLASS = 202
COMPOSABLE_CLASSES = {ABOVE_COMBINING_CLASS, BELOW_COMBINING_CLASS, ATTACHED_BELOW_COMBINING_CLASS}
OGONEK = "\u0328"
VOICING_MARKS = {"\u3099", "\u309a"}
VOICING_MARK_OFFSET = (0.72, 0.0)


def find_glyphs(clusters: Iterable[str], fonts: Sequence[OutlineFont]) -> dict[str, Glyph]:
    """Return the glyph of each distinct cluster.

    Args:
        clusters: Clusters from `split_lines`.
        fonts: Fonts for the characters that the stroke fonts lack, in order of precedence.

    Raises:
        BrushError: If no font has one of the characters. No glyph is traced before this check.
    """
    distinct = list(dict.fromkeys(clusters))
    stored_glyphs = {cluster: _find_stored_glyph(cluster) for cluster in distinct}
    unresolved = "".join(cluster for cluster in distinct if stored_glyphs[cluster] is None)
    missing = [
        character
        for character in dict.fromkeys(unresolved)
        if not (_find_stored_glyph(character) or find_font(character, fonts))
    ]
    if missing:
        raise BrushError(
            f"No font has {describe_characters(missing)}. "
            "Remove it, or paint a Text object in a font that has it."
        )
    return {each: stored_glyphs[each] or _create_glyph(each, fonts) for each in distinct}


def _find_stored_glyph(cluster: str) -> Glyph | None:
    if cluster.isspace():
        is_fullwidth = unicodedata.east_asian_width(cluster) == "F"
        return Glyph.from_strokes([], 1.0 if is_fullwidth else SPACE_ADVANCE)
    return find_stroke_glyph(SUBSTITUTES.get(cluster, cluster))


def _create_glyph(cluster: str, fonts: Sequence[OutlineFont]) -> Glyph:
    """Add marks to a stroke glyph where possible, so that é is in the same hand as e."""
    base, *marks = list(unicodedata.normalize("NFD", cluster))
    glyph = _find_stored_glyph(base)
    if glyph is None or not all(_is_composable(mark, fonts) for mark in marks):
        if font := find_font(cluster, fonts):
            glyph = font.trace_cluster(cluster)
            if unicodedata.east_asian_width(cluster[0]) == "W":
                return glyph.transform_strokes(WIDE_GLYPH_SCALE * np.eye(2), EM_CENTER)
            return glyph
        # No single font has the whole cluster, but some font has each of its characters.
        base, *marks = list(cluster)
        glyph = _create_glyph(base, fonts)
    if base in "ij" and ABOVE_COMBINING_CLASS in map(unicodedata.combining, marks):
        glyph = glyph.remove_last_stroke()  # The mark replaces the dot.
    for mark in marks:
        glyph = _attach_mark(glyph, mark, fonts)
    return glyph


def _is_composable(mark: str, fonts: Sequence[OutlineFont]) -> bool:
    return mark in VOICING_MARKS or (
        unicodedata.combining(mark) in COMPOSABLE_CLASSES and find_font(mark, fonts) is not None
    )


def _attach_mark(glyph: Glyph, mark: str, fonts: Sequence[OutlineFont]) -> Glyph:
    """Position a mark on a glyph's bounding box by its canonical combining class."""
    if mark in VOICING_MARKS:
        voicing_mark = _create_glyph(mark, fonts)
        return glyph.append_strokes(voicing_mark.translate_strokes(VOICING_MARK_OFFSET))

    font = find_font(mark, fonts)
    assert font is not None
    mark_glyph = font.trace_cluster(mark).transform_strokes(MARK_SCALE * np.eye(2))
    if glyph.is_blank or mark_glyph.is_blank:
        return glyph.append_strokes(mark_glyph)
    base_min, base_max = glyph.compute_bounds()
    mark_min, mark_max = mark_glyph.compute_bounds()
    offset = (base_min + base_max - mark_min - mark_max) / 2
    combining_class = unicodedata.combining(mark)
    if combining_class == BELOW_COMBINING_CLASS:
        offset[1] = base_min[1] - MARK_GAP - mark_max[1]
    elif combining_class == ATTACHED_BELOW_COMBINING_CLASS:
        offset[1] = base_min[1] - mark_max[1]
    elif unicodedata.category(mark) != "Me":  # An enclosing mark stays centered.
        offset[1] = base_max[1] + MARK_GAP - mark_min[1]
    if mark == OGONEK:
        offset[0] = base_max[0] - mark_max[0]
    return glyph.append_strokes(mark_glyph.translate_strokes(offset))
