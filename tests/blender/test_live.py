"""Live ink, and incremental repainting."""

import bpy
import numpy as np
import pytest

from blender_brush.ink import paint_plan
from blender_brush.ink.live_update import get_live_error
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute, write_attribute
from blender_brush.scene.change_tracking import dispatch_changes
from blender_brush.scene.stroke_writer import ensure_current_drawing
from helpers.blender import (
    BAR,
    create_curve_source,
    create_source,
    draw_strokes,
    flush_updates,
    get_attribute_by_stroke,
    get_world_vertices,
)
from helpers.core import create_wave

ops = bpy.ops.blender_brush
WAVES = [create_wave(periods=1 + index / 9) + np.array([0, index / 5]) for index in range(8)]


def enable_live(source):
    source.blender_brush.width = 0.02
    source.blender_brush.live = True
    flush_updates()
    return source


def assert_strokes_equal(actual, expected, stroke_ids):
    for stroke_id in stroke_ids:
        assert np.array_equal(actual[stroke_id], expected[stroke_id])


def get_evaluated_strokes(source):
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return evaluated.data.layers[0].current_frame().drawing.strokes


@pytest.fixture
def generated_stroke_counts(monkeypatch):
    """Record how many strokes each generated keyframe does not reuse."""
    counts = []
    generate = paint_plan.generate_keyframe_meshes

    def record_count(diffs, stored_meshes):
        counts.extend(int((diff.reused_indices < 0).sum()) for diff in diffs)
        return generate(diffs, stored_meshes)

    monkeypatch.setattr(paint_plan, "generate_keyframe_meshes", record_count)
    return counts


def test_new_stroke_is_the_only_one_that_is_generated(generated_stroke_counts):
    source = create_source(WAVES)
    draw_strokes(source, WAVES[:3], frame=5)
    enable_live(source)
    expected = get_attribute_by_stroke(source)
    for index in range(3):
        draw_strokes(source, [BAR - index - 1])
        flush_updates()
    assert generated_stroke_counts == [8, 3, 1, 1, 1]
    assert len(get_attribute_by_stroke(source)) == 11
    assert_strokes_equal(get_attribute_by_stroke(source), expected, range(8))


@pytest.mark.parametrize("repaint", [flush_updates, ops.paint])
def test_erasing_and_editing_leave_the_other_ink_exactly_as_it_was(repaint):
    source = enable_live(create_source(WAVES[:5]))
    expected = get_attribute_by_stroke(source)
    drawing = ensure_current_drawing(source)
    drawing.remove_strokes(indices=[0])
    points = read_attribute(drawing, "position")
    points[-30:, 2] += np.linspace(0, 0.05, 30)
    write_attribute(drawing, "position", "FLOAT_VECTOR", "POINT", points)
    source.data.update_tag()
    repaint()
    actual = get_attribute_by_stroke(source)
    assert list(actual) == [1, 2, 3, 4]
    assert_strokes_equal(actual, expected, [1, 2, 3])
    assert actual[4][-1, 2] > expected[4][-1, 2] + 0.04


def test_erasing_everything_removes_the_ink_and_stays_live():
    source = enable_live(create_source([BAR]))
    ensure_current_drawing(source).remove_strokes()
    source.data.update_tag()
    flush_updates()
    assert not get_ink_objects(source)
    assert not bpy.data.images
    draw_strokes(source, [BAR])
    flush_updates()
    assert get_ink_objects(source)


def test_changed_setting_reaches_every_keyframe(scene):
    source = create_source([BAR])
    draw_strokes(source, [BAR + 1], frame=10)
    enable_live(source)
    scene.frame_set(10)
    expected = get_world_vertices(source)
    scene.frame_set(1)
    source.blender_brush.brush = "wash"
    flush_updates()
    assert get_ink_objects(source)[0].active_material.name == "Ink wash"
    scene.frame_set(10)
    assert not np.array_equal(get_world_vertices(source), expected)


def test_changed_surface_moves_every_keyframe(scene):
    surfaces = []
    for y in (1, 2):
        bpy.ops.mesh.primitive_plane_add(size=9, location=(0, y, 0), rotation=(np.pi / 2, 0, 0))
        surfaces.append(bpy.context.object)
    source = create_source([BAR])
    draw_strokes(source, [BAR + 1], frame=10)
    source.blender_brush.facing = "SURFACE"
    source.blender_brush.surface = surfaces[0]
    enable_live(source)
    source.blender_brush.surface = surfaces[1]
    flush_updates()
    for frame in (1, 10):
        scene.frame_set(frame)
        assert get_world_vertices(source)[:, 1] == pytest.approx(2, abs=0.01)


