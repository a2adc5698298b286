"""What the HMMs observe of a line. The names of the feature groups are stored in brush files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..numeric.interpolation import apply_smoothstep
from ..numeric.ragged import smooth_segments
from ..numeric.types import ComplexArray, FloatArray
from .centerline import SAMPLE_SPACING, Centerline

# Lengths, in widths:
END_DECAY_LENGTH = 3.0
TIP_DECAY_LENGTH = 0.8
APEX_DECAY_LENGTH = 0.25
EXIT_DECAY_LENGTH = 2.0
SHORT_STROKE_LENGTH = 5.0
MAX_DECAY = 20  # Decay lengths. Farther closeness values would be slow denormal numbers.
# Sample counts:
EXIT_SAMPLE_COUNT = 12
CONTEXT_SAMPLE_COUNT = 4
# Smoothed turning angles, in radians per sample:
BEND_SCALE = 0.1
MIN_CORNER_TURN = 0.1
MAX_CORNER_TURN = 0.45
CORNER_SMOOTHING_PASSES = 4
BEND_SMOOTHING_PASSES = 6


@dataclass(frozen=True)
class ObservedLine:
    """The input of prediction.

    Attributes:
        centerline: The resampled strokes.
        variants: For each stroke, which training stroke it imitates, from 0 to 1.
        end_scale: The factor by which entries and exits are lengthened.
    """

    centerline: Centerline
    variants: FloatArray
    end_scale: float = 1.0


def extract_features(
    line: ObservedLine, group_names: Iterable[str], ranges: FloatArray | None = None
) -> FloatArray:
    """Return the features of the named groups in order: (feature_count, sample_count).

    Args:
        line: The strokes.
        group_names: Keys of FEATURE_GROUPS.
        ranges: The limits to which the features are clamped, shape (2, feature_count).
    """
    rows = [feature for name in group_names for feature in FEATURE_GROUPS[name].extract(line)]
    features = np.empty((len(rows), line.centerline.offsets[-1]), np.float32)
    limits = [(-np.inf, np.inf)] * len(rows) if ranges is None else ranges.T.tolist()
    for row, (minimum, maximum), output in zip(rows, limits, features, strict=True):
        row.clip(minimum, maximum, out=output)
    return features


def count_features(group_names: Iterable[str]) -> int:
    return sum(FEATURE_GROUPS[name].feature_count for name in group_names)


def _extract_turn(line: ObservedLine) -> list[FloatArray]:
    """The turning angle."""
    return [line.centerline.turning_angles]


def _extract_heading(line: ObservedLine) -> list[FloatArray]:
    """The unit tangent."""
    return [line.centerline.tangents.real, line.centerline.tangents.imag]


def _extract_position(line: ObservedLine) -> list[FloatArray]:
    """The fraction of the stroke's length, and the closeness to each end."""
    centerline = line.centerline
    fractions = centerline.arc_lengths / (centerline.arc_lengths + centerline.remaining_lengths)
    fractions[centerline.cyclic_sample_indices] = 0.5
    return [fractions, *_compute_end_closeness(line, END_DECAY_LENGTH)]


def _extract_tips(line: ObservedLine) -> list[FloatArray]:
    """The closeness to each end, at a finer scale."""
    return _compute_end_closeness(line, TIP_DECAY_LENGTH)


def _extract_apex(line: ObservedLine) -> list[FloatArray]:
    """The closeness to each end, at a scale that singles out the first and last samples."""
    return _compute_end_closeness(line, APEX_DECAY_LENGTH)


def _extract_stroke(line: ObservedLine) -> list[FloatArray]:
    """The whole stroke's chord divided by its length, and its shortness."""
    centerline = line.centerline
    points = centerline.points
    chords = points[centerline.last_indices] - points[centerline.first_indices]
    chords /= centerline.lengths
    shortness = np.exp(-np.minimum(centerline.lengths / SHORT_STROKE_LENGTH, MAX_DECAY))
    return [centerline.repeat_per_sample(each) for each in (chords.real, chords.imag, shortness)]


