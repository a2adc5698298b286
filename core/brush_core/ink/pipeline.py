"""The ink pipeline, from strokes to mesh data. Start reading here.

1. `projection` maps the strokes to 2D.
2. `footprint_modulation` resamples them (`centerline`), predicts a footprint at each sample with
   the brush's HMMs (`footprint_prediction`), and applies pressure, noise and Taper.
3. `tessellation` joins the footprints into ribbons.
4. `vertex_attributes` computes the shader's inputs, and `projection` maps the ribbons back to 3D.
"""

from numbers import Integral

import numpy as np

from ..errors import BrushError
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.parallel import map_in_threads
from ..numeric.ragged import get_local_indices
from ..numeric.types import FloatArray, IntArray
from .brush import Brush
from .cross_sections import CrossSections
from .footprint_modulation import (
    FootprintGenerator,
    clamp_pressure_spikes,
    estimate_footprint_counts,
)
from .mesh_data import ColumnBatch, Columns, StrokeMeshData
from .paint_settings import PaintSettings
from .projection import PlanarProjection, ProjectedCrossSections, Projection
from .tessellation import CAP_ROW_COUNT, RibbonGeometry, build_dab_quads, build_ribbons
from .vertex_attributes import compute_vertex_attributes

PIPELINE_VERSION = 3  # Increment it when the same input gets other ink, to invalidate stored ink.
FOOTPRINT_BATCH_SIZE = 60_000  # Small enough for the arrays to fit in the processor's cache.
MIN_PARALLEL_FOOTPRINT_COUNT = 25_000  # With fewer, threads would mostly wait for the GIL.
TEXTURE_OFFSET_RANGE = 600.0  # Each stroke starts within this many widths of bristle texture.
DAB_LEVEL_COUNT = 8
RIBBON_LEVEL_RANGE = 0.8
ROWS_PER_DAB_FOOTPRINT = 3  # Two for a dab, and thin or turning ink gets extra dabs.


def paint_strokes(
    strokes: StrokeBatch,
    brush: Brush,
    settings: PaintSettings,
    projection: Projection,
    seeds: IntArray,
    levels: FloatArray,
) -> StrokeMeshData:
    """Generate ink. Batches run in parallel, and the result does not depend on the thread count.

    Args:
        strokes: Valid 3D strokes, whose radii are pressures.
        brush: The brush.
        settings: The artist's settings.
        projection: The mapping between the strokes' space and 2D.
        seeds: Each stroke's random seed, shape (stroke_count,).
        levels: Each stroke's z-order, at least 1 apart, shape (stroke_count,).

    Raises:
        BrushError: The width is invalid, or the strokes need too many footprints.
    """
    strokes = _close_and_clamp_strokes(strokes)
    batches = _split_into_batches(estimate_footprint_counts(strokes, settings.width))

    def paint_batch(indices: IntArray) -> ColumnBatch:
        batch = strokes.select_strokes(indices)
        return _paint_batch(batch, brush, settings, projection, seeds[indices], levels[indices])

    return StrokeMeshData.from_batches(map_in_threads(paint_batch, batches), settings.dabs)


def _paint_batch(
    strokes: StrokeBatch,
    brush: Brush,
    settings: PaintSettings,
    projection: Projection,
    seeds: IntArray,
    levels: FloatArray,
) -> ColumnBatch:
    flat_strokes, unproject = projection.project_strokes(strokes)
    generator = FootprintGenerator(flat_strokes, brush, settings, seeds)
    if settings.dabs:
        geometry = build_dab_quads(generator)
    else:
        geometry = build_ribbons(generator, can_decimate=isinstance(projection, PlanarProjection))

    centerline = generator.centerline
    sections = geometry.sections
    vertices = geometry.vertices * sections.repeat_per_section(centerline.widths.astype(np.float32))
    point_indices = sections.interpolate_samples(centerline.point_indices)
    local_point_indices = point_indices - sections.repeat_per_section(strokes.offsets[:-1])
    row_levels = _compute_row_levels(sections, levels, settings.dabs)
    rows = ProjectedCrossSections(sections.offsets, centerline.origins, vertices, point_indices)
    columns = {
        "position": list(unproject(rows)),
        "ink_point": [local_point_indices],
        "ink_level": [row_levels],
        **_compute_shading_attributes(generator, geometry),
    }
    return ColumnBatch(sections.counts, columns)


