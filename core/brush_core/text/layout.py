"""Position glyphs in horizontal lines or vertical columns, in em units."""

import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain, groupby

import numpy as np

from ..numeric.types import FloatArray
from .clusters import is_right_to_left
from .glyph import EM_CENTER, Glyph

LINE_PITCH = 1.35
TAB_INTERVAL = 2.0
LATIN_SLANT = np.array([[1.0, 0.14], [0.0, 1.0]])
SLANTED_RANGES = (range(0x0530), range(0x1E00, 0x2020))
MAX_UPRIGHT_DIGIT_COUNT = 2

CLOCKWISE_ROTATION = np.array([[0.0, 1.0], [-1.0, 0.0]])
# A rotation and a mirror: the stroke still starts with its entry at the upper left.
DIAGONAL_REFLECTION = np.array([[0.0, -1.0], [-1.0, 0.0]])

# The full-width characters that have another form in vertical writing.
REFLECTED_CHARACTERS = "ー〜\uff5e〰"
ROTATED_CHARACTERS = "\uff1a\uff1b\uff1d\uff3f\uff5c\uffe3"
ROTATED_CATEGORIES = {"Ps", "Pe", "Pd"}  # Brackets and dashes.
CORNER_PUNCTUATION = "、。\uff0c\uff0e"
CORNER_PUNCTUATION_CENTER = EM_CENTER + 0.28
SMALL_KANA_CENTER = EM_CENTER + 0.1
SMALL_KANA_NAME_PREFIXES = ("HIRAGANA LETTER SMALL", "KATAKANA LETTER SMALL")
ELLIPSES = "…‥"


def position_lines(
    lines: list[list[str]], glyphs: Mapping[str, Glyph], vertical: bool
) -> list[Glyph]:
    """Return each cluster's glyph at its position, in writing order.

    Lines run rightward and stack downward, with the origin at the start of the first baseline.
    Columns run downward and stack leftward, with the origin at the top center of the first one.

    Args:
        lines: The clusters of each line.
        glyphs: The glyph of each cluster.
        vertical: Whether each line is a column.
    """
    positioned = []
    for line_index, clusters in enumerate(lines):
        if vertical:
            line_glyphs = list(_iterate_column_glyphs(clusters, glyphs))
            offset = (-line_index * LINE_PITCH, 0.0)
        else:
            line_glyphs, _ = _build_row(clusters, glyphs)
            offset = (0.0, -line_index * LINE_PITCH)
        positioned += [glyph.translate_strokes(offset) for glyph in line_glyphs]
    return positioned


def _build_row(clusters: list[str], glyphs: Mapping[str, Glyph]) -> tuple[list[Glyph], float]:
    """Return the positioned glyphs in writing order, and the row's length."""
    positioned = {}
    cursor = 0.0
    for index in _compute_visual_order(clusters):
        cluster = clusters[index]
        glyph = glyphs[cluster]
        if _is_slanted(cluster):
            glyph = glyph.transform_strokes(LATIN_SLANT, EM_CENTER)
        positioned[index] = glyph.translate_strokes((cursor, 0.0))
        cursor = _find_next_tab_stop(cursor) if cluster == "\t" else cursor + glyph.advance
    return [positioned[index] for index in range(len(clusters))], cursor


def _compute_visual_order(clusters: list[str]) -> list[int]:
    """Return cluster indices from left to right: each run of right-to-left words is reversed."""
    order = list(range(len(clusters)))
    strong_indices = [i for i in order if is_right_to_left(clusters[i]) or clusters[i][0].isalpha()]
    for is_reversed, run in groupby(strong_indices, lambda i: is_right_to_left(clusters[i])):
        indices = list(run)
        if is_reversed:
            span = slice(indices[0], indices[-1] + 1)
            # The digits of a number keep their order.
            groups = groupby(order[span], lambda i: -1 if clusters[i].isdigit() else i)
            order[span] = chain.from_iterable(reversed([list(group) for _, group in groups]))
    return order


def _iterate_column_glyphs(clusters: list[str], glyphs: Mapping[str, Glyph]) -> Iterator[Glyph]:
    cursor = 0.0
    for is_upright, group in groupby(clusters, lambda each: each == "\t" or _is_wide(each)):
        run = list(group)
        if is_upright:
            for cluster in run:
                glyph = _convert_to_vertical_form(cluster, glyphs[cluster])
                yield glyph.translate_strokes((-glyph.advance / 2, -cursor - 0.5 - EM_CENTER[1]))
                cursor = _find_next_tab_stop(cursor) if cluster == "\t" else cursor + 1
            continue

        row, length = _build_row(run, glyphs)
        if _is_upright_run("".join(run)):
            for glyph in row:
                yield glyph.translate_strokes((-length / 2, -cursor - 0.5 - EM_CENTER[1]))
            cursor += 1
        else:
            for glyph in row:
                centered = glyph.translate_strokes((cursor, -EM_CENTER[1]))
                yield centered.transform_strokes(CLOCKWISE_ROTATION)
            cursor += length


def _convert_to_vertical_form(cluster: str, glyph: Glyph) -> Glyph:
    """Rotate or move a full-width glyph within its em square, as Japanese typesetting does."""
    character = cluster[0]
    if character in REFLECTED_CHARACTERS:
        return _move_glyph_center(glyph.transform_strokes(DIAGONAL_REFLECTION), EM_CENTER)
    if character in ROTATED_CHARACTERS or unicodedata.category(character) in ROTATED_CATEGORIES:
        return glyph.transform_strokes(CLOCKWISE_ROTATION, EM_CENTER)
    if character in ELLIPSES:
        center = np.array([glyph.advance / 2, EM_CENTER[1]])
        return _move_glyph_center(glyph.transform_strokes(CLOCKWISE_ROTATION), center)
    if character in CORNER_PUNCTUATION:
        return _move_glyph_center(glyph, CORNER_PUNCTUATION_CENTER)
    if unicodedata.name(character, "").startswith(SMALL_KANA_NAME_PREFIXES):
        return _move_glyph_center(glyph, SMALL_KANA_CENTER)
    return glyph


def _move_glyph_center(glyph: Glyph, center: FloatArray) -> Glyph:
    return glyph.translate_strokes(center - np.mean(glyph.compute_bounds(), axis=0))


def _find_next_tab_stop(cursor: float) -> float:
    return (cursor // TAB_INTERVAL + 1) * TAB_INTERVAL


def _is_wide(cluster: str) -> bool:
    """Whether `cluster` takes one em square of a column, and is not part of a sideways run."""
    character = cluster[0]
    return (
        unicodedata.east_asian_width(character) in {"W", "F"}
        or unicodedata.category(character) in {"So", "No", "Nl"}
        or character in ELLIPSES
    )


def _is_slanted(cluster: str) -> bool:
    """Whether `cluster` is Latin, Greek or Cyrillic, or the punctuation that accompanies them."""
    return any(ord(cluster[0]) in code_points for code_points in SLANTED_RANGES)


def _is_upright_run(text: str) -> bool:
    """Whether a column shows `text` upright (tate-chu-yoko): one letter, or a short number."""
    if text.isdigit() or not text.strip("!?"):
        return len(text) <= MAX_UPRIGHT_DIGIT_COUNT
    return len(text) == 1 and text.isalpha()
