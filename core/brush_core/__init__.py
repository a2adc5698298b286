"""Ink and sketch completion on plain arrays. A stroke has shape (point_count, 2), with y up.

This module is the public API. Invalid input raises BrushError. Imports are deferred, so that
listing names loads no model code.
"""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from .errors import BrushError
from .library import BRUSHES, SUBJECTS

if TYPE_CHECKING:
    from .ink.brush import Brush
    from .numeric.types import FloatArray
    from .sketch.subject import Subject
    from .sketch.suggestion import Suggestion

__all__ = ["BrushError", "brushes", "complete", "footprints", "subjects", "teach"]


def brushes() -> list[str]:
    """Return the names of the built-in brushes, then of the user's."""
    return BRUSHES.list_names()


def subjects() -> list[str]:
    """Return the names of the built-in subjects, then of the user's."""
    return SUBJECTS.list_names()


def footprints(
    strokes: Sequence[Any],
    brush: "str | PathLike[str] | Brush" = "upright",
    width: float = 0.02,
    pressures: Sequence[Any] | None = None,
    seed: int = 0,
) -> "list[FloatArray]":
    """Predict the footprints that a brush leaves along each stroke.

    Args:
        strokes: Each of shape (point_count, 2).
        brush: A brush's name, or the path of a .brush file.
        width: The ink's mean width at a pressure of 1, in the strokes' units.
        pressures: For each stroke, a factor on the width, shape (point_count,).
        seed: Selects the random variation.

    Returns:
        For each stroke, shape (footprint_count, 5): center x, center y, length, breadth, and
        angle in radians.
    """
    from .geometry.stroke_batch import StrokeBatch
    from .ink.paint_settings import PaintSettings
    from .ink.pipeline import predict_stroke_footprints

    model = BRUSHES.load_model(brush) if isinstance(brush, str | PathLike) else brush
    batch = StrokeBatch.from_strokes(strokes, pressures)
    return predict_stroke_footprints(batch, model, PaintSettings(width, seed))


def complete(
    strokes: Iterable[Any],
    subject: "str | PathLike[str] | Subject | None" = None,
    count: int = 3,
    references: Iterable[Iterable[Any]] = (),
) -> "list[Suggestion]":
    """Suggest ways to continue a sketch.

    Args:
        strokes: The sketch in drawing order, each stroke of shape (point_count, 2).
        subject: A subject, its name or its file's path, which is then the only source. With
            None, repetition, symmetry, the references and a guessed subject are ranked together.
        count: From 1 to 12. A sketch that lacks nothing gets fewer.
        references: Up to 8 whole drawings, in the coordinates of `strokes`, that the sketch may
            be a new pose of.

    Returns:
        Suggestions by falling `.confidence`, each with its new `.strokes`, `.source` and
        `.subject`.
    """
    from .sketch import pipeline

    return pipeline.complete(strokes, subject, count, references).suggestions


def teach(drawings: Iterable[Iterable[Any]], name: str = "My figure") -> "Subject":
    """Train a subject for `complete`.

    Args:
        drawings: 3 to 200 drawings of one figure, each a list of strokes.
        name: The subject's name, which its suggestions carry.
    """
    from .sketch.training import few_shot

    return few_shot.teach(drawings, name)
