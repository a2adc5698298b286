"""Train a footprint predictor: Baum-Welch for each window, clustering, and re-estimation."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from scipy.special import logsumexp

from ..ink.footprint_prediction import (
    CANDIDATE_COUNT,
    FOOTPRINT_FEATURE_COUNT,
    RELATIVE_ANGLE,
    TEMPERATURE,
    FootprintPredictor,
    decode_windows,
    extract_windows,
    get_window_indices,
)
from ..ink.hmm import HMMBatch
from ..ink.line_features import FEATURE_GROUPS, extract_features
from ..numeric.blas import multiply_matrices
from ..numeric.interpolation import wrap_angles
from ..numeric.types import FloatArray, IntArray
from ..progress import ProgressCallback, ignore_progress
from .training_samples import TrainingSamples

STATE_COUNT = 5
BAUM_WELCH_ITERATION_COUNT = 5
REESTIMATION_ITERATION_COUNT = 2
ANGLE_SIGMA = 0.3  # The paper's sigma for the first orientations of two models, in radians.
RETAINED_FRACTION = 0.3  # The paper keeps 400 of 1,314 models.
MAX_WINDOW_COUNT = 150_000
FOOTPRINT_PERCENTILES = (0.05, 99.8)  # Of the training data. Predictions stay between them.
MIN_LOG_PROBABILITY = -340  # The product of two such probabilities does not underflow.

# Ten samples do not determine a variance, so standard deviations have these floors. They are in
# the order of the footprint features.
FOOTPRINT_SCALES = (0.24, 0.18, 0.18, 0.12, 0.12, 0.36, 0.24)

# Ridge penalties, as the number of training samples that they are worth:
MEAN_PRIOR_WEIGHT = 2.0
GLOBAL_PENALTY = 3.0
INTERCEPT_PENALTY = 5.0
COEFFICIENT_PENALTY = 20.0

# hmmlearn warns, for every window, that the model has more parameters than samples.
logging.getLogger("hmmlearn").setLevel(logging.ERROR)


@dataclass(frozen=True)
class PredictorConfiguration:
    """The feature groups of a FootprintPredictor, and the limits on its model count."""

    observed_groups: tuple[str, ...]
    context_groups: tuple[str, ...]
    max_model_count: int
    min_windows_per_model: int = 8


def train_predictor(
    datasets: list[TrainingSamples],
    configuration: PredictorConfiguration,
    rng: np.random.Generator,
    progress: ProgressCallback = ignore_progress,
) -> FootprintPredictor:
    """Learn to predict the footprints of `datasets` from their lines."""
    observed_groups = configuration.observed_groups
    groups = observed_groups + configuration.context_groups
    windows = np.concatenate([extract_training_windows(each, groups) for each in datasets], axis=2)
    windows = windows[..., rng.permutation(windows.shape[2])[:MAX_WINDOW_COUNT]]
    min_deviations = get_feature_scales(observed_groups)
    emitted = windows[:, : len(min_deviations)]

    model_count = int(np.ceil(windows.shape[2] / configuration.min_windows_per_model))
    model_count = min(model_count, configuration.max_model_count)
    initial = emitted[..., : int(model_count / RETAINED_FRACTION)].astype(float)
    models = fit_window_models(initial, min_deviations, lambda fraction: progress(0.7 * fraction))
    medoids = select_medoids(compute_log_similarities(models, initial), model_count)
    models = models.select_models(medoids)
    progress(0.8)
    for _ in range(REESTIMATION_ITERATION_COUNT):
        models = _reestimate_emissions(models, emitted, min_deviations)
    progress(0.9)
    return _fit_regressions(models, windows, configuration)


def get_feature_scales(groups: tuple[str, ...]) -> FloatArray:
    """Return the scales of the footprint's features, followed by those of `groups`."""
    return np.concatenate([FOOTPRINT_SCALES, *(FEATURE_GROUPS[name].scales for name in groups)])


def extract_training_windows(samples: TrainingSamples, groups: tuple[str, ...]) -> FloatArray:
    """Return every window of footprint and line features: (step, feature, window)."""
    features = np.concatenate(
        [samples.extract_footprint_features(), extract_features(samples.line, groups)],
        dtype=np.float32,
    )
    return extract_windows(features, get_window_indices(samples.line.centerline.offsets, 1))


