"""The held-out drawings, and the distance of a completion from what was drawn next."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from brush_core.geometry.polyline import (
    Drawing,
    compute_diagonal,
    compute_total_length,
    split_drawing,
)
from brush_core.sketch.training.file_training import read_training_drawings
from source_measures import compute_chamfer_error

# Ranges of lines in each dataset file. `train-sketch --hold-out 80` skips the first two.
SPLITS = {"test": (0, 60), "tuning": (60, 80), "training": (80, None)}
CUT_FRACTIONS = (0.3, 0.5)


@dataclass(frozen=True)
class CompletionCase:
    """A drawing cut in two, with the diagonal of the whole."""

    drawn: Drawing
    remainder: Drawing
    diagonal: float


def read_split(directory: Path, name: str, split: str) -> list[Drawing]:
    path = None if name == "candy" else directory / f"{name}.ndjson.gz"
    drawings = islice(read_training_drawings(path), *SPLITS[split])
    return [drawing for drawing in drawings if compute_total_length(drawing) > 0]


def create_cases(drawings, cut_fractions=CUT_FRACTIONS) -> list[CompletionCase]:
    return [
        CompletionCase(*split_drawing(drawing, fraction), compute_diagonal(drawing))
        for drawing in drawings
        for fraction in cut_fractions
    ]


def compute_error(suggested: Drawing, case: CompletionCase) -> float:
    """Return the Chamfer distance over the diagonal. No suggestion counts as a dot at the pen."""
    strokes = suggested or [case.drawn[-1][-1:]]
    return float(compute_chamfer_error(strokes, case.remainder, case.diagonal))


def score_suggestions(suggestions: list[Drawing], case: CompletionCase) -> list[float]:
    """Return the first suggestion's error, the lowest error, and the first one's length ratio."""
    suggestions = suggestions or [[]]
    errors = [compute_error(strokes, case) for strokes in suggestions]
    length_ratio = compute_total_length(suggestions[0]) / compute_total_length(case.remainder)
    return [errors[0], min(errors), length_ratio]
