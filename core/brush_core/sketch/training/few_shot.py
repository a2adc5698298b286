"""Teach: train a subject on a few of the artist's drawings, in NumPy.

The MTRNN learns each drawing's pose as a path through landmarks. The drawings themselves are
stored beside it, and `sources.taught_subject` carries their strokes to the generated pose.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import BrushError
from ...formats.drawing_arrays import decode_drawings, encode_drawings
from ...geometry.polyline import from_complex, normalize_drawing
from ...library import SUBJECTS
from ...numeric.types import ComplexArray, FloatArray
from ...progress import ProgressCallback, ignore_progress
from ..mtrnn import Configuration
from ..styled_stroke import StyledDrawing
from ..subject import Subject
from ..validation import convert_to_list, validate_figure, validate_stroke_attributes
from .pose_landmarks import LANDMARK_COUNT, find_pose_landmarks
from .trainer import Schedule, Trainer

MIN_DRAWINGS = 3
MAX_DRAWINGS = 200
MAX_TOTAL_POINT_COUNT = 2_000_000
LEAD_STEP_COUNT = 3  # With the pen up, for it to reach the first landmark.
CONFIGURATION = Configuration(77, 16, LEAD_STEP_COUNT + LANDMARK_COUNT)
# A few drawings do not show the network the poses between them, so it also learns blends.
MIN_SEQUENCE_COUNT = 48
BLEND_NEIGHBOR_COUNT = 3
BATCH_SIZE = 16
ITERATION_COUNT = 700  # For MIN_SEQUENCE_COUNT sequences; more take proportionally more.
DUPLICATE_TOLERANCE = 1e-5  # In diagonals.
REGISTRATION_PROGRESS = 0.25  # The fraction of the work that finding the landmarks counts as.


def teach(
    drawings: Iterable[Iterable[Any]],
    name: str,
    progress: ProgressCallback = ignore_progress,
    checkpoint_directory: Path | None = None,
    iteration_count: int | None = None,
) -> Subject:
    """Return a subject trained on MIN_DRAWINGS to MAX_DRAWINGS drawings of one figure.

    Args:
        drawings: Each a list of strokes, as `complete` takes them, at any position and size.
        name: The name that the subject's suggestions carry.
        progress: Called with the completed fraction.
        checkpoint_directory: Where an interrupted run leaves the state that it resumes from.
        iteration_count: The number of gradient steps, if not the default.
    """
    if not isinstance(name, str):
        raise BrushError(f"name has type {type(name).__name__}: give a string")
    stored = _validate_drawings(drawings)
    _validate_drawing_count(stored)
    landmarks = find_pose_landmarks(stored, lambda done: progress(REGISTRATION_PROGRESS * done))
    sequences = _encode_poses(_add_blended_poses(landmarks.positions))

    default_count = ITERATION_COUNT * len(sequences) // MIN_SEQUENCE_COUNT
    trainer = Trainer(
        CONFIGURATION, Schedule(iteration_count or default_count, BATCH_SIZE), [sequences]
    )
    [(network, initial_states)] = trainer.train_networks(
        lambda done: progress(REGISTRATION_PROGRESS + (1 - REGISTRATION_PROGRESS) * done),
        checkpoint_directory,
    )
    landmark_strokes = np.pad(
        landmarks.stroke_indices, [(0, 0), (LEAD_STEP_COUNT, 0)], constant_values=-1
    )
    return Subject.from_network(
        name, network, initial_states, drawings=stored, landmark_strokes=landmark_strokes
    )


def teach_user_subject(
    name: str, drawings: Iterable[Any], progress: ProgressCallback = ignore_progress
) -> int:
    """Train the user's subject on its stored drawings and `drawings`, and return their count.

    Its file is replaced only once the new one is complete.
    """
    subject = teach(merge_stored_drawings(name, drawings), name, progress)
    subject.save(SUBJECTS.get_user_path(name))
    return len(subject.drawings)


def merge_stored_drawings(name: str, drawings: Iterable[Any]) -> list[StyledDrawing]:
    """Return the drawings stored in the user's subject `name`, then the new ones of `drawings`.

    Raises:
        BrushError: `teach_user_subject` would refuse these arguments.
    """
    path = SUBJECTS.get_user_path(name)
    stored = SUBJECTS.read_model(path).drawings if path.exists() else []
    if path.exists() and not stored:
        raise BrushError(f"{name!r} has no stored drawings to add to: use another name")
    # Pressing Teach twice on one selection must not count it twice.
    added = [
        drawing
        for drawing in _validate_drawings(drawings)
        if not any(_is_duplicate(drawing, other) for other in stored)
    ]
    if stored and not added:
        raise BrushError(f"{name!r} has learned these drawings already: record or select new ones")
    _validate_drawing_count([*stored, *added])
    return [*stored, *added]


def validate_training_drawing(strokes: Iterable[Any]) -> StyledDrawing:
    """Return the drawing as it will be stored: about the origin, with a diagonal of 1."""
    drawing = validate_figure(strokes)
    validate_stroke_attributes(drawing)
    normalized = normalize_drawing([stroke.points for stroke in drawing])
    drawing = [
        replace(stroke, points=points) for stroke, points in zip(drawing, normalized, strict=True)
    ]
    # Rounding as the file does makes a saved subject give the same suggestions. It can also
    # reduce the lines to dots.
    return validate_figure(decode_drawings(encode_drawings([drawing]))[0])


def _validate_drawings(drawings: Any) -> list[StyledDrawing]:
    validated = []
    for ordinal, drawing in enumerate(convert_to_list(drawings, "drawings", MAX_DRAWINGS), 1):
        try:
            validated.append(validate_training_drawing(drawing))
        except BrushError as error:
            raise BrushError(f"Drawing {ordinal}: {error}") from error
    return validated


def _validate_drawing_count(drawings: list[StyledDrawing]) -> None:
    if not MIN_DRAWINGS <= len(drawings) <= MAX_DRAWINGS:
        raise BrushError(
            f"A subject takes {MIN_DRAWINGS} to {MAX_DRAWINGS} drawings, not {len(drawings)}. "
            "Record or select 5 to 20 of one figure"
        )
    point_count = sum(len(stroke.points) for drawing in drawings for stroke in drawing)
    if point_count > MAX_TOTAL_POINT_COUNT:
        raise BrushError(
            f"The drawings have {point_count:,} points; the limit is {MAX_TOTAL_POINT_COUNT:,}. "
            "Simplify their strokes, or teach fewer drawings"
        )


def _is_duplicate(drawing: StyledDrawing, other: StyledDrawing) -> bool:
    return len(drawing) == len(other) and all(
        stroke.points.shape == other_stroke.points.shape
        and np.allclose(stroke.points, other_stroke.points, atol=DUPLICATE_TOLERANCE)
        for stroke, other_stroke in zip(drawing, other, strict=True)
    )


def _add_blended_poses(poses: ComplexArray) -> ComplexArray:
    """Append random blends of similar poses, up to MIN_SEQUENCE_COUNT rows of landmarks."""
    rng = np.random.default_rng(0)
    indices = np.arange(max(MIN_SEQUENCE_COUNT - len(poses), 0)) % len(poses)
    distances = np.linalg.norm(poses[indices, None] - poses, axis=2)
    neighbors = np.argsort(distances, axis=1)[:, 1 : 1 + BLEND_NEIGHBOR_COUNT]
    weights = rng.uniform(0.2, 0.6, (len(indices), 1))
    partners = rng.permuted(neighbors, axis=1)[:, 0]
    blends = (1 - weights) * poses[indices] + weights * poses[partners]
    return np.concatenate([poses, blends])


def _encode_poses(poses: ComplexArray) -> FloatArray:
    """Return x, y and the pen for each step, shape (pose_count, step_count, 3)."""
    sequences = np.zeros((len(poses), CONFIGURATION.step_count, 3), np.float32)
    sequences[:, LEAD_STEP_COUNT:, :2] = from_complex(poses)
    sequences[:, :LEAD_STEP_COUNT, 2] = -1
    sequences[:, LEAD_STEP_COUNT:, 2] = 1
    return sequences
