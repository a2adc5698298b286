"""Generate whole figures over a sketch: fit each candidate's Cs(0), then warp what it draws."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.polyline import from_complex, to_complex
from ..numeric.types import BoolArray, ComplexArray, FloatArray, IntArray
from .candidate_selection import DESIGN_FIT_ERRORS, Candidates
from .mtrnn import ForwardPass, Network
from .normalized_sketch import NormalizedSketch
from .primitives import StepKind
from .registration import KernelWarp, TemplateBatch, WeightedTargets
from .retrieval import get_template_index
from .subject import Subject

# The weight of the predicted remainder, beside the sketch. More lowers the Chamfer distance a
# little further, but turns lines into scribbles. A design that fits well keeps its proportions.
PREDICTION_WEIGHT = 0.8
DESIGN_PREDICTION_WEIGHTS = (0.03, 0.55)  # At each of DESIGN_FIT_ERRORS.
WARP_ITERATION_COUNT = 2
STATE_STEP = 0.03  # The RMS change of Cs(0).
MIN_CORNER_SHARPNESS = 0.9  # By how many radians an unlabeled corner turns more than a neighbor.


@dataclass(frozen=True)
class GeneratedFigure:
    """The network's whole figure, laid over the sketch. Each array has one element for each step.

    Attributes:
        points: In the sketch's frame.
        rest_points: The same points as the network generated them, in diagonals.
        step_kinds: The StepKind of each.
        part_mask: The steps that the sketch was matched with.
    """

    points: ComplexArray
    rest_points: ComplexArray
    step_kinds: IntArray
    part_mask: BoolArray


def generate_figures(
    subject: Subject,
    candidates: Candidates,
    sketch: NormalizedSketch,
    fit_initial_states: bool = True,
) -> list[GeneratedFigure]:
    """Return one figure for each candidate.

    Args:
        subject: Its network generates the figures.
        candidates: Their learned Cs(0) are the starting points, and their remainders are
            moved toward their prediction.
        sketch: What the matched parts are moved toward.
        fit_initial_states: If False, each Cs(0) stays as learned, which measures the fit's gain.
    """
    network = subject.network
    templates = candidates.templates
    steps = np.arange(network.configuration.step_count)
    sample_steps = get_template_index(subject).sample_steps[candidates.template_indices]
    # Interpolates steps at samples, shape (template_count, sample_count, step_count).
    sampler = (1 - np.abs(sample_steps[..., None] - steps).astype(np.float32)).clip(0)
    transforms = _solve_affine_transforms(templates)
    linear_maps = templates.scales.swapaxes(1, 2) * transforms[:, :2]
    is_design = candidates.template_indices < subject.design_count
    design_weights = np.interp(candidates.fit_errors, DESIGN_FIT_ERRORS, DESIGN_PREDICTION_WEIGHTS)
    prediction_weights = np.where(is_design, design_weights, PREDICTION_WEIGHT)

    def compute_targets(templates: TemplateBatch) -> WeightedTargets:
        correspondences = templates.find_correspondences(sketch)
        masks = correspondences.remainder_masks
        predicted = candidates.prediction.compute_targets(
            templates.points, masks, prediction_weights
        )
        return correspondences.targets + predicted

    # Each run has a batch of one, as BLAS multiplies single rows faster than a few at once.
    states = subject.initial_states[candidates.template_indices, None]
    forward_pass = network.run_forward(states)
    sequences = _get_sequences(forward_pass)
    step_kinds = _get_step_kinds(subject, candidates.template_indices, sequences)
    targets = compute_targets(templates)
    if fit_initial_states:
        sequences = _fit_initial_states(
            network, states, forward_pass, targets, sampler, linear_maps
        )

    affine_steps = sequences[..., :2] @ linear_maps + transforms[:, 2:]
    affine_points = to_complex(sampler @ affine_steps)
    warp = KernelWarp(templates)
    for iteration in range(WARP_ITERATION_COUNT):
        if iteration > 0:
            targets = compute_targets(templates)
        displacements = targets.weights * (templates.points - affine_points) + targets.offsets
        coefficients = warp.solve_coefficients(targets.weights, displacements)
        templates = replace(
            templates, points=affine_points + warp.compute_displacements(coefficients)
        )
    rest_steps = to_complex(sequences[..., :2] * templates.scales)
    points = to_complex(affine_steps) + warp.compute_displacements(coefficients, rest_steps)
    return [
        GeneratedFigure(
            points[row],
            to_complex(sequences[row]),
            step_kinds[row],
            np.interp(steps, sample_steps[row], templates.part_masks[row]) > 0.5,
        )
        for row in range(len(points))
    ]


def _fit_initial_states(
    network: Network,
    states: FloatArray,
    forward_pass: ForwardPass,
    targets: WeightedTargets,
    sampler: FloatArray,
    linear_maps: FloatArray,
) -> FloatArray:
    """Take one normalized gradient step on each Cs(0), and keep it if the loss falls.

    Args:
        network: The generator.
        states: Cs(0), shape (template_count, 1, slow_unit_count).
        forward_pass: The run from `states`.
        targets: Of the samples. The loss is their weighted squared distance.
        sampler: From steps to samples, shape (template_count, sample_count, step_count).
        linear_maps: From the network's x and y to the sketch's, shape (template_count, 2, 2).

    Returns:
        The sequences of the resulting states, shape (template_count, step_count, 3).
    """
    descent = sampler.swapaxes(1, 2) @ from_complex(targets.offsets) @ linear_maps.swapaxes(1, 2)
    sequence_descent = np.zeros_like(forward_pass.sequences)
    sequence_descent[:, :, 0, :2] = descent.swapaxes(0, 1)
    potential_descent = network.backpropagate(forward_pass, sequence_descent)
    direction = network.get_initial_state_gradient(potential_descent)
    direction /= np.sqrt((direction**2).mean(-1, keepdims=True)) + 1e-12

    sequences = _get_sequences(forward_pass)
    fitted = _get_sequences(network.run_forward(states + STATE_STEP * direction))
    moves = to_complex(sampler @ (fitted - sequences)[..., :2] @ linear_maps)
    loss_changes = targets.weights * np.abs(moves) ** 2 - 2 * (targets.offsets * moves.conj()).real
    return np.where(loss_changes.sum(1)[:, None, None] < 0, fitted, sequences)


def _get_sequences(forward_pass: ForwardPass) -> FloatArray:
    return forward_pass.sequences[:, :, 0].swapaxes(0, 1)


def _solve_affine_transforms(templates: TemplateBatch) -> FloatArray:
    """Return the maps from (x, y, 1) of `rest_points` to `points`, shape (template_count, 3, 2)."""
    rest_points = from_complex(templates.rest_points)
    basis = np.concatenate([rest_points, np.ones_like(rest_points[..., :1])], -1)
    transposed = basis.swapaxes(1, 2)
    normal_matrices = transposed @ basis + 1e-4 * np.eye(3, dtype=np.float32)
    return np.linalg.solve(normal_matrices, transposed @ from_complex(templates.points))


def _get_step_kinds(
    subject: Subject, template_indices: IntArray, sequences: FloatArray
) -> IntArray:
    """Return the stored kinds or, for a subject that has none, curves with estimated corners."""
    if subject.step_kinds.size:
        return subject.step_kinds[template_indices]
    is_down = sequences[..., 2] > 0
    chords = np.diff(to_complex(sequences))
    angles = np.pad(np.abs(np.angle(chords[:, 1:] * chords[:, :-1].conj())), [(0, 0), (1, 1)])
    sharpness = angles - np.minimum(np.roll(angles, 1, 1), np.roll(angles, -1, 1))
    is_corner = (
        (sharpness > MIN_CORNER_SHARPNESS) | ~np.roll(is_down, 1, 1) | ~np.roll(is_down, -1, 1)
    )
    return is_down * np.where(is_corner, StepKind.CORNER, StepKind.CURVE)
