"""Predict footprints from a line: select models for each window, decode them, and blend."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from ..numeric.ragged import counts_to_offsets, get_local_indices
from ..numeric.types import FloatArray, IntArray
from .hmm import WINDOW_LENGTH, HMMBatch
from .line_features import ObservedLine, count_features, extract_features

# The first features of every model are the fields of LocalFootprints, then the paper's change
# of the footprint's orientation since the previous sample. The line's features follow.
RELATIVE_ANGLE = 5
ANGLE_DELTA = 6
FOOTPRINT_FEATURE_COUNT = 7

WINDOW_STRIDE = 8
CANDIDATE_COUNT = 2
# Of the softmax over log likelihoods. Consecutive samples are not independent, as the models
# assume, so at 1 a small edit would switch a window from one model to another.
TEMPERATURE = 10.0
ANGLE_CORRECTION = 0.5  # The fraction of the integrated angle's drift that each step removes.
_HANN_WINDOW = np.sin(np.pi * (np.arange(WINDOW_LENGTH, dtype=np.float32) + 0.5) / WINDOW_LENGTH)
_BLEND_WEIGHTS = _HANN_WINDOW[:, None] ** 2


@dataclass(frozen=True)
class LocalFootprints:
    """Affine placements of the footprint image relative to the line, one for each sample.

    The image has size 1 and its tip at -x. It is stretched by the symmetric matrix
    [[length, shear], [shear, breadth]], rotated by `relative_angle` radians from the tangent,
    and moved from the sample by the two offsets. Lengths are in widths.
    """

    lengths: FloatArray
    breadths: FloatArray
    shears: FloatArray
    forward_offsets: FloatArray
    left_offsets: FloatArray
    relative_angles: FloatArray

    @classmethod
    def from_diameters(cls, diameters: FloatArray) -> Self:
        """Return circles that are centered on the line."""
        zeros = np.zeros_like(diameters)
        return cls(diameters, diameters, zeros, zeros, zeros, zeros)

    def to_array(self) -> FloatArray:
        """Return the fields as a new array of shape (6, sample_count)."""
        return np.array([getattr(self, field.name) for field in fields(self)])

    def compute_widths(self) -> FloatArray:
        """Return each footprint's width across the line, as an ellipse."""
        normal_x = np.sin(self.relative_angles)
        normal_y = np.cos(self.relative_angles)
        stretched_x = self.lengths * normal_x + self.shears * normal_y
        stretched_y = self.shears * normal_x + self.breadths * normal_y
        return np.sqrt(stretched_x * stretched_x + stretched_y * stretched_y)


def get_window_indices(offsets: IntArray, stride: int) -> IntArray:
    """Return sample indices of windows that cover each stroke: (WINDOW_LENGTH, window_count)."""
    last_starts = np.diff(offsets) - WINDOW_LENGTH
    counts = np.ceil(last_starts / stride).astype(int) + 1
    starts = get_local_indices(counts_to_offsets(counts)) * stride
    starts = np.minimum(starts, np.repeat(last_starts, counts)) + np.repeat(offsets[:-1], counts)
    return starts + np.arange(WINDOW_LENGTH)[:, None]


def extract_windows(features: FloatArray, window_indices: IntArray) -> FloatArray:
    """Gather (feature_count, sample_count) into (WINDOW_LENGTH, feature_count, window_count)."""
    windows = np.empty((WINDOW_LENGTH, len(features), window_indices.shape[1]), features.dtype)
    for step_features, indices in zip(windows, window_indices, strict=True):
        # No index is out of range. "wrap" is the mode with the cheapest bounds check.
        features.take(indices, axis=1, out=step_features, mode="wrap")
    return windows


def decode_windows(
    models: HMMBatch, windows: FloatArray, candidate_count: int, temperature: float
) -> tuple[IntArray, FloatArray, IntArray]:
    """Select models for each window, weight them by the forward algorithm, and run Viterbi.

    Returns:
        Model indices and their weights, both of shape (candidate_count, window_count), and states
        of shape (WINDOW_LENGTH, candidate_count, window_count).
    """
    candidates = models.select_top_k(windows, candidate_count)
    log_likelihoods, states = models.decode_states(windows, candidates)
    logits = (log_likelihoods - log_likelihoods.max(axis=0)) / temperature
    weights = np.exp(np.maximum(logits, -20))
    return candidates, weights / weights.sum(axis=0), states


