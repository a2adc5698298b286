"""The sidebar's panel for the user's own brushes."""

import bpy
from bpy.types import Context, UILayout

from ..icons import get_brush_icon
from ..model_library import get_library
from ..operators.background import running_jobs
from ..operators.learn import TRAINING_SOURCE_ITEMS, BLENDER_BRUSH_OT_learn
from .base import BrushPanel, draw_job_progress, draw_library_buttons, draw_paragraph
from .ink import get_active_source

PREVIEW_HEIGHT = 5


class BLENDER_BRUSH_PT_brushes(BrushPanel):
    bl_label = "Own Brushes"
    bl_order = 30
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout = self.layout
        column = layout.column(align=True)
        column.label(text="Learn a brush:")
        for identifier, label, _, icon, _ in TRAINING_SOURCE_ITEMS:
            column.operator("blender_brush.learn", text=label, icon=icon).source = identifier
        if BLENDER_BRUSH_OT_learn.job_name in running_jobs:
            draw_job_progress(layout, BLENDER_BRUSH_OT_learn.job_name)

        source = get_active_source(context)
        assigned_name = source.blender_brush.brush if source else ""
        name = context.window_manager.blender_brush_latest_brush or assigned_name
        if name in get_library("brush").list_user_files():
            box = layout.box()
            _draw_brush_details(box, name)
            if source and name != assigned_name:
                box.operator("blender_brush.use_brush").name = name
        draw_library_buttons(layout, "brush", name)


def _draw_brush_details(layout: UILayout, name: str) -> None:
    from brush_core import BrushError

    layout.label(text=name, translate=False)
    try:
        description = get_library("brush").load_model(name).origin
    except BrushError as error:
        description = str(error)
    draw_paragraph(layout, description)
    row = layout.row(align=True)
    for preview_name in ("samples", "stroke"):
        if icon_id := get_brush_icon(name, preview_name):
            row.template_icon(icon_id, scale=PREVIEW_HEIGHT)


register, unregister = bpy.utils.register_classes_factory((BLENDER_BRUSH_PT_brushes,))
