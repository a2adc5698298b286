"""The arguments of `complete`, and the ranking of its sources."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import brush_core
from brush_core import BrushError
from brush_core.library import SUBJECTS
from brush_core.sketch.classifier import Classifier
from brush_core.sketch.completion_request import CompletionRequest, compute_response
from brush_core.sketch.ranking import discount_contradicted_patterns, rank_suggestions
from brush_core.sketch.styled_stroke import StyledStroke
from brush_core.sketch.subject_completion import SubjectCompletion, SubjectResult
from brush_core.sketch.suggestion import Suggestion
from helpers.sketch_figures import create_half_cat
from helpers.source_figures import CIRCLE, draw_by_hand

LINE = [[0, 0], [1, 1]]
drawings = st.lists(
    st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), max_size=4), max_size=6
)


def rank_confidences(groups, count):
    suggestions = [
        [Suggestion([], source, value) for value in values] for source, values in groups.items()
    ]
    return [
        (each.source, round(each.confidence, 3)) for each in rank_suggestions(suggestions, count)
    ]


def test_confident_specific_source_explains_later_ones_away():
    ranked = rank_confidences({"repetition": [0.8], "subject": [0.9, 0.5]}, 3)
    assert ranked == [("repetition", 0.8), ("subject", 0.18), ("subject", 0.1)]


def test_unsure_source_is_offered_after_a_confident_one():
    ranked = rank_confidences({"symmetry": [0.2], "subject": [0.9, 0.8, 0.7]}, 3)
    assert ranked == [("subject", 0.9), ("subject", 0.8), ("symmetry", 0.2)]


@pytest.mark.parametrize(
    ("recognition", "offset", "expected"), [(0.9, 0, 0.8), (0.9, 1, 0.4 / 1.4), (0, 1, 0.8)]
)
def test_pattern_is_discounted_only_where_a_recognized_subject_lacks_it(
    recognition, offset, expected
):
    line = np.array([[0.0, 0], [1, 0]])
    result = SubjectResult([SubjectCompletion([line], "fish", 0.5)], recognition)
    pattern = Suggestion([StyledStroke(line + np.array([0, offset]))], "symmetry", 0.8)
    [discounted] = discount_contradicted_patterns([pattern], result, diagonal=1)
    assert discounted.confidence == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("is_incidental", "subject_confidence", "expected"),
    [(True, 0.75, 0.2), (True, 0.4, 0.8), (False, 0.75, 0.8)],
)
def test_confident_subject_discounts_an_incidental_pattern_that_it_contains(
    is_incidental, subject_confidence, expected
):
    line = np.array([[0.0, 0], [1, 0]])
    result = SubjectResult([SubjectCompletion([line], "cat", subject_confidence)], 0.9)
    pattern = Suggestion([StyledStroke(line)], "symmetry", 0.8, is_incidental=is_incidental)
    [discounted] = discount_contradicted_patterns([pattern], result, diagonal=1)
    assert discounted.confidence == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("subject", ["", "cat"])
def test_response_classifies_the_sketch_once(subject, monkeypatch):
    classifications = []
    classify_segments = Classifier.classify_segments

    def record_classification(*arguments):
        classifications.append(classify_segments(*arguments))
        return classifications[-1]

    monkeypatch.setattr(Classifier, "classify_segments", record_classification)
    strokes = [StyledStroke(stroke) for stroke in create_half_cat()]
    response = compute_response(CompletionRequest(strokes, subject, [], []))
    assert response.guesses[0][0] == response.suggestions[0].subject == "cat"
    assert len(classifications) == 1


@settings(max_examples=60)
@given(drawings, drawings)
def test_any_strokes_give_finite_ranked_suggestions_or_an_error(strokes, reference):
    if not any(len(set(stroke)) > 1 for stroke in strokes):
        with pytest.raises(BrushError):
            brush_core.complete(strokes, references=[reference])
        return
    suggestions = brush_core.complete(strokes, references=[reference, reference[::-1]], count=6)
    confidences = [each.confidence for each in suggestions]
    assert confidences == sorted(confidences, reverse=True)
    for suggestion in suggestions:
        assert 0 <= suggestion.confidence <= 1
        assert bool(suggestion.subject) == (suggestion.source == "subject")
        assert np.isfinite(np.concatenate(suggestion.strokes)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"strokes": []}, "empty"),
        ({"strokes": [np.zeros((0, 2))]}, "empty"),
        ({"strokes": None}, "as a list, not as NoneType"),
        ({"strokes": "cat"}, "as a list, not as str"),
        ({"strokes": [[[1, 2]]]}, "dots"),
        ({"strokes": LINE}, r"Stroke 0: points has shape \(2,\)"),
        ({"strokes": [LINE, [[0, 0], [1]]]}, "Stroke 1: .* different lengths"),
        ({"strokes": [[["a", "b"]]]}, "not real numbers"),
        ({"strokes": [np.ones((4, 3))]}, r"shape \(4, 3\)"),
        ({"strokes": [[[0, 0], [np.nan, 1]]]}, "not a number"),
        ({"strokes": [LINE] * 10_000}, "10,000 strokes are too many"),
        ({"strokes": [np.zeros((1_000_001, 2))]}, "1,000,000 points"),
        ({"strokes": [StyledStroke(LINE, {"radius": [1]})]}, r"radius has shape \(1,\)"),
        ({"count": 0}, "1 to 12"),
        ({"count": 2.5}, "count is 2.5"),
        ({"subject": "griffin"}, r"Choose from: .*butterfly"),
        ({"subject": 3}, "subject has type int"),
        ({"references": [[LINE]] * 9}, "references: give at most 8"),
        ({"references": [[LINE] * 2001]}, "In reference 0: .* at most 2,000"),
        ({"references": [LINE]}, "In reference 0: Stroke 0"),
    ],
)
def test_invalid_arguments_are_refused(arguments, message):
    with pytest.raises(BrushError, match=message):
        brush_core.complete(**{"strokes": [LINE]} | arguments)


def test_paths_iterators_and_numpy_counts_are_accepted():
    strokes = iter(draw_by_hand([CIRCLE]))
    suggestions = brush_core.complete(strokes, SUBJECTS.get_path("cat"), np.int64(2))
    assert [each.subject for each in suggestions] == ["cat", "cat"]
