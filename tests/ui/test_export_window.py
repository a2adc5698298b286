import tempfile
from pathlib import Path

import bpy


async def test_export_writes_a_file_and_leaves_the_scene_unchanged(window):
    await window.add_grease_pencil([[(-1, 0), (0, 0.3), (1, 0)]])
    await window.invoke_operator("object.mode_set", mode="OBJECT")
    await window.press_button("Paint Strokes")
    await window.wait_until(lambda: window.active_object.blender_brush.parts)
    bpy.context.scene.frame_end = 3
    expected = (bpy.data.objects.keys(), bpy.data.scenes.keys(), bpy.context.scene)
    with tempfile.TemporaryDirectory() as output_directory:
        path = Path(output_directory) / "shot.glb"
        bpy.ops.blender_brush.export(filepath=str(path), use_animation=True)
        assert path.read_bytes().startswith(b"glTF")
    assert (bpy.data.objects.keys(), bpy.data.scenes.keys(), bpy.context.scene) == expected


async def test_escape_cancels_an_export_in_draw_mode(window):
    await window.add_grease_pencil([[(-1, 0), (0, 0.3), (1, 0)]])
    bpy.ops.blender_brush.paint()
    bpy.context.scene.frame_end = 10_000
    expected = (bpy.data.objects.keys(), bpy.data.scenes.keys(), "PAINT_GREASE_PENCIL")
    with tempfile.TemporaryDirectory() as output_directory:
        path = Path(output_directory) / "shot.glb"
        await window.invoke_operator("blender_brush.export", filepath=str(path), use_animation=True)
        await window.confirm_file_browser()
        await window.wait_until(lambda: len(bpy.data.scenes) > 1)
        await window.press_key("ESC")
        await window.wait_for_operators()
        assert not path.exists()
    assert (bpy.data.objects.keys(), bpy.data.scenes.keys(), window.active_object.mode) == expected


async def test_a_typed_suffix_chooses_the_format(window):
    await window.add_grease_pencil([[(-1, 0), (0, 0.3), (1, 0)]])
    bpy.ops.blender_brush.paint()
    with tempfile.TemporaryDirectory() as output_directory:
        await window.invoke_operator("blender_brush.export")
        await window.type_file_name("shot.fbx")
        await window.confirm_file_browser(output_directory)
        await window.wait_for_operators()
        assert [path.name for path in Path(output_directory).iterdir()] == ["shot.fbx"]
