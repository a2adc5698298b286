"""Mirror the drawn side of a figure, about an axis in any direction.

Each axis of `mirror_axes` is scored by how well its pairs match, and by how much of the sketch it
leaves on one side only.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ...numeric.types import BoolArray, FloatArray, IntArray
from ..sampled_drawing import SampledDrawing, compute_rms
from ..styled_stroke import StyledDrawing
from ..suggestion import Suggestion
from .mirror_axes import (
    MAX_ABSOLUTE_ERROR,
    MAX_RELATIVE_ERROR,
    MirrorAxis,
    StrokePair,
    find_ends_on_axis,
    match_mirror_pairs,
    propose_axes,
    refine_axis,
)
from .stroke_transfer import extract_undrawn_strokes

# A stroke is on one side if its mean signed distance is this fraction of its mean distance.
MIN_SIDEDNESS = 0.75
UPRIGHT_TILT = np.radians(22)  # Axes within this angle of the vertical are equally likely.
MIN_CONFIDENCE = 0.03
MAX_DETAIL_FRACTION = 0.2  # Of the sketch's length.

# Logistic regression on `MirrorHypothesis.features`, by `benchmarks/completion_calibration.py`.
CONFIDENCE_WEIGHTS = np.concatenate(
    [
        # The common features of an axis with a mirror image.
        [0.86, -0.33, -0.4, -1.24, -2.64, 0.45, -0.87, -0.59],
        # The common features of an axis without one.
        [-1.84, -0.71, -0.09, 0.07, -3.52, 1.17, -1.18, -1.17],
        # The pair features.
        [0.72, 0.67, 0.47, -1.5, -0.75, -2.0, -1.15, -1.5],
    ]
)


@dataclass(frozen=True, eq=False)
class MirrorHypothesis:
    """An axis, and the pairs of strokes that are symmetric about it."""

    drawing: SampledDrawing
    axis: MirrorAxis
    pairs: list[StrokePair]

    @cached_property
    def matches(self) -> IntArray:
        """Pairs (stroke, the stroke that is its whole mirror image), in both orders."""
        indices = [(pair.index, pair.image_index) for pair in self.pairs if not pair.is_partial]
        return np.array([*indices, *(pair[::-1] for pair in indices)], int).reshape(-1, 2)

    @cached_property
    def unmatched_mask(self) -> BoolArray:
        mask = np.ones(len(self.drawing), bool)
        mask[self.matches[:, 0]] = False
        mask[[pair.image_index for pair in self.pairs]] = False
        return mask

    @cached_property
    def sides(self) -> FloatArray:
        """For each stroke 1 or -1, or 0 if it lies on or across the axis."""
        distances = self.axis.compute_signed_distances(self.drawing.samples)
        means = distances.mean(axis=1)
        margin = MAX_ABSOLUTE_ERROR * self.drawing.diagonal
        is_one_sided = np.abs(means) > np.maximum(MIN_SIDEDNESS * np.abs(distances).mean(1), margin)
        return np.sign(means) * is_one_sided

    @cached_property
    def pending_mask(self) -> BoolArray:
        """The strokes without a mirror image, on the side that has more of them."""
        side = np.copysign(1, (self.sides * self.drawing.lengths)[self.unmatched_mask].sum())
        return self.unmatched_mask & (self.sides == side)

    @cached_property
    def features(self) -> FloatArray:
        """The inputs of the confidence model."""
        drawing = self.drawing
        lengths = drawing.lengths / drawing.lengths.sum()
        pending_length = lengths[self.pending_mask].sum()
        pending_indices = np.flatnonzero(self.pending_mask)
        images = [pair for pair in self.pairs if pair.index != pair.image_index]
        central_count = len(self.pairs) - len(images)
        tilt = np.arccos(min(abs(self.axis.direction.imag), 1))
        # The fraction of the unmatched ink that is not on the drawn side contradicts the axis.
        unmatched_length = max(lengths[self.unmatched_mask].sum(), 1e-9)
        log_contradiction = np.log(1.02 - pending_length / unmatched_length)
        log_error = 0.0
        chirality = 0.0
        skipped_fraction = 0.0
        if images:
            samples = np.array([pair.samples - pair.samples.mean() for pair in images])
            targets = np.array([pair.image_samples for pair in images])
            reflected = self.axis.mirror_points(np.array([pair.samples for pair in images]))
            error = compute_rms(reflected - targets)
            radius = compute_rms(samples) + MAX_ABSOLUTE_ERROR * drawing.diagonal
            log_error = np.log(error / radius / MAX_RELATIVE_ERROR + 0.1)
            # Two parallel lines or two circles are a mirror pair, but also just two copies.
            centered = targets - targets.mean(axis=1, keepdims=True)
            copy_error = compute_rms(np.abs(samples[:, :, None] - centered[:, None]).min(axis=2))
            chirality = np.log1p(copy_error / (error + 0.02 * radius))
            # An artist who passed over a stroke, while mirroring later ones, may not want it.
            skipped_fraction = float(np.mean(pending_indices < max(pair.index for pair in images)))
        log_pending_count = np.log(len(pending_indices))
        common_features = [
            1,
            log_contradiction,
            log_contradiction * log_pending_count,
            log_pending_count,
            np.sqrt(pending_length),
            np.sqrt(len(find_ends_on_axis(drawing, self.axis, self.sides != 0))),
            min(max(tilt - UPRIGHT_TILT, 0) / UPRIGHT_TILT, 1),
            np.log1p(max(len(images) - 1, 0) + central_count),
        ]
        pair_features = [
            log_error,
            log_error * log_contradiction,
            chirality,
            skipped_fraction,
            any(pair.is_partial for pair in images),
            self.unmatched_mask[-1],
            # Among the many short strokes of a rough, some pair is always symmetric.
            np.log1p(len(drawing) * drawing.overdrawn_fraction),
            np.sqrt(sum(lengths[pair.image_index] for pair in images)),
        ]
        # An axis without a mirror image has weights of its own.
        indicators = np.array([bool(images), not images])
        return np.append(
            np.outer(indicators, common_features), indicators[0] * np.array(pair_features)
        )

    @property
    def logit(self) -> float:
        return float(CONFIDENCE_WEIGHTS @ self.features)

    @property
    def is_incidental(self) -> bool:
        """Whether only a detail lacks its image, and the artist is not evidently mirroring.

        Two loops, such as wheels, are a mirror pair whether or not the figure is symmetric.
        """
        lengths = self.drawing.lengths
        if lengths[self.pending_mask].sum() > MAX_DETAIL_FRACTION * lengths.sum():
            return False
        return bool(self.unmatched_mask[-1] or self.drawing.closed_mask[self.matches].all())

    def generate_strokes(self) -> StyledDrawing:
        """Return the mirror images that are not drawn yet."""
        mirrored = self.drawing.apply_transform(self.axis.mirror_points)
        size = self.drawing.concatenate_with(mirrored).diagonal
        return extract_undrawn_strokes(
            mirrored, self.drawing, self.matches, self.pending_mask, size
        )


def suggest_symmetry(drawing: SampledDrawing) -> list[Suggestion]:
    """Return the other side of the sketch about its likeliest axis, if it has one."""
    best = max(find_hypotheses(drawing), key=lambda hypothesis: hypothesis.logit, default=None)
    if best is None or expit(best.logit) < MIN_CONFIDENCE:
        return []
    strokes = best.generate_strokes()
    if not strokes:
        return []
    confidence = float(expit(best.logit))
    return [Suggestion(strokes, "symmetry", confidence, is_incidental=best.is_incidental)]


def find_hypotheses(drawing: SampledDrawing) -> Iterator[MirrorHypothesis]:
    """Yield the refined axes that leave at least one stroke to be mirrored."""
    explained_pairs: set[frozenset[int]] = set()
    for axis, seed in propose_axes(drawing):
        if seed and frozenset([seed.index, seed.image_index]) in explained_pairs:
            continue
        pairs = match_mirror_pairs(drawing, axis, [seed] if seed else [])
        explained_pairs.update(frozenset([pair.index, pair.image_index]) for pair in pairs)
        hypothesis = MirrorHypothesis(drawing, refine_axis(drawing, axis, pairs), pairs)
        if hypothesis.pending_mask.any():
            yield hypothesis
