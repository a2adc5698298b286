"""Random partial sketches from whole drawings, in torch, to train the classifier on.

A batch of drawings is given by the results of `sample_segments`, for a diagonal of 1.
"""

import math
from dataclasses import dataclass

import torch

from ..classifier import SEGMENT_COUNT

MIRROR_PROBABILITY = 0.35
TILT_PROBABILITY = 0.25
MAX_TILT = math.radians(38)
ROTATION_NOISE = math.radians(4)
STRETCH_NOISE = 0.11
SHEAR_NOISE = 0.05
WAVE_COUNT = 3
WAVE_FREQUENCY = 4.0
WAVE_AMPLITUDE = 0.016
STROKE_JITTER = 0.005
MAX_STROKE_COUNT = 64  # Strokes past this index share random values with earlier ones.

SHUFFLE_PROBABILITY = 0.2  # That the drawn strokes get a random order and random directions.
OVERDRAW_PROBABILITY = 0.15
OVERDRAW_COPY_COUNT = 2
OVERDRAW_JITTER = 0.012
OVERDRAW_WAVE_FREQUENCY = 0.15  # In radians per segment.
GUIDE_PROBABILITY = 0.06
GUIDE_SEGMENT_COUNT = 16

CUT_RANGE = (0.15, 0.8)  # Of the drawn fraction of the length.
# How the drawn part is chosen: a prefix, a prefix of whole strokes, a suffix, the large strokes
# and a random half of the others, the strokes on one side, or everything.
CUT_MODE_PROBABILITIES = (0.5, 0.18, 0.03, 0.09, 0.06, 0.14)
MIN_FINISHED_FRACTION = 0.93
MIN_DRAWN_FRACTION = 0.1


@dataclass(frozen=True)
class SketchBatch:
    """Partial sketches.

    Attributes:
        midpoints: Of equal segments in drawing order, shape (batch_size, SEGMENT_COUNT, 2).
        vectors: The same shape.
        stroke_indices: Distinct for each stroke, shape (batch_size, SEGMENT_COUNT).
        is_finished: Shape (batch_size,).
    """

    midpoints: torch.Tensor
    vectors: torch.Tensor
    stroke_indices: torch.Tensor
    is_finished: torch.Tensor


def sample_sketches(
    midpoints: torch.Tensor, vectors: torch.Tensor, stroke_indices: torch.Tensor
) -> SketchBatch:
    """Cut each drawing at random, distort it, and add overdrawn lines and guide lines to some."""
    with torch.device(midpoints.device):
        stroke_indices = stroke_indices % MAX_STROKE_COUNT
        is_drawn = _sample_drawn_mask(midpoints, stroke_indices)
        vectors = vectors * is_drawn[..., None]
        midpoints = midpoints + STROKE_JITTER * _sample_stroke_offsets(stroke_indices)
        copy_midpoints, copy_vectors = _sample_overdrawn_lines(midpoints, vectors, stroke_indices)
        guide_midpoints, guide_vectors = _sample_guide_lines(midpoints)
        ranks, times = _sample_drawing_order(stroke_indices)

        rows = torch.arange(len(ranks))[:, None]
        order = times.argsort(dim=1, stable=True)
        all_midpoints = torch.cat([guide_midpoints, midpoints, copy_midpoints], 1)[rows, order]
        all_vectors = torch.cat([guide_vectors, vectors, copy_vectors], 1)[rows, order]
        segments = _distort_segments(all_midpoints, all_vectors)
        is_finished = is_drawn.float().mean(1) > MIN_FINISHED_FRACTION
        return SketchBatch(*_resample_segments(*segments, ranks[rows, order]), is_finished)


