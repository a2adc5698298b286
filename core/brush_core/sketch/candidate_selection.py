"""Choose the learned drawings from which suggestions are generated."""

from dataclasses import dataclass

import numpy as np

from ..numeric.types import BoolArray, FloatArray, IntArray
from .normalized_sketch import SEGMENT_COUNT, NormalizedSketch
from .registration import TemplateBatch
from .remainder_prediction import RemainderPrediction
from .retrieval import TYPICAL_FRACTION, get_template_index
from .subject import Subject

AFFINE_ITERATION_COUNT = 2
# A neighbor's log weight in the prediction falls by these multiples of:
MISMATCH_PENALTY = 3.0  # the logarithm of its fit error plus its key distance,
PEN_GAP_PENALTY = 2.0  # the distance between its pen and the artist's,
LENGTH_PENALTY = 2.5  # the log ratio of its matched length to the sketch's, and
PART_SIZE_PENALTY = 30.0  # the squared difference of its matched fraction from TYPICAL_FRACTION.
MAX_PEN_GAP = 1.5
# A candidate's cost is its expected error, in radii of the sketch, plus these terms.
FIT_ERROR_WEIGHT = 0.7
KEY_DISTANCE_WEIGHT = 0.7
DESIGN_BONUSES = (0.22, 0.05)  # For a design at each of DESIGN_FIT_ERRORS.
SIMILARITY_PENALTY = 0.15  # For a remainder that equals one already chosen.
SIMILARITY_DISTANCE = 0.25
MAX_EXPECTED_ERROR = 2.0
# The typical fit errors of a design to a clean sketch, and to a doodle.
DESIGN_FIT_ERRORS = (0.1, 0.17)


@dataclass(frozen=True)
class Candidates:
    """Learned drawings that are registered affinely to a sketch, the best first.

    Attributes:
        template_indices: Rows of the subject's `initial_states`.
        templates: Their samples over the sketch.
        prediction: Where all the matching drawings put the remainder.
        fit_errors: The Chamfer distance between the sketch and each one's matched part.
    """

    template_indices: IntArray
    templates: TemplateBatch
    prediction: RemainderPrediction
    fit_errors: FloatArray


def select_candidates(subject: Subject, sketch: NormalizedSketch, count: int) -> Candidates:
    """Return up to `count` templates that fit the sketch and its likely remainder, and differ."""
    index = get_template_index(subject)
    matches = index.find_matches(sketch)
    templates = TemplateBatch.from_matches(index, matches)
    for _ in range(AFFINE_ITERATION_COUNT):
        correspondences = templates.find_correspondences(sketch)
        templates = templates.fit_affine_transforms(correspondences.targets)
    masks = correspondences.remainder_masks
    fit_errors = correspondences.fit_errors

    log_weights = _compute_log_weights(templates, sketch, fit_errors + matches.key_distances)
    is_design = matches.template_indices < subject.design_count
    neighbors = ~is_design | is_design.all()
    prediction = RemainderPrediction.from_neighbors(
        templates.points[neighbors], masks[neighbors], log_weights[neighbors]
    )

    learned = np.flatnonzero(matches.template_indices < len(subject.initial_states))
    templates = templates.select_rows(learned)
    masks = masks[learned]
    errors = prediction.compute_expected_errors(templates.points, masks)
    penalties = FIT_ERROR_WEIGHT * fit_errors + KEY_DISTANCE_WEIGHT * matches.key_distances
    penalties -= is_design * np.interp(fit_errors, DESIGN_FIT_ERRORS, DESIGN_BONUSES)
    costs = np.minimum(errors, MAX_EXPECTED_ERROR) + penalties[learned]
    rows = [int(costs.argmin())]
    while len(rows) < min(count, len(costs)):
        distances = _measure_remainder_distances(templates, masks, rows[-1])
        costs += SIMILARITY_PENALTY * np.exp(-distances / SIMILARITY_DISTANCE)
        costs[rows[-1]] = np.inf
        rows.append(int(costs.argmin()))
    selected = learned[rows]
    return Candidates(
        matches.template_indices[selected],
        templates.select_rows(np.array(rows)),
        prediction,
        fit_errors[selected],
    )


def _compute_log_weights(
    templates: TemplateBatch, sketch: NormalizedSketch, mismatches: FloatArray
) -> FloatArray:
    """Return the log weight of each template's remainder as a prediction of the sketch's."""
    last_samples = -1 - templates.part_masks[:, ::-1].argmax(1)
    pens = templates.points[np.arange(len(last_samples)), last_samples]
    pen_gaps = np.abs(pens - sketch.stroke_ends[-1, 1]).clip(max=MAX_PEN_GAP)
    spacings = np.median(np.abs(np.diff(templates.points)), axis=1)
    length_ratios = spacings * templates.part_masks.sum(1) / (sketch.spacing * SEGMENT_COUNT)
    return -(
        MISMATCH_PENALTY * np.log(mismatches + 1e-3)
        + PEN_GAP_PENALTY * pen_gaps
        + LENGTH_PENALTY * np.abs(np.log(length_ratios + 1e-3))
        + PART_SIZE_PENALTY * (templates.part_masks.mean(1) - TYPICAL_FRACTION) ** 2
    )


def _measure_remainder_distances(
    templates: TemplateBatch, masks: BoolArray, row: int
) -> FloatArray:
    """Return the mean distance from each template's remainder to the template at `row`."""
    points = templates.points[:, ::3]
    distances = np.abs(points - templates.points[row, ::2, None, None]).min(0)
    return (distances * masks[:, ::3]).sum(1) / masks[:, ::3].sum(1).clip(1)
