"""Paint the scene that a command has opened, and key its draw-on."""

from typing import Any

import bpy
from bpy.types import Object

from ..ink.draw_on import key_linear_draw_on
from ..ink.object_links import get_ink_objects
from ..scene.temporary_data import create_temporary_collection
from .console import call_operator
from .scene_setup import set_frame_range


def paint_sources(sources: list[Object], **settings: Any) -> None:
    """Paint `sources`, even if they cannot be selected. A setting of None stays as it is."""
    overrides = {name: value for name, value in settings.items() if value is not None}
    layer_objects = set(bpy.context.view_layer.objects)
    instanced = {each for obj in set(sources) - layer_objects for each in obj.users_collection}
    with create_temporary_collection(bpy.context) as (parent, _):
        for collection in instanced:  # Only objects of the view layer can be painted.
            parent.children.link(collection)
        with bpy.context.temp_override(selected_objects=sources):
            reports = call_operator(bpy.ops.blender_brush.paint, **overrides)
    for report in reports:
        print(report)


def add_draw_on_keys(sources: list[Object], frames: range) -> None:
    """Key the draw-on of painted sources from 0 to 1 over `frames`, and go to the last one."""
    for source in filter(get_ink_objects, sources):
        key_linear_draw_on(source, frames[0], frames[-1])
    scene = bpy.context.scene
    if not bpy.data.filepath:
        set_frame_range(frames)
    scene.frame_set(frames[-1])
