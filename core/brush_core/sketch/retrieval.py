"""Nearest-neighbor search for the parts of a subject's drawings that look like a sketch.

A template is one whole drawing of a subject: a design, another learned drawing, or an example
that only helps to predict the remainder. Blurred rasters are compared, so stroke order and
direction do not matter.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry.polyline import from_complex, to_complex
from ..numeric.blas import multiply_matrices
from ..numeric.types import BoolArray, ComplexArray, FloatArray, IntArray
from .normalized_sketch import NormalizedSketch
from .rasterization import rasterize_segments
from .subject import Subject

SAMPLE_COUNT = 72  # Evenly spaced along each template.
RASTER_SIZE = 10
RASTER_BLUR = 0.7
MAX_FREQUENCY_SUM = 8
KEY_BATCH_SIZE = 128
QUERY_STRIDE = 3
PREFIX_FRACTIONS = np.array([0.15, 0.22, 0.3, 0.38, 0.46, 0.54, 0.64, 0.76, 0.88, 1])
RANDOM_PART_COUNT = 24
RANDOM_PART_FRACTIONS = (0.22, 0.68)
LONG_STROKE_PREFERENCE = 1.5
ORDER_NOISE = 0.15
MAX_ANY_ORDER_TEMPLATE_COUNT = 60  # All templates of a subject this small get random parts.
MAX_CACHED_INDICES = 64  # Each takes 3 to 8 MB.

TILTS = np.radians([0, -15, 15, -30, 30])
# The cosine distance between keys runs from 0 to 1. These are added to it.
TILT_PENALTIES = np.array([0, 0.04, 0.04, 0.055, 0.055], np.float32)
MIRROR_PENALTY = 0.005
RANDOM_PART_PENALTY = 0.01
# A poor match is more likely half of a drawing than a small part or nearly all of it.
TYPICAL_FRACTION = 0.42
FRACTION_PENALTY = 6.0

MATCH_COUNTS = (12, 16, 32)  # Of designs, of other learned drawings, and of examples.

_FREQUENCIES = np.arange(RASTER_SIZE)
_COSINES = np.cos(np.pi / RASTER_SIZE * np.outer(_FREQUENCIES + 0.5, _FREQUENCIES))
_COSINES /= np.linalg.norm(_COSINES, axis=0)
_IS_LOW_FREQUENCY = np.add.outer(_FREQUENCIES, _FREQUENCIES).ravel() <= MAX_FREQUENCY_SUM
_DCT_BASIS = np.kron(_COSINES, _COSINES)[:, _IS_LOW_FREQUENCY].astype(np.float32)


@dataclass(frozen=True)
class TemplateMatches:
    """Templates, each with the similarity transform that lays its matching part over a sketch.

    A template's point p maps to `rotation * (scale * p + translation)`, after x is negated if the
    template is mirrored. Each array has one row for each match.

    Attributes:
        template_indices: Rows of the subject's `generated_sequences`, then of its examples.
        key_distances: Between the part and the sketch, penalties included.
        part_masks: Which samples belong to the part, shape (match_count, SAMPLE_COUNT).
        scales: Of x and y, shape (match_count, 2). That of x is negative for a mirror image.
        translations: Complex.
        rotations: Complex, of length 1.
    """

    template_indices: IntArray
    key_distances: FloatArray
    part_masks: BoolArray
    scales: FloatArray
    translations: ComplexArray
    rotations: ComplexArray


class TemplateIndex:
    """The samples of a subject's templates, and the keys of their parts.

    Attributes:
        sample_steps: The fractional step of each sample, shape (template_count, SAMPLE_COUNT).
        points: The samples, shape (template_count, SAMPLE_COUNT, 2).
        directions: Their unit tangents, the same shape.
    """

    def __init__(self, subject: Subject) -> None:
        sequences = subject.generated_sequences
        learned_count, step_count, _ = sequences.shape
        sequences = np.concatenate([sequences, subject.examples.reshape(-1, step_count, 3)])
        template_count = len(sequences)
        group_starts = [subject.design_count, learned_count]
        self._groups = np.searchsorted(group_starts, np.arange(template_count), side="right")
        self.sample_steps = np.stack([_find_sample_steps(sequence) for sequence in sequences])
        lower_steps = self.sample_steps.astype(int).clip(max=step_count - 2)
        rows = np.arange(template_count)[:, None]
        lower_points = sequences[rows, lower_steps, :2]
        chords = sequences[rows, lower_steps + 1, :2] - lower_points
        fractions = (self.sample_steps - lower_steps).astype(np.float32)
        self.points = lower_points + chords * fractions[..., None]
        chord_lengths = np.linalg.norm(chords, axis=2, keepdims=True)
        self.directions = chords / (chord_lengths + 1e-12)
        stroke_indices = (sequences[..., 2] <= 0).cumsum(1)[rows, lower_steps]

        # People start their drawings in many ways, but a few designs do not.
        is_small = template_count <= MAX_ANY_ORDER_TEMPLATE_COUNT
        any_order_count = template_count if is_small else subject.design_count
        rng = np.random.default_rng(0)
        prefixes = np.arange(SAMPLE_COUNT) < SAMPLE_COUNT * PREFIX_FRACTIONS[:, None]
        masks = [prefixes] * template_count
        for row in range(any_order_count):
            parts = sample_parts(self.points[row], stroke_indices[row], RANDOM_PART_COUNT, rng)
            masks[row] = np.vstack([prefixes, parts])
        part_counts = [len(group) for group in masks]
        self._part_masks = np.concatenate(masks)
        self._part_templates = np.repeat(np.arange(template_count), part_counts)
        self._part_offsets = np.cumsum([0, *part_counts[:-1]])
        part_indices = np.arange(len(self._part_masks)) - self._part_offsets[self._part_templates]
        self._part_penalties = RANDOM_PART_PENALTY * (part_indices >= len(prefixes))
        fractions = self._part_masks.mean(1, dtype=np.float32)
        self._part_factors = 1 + FRACTION_PENALTY * (fractions - TYPICAL_FRACTION) ** 2

        step_spacings = np.gradient(self.sample_steps, axis=1)[..., None]
        spacings = (chord_lengths * step_spacings).astype(np.float32)
        vectors = self.directions * np.median(spacings, axis=1, keepdims=True)
        self._keys = compute_keys(
            self.points[self._part_templates],
            vectors[self._part_templates] * self._part_masks[..., None],
        )

    def find_matches(self, sketch: NormalizedSketch) -> TemplateMatches:
        """Return the nearest templates of each group of MATCH_COUNTS, mirrored or not."""
        similarities = multiply_matrices(compute_query_keys(sketch, TILTS), self._keys.T)
        distances = (1 - similarities).reshape(2, len(TILTS), -1) * self._part_factors
        distances += TILT_PENALTIES[:, None]
        part_distances = distances.min(1) + self._part_penalties + [[0], [MIRROR_PENALTY]]

        # The best part of each template, shape (2, template_count), then the best templates.
        template_distances = np.minimum.reduceat(part_distances, self._part_offsets, axis=1)
        is_best = part_distances == template_distances[:, self._part_templates]
        part_numbers = is_best * np.arange(len(self._keys))
        best_parts = np.maximum.reduceat(part_numbers, self._part_offsets, axis=1)
        order = np.argsort(template_distances, axis=None)
        groups = self._groups[order % len(self.points)]
        selected = np.concatenate(
            [order[groups == group][:count] for group, count in enumerate(MATCH_COUNTS)]
        )
        is_mirrored, templates = np.divmod(selected, len(self.points))
        parts = best_parts[is_mirrored, templates]

        masks = self._part_masks[parts]
        weights = masks / masks.sum(1, keepdims=True)
        signs = np.column_stack([1 - 2 * is_mirrored, np.ones(len(selected))])
        points = to_complex(self.points[templates] * signs[:, None])
        centroids = (weights * points).sum(1)
        radii = np.sqrt((weights * np.abs(points - centroids[:, None]) ** 2).sum(1)).clip(0.01)
        return TemplateMatches(
            templates,
            template_distances[is_mirrored, templates],
            masks,
            (signs / radii[:, None]).astype(np.float32),
            (-centroids / radii).astype(np.complex64),
            np.exp(1j * TILTS[distances[is_mirrored, :, parts].argmin(1)]).astype(np.complex64),
        )


@lru_cache(maxsize=MAX_CACHED_INDICES)
def get_template_index(subject: Subject) -> TemplateIndex:
    """Return the subject's index, which is built at its first use."""
    return TemplateIndex(subject)


