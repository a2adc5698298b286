"""Sketch completion from top to bottom: strokes in, ranked suggestions out.

1. Validate the arguments, and resample the strokes.
2. Ask each source for suggestions with calibrated confidences: the reference drawings, the taught
   subjects, repetition, symmetry, and the other subjects. A named subject is the only source.
3. Omit strokes that lie on the surroundings.
4. Rank the suggestions of all sources together.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from ..errors import BrushError
from ..library import SUBJECTS
from .ranking import discount_contradicted_patterns, rank_suggestions
from .sampled_drawing import SampledDrawing
from .sources.redrawn_strokes import remove_redrawn_strokes
from .sources.reference import suggest_from_references
from .sources.repetition import suggest_repetition
from .sources.stroke_transfer import remove_overdrawn_strokes
from .sources.symmetry import suggest_symmetry
from .sources.taught_subject import suggest_from_taught_subject
from .styled_stroke import StyledDrawing, StyledStroke, get_lines
from .subject import Subject
from .subject_completion import SubjectResult, complete_subject
from .subject_recognition import SubjectGuess, SubjectRecognizer
from .suggestion import SHOW_CONFIDENCE, Suggestion
from .validation import (
    MAX_REFERENCE_STROKE_COUNT,
    convert_strokes,
    convert_to_list,
    has_line,
    validate_figure,
)

MAX_SUGGESTION_COUNT = 12
MAX_REFERENCE_COUNT = 8
MIN_GUESS_CONFIDENCE = 0.02  # Of a taught subject, for its drawings to be registered.


@dataclass(frozen=True, eq=False)
class CompletionResult:
    """The suggestions, most confident first, and the recognizer that classified the sketch."""

    suggestions: list[Suggestion]
    recognizer: SubjectRecognizer


def complete(
    strokes: Iterable[Any],
    subject: str | os.PathLike[str] | Subject | None = None,
    count: int = 3,
    references: Iterable[Iterable[Any]] = (),
    surroundings: Iterable[Any] = (),
) -> CompletionResult:
    """Find up to `count` ways to continue a sketch.

    Args:
        strokes: The sketch in drawing order. A stroke is an array of shape (point_count, 2) with
            y up, or a StyledStroke.
        subject: A subject, its name or the path of its file. None or "" uses every source.
        count: From 1 to MAX_SUGGESTION_COUNT. A sketch that lacks nothing gets fewer.
        references: Whole drawings, in the sketch's coordinates, that it may be a new pose of.
        surroundings: Lines that are not part of the sketch. They bound a repetition, and no
            suggested stroke redraws them.

    Raises:
        BrushError: An argument is invalid or past its limit.
    """
    _validate_count(count)
    sketch = SampledDrawing.from_strokes(validate_figure(strokes))
    reference_drawings = _validate_references(references)
    other_lines = SampledDrawing.from_strokes(_validate_drawing(surroundings, "the surroundings"))
    named_subject = _load_subject(subject)
    recognizer = SubjectRecognizer(get_lines(sketch.strokes))

    if named_subject:
        groups = [_suggest_named_subject(sketch, recognizer, named_subject, count)]
    else:
        result = complete_subject(recognizer, None, count)
        distinct_strokes = remove_redrawn_strokes(sketch)
        repetitions = suggest_repetition(distinct_strokes, other_lines)
        mirror_images = suggest_symmetry(distinct_strokes)
        groups = [
            suggest_from_references(sketch, reference_drawings),
            _suggest_guessed_taught_subjects(sketch, recognizer.guesses),
            discount_contradicted_patterns(repetitions, result, sketch.diagonal),
            discount_contradicted_patterns(mirror_images, result, sketch.diagonal),
            _convert_completions(result),
        ]
    groups = [_remove_overdrawing(group, other_lines) for group in groups]
    return CompletionResult(rank_suggestions(groups, count), recognizer)


def _suggest_named_subject(
    sketch: SampledDrawing, recognizer: SubjectRecognizer, subject: Subject, count: int
) -> list[Suggestion]:
    if subject.drawings:
        return suggest_from_taught_subject(sketch, subject, count, is_named=True)
    return _convert_completions(complete_subject(recognizer, subject, count))


def _suggest_guessed_taught_subjects(
    sketch: SampledDrawing, guesses: list[SubjectGuess]
) -> list[Suggestion]:
    """Return one completion for each plausible taught subject, until one is confident."""
    suggestions: list[Suggestion] = []
    for guess in guesses:
        if any(suggestion.confidence >= SHOW_CONFIDENCE for suggestion in suggestions):
            break
        if guess.confidence >= MIN_GUESS_CONFIDENCE:
            subject = SUBJECTS.load_model(guess.name)
            if subject.drawings:
                suggestions += suggest_from_taught_subject(sketch, subject, 1, is_named=False)
    return suggestions


def _convert_completions(result: SubjectResult) -> list[Suggestion]:
    return [
        Suggestion(list(map(StyledStroke, each.strokes)), "subject", each.confidence, each.subject)
        for each in result.completions
    ]


def _remove_overdrawing(suggestions: list[Suggestion], lines: SampledDrawing) -> list[Suggestion]:
    """A repetition is exempt: it stops at such lines itself, and hatching runs close to them."""
    trimmed = [
        each
        if each.source == "repetition"
        else replace(each, styled_strokes=remove_overdrawn_strokes(each.styled_strokes, lines))
        for each in suggestions
    ]
    return [each for each in trimmed if each.styled_strokes]


def _validate_count(count: Any) -> None:
    if not (isinstance(count, Integral) and 1 <= int(count) <= MAX_SUGGESTION_COUNT):
        raise BrushError(f"count is {count!r}: ask for 1 to {MAX_SUGGESTION_COUNT} suggestions")


def _validate_references(references: Any) -> list[SampledDrawing]:
    """Return the references that have a line; an empty keyframe is no error."""
    if references is None:
        return []
    drawings = [
        _validate_drawing(reference, f"reference {index}")
        for index, reference in enumerate(
            convert_to_list(references, "references", MAX_REFERENCE_COUNT)
        )
    ]
    return [SampledDrawing.from_strokes(drawing) for drawing in drawings if has_line(drawing)]


def _validate_drawing(strokes: Any, name: str) -> StyledDrawing:
    try:
        return convert_strokes(convert_to_list(strokes, "strokes", MAX_REFERENCE_STROKE_COUNT))
    except BrushError as error:
        raise BrushError(f"In {name}: {error}") from error


def _load_subject(subject: Any) -> Subject | None:
    if subject is None or isinstance(subject, Subject):
        return subject
    if not isinstance(subject, str | os.PathLike):
        raise BrushError(
            f"subject has type {type(subject).__name__}: give a name, a path or a Subject"
        )
    return SUBJECTS.load_model(subject) if subject else None
