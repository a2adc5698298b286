"""Files that a released version painted render unchanged, and repaint."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest

from blender_brush.cli.scene_input import select_objects
from blender_brush.ink.object_links import get_ink_objects
from helpers.blender import (
    BAR,
    create_source,
    draw_strokes,
    get_attribute_by_stroke,
    read_pixels,
    render_darkness,
    render_pixels,
)
from helpers.core import create_wave
from helpers.released import RELEASED_DIRECTORY

RELEASES = ("0.1.0", "0.2.0")
SHOT_FRAMES = (1, 5, 10)
ops = bpy.ops.blender_brush


def open_file(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def render_shot():
    return np.hstack([render_pixels(frame) for frame in SHOT_FRAMES])


def compute_block_means(image, block_size):
    height, width, _ = image.shape
    blocks = image.reshape(height // block_size, block_size, width // block_size, block_size, 3)
    return blocks.mean(axis=(1, 3))


def assert_repaint_keeps_settings_and_seeds(path):
    open_file(path)
    source = bpy.data.objects["Drawing"]
    assert (source.blender_brush.brush, source.blender_brush.seed) == ("side", 7)
    initial_seeds = set(get_attribute_by_stroke(source))
    select_objects([source])
    draw_strokes(source, [BAR - 1])
    ops.paint()
    assert set(get_attribute_by_stroke(source)) > initial_seeds
    ops.paint(brush="dry")
    assert get_ink_objects(source)[0].active_material.name == "Ink dry"
    assert not any(group.use_fake_user for group in bpy.data.node_groups)
    for collection in (bpy.data.meshes, bpy.data.materials, bpy.data.node_groups):
        assert [block.name for block in collection if not block.users] == []


def test_released_file_renders_and_repaints():
    open_file(RELEASED_DIRECTORY / "0.1.0.blend")
    assert render_darkness(1).max() > 0.5
    assert np.abs(render_darkness(1) - render_darkness(5)).max() > 0.5
    assert_repaint_keeps_settings_and_seeds(RELEASED_DIRECTORY / "0.1.0.blend")


@pytest.mark.parametrize("release", RELEASES)
def test_released_shot_renders_as_in_its_release(release):
    open_file(RELEASED_DIRECTORY / f"{release}-shot.blend")
    expected = read_pixels(RELEASED_DIRECTORY / f"{release}-shot.png")[..., :3]
    # Blender versions sample pixels differently, which block means cancel.
    difference = compute_block_means(render_shot(), 4) - compute_block_means(expected, 4)
    assert np.abs(difference).max() < 0.04


@pytest.mark.parametrize("release", RELEASES)
def test_released_shot_repaints_and_keeps_its_detached_ink(release):
    open_file(RELEASED_DIRECTORY / f"{release}-shot.blend")
    expected = read_pixels(RELEASED_DIRECTORY / f"{release}-shot.png")[..., :3]
    detached_mesh = bpy.data.objects["Detached Ink"].data
    expected_positions = [vertex.co[:] for vertex in detached_mesh.vertices]
    for name in ("Character", "Draw-on", "Baked"):
        source = bpy.data.objects[name]
        with bpy.context.temp_override(selected_objects=[source]):
            assert ops.paint() == {"FINISHED"}
    assert [vertex.co[:] for vertex in detached_mesh.vertices] == expected_positions
    # A newer brush changes a stroke's detail, but not where and when it shows.
    difference = compute_block_means(render_shot(), 20) - compute_block_means(expected, 20)
    assert np.abs(difference).max() < 0.1


@pytest.mark.parametrize("release", RELEASES)
def test_released_shot_takes_the_material_of_another_brush(release):
    open_file(RELEASED_DIRECTORY / f"{release}-shot.blend")
    source = bpy.data.objects["Draw-on"]
    with bpy.context.temp_override(selected_objects=[source]):
        ops.paint(brush="grainy")
    assert get_ink_objects(source)[0].active_material.name == "Ink grainy"


def test_file_painted_in_one_blender_version_repaints_in_the_next(tmp_path):
    """CI runs 4.5 and then 5.x with one handover directory. Without it, this is a round trip."""
    path = Path(os.environ.get("BLENDER_BRUSH_HANDOVER", tmp_path)) / "painted.blend"
    if not path.exists():
        create_source([create_wave()])
        ops.paint(brush="side", seed=7)
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    assert_repaint_keeps_settings_and_seeds(path)
