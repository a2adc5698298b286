import bpy
import numpy as np


async def test_paper_fits_the_drawing_unless_the_view_looks_through_the_camera(window):
    await window.add_grease_pencil([np.linspace((-1, 0), (1, 0.5), 8), [(-1, 0.5), (0, 0.8)]])
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location = (0, 0, 10)  # It looks down, and sees the drawing edge-on.

    def get_sheet_normal():
        return bpy.data.objects["Paper"].matrix_world.col[2].xyz.normalized()

    await window.invoke_operator("blender_brush.add_paper")
    assert abs(get_sheet_normal().y) > 0.99, get_sheet_normal()
    window.area.spaces.active.region_3d.view_perspective = "CAMERA"
    await window.invoke_operator("blender_brush.add_paper")
    assert abs(get_sheet_normal().z) > 0.99, get_sheet_normal()


async def test_the_panel_names_a_view_transform_that_greys_the_paper(window):
    await window.reset(expand_panels=True)
    assert "AgX" in await window.get_sidebar_text()
    await window.press_button("Use True Colours")
    assert "view transform" not in await window.get_sidebar_text()
