"""The diff step of painting: decide which strokes of a keyframe need new ink."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import BrushError
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.types import BoolArray, IntArray, RecordArray
from .ink_style import CacheKey, InkStyle, hash_values
from .paint_space import Motion, PaintSpace
from .painted_fill import estimate_vertex_count
from .pipeline import estimate_row_count
from .stroke_preparation import prepare_geometry
from .stroke_tracking import StrokeTracker, hash_rows

MAX_ROW_COUNT = 12_000_000  # Cross-sections in all keyframes of a source: about 3 GB.
MAX_ORIGIN_DISTANCE = 1e6  # In widths. Float32 cannot resolve a ribbon that is farther out.


@dataclass(frozen=True)
class KeyframeDiff:
    """The visible strokes of one keyframe, compared with its stored ink."""

    strokes: StrokeBatch
    point_starts: IntArray  # The index of each stroke's first point among all the drawing's.
    point_count: int  # Of the whole drawing, including the strokes that are not painted.
    space: PaintSpace
    styles: dict[int, InkStyle]
    records: RecordArray  # Row counts and durations are valid only where ink is reused.
    reused_indices: IntArray  # The stored record whose ink is still valid, or -1.
    mesh_id: int  # Equal for keyframes that have equal ink.

    @cached_property
    def new_line_indices(self) -> dict[int, IntArray]:
        """The strokes that need a new ribbon, by style index."""
        return self._group_by_style(self.strokes.show_stroke & (self.reused_indices < 0))

    @cached_property
    def estimated_row_count(self) -> float:
        """About how many cross-sections the ink has. Two vertices of a fill count as one."""
        row_count = float(self.records["rows"][self.reused_indices >= 0].sum())
        for style_index, indices in self.new_line_indices.items():
            style = self.styles[style_index]
            row_count += estimate_row_count(self._prepare_geometry(indices, style), style.settings)
        for style_index, indices in self._group_by_style(get_fill_mask(self.strokes)).items():
            style = self.styles[style_index]
            outlines = self._prepare_geometry(indices, style)
            row_count += estimate_vertex_count(outlines, style.settings.width, style.fill_style) / 2
        return row_count

    def _group_by_style(self, mask: BoolArray) -> dict[int, IntArray]:
        styles = self.records["style"]
        groups = {index: np.flatnonzero(mask & (styles == index)) for index in sorted(self.styles)}
        return {index: indices for index, indices in groups.items() if len(indices)}

    def _prepare_geometry(self, indices: IntArray, style: InkStyle) -> StrokeBatch:
        strokes = prepare_geometry(self.strokes.select_strokes(indices), style, self.space)
        _validate_origin_distance(strokes, style.settings.width)
        return strokes


def get_paintable_mask(strokes: StrokeBatch) -> BoolArray:
    """Return True for each valid stroke that shows a line or a fill."""
    return strokes.get_valid_mask() & (strokes.show_stroke | get_fill_mask(strokes))


def get_fill_mask(strokes: StrokeBatch) -> BoolArray:
    """Return True for each stroke that bounds a visible fill."""
    return (strokes.fills[:, 3] > 0) & (strokes.counts > 2)


def diff_keyframe(
    drawing: StrokeBatch,
    styles: dict[int, InkStyle],
    space: PaintSpace,
    stored: RecordArray,
    preceding: RecordArray,
    tracker: StrokeTracker,
) -> KeyframeDiff:
    """Compare a keyframe with the records of its last painting.

    Args:
        drawing: All the keyframe's strokes, in the layer's coordinates. At least one is paintable.
        styles: The default style at key 0, and the style of material slot n at key n + 1.
        space: The keyframe's paint space.
        stored: The keyframe's records from the last painting.
        preceding: The records of the layer's preceding keyframe.
        tracker: Allocates the seeds of new strokes.
    """
    stroke_indices = np.flatnonzero(get_paintable_mask(drawing))
    strokes = drawing.select_strokes(stroke_indices)
    records, matches = tracker.match_strokes(strokes, stored, preceding, styles[0].settings.width)

    material_styles = strokes.material_indices + 1
    records["style"] = np.where(np.isin(material_styles, list(styles)), material_styles, 0)
    cache_keys = _hash_appearance(strokes)
    for style_index, style in styles.items():
        digest = CacheKey(style, space).compute_digest()
        cache_keys[records["style"] == style_index] ^= np.uint64(digest)
    reused_indices = np.where(cache_keys == records["cache_key"], matches, -1)
    records["cache_key"] = cache_keys

    point_starts = drawing.offsets[stroke_indices]
    identity = [
        records[name].tobytes() for name in ("digest", "cache_key", "seed", "level", "style")
    ]
    if space.motion == Motion.DEFORMED:
        identity.append(drawing.offsets.tobytes())
    return KeyframeDiff(
        strokes=strokes,
        point_starts=point_starts,
        point_count=len(drawing.points),
        space=space,
        styles=styles,
        records=records,
        reused_indices=reused_indices,
        mesh_id=hash_values(*identity),
    )


def replace_record_seeds(records: RecordArray, new_seeds: dict[int, int]) -> RecordArray:
    """Return a copy in which the seeds that are keys of `new_seeds` are replaced and stale."""
    records = records.copy()
    indices = np.flatnonzero(np.isin(records["seed"], list(new_seeds)))
    records["seed"][indices] = [new_seeds[seed] for seed in records["seed"][indices].tolist()]
    records["cache_key"][indices] = 0
    return records


def validate_row_count(row_count: float) -> None:
    if not row_count <= MAX_ROW_COUNT:
        raise BrushError(
            f"The ink needs about {row_count:,.0f} cross-sections; the limit is "
            f"{MAX_ROW_COUNT:,}. Increase Width, or paint fewer frames or strokes"
        )


def _validate_origin_distance(strokes: StrokeBatch, width: float) -> None:
    distance = float(max(strokes.points.max(), -strokes.points.min()))
    if distance > MAX_ORIGIN_DISTANCE * width:
        raise BrushError(
            f"A point is {distance / width:,.8g} widths from its object's origin; the limit is "
            f"{MAX_ORIGIN_DISTANCE:,.0f}. Choose a wider brush, or move the origin to the lines"
        )


def _hash_appearance(strokes: StrokeBatch) -> IntArray:
    """Hash the fields that affect a stroke's ink but not its identity, as uint64."""
    columns = [
        strokes.show_stroke,
        strokes.smooth,
        strokes.stroke_holdout,
        strokes.fill_holdout,
        strokes.fill_groups,
        strokes.fill_gradient_types,
        *strokes.fills.T,
    ]
    hashes = hash_rows(columns)
    has_gradient = strokes.fill_gradient_types > 0
    if has_gradient.any():
        ramp_hashes = hash_rows(list(strokes.fill_ramps.reshape(len(strokes), -1).T))
        uv_hashes = np.add.reduceat(hash_rows(list(strokes.fill_uvs.T)), strokes.offsets[:-1])
        hashes[has_gradient] += (ramp_hashes + uv_hashes)[has_gradient]
    return hashes
