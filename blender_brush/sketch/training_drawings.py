"""Read the drawings that Teach learns from, with their pressure, materials, layers and fills."""

from collections import Counter
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from brush_core.geometry.affine import transform_points
from brush_core.sketch.pen_style import PEN_RADIUS_KEY, measure_pen_radius
from brush_core.sketch.styled_stroke import StyledDrawing, StyledStroke
from brush_core.sketch.training.few_shot import merge_stored_drawings, validate_training_drawing

from ..ink.unhidden_layers import read_unhidden_layers
from .figure import Figure, fit_drawing_plane, project_strokes
from .layer_strokes import (
    LAYER_KEY,
    LAYER_OFFSET_KEY,
    read_styled_strokes,
    read_visible_layers,
)


def prepare_teach_job(
    name: str, kept_drawings: list[StyledDrawing], selection: list[tuple[Object, int | None]]
) -> tuple[str, dict[str, Any]]:
    """Return the core function that teaches the subject `name`, and its arguments.

    The drawings are `kept_drawings`, or else those of the objects and frames in `selection`.
    """
    drawings = kept_drawings or [
        drawing for obj, frame in selection if (drawing := _read_training_drawing(obj, frame))
    ]
    merge_stored_drawings(name, drawings)  # Refuses now what the job would refuse later.
    json_drawings = [[stroke.to_json() for stroke in drawing] for drawing in drawings]
    function_name = "brush_core.sketch.training.few_shot:teach_user_subject"
    return function_name, {"name": name, "drawings": json_drawings}


def convert_recorded_figure(obj: Object, figure: Figure) -> StyledDrawing:
    """Return a figure as a training drawing, or raise BrushError if it cannot be learned."""
    return validate_training_drawing(_add_portable_attributes(obj, figure.strokes))


def _read_training_drawing(obj: Object, frame_number: int | None) -> StyledDrawing:
    """Return what an object shows at a frame (None for the current one), in plane coordinates."""
    if obj.type == "GREASEPENCIL":
        if frame_number is None:
            frame_number = bpy.context.scene.frame_current
        strokes = [
            stroke
            for source in read_visible_layers(obj, frame_number)
            for stroke in read_styled_strokes(obj, source, np.flatnonzero(source.is_visible))
        ]
        strokes = _add_portable_attributes(obj, strokes) if strokes else []
    else:
        batch = read_unhidden_layers(obj)[""]
        batch = batch.select_strokes(np.flatnonzero(batch.get_valid_mask())).close_cyclic_strokes()
        lines = batch.split_points()
        strokes = [StyledStroke(transform_points(line, obj.matrix_world)) for line in lines]
    return project_strokes(strokes, fit_drawing_plane(strokes, obj.matrix_world)) if strokes else []


def _add_portable_attributes(obj: Object, strokes: StyledDrawing) -> StyledDrawing:
    """Add what is needed to draw the strokes on another object, with other layers and pens."""
    layer_indices = {layer.name: index for index, layer in enumerate(obj.data.layers)}
    lines = [stroke for stroke in strokes if stroke.show_stroke] or strokes
    line_counts = Counter(line.stroke_attributes[LAYER_KEY] for line in lines)
    main_layer_index = layer_indices[max(line_counts, key=line_counts.__getitem__)]
    pen_radius = measure_pen_radius(strokes)
    portable_strokes = []
    for stroke in strokes:
        layer_offset = layer_indices[stroke.stroke_attributes[LAYER_KEY]] - main_layer_index
        added = {LAYER_OFFSET_KEY: layer_offset, PEN_RADIUS_KEY: pen_radius}
        portable_strokes.append(
            replace(stroke, stroke_attributes={**stroke.stroke_attributes, **added})
        )
    return portable_strokes