def fit_window_models(
    windows: FloatArray, min_deviations: FloatArray, progress: ProgressCallback = ignore_progress
) -> HMMBatch:
    """Fit one model to each window with the Baum-Welch algorithm.

    Args:
        windows: Shape (step_count, feature_count, window_count).
        min_deviations: The floor of each feature's standard deviation, shape (feature_count,).
        progress: Receives the completed fraction.
    """
    models = []
    for index, window in enumerate(windows.transpose(2, 0, 1) / min_deviations):
        models.append(_run_baum_welch(window))
        progress(index / windows.shape[2])
    means = np.array([model.means_ for model in models])
    variances = np.array([model.covars_.diagonal(axis1=1, axis2=2) for model in models])
    return HMMBatch(
        means * min_deviations,
        variances.clip(1) * min_deviations**2,
        np.array([model.transmat_.diagonal() for model in models]),
    )


def _run_baum_welch(window: FloatArray) -> GaussianHMM:
    even_segments = window.reshape(STATE_COUNT, -1, window.shape[1])
    # The priors give a mean and an outgoing transition to a state that receives no samples.
    model = GaussianHMM(
        STATE_COUNT,
        n_iter=BAUM_WELCH_ITERATION_COUNT,
        tol=-np.inf,
        init_params="",
        params="tmc",
        transmat_prior=1.5,
        means_prior=even_segments.mean(axis=1),
        means_weight=1e-3,
        covars_prior=2.0,
        covars_weight=1.5,
        # Faster than "log", and a window never underflows under a model that starts from it.
        implementation="scaling",
    )
    model.startprob_ = np.eye(STATE_COUNT)[0]
    model.transmat_ = (np.eye(STATE_COUNT) + np.eye(STATE_COUNT, k=1)) / 2
    model.transmat_[-1, -1] = 1
    model.means_ = even_segments.mean(axis=1)
    model.covars_ = even_segments.var(axis=1) + 1
    return model.fit(window)


def compute_log_similarities(models: HMMBatch, windows: FloatArray) -> FloatArray:
    """Return the paper's log s = -(φi - φj)² / (2 ANGLE_SIGMA²) + log Σ Pi(o) Pj(o).

    φ is a model's first orientation, and the sum runs over `windows`. The result has shape
    (model_count, model_count).
    """
    # As in the paper, the probabilities depend on the orientation only through its changes.
    features = [index for index in range(windows.shape[1]) if index != RELATIVE_ANGLE]
    log_likelihoods = models.select_features(features).compute_log_likelihoods(
        windows[:, features], models.get_all_model_indices(windows)
    )
    maxima = log_likelihoods.max(axis=1, keepdims=True)
    scaled = np.exp((log_likelihoods - maxima).clip(MIN_LOG_PROBABILITY))
    log_overlaps = np.log(multiply_matrices(scaled, scaled.T)) + maxima + maxima.T
    angles = models.means[:, 0, RELATIVE_ANGLE]
    return log_overlaps - wrap_angles(angles[:, None] - angles) ** 2 / (2 * ANGLE_SIGMA**2)


def select_medoids(log_similarities: FloatArray, count: int) -> IntArray:
    """Form `count` clusters by complete linkage, and return each one's most typical member."""
    if count >= len(log_similarities):
        return np.arange(len(log_similarities))
    distances = squareform(log_similarities.max() - log_similarities, checks=False)
    cluster_ids = cut_tree(linkage(distances, "complete"), count)[:, 0]
    medoids = []
    for cluster_id in range(count):
        members = np.flatnonzero(cluster_ids == cluster_id)
        within_cluster = log_similarities[np.ix_(members, members)]
        np.fill_diagonal(within_cluster, -np.inf)
        medoids.append(members[logsumexp(within_cluster, axis=1).argmax()])
    return np.array(medoids)


