"""Evaluate a scene with its render visibility, without changing its frame or its poses."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Context, LayerCollection, ViewLayer

# It hides a painted source from renders. The ink still needs the source's points.
HIDING_MODIFIER = "Hidden by Ink"


@contextmanager
def open_render_view_layer(context: Context) -> Iterator[ViewLayer]:
    """Yield the view layer of a temporary copy of the scene, in which what renders is visible.

    Call `view_layer.id_data.frame_set(frame)`, then read `view_layer.depsgraph`. That graph is
    inactive, so it writes nothing back to the original objects. An object's own `hide_render`
    can be animated, so the caller tests it on the evaluated object.
    """
    with ExitStack() as stack:

        def set_temporarily(owner: Any, name: str, value: Any) -> None:
            if getattr(owner, name) != value:
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

        for collection in bpy.data.collections:
            set_temporarily(collection, "hide_viewport", collection.hide_render)
        for obj in bpy.data.objects:
            if obj.hide_render and not obj.animation_data and obj != context.scene.camera:
                continue
            set_temporarily(obj, "hide_viewport", False)
            for modifier in obj.modifiers:
                if not modifier.name.startswith(HIDING_MODIFIER):
                    set_temporarily(modifier, "show_viewport", modifier.show_render)
                if modifier.type in {"SUBSURF", "MULTIRES"}:
                    set_temporarily(modifier, "levels", modifier.render_levels)

        scene = context.scene.copy()
        stack.callback(bpy.data.scenes.remove, scene)
        scene.render.simplify_subdivision = scene.render.simplify_subdivision_render
        view_layer = scene.view_layers[context.view_layer.name]
        for other_layer in [each for each in scene.view_layers if each != view_layer]:
            scene.view_layers.remove(other_layer)
        for layer_collection in iterate_layer_collections(view_layer.layer_collection):
            layer_collection.hide_viewport = False
        for obj in view_layer.objects:
            if obj.hide_get(view_layer=view_layer):
                obj.hide_set(False, view_layer=view_layer)
        yield view_layer


def iterate_layer_collections(parent: LayerCollection) -> Iterator[LayerCollection]:
    """Yield the descendants of `parent` that are enabled for rendering."""
    for child in parent.children:
        if not child.collection.hide_render:
            if not child.exclude:
                yield child
            yield from iterate_layer_collections(child)
