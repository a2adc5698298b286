"""The sidebar's Paper and Export panel. It acts on the scene, whatever is selected."""

import bpy
from bpy.types import Context

from ..operators.paper import describe_tone_mapping
from .base import BrushPanel, draw_paragraph


class BLENDER_BRUSH_PT_output(BrushPanel):
    bl_label = "Paper and Export"
    bl_order = 26
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_menu_enum("blender_brush.add_paper", "kind", icon="TEXTURE")
        layout.operator("blender_brush.export", icon="EXPORT")
        if warning := describe_tone_mapping(context.scene):
            box = layout.box()
            draw_paragraph(box, warning)
            box.operator("blender_brush.standard_view", icon="COLOR")


register, unregister = bpy.utils.register_classes_factory((BLENDER_BRUSH_PT_output,))
