"""Read the strokes of keyframes, with the attributes that a completion copies."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Material, Object

from brush_core.geometry.affine import transform_points
from brush_core.geometry.bezier import sample_bezier_segments
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.numeric.types import BoolArray, FloatArray, IntArray
from brush_core.sketch.pen_style import MATERIAL_KEY, SHOW_FILL_KEY
from brush_core.sketch.styled_stroke import StyledDrawing, StyledStroke

from ..scene.attributes import read_attribute, read_optional_attribute
from ..scene.layers import iterate_layer_ancestry
from ..scene.selection import read_stroke_selection
from ..scene.stroke_reader import (
    get_layer_world_matrix,
    is_layer_visible,
    read_drawing,
)
from ..scene.stroke_writer import DRAWING_ATTRIBUTES

LAYER_KEY = "layer"  # The layer's name.
# On a taught stroke: its layer's index minus the index of the layer with most of the lines.
LAYER_OFFSET_KEY = "layer_offset"
SOURCE_INDEX_KEY = "source_index"  # The stroke's index in its drawing.

CATMULL_ROM_TYPE = 0  # Values of the `curve_type` attribute.
BEZIER_TYPE = 2
SPLINE_RESOLUTION = 12  # Samples for each segment, as Blender's default.

# The points, the material and `show_stroke` replace the attributes that are left out.
COPIED_ATTRIBUTES = {
    name: attribute_type
    for name, attribute_type in DRAWING_ATTRIBUTES.items()
    if name not in ("position", "material_index", "hide_stroke")
}


@dataclass(frozen=True, eq=False)
class LayerStrokes:
    """The strokes of one keyframe, in layer space. Undo invalidates `layer` and `keyframe`."""

    layer: Any
    keyframe: Any
    batch: StrokeBatch

    @property
    def is_visible(self) -> BoolArray:
        """Whether each stroke has finite points, and shows a line or a fill that is no holdout."""
        has_line = self.batch.show_stroke & ~self.batch.stroke_holdout
        has_fill = (self.batch.fills[:, 3] > 0) & ~self.batch.fill_holdout
        return self.batch.get_valid_mask() & (has_line | has_fill)

    @property
    def is_selected(self) -> BoolArray:
        """Blender takes a missing `.selection` for all, but that is no choice of the artist's."""
        return read_stroke_selection(self.keyframe.drawing, self.batch.offsets, default=False)


def read_visible_layers(obj: Object, frame_number: int) -> list[LayerStrokes]:
    """Return the keyframes that the visible layers hold at a frame, from the bottom layer up."""
    return [
        LayerStrokes(layer, keyframe, read_drawing(keyframe.drawing, obj))
        for layer in obj.data.layers
        if is_layer_visible(layer) and (keyframe := layer.get_frame_at(frame_number))
    ]


def read_all_points(obj: Object) -> FloatArray:
    """Return the layer-space points of every keyframe, shape (point_count, 3)."""
    drawings = [keyframe.drawing for layer in obj.data.layers for keyframe in layer.frames]
    points = [read_attribute(drawing, "position") for drawing in drawings if has_strokes(drawing)]
    return np.concatenate([np.empty((0, 3), np.float32), *points])


def has_strokes(drawing: Any) -> bool:
    return drawing is not None and len(drawing.curve_offsets) > 1


def is_layer_locked(layer: Any) -> bool:
    """Return whether a layer, or one of the groups that contain it, is locked."""
    return any(node.lock for node in iterate_layer_ancestry(layer))


def compute_fingerprint(layers: Iterable[LayerStrokes]) -> bytes:
    """Return a hash that changes when a stroke is added, removed or moved."""
    digest = hashlib.sha1()
    for each in layers:
        if len(each.batch):
            digest.update(f"{each.layer.name} {each.keyframe.frame_number}".encode())
            digest.update(each.batch.offsets.tobytes())
            digest.update(each.batch.points.tobytes())
    return digest.digest()


