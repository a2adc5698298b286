"""Repetitions continue with the artist's own strokes, and end where the drawing ends them."""

import pickle

import numpy as np
import pytest

import brush_core
from brush_core import BrushError
from brush_core.geometry.polyline import compute_total_length, from_complex, to_complex
from brush_core.sketch import pipeline
from brush_core.sketch.styled_stroke import StyledStroke
from brush_core.sketch.suggestion import SHOW_CONFIDENCE, extend_repetition
from helpers.source_figures import CIRCLE, LEAF, PICKET, compute_error, draw_by_hand

MOTIFS = {
    "line": [np.array([0, 0.3 + 1j])],
    "picket": [PICKET],
    "circle": [0.3 * CIRCLE],
    "window": [
        np.array([0, 0.5, 0.5 + 0.7j, 0.7j, 0]),
        np.array([0.25, 0.25 + 0.7j]),
        0.1 * CIRCLE + 1j,
    ],
}
LAYOUTS = {
    "row": lambda points, index: points + 0.8 * index,
    "ring": lambda points, index: (points + 1.5j) * np.exp(-0.7j * index),
    "receding": lambda points, index: (points - 6) * 0.85**index,
    "upright bend": lambda points, index: points + 4j * np.exp(-0.22j * index),
}


def complete_repetition(figure, **options):
    suggestion = pipeline.complete(draw_by_hand(figure), **options).suggestions[0]
    assert suggestion.source == "repetition"
    assert suggestion.confidence >= SHOW_CONFIDENCE
    return suggestion


def list_shown_repetitions(figure):
    suggestions = brush_core.complete(draw_by_hand(figure), count=12)
    return [
        each
        for each in suggestions
        if each.source == "repetition" and each.confidence >= SHOW_CONFIDENCE
    ]


def get_points(suggestion):
    return to_complex(np.concatenate(suggestion.strokes))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("motif", MOTIFS)
def test_fifth_copy_is_predicted(motif, layout):
    copies = [[LAYOUTS[layout](part, index) for part in MOTIFS[motif]] for index in range(5)]
    unrelated = np.array([-9 - 3j, -8 - 5j, -7 - 3j])
    suggestion = complete_repetition([unrelated, *(part for copy in copies[:4] for part in copy)])
    assert suggestion.subject == ""
    assert compute_error(suggestion.strokes[: len(copies[4])], draw_by_hand(copies[4], 0)) < 0.05


def test_stroke_order_and_direction_within_a_motif_do_not_matter():
    frame, bar, knob = MOTIFS["window"]
    copies = [
        [frame, bar, knob],
        [knob, frame[::-1], bar],
        [bar[::-1], knob, frame],
        [frame, knob[::-1], bar],
    ]
    suggestion = complete_repetition(
        [part + index for index, copy in enumerate(copies) for part in copy]
    )
    assert (
        compute_error(suggestion.strokes[:3], draw_by_hand([part + 4 for part in copies[0]], 0))
        < 0.03
    )


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scale_and_position_do_not_matter(scale):
    strokes = draw_by_hand([PICKET + 0.5 * index for index in range(4)])
    expected = brush_core.complete(strokes)[0]
    actual = brush_core.complete([(stroke + 100) * scale for stroke in strokes])[0]
    assert actual.confidence == pytest.approx(expected.confidence)
    assert actual.strokes[0] / scale - 100 == pytest.approx(expected.strokes[0], abs=1e-6)


def test_unfinished_copy_is_finished_first():
    parts = [part + index for index in range(5) for part in MOTIFS["window"]]
    suggestion = complete_repetition(parts[:13])
    assert compute_error(suggestion.strokes[:2], draw_by_hand(parts[13:], 0)) < 0.03
    assert len(suggestion.strokes) % 3 == 2


def test_copies_vary_and_keep_the_attributes_of_their_originals():
    strokes = [
        StyledStroke(points, {"radius": np.full(len(points), index)}, {"index": index})
        for index, points in enumerate(draw_by_hand([PICKET + 0.5 * i for i in range(4)], 0.015))
    ]
    copies = brush_core.complete(strokes)[0].styled_strokes
    assert {copy.stroke_attributes["index"] for copy in copies} == {0, 1, 2, 3}
    assert all(
        (copy.point_attributes["radius"] == copy.stroke_attributes["index"]).all()
        for copy in copies
    )
    assert len({round(compute_total_length([copy.points]), 4) for copy in copies}) == len(copies)


