"""Record, the ghost's overlay and keys, undo and Teach, driven by events."""

import bpy
import numpy as np

from helpers.sketch_figures import (
    create_character,
    create_half_cat,
    create_posts,
    create_vase,
    measure_deviation,
)
from helpers.sketch_window import draw_figure, get_controller, get_ghost, read_strokes

POSTS = create_posts(4)
VASE_HALF, VASE_REST = create_vase()
MIN_OVERLAY_PIXEL_COUNT = 200


async def count_overlay_pixels(window):
    """Return the number of orange and of blue pixels in the middle of the 3D view."""
    left, bottom = window.project_point((-1.5, -1))
    right, top = window.project_point((1.2, 1))
    red, green, blue = (await window.read_pixels())[bottom:top, left:right].T
    return ((red > blue + 0.3) & (green > blue)).sum(), (blue > red + 0.1).sum()


async def test_repetition_is_shown_extended_accepted_and_restored_by_undo(window):
    await window.press_button("Record")
    await draw_figure(window, POSTS)
    assert "Repetition" in await window.get_sidebar_text()
    assert min(await count_overlay_pixels(window)) > MIN_OVERLAY_PIXEL_COUNT
    first_count = len(get_ghost(window).strokes)

    await window.press_key("EQUAL")
    ghost = get_ghost(window)
    assert len(ghost.strokes) > first_count
    await window.press_key("RET")
    assert len(read_strokes(window)) == len(POSTS) + len(ghost.strokes)
    assert max(await count_overlay_pixels(window)) < MIN_OVERLAY_PIXEL_COUNT

    await window.undo()
    assert len(read_strokes(window)) == len(POSTS)
    assert await window.wait_until(lambda: get_ghost(window)) is ghost


async def test_ghost_is_hidden_with_overlays_and_dismissed_by_escape(window):
    await window.press_button("Record")
    await draw_figure(window, POSTS)
    overlay = window.area.spaces.active.overlay
    overlay.show_overlays = False
    assert max(await count_overlay_pixels(window)) == 0
    assert "overlays are off" in await window.get_sidebar_text()
    await window.press_key("RET")
    overlay.show_overlays = True
    assert get_ghost(window)

    await window.press_key("ESC")
    await window.press_key("RET")
    orange_count, _ = await count_overlay_pixels(window)
    assert orange_count < MIN_OVERLAY_PIXEL_COUNT
    assert len(read_strokes(window)) == len(POSTS)


async def test_mirrored_strokes_are_picked_discarded_and_accepted_singly(window):
    handle, rim, foot = VASE_REST
    await window.press_button("Record")
    await draw_figure(window, VASE_HALF)
    assert "Symmetry" in await window.get_sidebar_text()

    await window.press_button("Pick Strokes")
    await window.move_pointer(foot[8])
    await window.press_key("LEFTMOUSE")
    assert measure_deviation(read_strokes(window)[len(VASE_HALF) :], [foot]) < 0.06
    await window.undo()
    assert len(read_strokes(window)) == len(VASE_HALF)
    await window.wait_until(lambda: len(get_ghost(window).strokes) == len(VASE_REST))

    await window.move_pointer(handle[14])
    await window.press_key("LEFTMOUSE", ctrl=True)
    await window.press_key("ESC")
    await window.wait_for_operators()
    await window.press_key("RET", shift=True)
    assert len(read_strokes(window)) == len(VASE_HALF) + 1
    await window.press_key("NUMPAD_ENTER")
    assert measure_deviation(read_strokes(window)[len(VASE_HALF) :], [rim, foot]) < 0.06


async def test_a_pick_that_misses_the_ghost_neither_draws_nor_erases(window):
    await window.press_button("Record")
    await draw_figure(window, VASE_HALF)
    expected_points = np.concatenate(read_strokes(window))
    await window.press_button("Pick Strokes")
    await window.move_pointer(VASE_HALF[0][15])
    await window.press_key("LEFTMOUSE")
    await window.draw_stroke(VASE_HALF[0][10:20], ctrl=True)
    assert np.array_equal(np.concatenate(read_strokes(window)), expected_points)
    assert window.window.modal_operators

    await window.press_key("ESC")
    await window.wait_for_operators()
    assert get_ghost(window)


async def test_complete_answers_and_offers_other_suggestions_and_subjects(window):
    await window.add_grease_pencil(create_half_cat())
    await window.press_button("Complete")
    first_ghost = await window.wait_until(lambda: get_ghost(window))
    assert "% sure" in await window.get_sidebar_text()
    await window.press_key("RET", ctrl=True)
    assert get_ghost(window) is not first_ghost

    await window.invoke_operator("blender_brush.complete", subject="cat")
    await window.wait_until(lambda: get_ghost(window))
    guesses = get_controller(window).session.state.response.guesses
    runner_up = next(name for name, _ in guesses if name != "cat")
    await window.press_button(runner_up)
    await window.wait_until(lambda: get_ghost(window) and get_ghost(window).subject == runner_up)
    await window.press_button("Accept All")
    assert len(read_strokes(window)) > len(create_half_cat())


async def test_pose_follows_the_previous_keyframe_in_the_2d_template_with_live_ink(window):
    await window.reset(app_template="2D_Animation")
    for stroke in create_character():
        await window.draw_stroke(1.5 * stroke)
    await window.press_button("Paint Strokes")
    await window.wait_for_operators()
    window.active_object.blender_brush.live = True
    await window.press_button("Record")
    bpy.context.scene.frame_set(5)
    pose = [1.5 * stroke + np.array([0.3, 0]) for stroke in create_character(lean=0.15)]
    await draw_figure(window, pose[:4])
    assert "Keyframe" in await window.get_sidebar_text()
    ghost = get_ghost(window)

    await window.press_key("RET")
    assert measure_deviation(read_strokes(window), pose) < 0.08
    await window.redraw()
    await window.undo()
    assert len(read_strokes(window)) == 4
    assert await window.wait_until(lambda: get_ghost(window)) is ghost


async def test_teach_survives_escape_and_is_stopped_by_cancel(window):
    await window.reset(expand_panels=True)
    await window.press_button("Record")
    for lean in (-0.2, 0, 0.2):
        for stroke in create_character(lean)[:3]:
            await window.draw_stroke(stroke)
        await window.press_button("Keep Drawing")
    running_jobs = window.import_module("ui.operators.background").running_jobs
    settings = bpy.context.window_manager.blender_brush_sketch

    await window.press_button("Teach")
    process = running_jobs["teach"].process
    assert "Training" in await window.get_sidebar_text()
    await window.press_button("Cancel")
    await window.wait_for_operators()
    assert process.poll() is not None
    assert settings.subject == ""

    await window.press_button("Teach")
    await window.press_key("ESC")
    await window.wait_for_operators()
    assert settings.subject == "My figure"
    assert "Teach More" in await window.get_sidebar_text()