def sample_parts(
    points: FloatArray, stroke_indices: IntArray, count: int, rng: np.random.Generator
) -> BoolArray:
    """Return random parts of a drawing that an artist might draw first.

    A part is the start of a shuffled stroke order that favors long strokes, the strokes on one
    side, the samples on one side, or a run of samples that starts anywhere.

    Args:
        points: Evenly spaced samples in drawing order, shape (sample_count, 2).
        stroke_indices: Each sample's stroke, shape (sample_count,).
        count: The number of parts.
        rng: The source of the choices.

    Returns:
        Masks of shape (count, sample_count).
    """
    sample_count = len(points)
    _, strokes, sizes = np.unique(stroke_indices, return_inverse=True, return_counts=True)
    positions = np.arange(sample_count) / sample_count
    priorities = rng.gumbel(size=(count, len(sizes))) + LONG_STROKE_PREFERENCE * np.log(sizes)
    shuffled = priorities[:, strokes]
    stroke_xs = (np.bincount(strokes, points[:, 0]) / sizes)[strokes]
    sides = rng.choice([-1, 1], (count, 1))
    # In each order, a part consists of the samples with the lowest values.
    orders = np.stack(
        np.broadcast_arrays(
            -shuffled,
            -shuffled + 0.01 * sides * positions,
            (np.bincount(strokes, positions) / sizes)[strokes] - ORDER_NOISE * shuffled,
            sides * stroke_xs,
            sides * points[:, 0],
            (positions + rng.random((count, 1))) % 1,
        )
    )
    orders = orders[np.arange(count) % len(orders), np.arange(count)]
    ranks = (rng.uniform(*RANDOM_PART_FRACTIONS, (count, 1)) * sample_count).astype(int)
    return orders <= np.take_along_axis(np.sort(orders, axis=1), ranks, axis=1)


