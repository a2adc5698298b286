"""Guess which subject a sketch shows, and whether it is finished."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.polyline import Drawing, from_complex
from ..library import SUBJECTS
from .classifier import SEGMENT_COUNT, Classification, load_builtin_classifier
from .normalized_sketch import NormalizedSketch
from .rasterization import sample_segments
from .user_subject_search import find_user_subjects

GUESS_COUNT = 4
# The largest cosine distance at which the best and the second user subject are guessed at all.
# The caller registers every taught subject that is guessed, which doubles a completion's time.
MAX_USER_KEY_DISTANCES = (0.25, 0.08)
USER_KEY_DISTANCE = 0.08  # A user subject at this cosine distance has a confidence of 0.5.
USER_KEY_EXPONENT = 4
# Calibration, chosen on the tuning split. Subjects that are not built in count this much:
UNKNOWN_SUBJECT_PRIOR = 0.1
# Platt scaling: the slope and the intercept on a probability's logit.
SUBJECT_CALIBRATION = (1.2, -0.4)
FINISHED_CALIBRATION = (2.0, 0.8)


@dataclass(frozen=True)
class SubjectGuess:
    """A subject that a sketch may show, with the probability that it does."""

    name: str
    confidence: float


@dataclass(frozen=True)
class ClassifiedSketch:
    sketch: NormalizedSketch
    classification: Classification

    @property
    def finished_probability(self) -> float:
        """The calibrated probability that the sketch is a finished drawing."""
        probability = self.classification.finished_probability
        return calibrate_probability(probability, *FINISHED_CALIBRATION)


class SubjectRecognizer:
    """Classifies one drawing, once and only when a result is first requested.

    Args:
        drawing: Validated strokes, y up.
    """

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing

    def select_sketch(self, subject_name: str | None = None) -> ClassifiedSketch:
        """Return the sketch, without what may be guide lines if it is then recognized better.

        Args:
            subject_name: The subject to recognize. If the classifier lacks it, any subject counts.
        """
        names = load_builtin_classifier().names
        rows = names.index(subject_name) if subject_name in names else slice(None)
        return max(self._sketches, key=lambda each: each.classification.probabilities[rows].max())

    @cached_property
    def guesses(self) -> list[SubjectGuess]:
        """The likeliest subjects, best first. Up to two plausible ones are the user's."""
        classified = self.select_sketch()
        names = load_builtin_classifier().names
        values = classified.classification.probabilities.tolist()
        probabilities = dict(zip(names, values, strict=True))
        confidences = _guess_user_subjects(classified.sketch, probabilities)
        for name, confidence in _guess_builtin_subjects(probabilities).items():
            confidences.setdefault(name, confidence)
        guesses = [SubjectGuess(name, confidence) for name, confidence in confidences.items()]
        return sorted(guesses[:GUESS_COUNT], key=lambda guess: -guess.confidence)

    @cached_property
    def _sketches(self) -> list[ClassifiedSketch]:
        """The whole drawing and, if it has guide lines, the drawing without them."""
        sketches = [NormalizedSketch.from_drawing(self._drawing)]
        if guide_indices := sketches[0].find_guide_lines():
            strokes = [
                stroke for index, stroke in enumerate(self._drawing) if index not in guide_indices
            ]
            sketches.append(NormalizedSketch.from_drawing(strokes))
        return [_classify_sketch(sketch) for sketch in sketches]


def calibrate_probability(probability: float, slope: float, intercept: float) -> float:
    """Apply a linear function to the logit of `probability` (Platt scaling)."""
    odds = math.exp(intercept) * (probability / max(1 - probability, 1e-9)) ** slope
    return float(odds / (1 + odds))


def _classify_sketch(sketch: NormalizedSketch) -> ClassifiedSketch:
    strokes = [from_complex(stroke) for stroke in sketch.strokes]
    midpoints, vectors, stroke_indices = sample_segments(strokes, SEGMENT_COUNT)
    classification = load_builtin_classifier().classify_segments(
        midpoints.astype(np.float32), vectors.astype(np.float32), stroke_indices
    )
    return ClassifiedSketch(sketch, classification)


def _guess_user_subjects(
    sketch: NormalizedSketch, probabilities: dict[str, float]
) -> dict[str, float]:
    """Return the confidence of each plausible subject of the user's, by name."""
    confidences = {}
    matches = find_user_subjects(sketch, len(MAX_USER_KEY_DISTANCES))
    for (subject, distance), max_distance in zip(matches, MAX_USER_KEY_DISTANCES, strict=False):
        if distance > max_distance:
            break
        similarity = 1 / (1 + (distance / USER_KEY_DISTANCE) ** USER_KEY_EXPONENT)
        confidences[subject.name] = max(similarity, probabilities.get(subject.name, 0))
    return confidences


def _guess_builtin_subjects(probabilities: dict[str, float]) -> dict[str, float]:
    """Return the confidence of the GUESS_COUNT likeliest built-in subjects, best first."""
    names = [name for name in SUBJECTS.list_builtin_files() if name in probabilities]
    builtin_total = sum(probabilities[name] for name in names)
    total = builtin_total + UNKNOWN_SUBJECT_PRIOR * (1 - builtin_total)
    names.sort(key=lambda name: -probabilities[name])
    return {
        name: calibrate_probability(probabilities[name] / total, *SUBJECT_CALIBRATION)
        for name in names[:GUESS_COUNT]
    }