def estimate_row_count(strokes: StrokeBatch, settings: PaintSettings) -> int:
    """Return about how many rows `paint_strokes` would generate, without generating them."""
    if not len(strokes):
        return 0
    footprint_count = estimate_footprint_counts(
        _close_and_clamp_strokes(strokes), settings.width
    ).sum()
    if settings.dabs:
        return int(ROWS_PER_DAB_FOOTPRINT * footprint_count)
    return int(footprint_count) + 2 * CAP_ROW_COUNT * len(strokes)


def predict_stroke_footprints(
    strokes: StrokeBatch, brush: Brush, settings: PaintSettings
) -> list[FloatArray]:
    """Run step 2 alone, on 2D strokes whose radii are pressures.

    Returns:
        For each stroke, shape (footprint_count, 5): each footprint's center x and y, its length
        and breadth, and the angle of its length in radians.
    """
    if not isinstance(brush, Brush):
        raise BrushError(f"The brush is {brush!r}; give a brush's name, or the path of its file")
    if not isinstance(settings.seed, Integral):
        raise BrushError(f"The seed is {settings.seed!r}; it must be an integer")
    if strokes.points.shape[1] != 2 or not strokes.get_valid_mask().all():
        raise BrushError("Each stroke needs at least one point, of two finite numbers")
    if not len(strokes):
        return []
    strokes = _close_and_clamp_strokes(strokes)
    tables = []
    for indices in _split_into_batches(estimate_footprint_counts(strokes, settings.width)):
        generator = FootprintGenerator(strokes.select_strokes(indices), brush, settings, indices)
        centerline = generator.centerline
        widths = centerline.repeat_per_sample(centerline.widths)
        origins = centerline.repeat_per_sample(centerline.origins)
        centers = origins + widths * generator.footprints.centers
        lengths, breadths, angles = generator.footprints.compute_axes()
        columns = [centers.real, centers.imag, lengths * widths, breadths * widths, angles]
        tables += np.split(np.column_stack(columns), centerline.offsets[1:-1])
    return tables


def _close_and_clamp_strokes(strokes: StrokeBatch) -> StrokeBatch:
    return clamp_pressure_spikes(strokes.close_cyclic_strokes())


def _split_into_batches(footprint_counts: FloatArray) -> list[IntArray]:
    """Return the stroke indices of consecutive batches of about equal size."""
    totals = np.cumsum(footprint_counts)
    batch_count = np.ceil(totals[-1] / FOOTPRINT_BATCH_SIZE)
    if totals[-1] > MIN_PARALLEL_FOOTPRINT_COUNT:
        batch_count += batch_count % 2  # An even count divides among two cores.
    batch_ids = (totals - footprint_counts / 2) * batch_count // totals[-1]
    return np.split(np.arange(len(totals)), np.flatnonzero(np.diff(batch_ids)) + 1)


def _compute_row_levels(sections: CrossSections, levels: FloatArray, dabs: bool) -> FloatArray:
    """Return each row's z-order. It rises by less than 1 along a stroke, to clear its own ink."""
    if dabs:
        rises = get_local_indices(sections.offsets) // 2 % DAB_LEVEL_COUNT / DAB_LEVEL_COUNT
    else:
        lengths = sections.arc_lengths + sections.remaining_lengths
        rises = RIBBON_LEVEL_RANGE * sections.arc_lengths / lengths
    return sections.repeat_per_section(levels.astype(np.float32)) + rises


def _compute_shading_attributes(
    generator: FootprintGenerator, geometry: RibbonGeometry
) -> dict[str, Columns]:
    sections = geometry.sections
    texture_offsets = (generator.texture_offsets + 1) * np.float32(TEXTURE_OFFSET_RANGE / 2)
    texture_offsets = sections.repeat_per_section(texture_offsets)
    vertices = geometry.vertices
    return {
        "Color": [
            sections.interpolate_samples(channel) if np.ndim(channel) else channel
            for channel in generator.colors
        ],
        "bristles": [
            geometry.lateral_offsets,
            geometry.half_widths,
            geometry.arc_lengths + texture_offsets,
        ],
        "paper": [vertices.real + texture_offsets, vertices.imag, geometry.overlap_weights],
        **compute_vertex_attributes(generator, geometry),
    }
