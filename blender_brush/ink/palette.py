"""Give single strokes their own brush, through materials that have a style."""

import bpy
import numpy as np
from bpy.types import Material, Object

from brush_core.numeric.types import IntArray

from ..scene.attributes import read_optional_attribute, write_attribute
from ..scene.property_values import get_property_values
from ..scene.selection import is_spline_selected
from .pipeline import repaint_around_edit
from .resolved_settings import ResolvedSettings, load_brush
from .source_visibility import update_stroke_preview

# The settings that a new palette material copies from its object.
_COPIED_SETTINGS = ("load", "dryness", "wetness", "bleed", "taper", "variation", "fill_style")


def use_palette_brush(source: Object, brush: str) -> None:
    """Use `brush` for the strokes that are drawn next and, in Edit Mode, for the selected ones.

    A selected stroke keeps its colors and its fill. The other strokes keep their ink.
    """
    load_brush(brush)  # It raises if unknown.
    if source.mode == "EDIT":
        with repaint_around_edit(source):
            _activate_styled_slot(source, brush)
            _style_selection(source, brush)
    else:
        _activate_styled_slot(source, brush)
    update_stroke_preview(ResolvedSettings(source, {}))


def _activate_styled_slot(source: Object, brush: str) -> None:
    source.active_material_index = _ensure_styled_slot(source, source.active_material_index, brush)


def _style_selection(source: Object, brush: str) -> None:
    if source.type == "GREASEPENCIL":
        _style_selected_strokes(source, brush)
    elif source.type == "CURVE":
        for spline in filter(is_spline_selected, source.data.splines):
            spline.material_index = _ensure_styled_slot(source, spline.material_index, brush)
    else:
        bpy.ops.object.material_slot_assign()


def _style_selected_strokes(source: Object, brush: str) -> None:
    """Give each selected stroke the version of its own material that has `brush`."""
    frames = [frame for layer in source.data.layers for frame in layer.frames if frame.drawing]
    previous_slots = [_read_material_indices(frame.drawing) for frame in frames]
    # The operator decides which strokes are editable, given locks and multiframe editing.
    bpy.ops.grease_pencil.stroke_material_set(material=source.active_material.name)
    for frame, previous in zip(frames, previous_slots, strict=True):
        slots = _read_material_indices(frame.drawing)
        is_changed = slots != previous
        if is_changed.any():
            for index in np.unique(previous[is_changed]).tolist():
                slots[is_changed & (previous == index)] = _ensure_styled_slot(source, index, brush)
            write_attribute(frame.drawing, "material_index", "INT", "CURVE", slots)
    source.data.update_tag()


def _read_material_indices(drawing: bpy.types.bpy_struct) -> IntArray:
    return read_optional_attribute(drawing, "material_index", 0, len(drawing.strokes))


def _ensure_styled_slot(source: Object, template_index: int, brush: str) -> int:
    """Return the slot of a material that looks as slot `template_index` does, but has `brush`."""
    if not source.material_slots:
        source.data.materials.append(_create_material(source))  # For the existing strokes.
    materials = [slot.material for slot in source.material_slots]
    template = materials[min(template_index, len(materials) - 1)]
    matches = (
        each
        for each in (template, *materials)
        if each and _has_brush(each, brush) and _get_appearance(each) == _get_appearance(template)
    )
    material = next(matches, None)
    if material is None:
        material = template.copy() if template else _create_material(source)
        material.name = bpy.path.display_name(brush)
        if not material.blender_brush.use_style:
            for name in _COPIED_SETTINGS:
                setattr(material.blender_brush, name, getattr(source.blender_brush, name))
        material.blender_brush.use_style = True
        material.blender_brush.brush = brush
        source.data.materials.append(material)
    return source.material_slots.find(material.name)


def _has_brush(material: Material, brush: str) -> bool:
    return material.blender_brush.use_style and material.blender_brush.brush == brush


def _get_appearance(material: Material | None) -> object:
    """Return what decides the look of a material's strokes, other than their brush."""
    if material is None:
        return None
    if style := material.grease_pencil:
        return get_property_values(style), style.stroke_image, style.fill_image
    return material.diffuse_color[:]


def _create_material(source: Object) -> Material:
    material = bpy.data.materials.new("Black")
    material.diffuse_color = (0, 0, 0, 1)
    if source.type == "GREASEPENCIL":
        bpy.data.materials.create_gpencil_data(material)
    return material
