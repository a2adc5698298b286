"""After any seeded sequence of edits, the ink still renders as its sources do."""

import bpy
import numpy as np
import pytest

from blender_brush.cli.scene_input import select_objects
from helpers.blender import draw_fill, flush_updates, render_pixels
from helpers.oracle import (
    BLUE,
    GREEN,
    RED,
    YELLOW,
    assert_images_match,
    create_square,
    create_unlit_source,
    draw_line,
    paint_solid,
    set_up_oracle,
)

STEP_COUNT = 14
COLORS = (RED, GREEN, BLUE, YELLOW)


def get_sources():
    return [obj for obj in bpy.context.scene.objects if obj.type == "GREASEPENCIL"]


def paint_source(source, rng, path):
    paint_solid([source])


def add_line(source, rng, path):
    center = rng.uniform(-0.6, 0.6, 2)
    angle = rng.uniform(0, np.pi)
    direction = 6 * np.array([np.cos(angle), np.sin(angle)])
    color = COLORS[rng.integers(4)]
    draw_line(source, center - direction, center + direction, color, layer="AB"[rng.integers(2)])


def add_fill(source, rng, path):
    square = create_square(0.3, *rng.uniform(-0.5, 0.5, 2))
    draw_fill(source, square, COLORS[rng.integers(4)], layer="AB"[rng.integers(2)])


def erase_stroke(source, rng, path):
    for layer in source.data.layers:
        drawing = layer.current_frame().drawing
        if len(drawing.strokes) > 1:
            drawing.remove_strokes(indices=[0])
    source.data.update_tag()


def duplicate_source(source, rng, path):
    select_objects([source])
    bpy.ops.object.duplicate(linked=bool(rng.integers(2)))
    (duplicate,) = [obj for obj in bpy.context.selected_objects if obj.type == source.type]
    depth = min(obj.location.y for obj in get_sources()) - 0.2
    duplicate.location = (rng.uniform(-0.3, 0.3), depth, rng.uniform(-0.3, 0.3))


def delete_source(source, rng, path):
    if len(get_sources()) > 1:
        select_objects([source])
        bpy.ops.object.delete()


def link_to_new_collection(source, rng, path):
    collection = bpy.data.collections.new("Other")
    bpy.context.scene.collection.children.link(collection)
    previous_collection = source.users_collection[0]
    collection.objects.link(source)
    previous_collection.objects.unlink(source)


def undo_painting(source, rng, path):
    bpy.ops.ed.undo_push()
    add_line(source, rng, path)
    paint_solid([source])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()


def save_and_reload(source, rng, path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


EDITS = (
    paint_source,
    add_line,
    add_fill,
    erase_stroke,
    duplicate_source,
    delete_source,
    link_to_new_collection,
    undo_painting,
    save_and_reload,
)


@pytest.mark.parametrize("seed", range(5))
def test_ink_matches_its_sources_after_edits(seed, tmp_path):
    rng = np.random.default_rng(seed)
    set_up_oracle()
    source = create_unlit_source()
    draw_line(source, (-6, 0), (6, 0), layer="A")
    paint_solid([source])
    for edit in rng.choice(EDITS, STEP_COUNT):
        sources = get_sources()
        edit(sources[rng.integers(len(sources))], rng, tmp_path / "shot.blend")
        flush_updates()

    paint_solid(get_sources())
    actual = render_pixels()
    select_objects(get_sources())
    bpy.ops.blender_brush.remove_ink()
    assert not [obj.name for obj in bpy.context.scene.objects if obj.type == "MESH"]
    expected = render_pixels()
    assert expected.min() < 0.9
    assert_images_match(actual, expected)
