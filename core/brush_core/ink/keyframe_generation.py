"""The generate step of painting: build keyframes' meshes from their diffs and stored meshes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from ..geometry.stroke_batch import StrokeBatch
from ..numeric.ragged import concatenate_ranges, counts_to_offsets
from ..numeric.types import IntArray, RecordArray
from .incremental_update import KeyframeDiff, get_fill_mask
from .keyframe_mesh import (
    Attributes,
    KeyframeMesh,
    SlotKind,
    TriangleMesh,
    create_ribbons,
    encode_slots,
    flatten_rows,
)
from .mesh_data import StrokeMeshData, concatenate_attributes
from .paint_space import Motion, PaintSpace
from .painted_fill import FILL_VARIANTS, paint_fills
from .pipeline import paint_strokes
from .point_binding import bind_fills, bind_ribbons
from .stroke_preparation import prepare_strokes
from .wet_crossings import compute_contact

# In the `ink_level` attribute, the stroke of level n has its fill at 2n - 1 and its line at 2n.
LEVEL_STRIDE = 2
FILL_SEED_STRIDE = 1_000_003  # Between the seeds of one fill under consecutive Seed settings.
OPAQUE_ALPHA = 0.999
MAX_GROUP_ROW_COUNT = 250_000  # Limits the time between two chances to cancel.
_OPAQUE_KINDS = {"FLAT": SlotKind.OPAQUE_FLAT, "BRUSHED": SlotKind.OPAQUE_BRUSHED}


def group_diffs(diffs: Iterable[KeyframeDiff]) -> Iterator[list[KeyframeDiff]]:
    """Group consecutive diffs of one layer for `generate_keyframe_meshes`."""
    for _, similar_diffs in groupby(diffs, lambda diff: diff.space.projection_id):
        group: list[KeyframeDiff] = []
        row_count = 0.0
        for diff in similar_diffs:
            if group and row_count + diff.estimated_row_count > MAX_GROUP_ROW_COUNT:
                yield group
                group = []
                row_count = 0.0
            group.append(diff)
            row_count += diff.estimated_row_count
        yield group


def generate_keyframe_meshes(
    diffs: Sequence[KeyframeDiff], stored_meshes: Sequence[KeyframeMesh | None]
) -> list[KeyframeMesh]:
    """Generate the ink of the changed strokes, and copy that of the others from the stored meshes.

    Args:
        diffs: Keyframes that have equal styles and projections. Their strokes are painted
            together, because each call of the brush has an overhead of a few milliseconds.
        stored_meshes: The mesh of each that its `reused_indices` refer to, if there are any.
    """
    new_ribbons: list[dict[int, StrokeMeshData]] = [{} for _ in diffs]
    for style_index in sorted(diffs[0].styles):
        indices = [i for i, diff in enumerate(diffs) if style_index in diff.new_line_indices]
        if indices:
            meshes = _generate_ribbons([diffs[index] for index in indices], style_index)
            for index, mesh in zip(indices, meshes, strict=True):
                new_ribbons[index][style_index] = mesh
    return list(map(_assemble_keyframe, diffs, stored_meshes, new_ribbons))


def _assemble_keyframe(
    diff: KeyframeDiff, stored: KeyframeMesh | None, new_ribbons: dict[int, StrokeMeshData]
) -> KeyframeMesh:
    records = diff.records.copy()
    ribbons = _assemble_ribbons(diff, stored, new_ribbons, records)
    fills = _assemble_fills(diff, stored, records)

    durations = records["duration"] + records["fill_duration"]
    start_times = np.cumsum(durations) - durations
    ribbon_attributes = flatten_rows(ribbons)
    if ribbon_attributes:
        ribbon_attributes["timing"][:, 0] = np.repeat(start_times, 2 * records["rows"])
        ribbon_attributes.pop("contact", None)
        if any(diff.styles[index].is_wet for index in np.unique(records["style"]).tolist()):
            contact = compute_contact(ribbons.attributes["position"], ribbons.offsets)
            ribbon_attributes["contact"] = contact.reshape(-1, 1)
        if diff.space.motion != Motion.RIGID:
            ribbon_attributes |= bind_ribbons(ribbon_attributes, records["rows"], diff)
    if fills.vertex_count:
        stroke_indices = _get_fill_stroke_indices(fills, records)
        timing = fills.attributes["timing"].copy()
        timing[:, 0] = (start_times + records["duration"])[stroke_indices]
        attributes = fills.attributes | {"timing": timing}
        if diff.space.motion != Motion.RIGID:
            attributes |= bind_fills(attributes["position"], stroke_indices, diff)
        fills = replace(fills, attributes=attributes)
    return KeyframeMesh(records, create_ribbons(records, ribbon_attributes, ribbons.dabs), fills)


def _assemble_ribbons(
    diff: KeyframeDiff,
    stored: KeyframeMesh | None,
    new_ribbons: dict[int, StrokeMeshData],
    records: RecordArray,
) -> StrokeMeshData:
    """Return the ribbons in stroke order, and set the `rows` and `duration` of `records`."""
    parts = []
    first_rows = np.zeros(len(records), np.int64)  # In the concatenation of `parts`.
    row_count = 0
    is_reused = diff.reused_indices >= 0
    if stored is not None and is_reused.any():
        parts.append(stored.ribbons.attributes)
        stored_offsets = counts_to_offsets(stored.records["rows"])
        first_rows[is_reused] = stored_offsets[diff.reused_indices[is_reused]]
        row_count = stored_offsets[-1]
    records["rows"][~is_reused] = 0
    records["duration"][~is_reused] = 0

    for style_index, ribbons in new_ribbons.items():
        indices = diff.new_line_indices[style_index]
        parts.append(ribbons.attributes)
        first_rows[indices] = row_count + ribbons.offsets[:-1]
        row_count += ribbons.offsets[-1]
        records["rows"][indices] = np.diff(ribbons.offsets)
        records["duration"][indices] = ribbons.compute_durations()

    attributes = concatenate_attributes(parts)
    if is_reused.any() or len(parts) > 1:
        row_indices = concatenate_ranges(first_rows, records["rows"])
        attributes = {name: values.take(row_indices, axis=0) for name, values in attributes.items()}
    return create_ribbons(records, attributes, diff.styles[0].settings.dabs)


def _generate_ribbons(diffs: list[KeyframeDiff], style_index: int) -> list[StrokeMeshData]:
    """Return the new ribbons of one style in each keyframe."""
    style = diffs[0].styles[style_index]
    batches = []
    seeds = []
    levels = []
    for diff in diffs:
        indices = diff.new_line_indices[style_index]
        batches.append(prepare_strokes(diff.strokes.select_strokes(indices), style, diff.space))
        seeds.append(diff.records["seed"][indices])
        levels.append(LEVEL_STRIDE * diff.records["level"][indices])
    ribbons = paint_strokes(
        StrokeBatch.concatenate(batches),
        style.brush,
        style.settings,
        diffs[0].space.projection,
        np.concatenate(seeds),
        np.concatenate(levels),
    )
    stroke_ranges = pairwise(counts_to_offsets(np.array([len(batch) for batch in batches])))
    return [
        _convert_to_ink(ribbons.slice_strokes(*stroke_range), batch, diff.space)
        for diff, batch, stroke_range in zip(diffs, batches, stroke_ranges, strict=True)
    ]


def _convert_to_ink(
    ribbons: StrokeMeshData, strokes: StrokeBatch, space: PaintSpace
) -> StrokeMeshData:
    """Move the ribbons from paint space to the ink's coordinates, and apply holdouts."""
    attributes = flatten_rows(ribbons)
    attributes["position"] = space.to_ink_space(attributes["position"])
    if strokes.stroke_holdout.any():
        is_holdout = np.repeat(strokes.stroke_holdout, 2 * np.diff(ribbons.offsets))
        attributes |= _convert_to_holdout(attributes, is_holdout)
    rows = {name: values.reshape(-1, 2, values.shape[-1]) for name, values in attributes.items()}
    return replace(ribbons, attributes=rows)