def _resample_segments(
    midpoints: torch.Tensor, vectors: torch.Tensor, stroke_indices: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Divide the segments, of which many have no length, into SEGMENT_COUNT equal ones."""
    lengths = vectors.norm(dim=2)
    arc_lengths = lengths.cumsum(1)
    spacings = arc_lengths[:, -1:] / SEGMENT_COUNT
    centers = (torch.arange(SEGMENT_COUNT) + 0.5) * spacings
    selected = torch.arange(len(centers))[:, None], torch.searchsorted(arc_lengths, centers)
    directions = vectors[selected] / (lengths[selected][..., None] + 1e-12)
    offsets = centers - (arc_lengths - lengths / 2)[selected]
    new_midpoints = midpoints[selected] + offsets[..., None] * directions
    return new_midpoints, spacings[..., None] * directions, stroke_indices[selected]


def _sample_drawing_order(stroke_indices: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rank of each segment's stroke, and a key that sorts segments in drawing order.

    The segments are those of the guide lines, then of the drawing, then of its copies. Guide lines
    are drawn first, and a copy directly after its stroke.
    """
    batch_size, point_count = stroke_indices.shape
    is_shuffled = torch.rand(batch_size, 1) < SHUFFLE_PROBABILITY
    permutations = torch.rand(batch_size, MAX_STROKE_COUNT).argsort(1)
    ranks = torch.where(is_shuffled, permutations.gather(1, stroke_indices), stroke_indices)
    is_reversed = is_shuffled & (_sample_stroke_values(stroke_indices) < 0.5)
    positions = torch.arange(point_count) / (point_count + 1)
    positions = torch.where(is_reversed, positions.flip(0), positions)

    pass_count = 1 + OVERDRAW_COPY_COUNT
    guide_ranks = (
        torch.tensor([-2, -1]).repeat_interleave(GUIDE_SEGMENT_COUNT).repeat(batch_size, 1)
    )
    pass_ranks = [pass_count * ranks + index for index in range(pass_count)]
    times = [guide_ranks, *(each + positions for each in pass_ranks)]
    return torch.cat([guide_ranks, *pass_ranks], 1), torch.cat(times, 1)


def _sample_overdrawn_lines(
    midpoints: torch.Tensor, vectors: torch.Tensor, stroke_indices: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return wavering copies of each drawing's segments, most with zero vectors."""
    batch_size, point_count = stroke_indices.shape
    is_rough = torch.rand(batch_size, 1) < OVERDRAW_PROBABILITY
    copied_fractions = torch.empty(batch_size, 1).uniform_(0.3, 1.3) * is_rough
    amplitudes = OVERDRAW_JITTER * torch.empty(batch_size, 1, 1).uniform_(0.3, 1.2)
    phases = OVERDRAW_WAVE_FREQUENCY * torch.arange(point_count)[:, None]
    copy_midpoints = []
    copy_vectors = []
    for _ in range(OVERDRAW_COPY_COUNT):
        shifts, sizes, starts = (_sample_stroke_offsets(stroke_indices) for _ in range(3))
        copy_midpoints.append(
            midpoints + amplitudes * (shifts + sizes * (phases + 3 * starts).sin())
        )
        is_copied = _sample_stroke_values(stroke_indices) < copied_fractions
        copy_vectors.append(vectors * is_copied[..., None])
    return torch.cat(copy_midpoints, 1), torch.cat(copy_vectors, 1)


def _sample_drawn_mask(midpoints: torch.Tensor, stroke_indices: torch.Tensor) -> torch.Tensor:
    batch_size, point_count = stroke_indices.shape
    cuts = (torch.empty(batch_size, 1).uniform_(*CUT_RANGE) * point_count).long()
    prefix = torch.arange(point_count) < cuts
    whole_strokes = stroke_indices <= stroke_indices.gather(1, cuts - point_count // 10)
    suffix = prefix.flip(1)

    zeros = torch.zeros(batch_size, MAX_STROKE_COUNT)
    stroke_sizes = zeros.scatter_add(1, stroke_indices, torch.ones_like(midpoints[..., 0]))
    length_fractions = stroke_sizes.gather(1, stroke_indices) / point_count
    random_strokes = _sample_stroke_values(stroke_indices) < 0.35 + length_fractions
    stroke_sides = zeros.scatter_add(1, stroke_indices, midpoints[..., 0]) / stroke_sizes
    one_side = stroke_sides.gather(1, stroke_indices) < 0.04

    everything = torch.ones_like(prefix)
    masks = torch.stack([prefix, whole_strokes, suffix, random_strokes, one_side, everything])
    modes = torch.multinomial(torch.tensor(CUT_MODE_PROBABILITIES), batch_size, replacement=True)
    is_drawn = masks[modes, torch.arange(batch_size)]
    is_too_short = is_drawn.float().mean(1, keepdim=True) < MIN_DRAWN_FRACTION
    return torch.where(is_too_short, prefix, is_drawn)


def _sample_stroke_values(stroke_indices: torch.Tensor) -> torch.Tensor:
    return torch.rand(len(stroke_indices), MAX_STROKE_COUNT).gather(1, stroke_indices)


def _sample_stroke_offsets(stroke_indices: torch.Tensor) -> torch.Tensor:
    offsets = torch.randn(len(stroke_indices), MAX_STROKE_COUNT, 2)
    return offsets.gather(1, stroke_indices[..., None].expand(-1, -1, 2))


def _sample_guide_lines(midpoints: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a horizontal and a vertical line across each drawing, most with zero vectors."""
    batch_size = len(midpoints)
    sizes = midpoints.amax(1) - midpoints.amin(1)
    spans = torch.diag_embed(sizes * torch.empty(batch_size, 2).uniform_(0.95, 1.4))[:, :, None]
    centers = (sizes * torch.randn(batch_size, 2) * 0.15)[:, None, None]
    positions = torch.linspace(-0.5, 0.5, GUIDE_SEGMENT_COUNT)[:, None]
    is_shown = torch.rand(batch_size, 1, 1, 1) < GUIDE_PROBABILITY
    is_shown = is_shown & (torch.rand(batch_size, 2, 1, 1) < 0.8)
    vectors = (spans * is_shown / GUIDE_SEGMENT_COUNT).expand(-1, -1, GUIDE_SEGMENT_COUNT, -1)
    return (centers + positions * spans).flatten(1, 2), vectors.flatten(1, 2)


def _distort_segments(
    midpoints: torch.Tensor, vectors: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Apply a smooth random warp and a random linear map to each drawing."""
    batch_size = len(midpoints)
    frequencies = WAVE_FREQUENCY * torch.randn(batch_size, 2, WAVE_COUNT)
    amplitudes = WAVE_AMPLITUDE * torch.randn(batch_size, WAVE_COUNT, 2)
    amplitudes *= 1.5 * torch.rand(batch_size, 1, 1)
    phases = midpoints @ frequencies + 2 * math.pi * torch.rand(batch_size, 1, WAVE_COUNT)
    midpoints = midpoints + phases.sin() @ amplitudes
    vectors = vectors + (phases.cos() * (vectors @ frequencies)) @ amplitudes

    scales = (STRETCH_NOISE * torch.randn(batch_size, 2)).exp()
    scales[:, 0] *= torch.where(torch.rand(batch_size) < MIRROR_PROBABILITY, -1, 1)
    transforms = torch.diag_embed(scales) + SHEAR_NOISE * torch.randn(batch_size, 2, 2)
    tilts = torch.empty(batch_size).uniform_(-MAX_TILT, MAX_TILT)
    angles = tilts * (torch.rand(batch_size) < TILT_PROBABILITY)
    angles += ROTATION_NOISE * torch.randn(batch_size)
    rotations = torch.stack([angles.cos(), angles.sin(), -angles.sin(), angles.cos()], 1)
    transforms = transforms @ rotations.reshape(batch_size, 2, 2)
    return midpoints @ transforms, vectors @ transforms
