"""Outline font files: which characters they have, and their glyphs as skeleton strokes."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..errors import BrushError
from .clusters import is_right_to_left, is_shaping_required
from .glyph import Glyph

PIXELS_PER_EM = 144
MAX_STROKE_RADIUS = 0.15  # In em. A thicker shape is a solid symbol.
NONCHARACTER = "\uffff"  # No font maps it, so it renders as the font's missing-glyph symbol.
MAX_LISTED_CHARACTERS = 10


class OutlineFont:
    """A font in any format that FreeType reads, opened on first use."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source

    @cached_property
    def _shaped_face(self) -> ImageFont.FreeTypeFont:
        return self._open_face(None)

    @cached_property
    def _unshaped_face(self) -> ImageFont.FreeTypeFont:
        """The face without text shaping, which would add a dotted circle to a lone mark."""
        return self._open_face(ImageFont.Layout.BASIC)

    @cached_property
    def _missing_glyph(self) -> bytes:
        return bytes(self._unshaped_face.getmask(NONCHARACTER))

    def _open_face(self, layout_engine: ImageFont.Layout | None) -> ImageFont.FreeTypeFont:
        data = self._source.read_bytes() if isinstance(self._source, Path) else self._source
        return ImageFont.truetype(BytesIO(data), PIXELS_PER_EM, layout_engine=layout_engine)

    def has_character(self, character: str) -> bool:
        return bytes(self._unshaped_face.getmask(character)) != self._missing_glyph

    def trace_cluster(self, cluster: str) -> Glyph:
        """Rasterize `cluster` and return its skeleton strokes as one glyph."""
        # Deferred, because importing SciPy takes longer than writing text from stroke fonts.
        from .skeleton import extract_strokes, remove_solid_interiors

        if (
            is_shaping_required(cluster)
            and self._shaped_face.layout_engine != ImageFont.Layout.RAQM
        ):
            raise BrushError(
                f"{cluster!r} needs text shaping, which is unavailable: install the FriBiDi library"
            )
        face = self._shaped_face if len(cluster) > 1 else self._unshaped_face
        left, top, right, bottom = map(int, face.getbbox(cluster, anchor="ls"))
        image = Image.new("L", (right - left + 1, bottom - top + 1))
        ImageDraw.Draw(image).text((-left, -top), cluster, fill=255, font=face, anchor="ls")
        mask = np.pad(np.asarray(image)[::-1].T > 127, 1)
        mask = remove_solid_interiors(mask, MAX_STROKE_RADIUS * PIXELS_PER_EM)

        if is_right_to_left(cluster):
            # Trace the mirror image, to order and orient the strokes from right to left.
            mirrored_strokes, _ = extract_strokes(mask[::-1])
            strokes = [stroke * (-1, 1) + (len(mask) - 1, 0) for stroke in mirrored_strokes]
        else:
            strokes, _ = extract_strokes(mask)
        origin = np.array([left - 1, -bottom - 1])
        advance = face.getlength(cluster) / PIXELS_PER_EM
        return Glyph.from_strokes([(each + origin) / PIXELS_PER_EM for each in strokes], advance)


def find_font(cluster: str, fonts: Sequence[OutlineFont]) -> OutlineFont | None:
    """Return the first of `fonts` that has every character of `cluster`."""
    return next((font for font in fonts if all(map(font.has_character, cluster))), None)


def describe_characters(characters: Iterable[str]) -> str:
    """List distinct characters for a message, as in "ཀ (U+0F40 TIBETAN LETTER KA)"."""
    distinct = list(dict.fromkeys(characters))
    descriptions = []
    for character in distinct[:MAX_LISTED_CHARACTERS]:
        name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        is_encodable = unicodedata.category(character) not in {"Cc", "Cs"}
        descriptions.append(f"{character} ({name})" if is_encodable else name)
    if len(distinct) > MAX_LISTED_CHARACTERS:
        descriptions.append(f"and {len(distinct) - MAX_LISTED_CHARACTERS} more")
    return ", ".join(descriptions)
