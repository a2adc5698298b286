"""Paint Strokes, Bake Frames and Refit Width."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Event, Object

from ...ink.object_links import get_selected_sources
from ..properties.ink import PAINT_PROPERTIES, copy_properties
from ..settings_layout import (
    draw_color_and_seed,
    draw_stroke_settings,
    draw_style_settings,
    draw_width_setting,
)
from .ink import SourceOperator
from .time_slicing import TimeSlicedOperator
from .undo import include_all_data_in_undo_step


class PaintOperator(SourceOperator, TimeSlicedOperator):
    """Runs the paint pipeline: to its end from a script, and in time slices from the interface."""

    def get_overrides(self) -> dict[str, Any]:
        """Return the settings to store on each source."""
        raise NotImplementedError

    def process_sources(self, context: Context, sources: list[Object]) -> None:
        from ...ink.pipeline import paint_sources

        self.report({"INFO"}, paint_sources(sources, self.get_overrides()).format_message())

    def invoke(self, context: Context, event: Event) -> set[str]:
        return self.start_steps(context, self._iterate_steps(get_selected_sources(context)))

    def _iterate_steps(self, sources: list[Object]) -> Generator[str, None, None]:
        from ...ink.pipeline import iterate_paint_steps
        from ...ink.source_visibility import show_ink_in_viewports

        report = yield from iterate_paint_steps(sources, self.get_overrides())
        show_ink_in_viewports()
        include_all_data_in_undo_step(bpy.context)
        self.report({"INFO"}, report.format_message())


class BLENDER_BRUSH_OT_paint(PaintOperator):
    """Paint the selected lines with the chosen brush"""

    bl_idname = "blender_brush.paint"
    bl_label = "Paint Strokes"

    __annotations__ = copy_properties(PAINT_PROPERTIES, options={"SKIP_SAVE"})

    def get_overrides(self) -> dict[str, Any]:
        """A setting that is not given stays as each source has it."""
        names = filter(self.properties.is_property_set, PAINT_PROPERTIES)
        overrides = {name: getattr(self, name) for name in names}
        if "colour" in overrides:
            overrides = {"use_colour": True, **overrides, "colour": self.colour[:]}
        return overrides

    def invoke(self, context: Context, event: Event) -> set[str]:
        """The button applies the settings that the panel shows to every selected source."""
        source = get_selected_sources(context)[0]
        settings = source.blender_brush
        shown = {name: getattr(settings, name) for name in PAINT_PROPERTIES}
        if not settings.is_property_set("fill_style"):  # Migration chooses it for an older file.
            del shown["fill_style"]
        for name, value in (shown | self.get_overrides()).items():
            setattr(self, name, value)
        return super().invoke(context, event)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "brush")
        draw_width_setting(self.layout, self)
        draw_color_and_seed(self.layout, self)
        draw_style_settings(self.layout, self)
        draw_stroke_settings(self.layout, self)


class BLENDER_BRUSH_OT_bake(PaintOperator):
    """Paint every frame of a range, even where the ink could follow its source without that"""

    bl_idname = "blender_brush.bake"
    bl_label = "Bake Frames"

    frame_start: IntProperty(name="Start", description="The first frame", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="The last frame", options={"SKIP_SAVE"})

    def get_overrides(self) -> dict[str, Any]:
        for name in ("frame_start", "frame_end"):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(bpy.context.scene, name))
        return {"use_bake": True, "bake_start": self.frame_start, "bake_end": self.frame_end}


class BLENDER_BRUSH_OT_refit(PaintOperator):
    """Choose the automatic width again, from the drawing as it is now, and paint with it"""

    bl_idname = "blender_brush.refit"
    bl_label = "Refit Width"

    def get_overrides(self) -> dict[str, Any]:
        return {"width": 0.0, "automatic_width": 0.0}


register, unregister = bpy.utils.register_classes_factory(
    (BLENDER_BRUSH_OT_paint, BLENDER_BRUSH_OT_bake, BLENDER_BRUSH_OT_refit)
)
