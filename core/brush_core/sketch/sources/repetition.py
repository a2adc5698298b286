"""Continue a repetition: hatching, posts, scales, petals around a center, leaves along a stem."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ...geometry.polyline import to_complex
from ...numeric.types import FloatArray
from ..motif_series import MotifSeries
from ..sampled_drawing import SampledDrawing, compute_rms
from ..suggestion import Suggestion
from .motif_detection import MAX_MOTIF_STROKE_COUNT, MotifRun, find_motif_runs
from .motif_lattice import MotifLattice, fill_lattice, find_lattice
from .motif_placement import MotifPlacement, extend_trend, plan_copies
from .motif_trend import MotifTrend, fit_trends

BATCH_SIZE_RANGE = (3, 6)
MAX_FIRST_BATCH_SIZE = 60  # Of a series that an outline, a guide or a ring ends.
VARIATION = 0.6  # The jitter of new poses, relative to that of the drawn ones.
MAX_JITTER = 0.04  # In radians, log scale or separations.
MAX_PARTIAL_COPY_ERROR = 0.25  # From a stroke of an unfinished copy to its prediction, in sizes.
# Among patterns of equal confidence, the one that explains more strokes is preferred by this
# factor on the logarithm of their count.
COVERAGE_WEIGHT = 2.0
CERTAIN_LOGIT = 1.0
CERTAIN_COPY_COUNT = 4
TYPICAL_SHAPE_ERROR = 0.04  # In motif sizes. Only a larger error counts against a pattern.
CONTACT_GAP = 0.045  # In motif sizes.
MIN_CONFIDENCE = 0.03
# Multiplies the confidence of a series that has no room left, and is offered without its bounds.
BLOCKED_CONFIDENCE_FACTOR = 0.2
# Two copies are more often ears or eyes than the start of a series, and three plain lines are more
# often whiskers or toes.
MAX_SMALL_GROUP_SIZE = 3
MAX_LINE_ROUNDNESS = 0.15
SMALL_GROUP_CONFIDENCE_FACTOR = 0.5

# Logistic regression on `compute_features`; `benchmarks/completion_calibration.py` fits it.
CONFIDENCE_WEIGHTS = np.array(
    [-2.02, -2.76, 1.12, -0.37, -1.29, -2.16, 0.59, 0.37, 0.31, -4.27, -1.24, 0.14, -1.96]
)


@dataclass(frozen=True, eq=False)
class RepetitionPattern:
    """A run of copies, its trend, and the strokes of an unfinished copy after it.

    Attributes:
        drawn_columns: The motif's strokes that the unfinished copy already has.
        lattice: The next row, if the run is a finished row of a 2D pattern.
    """

    run: MotifRun
    trend: MotifTrend
    drawn_columns: frozenset[int] = frozenset()
    lattice: MotifLattice | None = None

    @property
    def stroke_count(self) -> int:
        """The number of strokes that the pattern explains."""
        return len(self.trend.template) * self.copy_count + len(self.drawn_columns)

    @property
    def copy_count(self) -> int:
        return len(self.trend.positions) + (self.lattice.drawn_count if self.lattice else 0)

    @cached_property
    def logit(self) -> float:
        return float(CONFIDENCE_WEIGHTS @ compute_features(self))


def suggest_repetition(drawing: SampledDrawing, surroundings: SampledDrawing) -> list[Suggestion]:
    """Return the continuation of the pattern that the last strokes form, if there is one.

    Args:
        drawing: The sketch, in drawing order.
        surroundings: Further lines that can guide or enclose the repetition.
    """
    pattern = find_pattern(drawing)
    if pattern is None or expit(pattern.logit) < MIN_CONFIDENCE:
        return []
    placement, has_room = plan_pattern(drawing, pattern, surroundings)
    if not len(placement.positions):
        return []
    confidence = float(expit(pattern.logit))
    if not has_room:
        confidence *= BLOCKED_CONFIDENCE_FACTOR
    elif _is_small_group(pattern):
        confidence *= SMALL_GROUP_CONFIDENCE_FACTOR

    series = _build_series(drawing, pattern, placement)
    copy_count = series.batch_size
    if placement.is_bounded:
        copy_count = MAX_FIRST_BATCH_SIZE
    elif pattern.lattice:
        copy_count -= pattern.lattice.drawn_count % copy_count
    first_copy, *copies = series.generate_copies(copy_count)
    order = np.argsort(pattern.run.stroke_indices[-1])
    strokes = [
        stroke
        for column, stroke in zip(order, first_copy, strict=True)
        if column not in pattern.drawn_columns
    ]
    strokes += [stroke for copy in copies for stroke in copy]
    continuation = series.discard_copies(copy_count)
    return [Suggestion(strokes, "repetition", confidence, continuation=continuation)]


def find_pattern(drawing: SampledDrawing) -> RepetitionPattern | None:
    """Return the likeliest pattern over all motif sizes, phases and numbers of copies."""
    patterns: list[RepetitionPattern] = []
    for stroke_count in range(1, MAX_MOTIF_STROKE_COUNT + 1):
        # A larger motif would only group the copies of a long run that is already certain.
        certain_runs = [pattern.run for pattern in patterns if pattern.logit > CERTAIN_LOGIT]
        if any(
            run.stroke_indices.size >= CERTAIN_COPY_COUNT * stroke_count for run in certain_runs
        ):
            continue
        if lattice := find_lattice(drawing, stroke_count):
            patterns.append(RepetitionPattern(lattice.run, lattice.trend, lattice=lattice))
        for partial_count in range(min(stroke_count, len(drawing))):
            for run in find_motif_runs(drawing, stroke_count, len(drawing) - partial_count):
                for trend in fit_trends(run.samples):
                    columns = _match_partial_copy(drawing, trend, partial_count)
                    if len(columns) == partial_count:
                        patterns.append(RepetitionPattern(run, trend, columns))
    return max(
        patterns,
        key=lambda pattern: pattern.logit + COVERAGE_WEIGHT * np.log(pattern.stroke_count),
        default=None,
    )


def plan_pattern(
    drawing: SampledDrawing, pattern: RepetitionPattern, surroundings: SampledDrawing
) -> tuple[MotifPlacement, bool]:
    """Return the poses of new copies, and whether the other lines leave room for any.

    Without room, the poses ignore the other lines. A finished ring has no poses.
    """
    earlier_indices = np.flatnonzero(drawing.line_mask[: pattern.run.stroke_indices.min()])
    context = drawing.select_strokes(earlier_indices).concatenate_with(surroundings)
    if pattern.lattice:
        placement = fill_lattice(pattern.lattice, context)
        return placement, len(placement.positions) > 0
    placement = plan_copies(pattern.run, pattern.trend, context)
    if len(placement.positions):
        return placement, True
    return extend_trend(pattern.run, pattern.trend), False


def compute_features(pattern: RepetitionPattern) -> FloatArray:
    """Return the inputs of the confidence model, the first being the constant 1."""
    trend = pattern.trend
    count = pattern.copy_count
    log_separation = np.log(trend.separation / trend.size)
    return np.array(
        [
            1,
            count == 2,
            count >= 4,
            count >= 5,
            np.log(trend.irregularity + 0.03),
            10 * max(trend.shape_errors.max() - TYPICAL_SHAPE_ERROR, 0),
            np.sqrt(_compute_roundness(trend)),
            np.log(len(trend.template)),
            min(log_separation + 2.5, 0) ** 2,
            max(log_separation - 0.7, 0),
            abs(trend.path_rate - trend.shape_rate) + abs(trend.shape_rate.real),
            pattern.lattice is not None,
            # Lines that touch each other are one contour, drawn in several strokes.
            _is_plain_line(trend) * max(1 - trend.gap / CONTACT_GAP, 0),
        ]
    )


def _compute_roundness(trend: MotifTrend) -> float:
    """Return 0 for a straight line, which repeats by chance most often, up to 1 for a circle."""
    energy = compute_rms(trend.template) ** 2
    return max(1 - abs(np.mean(trend.template**2)) / energy, 0) if energy else 1


def _is_plain_line(trend: MotifTrend) -> bool:
    return _compute_roundness(trend) < MAX_LINE_ROUNDNESS


def _is_small_group(pattern: RepetitionPattern) -> bool:
    is_line = _is_plain_line(pattern.trend)
    return pattern.copy_count == 2 or (
        is_line and pattern.run.stroke_indices.size <= MAX_SMALL_GROUP_SIZE
    )


def _match_partial_copy(
    drawing: SampledDrawing, trend: MotifTrend, partial_count: int
) -> frozenset[int]:
    """Return the motif's strokes that the last `partial_count` strokes are the next copies of."""
    if not partial_count:
        return frozenset()
    [position], [factor] = trend.predict_poses(np.ones(1))
    predicted = position + factor * trend.template
    columns = set()
    for index in range(len(drawing) - partial_count, len(drawing)):
        differences = drawing.get_traversals(index)[:, None] - predicted
        errors = np.abs(differences).mean(axis=2).min(axis=0)
        if errors.min() < MAX_PARTIAL_COPY_ERROR * min(trend.size, 2 * trend.separation):
            columns.add(int(errors.argmin()))
    return frozenset(columns)