def read_styled_strokes(obj: Object, source: LayerStrokes, indices: IntArray) -> StyledDrawing:
    """Return the strokes at `indices` with their attributes and world-space points, (n, 3)."""
    if not len(indices):
        return []
    drawing = source.keyframe.drawing
    batch = source.batch
    point_values = {"radius": batch.radii}
    stroke_values: dict[str, Any] = {}
    for name, (_, domain, _) in COPIED_ATTRIBUTES.items():
        if name in drawing.attributes and drawing.attributes[name].domain == domain:
            values = point_values if domain == "POINT" else stroke_values
            values[name] = read_attribute(drawing, name)
    materials = [_describe_material(slot.material) for slot in obj.material_slots] or [None]
    material_indices = read_optional_attribute(drawing, "material_index", 0, len(batch))
    material_indices = material_indices.clip(0, len(materials) - 1)
    to_world = np.array(get_layer_world_matrix(obj, source.layer))
    curve_types = read_optional_attribute(drawing, "curve_type", CATMULL_ROM_TYPE, len(batch))
    all_handles = _read_handles(drawing)

    strokes = []
    for index in indices.tolist():
        point_indices = np.arange(batch.offsets[index], batch.offsets[index + 1])
        if batch.cyclic[index]:
            point_indices = np.append(point_indices, point_indices[0])
        stroke = StyledStroke(
            batch.points[point_indices],
            {name: values[point_indices] for name, values in point_values.items()},
            {name: values[index].tolist() for name, values in stroke_values.items()}
            | {
                LAYER_KEY: source.layer.name,
                SOURCE_INDEX_KEY: index,
                MATERIAL_KEY: materials[material_indices[index]],
                SHOW_FILL_KEY: bool(batch.fills[index, 3] > 0),
            },
            bool(batch.show_stroke[index]),
        )
        if curve_types[index] in (CATMULL_ROM_TYPE, BEZIER_TYPE) and len(point_indices) > 1:
            handles = None
            if curve_types[index] == BEZIER_TYPE and all_handles is not None:
                handles = all_handles[point_indices]
            stroke = _sample_spline(stroke, handles, bool(batch.cyclic[index]))
        strokes.append(replace(stroke, points=transform_points(stroke.points, to_world)))
    return strokes


def _describe_material(material: Material | None) -> dict[str, Any] | None:
    """Return what is needed to find the material again, or to recreate it in another file."""
    if not (material and material.grease_pencil):
        return None
    style = material.grease_pencil
    return {"name": material.name, "color": [*style.color], "fill_color": [*style.fill_color]}


def _read_handles(drawing: Any) -> FloatArray | None:
    """Return the left and right Bézier handles, shape (point_count, 2, 3), if there are any."""
    if "handle_left" not in drawing.attributes or "handle_right" not in drawing.attributes:
        return None
    names = ("handle_left", "handle_right")
    return np.stack([read_attribute(drawing, name) for name in names], axis=1)


def _sample_spline(
    stroke: StyledStroke, handles: FloatArray | None, is_cyclic: bool
) -> StyledStroke:
    """Sample a Bézier spline or, without `handles`, a uniform Catmull-Rom spline.

    Blender evaluates only the current keyframe, but a pose or a training drawing is on another.
    The last point of a cyclic stroke repeats its first.
    """
    points = stroke.points
    if handles is None:
        before, after = (points[-2], points[1]) if is_cyclic else (points[0], points[-1])
        padded_points = np.vstack([before, points, after])
        tangents = (padded_points[2:] - padded_points[:-2]) / 6
        handles = np.stack([points - tangents, points + tangents], axis=1)
    controls = np.stack([points[:-1], handles[:-1, 1], handles[1:, 0], points[1:]], axis=1)
    segment_samples = sample_bezier_segments(controls, SPLINE_RESOLUTION)
    samples = np.vstack([segment_samples.reshape(-1, 3), points[-1:]])
    indices = np.arange(len(samples)) / SPLINE_RESOLUTION
    return replace(stroke.interpolate_at(indices), points=samples)
