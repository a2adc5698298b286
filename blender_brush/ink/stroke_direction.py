"""Reverse or re-seed the selected strokes."""

import bpy
import numpy as np
from bpy.types import Object

from brush_core import BrushError
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.ink.stroke_tracking import compute_landmarks, match_by_shape

from ..scene.selection import is_spline_selected, read_stroke_selection
from ..scene.stroke_reader import read_drawing, read_evaluated_layers
from .pipeline import paint_sources, repaint_around_edit
from .stored_ink import StoredInk


def reverse_selected_strokes(source: Object) -> None:
    with repaint_around_edit(source):
        if source.type == "GREASEPENCIL":
            bpy.ops.grease_pencil.stroke_switch_direction()
        else:
            bpy.ops.curve.switch_direction()


def reseed_selected_strokes(source: Object) -> None:
    """Repaint `source`, with new seeds for the strokes that are selected on the current frame."""
    stored = StoredInk(source)
    seeds = set()
    for layer_name, strokes in _read_selected_strokes(source).items():
        layer = stored.layers.get(layer_name)
        frames = [*layer.store.mesh_ids, *layer.stale_records] if layer else []
        shown_frames = [frame for frame in frames if frame <= bpy.context.scene.frame_current]
        if layer and shown_frames and len(strokes):
            records = layer.get_records(max(shown_frames))
            matches = match_by_shape(compute_landmarks(strokes), records["landmarks"], 1e-6)
            seeds.update(records["seed"][matches[matches >= 0]].tolist())
    if not seeds:
        raise BrushError("No painted stroke is selected; select some in Edit Mode")
    paint_sources([source], {}, reseeded=seeds)


def _read_selected_strokes(source: Object) -> dict[str, StrokeBatch]:
    if source.type == "CURVE":
        source.update_from_editmode()
        is_selected = np.array([is_spline_selected(spline) for spline in source.data.splines], bool)
        strokes = read_evaluated_layers(source)[""]
        return {"": strokes.select_strokes(np.flatnonzero(is_selected[: len(strokes)]))}
    selected = {}
    for layer in getattr(source.data, "layers", ()):
        if (frame := layer.current_frame()) and frame.drawing and not layer.lock:
            strokes = read_drawing(frame.drawing, source)
            is_selected = read_stroke_selection(frame.drawing, strokes.offsets, default=True)
            is_selected &= strokes.get_valid_mask()
            selected[layer.name] = strokes.select_strokes(np.flatnonzero(is_selected))
    return selected