def test_instanced_keyframe_follows_its_drawing(scene):
    source = create_source([BAR])
    draw_strokes(source, [BAR + 1], frame=5)
    source.data.layers[0].frames.copy(1, 9, instance_drawing=True)
    enable_live(source)
    draw_strokes(source, [BAR - 1])
    flush_updates()
    scene.frame_set(9)
    assert len(get_attribute_by_stroke(source)) == 2


def test_undo_is_followed():
    source = enable_live(create_source([BAR]))
    for offset in (1, 2):
        draw_strokes(source, [BAR + offset])
        bpy.ops.ed.undo_push()
        flush_updates()
    bpy.ops.ed.undo()
    flush_updates()
    assert len(get_attribute_by_stroke(bpy.data.objects["Drawing"])) == 2
    assert not bpy.context.preferences.experimental.use_undo_legacy


def test_error_keeps_the_ink_and_is_shown():
    source = enable_live(create_source([BAR]))
    source.blender_brush.brush = "missing"
    flush_updates()
    assert "missing" in get_live_error(source)
    assert len(get_ink_objects(source)) == 1


def test_live_curve_in_edit_mode_becomes_idle():
    source = enable_live(create_curve_source("NURBS", create_wave(6)))
    bpy.ops.object.mode_set(mode="EDIT")
    source.data.splines[0].points[0].co.y = -1
    flush_updates()
    assert get_world_vertices(source)[:, 1].min() < -0.1
    bpy.context.view_layer.update()
    assert dispatch_changes() is None


@pytest.mark.parametrize("has_modifier", [False, True])
def test_only_unpainted_strokes_show_and_they_have_the_width_of_the_ink(has_modifier):
    source = create_source([BAR], times=np.array([0, 0.3]))
    if has_modifier:
        source.modifiers.new("Offset", "GREASE_PENCIL_OFFSET").location.x = 1
    ops.paint(width=0.1)
    assert source.select_get()
    assert source.display_type == "TEXTURED"
    draw_strokes(source, [BAR + 1], times=np.array([0, 0.4]))
    painted, unpainted = (stroke.points[0] for stroke in get_evaluated_strokes(source))
    assert painted.opacity == 0
    assert unpainted.opacity > 0.8
    assert unpainted.radius == pytest.approx(0.05)


@pytest.mark.parametrize("renamed", ["before", "after"])
def test_layer_keeps_its_brush_when_renamed(renamed):
    source = create_source([BAR])
    draw_strokes(source, [create_wave()], layer="Shade")
    ops.layer_brush(layer="Shade", brush="wash")
    if renamed == "after":
        ops.paint()
    previous_objects = get_ink_objects(source)
    source.data.layers["Shade"].name = "Tone"
    source.name = "Renamed"
    ops.paint()
    ink_objects = get_ink_objects(source)
    assert [ink.active_material.name for ink in ink_objects] == ["Ink upright", "Ink wash"]
    assert previous_objects in ([], ink_objects)
    assert source.blender_brush.layers["Tone"].brush == "wash"


def test_layer_that_is_hidden_and_shown_again_has_the_same_ink():
    source = create_source([create_wave()])
    draw_strokes(source, [BAR], layer="Top")
    ops.paint()
    expected = get_attribute_by_stroke(source)
    source.data.layers[0].hide = True
    assert list(get_attribute_by_stroke(source)) == [1]
    for is_hidden in (True, True, False):
        source.data.layers[0].hide = is_hidden
        ops.paint()
    assert_strokes_equal(get_attribute_by_stroke(source), expected, [0, 1])


def test_live_stroke_is_hidden_although_its_coordinates_have_an_earlier_strokes_sum():
    source = create_source([BAR])
    draw_strokes(source, [BAR], frame=5)
    enable_live(source)
    for offset in ([0, 1], [1, 0]):
        draw_strokes(source, [np.array([[0, 0], [0.5, 0.25]]) + offset])
        flush_updates()
    assert [stroke.points[0].radius for stroke in get_evaluated_strokes(source)] == [0, 0, 0]
