"""Fit a blend of known poses to a sketch, so that what is drawn tells the pose of the rest."""

import numpy as np
from scipy.optimize import nnls

from ...geometry.polyline import to_complex
from ...numeric.types import ComplexArray, FloatArray, IntArray
from ..subject import Subject
from .deformation_graph import Deformation
from .node_targets import NodeTargets
from .template_registration import Registration

NEIGHBOR_POSE_COUNT = 4
GAUSS_NEWTON_ITERATION_COUNT = 2
FINITE_DIFFERENCE = 0.25  # In the distance between two poses. A wide step ignores local ripples.
LANDMARK_WEIGHT = 2e5  # The inverse variance of a node about its landmark's motion.
WEIGHT_DEVIATION = 0.4  # Of the prior on each blend weight.
MIN_NOISE = 0.004  # In diagonals.
CORRELATION_LENGTH = 0.2  # Errors of pose are alike along this much ink.


def fit_blend_weights(
    targets: NodeTargets, positions: ComplexArray, directions: ComplexArray
) -> FloatArray:
    """Return the weights for which `positions + weights @ directions` best meets `targets`.

    This is non-negative ridge regression up to a similarity transform. The weights add up to at
    most 1, so that the result lies between known poses.

    Args:
        positions: Shape (node_count,).
        directions: The displacement to each other pose, shape (pose_count, node_count).
    """
    row_scales = np.sqrt(targets.lengths / CORRELATION_LENGTH)
    basis, _ = np.linalg.qr(np.column_stack([row_scales, row_scales * positions]))
    columns = (np.vstack([targets.positions - positions, directions]) * row_scales).T
    columns = columns - basis @ (basis.conj().T @ columns)
    columns = np.vstack([columns.real, columns.imag])
    residuals = columns[:, 0]
    matrix = columns[:, 1:]
    weights = np.zeros(len(directions))
    # The noise is what the blend leaves unexplained, so it is estimated along with the weights.
    for _ in range(3):
        squared_error = np.sum((residuals - matrix @ weights) ** 2)
        variance = squared_error / (2 * row_scales @ row_scales + 1e-12)
        ridge = np.sqrt(variance + MIN_NOISE**2) / WEIGHT_DEVIATION * np.eye(len(weights))
        weights, _ = nnls(np.vstack([matrix, ridge]), np.append(residuals, np.zeros(len(weights))))
    return weights / max(weights.sum(), 1)


def generate_pose(subject: Subject, drawing_index: int, registration: Registration) -> Deformation:
    """Fit the MTRNN's Cs(0) to the sketch, and return the pose that the network then generates.

    Cs(0) starts at that of the registered drawing, and moves by the Gauss-Newton method among
    those of the most similar drawings. The generated landmarks drive the drawing's graph.

    Args:
        drawing_index: The drawing of `subject` that is the template of `registration`.
    """
    graph = registration.template.graph
    nodes = graph.nodes.positions
    start = subject.initial_states[drawing_index]
    is_landmark = subject.generated_sequences[drawing_index, :, 2] > 0
    if not is_landmark.any() or len(subject.drawings) < 2:
        return graph.rest
    state_directions = subject.initial_states[_find_similar_poses(subject, drawing_index)] - start

    def generate_landmarks(weights: FloatArray) -> ComplexArray:
        states = (start + weights @ state_directions).astype(np.float32)
        return to_complex(subject.network.generate_sequences(states)[is_landmark]).T

    weights = np.zeros(len(state_directions))
    [rest_landmarks] = generate_landmarks(weights[None])
    stroke_indices = np.full(len(is_landmark), -1)
    if subject.landmark_strokes.size:
        stroke_indices = subject.landmark_strokes[drawing_index]
    node_indices = graph.find_nodes(rest_landmarks, stroke_indices[is_landmark])
    node_weights = LANDMARK_WEIGHT * np.bincount(node_indices, minlength=len(nodes)).clip(max=1)

    def generate_deformations(weights: FloatArray) -> list[Deformation]:
        targets = np.tile(nodes, (len(weights), 1))
        targets[:, node_indices] += generate_landmarks(weights) - rest_landmarks
        return graph.solve_deformations(targets, node_weights)

    steps = FINITE_DIFFERENCE * np.eye(len(weights) + 1, len(weights), -1)
    for _ in range(GAUSS_NEWTON_ITERATION_COUNT):
        poses = np.array([pose.positions for pose in generate_deformations(weights + steps)])
        jacobian = (poses[1:] - poses[0]) / FINITE_DIFFERENCE
        weights = fit_blend_weights(registration.targets, poses[0] - weights @ jacobian, jacobian)
    return generate_deformations(weights[None])[0]


def _find_similar_poses(subject: Subject, drawing_index: int) -> IntArray:
    """Return the indices of the other drawings whose generated sequences are nearest."""
    sequences = subject.generated_sequences[: len(subject.drawings)]
    points = to_complex(sequences[:, sequences[drawing_index, :, 2] > 0])
    distances = (points - points[drawing_index]).std(axis=1)
    order = np.argsort(distances)
    return order[order != drawing_index][:NEIGHBOR_POSE_COUNT]
