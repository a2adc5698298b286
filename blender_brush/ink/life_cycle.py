"""Keep ink with its source through what the user does to either: move, hide, key, delete, copy."""

import bpy
from bpy.types import Collection, Depsgraph, Object, Scene

from ..scene.layers import get_animated_paths
from ..scene.render_evaluation import HIDING_MODIFIER
from .drivers import PropertyReference, find_driver, get_driver_variables, get_drivers
from .in_front import update_front_ratio
from .ink_objects import (
    copy_ink_of_original,
    delete_ink_objects,
    has_user_edits,
    mark_detached,
    restore_source,
)
from .modifier_stack import DEFORM_MODIFIER
from .object_links import (
    CLOCK_KEY,
    DRAW_ON,
    get_ink_objects,
    has_version_1_layout,
    set_ink_objects,
)
from .playback import has_curve_surface
from .property_links import (
    get_layer_name,
    get_styled_materials,
    link_ink_properties,
    store_setting_samples,
)
from .source_visibility import hide_source, update_selection_outline
from .transform_tracking import adjust_for_applied_transform

_SOURCE_HIDDEN_KEY = "ink_source_hidden"  # On ink: the last seen state of its source's eye icon.
# What a driver gives ink whose source has been deleted from the file.
_ORPHAN_VALUES = {"hide_render": False, "hide_viewport": False, '["ink_undrawn"]': 0.0}


def sync_updates(depsgraph: Depsgraph) -> None:
    """Update the ink of the sources that `depsgraph` has just evaluated or newly animated."""
    updated = {update.id.original for update in depsgraph.updates}
    sources = {each for each in updated if isinstance(each, Object) and DRAW_ON in each}
    if depsgraph.id_type_updated("ACTION") or depsgraph.id_type_updated("MATERIAL"):
        sources |= {
            obj for obj in depsgraph.scene.objects if DRAW_ON in obj and _has_animation(obj)
        }
    for source in sources:
        sync_source(source)


def sync_source(source: Object) -> None:
    """Copy or drive the source's properties on its ink."""
    if not source.is_editable or has_version_1_layout(source):
        return
    for ink in get_ink_objects(source):
        if ink.is_editable:
            link_ink_properties(ink)
            if modifier := ink.modifiers.get(DEFORM_MODIFIER):
                PropertyReference.from_modifier_input(modifier, "Layer").set_value(
                    get_layer_name(ink)
                )
    update_selection_outline(source)
    if source.type == "CURVE":
        adjust_for_applied_transform(source)
        is_exposed = HIDING_MODIFIER not in source.modifiers and has_curve_surface(source)
        if is_exposed and source.blender_brush.is_hidden:
            hide_source(source)


def sync_objects(linked_uids: set[int]) -> None:
    """Apply deletions, duplications, and changes of collection or visibility, to all ink.

    Args:
        linked_uids: The `session_uid` of each source and ink object that has been seen in a
            collection. An object that is in none was deleted if it is in this set, and is newly
            appended or linked otherwise. The set is updated.
    """
    collections = _get_collections_by_object()
    obsolete = []
    attached = set()
    has_restored_source = False
    for source in [obj for obj in bpy.data.objects if DRAW_ON in obj and obj.blender_brush.parts]:
        if source in collections and source.is_editable and not has_version_1_layout(source):
            copy_ink_of_original(source)
        ink_objects = get_ink_objects(source)
        attached.update(ink_objects)
        deleted = [
            ink for ink in ink_objects if ink not in collections and ink.session_uid in linked_uids
        ]
        if source not in collections and source.session_uid in linked_uids:
            deleted = ink_objects
        remaining = [ink for ink in ink_objects if ink not in deleted]
        if source.is_editable and not source.override_library:
            obsolete += deleted
            if not remaining:
                restore_source(source)
                has_restored_source = True
            elif len(remaining) < len(source.blender_brush.parts):
                set_ink_objects(source, remaining)
        if source in collections and not has_version_1_layout(source):
            for ink in remaining:
                _match_collections(ink, collections[source], collections.get(ink, set()))
                _match_visibility(ink, source)
            update_selection_outline(source)

    for ink in [obj for obj in bpy.data.objects if CLOCK_KEY in obj and obj.is_editable]:
        if ink.blender_brush_part.is_attached and ink.blender_brush_part.source is None:
            obsolete.append(ink)
        elif ink not in attached:
            _detach_orphan(ink)
    _delete_unless_edited(obsolete, collections, has_restored_source)
    linked_uids.update(obj.session_uid for obj in _get_collections_by_object())


