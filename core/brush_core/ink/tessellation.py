"""Turn footprints into 2D geometry: rows of two vertices, the left one and then the right."""

from dataclasses import dataclass

import numpy as np

from ..numeric.interpolation import angles_to_unit_vectors, combine_components, wrap_angles
from ..numeric.ragged import concatenate_ranges, get_local_indices
from ..numeric.types import BoolArray, ComplexArray, FloatArray, IntArray
from .centerline import SUBSAMPLE_COUNT, Centerline
from .cross_sections import CrossSections, create_cross_sections, insert_round_joins
from .footprint_contour import IMAGE_SPAN
from .footprint_modulation import FootprintGenerator
from .hmm import WINDOW_LENGTH
from .self_intersection import remove_self_intersections
from .shading_model import RIBBON_MARGIN
from .stroke_exemplars import EXEMPLAR_MARGIN, EXEMPLAR_PADDING

SIDE_SIGNS = np.array([[1], [-1]], np.float32)  # Left, then right.
SUBDIVISION_TURN = 0.15  # Radians between samples, above which the subsamples are used.
DECIMATION_TOLERANCE = 0.012  # Widths by which omitting a row may move an edge.

CAP_ROW_COUNT = 6
CAP_LENGTH = 0.8  # Widths of the line that each cap replaces.
MAX_CAP_TURN = 1.3  # Radians.
MAX_CAP_SAMPLE_COUNT = WINDOW_LENGTH // 2 - 1
# From each side to the tip of a stroke's end, shape (2, CAP_ROW_COUNT).
_CAP_DIRECTIONS = angles_to_unit_vectors(SIDE_SIGNS * np.linspace(np.pi / 2, 0, CAP_ROW_COUNT))

THIN_DAB_WIDTH = 0.7  # Thinner dabs are placed at every subsample, so that they overlap.
MAX_DAB_SPACING = 0.5
DAB_OVERLAP_WEIGHT = 1.5
DOT_DAB_WEIGHT = 3  # The sum of the weights of a stroke's dabs is at least this.


@dataclass(frozen=True)
class RibbonGeometry:
    """A row for each cross-section. Lengths are in widths.

    Attributes:
        sections: The cross-sections.
        vertices: Shape (2, row_count).
        lateral_offsets: To the left of the ink's middle, shape (2, row_count).
        half_widths: From the ink's middle to its edge, shape (row_count,).
        arc_lengths: From the line's start, and negative before it: (row_count,) or (2, row_count).
        overlap_weights: The fraction of the ink that a row deposits where rows overlap.
    """

    sections: CrossSections
    vertices: ComplexArray
    lateral_offsets: FloatArray
    half_widths: FloatArray
    arc_lengths: FloatArray
    overlap_weights: FloatArray


