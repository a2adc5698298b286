"""Paint, Live, Bake and their undo, driven by events."""

import bpy
import numpy as np

UPPER_LINE = np.linspace((-1, 0.5), (1, 0.5), 8)
LOWER_LINE = np.linspace((-1, -0.5), (1, -0.5), 8)


def get_source():
    return next(obj for obj in bpy.data.objects if obj.type == "GREASEPENCIL")


def get_ink_heights():
    """Return the set of rounded z values, in half meters, at which the source has ink."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    heights = set()
    for part in get_source().blender_brush.parts:
        ink = part.ink.evaluated_get(depsgraph)
        heights |= {round(2 * (ink.matrix_world @ vertex.co).z) / 2 for vertex in ink.data.vertices}
    return heights


async def test_paint_button_creates_ink_and_undo_removes_it(window):
    await window.add_grease_pencil([UPPER_LINE, LOWER_LINE])
    await window.invoke_operator("object.mode_set", mode="OBJECT")
    await window.press_button("Paint Strokes")
    await window.wait_for_operators()
    assert get_ink_heights() == {0.5, -0.5}

    await window.undo()
    assert get_ink_heights() == set()
    assert get_source().visible_get()


async def test_live_ink_follows_strokes_and_undo(window):
    await window.add_grease_pencil([UPPER_LINE])
    await window.press_button("Paint Strokes")
    await window.wait_for_operators()
    get_source().blender_brush.live = True
    await window.push_undo_step()

    await window.draw_stroke(LOWER_LINE)
    await window.wait_until(lambda: get_ink_heights() == {0.5, -0.5})
    await window.undo()
    await window.wait_until(lambda: get_ink_heights() == {0.5})


async def test_escape_cancels_a_long_bake_without_changing_the_scene(window):
    await window.add_grease_pencil([UPPER_LINE])
    await window.invoke_operator("object.mode_set", mode="OBJECT")
    get_source().modifiers.new("Noise", "GREASE_PENCIL_NOISE").step = 1
    await window.invoke_operator("blender_brush.bake", frame_start=1, frame_end=2000)
    assert window.window.modal_operators

    await window.press_key("ESC")
    await window.wait_for_operators()
    assert [obj.type for obj in bpy.data.objects] == ["GREASEPENCIL"]
    assert bpy.context.scene.frame_current == 1


async def test_live_ink_on_a_new_keyframe_survives_undo_and_redo(window):
    scene = bpy.context.scene
    scene.tool_settings.use_keyframe_insert_auto = True
    await window.add_grease_pencil([UPPER_LINE])
    get_source().blender_brush.live = True
    await window.wait_until(lambda: get_ink_heights() == {0.5})
    assert window.area.spaces.active.shading.type == "MATERIAL"
    window.area.spaces.active.shading.type = "SOLID"  # Software rendering is slow.
    scene.frame_set(5)
    await window.push_undo_step()

    await window.draw_stroke(LOWER_LINE)
    await window.wait_until(lambda: get_ink_heights() == {-0.5})
    assert get_source().select_get()
    await window.undo()
    await window.wait_until(lambda: get_ink_heights() == {0.5})
    await window.press_key("Z", ctrl=True, shift=True)
    await window.wait_until(lambda: get_ink_heights() == {-0.5})


async def test_deleting_the_source_deletes_its_ink_and_undo_restores_both(window):
    await window.add_grease_pencil([UPPER_LINE])
    await window.invoke_operator("object.mode_set", mode="OBJECT")
    await window.press_button("Paint Strokes")
    await window.wait_for_operators()
    window.area.spaces.active.shading.type = "SOLID"
    assert "Width (Auto)" in await window.get_sidebar_text()

    await window.invoke_operator("object.delete", confirm=False)
    await window.wait_until(lambda: not bpy.context.scene.objects)
    await window.undo()
    assert get_ink_heights() == {0.5}


async def test_the_panel_asks_for_a_repaint_only_while_one_is_needed(window):
    await window.add_grease_pencil([UPPER_LINE])
    bpy.ops.blender_brush.paint()
    get_source().blender_brush.dryness = 0.7
    assert "Paint Again" not in await window.get_sidebar_text()
    get_source().blender_brush.boil = 2
    assert "Paint Again" in await window.get_sidebar_text()
    await window.press_button("Paint Again")
    await window.wait_for_operators()
    assert "Paint Again" not in await window.get_sidebar_text()
