"""The result that every source of completions returns."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from ..errors import BrushError
from ..numeric.types import FloatArray
from .motif_series import MotifSeries
from .styled_stroke import StyledDrawing

# The confidence from which a recording shows a suggestion without a request.
SHOW_CONFIDENCE = 0.5

SuggestionSource: TypeAlias = Literal["subject", "repetition", "symmetry", "reference"]


@dataclass(frozen=True, eq=False)
class Suggestion:
    """One way to continue a sketch.

    Attributes:
        styled_strokes: The new strokes in drawing order. A copy of an artist's stroke has that
            stroke's attributes; a stroke that a network generated has none.
        source: The kind of evidence that the suggestion is based on.
        confidence: The estimated probability that the suggestion is right, from 0 to 1.
        subject: The subject's name if `source` is "subject", and otherwise "".
        continuation: What `extend_repetition` appends.
        is_incidental: Whether a pattern may be a by-product of a subject, such as its two eyes.
    """

    styled_strokes: StyledDrawing
    source: SuggestionSource
    confidence: float
    subject: str = ""
    continuation: MotifSeries | None = field(default=None, repr=False)
    is_incidental: bool = field(default=False, repr=False)

    @property
    def strokes(self) -> list[FloatArray]:
        """The points of each new stroke, shape (point_count, 2)."""
        return [stroke.points for stroke in self.styled_strokes]

    @property
    def is_extendable(self) -> bool:
        return self.continuation is not None


def extend_repetition(suggestion: Suggestion) -> Suggestion:
    """Return `suggestion` with the next batch of its repetition appended.

    Raises:
        BrushError: `suggestion.is_extendable` is False.
    """
    series = suggestion.continuation
    if series is None:
        raise BrushError(
            "Only an open-ended repetition can be extended: this suggestion is not a repetition, "
            "or it has closed its ring or reached its outline"
        )
    strokes = [stroke for copy in series.generate_copies(series.batch_size) for stroke in copy]
    return replace(
        suggestion,
        styled_strokes=[*suggestion.styled_strokes, *strokes],
        continuation=series.discard_copies(series.batch_size),
    )
