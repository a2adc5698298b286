"""Train subjects in torch from hundreds of drawings each, as the built-in ones are."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from ...errors import BrushError
from ...formats.subject_file import SEQUENCE_SCALES, quantize_sequences
from ...geometry.polyline import Drawing, compute_total_length
from ...numeric.types import FloatArray, IntArray
from ...progress import ProgressCallback, ignore_progress
from ..mtrnn import Configuration, Network
from ..sequence_encoding import encode_drawing, encode_primitives
from ..subject import Subject
from .designs import load_designs, vary_proportions
from .drawing_selection import rank_drawings
from .trainer import Schedule, Trainer

CONFIGURATION = Configuration(
    fast_unit_count=101, slow_unit_count=40, step_count=104, time_constants=(1, 1, 2, 70)
)
ITERATION_COUNT = 1300
BATCH_SIZE = 24
LEARNING_RATE = 0.03
MAX_READ_COUNT = 1200
DESIGN_VARIANT_COUNT = 36
SELECTED_FRACTION = 0.55
MAX_SELECTED_COUNT = 76
DISCARDED_FRACTION = 0.05  # Of the selected drawings: those that the network reproduces worst.
MAX_EXAMPLE_COUNT = 800
MAX_EXAMPLE_STROKE_COUNT = 18


@dataclass(frozen=True)
class TrainingSet:
    """One subject's target sequences: variants of its designs, then the cleanest drawings.

    Attributes:
        name: The subject.
        sequences: Shape (sequence_count, step_count, 3).
        step_kinds: Shape (sequence_count, step_count).
        design_count: The number of variants of designs.
        examples: The freehand drawings, clean or not, shape (example_count, step_count, 3).
    """

    name: str
    sequences: FloatArray
    step_kinds: IntArray
    design_count: int
    examples: FloatArray


def select_device() -> str:
    """Return torch's name of the GPU if there is one, and otherwise of the CPU."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def create_training_set(name: str, drawings: Iterable[Drawing]) -> TrainingSet:
    """Select, beautify and encode the drawings, and add the designs if `name` is built in."""
    step_count = CONFIGURATION.step_count
    drawings = [each for each in islice(drawings, MAX_READ_COUNT) if compute_total_length(each) > 0]
    ranked = rank_drawings(name, drawings, step_count)
    if not ranked:
        raise BrushError(
            f"Every drawing of {name} needs over {step_count} steps: use simpler drawings"
        )
    selected_count = min(math.ceil(SELECTED_FRACTION * len(ranked)), MAX_SELECTED_COUNT)
    designs = load_designs(name)
    design_count = DESIGN_VARIANT_COUNT if designs else 0
    variants = [designs[index % len(designs)] for index in range(design_count)]
    encoded = [encode_primitives(each, step_count) for each in variants + ranked[:selected_count]]
    sequences = np.stack([sequence for sequence, _ in encoded])
    # Variants share their design's timing, so that Cs(0) comes to encode their proportions.
    rng = np.random.default_rng(0)
    for sequence in sequences[len(designs) : design_count]:
        sequence[:, :2] = vary_proportions(sequence[:, :2], rng)
    step_kinds = np.stack([kinds for _, kinds in encoded])
    return TrainingSet(name, sequences, step_kinds, design_count, encode_examples(drawings))


def encode_examples(drawings: Iterable[Drawing]) -> FloatArray:
    """Return `Subject.examples` for drawings of positive length."""
    step_count = CONFIGURATION.step_count
    simple = (each for each in drawings if len(each) <= MAX_EXAMPLE_STROKE_COUNT)
    sequences = [encode_drawing(each, step_count) for each in islice(simple, MAX_EXAMPLE_COUNT)]
    return quantize_sequences(np.reshape(sequences, (-1, step_count, 3))) / SEQUENCE_SCALES


def train_subjects(
    training_sets: Sequence[TrainingSet],
    progress: ProgressCallback = ignore_progress,
    checkpoint_directory: Path | None = None,
    iteration_count: int | None = None,
) -> list[Subject]:
    """Train the subjects in one batch, which on a GPU takes little longer than training one."""
    schedule = Schedule(
        iteration_count or ITERATION_COUNT, BATCH_SIZE, LEARNING_RATE, LEARNING_RATE
    )
    trainer = Trainer(
        CONFIGURATION,
        schedule,
        [training_set.sequences for training_set in training_sets],
        lambda array: torch.as_tensor(array, device=select_device()),
    )
    torch.set_float32_matmul_precision("high")
    with torch.inference_mode():
        results = trainer.train_networks(progress, checkpoint_directory)
    return [
        _create_subject(training_set, *result)
        for training_set, result in zip(training_sets, results, strict=True)
    ]


def _create_subject(
    training_set: TrainingSet, network: Network, initial_states: FloatArray
) -> Subject:
    """Keep the initial states of the designs, and of the drawings that were learned well."""
    targets = training_set.sequences
    generated = network.generate_sequences(initial_states).swapaxes(0, 1)
    distances = np.linalg.norm((generated - targets)[..., :2], axis=2)
    errors = (distances * (targets[..., 2] > 0)).max(1)
    is_kept = errors <= np.quantile(errors[training_set.design_count :], 1 - DISCARDED_FRACTION)
    is_kept[: training_set.design_count] = True
    return Subject.from_network(
        training_set.name,
        network,
        initial_states[is_kept],
        design_count=training_set.design_count,
        step_kinds=training_set.step_kinds[is_kept],
        examples=training_set.examples,
    )
