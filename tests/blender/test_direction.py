"""Styles of materials, keyed settings, and the direction of single strokes."""

import bpy
import numpy as np
import pytest

from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute, write_attribute
from blender_brush.scene.stroke_reader import read_drawing
from blender_brush.scene.stroke_writer import create_stroke_material, ensure_current_drawing
from helpers.blender import (
    BAR,
    add_front_camera,
    create_curve_source,
    create_source,
    draw_fill,
    draw_strokes,
    get_attribute_by_stroke,
    get_cross_section_widths,
    get_world_vertices,
    insert_keys,
    render_darkness,
    render_pixels,
)
from helpers.core import create_circle, create_wave

ops = bpy.ops.blender_brush
UP = np.array([0, 0.5])


def get_material_names(source):
    return [material.name for ink in get_ink_objects(source) for material in ink.data.materials]


def select_stroke(source, index):
    bpy.ops.object.mode_set(mode="EDIT")
    drawing = ensure_current_drawing(source)
    is_selected = [
        number == index for number, stroke in enumerate(drawing.strokes) for _ in stroke.points
    ]
    write_attribute(drawing, ".selection", "BOOLEAN", "POINT", np.array(is_selected))


def test_style_of_a_material_beats_that_of_its_layer_which_beats_the_object():
    source = create_source([BAR])
    material = source.active_material.copy()
    source.data.materials.append(material)
    material.blender_brush.use_style = True
    material.blender_brush.brush = "wash"
    material.blender_brush.width = 0.2
    draw_strokes(source, [BAR + UP], layer="Top")
    draw_strokes(source, [BAR - UP], layer="Top", material_index=1)
    ops.layer_brush(layer="Top", brush="dry")
    ops.paint(brush="liner", width=0.02)
    assert get_material_names(source) == ["Ink liner", "Ink dry", "Ink wash"]
    heights = [np.ptp(points[:, 2]) for points in get_attribute_by_stroke(source).values()]
    assert heights[2] > 5 * heights[1]


def test_palette_changes_the_brush_of_later_strokes_only():
    source = create_source([create_wave()])
    ops.paint(width=0.05)
    expected = get_attribute_by_stroke(source)[0]
    for brush in ("wash", "dry", "wash"):
        ops.palette_brush(brush=brush)
    assert len(source.material_slots) == 3
    draw_strokes(source, [BAR + UP], material_index=source.active_material_index)
    ops.paint()
    assert get_material_names(source) == ["Ink upright", "Ink wash"]
    assert np.array_equal(get_attribute_by_stroke(source)[0], expected)


def test_palette_gives_its_brush_to_the_selected_strokes():
    source = create_source([BAR, BAR + UP])
    ops.paint(width=0.05)
    select_stroke(source, 1)
    ops.palette_brush(brush="dry")
    assert read_attribute(ensure_current_drawing(source), "material_index").tolist() == [0, 1]
    assert get_material_names(source) == ["Ink upright", "Ink dry"]


def test_palette_preserves_the_color_and_fill_of_each_selected_stroke():
    source = create_source([BAR, BAR + UP, BAR - UP])
    red = create_stroke_material("Red", show_stroke=True, show_fill=False)
    red.grease_pencil.color = (1, 0, 0, 1)
    source.data.materials.append(red)
    drawing = ensure_current_drawing(source)
    write_attribute(drawing, "material_index", "INT", "CURVE", np.array([0, 1, 1]))
    draw_fill(source, create_circle(0.2), (0, 0, 1, 1))
    source.active_material_index = 2
    expected = read_drawing(ensure_current_drawing(source), source)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.grease_pencil.select_all(action="SELECT")
    for brush in ("liner", "dry"):
        ops.palette_brush(brush=brush)
    expected_slot_count = len(source.material_slots)
    ops.palette_brush(brush="liner")
    strokes = read_drawing(ensure_current_drawing(source), source)
    for name in ("colors", "fills", "show_stroke"):
        assert np.array_equal(getattr(strokes, name), getattr(expected, name))
    materials = [source.material_slots[index].material for index in strokes.material_indices]
    assert [material.blender_brush.brush for material in materials] == ["liner"] * 4
    assert len(source.material_slots) == expected_slot_count


def test_palette_preserves_the_color_of_each_selected_spline():
    source = create_curve_source("POLY", BAR)
    colors = [(1, 0, 0, 1), (0, 0, 1, 1)]
    for color in colors:
        source.data.materials.append(bpy.data.materials.new("Color"))
        source.data.materials[-1].diffuse_color = color
    source.data.splines.new("POLY").material_index = 1
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    ops.palette_brush(brush="liner")
    bpy.ops.object.mode_set(mode="OBJECT")
    materials = [source.data.materials[spline.material_index] for spline in source.data.splines]
    assert [material.diffuse_color[:] for material in materials] == colors
    assert [material.blender_brush.brush for material in materials] == ["liner"] * 2


