"""Operators on painted sources: show, detach, remove, and direct single strokes."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object, Operator

from ...ink.layer_brushes import set_layer_brush
from ...ink.object_links import get_ink_objects, get_selected_sources
from ..properties.ink import search_brush_names
from .error_reporting import report_errors
from .undo import include_all_data_in_undo_step


class SourceOperator(Operator):
    """Acts on the selected sources, and on the sources of the selected ink."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a Grease Pencil or curve object, a Text object, or its ink")
        return bool(get_selected_sources(context))

    @report_errors
    def execute(self, context: Context) -> set[str]:
        self.process_sources(context, get_selected_sources(context))
        include_all_data_in_undo_step(context)
        return {"FINISHED"}

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        raise NotImplementedError


class EditModeOperator(SourceOperator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select strokes of a Grease Pencil or curve object in Edit Mode")
        return context.mode in {"EDIT_GREASE_PENCIL", "EDIT_CURVE"}


class BLENDER_BRUSH_OT_show_source(SourceOperator):
    """Show the lines that the ink was painted from, or hide them again"""

    bl_idname = "blender_brush.show_source"
    bl_label = "Show Source"

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.source_toggle import toggle_sources

        toggle_sources(sources)
        _select_sources(context, sources)


class BLENDER_BRUSH_OT_detach(SourceOperator):
    """Make the ink independent of its source, for editing by hand. Nothing will overwrite it"""

    bl_idname = "blender_brush.detach"
    bl_label = "Detach Ink"

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.detaching import detach_sources

        detach_sources(sources, context.scene)


class BLENDER_BRUSH_OT_remove_ink(SourceOperator):
    """Delete the ink, and show the lines again"""

    bl_idname = "blender_brush.remove_ink"
    bl_label = "Remove Ink"

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.ink_objects import remove_ink

        remove_ink(sources)
        _select_sources(context, sources)


class BLENDER_BRUSH_OT_layer_brush(SourceOperator):
    """Give a layer its own brush"""

    bl_idname = "blender_brush.layer_brush"
    bl_label = "Set Layer Brush"

    layer: StringProperty(name="Layer", description="The layer's name")
    brush: StringProperty(name="Brush", description="The brush's name. Empty uses the object's")

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.resolved_settings import load_brush

        if self.brush:
            load_brush(self.brush)  # It raises if unknown.
        for source in sources:
            set_layer_brush(source, self.layer, self.brush)


class BLENDER_BRUSH_OT_palette_brush(SourceOperator):
    """Draw the next strokes with this brush or, in Edit Mode, give it to the selected strokes"""

    bl_idname = "blender_brush.palette_brush"
    bl_label = "Use Brush for Strokes"

    brush: StringProperty(name="Brush", description="The brush's name", search=search_brush_names)

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.palette import use_palette_brush

        use_palette_brush(sources[0], self.brush)


class BLENDER_BRUSH_OT_reseed_strokes(EditModeOperator):
    """Paint the selected strokes again with other random variations"""

    bl_idname = "blender_brush.reseed_strokes"
    bl_label = "Re-seed Strokes"

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.stroke_direction import reseed_selected_strokes

        reseed_selected_strokes(context.object)


class BLENDER_BRUSH_OT_reverse_strokes(EditModeOperator):
    """Reverse the selected strokes, so that the brush enters at their other ends"""

    bl_idname = "blender_brush.reverse_strokes"
    bl_label = "Reverse Strokes"

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.stroke_direction import reverse_selected_strokes

        reverse_selected_strokes(context.object)


def _select_sources(context: Context, sources: list[Object]) -> None:
    """Select `sources` in place of their ink."""
    context.view_layer.update()
    visible_objects = set(context.visible_objects)
    selected_objects = set(context.selected_objects)
    for source in sources:
        for ink in selected_objects.intersection(get_ink_objects(source)):
            ink.select_set(False)
        if source in visible_objects and source not in selected_objects:
            source.select_set(True)
    if sources[0] in visible_objects:
        context.view_layer.objects.active = sources[0]


register, unregister = bpy.utils.register_classes_factory(
    (
        BLENDER_BRUSH_OT_show_source,
        BLENDER_BRUSH_OT_detach,
        BLENDER_BRUSH_OT_remove_ink,
        BLENDER_BRUSH_OT_layer_brush,
        BLENDER_BRUSH_OT_palette_brush,
        BLENDER_BRUSH_OT_reseed_strokes,
        BLENDER_BRUSH_OT_reverse_strokes,
    )
)