def _assemble_fills(
    diff: KeyframeDiff, stored: KeyframeMesh | None, records: RecordArray
) -> TriangleMesh:
    """Return the keyframe's fills, and set the `fill_duration` of `records`."""
    has_fill = get_fill_mask(diff.strokes)
    if stored is not None and (diff.reused_indices[has_fill] >= 0).all():
        stored_fill_indices = np.flatnonzero(stored.records["fill_duration"] > 0)
        if np.array_equal(diff.reused_indices[has_fill], stored_fill_indices):
            records["fill_duration"][~has_fill] = 0
            return stored.fills

    # A stroke's fill_duration is positive if and only if it bounds a fill.
    records["fill_duration"] = has_fill * np.finfo(np.float32).tiny
    parts = []
    for style_index in np.unique(records["style"][has_fill]).tolist():
        for is_holdout in (False, True):
            is_selected = has_fill & (diff.strokes.fill_holdout == is_holdout)
            indices = np.flatnonzero(is_selected & (records["style"] == style_index))
            if len(indices):
                parts.append(_generate_fills(diff, indices, style_index, is_holdout))
    fills = TriangleMesh.concatenate_meshes(parts)
    if fills.vertex_count:
        stroke_indices = _get_fill_stroke_indices(fills, records)
        fill_durations = records["fill_duration"].copy()
        np.maximum.at(fill_durations, stroke_indices, fills.attributes["timing"][:, 1])
        records["fill_duration"] = fill_durations
    return fills