@dataclass(frozen=True)
class FootprintPredictor:
    """HMMs whose states emit a footprint that depends linearly on the line.

    Attributes:
        models: Over FOOTPRINT_FEATURE_COUNT footprint features, then the observed features.
        observed_groups: The feature groups that select the model and its states, "turn" first.
        context_groups: Further groups that only the regression reads.
        coefficients: Each model's regression of the footprint on the observed and context
            features, shape (model_count, line_feature_count, FOOTPRINT_FEATURE_COUNT). The
            footprint means of the model's states are the intercepts.
        feature_ranges: The minimum and maximum of those features in training, to which they are
            clamped so that the regression does not extrapolate: (2, line_feature_count).
        footprint_ranges: The same limits for the footprint's shape and offsets: (2, 5).
    """

    models: HMMBatch
    observed_groups: tuple[str, ...]
    context_groups: tuple[str, ...]
    coefficients: FloatArray
    feature_ranges: FloatArray | None = None
    footprint_ranges: FloatArray | None = None

    @classmethod
    def from_models(cls, models: HMMBatch, observed_groups: tuple[str, ...]) -> Self:
        """Return the paper's predictor, whose footprints are the means of the states."""
        shape = (len(models), count_features(observed_groups), FOOTPRINT_FEATURE_COUNT)
        return cls(models, observed_groups, (), np.zeros(shape))

    @cached_property
    def observed_models(self) -> HMMBatch:
        return self.models.select_features(
            range(FOOTPRINT_FEATURE_COUNT, self.models.means.shape[2])
        )

    def predict_footprints(
        self,
        line: ObservedLine,
        candidate_count: int = CANDIDATE_COUNT,
        temperature: float = TEMPERATURE,
    ) -> LocalFootprints:
        """Return the footprint at each sample of `line`."""
        window_indices = get_window_indices(line.centerline.offsets, WINDOW_STRIDE)
        values = self._predict_windows(line, window_indices, candidate_count, temperature)
        used_features, _, _ = self._regression_tables
        footprints = np.zeros((ANGLE_DELTA, line.centerline.offsets[-1]), np.float32)
        footprints[used_features[: len(values)]] = _blend_windows(values, window_indices)
        if self.footprint_ranges is not None:
            minima, maxima = self.footprint_ranges[..., None].astype(np.float32)
            footprints[:RELATIVE_ANGLE].clip(minima, maxima, out=footprints[:RELATIVE_ANGLE])
        return LocalFootprints(*footprints)

    def _predict_windows(
        self, line: ObservedLine, indices: IntArray, candidate_count: int, temperature: float
    ) -> FloatArray:
        """Return the used footprint features, shape (feature_count, *indices.shape)."""
        groups = self.observed_groups + self.context_groups
        windows = extract_windows(extract_features(line, groups, self.feature_ranges), indices)
        observed = windows[:, : count_features(self.observed_groups)]
        candidates, weights, states = decode_windows(
            self.observed_models, observed, candidate_count, temperature
        )

        used_features, intercept_table, coefficient_table = self._regression_tables
        state_ids = candidates[:, None] * self.models.state_count + states.swapaxes(0, 1)
        values = _blend_candidates(intercept_table, state_ids, weights)
        shapes = values[: np.searchsorted(used_features, RELATIVE_ANGLE)]
        best_models = candidates[weights.argmax(axis=0), np.arange(candidates.shape[1])]
        _flatten_repeated_windows(shapes, best_models, indices[0])
        coefficients = _blend_candidates(coefficient_table, candidates, weights)
        coefficients = coefficients.reshape(len(used_features), *windows.shape[1:])
        values += np.einsum("hfw,tfw->htw", coefficients, windows)
        if ANGLE_DELTA in used_features:
            _accumulate_angles(values[-2], values[-1] - windows[:, 0])
            return values[:-1]
        return values

    @cached_property
    def _regression_tables(self) -> tuple[IntArray, FloatArray, FloatArray]:
        """The footprint features that are not always 0, and their intercepts and coefficients.

        A filmed brush has no shear or offsets, and one fitted to outlines has no angles.
        """
        intercepts = self.models.means[..., :FOOTPRINT_FEATURE_COUNT]
        is_used = intercepts.any(axis=(0, 1)) | self.coefficients.any(axis=(0, 1))
        is_used[ANGLE_DELTA] = is_used[RELATIVE_ANGLE]
        return (
            np.flatnonzero(is_used),
            intercepts.reshape(-1, FOOTPRINT_FEATURE_COUNT).T[is_used].astype(np.float32, "C"),
            self.coefficients.T[is_used].astype(np.float32, "C").reshape(-1, len(self.models)),
        )


def _blend_candidates(table: FloatArray, indices: IntArray, weights: FloatArray) -> FloatArray:
    """Return the sum over candidates k of `table[:, indices[k]] * weights[k]`."""
    values = table.take(indices, axis=-1, mode="wrap")
    return np.einsum("fk...w,kw->f...w", values, weights)


def _flatten_repeated_windows(shapes: FloatArray, models: IntArray, starts: IntArray) -> None:
    """Average the shape in each window that repeats the previous window's model.

    Otherwise a long uniform line would repeat that model's profile every WINDOW_STRIDE samples.
    """
    is_repeated = np.append(False, (np.diff(models) == 0) & (np.diff(starts) == WINDOW_STRIDE))
    shapes += (shapes.mean(axis=1, keepdims=True) - shapes) * is_repeated.astype(np.float32)


def _accumulate_angles(relative_angles: FloatArray, increments: FloatArray) -> None:
    """Blend each step's angle with the previous angle plus its increment, in place.

    The footprint thus keeps its orientation on the paper while the line turns beneath it.
    """
    for step in range(1, WINDOW_LENGTH):
        drift = relative_angles[step - 1] + increments[step] - relative_angles[step]
        relative_angles[step] += (1 - ANGLE_CORRECTION) * drift


def _blend_windows(values: FloatArray, window_indices: IntArray) -> FloatArray:
    """Overlap-add (feature_count, WINDOW_LENGTH, window_count) to (feature_count, sample_count)."""
    sample_count = window_indices[-1, -1] + 1
    weighted = values * _BLEND_WEIGHTS
    rows = (*weighted, np.broadcast_to(_BLEND_WEIGHTS, window_indices.shape))
    sums = np.zeros((len(rows), sample_count), np.float32)
    for row, row_sums in zip(rows, sums, strict=True):
        np.add.at(row_sums, window_indices.ravel(), row.ravel())
    return sums[:-1] / sums[-1]
