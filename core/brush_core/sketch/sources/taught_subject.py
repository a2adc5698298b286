"""Complete a taught subject: the MTRNN generates the pose, and the artist's strokes move to it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit

from ...numeric.types import ComplexArray
from ..sampled_drawing import SampledDrawing
from ..subject import Subject
from ..suggestion import Suggestion
from .placement_search import SketchProbes
from .pose_fitting import generate_pose
from .template_registration import Registration, Template

MIN_CANDIDATE_COUNT = 2  # The drawings that are registered, even for a single suggestion.
SPARE_SEARCH_COUNT = 2  # Further drawings whose placements are searched.
MIRROR_COST = 0.02  # Added to the placement of a mirror image, and
MIRROR_LOGIT = -0.5  # to the logit of its confidence.
NAMED_LOGIT = 2.5  # Added where the artist has named the subject.
# A guessed subject whose best placement costs more than this is not registered.
MAX_GUESSED_COST = 0.26
MAX_COST_SPREAD = 0.035  # A later drawing's placement seldom beats the first one's by more.
CACHED_SUBJECT_COUNT = 16

# Logistic regression on `Registration.features`; `benchmarks/completion_calibration.py` fits it.
CONFIDENCE_WEIGHTS = np.array([-3.66, -2.11, -2.74, 0.7, 0.04, 1.35, 0.7, 2.13, -1.15, 1.57])


@dataclass(frozen=True, eq=False)
class DrawingMatch:
    """One of a subject's drawings, registered to the sketch or to its mirror image."""

    drawing_index: int
    is_mirrored: bool
    registration: Registration

    @property
    def logit(self) -> float:
        return float(
            CONFIDENCE_WEIGHTS @ self.registration.features + MIRROR_LOGIT * self.is_mirrored
        )


def suggest_from_taught_subject(
    sketch: SampledDrawing,
    subject: Subject,
    count: int,
    is_named: bool,
    fit_initial_state: bool = True,
) -> list[Suggestion]:
    """Return up to `count` completions, each made of the strokes of one taught drawing.

    Args:
        subject: A subject with stored drawings.
        is_named: Whether the artist chose the subject. A guessed one may give no suggestion.
        fit_initial_state: False keeps each drawing's own pose, to measure what the MTRNN adds.
    """
    max_cost = np.inf if is_named else MAX_GUESSED_COST
    matches = match_drawings(
        sketch, _build_templates(subject), max(count, MIN_CANDIDATE_COUNT), max_cost
    )
    suggestions = []
    confidence = 1.0
    for match in matches[:count]:
        registration = match.registration
        if fit_initial_state:
            pose = generate_pose(subject, match.drawing_index, registration)
            registration = registration.register_from_pose(pose)
        strokes = registration.generate_strokes()
        if not strokes:  # The sketch is finished, and a worse drawing offers only its differences.
            break
        probability = float(expit(match.logit + NAMED_LOGIT * is_named))
        confidence = min(confidence, probability * registration.compute_novelty(strokes))
        if match.is_mirrored:
            strokes = [stroke.apply_transform(_mirror_points) for stroke in strokes]
        suggestions.append(Suggestion(strokes, "subject", confidence, subject.name))
    return suggestions


def match_drawings(
    sketch: SampledDrawing, templates: list[Template], count: int, max_cost: float = np.inf
) -> list[DrawingMatch]:
    """Return up to `count` different drawings registered to `sketch`, the likeliest first."""
    probes = [
        SketchProbes.from_sketch(view) for view in (sketch, sketch.apply_transform(_mirror_points))
    ]
    estimates = [
        (
            template.search.estimate_cost(probes[is_mirrored]) + MIRROR_COST * is_mirrored,
            index,
            is_mirrored,
        )
        for index, template in enumerate(templates)
        for is_mirrored in (False, True)
    ]
    candidates = []
    for _, index, is_mirrored in sorted(estimates)[: count + SPARE_SEARCH_COUNT]:
        placement = templates[index].search.find_placements(probes[is_mirrored])[0]
        candidates.append(
            (placement.cost + MIRROR_COST * is_mirrored, index, is_mirrored, placement)
        )
        if candidates[0][0] > max_cost + MAX_COST_SPREAD:
            break

    matches: dict[int, DrawingMatch] = {}
    for cost, index, is_mirrored, placement in sorted(candidates, key=lambda each: each[0]):
        if cost <= max_cost and index not in matches and len(matches) < count:
            view = probes[is_mirrored].sketch
            registration = Registration.fit_to_sketch(templates[index], view, placement)
            matches[index] = DrawingMatch(index, is_mirrored, registration)
    return sorted(
        matches.values(),
        key=lambda match: match.registration.cost + MIRROR_COST * match.is_mirrored,
    )


@lru_cache(maxsize=CACHED_SUBJECT_COUNT)
def _build_templates(subject: Subject) -> list[Template]:
    """Stored drawings are normalized, and in the coordinates of the network's sequences."""
    return [Template(SampledDrawing.from_strokes(drawing)) for drawing in subject.drawings]


def _mirror_points(points: ComplexArray) -> ComplexArray:
    return -points.conj()
