"""Create, attach and remove ink objects."""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Object
from mathutils import Matrix

from ..scene.layers import find_layer, get_animated_paths
from ..scene.stroke_reader import get_layer_parenting
from ..shading.generated_data import remove_unused_data
from .mesh_io import is_ink_edited
from .migration import find_version_1_materials, is_version_1_ink_edited, restore_version_1_source
from .modifier_stack import get_object_inputs, is_generated_modifier
from .object_links import (
    CLOCK_KEY,
    DRAW_ON,
    LAYOUT_VERSION,
    get_ink_objects,
    has_version_1_layout,
    set_ink_objects,
)
from .property_links import get_layer_name, link_ink_properties
from .source_visibility import show_source

# A curve's children travel along its path, so its ink follows it by this constraint.
FOLLOW_CONSTRAINT = "Follow Source"


def create_ink_object(source: Object, name: str) -> Object:
    ink = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    ink.blender_brush_part.source = source
    ink.visible_shadow = False
    ink.visible_diffuse = False
    ink.pass_index = source.pass_index
    for collection in source.users_collection:
        collection.objects.link(ink)
    return ink


def copy_ink_of_original(source: Object) -> None:
    """Give a source that was duplicated without its ink a copy, which shares the ink's data."""
    originals = [link.ink for link in source.blender_brush.parts if link.ink]
    copies = {
        ink: ink.copy() for ink in originals if ink.blender_brush_part.source not in (source, None)
    }
    if not copies:
        return
    replacements = copies | {ink.blender_brush_part.source: source for ink in copies}
    set_ink_objects(source, [copies.get(ink, ink) for ink in originals])
    for original, ink in copies.items():
        ink.blender_brush_part.layer = get_layer_name(original)
        ink.blender_brush_part.source = source
        if ink.parent in replacements:
            parent_inverse = ink.matrix_parent_inverse.copy()
            ink.parent = source
            ink.matrix_parent_inverse = parent_inverse
        if constraint := ink.constraints.get(FOLLOW_CONSTRAINT):
            constraint.target = replacements.get(constraint.target, constraint.target)
        for modifier in filter(is_generated_modifier, ink.modifiers):
            for reference in get_object_inputs(modifier):
                reference.set_value(replacements.get(reference.get_value(), reference.get_value()))
    for ink in copies.values():
        link_ink_properties(ink)


def attach_ink(ink: Object, layer_name: str, reset_transform: bool) -> None:
    """Make `ink` follow its layer's parent. The user's transform of it stays, unless reset."""
    properties = ink.blender_brush_part
    source = properties.source
    if (properties.layer, properties.is_attached) != (layer_name, True):
        properties.layer = layer_name
        properties.is_attached = True
        ink.lineart.usage = "EXCLUDE"
        reset_transform = reset_transform or CLOCK_KEY not in ink
    parent, bone_name, parent_inverse = get_layer_parenting(source, find_layer(source, layer_name))
    constraint = ink.constraints.get(FOLLOW_CONSTRAINT)
    current_parent = constraint.target if constraint else ink.parent
    if (current_parent, ink.parent_bone) == (parent, bone_name) and not reset_transform:
        return
    if parent.type == "CURVE":
        constraint = constraint or ink.constraints.new("COPY_TRANSFORMS")
        constraint.name = FOLLOW_CONSTRAINT
        constraint.target = parent
        constraint.mix_mode = "BEFORE_FULL"
        ink.parent = None
    else:
        if constraint:
            ink.constraints.remove(constraint)
        ink.parent = parent
        ink.parent_type = "BONE" if bone_name else "OBJECT"
        ink.parent_bone = bone_name
    ink.matrix_parent_inverse = parent_inverse
    if reset_transform:
        ink.location = (0, 0, 0)
        ink.rotation_euler = (0, 0, 0)
        ink.scale = (1, 1, 1)


def has_user_edits(ink: Object) -> bool:
    """Return whether the user has changed the mesh of attached ink, of either layout."""
    if ink.mode == "EDIT":
        return True
    return (
        is_ink_edited(ink) if ink.blender_brush_part.is_attached else is_version_1_ink_edited(ink)
    )


def mark_detached(ink: Object) -> None:
    """Mark ink as belonging to no source."""
    ink.blender_brush_part.source = None
    ink.blender_brush_part.is_attached = False


def remove_ink(sources: Iterable[Object]) -> None:
    """Delete the ink of `sources`, and restore them to how they were before it."""
    ink_objects = []
    for source in sources:
        ink_objects += get_ink_objects(source)
        restore_source(source)
        source.blender_brush.automatic_width = 0
    delete_ink_objects(ink_objects)


def restore_source(source: Object) -> None:
    """Unlink a source from its ink, and show its own lines."""
    if has_version_1_layout(source):
        restore_version_1_source(source)
        source.blender_brush.layout_version = LAYOUT_VERSION
    set_ink_objects(source, [])
    if source.blender_brush.live:
        source.blender_brush.live = False
    show_source(source)
    if source.get(DRAW_ON) == 1 and f'["{DRAW_ON}"]' not in get_animated_paths(source):
        del source[DRAW_ON]


def delete_ink_objects(ink_objects: list[Object], new_parent: Object | None = None) -> None:
    """Delete ink objects and their data. Their children move, in place, to `new_parent`."""
    if ink_objects:
        deleted = set(ink_objects)
        for child in [
            obj for obj in bpy.data.objects if obj.parent in deleted and obj not in deleted
        ]:
            _set_parent_in_place(child, new_parent or child.parent.parent)
        meshes = {ink.data for ink in ink_objects}
        materials = find_version_1_materials(ink_objects)
        bpy.data.batch_remove(ink_objects)
        remove_unused_blocks(meshes)
        remove_unused_blocks(materials)
    remove_unused_data()


def remove_unused_blocks(data_blocks: Iterable[ID]) -> None:
    if unused := [each for each in data_blocks if not each.users]:
        bpy.data.batch_remove(unused)


def _set_parent_in_place(child: Object, parent: Object | None) -> None:
    matrix_world = child.matrix_world.copy()
    child.parent = parent
    child.parent_type = "OBJECT"
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe() if parent else Matrix()
    child.matrix_basis = matrix_world
