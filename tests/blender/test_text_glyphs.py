"""Glyphs that come from Blender's fonts: fallback characters, and Text objects."""

import unicodedata
from pathlib import Path

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from blender_brush.text.fonts import get_bundled_fonts
from blender_brush.text.text_object import read_text_object
from brush_core import BrushError
from brush_core.text.pipeline import convert_text_to_strokes
from helpers.blender import count_data_blocks

FRAGMENTS = [
    *"aiZ1 山議头한ーっ。「…ｶﾞ😀♥שب",
    *["\r\n", "\n", "\t", "\u3000", "\u200d", "\ufe0f", "\U0001f3fd"],
    *["\u0301", "\u0323", "\u0327", "\u0338", "\u20dd", "\u3099", "\u309a", "か\u3099"],
]


def convert_text(text, vertical=False):
    return convert_text_to_strokes(text, vertical=vertical, fonts=get_bundled_fonts())


def add_text_object(body, font_file=None):
    bpy.ops.object.text_add()
    obj = bpy.context.object
    obj.data.body = body
    if font_file:
        directory = Path(bpy.utils.system_resource("DATAFILES", path="fonts"))
        obj.data.font = bpy.data.fonts.load(str(directory / font_file))
    return obj


def test_a_character_without_stroke_data_follows_its_skeleton():
    # Hangul "geu": an angle above a bar.
    angle, bar = convert_text("그").split_points()
    assert angle[-1, 0] > angle[0, 0] + 0.4 and angle[-1, 1] < angle[0, 1] - 0.3
    assert np.ptp(bar[:, 1]) < 0.02 and bar[-1, 0] > bar[0, 0] + 0.6


def test_an_accent_is_added_above_the_handwritten_letter():
    letter = convert_text("e")
    accented = convert_text("e\u0301")
    assert np.array_equal(accented.points[: len(letter.points)], letter.points)
    assert accented.split_points()[-1][:, 1].min() > letter.points[:, 1].max()
    assert len(convert_text("í")) == len(convert_text("i"))


def test_right_to_left_letters_are_written_from_the_right():
    strokes = convert_text("\u05d5 17 \u05d5").split_points()
    first, digit_one, digit_seven, *_, last = (stroke[:, 0].mean() for stroke in strokes)
    assert last < digit_one < digit_seven < first


def test_brackets_are_rotated_in_a_column():
    width, height = np.ptp(convert_text("\uff08", vertical=True).points, axis=0)
    assert width > 2 * height


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(FRAGMENTS) | st.characters(), max_size=6), st.booleans())
@example([], False)
@example(["🖋"], False)
@example(["👩\u200d👩\u200d👧", "\u0301"], True)
def test_any_text_is_written_or_refused_with_a_reason(fragments, vertical):
    text = "".join(fragments)
    try:
        strokes = convert_text(text, vertical)
    except BrushError as error:
        message = str(error).encode().decode()
        assert any(reason in message for reason in ("no visible", "No font has", "text shaping"))
        assert "No font has" not in message or not set(fragments) <= set(FRAGMENTS)
        return
    assert strokes.get_valid_mask().all() and strokes.lengths.min() > 0
    assert np.abs(strokes.points).max() < 4 * len(text) + 4
    assert 0 < strokes.radii.min() <= strokes.radii.max() < 0.04
    decomposed = convert_text(unicodedata.normalize("NFD", text), vertical)
    assert np.array_equal(decomposed.points, strokes.points)


@pytest.mark.parametrize("font_file", [None, "Inter.woff2", "Noto Sans CJK Regular.woff2"])
def test_a_text_object_is_read_along_its_skeleton_in_order(font_file):
    obj = add_text_object("TO", font_file)
    data_blocks = count_data_blocks()
    bar, stem, ring = read_text_object(obj).split_points()
    assert np.ptp(bar[:, 1]) < 0.02 and np.ptp(stem[:, 0]) < 0.02
    assert np.ptp(stem[:, 1]) == pytest.approx(obj.dimensions.y, rel=0.15)
    assert ring[0] == pytest.approx(ring[-1]) and ring[:, 0].min() > bar[:, 0].max()
    assert count_data_blocks() == data_blocks


def test_a_text_objects_size_and_materials_reach_its_strokes():
    obj = add_text_object("ll")
    original = read_text_object(obj)
    for color in ((1, 0, 0, 1), (0, 0, 1, 1)):
        obj.data.materials.append(bpy.data.materials.new("Color"))
        obj.data.materials[-1].diffuse_color = color
    obj.data.body_format[1].material_index = 1
    obj.data.size = 3
    strokes = read_text_object(obj)
    assert strokes.points == pytest.approx(3 * original.points, abs=0.02)
    assert strokes.radii == pytest.approx(3 * original.radii, rel=0.02)
    assert strokes.colors[[0, -1]].tolist() == [[1, 0, 0, 1], [0, 0, 1, 1]]


def test_deform_modifiers_move_a_text_objects_strokes():
    obj = add_text_object("HIH")
    obj.modifiers.new("Solidify", "SOLIDIFY")
    flat = read_text_object(obj)
    obj.modifiers.new("Twist", "SIMPLE_DEFORM")
    data_blocks = count_data_blocks()
    twisted = read_text_object(obj)
    assert not flat.points[:, 2].any() and twisted.points[:, 2].max() > 0.2
    assert twisted.points[:, 0] == pytest.approx(flat.points[:, 0], abs=1e-5)
    assert count_data_blocks() == data_blocks


def test_a_text_object_is_read_in_edit_mode():
    obj = add_text_object("l")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.font.text_insert(text="l")
    assert len(read_text_object(obj)) == 2


@pytest.mark.parametrize("font_file", [None, "Inter.woff2"])
@pytest.mark.parametrize("character", ["\r", "\x0c", "\u2028", "\u3000", "\u200d", "\ufe0f"])
def test_a_blank_character_that_the_font_lacks_is_not_painted(character, font_file):
    strokes = read_text_object(add_text_object(f"é{character}l", font_file))
    expected = read_text_object(add_text_object("él", font_file))
    assert len(strokes) == len(expected)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8", min_codepoint=1), max_size=4)
)
def test_any_text_object_is_read_or_refused_with_a_reason(fragments):
    obj = add_text_object("".join(fragments))
    try:
        strokes = read_text_object(obj)
    except BrushError as error:
        assert "has no glyph for" in str(error)
        assert not set(fragments) <= set(FRAGMENTS)
        return
    assert strokes.get_valid_mask().all() and (strokes.radii > 0).all()


@pytest.mark.parametrize("body", ["", " \n", "\u2028"])
def test_a_blank_text_object_has_no_strokes(body):
    assert read_text_object(add_text_object(body)).points.shape == (0, 3)


@pytest.mark.parametrize(
    ("body", "font_file", "message"),
    [
        ("a山ཀ", None, r"for ཀ \(U\+0F40 TIBETAN LETTER KA\)\."),
        ("a 山", "Inter.woff2", r"for 山 \(U\+5C71"),
        ("a" * 2001, None, "the limit is 2,000"),
    ],
    ids=["no font", "chosen font", "too long"],
)
def test_an_unpaintable_text_object_is_refused_with_its_cause(body, font_file, message):
    with pytest.raises(BrushError, match=message):
        read_text_object(add_text_object(body, font_file))