@pytest.mark.parametrize(
    "center",
    [
        [],
        [0.4 * CIRCLE],
        [[0.45 - 0.3j, *0.4 * CIRCLE]],
        [0.4 * np.exp(1j * np.linspace(0, 7, 60))],
    ],
    ids=["no center", "circle", "hook", "overshoot"],
)
def test_ring_closes(center):
    petals = [(LEAF + 0.4j) * np.exp(2j * np.pi * index / 9) for index in range(9)]
    suggestion = complete_repetition([*center, *petals[:4]])
    assert len(suggestion.strokes) == 5
    assert compute_error(suggestion.strokes, draw_by_hand(petals[4:], 0)) < 0.015
    assert not suggestion.is_extendable
    assert not list_shown_repetitions([*center, *petals])
    with pytest.raises(BrushError, match="closed its ring"):
        extend_repetition(suggestion)


def test_center_that_resembles_its_petals_is_not_one_of_them():
    petal = 0.8 + 0.4 * CIRCLE.real + 0.27j * CIRCLE.imag
    petals = [petal * np.exp(2j * np.pi * index / 8) for index in range(8)]
    suggestion = complete_repetition([0.3 * CIRCLE, *petals[:3]])
    assert len(suggestion.strokes) == 5
    assert compute_error(suggestion.strokes, draw_by_hand(petals[3:], 0)) < 0.03


@pytest.mark.parametrize("is_surrounding", [False, True])
def test_hatching_fills_its_outline(is_surrounding):
    lines = [x + np.array([-1j, 1j]) * np.sqrt(1 - x * x) for x in (-0.75, -0.6, -0.45, -0.3)]
    if is_surrounding:
        suggestion = complete_repetition(lines, surroundings=[from_complex(CIRCLE)])
    else:
        suggestion = complete_repetition([CIRCLE, *lines])
    ends = to_complex(np.array([stroke[[0, -1]] for stroke in suggestion.strokes]))
    assert np.abs(ends) == pytest.approx(1, abs=0.06)
    assert ends.real.max() > 0.75


def test_row_stops_inside_its_outline():
    wall = np.array([-1 - 1j, 5 - 1j, 5 + 2j, -1 + 2j, -1 - 1j])
    suggestion = complete_repetition([wall, *(PICKET + 0.6 * index for index in range(4))])
    assert 4.3 < get_points(suggestion).real.max() < 5


def test_leaves_follow_a_curved_stem_to_its_end():
    heights = np.linspace(0, 6, 61)
    stem = 0.5 * np.sin(heights) + 1j * heights
    directions = np.gradient(stem) / np.abs(np.gradient(stem))
    leaves = [stem[index] - 0.5 * directions[index] * LEAF for index in range(3, 60, 5)]
    suggestion = complete_repetition([stem, *leaves[:4]])
    assert len(suggestion.strokes) == len(leaves) - 4
    assert compute_error(suggestion.strokes, draw_by_hand(leaves[4:], 0)) < 0.025


def test_scales_fill_further_rows():
    scale = 0.15 * np.exp(1j * np.linspace(np.pi, 2 * np.pi, 20))
    first_row = [scale + 0.3 * index + 0.6j for index in range(-2, 3)]
    second_row = [scale + 0.3 * index + 0.15 + 0.35j for index in range(-3, 0)]
    points = get_points(complete_repetition([1.2 * CIRCLE, *first_row, *second_row]))
    assert np.abs(points).max() < 1.22
    assert points.imag.min() < -0.9


def test_extension_continues_the_series():
    suggestion = complete_repetition([PICKET + 0.5 * index for index in range(4)])
    extended = extend_repetition(extend_repetition(pickle.loads(pickle.dumps(suggestion))))
    assert len(extended.strokes) == 3 * len(suggestion.strokes)
    steps = np.diff([stroke[:, 0].mean() for stroke in extended.strokes])
    assert steps == pytest.approx(0.5, abs=0.05)


def test_whiskers_ears_and_a_finished_ladder_show_no_repetition():
    whiskers = [
        side * np.array([0.4, 1.4]) * np.exp(1j * angle)
        for side in (-1, 1)
        for angle in (-0.2, 0, 0.2)
    ]
    ears = [
        np.array([-0.3 + 0.95j, 1.5j, 0.3 + 0.95j]) * np.exp(1j * angle) for angle in (0.6, -0.6)
    ]
    ladder = [
        [0, 2.3j],
        [1, 1 + 2.3j],
        *([height * 1j, 1 + height * 1j] for height in (0.4, 0.8, 1.2, 1.6, 2)),
    ]
    for figure in ([CIRCLE, *whiskers[:3]], [CIRCLE, *whiskers], [CIRCLE, *ears], ladder):
        assert not list_shown_repetitions(figure)