def build_ribbons(generator: FootprintGenerator, can_decimate: bool) -> RibbonGeometry:
    """Build a ribbon for each stroke, whose edges are the envelope of its footprints.

    Args:
        generator: The footprints.
        can_decimate: Whether redundant rows may be omitted. Ink on a surface needs them all.
    """
    centerline = generator.centerline
    has_exemplars = generator.brush.exemplars is not None
    margin = EXEMPLAR_MARGIN if has_exemplars else RIBBON_MARGIN
    cap_sample_counts = _count_cap_samples(centerline) * (not has_exemplars)

    section_counts = _count_body_sections(generator, cap_sample_counts, can_decimate)
    body = create_cross_sections(centerline, generator.footprints.centers, section_counts)
    body = insert_round_joins(body)
    normals = 1j * angles_to_unit_vectors(body.tangent_angles)
    footprints = body.interpolate_footprints(generator.footprints)
    extents = generator.brush.contour.compute_extents(footprints, normals)
    vertices = body.centers + normals * (extents * (SIDE_SIGNS * margin))
    half_widths = (extents[0] + extents[1]) / 2
    vertices, trimmed_fractions = remove_self_intersections(vertices, body)
    lateral_offsets = half_widths * (1 - 2 * trimmed_fractions) * (SIDE_SIGNS * margin)

    # Reserve the cap rows as copies of each open stroke's first and last row.
    open_ids = np.flatnonzero(~centerline.cyclic)
    repeat_counts = np.ones(body.offsets[-1], np.intp)
    repeat_counts[body.offsets[open_ids]] += CAP_ROW_COUNT
    repeat_counts[body.offsets[open_ids + 1] - 1] += CAP_ROW_COUNT
    source_rows = np.repeat(np.arange(len(repeat_counts)), repeat_counts)
    sections = body.repeat_sections(repeat_counts)
    sample_indices = sections.sample_indices
    vertices = vertices.take(source_rows, axis=1)
    lateral_offsets = lateral_offsets.take(source_rows, axis=1)
    half_widths = half_widths.take(source_rows)
    arc_lengths = body.arc_lengths.take(source_rows)

    # The caps of all starts, then those of all ends.
    cap_ids = np.tile(open_ids, 2)
    signs = np.repeat(np.array([-1, 1], np.int8), len(open_ids))
    tip_rows = np.concatenate([sections.offsets[open_ids], sections.offsets[open_ids + 1] - 1])
    body_rows = tip_rows - signs * CAP_ROW_COUNT
    cap_steps = np.arange(1, CAP_ROW_COUNT + 1)[:, None]
    rows = body_rows + signs * cap_steps
    tangents = angles_to_unit_vectors(sections.tangent_angles[body_rows])
    sample_counts = cap_sample_counts[:, open_ids].ravel()
    if has_exemplars:
        distances = EXEMPLAR_PADDING * cap_steps / CAP_ROW_COUNT
        vertices[:, rows] += signs * distances * tangents
    else:
        body_samples = sample_indices[body_rows].astype(np.intp)
        cap = _compute_hull_caps(generator, body_samples, sample_counts, tangents, signs)
        cap_half_widths = np.abs(cap[0] - cap[1]) / (2 * margin)
        half_widths[rows] = cap_half_widths
        for side, side_sign in enumerate((1, -1)):
            vertices[side][rows] = sections.centers[body_rows] + cap[side] * tangents
            lateral_offsets[side][rows] = cap_half_widths * (side_sign * margin)
        distances = np.abs(cap[0].real + cap[1].real) / 2
    arc_lengths[rows] += signs * distances
    sample_shifts = np.minimum(distances / centerline.spacings[cap_ids], sample_counts)
    sample_indices[rows] += signs * sample_shifts

    overlap_weights = _compute_overlap_weights(sections)
    return RibbonGeometry(
        sections, vertices, lateral_offsets, half_widths, arc_lengths, overlap_weights
    )


def _count_cap_samples(centerline: Centerline) -> IntArray:
    """Return how many samples the cap replaces at each start and end: (2, stroke_count)."""
    counts = np.minimum(np.rint(CAP_LENGTH / centerline.spacings), MAX_CAP_SAMPLE_COUNT).astype(int)
    tips = np.array([centerline.first_indices, centerline.last_indices])
    inner = tips + np.array([[1], [-1]]) * (counts + 2)
    # A hook needs rows of its own, since its convex hull would fill it.
    turns = np.abs(wrap_angles(centerline.tangent_angles[tips] - centerline.tangent_angles[inner]))
    return np.where(centerline.cyclic | (turns > MAX_CAP_TURN), 0, counts)


def _count_body_sections(
    generator: FootprintGenerator, cap_sample_counts: IntArray, can_decimate: bool
) -> IntArray:
    """Return the `section_counts` of the ribbons between their caps."""
    centerline = generator.centerline
    is_subdivided = _find_tight_turns(generator)
    counts = is_subdivided * np.int8(SUBSAMPLE_COUNT - 1) + np.int8(1)
    body_starts = centerline.first_indices + cap_sample_counts[0]
    body_ends = centerline.last_indices - cap_sample_counts[1]
    if can_decimate:
        counts -= _find_redundant_samples(generator) & ~(is_subdivided | np.roll(is_subdivided, 1))
    counts[body_starts] = np.maximum(counts[body_starts], 1)
    counts[body_ends] = 1
    counts[concatenate_ranges(centerline.first_indices, cap_sample_counts[0])] = 0
    counts[concatenate_ranges(body_ends + 1, cap_sample_counts[1])] = 0
    return counts


def _find_tight_turns(generator: FootprintGenerator) -> BoolArray:
    """Return the samples after which the line turns by more than SUBDIVISION_TURN."""
    return np.abs(np.roll(generator.centerline.turning_angles, -1)) > SUBDIVISION_TURN


def _find_redundant_samples(generator: FootprintGenerator) -> BoolArray:
    """Return the odd samples whose edges and color lie midway between their neighbors'."""
    errors = np.abs(np.diff(generator.footprints.centers, 2)) / 2
    errors += np.abs(np.diff(generator.widths, 2)) / 4
    for channel in generator.colors:
        if np.ndim(channel):
            errors = np.maximum(errors, np.abs(np.diff(channel, 2)))
    is_redundant = get_local_indices(generator.centerline.offsets) & 1 == 1
    is_redundant[1:-1] &= errors < DECIMATION_TOLERANCE
    return is_redundant


