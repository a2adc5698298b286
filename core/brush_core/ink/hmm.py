"""Batched forward and Viterbi algorithms for left-to-right Gaussian hidden Markov models.

Windows have shape (step_count, feature_count, window_count). With the windows on the last axis,
each step of either algorithm is a few long vector operations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ..numeric.blas import multiply_matrices
from ..numeric.types import FloatArray, IntArray

WINDOW_LENGTH = 10  # The samples that one model covers.
LOG_ZERO = -1e30  # Finite, so that it can be subtracted from itself.
MIN_LOG_RATIO = -40  # Smaller terms do not change a sum, and denormal numbers are slow.
PAIR_BATCH_SIZE = 8000  # (window, model) pairs whose arrays fit in the processor's cache.
RANKING_BATCH_SIZE = 200_000  # The same, for the scores of `select_top_k`.
POOLED_STEP_COUNT = 5


@dataclass(frozen=True)
class HMMBatch:
    """Models that start in state 0, and at each step stay in their state or enter the next.

    Attributes:
        means: Emission means, shape (model_count, state_count, feature_count).
        variances: Diagonal emission covariances, with the shape of `means`.
        self_transition_probabilities: Shape (model_count, state_count); 1 in the last state.
    """

    means: FloatArray
    variances: FloatArray
    self_transition_probabilities: FloatArray

    def __len__(self) -> int:
        return len(self.means)

    @property
    def state_count(self) -> int:
        return self.means.shape[1]

    def select_models(self, indices: IntArray) -> Self:
        return type(self)(
            self.means[indices],
            self.variances[indices],
            self.self_transition_probabilities[indices],
        )

    def select_features(self, indices: Sequence[int]) -> Self:
        """Return the models' marginals over the given features."""
        return type(self)(
            self.means[..., indices],
            self.variances[..., indices],
            self.self_transition_probabilities,
        )

    def get_all_model_indices(self, windows: FloatArray) -> IntArray:
        """Return every model as a candidate for each window: (model_count, window_count)."""
        return np.broadcast_to(np.arange(len(self))[:, None], (len(self), windows.shape[-1]))

    def select_top_k(self, windows: FloatArray, count: int) -> IntArray:
        """Return the `count` best models of each window by an approximate log likelihood.

        The approximation is quadratic in the features, so one matrix product scores all models.

        Returns:
            Model indices, shape (min(count, model_count), window_count).
        """
        if count >= len(self):
            return self.get_all_model_indices(windows)
        pooled = windows[POOLED_STEP_COUNT // 2 :: POOLED_STEP_COUNT, 1:]
        terms = _compute_quadratic_terms(np.concatenate([windows[:, 0], *pooled])).T
        weights = self._ranking_weights.astype(windows.dtype)
        candidates = np.empty((count, len(terms)), np.intp)
        for batch in _iterate_batches(len(terms), RANKING_BATCH_SIZE // len(self)):
            scores = multiply_matrices(terms[batch], weights)
            row_starts = np.arange(len(scores)) * len(self)
            for rank in range(count):
                candidates[rank, batch] = scores.argmax(axis=1)
                scores.put(row_starts + candidates[rank, batch], LOG_ZERO)
        return candidates

    def compute_log_likelihoods(self, windows: FloatArray, candidates: IntArray) -> FloatArray:
        """Score each window under each of its candidates with the forward algorithm.

        Args:
            windows: Observations.
            candidates: Model indices, shape (candidate_count, window_count).

        Returns:
            Log likelihoods, with the shape of `candidates`.
        """
        log_likelihoods = np.empty(candidates.shape, windows.dtype)
        for batch, trellis in self._iterate_trellises(windows, candidates):
            log_likelihoods[:, batch] = trellis.compute_log_likelihoods()
        return log_likelihoods

    def decode_states(
        self, windows: FloatArray, candidates: IntArray
    ) -> tuple[FloatArray, IntArray]:
        """Run both the forward and the Viterbi algorithm, which share one trellis.

        Returns:
            The log likelihoods of `compute_log_likelihoods`, and the most likely states with
            shape (step_count, candidate_count, window_count).
        """
        log_likelihoods = np.empty(candidates.shape, windows.dtype)
        states = np.empty((len(windows), *candidates.shape), np.int8)
        for batch, trellis in self._iterate_trellises(windows, candidates):
            log_likelihoods[:, batch] = trellis.compute_log_likelihoods()
            states[..., batch] = trellis.backtrack_states()
        return log_likelihoods, states

    def _iterate_trellises(
        self, windows: FloatArray, candidates: IntArray
    ) -> Iterator[tuple[slice, "_Trellis"]]:
        table = self._parameter_table.astype(windows.dtype)
        for batch in _iterate_batches(windows.shape[-1], PAIR_BATCH_SIZE // len(candidates)):
            parameters = table.take(candidates[:, batch], axis=2, mode="wrap")
            terms = _compute_quadratic_terms(windows[..., batch])
            step_scores = np.empty((len(terms), *parameters[:, 0].shape), windows.dtype)
            # einsum is several times faster if both operands sum over their second-last axis.
            for rank in range(len(candidates)):
                coefficients = parameters[:, 1:, rank]
                np.einsum("tfw,sfw->tsw", terms, coefficients, out=step_scores[:, :, rank])
            yield batch, _Trellis(step_scores, parameters[:, 0])

    @cached_property
    def _parameter_table(self) -> FloatArray:
        """Each state's final score, then the coefficients of x², x and 1 in its step score.

        A path that ends in state s has advanced once from each earlier state, and has stayed in
        each state once less than it has emitted there. So a step scores its emission and a stay,
        and the final score corrects the sum. The recursions then need no transition terms.

        The shape is (state_count, 2 + 2 * feature_count, model_count).
        """
        stay = self.self_transition_probabilities.T
        with np.errstate(divide="ignore"):
            log_stays = np.log(stay).clip(MIN_LOG_RATIO)
            log_advances = np.log(1 - stay).clip(LOG_ZERO)
        final_scores = -np.cumsum(log_stays, axis=0)
        final_scores[1:] += np.cumsum(log_advances[:-1], axis=0)
        means = self.means.T
        variances = self.variances.T
        constants = -0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=0)
        constants += log_stays
        rows = [final_scores[None], -0.5 / variances, means / variances, constants[None]]
        return np.ascontiguousarray(np.concatenate(rows).swapaxes(0, 1))

    @cached_property
    def _ranking_weights(self) -> FloatArray:
        """Coefficients of x², x and 1 in the log likelihood, if each step were one Gaussian.

        The features after the first change slowly, so one step represents POOLED_STEP_COUNT.
        """
        stay = self.self_transition_probabilities
        occupancy = np.zeros((WINDOW_LENGTH, *stay.shape))
        occupancy[0, :, 0] = 1
        for step in range(1, WINDOW_LENGTH):
            occupancy[step] = occupancy[step - 1] * stay
            occupancy[step, :, 1:] += (occupancy[step - 1] * (1 - stay))[:, :-1]
        means = np.einsum("tms,msf->tfm", occupancy, self.means)
        second_moments = np.einsum("tms,msf->tfm", occupancy, self.variances + self.means**2)
        variances = second_moments - means**2
        pool_starts = range(0, WINDOW_LENGTH, POOLED_STEP_COUNT)
        rows = []
        for coefficients in (-0.5 / variances, means / variances):
            rows.append(coefficients[:, 0])
            rows.extend(np.add.reduceat(coefficients[:, 1:], pool_starts))
        constants = -0.5 * (means**2 / variances + np.log(variances)).sum(axis=(0, 1))
        return np.vstack([*rows, constants])


class _Trellis:
    """The best paths of each candidate and window, which are the last two axes of each array."""

    def __init__(self, step_scores: FloatArray, final_scores: FloatArray) -> None:
        """Run the Viterbi recursion.

        Args:
            step_scores: Shape (step_count, state_count, ...). It is overwritten.
            final_scores: Added to a path that ends in a state, shape (state_count, ...).
        """
        scores = step_scores
        scores[0, 1:] = LOG_ZERO
        for previous, current in pairwise(scores):
            current[0] += previous[0]
            current[1:] += np.maximum(previous[:-1], previous[1:])
        self._path_scores = scores[-1] + final_scores
        self._best_scores = self._path_scores.max(axis=0)
        # By how much advancing into each state but the first beats staying, at each later step.
        self._advance_margins = scores[:-1, :-1] - scores[:-1, 1:]

    def compute_log_likelihoods(self) -> FloatArray:
        """Run the forward algorithm.

        Its variables are divided by the probability of the best path to the same cell. They are
        then between 1 and the number of paths, so they need no logarithms.
        """
        advance_ratios = self._advance_margins.clip(MIN_LOG_RATIO, -MIN_LOG_RATIO)
        np.exp(advance_ratios, out=advance_ratios)
        alpha = np.ones_like(self._path_scores)
        for ratios, divisors in zip(advance_ratios, advance_ratios.clip(1, np.inf), strict=True):
            ratios *= alpha[:-1]
            ratios += alpha[1:]
            np.divide(ratios, divisors, out=alpha[1:])
        alpha *= np.exp((self._path_scores - self._best_scores).clip(MIN_LOG_RATIO, 0))
        return self._best_scores + np.log(alpha.sum(axis=0))

    def backtrack_states(self) -> IntArray:
        """Return the states of the best path, shape (step_count, ...)."""
        has_stayed = self._advance_margins <= 0
        # Whether the path is in a later state than each state but the last.
        is_beyond = np.empty((len(has_stayed) + 1, *has_stayed.shape[1:]), bool)
        is_beyond[-1] = self._path_scores[:-1] < self._best_scores
        for earlier, later in pairwise(is_beyond[-1]):
            later &= earlier
        for step in reversed(range(len(has_stayed))):
            np.logical_and(is_beyond[step + 1], has_stayed[step], out=is_beyond[step])
            is_beyond[step, :-1] |= is_beyond[step + 1, 1:]
        return is_beyond.view(np.int8).sum(axis=1, dtype=np.int8)


def _compute_quadratic_terms(features: FloatArray) -> FloatArray:
    """Return x², x and 1 along the second-last axis, which is that of the features."""
    return np.concatenate([features * features, features, np.ones_like(features[..., :1, :])], -2)


def _iterate_batches(count: int, batch_size: int) -> Iterator[slice]:
    batch_size = max(batch_size, 1)
    return (slice(start, start + batch_size) for start in range(0, count, batch_size))
