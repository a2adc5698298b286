import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from hypothesis import given
from hypothesis import strategies as st

from brush_core.ink.footprint_prediction import RELATIVE_ANGLE, decode_windows
from brush_core.ink.hmm import HMMBatch
from brush_core.learning import hmm_training


def create_random_models(rng, model_count, feature_count):
    stay_probabilities = rng.uniform(0.1, 0.9, (model_count, 5))
    stay_probabilities[:, -1] = 1
    shape = (model_count, 5, feature_count)
    return HMMBatch(rng.normal(size=shape), rng.uniform(0.05, 1, shape), stay_probabilities)


def convert_to_hmmlearn(models, index):
    stay_probabilities = models.self_transition_probabilities[index]
    model = GaussianHMM(5)
    model.startprob_ = np.eye(5)[0]
    model.transmat_ = np.diag(stay_probabilities) + np.diag(1 - stay_probabilities[:-1], 1)
    model.means_ = models.means[index]
    model.covars_ = models.variances[index]
    return model


@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([0.5, 20]))
def test_forward_and_viterbi_agree_with_hmmlearn(seed, feature_count, deviation):
    rng = np.random.default_rng(seed)
    models = create_random_models(rng, 3, feature_count)
    windows = rng.normal(0, deviation, (10, feature_count, 2))
    candidates = models.get_all_model_indices(windows)
    log_likelihoods, states = models.decode_states(windows, candidates)
    assert np.array_equal(models.compute_log_likelihoods(windows, candidates), log_likelihoods)
    for model_index, window_index in np.ndindex(candidates.shape):
        reference = convert_to_hmmlearn(models, model_index)
        window = windows[..., window_index]
        assert log_likelihoods[model_index, window_index] == pytest.approx(reference.score(window))
        assert np.array_equal(states[:, model_index, window_index], reference.predict(window))


@pytest.mark.parametrize("stay_probability", [0, 1])
def test_certain_transitions_agree_with_hmmlearn(stay_probability):
    rng = np.random.default_rng(0)
    models = create_random_models(rng, 1, 1)
    models.self_transition_probabilities[0, 1] = stay_probability
    windows = rng.normal(0, 0.5, (10, 1, 1))
    log_likelihoods, states = models.decode_states(windows, models.get_all_model_indices(windows))
    reference = convert_to_hmmlearn(models, 0)
    assert log_likelihoods.item() == pytest.approx(reference.score(windows[..., 0]))
    assert np.array_equal(states.ravel(), reference.predict(windows[..., 0]))


def test_each_model_has_the_largest_weight_on_its_training_window():
    windows = np.random.default_rng(0).normal(size=(5, 1, 30)).repeat(2, axis=0)
    models = hmm_training.fit_window_models(windows, np.array([0.1]))
    candidates, weights, _ = decode_windows(models, windows, 4, 1.0)
    assert candidates[weights.argmax(axis=0), range(30)].tolist() == list(range(30))
    assert weights.sum(axis=0) == pytest.approx(1)
    assert models.variances.min() >= 0.01


def test_similarity_follows_the_papers_formula():
    rng = np.random.default_rng(1)
    models = create_random_models(rng, 3, 8)
    windows = rng.normal(size=(10, 8, 6))
    features = np.delete(np.arange(8), RELATIVE_ANGLE)
    probabilities = np.empty((2, 6))
    for model_index, window_index in np.ndindex(probabilities.shape):
        reference = convert_to_hmmlearn(models.select_features(features), model_index)
        window = windows[:, features, window_index]
        probabilities[model_index, window_index] = np.exp(reference.score(window))
    first_angles = models.means[:, 0, RELATIVE_ANGLE]
    difference = np.angle(np.exp(1j * (first_angles[0] - first_angles[1])))
    expected = np.exp(-(difference**2) / (2 * 0.3**2)) * np.dot(*probabilities)
    log_similarities = hmm_training.compute_log_similarities(models, windows)
    assert log_similarities[0, 1] == pytest.approx(np.log(expected))


def test_medoid_is_the_most_typical_member_of_its_cluster():
    positions = np.array([0, 1, 2.2, 10, 11, 12.2])
    log_similarities = -np.abs(positions[:, None] - positions)
    assert sorted(hmm_training.select_medoids(log_similarities, 2)) == [1, 4]
