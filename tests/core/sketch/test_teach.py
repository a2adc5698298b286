"""Teach, and the completion of taught subjects."""

import numpy as np
import pytest

import brush_core
from brush_core import BrushError
from brush_core.formats.drawing_arrays import decode_drawings, encode_drawings
from brush_core.geometry.polyline import normalize_drawing, split_drawing
from brush_core.library import SUBJECTS
from brush_core.sketch import synthetic
from brush_core.sketch.sampled_drawing import SampledDrawing
from brush_core.sketch.sources.taught_subject import suggest_from_taught_subject
from brush_core.sketch.styled_stroke import StyledStroke
from brush_core.sketch.subject import read_subject
from brush_core.sketch.suggestion import SHOW_CONFIDENCE
from brush_core.sketch.training import few_shot
from helpers.released import RELEASED_DIRECTORY
from helpers.source_figures import CIRCLE, PICKET, compute_error, create_robot, draw_by_hand

# Version 0.1.0 taught this from the first five of CANDY_DRAWINGS.
RELEASED_PATH = RELEASED_DIRECTORY / "0.1.0.subject"
CANDY_DRAWINGS = synthetic.drawings_of(synthetic.plain_candy, 30, seed=5)


def create_styled_robot(angle):
    """Return a robot whose arms move in opposite directions, with a filled body."""
    lines = draw_by_hand(create_robot(angle, -angle), seed=round(10 * angle) + 10)
    fill = StyledStroke(lines[3], stroke_attributes={"layer": "Fills"}, show_stroke=False)
    return [
        fill,
        *(
            StyledStroke(line, {"radius": np.linspace(0, 1, len(line))}, {"layer": "Lines"})
            for line in lines
        ),
    ]


@pytest.fixture(scope="module")
def robot():
    return brush_core.teach([create_styled_robot(angle) for angle in (-0.7, 0, 0.7)], "robot")


@pytest.fixture
def short_training(monkeypatch):
    monkeypatch.setattr(few_shot, "ITERATION_COUNT", 5)


def test_taught_strokes_are_carried_whole_with_their_attributes(robot):
    key = [stroke * 7 - 40 for stroke in draw_by_hand(create_robot(0.35, -0.35))]
    suggestion = brush_core.complete(key[:6], robot)[0]
    assert (suggestion.source, suggestion.subject) == ("subject", "robot")
    assert suggestion.confidence >= SHOW_CONFIDENCE
    fill, *lines = suggestion.styled_strokes
    assert (fill.show_stroke, fill.stroke_attributes) == (False, {"layer": "Fills"})
    assert compute_error([fill.points], key[3:4]) < 0.01
    assert len(lines) == 4
    assert compute_error(suggestion.strokes[1:], key[6:]) < 0.02
    assert all(line.point_attributes["radius"][[0, -1]].tolist() == [0, 1] for line in lines)


def test_fitting_the_initial_state_moves_the_undrawn_arm(robot):
    key = draw_by_hand(create_robot(0.35, -0.35))
    sketch = SampledDrawing.from_strokes([StyledStroke(stroke) for stroke in key[:8]])
    errors = {}
    for is_fitted in (False, True):
        [suggestion] = suggest_from_taught_subject(sketch, robot, 1, True, is_fitted)
        errors[is_fitted] = compute_error(suggestion.strokes[1:], key[8:])
    assert errors[True] < 0.6 * errors[False]


def test_mirrored_sketch_in_another_order_is_completed(robot):
    key = draw_by_hand([-part.conj() for part in create_robot(0.6, -0.6)])
    suggestion = brush_core.complete(key[:2:-1], robot)[0]
    assert compute_error(suggestion.strokes[1:], key[:3]) < 0.03


def test_saved_subject_gives_the_same_suggestions_and_is_guessed(robot):
    robot.save(SUBJECTS.get_user_path("robot"))
    sketch = draw_by_hand(create_robot(0.2, -0.2))[:6]
    expected = brush_core.complete(sketch, robot)[0]
    guessed = brush_core.complete(sketch)[0]
    assert guessed.subject == "robot"
    assert guessed.confidence >= SHOW_CONFIDENCE
    assert np.concatenate(guessed.strokes) == pytest.approx(np.concatenate(expected.strokes))
    unrelated = brush_core.complete(draw_by_hand([CIRCLE, 2 * PICKET, [-2, 2 + 1j]]))
    assert all(each.confidence < SHOW_CONFIDENCE for each in unrelated if each.subject == "robot")


@pytest.mark.usefixtures("short_training")
def test_roughs_of_500_strokes_are_taught():
    roughs = [
        [stroke for seed in range(50) for stroke in draw_by_hand(create_robot(angle), 0.01, seed)]
        for angle in (0, 0.3, 0.6)
    ]
    subject = brush_core.teach(roughs)
    assert [len(drawing) for drawing in subject.drawings] == [500] * 3
    key = draw_by_hand(create_robot(0.3))
    assert compute_error(brush_core.complete(key[:6], subject, 1)[0].strokes, key[6:]) < 0.04


