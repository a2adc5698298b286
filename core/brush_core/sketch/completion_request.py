"""One request of the interactive completion, and its response. Both are picklable."""

from dataclasses import dataclass, replace

from ..numeric.types import FloatArray
from .pen_style import apply_pen_style
from .styled_stroke import StyledDrawing
from .suggestion import Suggestion


@dataclass(frozen=True, eq=False)
class CompletionRequest:
    """The arguments of `pipeline.complete`. `subject` is "" to consider every source."""

    strokes: StyledDrawing
    subject: str
    references: list[StyledDrawing]
    surroundings: list[FloatArray]


@dataclass(frozen=True, eq=False)
class CompletionResponse:
    """Suggestions in the artist's pen, and pairs of subject name and probability, best first."""

    suggestions: list[Suggestion]
    guesses: list[tuple[str, float]]


def compute_response(request: CompletionRequest) -> CompletionResponse:
    # Deferred, so that a process that only sends requests does not load the models' libraries.
    from . import pipeline

    result = pipeline.complete(
        request.strokes,
        request.subject or None,
        references=request.references,
        surroundings=request.surroundings,
    )
    styled_suggestions = [
        replace(each, styled_strokes=apply_pen_style(each.styled_strokes, request.strokes))
        for each in result.suggestions
    ]
    guesses = [(guess.name, guess.confidence) for guess in result.recognizer.guesses]
    return CompletionResponse(styled_suggestions, guesses)
