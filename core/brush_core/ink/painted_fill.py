"""Build the meshes of fills, with the attributes that `fill_shading_model` reads."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from ..geometry.fill_regions import FillRegion, compute_fill_regions
from ..geometry.fill_triangulation import FillMesh, triangulate_fills
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.hashing import generate_uniform
from ..numeric.types import FloatArray, IntArray
from .fill_shading_model import FILL_MARGIN, PASS_BREADTH, REVEAL_LEAD_PASSES

FILL_VARIANTS = ("FLAT", "WASH", "BRUSHED")
MIN_BRUSHED_OPACITY = 0.98  # With the AUTO style, a more translucent fill is a wash.
PASS_DIRECTION = np.exp(0.35j)  # Of the brush's passes: rising to the right, as a right hand's do.
TIME_PER_WIDTH = 1.5  # The draw-on time of a fill, for each width of its size.
GRID_CELL_COUNT = 20  # Along the longer side of a fill that has a gradient or fades.
MAX_OUTLINE_UNITS = 4000  # Limits the vertex count of a very long outline.
MIN_OUTLINE_UNITS = 9  # Of a small disc, whose edge unit follows its size.
VERTICES_PER_OUTLINE_UNIT = 3
FLAT_REVEAL_DIRECTION = np.array([0.3, -0.9, -1.0])  # Downward in the front and the top view.


@dataclass(frozen=True)
class PaintedFills(FillMesh):
    """Fills in drawing order.

    Attributes:
        attributes: Each of shape (vertex_count, 3), with lengths in widths. `bristles` is the
            distance inside the outline, and the position across and along the brush's passes.
            `paper` is x, y and 1. `flow` is the fade, the fraction along a pass, and 0. `timing`
            is 0, the reveal time, and the time of one pass. Flat fills have `timing` alone.
        variant_indices: Each triangle's index in FILL_VARIANTS, shape (triangle_count,).
    """

    attributes: dict[str, FloatArray]
    variant_indices: IntArray


def paint_fills(
    strokes: StrokeBatch,
    width: float,
    fill_style: str,
    seeds: IntArray,
    fade: float = 0.0,
    fade_angle: float = -math.pi / 2,
) -> PaintedFills:
    """Build the mesh of every visible fill of `strokes`.

    Textures are anchored to the drawing's plane, not to an outline, so they hold still while a
    shape changes from one keyframe to the next.

    Args:
        strokes: Strokes with finite 3D points.
        width: The brush's width, which sets the scale of the edge and of the passes.
        fill_style: "AUTO", or one of FILL_VARIANTS.
        seeds: One for each stroke, shape (stroke_count,).
        fade: From 0 to 1: how much of a fill has gone at its far side. Flat fills do not fade.
        fade_angle: The direction of that side in the fill's plane, in radians from the right.
    """
    regions = [] if fill_style == "FLAT" else compute_fill_regions(strokes)
    if not regions:
        return _paint_flat_fills(strokes, width)
    fills = [_paint_region(each, width, fill_style, seeds, fade, fade_angle) for each in regions]
    vertex_offsets = np.cumsum([0, *(len(fill.positions) for fill in fills[:-1])])
    triangles = [
        fill.triangles + offset for fill, offset in zip(fills, vertex_offsets, strict=True)
    ]
    return PaintedFills(
        positions=np.concatenate([fill.positions for fill in fills], dtype=np.float32),
        triangles=np.concatenate(triangles),
        colors=np.concatenate([fill.colors for fill in fills]),
        stroke_indices=np.concatenate([fill.stroke_indices for fill in fills]),
        attributes={
            name: np.concatenate([fill.attributes[name] for fill in fills], dtype=np.float32)
            for name in fills[0].attributes
        },
        variant_indices=np.concatenate([fill.variant_indices for fill in fills]),
    )


def estimate_vertex_count(strokes: StrokeBatch, width: float, fill_style: str) -> float:
    """Return about how many vertices `paint_fills` would generate, if every stroke has a fill."""
    if fill_style == "FLAT":
        return len(strokes.points)
    outline_units = np.clip(strokes.lengths / width, MIN_OUTLINE_UNITS, MAX_OUTLINE_UNITS)
    return len(strokes.points) + VERTICES_PER_OUTLINE_UNIT * float(outline_units.sum())


def _paint_flat_fills(strokes: StrokeBatch, width: float) -> PaintedFills:
    mesh = triangulate_fills(strokes)
    times = mesh.positions @ FLAT_REVEAL_DIRECTION * (TIME_PER_WIDTH / width)
    start_times = np.full(len(strokes), np.inf)
    np.minimum.at(start_times, mesh.stroke_indices, times)
    timing = np.zeros((len(times), 3), np.float32)
    timing[:, 1] = times - start_times[mesh.stroke_indices]
    variant_indices = np.full(len(mesh.triangles), FILL_VARIANTS.index("FLAT"))
    return PaintedFills(
        **vars(mesh), attributes={"timing": timing}, variant_indices=variant_indices
    )


def _paint_region(
    region: FillRegion,
    width: float,
    fill_style: str,
    seeds: IntArray,
    fade: float,
    fade_angle: float,
) -> PaintedFills:
    # SciPy's spatial module takes a few tenths of a second to import, and lines do not need it.
    from ..geometry.distance_mesh import build_distance_mesh

    polygon = region.polygon
    size = math.dist(polygon.bounds[:2], polygon.bounds[2:])
    # A small or thin shape gets a finer edge, so that it keeps its form.
    thickness = 2 * polygon.area / polygon.length
    edge_unit = max(min(width, 0.7 * thickness), polygon.length / MAX_OUTLINE_UNITS)
    needs_grid = fade > 0 or region.has_gradient
    mesh = build_distance_mesh(
        shapely.transform(polygon, lambda points: points / edge_unit),
        FILL_MARGIN,
        size / edge_unit / GRID_CELL_COUNT if needs_grid else None,
    )
    points = mesh.points * edge_unit
    colors = region.compute_colors(points)

    paper = (points + region.axes[:2] @ region.origin) @ [1, 1j] / width
    rotated = paper / PASS_DIRECTION
    arc_lengths = rotated.real
    lanes = -rotated.imag
    first_index = region.stroke_indices[0]
    texture_offset = 300 * generate_uniform(seeds[first_index : first_index + 1], 0, 1).item()
    pass_indices = (lanes - lanes.min()) / PASS_BREADTH + REVEAL_LEAD_PASSES
    time_per_pass = TIME_PER_WIDTH * (size / width + 2) / pass_indices.max()
    pass_fractions = (arc_lengths - arc_lengths.min()) / np.ptp(arc_lengths)
    fades = fade * _compute_fade_ramp(polygon, points, fade_angle) if fade else 0
    columns = {
        "bristles": (mesh.depths, lanes, arc_lengths + texture_offset),
        "paper": (paper.real, paper.imag, 1),
        "flow": (fades, pass_fractions, 0),
        "timing": (0, pass_indices * time_per_pass, time_per_pass),
    }

    if fill_style == "AUTO":
        fill_style = "BRUSHED" if colors[:, 3].min() >= MIN_BRUSHED_OPACITY else "WASH"
    return PaintedFills(
        positions=region.unproject(points),
        triangles=mesh.triangles,
        colors=colors,
        stroke_indices=np.full(len(points), first_index),
        attributes={
            name: np.column_stack(np.broadcast_arrays(*values)) for name, values in columns.items()
        },
        variant_indices=np.full(len(mesh.triangles), FILL_VARIANTS.index(fill_style)),
    )


def _compute_fade_ramp(polygon: shapely.Geometry, points: FloatArray, angle: float) -> FloatArray:
    """Return 0 along the side opposite to `angle`, such as a ridge, and 1 at the far side."""
    rotation = np.array([1, 1j]) * np.exp(-1j * angle)
    outline = shapely.get_coordinates(polygon.segmentize(polygon.length / 500)) @ rotation
    bin_centers = np.linspace(outline.imag.min(), outline.imag.max(), 2 * GRID_CELL_COUNT)
    is_in_bin = np.abs(outline.imag - bin_centers[:, None]) <= bin_centers[1] - bin_centers[0]
    far_side = outline.real.max()
    ridge = np.where(is_in_bin, outline.real, far_side).min(axis=1)

    rotated = points @ rotation
    height = np.ptp(outline.real)
    near_sides = np.interp(rotated.imag, bin_centers, ridge)
    ridge_ramp = (rotated.real - near_sides) / np.maximum(far_side - near_sides, 0.4 * height)
    straight_ramp = (1 - (far_side - rotated.real) / height).clip(0)
    return np.maximum(ridge_ramp, straight_ramp**3)