def _extract_bend(line: ObservedLine) -> list[FloatArray]:
    """The smoothed turning angle, and how much the line is a bend and a corner, from 0 to 1."""
    centerline = line.centerline
    turns = centerline.turning_angles
    centered = (turns + np.roll(turns, -1)) / 2
    narrow = smooth_segments(centered, centerline.offsets, CORNER_SMOOTHING_PASSES)
    squares = smooth_segments(narrow, centerline.offsets, BEND_SMOOTHING_PASSES) ** 2
    corners = (np.abs(narrow) - MIN_CORNER_TURN) / (MAX_CORNER_TURN - MIN_CORNER_TURN)
    return [narrow, squares / (squares + BEND_SCALE**2), apply_smoothstep(corners)]


def _extract_exit(line: ObservedLine) -> list[FloatArray]:
    """How much the stroke curves before its end, times the closeness to that end.

    It separates a stop, which ends straight, from a sweep and a hook.
    """
    centerline = line.centerline
    last = centerline.last_indices
    start = np.maximum(last - EXIT_SAMPLE_COUNT, centerline.first_indices)
    points = centerline.points
    middle = (start + 3 * last) // 4
    angles = np.angle((points[last] - points[middle]) * (points[middle] - points[start]).conj())
    curvedness = centerline.repeat_per_sample(np.tanh(3 * np.abs(angles)))
    return [curvedness * _compute_closeness(line, centerline.remaining_lengths, EXIT_DECAY_LENGTH)]


def _extract_context(line: ObservedLine) -> list[FloatArray]:
    """The lateral displacement of the line ahead and behind, and of the nearer samples."""
    centerline = line.centerline
    first = centerline.repeat_per_sample(centerline.first_indices)
    last = centerline.repeat_per_sample(centerline.last_indices)
    points = centerline.points
    to_local: ComplexArray = centerline.tangents.conj()

    def compute_slopes(shift: int) -> FloatArray:
        neighbors = points.take((np.arange(len(points)) + shift).clip(first, last))
        return ((neighbors - points) * to_local).imag / (abs(shift) * SAMPLE_SPACING)

    return [
        compute_slopes(CONTEXT_SAMPLE_COUNT),
        compute_slopes(-CONTEXT_SAMPLE_COUNT),
        compute_slopes(1) + compute_slopes(-1),
    ]


def _extract_variant(line: ObservedLine) -> list[FloatArray]:
    return [line.centerline.repeat_per_sample(line.variants)]


def _compute_end_closeness(line: ObservedLine, decay_length: float) -> list[FloatArray]:
    """Return the closeness to the start and to the end."""
    distances = (line.centerline.arc_lengths, line.centerline.remaining_lengths)
    return [_compute_closeness(line, each, decay_length) for each in distances]


def _compute_closeness(
    line: ObservedLine, distances: FloatArray, decay_length: float
) -> FloatArray:
    """Return exp(-distance / decay_length), for distances to an end. A cyclic stroke has none."""
    exponents = distances * np.float32(-1 / (decay_length * line.end_scale))
    exponents.clip(-MAX_DECAY, 0, out=exponents)
    exponents[line.centerline.cyclic_sample_indices] = -MAX_DECAY
    return np.exp(exponents, out=exponents)


@dataclass(frozen=True)
class FeatureGroup:
    extract: Callable[[ObservedLine], list[FloatArray]]
    # For each feature, the difference that training treats as significant. It is the floor of
    # a state's standard deviation, and the unit in which regression coefficients are penalized.
    scales: tuple[float, ...]

    @property
    def feature_count(self) -> int:
        return len(self.scales)


FEATURE_GROUPS = {
    "turn": FeatureGroup(_extract_turn, (0.2,)),
    "heading": FeatureGroup(_extract_heading, (0.3, 0.3)),
    "place": FeatureGroup(_extract_position, (0.15, 0.15, 0.15)),
    "tips": FeatureGroup(_extract_tips, (0.2, 0.2)),
    "apex": FeatureGroup(_extract_apex, (0.2, 0.2)),
    "stroke": FeatureGroup(_extract_stroke, (0.3, 0.3, 0.12)),
    "bend": FeatureGroup(_extract_bend, (0.15, 0.3, 0.3)),
    "exit": FeatureGroup(_extract_exit, (0.15,)),
    "context": FeatureGroup(_extract_context, (0.2, 0.2, 0.3)),
    "variant": FeatureGroup(_extract_variant, (0.01,)),
}
