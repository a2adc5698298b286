"""The sidebar's Text panel."""

import bpy
from bpy.types import Context

from .base import BrushPanel


class BLENDER_BRUSH_PT_text(BrushPanel):
    bl_label = "Text"
    bl_order = 25
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = context.window_manager.blender_brush_text
        lines = settings.get_lines()
        column = layout.column(align=True)
        for line in lines:
            column.prop(line, "text", text="")
        column.prop(settings, "new_line", text="", placeholder="Next line" if lines else "Text")

        column = layout.column()
        column.use_property_split = True
        column.use_property_decorate = False
        column.prop(settings, "brush")
        column.prop(settings, "size")
        column.prop(settings, "duration", text="Draw On")
        column.prop(settings, "vertical")

        row = layout.row()
        row.scale_y = 1.5
        row.operator("blender_brush.write_text")


register, unregister = bpy.utils.register_classes_factory((BLENDER_BRUSH_PT_text,))