def test_reseeding_changes_the_selected_stroke_in_every_keyframe_and_lasts(scene):
    source = create_source([create_wave(), BAR + UP])
    draw_strokes(source, [create_wave(), BAR + UP, BAR - UP], frame=5)
    ops.paint(width=0.05)
    expected = get_attribute_by_stroke(source)[0]
    select_stroke(source, 1)
    ops.reseed_strokes()
    ops.paint()
    assert list(get_attribute_by_stroke(source)) == [0, 3]
    assert np.array_equal(get_attribute_by_stroke(source)[0], expected)
    scene.frame_set(5)
    assert list(get_attribute_by_stroke(source)) == [0, 2, 3]


def test_reversing_makes_the_brush_enter_at_the_other_end():
    source = create_source([BAR, BAR + UP], times=np.array([0, 0.5, 0, 0.5]))
    source.blender_brush.pace = "RECORDED"
    ops.paint(width=0.05)
    select_stroke(source, 1)
    ops.reverse_strokes()
    strokes = get_attribute_by_stroke(source).values()
    assert [round(float(points[0, 0])) for points in strokes] == [-1, 1]
    durations = [timing[-1, 1] for timing in get_attribute_by_stroke(source, "timing").values()]
    assert durations[1] == pytest.approx(durations[0], rel=0.2)


@pytest.mark.parametrize("dabs", [False, True])
def test_width_changes_without_a_repaint_and_dots_stay_round(dabs):
    source = create_source([np.array([[0.0, 0]])])
    ops.paint(brush="liner", width=0.1, dabs=dabs)
    expected = 2.5 * np.ptp(get_world_vertices(source)[:, ::2], axis=0)
    source.blender_brush.width = 0.25
    assert np.ptp(get_world_vertices(source)[:, ::2], axis=0) == pytest.approx(expected, rel=0.15)


def test_keyed_width_does_not_depend_on_the_painted_frame(scene):
    source = create_source([BAR])
    insert_keys(source.blender_brush, "width", {1: 0.02, 9: 0.06})
    widths = []
    for painted_frame in (1, 9):
        scene.frame_set(painted_frame)
        ops.paint(brush="liner")
        scene.frame_set(9)
        widths.append(get_cross_section_widths(source))
    assert np.array_equal(*widths)
    assert np.median(widths[0]) == pytest.approx(0.06, rel=0.15)


@pytest.mark.parametrize("owner", ["object", "material"])
def test_keyed_dryness_shows_without_a_repaint(owner):
    source = create_source([BAR])
    source.active_material.blender_brush.use_style = owner == "material"
    add_front_camera()
    ops.paint(width=0.3)
    settings = (source if owner == "object" else source.active_material).blender_brush
    insert_keys(settings, "dryness", {1: 0, 5: 1})
    assert render_darkness(5).mean() < 0.8 * render_darkness(1).mean()


def test_driven_color_shows_without_a_repaint():
    source = create_source([BAR])
    add_front_camera()
    ops.paint(brush="liner", width=0.3, colour=(0, 0, 0, 1))
    source.driver_add("blender_brush.colour", 0).driver.expression = "frame > 3"
    bpy.context.view_layer.update()
    assert render_pixels(1)[48, 48] == pytest.approx((0, 0, 0), abs=0.25)
    assert render_pixels(5)[48, 48] == pytest.approx((1, 0, 0), abs=0.25)


@pytest.mark.parametrize(
    ("operator", "arguments"), [("reverse_strokes", {}), ("palette_brush", {"brush": "dry"})]
)
def test_source_that_cannot_be_repainted_is_not_edited(operator, arguments):
    source = create_source([BAR])
    ops.paint(width=0.05)
    select_stroke(source, 0)
    source.blender_brush.brush = "deleted"
    expected_points = read_attribute(ensure_current_drawing(source), "position")
    with pytest.raises(RuntimeError, match="deleted"):
        getattr(ops, operator)(**arguments)
    points = read_attribute(ensure_current_drawing(source), "position")
    assert np.array_equal(points, expected_points)
    assert len(source.material_slots) == 1


def test_unknown_layer_brush_is_refused_at_once():
    source = create_source([BAR])
    with pytest.raises(RuntimeError, match="no brush 'missing'"):
        ops.layer_brush(layer=source.data.layers[0].name, brush="missing")
    assert not source.blender_brush.layers
