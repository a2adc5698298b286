"""The sidebar's Ink panel."""

import bpy
from bpy.types import Context, Object

from ...ink.layer_brushes import find_layer_brush
from ...ink.live_update import get_live_error
from ...ink.object_links import DRAW_ON, get_selected_sources, is_source_hidden
from ..icons import get_brush_enum_items
from ..settings_layout import (
    draw_color_and_seed,
    draw_stroke_settings,
    draw_style_settings,
    draw_width_setting,
)
from .base import BrushPanel, draw_paragraph

PALETTE_COLUMN_COUNT = 2
PAINT_BUTTON_HEIGHT = 1.5
PREVIEW_HEIGHT = 4


def get_active_source(context: Context) -> Object | None:
    return next(iter(get_selected_sources(context)), None)


class BLENDER_BRUSH_PT_ink(BrushPanel):
    bl_label = "Ink"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        layout.use_property_decorate = False
        source = get_active_source(context)
        if source is None:
            draw_paragraph(layout, "Select a Grease Pencil, curve or Text object")
            return
        settings = source.blender_brush
        column = layout.column(align=True)
        column.template_icon_view(
            settings, "previewed_brush", show_labels=True, scale=PREVIEW_HEIGHT
        )
        column.prop(settings, "brush", text="")
        draw_width_setting(layout, settings)

        row = layout.row(align=True)
        row.use_property_split = False
        row.scale_y = PAINT_BUTTON_HEIGHT
        split = row.split(factor=0.7, align=True)
        if settings.parts and settings.has_unpainted_settings and not settings.live:
            split.operator("blender_brush.paint", text="Paint Again", icon="FILE_REFRESH")
        else:
            split.operator("blender_brush.paint")
        split.prop(settings, "live", toggle=True)
        if error := get_live_error(source):
            draw_paragraph(layout, error)
        start, end = settings.baked_range
        scene = context.scene
        if settings.parts and start <= end and (scene.frame_start < start or scene.frame_end > end):
            draw_paragraph(layout, f"Frames {start} to {end} are baked. Paint again for the rest")

        row = layout.row(align=True)
        if is_source_hidden(source):
            row.operator("blender_brush.show_source", text="Show Source")
        elif settings.parts:
            row.operator("blender_brush.show_source", text="Hide Source")
        if settings.parts:
            row = row.row(align=True)
            row.alignment = "RIGHT"  # These take only the width of their labels.
            row.operator("blender_brush.detach", text="Detach")
            row.operator("blender_brush.remove_ink", text="Remove")


class SourcePanel(BrushPanel):
    bl_parent_id = "BLENDER_BRUSH_PT_ink"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return get_active_source(context) is not None

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = True
        self.draw_source(context, get_active_source(context))

    def draw_source(self, context: Context, source: Object) -> None:
        raise NotImplementedError


class BLENDER_BRUSH_PT_look(SourcePanel):
    bl_label = "Look"

    def draw_source(self, context: Context, source: Object) -> None:
        settings = source.blender_brush
        draw_color_and_seed(self.layout, settings)
        draw_style_settings(self.layout, settings)
        draw_stroke_settings(self.layout, settings)
        self.layout.prop(settings, "facing")
        if settings.facing == "SURFACE":
            self.layout.prop(settings, "surface")
        self.layout.operator("blender_brush.refit")


class BLENDER_BRUSH_PT_palette(SourcePanel):
    bl_label = "Palette"

    def draw_source(self, context: Context, source: Object) -> None:
        layout = self.layout
        material = source.active_material
        style = material.blender_brush if material and material.blender_brush.use_style else None
        grid = layout.grid_flow(row_major=True, columns=PALETTE_COLUMN_COUNT, align=True)
        for name, _, _, icon, _ in get_brush_enum_items(self, context):
            is_active = style is not None and style.brush == name
            button = grid.operator(
                "blender_brush.palette_brush",
                text=name,
                translate=False,
                icon_value=icon,
                depress=is_active,
            )
            button.brush = name
        if source.mode == "EDIT":
            row = layout.row(align=True)
            row.operator("blender_brush.reseed_strokes", text="Re-seed")
            row.operator("blender_brush.reverse_strokes", text="Reverse")
        if material:
            layout.label(text=material.name, translate=False, icon="MATERIAL")
            layout.prop(material.blender_brush, "use_style")
        if style:
            layout.prop(style, "brush")
            layout.prop(style, "width")
            draw_style_settings(layout, style)


class BLENDER_BRUSH_PT_layers(SourcePanel):
    bl_label = "Layer Brushes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        source = get_active_source(context)
        return source is not None and source.type == "GREASEPENCIL"

    def draw_source(self, context: Context, source: Object) -> None:
        for layer in reversed(source.data.layers):
            if entry := find_layer_brush(source, layer.name):
                self.layout.prop(
                    entry, "brush", text=layer.name, translate=False, placeholder="Object's"
                )
            else:
                row = self.layout.split(factor=0.4)
                row.label(text=layer.name, translate=False)
                button = row.operator("blender_brush.layer_brush", text="Own Brush", icon="ADD")
                button.layer = layer.name
                button.brush = source.blender_brush.brush


class BLENDER_BRUSH_PT_animation(SourcePanel):
    bl_label = "Animation"

    def draw_source(self, context: Context, source: Object) -> None:
        layout = self.layout
        settings = source.blender_brush
        if DRAW_ON in source:
            layout.prop(source, f'["{DRAW_ON}"]', text="Draw On")
        layout.prop(settings, "pace")
        layout.prop(settings, "boil")
        if settings.use_bake:
            layout.prop(settings, "use_bake", text="Every Frame")
            column = layout.column(align=True)
            column.prop(settings, "bake_start")
            column.prop(settings, "bake_end")
        else:
            layout.operator("blender_brush.bake")


register, unregister = bpy.utils.register_classes_factory(
    (
        BLENDER_BRUSH_PT_ink,
        BLENDER_BRUSH_PT_look,
        BLENDER_BRUSH_PT_palette,
        BLENDER_BRUSH_PT_layers,
        BLENDER_BRUSH_PT_animation,
    )
)
