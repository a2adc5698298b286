"""Read the ink that release 0.1 stored, with an object for each keyframe, and convert it."""

import zlib

import bpy
import numpy as np
from bpy.types import Material, Object

from brush_core.ink.stroke_tracking import EMPTY_RECORDS, VERSION_1_RECORD_DTYPE, migrate_records
from brush_core.numeric.types import RecordArray

from ..scene.attributes import read_attribute
from ..scene.layers import is_property_animated
from ..scene.render_evaluation import HIDING_MODIFIER
from ..shading.node_builder import OWNERSHIP_KEY
from .drivers import get_drivers
from .mesh_io import CHECKSUM_KEY, RECORDS_KEY

_HIDDEN_LAYER_RECORDS_KEY = "_ink_records"
_DRIVEN_PATHS = {
    *("color", "hide_render", "hide_viewport", "location", "rotation_euler", "scale"),
    *('["ink_boil"]', '["ink_undrawn"]'),
}


def read_version_1_records(ink_objects: list[Object]) -> dict[int, RecordArray]:
    """Return the records of one layer's ink objects, by the first frame of their keyframes."""
    records: dict[int, RecordArray] = {}
    for ink in sorted(ink_objects, key=lambda ink: ink.blender_brush_part.number):
        frame = ink.blender_brush_part.first_frame
        part = migrate_records(ink.data.get(RECORDS_KEY, b""))
        records[frame] = np.concatenate([records.get(frame, EMPTY_RECORDS), part])
    return records


def read_hidden_layer_records(source: Object) -> RecordArray:
    return migrate_records(source.get(_HIDDEN_LAYER_RECORDS_KEY, b""))


def is_version_1_ink_edited(ink: Object) -> bool:
    mesh = ink.data
    if CHECKSUM_KEY not in mesh:  # Fills had no checksum.
        return False
    row_count = np.frombuffer(mesh[RECORDS_KEY], VERSION_1_RECORD_DTYPE)["rows"].sum()
    if len(mesh.vertices) != 2 * row_count or ink.vertex_groups or mesh.shape_keys:
        return True
    return mesh[CHECKSUM_KEY] != zlib.crc32(read_attribute(mesh, "position").tobytes()) >> 1


def get_user_material(ink: Object) -> Material | None:
    """Return the material of version 1 ink, unless it is the one that painting assigned."""
    material = ink.active_material
    if material is None or not isinstance(material.get(OWNERSHIP_KEY), str):
        return material
    key = material[OWNERSHIP_KEY]
    original = next(each for each in bpy.data.materials if each.get(OWNERSHIP_KEY) == key)
    emissions = [node for node in material.node_tree.nodes if node.type == "EMISSION"]
    color_sources = [link.from_node.type for node in emissions for link in node.inputs[0].links]
    is_unedited = color_sources == ["ATTRIBUTE"] and material.name.startswith("Ink ")
    return None if material == original and is_unedited else material


def find_version_1_materials(ink_objects: list[Object]) -> set[Material]:
    """Return the materials that painting assigned, which can be removed once they are unused."""
    old_objects = [ink for ink in ink_objects if not ink.blender_brush_part.is_attached]
    return {ink.active_material for ink in old_objects if not get_user_material(ink)} - {None}


def restore_version_1_source(source: Object) -> None:
    """Undo the way in which release 0.1 hid a source."""
    settings = source.blender_brush
    if settings.display_type:
        source.display_type = settings.display_type
        settings.display_type = ""
    if modifier := source.modifiers.get(HIDING_MODIFIER):
        tree = modifier.node_group
        source.modifiers.remove(modifier)
        if tree and not tree.users:
            bpy.data.node_groups.remove(tree)
    if not is_property_animated(source, "hide_render"):
        source.hide_render = False
    if source.name in bpy.context.view_layer.objects:
        source.hide_set(False)
    source.pop(_HIDDEN_LAYER_RECORDS_KEY, None)


def merge_version_1_ink(ink_objects: list[Object]) -> Object:
    """Return one of a layer's ink objects, reset, with the modifiers of all of them."""
    ink = max(ink_objects, key=lambda each: (len(each.modifiers), len(each.children)))
    for other in ink_objects:
        for modifier in other.modifiers:
            if modifier.name not in ink.modifiers:
                with bpy.context.temp_override(object=other, selected_objects=[ink]):
                    bpy.ops.object.modifier_copy_to_selected(modifier=modifier.name)
    for fcurve in get_drivers(ink):
        if fcurve.data_path in _DRIVEN_PATHS:
            ink.animation_data.drivers.remove(fcurve)
    ink.hide_viewport = False
    ink.hide_render = False
    ink.delta_location = (0, 0, 0)
    ink.matrix_basis.identity()
    old_mesh = ink.data
    ink.data = bpy.data.meshes.new(old_mesh.name)
    if not old_mesh.users:
        bpy.data.meshes.remove(old_mesh)
    return ink