def compute_keys(midpoints: FloatArray, vectors: FloatArray) -> FloatArray:
    """Return unit vectors that describe segments of shape (key_count, segment_count, 2).

    A key holds the low frequencies of the discrete cosine transform (DCT) of an oriented raster.
    """
    spectra = []
    for start in range(0, len(vectors), KEY_BATCH_SIZE):
        rows = slice(start, start + KEY_BATCH_SIZE)
        rasters = rasterize_segments(midpoints[rows], vectors[rows], RASTER_SIZE, RASTER_BLUR)
        spectra.append(multiply_matrices(rasters.reshape(-1, RASTER_SIZE**2), _DCT_BASIS))
    keys = np.concatenate(spectra).reshape(len(vectors), -1)
    return keys / (np.linalg.norm(keys, axis=1, keepdims=True) + 1e-12)


def compute_query_keys(sketch: NormalizedSketch, tilts: FloatArray) -> FloatArray:
    """Return the keys of the sketch with each of `tilts` undone, then of their mirror images."""
    segments = np.array([sketch.midpoints, QUERY_STRIDE * sketch.vectors])[:, None, 1::QUERY_STRIDE]
    upright = segments * np.exp(-1j * tilts).astype(np.complex64)[:, None]
    return compute_keys(*from_complex(np.concatenate([upright, -upright.conj()], axis=1)))


def _find_sample_steps(sequence: FloatArray) -> FloatArray:
    is_down = sequence[:, 2] > 0
    lengths = np.abs(np.diff(to_complex(sequence))) * (is_down[1:] & is_down[:-1]) + 1e-7
    arc_lengths = np.concatenate([[0], lengths.cumsum(dtype=float)])
    positions = (np.arange(SAMPLE_COUNT) + 0.5) / SAMPLE_COUNT * arc_lengths[-1]
    return np.interp(positions, arc_lengths, np.arange(len(sequence)))
