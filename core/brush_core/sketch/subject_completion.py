"""Complete a sketch as a subject. `complete_subject` reads as the method, from top to bottom."""

import math
from dataclasses import dataclass

from ..geometry.polyline import Drawing
from ..library import SUBJECTS
from .candidate_selection import select_candidates
from .initial_state_fitting import generate_figures
from .postprocessing import extract_new_strokes
from .stroke_substitution import StrokeSubstitution
from .subject import Subject
from .subject_recognition import SubjectRecognizer, calibrate_probability

# Calibration, chosen on the tuning split.
GUESSED_FIT_ERROR = 0.128  # A guess's odds are multiplied by this over its fit error.
NAMED_FIT_ERROR = 0.19  # A named subject that fits this badly has half the confidence.
NAMED_FIT_EXPONENT = 6
RUNNER_UP_FACTOR = 0.9  # Each further completion has this fraction of the previous confidence.


@dataclass(frozen=True)
class SubjectCompletion:
    """New strokes in drawing order.

    `confidence` is the probability that the sketch is an unfinished drawing of `subject`.
    """

    strokes: Drawing
    subject: str
    confidence: float


@dataclass(frozen=True)
class SubjectResult:
    """The completions of one subject, best first.

    `recognition` is the probability that the sketch, finished or not, shows the completed subject.
    """

    completions: list[SubjectCompletion]
    recognition: float


def complete_subject(
    recognizer: SubjectRecognizer,
    subject: Subject | None,
    count: int,
    fit_initial_states: bool = True,
) -> SubjectResult:
    """Generate the rest of a sketch with a subject's MTRNN.

    Args:
        recognizer: Holds the sketch and its classification.
        subject: If None, the best guess that has no stored drawings.
        count: The most completions to return. A sketch that lacks nothing gets fewer.
        fit_initial_states: False leaves each Cs(0) as learned, for benchmarks.
    """
    classified = recognizer.select_sketch(subject.name if subject else None)
    sketch = classified.sketch
    guess = None
    if subject is None:
        for guess in recognizer.guesses:
            subject = SUBJECTS.load_model(guess.name)
            if not subject.drawings:
                break
    assert subject is not None

    candidates = select_candidates(subject, sketch, count)
    fit_error = float(candidates.fit_errors[0]) + 1e-3
    if guess:
        log_likelihood_ratio = math.log(GUESSED_FIT_ERROR / fit_error)
        recognition = calibrate_probability(guess.confidence, 1, log_likelihood_ratio)
    else:  # The classifier has not vouched for a named subject.
        recognition = 1 / (1 + (fit_error / NAMED_FIT_ERROR) ** NAMED_FIT_EXPONENT)
    confidence = recognition * (1 - classified.finished_probability)
    figures = generate_figures(subject, candidates, sketch, fit_initial_states)
    substitution = StrokeSubstitution(sketch)
    completions = []
    for figure in figures:
        if strokes := extract_new_strokes(figure, sketch, substitution):
            polylines = [sketch.denormalize_points(stroke) for stroke in strokes]
            completions.append(SubjectCompletion(polylines, subject.name, confidence))
            confidence *= RUNNER_UP_FACTOR
        else:  # A learned drawing has nothing that the sketch lacks.
            confidence /= 2
    return SubjectResult(completions, recognition)
