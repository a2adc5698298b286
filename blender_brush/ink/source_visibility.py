"""Hide a source's lines behind its ink, and show them again.

A modifier hides them. The object itself stays visible and keeps its own visibility settings, so
it can be selected, and shows its keys and onion skins.
"""

import math

import bpy
import numpy as np
from bpy.types import Mesh, NodesModifier, Object

from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.numeric.ragged import compute_segment_means
from brush_core.numeric.types import FloatArray

from ..scene.attributes import read_attribute
from ..scene.mesh_geometry import write_geometry
from ..scene.render_evaluation import HIDING_MODIFIER
from .drivers import PropertyReference
from .keyframe_pages import create_storage_object
from .modifier_stack import (
    DEFORM_MODIFIER,
    ModifierSpecification,
    ensure_modifier,
    get_user_modifiers,
    move_to_last,
    remove_modifier,
)
from .nodes.source import ensure_curve_hiding_group, ensure_stroke_hiding_group
from .object_links import get_ink_objects
from .playback import has_curve_surface
from .resolved_settings import MOUSE_OPACITY, ResolvedSettings


def hide_source(source: Object) -> None:
    source.blender_brush.is_hidden = True
    if source.type == "GREASEPENCIL":
        is_followed = any(DEFORM_MODIFIER in ink.modifiers for ink in get_ink_objects(source))
        inputs = {"Keep Points": is_followed}
        specification = ModifierSpecification(HIDING_MODIFIER, ensure_stroke_hiding_group(), inputs)
    elif source.type == "CURVE" and not source.modifiers and not has_curve_surface(source):
        return  # It renders nothing.
    else:
        specification = ModifierSpecification(HIDING_MODIFIER, ensure_curve_hiding_group(), {})
    modifier = ensure_modifier(source, specification)
    if source.type != "GREASEPENCIL" and modifier.show_in_editmode:
        modifier.show_in_editmode = False
    move_to_last(modifier)


def show_source(source: Object) -> None:
    source.blender_brush.is_hidden = False
    if modifier := source.modifiers.get(HIDING_MODIFIER):
        remove_modifier(source, modifier)


def mark_strokes_painted(source: Object, drawings: list[StrokeBatch], replace: bool) -> None:
    """Tell the modifier of a hidden Grease Pencil source which strokes have ink.

    Args:
        source: The source.
        drawings: Its strokes, after the user's modifiers.
        replace: Whether `drawings` are all of them, or only those that changed.
    """
    modifier = source.modifiers[HIDING_MODIFIER]
    match_by_time = bool(get_user_modifiers(source))
    PropertyReference.from_modifier_input(modifier, "Match by Time").set_value(match_by_time)
    signatures = [
        _compute_signatures(strokes, match_by_time) for strokes in drawings if len(strokes)
    ]
    # The signature 0 matches the strokes that modifiers generate, which have no times.
    zero = np.zeros((1, 3), np.float32)
    recent = _ensure_signature_mesh(modifier, "Recent Strokes")
    if replace:
        _write_signatures(_ensure_signature_mesh(modifier, "Painted Strokes"), [zero, *signatures])
        _write_signatures(recent, [zero])
    else:
        combined = np.concatenate([read_attribute(recent, "position"), *signatures])
        _write_signatures(recent, [np.unique(combined, axis=0)])


def update_stroke_preview(settings: ResolvedSettings) -> None:
    """Show unpainted strokes at the width and tone that the active material's ink will have."""
    source = settings.source
    modifier = source.modifiers.get(HIDING_MODIFIER)
    if modifier is None or source.type != "GREASEPENCIL":
        return
    material = source.active_material
    material = material if material and material.blender_brush.use_style else None
    layer = source.data.layers.active
    brush = settings.load_brush(settings.get_brush_name(layer.name if layer else "", material))
    pen_width = 2 * settings["usual_radius"] * settings.scale
    scales = {
        "Radius Scale": settings.get_world_width(material) / pen_width if pen_width else 1.0,
        "Opacity Scale": -math.expm1(-brush.parameters.density) / MOUSE_OPACITY,
    }
    for name, value in scales.items():
        PropertyReference.from_modifier_input(modifier, name).set_value(float(value))


def update_selection_outline(source: Object, is_saving: bool = False) -> None:
    """Drop painted strokes while they are selected in Object Mode, where an outline would show."""
    modifier = source.modifiers.get(HIDING_MODIFIER)
    if modifier and source.type == "GREASEPENCIL" and source.is_editable and not bpy.app.background:
        is_outlined = source.mode == "OBJECT" and source.select_get() and not is_saving
        PropertyReference.from_modifier_input(modifier, "Drop Strokes").set_value(is_outlined)


def show_ink_in_viewports() -> None:
    """Switch Solid views, which show ink as plain ribbons, to Material Preview."""
    screens = (window.screen for window in bpy.context.window_manager.windows)
    for area in (area for screen in screens for area in screen.areas if area.type == "VIEW_3D"):
        shading = area.spaces.active.shading
        if shading.type == "SOLID" and not bpy.app.background:
            # The 2D Animation template's white paper is its world.
            shading.use_scene_world |= shading.background_type == "WORLD"
            shading.type = "MATERIAL"


def _ensure_signature_mesh(modifier: NodesModifier, input_name: str) -> Mesh:
    """Return a mesh whose vertices identify painted strokes. Duplicates do not share it."""
    reference = PropertyReference.from_modifier_input(modifier, input_name)
    obj = reference.get_value()
    if obj is None or obj.users > 1 or not obj.is_editable:
        if obj is None:
            copy = create_storage_object(f"{modifier.id_data.name} {input_name}")
            write_geometry(copy.data, {"position": np.zeros((1, 3), np.float32)})
        else:
            copy = obj.copy()
            copy.data = obj.data.copy()
        reference.set_value(copy)
    return reference.get_value().data


def _write_signatures(mesh: Mesh, parts: list[FloatArray]) -> None:
    positions = np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)
    if not np.array_equal(positions, read_attribute(mesh, "position")):
        write_geometry(mesh, {"position": positions})
        mesh.update_tag()


def _compute_signatures(strokes: StrokeBatch, match_by_time: bool) -> FloatArray:
    """Return what nodes/source.py computes for each stroke, shape (stroke_count, 3)."""
    signatures = np.zeros((len(strokes), 3), np.float32)
    for axis, values in enumerate([strokes.times] if match_by_time else strokes.points.T):
        signatures[:, axis] = compute_segment_means(values, strokes.offsets)
    return signatures
