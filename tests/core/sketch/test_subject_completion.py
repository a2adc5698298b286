"""Completion with the built-in subjects."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import brush_core
from brush_core.geometry.polyline import (
    compute_total_length,
    normalize_drawing,
    resample_polyline,
    split_drawing,
)
from brush_core.library import SUBJECTS
from brush_core.sketch import synthetic
from brush_core.sketch.candidate_selection import select_candidates
from brush_core.sketch.classifier import BUILTIN_CLASSIFIER_PATH, load_builtin_classifier
from brush_core.sketch.initial_state_fitting import GeneratedFigure, generate_figures
from brush_core.sketch.normalized_sketch import NormalizedSketch
from brush_core.sketch.postprocessing import extract_new_strokes
from brush_core.sketch.primitives import StepKind, flatten_primitives
from brush_core.sketch.sequence_encoding import find_true_runs
from brush_core.sketch.stroke_substitution import StrokeSubstitution
from brush_core.sketch.styled_stroke import StyledStroke
from brush_core.sketch.subject import read_subject
from brush_core.sketch.subject_completion import complete_subject
from brush_core.sketch.subject_recognition import SubjectRecognizer
from brush_core.sketch.suggestion import SHOW_CONFIDENCE
from brush_core.sketch.training.designs import read_design_texts
from brush_core.sketch.training.stroke_notation import parse_drawing
from helpers.released import RELEASED_DIRECTORY

PROMISED_SUBJECTS = """flower butterfly candy cat duck crab bird fish rabbit owl pig monkey frog ant
bee snail octopus whale swan tree palm_tree leaf cactus mushroom pineapple apple house sailboat car
teapot face sun horse dog hand eye chair bicycle mountain cloud"""


def parse_strokes(text):
    return [stroke / 100 for stroke in flatten_primitives(parse_drawing(text))]


BUTTERFLY = normalize_drawing(synthetic.drawings_of(synthetic.create_butterfly, 1, seed=7)[0])
HALF_BUTTERFLY = BUTTERFLY[:2]
HALF_CAT = parse_strokes("E 50,55 30,28; S 26,38 27,22 30,10! 39,18 46,27")
HALF_HOUSE = parse_strokes("L 10,45 50,8 90,45; L 18,42 18,92 82,92 82,42")


def complete_strokes(strokes, subject, count):
    return complete_subject(SubjectRecognizer(strokes), subject, count)


def complete_first(strokes, name):
    return complete_strokes(strokes, SUBJECTS.load_model(name), 1).completions[0].strokes


def sample_points(strokes):
    return np.concatenate([resample_polyline(stroke, 0.004) for stroke in strokes])


def compute_chamfer_distance(strokes, other_strokes):
    distances = cdist(sample_points(strokes), sample_points(other_strokes))
    return (distances.min(0).mean() + distances.min(1).mean()) / 2


def rotate_strokes(strokes, degrees):
    cosine = np.cos(np.radians(degrees))
    sine = np.sin(np.radians(degrees))
    return [stroke @ [[cosine, sine], [-sine, cosine]] for stroke in strokes]


def overdraw_strokes(strokes):
    rng = np.random.default_rng(0)
    return [stroke + rng.normal(0, 0.008, 2) for stroke in strokes for _ in range(3)]


def add_guide_lines(strokes):
    return [np.array([[0, -0.55], [0, 0.55]]), np.array([[-0.55, 0], [0.55, 0]]), *strokes]


def test_64_subjects_ship_within_25_mb():
    files = SUBJECTS.list_builtin_files()
    assert len(files) == 64
    assert set(PROMISED_SUBJECTS.split()) <= set(files) == set(read_design_texts())
    assert set(files) <= set(load_builtin_classifier().names)
    assert sum(path.stat().st_size for path in [*files.values(), BUILTIN_CLASSIFIER_PATH]) < 25e6


@pytest.mark.parametrize("name", SUBJECTS.list_builtin_files())
def test_network_generates_the_stored_sequences_and_its_designs_pen_lifts(name):
    subject = read_subject(SUBJECTS.get_path(name))
    generated = subject.network.generate_sequences(subject.initial_states).swapaxes(0, 1)
    is_down = subject.step_kinds != StepKind.LIFT
    assert np.abs(generated - subject.generated_sequences)[is_down][:, :2].max() < 0.01
    pens = generated[..., 2]
    is_decided = np.abs(pens) > 1e-3  # Rounding can flip the sign of a smaller value.
    assert np.array_equal(np.sign(pens[is_decided]), subject.generated_sequences[is_decided][:, 2])
    designs = slice(subject.design_count)
    assert np.array_equal(pens[designs] > 0, is_down[designs])
    assert subject.credit


def test_stored_step_kinds_decide_the_pen_lifts_that_the_network_misses():
    subject = SUBJECTS.load_model("cat")
    sketch = NormalizedSketch.from_drawing(HALF_CAT)
    candidates = select_candidates(subject, sketch, 1)
    step_kinds = subject.step_kinds.copy()
    step_kinds[:, 1::2] = StepKind.LIFT
    [figure] = generate_figures(replace(subject, step_kinds=step_kinds), candidates, sketch)
    assert np.array_equal(figure.step_kinds, step_kinds[candidates.template_indices[0]])


def test_suggestion_comes_from_the_network():
    subject = SUBJECTS.load_model("cat")
    weights = subject.network.weights.copy()
    weights[:, :2] *= -1
    altered = replace(subject, network=replace(subject.network, weights=weights))
    strokes = complete_strokes(HALF_CAT, altered, 1).completions[0].strokes
    assert compute_chamfer_distance(strokes, complete_first(HALF_CAT, "cat")) > 0.03


def test_half_butterfly_is_guessed_and_gets_distinct_completions():
    result = complete_strokes(HALF_BUTTERFLY, None, 3)
    guesses = SubjectRecognizer(HALF_BUTTERFLY).guesses
    assert [guess.name == "butterfly" for guess in guesses] == [True, False, False, False]
    assert [completion.subject for completion in result.completions] == ["butterfly"] * 3
    first, second, third = result.completions
    assert 1 >= first.confidence > second.confidence > third.confidence >= SHOW_CONFIDENCE
    assert compute_chamfer_distance(first.strokes, BUTTERFLY[2:]) < 0.03
    assert 0.7 < compute_total_length(first.strokes) / compute_total_length(BUTTERFLY[2:]) < 1.3
    assert compute_chamfer_distance(first.strokes, second.strokes) > 0.005


@pytest.mark.parametrize(
    "distort_strokes",
    [
        lambda strokes: rotate_strokes(strokes, 30),
        lambda strokes: rotate_strokes(strokes, -30),
        overdraw_strokes,
        add_guide_lines,
    ],
)
def test_recognition_survives_tilt_overdrawing_and_guide_lines(distort_strokes):
    [completion] = complete_strokes(distort_strokes(HALF_BUTTERFLY), None, 1).completions
    assert completion.subject == "butterfly"
    assert completion.confidence >= SHOW_CONFIDENCE
    expected = (
        BUTTERFLY[2:] if distort_strokes is add_guide_lines else distort_strokes(BUTTERFLY[2:])
    )
    assert compute_chamfer_distance(completion.strokes, expected) < 0.045


@pytest.mark.parametrize(
    "strokes",
    [
        BUTTERFLY,
        parse_strokes("L 10,20 10,80; L 30,20 30,80; L 50,20 50,80; L 0,35 60,35; L 0,65 60,65"),
        parse_strokes("E 50,50 30,30"),
        parse_strokes("L 10,10 90,30"),
    ],
    ids=["finished", "fence", "circle", "line"],
)
def test_finished_unknown_and_ambiguous_sketches_have_low_confidence(strokes):
    completions = complete_strokes(strokes, None, 3).completions
    assert max((each.confidence for each in completions), default=0) < SHOW_CONFIDENCE


def test_finished_probability_separates_whole_from_half():
    assert SubjectRecognizer(HALF_BUTTERFLY).select_sketch().finished_probability < 0.5
    assert SubjectRecognizer(BUTTERFLY).select_sketch().finished_probability > 0.5


def test_named_subject_that_does_not_fit_has_low_confidence():
    arrow = parse_strokes("L 5,50 95,50; L 75,35 95,50 75,65")
    cat = SUBJECTS.load_model("cat")
    assert complete_strokes(arrow, cat, 1).completions[0].confidence < SHOW_CONFIDENCE
    assert complete_strokes(HALF_CAT, cat, 1).completions[0].confidence > SHOW_CONFIDENCE


def test_confident_subject_outranks_the_mirror_image_of_one_eye():
    other_ear = [[1, 0] + stroke * [-1, 1] for stroke in HALF_CAT[1:]]
    first = brush_core.complete([*HALF_CAT, *other_ear, *parse_strokes("E 38,52 3,4")])[0]
    assert first.subject == "cat"
    assert first.confidence >= SHOW_CONFIDENCE


def test_drawn_lines_are_not_drawn_again():
    distances = cdist(sample_points(complete_first(HALF_CAT, "cat")), sample_points(HALF_CAT))
    assert np.mean(distances.min(1) < 0.01) < 0.08


def test_unfinished_line_is_continued_from_its_end():
    drawn = split_drawing(BUTTERFLY, 0.33)[0]
    ends = np.concatenate([stroke[[0, -1]] for stroke in complete_first(drawn, "butterfly")])
    assert cdist(drawn[-1][-1:], ends).min() < 1e-5


def test_cat_gets_two_closed_eyes_and_a_copy_of_the_artists_ear():
    strokes = complete_first(HALF_CAT, "cat")
    loops = [stroke for stroke in strokes if np.allclose(stroke[0], stroke[-1])]
    eye_xs = sorted(loop[:, 0].mean() for loop in loops if loop[:, 1].mean() > -0.58)
    assert len(eye_xs) == 2
    assert 0.5 - eye_xs[0] == pytest.approx(eye_xs[1] - 0.5, abs=0.03)
    [ear] = [stroke for stroke in strokes if stroke[:, 1].max() > -0.2]
    assert len(ear) == len(HALF_CAT[1])
    assert cdist(ear[[0, -1]], sample_points(HALF_CAT[:1])).min(1).max() < 0.005


@pytest.mark.parametrize("eye", ["26,24", "31,27", "36,23", "34,32"])
def test_eye_is_not_drawn_again_beside_the_artists(eye):
    head = "S 28,46 21,34 25,20 38,17 46,27 43,45! 62,49 78,46; L 22,27 6,31 22,36"
    strokes = complete_first(parse_strokes(f"{head}; E {eye} 2,2"), "duck")
    in_head = [stroke for stroke in strokes if cdist(stroke, [[0.33, -0.3]]).max() < 0.13]
    assert not in_head


@pytest.mark.parametrize("name", ["cat", "face", "owl", "pig"])
def test_ellipses_are_closed_even_if_the_network_leaves_a_gap(name):
    subject = SUBJECTS.load_model(name)
    sketch = NormalizedSketch.from_drawing(parse_strokes("L 0,0 1,0"))
    for sequence, kinds in zip(subject.generated_sequences, subject.step_kinds, strict=True):
        points = sequence[:, :2] @ [1, 1j]
        figure = GeneratedFigure(5 * points + 20j, points, kinds, np.zeros(len(kinds), bool))
        strokes = extract_new_strokes(figure, sketch, StrokeSubstitution(sketch))
        closed_count = sum(abs(stroke[0] - stroke[-1]) < 1e-4 for stroke in strokes)
        assert closed_count >= len(find_true_runs(kinds == StepKind.ELLIPSE))


@pytest.mark.parametrize("ear_gap", [4, 6, 8, 10])
def test_second_ear_is_not_a_copy_of_the_head(ear_gap):
    drawn = parse_strokes(f"E 50,70 23,20; S {46 - ear_gap},52 29,22 36,4 45,24 46,50")
    [ear] = [stroke for stroke in complete_first(drawn, "rabbit") if stroke[:, 1].max() > -0.3]
    width, height = np.ptp(ear, axis=0)
    assert height > 2 * width


def test_house_gets_straight_lines_and_a_door_that_meets_the_floor():
    strokes = complete_first(HALF_HOUSE, "house")
    for stroke in strokes:
        chords = np.diff(stroke @ [1, 1j])
        turns = np.abs(np.angle(chords[1:] * chords[:-1].conj()))
        assert ((turns < 0.02) | (turns > 0.5)).all()
    end_heights = [stroke[[0, -1], 1] for stroke in strokes]
    assert any(np.allclose(heights, -0.92, atol=1e-3) for heights in end_heights)


@settings(max_examples=8)
@given(st.floats(-6, 6), st.floats(-1e4, 1e4))
def test_result_is_invariant_to_scale_and_position(exponent, offset):
    scale = 10**exponent
    moved = complete_first([(stroke + offset) * scale for stroke in HALF_CAT], "cat")
    restored = [stroke / scale - offset for stroke in moved]
    assert compute_chamfer_distance(restored, complete_first(HALF_CAT, "cat")) < 2e-3


def test_point_density_stroke_order_and_direction_matter_little():
    expected = complete_first(HALF_CAT, "cat")
    dense = [resample_polyline(stroke, 1e-4) for stroke in HALF_CAT]
    reordered = [stroke[::-1] for stroke in HALF_CAT[::-1]]
    assert compute_chamfer_distance(complete_first(dense, "cat"), expected) < 3e-3
    assert compute_chamfer_distance(complete_first(reordered, "cat"), expected) < 0.01


POINTS = st.tuples(st.integers(-3, 3), st.integers(-3, 3))
LINES = st.lists(POINTS, min_size=2, max_size=5, unique=True)


@given(LINES, st.lists(st.lists(POINTS, min_size=1, max_size=5), max_size=3))
def test_any_scribble_gets_finite_strokes_nearby(line, other_strokes):
    drawing = [np.array(stroke, float) for stroke in (line, *other_strokes)]
    completions = complete_strokes(drawing, SUBJECTS.load_model("cat"), 3).completions
    assert completions
    for completion in completions:
        assert 0 <= completion.confidence <= 1
        assert all(len(stroke) > 1 and (abs(stroke) < 300).all() for stroke in completion.strokes)


def test_version_1_subject_without_drawings_completes():
    subject = replace(read_subject(RELEASED_DIRECTORY / "0.1.0.subject"), drawings=[])
    candy = normalize_drawing(synthetic.drawings_of(synthetic.plain_candy, 1, seed=9)[0])
    strokes = complete_strokes(candy[:2], subject, 1).completions[0].strokes
    assert compute_chamfer_distance(strokes, candy[2:]) < 0.03


def test_user_subject_is_guessed_among_many_despite_a_damaged_file():
    released = read_subject(RELEASED_DIRECTORY / "0.1.0.subject")
    drawings = np.random.default_rng(0).random((12, 8, 3, 2))
    for index, drawing in enumerate(drawings):
        stored = [StyledStroke(stroke) for stroke in normalize_drawing(list(drawing))]
        replace(released, drawings=[stored]).save(SUBJECTS.get_user_path(f"figure {index}"))
    SUBJECTS.get_user_path("damaged").write_bytes(b"PK")
    assert SubjectRecognizer(list(drawings[7][:4])).guesses[0].name == "figure 7"
    assert SubjectRecognizer(HALF_BUTTERFLY).guesses[0].name == "butterfly"
