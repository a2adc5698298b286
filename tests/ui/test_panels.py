"""Every panel draws without an error, and every control has a tooltip."""

import bpy
import numpy as np

from helpers.sketch_window import get_ghost

LINE = np.linspace((-1, 0), (1, 0), 8)


def get_tooltip(item):
    """Return a control's tooltip. Blender looks some up only on hover, such as a menu's."""
    if item["tip"]:
        return item["tip"]
    if "operator" in item:
        module_name, name = item["operator"].partition("(")[0].split(".")[-2:]
        return getattr(getattr(bpy.ops, module_name), name).get_rna_type().description
    class_name, property_name = item["rna"].partition("[")[0].split(".")
    owner = bpy.types.PropertyGroup.bl_rna_get_subclass_py(class_name)
    return (owner or getattr(bpy.types, class_name)).bl_rna.properties[property_name].description


async def test_every_panel_draws_with_tooltips(window):
    await window.reset(expand_panels=True)
    items = await window.get_sidebar_items()
    drawn_names = window.get_drawn_panel_names()

    await window.add_grease_pencil([LINE])
    items += await window.get_sidebar_items()
    drawn_names |= window.get_drawn_panel_names()

    await window.press_button("Paint Strokes")
    await window.wait_for_operators()
    items += await window.get_sidebar_items()
    drawn_names |= window.get_drawn_panel_names()

    await window.invoke_operator("object.mode_set", mode="EDIT")
    await window.press_button("dry")
    settings = window.active_object.blender_brush
    settings.facing = "SURFACE"
    settings.fill_fade = 0.5
    settings.use_bake = True
    window.area.spaces.active.shading.type = "SOLID"
    await window.invoke_operator("blender_brush.complete", subject="cat")
    await window.wait_until(lambda: get_ghost(window))
    items += await window.get_sidebar_items()

    panels = [panel for panel in window.get_panel_classes() if panel.bl_region_type == "UI"]
    assert drawn_names >= {panel.__name__ for panel in panels}, drawn_names
    controls = [item for item in items if "operator" in item or "rna" in item]
    without_tooltip = [item for item in controls if not get_tooltip(item)]
    assert controls
    assert not without_tooltip, without_tooltip


async def test_only_the_first_painting_and_completion_start_unfolded(window):
    await window.add_grease_pencil([LINE])
    items = await window.get_sidebar_items()
    buttons = [item["draw_string"] for item in items if "operator" in item]
    assert buttons == ["Paint Strokes", "Record", "Complete"], buttons


async def test_panels_draw_for_a_curve_and_for_a_mesh(window):
    await window.reset(expand_panels=True)
    with window.override_context():
        bpy.ops.curve.primitive_bezier_circle_add()
    assert "Paint Strokes" in await window.get_sidebar_text()
    with window.override_context():
        bpy.ops.mesh.primitive_cube_add()
    assert "Paint Strokes" not in await window.get_sidebar_text()
