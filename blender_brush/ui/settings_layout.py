"""Draw the paint settings, for the sidebar and for the Paint operator's redo panel."""

from typing import Any

from bpy.types import UILayout


def draw_width_setting(layout: UILayout, settings: Any) -> None:
    """Draw the width of a source, or of the Paint operator."""
    automatic_width = getattr(settings, "automatic_width", 0.0)  # The operator has none.
    if not settings.width and automatic_width:
        layout.prop(settings, "effective_width")
    else:
        layout.prop(settings, "width", text="Width" if settings.width else "Width (Auto)")


def draw_color_and_seed(layout: UILayout, settings: Any) -> None:
    row = layout.row(heading="Colour", align=True)
    row.prop(settings, "use_colour", text="")
    swatch = row.row(align=True)
    swatch.active = settings.use_colour
    swatch.prop(settings, "colour", text="")
    layout.prop(settings, "seed")


def draw_style_settings(layout: UILayout, settings: Any) -> None:
    """Draw the settings that a material can have too."""
    column = layout.column(align=True)
    for name in ("load", "dryness", "wetness", "bleed", "taper", "variation"):
        column.prop(settings, name)
    column = layout.column(align=True)
    column.prop(settings, "fill_style")
    if settings.fill_style != "FLAT":
        column.prop(settings, "fill_fade")
        if settings.fill_fade:
            column.prop(settings, "fill_fade_angle", text="Direction")


def draw_stroke_settings(layout: UILayout, settings: Any) -> None:
    column = layout.column(heading="Follow")
    column.prop(settings, "use_pressure")
    column.prop(settings, "use_opacity")
    for name in ("dabs", "smoothing", "join_fragments"):
        layout.prop(settings, name)
