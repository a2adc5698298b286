"""Accept a ghost from each source, and write the manual's completion.png.

pytest does not collect this file by itself. With the environment of the window tests, and a
screen of 1920 by 1300 pixels:

    BLENDER_BRUSH_SCREENSHOTS=DIRECTORY pytest tests/ui/completion_picture.py
"""

import bpy
import numpy as np
from PIL import Image

from helpers.sketch_figures import (
    create_arc,
    create_character,
    create_polyline,
    create_vase,
)
from helpers.sketch_window import draw_figure, get_ghost

VIEW_CORNERS = ((-1.25, -1.2), (1.25, 1.25))
GAP_PIXELS = 6
UI_SCALE = 1.7  # The labels stay legible when the picture is halved.
BOAT_HULL = create_polyline((-0.9, -0.3), (-0.6, -0.7), (0.6, -0.7), (0.9, -0.3), (-0.9, -0.3))
BOAT_MAST = create_polyline((0, -0.3), (0, 0.9))


def create_petals(count):
    petal = create_arc((0.62, 0), (0.33, 0.15), -150, 150) @ [1, 1j]
    petals = [petal * np.exp(1j * np.radians(200 - 40 * index)) for index in range(count)]
    return [np.column_stack([each.real, each.imag]) for each in petals]


async def start_drawing(window):
    await window.reset()
    space = window.area.spaces.active
    space.shading.background_type = "VIEWPORT"
    space.shading.background_color = (1, 1, 1)
    space.overlay.show_cursor = False
    space.overlay.show_ortho_grid = False
    space.overlay.show_object_origins = False
    await window.press_button("Record")
    brush = bpy.context.scene.tool_settings.gpencil_paint.brush
    brush.gpencil_settings.pen_strength = 1
    brush.strength = 1


async def capture_area(window, left, bottom, right, top):
    await window.move_pointer((-1.5, 0))
    image = Image.open(await window.save_screenshot("view"))
    return image.crop((left, image.height - top, right, image.height - bottom))


async def capture_ghost_and_result(window, source):
    assert get_ghost(window).source == source, get_ghost(window).source
    bounds = (*window.project_point(VIEW_CORNERS[0]), *window.project_point(VIEW_CORNERS[1]))
    ghost_image = await capture_area(window, *bounds)
    await window.press_key("RET")
    await window.wait_until(lambda: not get_ghost(window))
    return ghost_image, await capture_area(window, *bounds)


async def test_ghost_of_each_source_is_accepted(window):
    bpy.context.preferences.view.ui_scale = UI_SCALE
    columns = []
    await start_drawing(window)
    await draw_figure(window, [BOAT_HULL, BOAT_MAST])
    await window.press_button("Complete")
    await window.wait_until(lambda: get_ghost(window))
    columns.append(await capture_ghost_and_result(window, "subject"))

    await start_drawing(window)
    await draw_figure(window, [create_arc((0, 0), 0.33), *create_petals(4)])
    columns.append(await capture_ghost_and_result(window, "repetition"))

    await start_drawing(window)
    await draw_figure(window, create_vase()[0])
    columns.append(await capture_ghost_and_result(window, "symmetry"))

    await start_drawing(window)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    await draw_figure(window, create_character(lean=-0.1))
    bpy.context.scene.frame_set(5)
    await draw_figure(window, create_character(lean=0.25)[:3])
    columns.append(await capture_ghost_and_result(window, "reference"))

    cell_size = np.array(columns[0][0].size) + GAP_PIXELS
    picture = Image.new("RGB", tuple(cell_size * (len(columns), 2) - GAP_PIXELS), "gray")
    for column_index, images in enumerate(columns):
        for row_index, image in enumerate(images):
            picture.paste(image, tuple((cell_size * (column_index, row_index)).tolist()))
    picture.reduce(2).save(window.screenshot_directory / "completion.png", optimize=True)