def prepare_for_rendering(scene: Scene) -> None:
    for source in (obj for obj in scene.objects if DRAW_ON in obj and not obj.hide_render):
        if any(
            ink.hide_render and not find_driver(ink, "hide_render")
            for ink in get_ink_objects(source)
        ):
            sync_source(source)
    update_front_ratio(scene)


def prepare_for_saving() -> None:
    """Store what playback without the add-on needs, and drop pairs that only hold each other."""
    collections = _get_collections_by_object()
    sources = [obj for obj in bpy.data.objects if DRAW_ON in obj and obj.is_editable]
    for source in sources:
        ink_objects = get_ink_objects(source)
        is_unused = source not in collections and not source.use_fake_user and not source.asset_data
        if ink_objects and is_unused and collections.keys().isdisjoint(ink_objects):
            restore_source(source)
            delete_ink_objects(ink_objects)
        else:
            sync_source(source)
            update_selection_outline(source, is_saving=True)
    ink_objects = [obj for obj in bpy.data.objects if CLOCK_KEY in obj and obj.is_editable]
    store_setting_samples(ink_objects, bpy.context.scene)
    for scene in bpy.data.scenes:
        update_front_ratio(scene)


def _has_animation(source: Object) -> bool:
    owners = (source, source.data, *get_styled_materials(source).values())
    return any(map(get_animated_paths, owners))


def _get_collections_by_object() -> dict[Object, set[Collection]]:
    """`Object.users_collection` would take time in proportion to the file for each object."""
    collections: dict[Object, set[Collection]] = {}
    scenes: list[Scene] = list(bpy.data.scenes)
    for collection in (*bpy.data.collections, *(scene.collection for scene in scenes)):
        for obj in collection.objects:
            if DRAW_ON in obj or CLOCK_KEY in obj:
                collections.setdefault(obj, set()).add(collection)
    return collections


def _match_collections(ink: Object, expected: set[Collection], actual: set[Collection]) -> None:
    for collection in expected ^ actual:
        if collection.is_editable and not collection.override_library:
            if collection in expected:
                collection.objects.link(ink)
            else:
                collection.objects.unlink(ink)


def _match_visibility(ink: Object, source: Object) -> None:
    """Follow changes of the source's eye icon, and leave the user free to use the ink's own."""
    view_layer_objects = bpy.context.view_layer.objects
    if ink.is_editable and source.name in view_layer_objects and ink.name in view_layer_objects:
        is_hidden = source.hide_get()
        if is_hidden != bool(ink.get(_SOURCE_HIDDEN_KEY)):
            ink[_SOURCE_HIDDEN_KEY] = is_hidden
            ink.hide_set(is_hidden)


def _detach_orphan(ink: Object) -> None:
    """Free a duplicate of ink from its source, and ink of any kind from a deleted source."""
    if ink.blender_brush_part.source:
        mark_detached(ink)
    for fcurve in get_drivers(ink):
        variables = get_driver_variables(fcurve)
        if fcurve.data_path in _ORPHAN_VALUES and any(each.owner is None for each in variables):
            reference = PropertyReference.from_data_path(ink, fcurve.data_path, 0)
            if "frame" not in fcurve.driver.expression:
                reference.set_constant(_ORPHAN_VALUES[fcurve.data_path])


def _delete_unless_edited(
    ink_objects: list[Object], collections: dict[Object, set[Collection]], has_restored_source: bool
) -> None:
    edited = [ink for ink in ink_objects if ink in collections and has_user_edits(ink)]
    for ink in edited:
        mark_detached(ink)
        _detach_orphan(ink)
    if ink_objects or has_restored_source:
        delete_ink_objects([ink for ink in ink_objects if ink not in edited])