def _build_series(
    drawing: SampledDrawing, pattern: RepetitionPattern, placement: MotifPlacement
) -> MotifSeries:
    """Cycle through the artist's own copies, the most typical first, with the hand's jitter."""
    trend = pattern.trend
    count = len(trend.positions)
    order = np.argsort(pattern.run.stroke_indices[-1])
    motifs = [
        [
            drawing.strokes[i].apply_similarity(1 / factor, -position / factor)
            for i in indices[order]
        ]
        for indices, position, factor in zip(
            pattern.run.stroke_indices[-count:], trend.positions, trend.factors, strict=True
        )
    ]
    copy_count = len(placement.positions)
    motif_indices = np.resize(np.argsort(trend.shape_errors), copy_count)

    positions, factors = trend.predict_poses(np.arange(1.0 - count, 1))
    position_deviation = min(
        compute_rms(trend.positions - positions), MAX_JITTER * trend.separation
    )
    factor_deviation = min(compute_rms(trend.factors / factors - 1), MAX_JITTER)
    noise = VARIATION * to_complex(np.random.default_rng(0).normal(size=(copy_count, 2, 2)))
    noise[0] = 0
    batch_size = count if pattern.lattice else int(np.clip(count, *BATCH_SIZE_RANGE))
    return MotifSeries(
        motifs,
        motif_indices,
        placement.positions + position_deviation * noise[:, 0],
        placement.factors * (1 + factor_deviation * noise[:, 1]),
        batch_size,
    )