def _generate_fills(
    diff: KeyframeDiff, indices: IntArray, style_index: int, is_holdout: bool
) -> TriangleMesh:
    style = diff.styles[style_index]
    strokes = prepare_strokes(diff.strokes.select_strokes(indices), style, diff.space)
    fill_style = "FLAT" if is_holdout else style.fill_style
    records = diff.records[indices]
    seeds = records["seed"].astype(np.int64) + FILL_SEED_STRIDE * style.settings.seed
    fills = paint_fills(
        strokes, style.settings.width, fill_style, seeds, style.fill_fade, style.fill_fade_angle
    )
    attributes = {
        name: np.asarray(values, np.float32).reshape(len(fills.positions), values.shape[-1])
        for name, values in fills.attributes.items()
    }
    attributes["position"] = diff.space.to_ink_space(fills.positions.astype(np.float32))
    attributes["Color"] = fills.colors.astype(np.float32)
    attributes["ink_point"] = np.full((len(fills.positions), 1), -1, np.float32)
    attributes["stroke_id"] = records["seed"][fills.stroke_indices, None]
    attributes["ink_level"] = LEVEL_STRIDE * records["level"][fills.stroke_indices, None] - 1
    if is_holdout:
        attributes |= _convert_to_holdout(attributes, np.ones(len(fills.positions), bool))

    min_alphas = np.ones(len(records), np.float32)
    np.minimum.at(min_alphas, fills.stroke_indices, attributes["Color"][:, 3])
    is_opaque = min_alphas[fills.stroke_indices[fills.triangles[:, 0]]] >= OPAQUE_ALPHA
    kinds = np.array([SlotKind[name] for name in FILL_VARIANTS])
    opaque_kinds = np.array([_OPAQUE_KINDS.get(name, SlotKind[name]) for name in FILL_VARIANTS])
    triangle_kinds = np.where(
        is_opaque & (style.fill_fade == 0),
        opaque_kinds[fills.variant_indices],
        kinds[fills.variant_indices],
    )
    return TriangleMesh(attributes, fills.triangles, encode_slots(triangle_kinds, style_index))


def _convert_to_holdout(attributes: Attributes, is_holdout: np.ndarray) -> Attributes:
    """Move the alpha of holdout vertices to `ink_holdout`, so that they erase and do not show."""
    colors = attributes["Color"].copy()
    strengths = colors[:, 3:] * is_holdout[:, None]
    colors[is_holdout, 3] = 0
    return {"Color": colors, "ink_holdout": strengths}


def _get_fill_stroke_indices(fills: TriangleMesh, records: RecordArray) -> IntArray:
    """Return the record of each fill vertex. Levels are unique within a keyframe; seeds are not."""
    fill_levels = LEVEL_STRIDE * records["level"] - 1
    return fill_levels.searchsorted(fills.attributes["ink_level"][:, 0])