def _reestimate_emissions(
    models: HMMBatch, windows: FloatArray, min_deviations: FloatArray
) -> HMMBatch:
    """Run one iteration of Viterbi training, so that a medoid represents all of its windows."""
    candidates = models.select_top_k(windows, 1)
    _, states = models.decode_states(windows, candidates)
    state_ids = (candidates * STATE_COUNT + states).ravel()

    def compute_state_sums(values: FloatArray) -> FloatArray:
        state_count = len(models) * STATE_COUNT
        sums = [np.bincount(state_ids, each.ravel(), state_count) for each in values.swapaxes(0, 1)]
        return np.array(sums, float).T.reshape(len(models), STATE_COUNT, -1)

    counts = compute_state_sums(np.ones_like(windows[:, :1])) + MEAN_PRIOR_WEIGHT
    means = (compute_state_sums(windows) + MEAN_PRIOR_WEIGHT * models.means) / counts
    squares = (compute_state_sums(windows**2) + MEAN_PRIOR_WEIGHT * models.means**2) / counts
    return replace(models, means=means, variances=np.maximum(squares - means**2, min_deviations**2))


def _fit_regressions(
    models: HMMBatch, windows: FloatArray, configuration: PredictorConfiguration
) -> FootprintPredictor:
    """Fit each model's footprints to the windows for which prediction would select it.

    Each model gets a ridge regression on the residuals of one global regression. A model with
    few windows therefore falls back to the global one, and similar models agree.
    """
    scales = get_feature_scales(configuration.observed_groups + configuration.context_groups)
    scales = scales[FOOTPRINT_FEATURE_COUNT:]
    observed_features = range(FOOTPRINT_FEATURE_COUNT, models.means.shape[2])
    candidates, weights, states = decode_windows(
        models.select_features(observed_features),
        windows[:, observed_features],
        CANDIDATE_COUNT,
        TEMPERATURE,
    )
    samples = windows.transpose(2, 0, 1)  # (window, step, feature)
    targets = samples[..., :FOOTPRINT_FEATURE_COUNT]
    inputs = samples[..., FOOTPRINT_FEATURE_COUNT:] / scales.astype(np.float32)
    global_intercepts, global_coefficients = _solve_ridge_regression(
        inputs, np.ones_like(inputs[..., :1]), targets, np.ones(len(inputs)), 0, GLOBAL_PENALTY
    )
    residuals = targets - global_intercepts - inputs @ global_coefficients

    means = models.means.copy()
    means[..., :FOOTPRINT_FEATURE_COUNT] = global_intercepts
    coefficients = np.tile(global_coefficients, (len(models), 1, 1))
    for model_index in np.unique(candidates):
        ranks, indices = np.nonzero(candidates == model_index)
        state_indicators = np.eye(STATE_COUNT)[states[:, ranks, indices].T]
        local_intercepts, local_coefficients = _solve_ridge_regression(
            inputs[indices],
            state_indicators,
            residuals[indices],
            weights[ranks, indices],
            INTERCEPT_PENALTY,
            COEFFICIENT_PENALTY,
        )
        means[model_index, :, :FOOTPRINT_FEATURE_COUNT] += local_intercepts
        coefficients[model_index] += local_coefficients
    return FootprintPredictor(
        replace(models, means=means),
        configuration.observed_groups,
        configuration.context_groups,
        coefficients / scales[:, None],
        np.array([inputs.min(axis=(0, 1)), inputs.max(axis=(0, 1))]) * scales,
        np.percentile(targets[..., :RELATIVE_ANGLE], FOOTPRINT_PERCENTILES, axis=(0, 1)),
    )


def _solve_ridge_regression(
    inputs: FloatArray,
    indicators: FloatArray,
    targets: FloatArray,
    weights: FloatArray,
    intercept_penalty: float,
    coefficient_penalty: float,
) -> tuple[FloatArray, FloatArray]:
    """Fit `targets` by `indicators @ intercepts + inputs @ coefficients`, and return those two.

    The first three arguments have shape (window_count, step_count, ...), and `weights` has one
    value for each window.
    """
    input_means = np.average(inputs.mean(axis=1), axis=0, weights=weights)
    design = np.concatenate([indicators, inputs - input_means], axis=2)
    weighted = (design * weights[:, None, None]).reshape(-1, design.shape[2]).T
    intercept_count = indicators.shape[2]
    penalties = np.full(design.shape[2], coefficient_penalty)
    penalties[:intercept_count] = intercept_penalty
    solution = np.linalg.solve(
        multiply_matrices(weighted, design.reshape(-1, design.shape[2])) + np.diag(penalties),
        multiply_matrices(weighted, targets.reshape(-1, targets.shape[2]).astype(float)),
    )
    coefficients = solution[intercept_count:]
    return solution[:intercept_count] - input_means @ coefficients, coefficients
