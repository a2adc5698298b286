"""A new pose is completed from the neighboring keyframes."""

import numpy as np
import pytest

import brush_core
from brush_core.geometry.polyline import split_drawing
from brush_core.sketch import pipeline
from brush_core.sketch.styled_stroke import StyledStroke
from brush_core.sketch.suggestion import SHOW_CONFIDENCE
from helpers.source_figures import PICKET, compute_error, create_robot, draw_by_hand

PREVIOUS_KEY = draw_by_hand(create_robot(), seed=1)


def complete_pose(strokes, references=(PREVIOUS_KEY,)):
    suggestion = brush_core.complete(strokes, references=references)[0]
    assert suggestion.source == "reference"
    assert suggestion.confidence >= SHOW_CONFIDENCE
    return suggestion


def list_shown_poses(strokes, **options):
    suggestions = pipeline.complete(strokes, references=[PREVIOUS_KEY], **options).suggestions
    return [
        each
        for each in suggestions
        if each.source == "reference" and each.confidence >= SHOW_CONFIDENCE
    ]


@pytest.mark.parametrize(
    ("factor", "offset"), [(1, 0), (1, 9 - 4j), (0.6, 1), (np.exp(0.5j), 0.5j)]
)
def test_rest_of_the_figure_follows_the_drawn_part(factor, offset):
    key = draw_by_hand([factor * part + offset for part in create_robot()])
    suggestion = complete_pose(key[:4])
    assert len(suggestion.strokes) == len(key) - 4
    assert compute_error(suggestion.strokes, key[4:]) < 0.025


def test_hand_follows_a_raised_arm_and_the_legs_stay():
    key = draw_by_hand(create_robot(left_angle=0.8))
    hand, *others = complete_pose([stroke[::-1] for stroke in key[4::-1]]).strokes
    assert hand.mean(axis=0) == pytest.approx(key[5].mean(axis=0), abs=0.08)
    assert compute_error(others, key[6:]) < 0.015


def test_pose_between_two_keys_is_interpolated():
    next_key = draw_by_hand(create_robot(0.8, -0.8), seed=2)
    key = draw_by_hand(create_robot(0.4, -0.4))
    one_key_error = compute_error(complete_pose(key[:8]).strokes, key[8:])
    two_key_error = compute_error(complete_pose(key[:8], [PREVIOUS_KEY, next_key]).strokes, key[8:])
    assert two_key_error < 0.4 * one_key_error


def test_begun_stroke_continues_from_the_pen():
    key = draw_by_hand(create_robot())
    [begun], [remainder] = split_drawing(key[3:4], 0.6)
    first = complete_pose([*key[:3], begun]).strokes[0]
    assert first[0] == pytest.approx(begun[-1])
    assert compute_error([first], [remainder]) < 0.02


@pytest.mark.parametrize("fraction", [0.4, 0.8])
@pytest.mark.parametrize("direction", [1, -1])
def test_begun_limb_in_a_new_pose_is_finished(fraction, direction):
    key = draw_by_hand(create_robot(left_angle=0.5))
    [begun], [remainder] = split_drawing([key[4][::direction]], fraction)
    rest, hand, *_ = complete_pose([*key[:4], begun]).strokes
    assert rest[0] == pytest.approx(begun[-1])
    assert rest[-1] == pytest.approx(remainder[-1], abs=0.25)
    assert hand.mean(axis=0) == pytest.approx(key[5].mean(axis=0), abs=0.3)


def test_attributes_and_fills_are_carried():
    reference = [
        StyledStroke(points, {"radius": np.linspace(0, 1, len(points))}, {"layer": "Lines"})
        for points in PREVIOUS_KEY
    ]
    fill = StyledStroke(PREVIOUS_KEY[3], stroke_attributes={"layer": "Fills"}, show_stroke=False)
    key = draw_by_hand([part + 1 for part in create_robot()])
    new_fill, *lines = complete_pose(key[:4], [[fill, *reference]]).styled_strokes
    assert (new_fill.show_stroke, new_fill.stroke_attributes) == (False, {"layer": "Fills"})
    assert compute_error([new_fill.points], key[3:4]) < 0.01
    for line, original in zip(lines, reference[4:], strict=True):
        assert line.point_attributes["radius"] == pytest.approx(original.point_attributes["radius"])


def test_lines_divided_into_other_strokes_are_recognized():
    def divide_strokes(strokes, length):
        return [
            stroke[start : start + length + 1]
            for stroke in strokes
            for start in range(0, len(stroke) - 1, length)
        ]

    key = draw_by_hand([part + 0.4 for part in create_robot()])
    strokes = complete_pose(divide_strokes(key[:4], 45), [divide_strokes(PREVIOUS_KEY, 33)]).strokes
    assert compute_error(strokes, key[4:]) < 0.015


def test_rough_reference_completes_a_rough_sketch():
    def roughen_strokes(strokes):
        return [
            stroke[start : start + 30]
            for stroke in strokes
            for start in range(0, len(stroke) - 5, 12)
        ]

    key = draw_by_hand([part + 0.4 for part in create_robot()])
    strokes = complete_pose(roughen_strokes(key[:4]), [roughen_strokes(PREVIOUS_KEY)]).strokes
    assert compute_error(strokes, key[4:]) < 0.015


def test_finished_unrelated_and_accepted_drawings_show_no_pose():
    key = draw_by_hand(create_robot(0.3, 0.5))
    assert not list_shown_poses(key)
    assert not list_shown_poses(draw_by_hand([PICKET * 2, PICKET * 1j + 1, [-1, 1 + 2j, -1 + 1j]]))
    assert not list_shown_poses(PREVIOUS_KEY[:4], surroundings=PREVIOUS_KEY[4:])


def test_empty_keys_are_skipped_and_a_named_subject_ignores_references():
    sketch = PREVIOUS_KEY[:4]
    assert len(complete_pose(sketch, [[], [[[0, 0]]], PREVIOUS_KEY]).strokes) == 6
    suggestions = brush_core.complete(sketch, "cat", references=[PREVIOUS_KEY])
    assert {(each.source, each.subject) for each in suggestions} == {("subject", "cat")}
