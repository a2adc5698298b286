import unicodedata

import numpy as np
import pytest

from brush_core import BrushError
from brush_core.text.clusters import MAX_CHARACTER_COUNT
from brush_core.text.pipeline import convert_text_to_strokes
from brush_core.text.stroke_font import FONT_NAMES, GLYPH_DIRECTORY, load_stroke_font


def get_strokes(text, **options):
    return convert_text_to_strokes(text, **options).split_points()


def compute_center(strokes):
    points = np.concatenate(strokes)
    return (points.min(axis=0) + points.max(axis=0)) / 2


def is_horizontal(stroke):
    width, height = np.ptp(stroke, axis=0)
    return width > 2 * height


@pytest.mark.parametrize(
    ("character", "stroke_count"),
    [("永", 5), ("議", 20), ("鬱", 29), ("あ", 3), ("パ", 3), ("头", 5), ("L", 2), ("i", 2)],
)
def test_characters_have_their_stroke_count(character, stroke_count):
    assert len(get_strokes(character)) == stroke_count


def test_kanji_have_their_japanese_stroke_order_and_direction():
    # These two start with the same two strokes, in opposite orders.
    assert is_horizontal(get_strokes("左")[0])
    assert not is_horizontal(get_strokes("右")[0])
    horizontal, vertical = get_strokes("十")
    assert horizontal[-1, 0] > horizontal[0, 0] + 0.5
    assert vertical[-1, 1] < vertical[0, 1] - 0.5


@pytest.mark.parametrize("name", FONT_NAMES)
def test_stored_glyphs_are_finite_and_near_their_em_square(name):
    font = load_stroke_font(name)
    assert np.diff(font.point_offsets).min() >= 2
    assert font.points.min() > -0.3 and font.points.max() < 1.1
    for character in list(font.glyph_indices)[:: len(font.glyph_indices) // 90]:
        assert np.isfinite(font.get_glyph(character).points).all()


def test_glyph_data_is_under_5_mb():
    assert sum(path.stat().st_size for path in GLYPH_DIRECTORY.iterdir()) < 5_000_000


def test_lines_run_rightward_and_stack_downward():
    first, second, third = (stroke[0] for stroke in get_strokes("一一\n一", size=2))
    assert second - first == pytest.approx([2, 0])
    assert third - first == pytest.approx([0, -2.7])


def test_columns_run_downward_and_stack_leftward():
    first, second, third = (stroke[0] for stroke in get_strokes("一一\n一", vertical=True))
    assert second - first == pytest.approx([0, -1])
    assert third - first == pytest.approx([-1.35, 0])


def test_the_long_vowel_mark_runs_down_a_column():
    (stroke,) = get_strokes("ー", vertical=True)
    assert stroke[0, 1] - stroke[-1, 1] > 0.6
    assert np.abs(stroke[:, 0]).max() < 0.08
    assert is_horizontal(get_strokes("一", vertical=True)[0])


@pytest.mark.parametrize(
    ("character", "offset"), [("、", 0.2), ("。", 0.2), ("っ", 0.05), ("ャ", 0.05)]
)
def test_punctuation_and_small_kana_move_to_the_upper_right_in_a_column(character, offset):
    assert (compute_center(get_strokes(character, vertical=True)) - (0, -0.5) > offset).all()


def test_a_column_rotates_words_and_keeps_short_numbers_upright():
    assert all(map(is_horizontal, get_strokes("ll", vertical=True)))
    left, right = get_strokes("11", vertical=True)
    assert left[0, 1] == pytest.approx(right[0, 1]) and left[0, 0] < 0 < right[0, 0]


def test_tabs_advance_to_the_same_stop():
    assert get_strokes("i\t一")[-1] == pytest.approx(get_strokes("山\t一")[-1])


@pytest.mark.parametrize(
    ("text", "equivalent"),
    [
        (unicodedata.normalize("NFD", "がぱヴ"), "がぱヴ"),
        ("ｶﾞｰ", "ガー"),
        ("山\r\n水\r川", "山\n水\n川"),
        ("\ufeff山\u200b\x07水\ufe00", "山水"),
        ("it\u2019s", "it's"),
    ],
)
def test_equivalent_encodings_give_the_same_strokes(text, equivalent):
    expected = convert_text_to_strokes(equivalent).points
    assert np.array_equal(convert_text_to_strokes(text).points, expected)


def test_a_voicing_mark_without_a_precomposed_form_is_at_the_upper_right():
    assert (compute_center(get_strokes("あ\u3099")[3:]) > 0.7).all()


def test_dense_characters_and_small_rings_get_thinner_strokes():
    radii = {character: convert_text_to_strokes(character).radii.max() for character in "山議。"}
    assert radii["議"] < 0.7 * radii["山"]
    assert radii["。"] < np.ptp(get_strokes("。")[0], axis=0).min() / 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": ""}, "no visible characters"),
        ({"text": " \t\r\n\u200b\u3000"}, "no visible characters"),
        ({"text": "山" * (MAX_CHARACTER_COUNT + 1)}, "2,001 characters; the limit is 2,000"),
        ({"text": "山", "size": 0}, "size is 0"),
        ({"text": "山", "size": float("nan")}, "size is nan"),
        ({"text": "山ཀ\udc80"}, r"ཀ \(U\+0F40 TIBETAN LETTER KA\), U\+DC80\."),
    ],
)
def test_invalid_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(BrushError, match=message):
        convert_text_to_strokes(**arguments)