def test_released_version_1_file_completes_and_keeps_its_drawings():
    subject = read_subject(RELEASED_PATH)
    assert len(subject.drawings) == 5
    expected_points = normalize_drawing(CANDY_DRAWINGS[0])[1]
    assert subject.drawings[0][1].points == pytest.approx(expected_points, abs=1e-6)
    drawn, remainder = split_drawing(CANDY_DRAWINGS[-1], 0.5)
    assert compute_error(brush_core.complete(drawn, subject)[0].strokes, remainder) < 0.04


def test_released_version_2_file_carries_its_attributes():
    key = draw_by_hand(create_robot(0.35, -0.35))
    suggestion = brush_core.complete(key[:6], RELEASED_DIRECTORY / "0.2.0-taught.subject")[0]
    layers = [stroke.stroke_attributes["layer"] for stroke in suggestion.styled_strokes]
    assert layers == ["Fills", "Lines", "Lines", "Lines", "Lines"]
    assert compute_error(suggestion.strokes[1:], key[6:]) < 0.03


def test_finished_figure_gets_no_suggestion():
    assert brush_core.complete(CANDY_DRAWINGS[0], RELEASED_PATH) == []


def test_user_subject_is_guessed_despite_a_damaged_file(user_directory):
    name = SUBJECTS.import_file(RELEASED_PATH)
    (user_directory / "subjects" / "broken.subject").write_bytes(b"PK")
    sketch, _ = split_drawing(CANDY_DRAWINGS[0], 0.7)
    assert brush_core.complete(sketch)[0].subject == name
    with pytest.raises(BrushError, match=r"broken\.subject is damaged"):
        brush_core.complete(sketch, "broken")


@pytest.mark.usefixtures("short_training")
def test_teaching_again_adds_only_the_new_drawings():
    drawings = [
        [stroke.to_json() for stroke in create_styled_robot(angle / 10)] for angle in range(5)
    ]
    assert few_shot.teach_user_subject("../robot", drawings[:3]) == 3
    assert few_shot.teach_user_subject("../robot", drawings[2:]) == 5
    stored = SUBJECTS.load_model("../robot").drawings
    assert [drawing[0].stroke_attributes for drawing in stored] == [{"layer": "Fills"}] * 5
    with pytest.raises(BrushError, match="already"):
        few_shot.teach_user_subject("../robot", drawings[:2])


def test_subject_without_drawings_is_not_overwritten():
    name = SUBJECTS.import_file(SUBJECTS.get_path("cat"))
    with pytest.raises(BrushError, match="another name"):
        few_shot.teach_user_subject(name, CANDY_DRAWINGS[:5])


def test_interrupted_training_leaves_the_old_subject():
    name = SUBJECTS.import_file(RELEASED_PATH)

    def raise_interrupt(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        few_shot.teach_user_subject(name, CANDY_DRAWINGS[5:7], raise_interrupt)
    assert SUBJECTS.get_path(name).read_bytes() == RELEASED_PATH.read_bytes()


@pytest.mark.parametrize(
    ("drawings", "message"),
    [
        (None, "as a list"),
        (CANDY_DRAWINGS[:2], "3 to 200 drawings, not 2"),
        (CANDY_DRAWINGS * 10, "at most 200"),
        (CANDY_DRAWINGS[0], "Drawing 1: Stroke 0"),
        ([*CANDY_DRAWINGS[:3], []], "Drawing 4: .*empty"),
        ([[[[0, 0], [1]]]] * 3, "different lengths"),
        ([CANDY_DRAWINGS[0] * 200] * 3, "at most 500"),
        ([[StyledStroke(np.eye(2), stroke_attributes={"layer": object()})]] * 3, "JSON values"),
    ],
)
def test_invalid_drawings_are_refused(drawings, message):
    with pytest.raises(BrushError, match=message):
        brush_core.teach(drawings)


@pytest.mark.parametrize(
    ("name", "corrupt_array"),
    [
        ("points", lambda values: values * np.nan),
        ("point_counts", lambda values: values[1:]),
        ("stroke_counts", lambda values: values + 1),
        ("point_attributes", lambda values: values[1:]),
        ("point_attributes", lambda values: np.tile(values, 2)),
        ("stroke_styles", lambda values: values[:-9]),
        ("stroke_styles", lambda values: np.frombuffer(b"[]", np.uint8)),
    ],
)
def test_damaged_stored_drawings_are_detected(name, corrupt_array):
    arrays = encode_drawings([create_styled_robot(0)])
    assert len(decode_drawings(arrays)[0]) == 11
    with pytest.raises(ValueError, match=r"."):
        decode_drawings(arrays | {name: corrupt_array(arrays[name])})