def _compute_hull_caps(
    generator: FootprintGenerator,
    body_samples: IntArray,
    sample_counts: IntArray,
    tangents: ComplexArray,
    signs: IntArray,
) -> ComplexArray:
    """Return the outer half of the convex hull of the footprints at each of some stroke ends.

    Args:
        generator: The footprints.
        body_samples: The sample at which each cap meets its ribbon, shape (cap_count,).
        sample_counts: The number of samples between that one and the stroke's end.
        tangents: The ribbon's unit tangent there.
        signs: -1 for a start, or 1 for an end.

    Returns:
        Points relative to the body sample's center and tangent: (2, CAP_ROW_COUNT, cap_count).
    """
    forward = _CAP_DIRECTIONS[..., None]
    directions = combine_components(forward.real * signs, forward.imag)
    shifts = np.array([np.zeros_like(sample_counts), sample_counts // 2, sample_counts])
    footprints = generator.footprints.select_footprints(
        body_samples + signs * shifts[:, None, None]
    )
    points = generator.brush.contour.compute_support_points(footprints, directions * tangents)
    center_offsets = footprints.centers - footprints.centers[0]
    points = (points * RIBBON_MARGIN + center_offsets) * tangents.conj()
    extents = (points * directions.conj()).real
    hull = points[0]
    for candidates, is_farthest in zip(points[1:], extents[1:] == extents.max(axis=0), strict=True):
        np.copyto(hull, candidates, where=is_farthest)
    # An oblique footprint is widest inside the ribbon, which the cap must not overlap.
    hull.real = signs * np.maximum(signs * hull.real, 0)
    return hull


def _compute_overlap_weights(sections: CrossSections) -> FloatArray:
    """Cross-fade the start of each cyclic stroke with the end that overlaps it."""
    centerline = sections.centerline
    if not centerline.cyclic.any():
        return np.ones(sections.offsets[-1], np.float32)
    lengths = np.where(centerline.cyclic, centerline.overlap_lengths, 1).astype(np.float32)
    distances = np.minimum(sections.arc_lengths, sections.remaining_lengths)
    weights = np.minimum(distances / sections.repeat_per_section(lengths), 1)
    return np.where(sections.repeat_per_section(centerline.cyclic), weights, np.float32(1))


def build_dab_quads(generator: FootprintGenerator) -> RibbonGeometry:
    """Build two rows for each footprint: the corners of its transformed image."""
    centerline = generator.centerline
    is_thin = (generator.widths < THIN_DAB_WIDTH) | (np.roll(generator.widths, -1) < THIN_DAB_WIDTH)
    section_counts = np.where(_find_tight_turns(generator) | is_thin, SUBSAMPLE_COUNT, 1)
    section_counts[centerline.last_indices] = 1
    dabs = create_cross_sections(centerline, generator.footprints.centers, section_counts)
    sections = dabs.repeat_sections(np.full(dabs.offsets[-1], 2))
    footprints = sections.interpolate_footprints(generator.footprints)

    image_x = np.tile(np.array([-1, 1], np.float32), dabs.offsets[-1])
    image_corners = (image_x + 1j * SIDE_SIGNS) * IMAGE_SPAN
    corners = footprints.apply_stretch(image_corners * angles_to_unit_vectors(footprints.angles))
    tangents = angles_to_unit_vectors(sections.tangent_angles)
    local_corners = corners * tangents.conj()

    # Dabs that are close together each deposit less ink.
    spacings = np.abs(np.diff(dabs.arc_lengths, append=0)).clip(0, MAX_DAB_SPACING)
    spacings[dabs.offsets[1:] - 1] = spacings[dabs.offsets[1:] - 2]
    lengths = 2 * np.abs(footprints.apply_stretch(tangents))
    weights = np.repeat(spacings, 2) * DAB_OVERLAP_WEIGHT / lengths
    weights = weights.clip(DOT_DAB_WEIGHT / sections.repeat_per_section(dabs.counts), 1)
    return RibbonGeometry(
        sections=sections,
        vertices=sections.centers + corners,
        lateral_offsets=local_corners.imag,
        half_widths=np.abs(footprints.apply_stretch(1j * tangents)),
        arc_lengths=sections.arc_lengths + local_corners.real,
        overlap_weights=weights.astype(np.float32),
    )
