"""Playback: keyframes, rigs, cameras, bakes and keyed settings."""

import bpy
import numpy as np
import pytest

from blender_brush.cli.scene_input import select_objects
from blender_brush.ink import keyframe_storage
from blender_brush.ink.modifier_stack import KEYFRAMES_MODIFIER
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute
from helpers.blender import (
    BAR,
    add_front_camera,
    count_data_blocks,
    create_curve_source,
    create_source,
    draw_fill,
    draw_strokes,
    get_attribute_by_stroke,
    get_centerline_points,
    get_cross_section_widths,
    get_rendered_ink_objects,
    get_world_vertices,
    insert_keys,
    link_new_object,
    read_pixels,
    render_darkness,
    render_pixels,
    run_python,
)
from helpers.core import create_circle, create_wave

ops = bpy.ops.blender_brush
UP = np.array([0, 0.5])
RENDER_WITHOUT_ADD_ON = """
import bpy, sys
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
scene = bpy.context.scene
for frame in sys.argv[2:]:
    scene.frame_set(int(frame))
    scene.render.filepath = f"//{frame}.png"
    bpy.ops.render.render(write_still=True)
assert not bpy.app.autoexec_fail and "blender_brush" not in sys.modules
"""


def get_stroke_heights(source, frame):
    bpy.context.scene.frame_set(frame)
    strokes = get_attribute_by_stroke(source).values()
    return sorted(round(float(points[:, 2].mean()), 1) for points in strokes)


def add_armature(source):
    """Return the one pose bone of a new armature that deforms all of `source`."""
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    modifier = source.modifiers.new("Armature", "GREASE_PENCIL_ARMATURE")
    modifier.object = rig
    rig.pose.bones[0].rotation_mode = "XYZ"
    select_objects([source])
    source.vertex_groups.new(name="Bone")
    bpy.ops.object.mode_set(mode="EDIT")
    for frame in reversed(source.data.layers[0].frames):
        bpy.context.scene.frame_set(frame.frame_number)
        bpy.ops.grease_pencil.select_all(action="SELECT")
        bpy.ops.object.vertex_group_assign()
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig.pose.bones[0]


def add_line_art(line_art_type="LINEART_SCENE"):
    bpy.ops.mesh.primitive_cube_add(size=1, rotation=(0.4, 0.2, 0.6))
    cube = bpy.context.object
    add_front_camera()
    bpy.ops.object.grease_pencil_add(type=line_art_type)
    return bpy.context.object, cube


def test_keyframes_hold_and_an_empty_one_ends_the_ink(scene):
    source = create_source([BAR])
    draw_strokes(source, [BAR + UP], frame=5)
    source.data.layers[0].frames.new(9)
    draw_strokes(source, [BAR - UP], layer="Later", frame=3)
    ops.paint(width=0.02)
    heights = [get_stroke_heights(source, frame) for frame in (0, 1, 4, 5, 8, 9, 500)]
    assert heights == [[], [0], [-0.5, 0], [-0.5, 0.5], [-0.5, 0.5], [-0.5], [-0.5]]
    assert len(scene.objects) == 3


@pytest.mark.parametrize("dabs", [False, True])
def test_keyframe_in_a_page_equals_the_same_one_in_the_own_mesh(scene, dabs):
    source = create_source([BAR])
    draw_strokes(source, [create_wave(), create_circle(0.4)], frame=2, color=(1, 0, 0, 0.6))
    draw_fill(source, create_circle(0.2), (0, 1, 0, 0.5), frame=3)
    draw_strokes(source, [create_wave() + UP], frame=4, color=(0, 0, 1, 1))
    scene.frame_set(2)
    draw_fill(source, create_circle(0.3), (0, 1, 0, 1))
    snapshots = []
    for painted_frame in (2, 1, 3, 2):
        scene.frame_set(painted_frame)
        ops.paint(width=0.05, dabs=dabs)
        scene.frame_set(2)
        (ink,) = get_rendered_ink_objects(source)
        names = (
            "position",
            "Color",
            "bristles",
            "paper",
            "flow",
            "timing",
            "stroke_id",
            ".corner_vert",
            "UVMap",
        )
        snapshot = {name: read_attribute(ink.data, name) for name in names}
        snapshot["UVMap"] = snapshot["UVMap"][:40]  # The ribbons come first, and fills have no UVs.
        snapshot["materials"] = [
            ink.data.materials[face.material_index].name for face in ink.data.polygons
        ]
        snapshots.append(snapshot)
    for snapshot in snapshots[1:]:
        for name, expected in snapshots[0].items():
            assert np.array_equal(snapshot[name], expected), name


def test_many_pages_play_in_any_order_after_an_edit(scene, monkeypatch):
    monkeypatch.setattr(keyframe_storage, "MAX_PAGE_VERTEX_COUNT", 150)
    source = create_source([BAR + UP / 5])
    for frame in range(2, 13):
        draw_strokes(source, [BAR + UP * frame / 5], frame=frame)
    ops.paint(width=0.1)
    source.data.layers[0].frames.remove(5)
    source.data.layers[0].frames.move(9, 20)
    ops.paint()
    assert len(keyframe_storage.KeyframeStore(get_ink_objects(source)[0]).pages) > 2
    heights = [get_stroke_heights(source, frame) for frame in (20, 5, 12, 1, 9, 6)]
    assert heights == [[0.9], [0.4], [1.2], [0.1], [0.8], [0.6]]
    assert all(obj.users for obj in bpy.data.objects)


def test_stroke_keeps_its_ink_from_keyframe_to_keyframe(scene):
    source = create_source([create_wave(), create_wave(periods=2) + UP])
    draw_strokes(
        source, [BAR - UP, create_wave(periods=2) * 1.01 + UP + 0.01, create_wave()], frame=2
    )
    draw_strokes(source, [BAR - UP], frame=3)
    draw_strokes(source, [create_wave()], frame=4)
    ops.paint(width=0.04)
    expected = get_attribute_by_stroke(source)
    for frame in (2, 4):
        scene.frame_set(frame)
        assert get_attribute_by_stroke(source)[0][:, ::2] == pytest.approx(
            expected[0][:, ::2], abs=1e-5
        )
    scene.frame_set(2)
    assert get_attribute_by_stroke(source)[1].mean(axis=0) == pytest.approx(
        expected[1].mean(axis=0), abs=0.05
    )


@pytest.mark.parametrize("keyed", ["never", "before", "after"])
def test_ink_follows_its_object_and_the_transform_and_parent_of_its_layer(scene, keyed):
    parent = link_new_object(None, "Parent")
    source = create_source([BAR])
    draw_strokes(source, [BAR], layer="Parented")
    source.data.layers["Parented"].parent = parent
    layer = source.data.layers[0]
    layer.translation.z = 1
    if keyed == "after":
        ops.paint(width=0.02)
    if keyed != "never":
        insert_keys(layer, "translation", {11: (0, 0, 11), 1: (0, 0, 1)})
    if keyed != "after":
        ops.paint(width=0.02)
    source.location.z = 100
    parent.location.z = -100
    scene.frame_set(11)
    heights = get_world_vertices(source)[:, 2]
    assert (heights.min(), heights.max()) == pytest.approx(
        (-100, 101 if keyed == "never" else 111), abs=0.03
    )


def test_ink_follows_the_bone_of_its_layer():
    source = create_source([BAR])
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    source.data.layers[0].parent = rig
    source.data.layers[0].parent_bone = "Bone"
    source.select_set(True)
    ops.paint(width=0.02)
    rig.pose.bones[0].location.y = 2
    assert get_world_vertices(source)[:, 2].mean() == pytest.approx(2, abs=0.02)


def test_layer_opacity_that_is_first_keyed_after_painting_is_followed(scene):
    source = create_source([BAR])
    ops.paint()
    insert_keys(source.data.layers[0], "opacity", {1: 1, 5: 0.25})
    scene.frame_set(5)
    assert get_rendered_ink_objects(source)[0].color[3] == pytest.approx(0.25)


@pytest.mark.parametrize("angles", [(0, 0, 1.2), (0, 0, 3), (0, 1, 0)])
def test_ink_follows_an_armature_rigidly_with_no_bake(scene, angles):
    source = create_source([create_wave(), BAR + UP, np.array([[0.3, -0.5]])])
    draw_fill(source, create_circle(0.3), (1, 0, 0, 0.5))
    draw_strokes(source, [create_circle(0.5)], frame=5, cyclic=np.array([True]))
    bone = add_armature(source)
    ops.paint(width=0.05)
    rest_poses = {}
    for frame in (1, 5):
        scene.frame_set(frame)
        rest_poses[frame] = get_world_vertices(source)
    bone.rotation_euler = angles
    bpy.context.view_layer.update()
    matrix = np.array(bone.matrix @ bone.bone.matrix_local.inverted())
    for frame, rest_pose in rest_poses.items():
        scene.frame_set(frame)
        # A dot has no direction to turn with, and is off by less than its size.
        errors = np.linalg.norm(get_world_vertices(source) - rest_pose @ matrix[:3, :3].T, axis=1)
        assert np.median(errors) < 0.002
        assert errors.max() < 0.15


def test_repaint_in_another_pose_keeps_the_ink():
    source = create_source([create_wave()])
    bone = add_armature(source)
    ops.paint(width=0.05)
    expected = get_world_vertices(source)
    assert expected[:, ::2] == pytest.approx(
        read_attribute(get_ink_objects(source)[0].data, "position")[:, ::2], abs=1e-4
    )
    bone.rotation_euler.z = 1
    ops.paint()
    bone.rotation_euler.z = 0
    assert np.array_equal(get_world_vertices(source), expected)


def test_rigged_ink_stays_whole_when_points_are_added_without_a_repaint():
    source = create_source([create_wave()])
    add_armature(source)
    ops.paint(width=0.05)
    expected = get_world_vertices(source)
    draw_strokes(source, [BAR + UP])
    assert get_world_vertices(source) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("spline_type", ["POLY", "BEZIER", "NURBS"])
@pytest.mark.parametrize("deformer", ["lattice", "shape key"])
def test_ink_follows_a_deformed_curve(spline_type, deformer):
    lattice = link_new_object(bpy.data.lattices.new("Lattice"))
    lattice.scale = (4, 4, 4)
    source = create_curve_source(spline_type, create_wave(8))
    if deformer == "lattice":
        source.modifiers.new("Lattice", "LATTICE").object = lattice
    else:
        source.shape_key_add()
        shape_key = source.shape_key_add()
        shape_key.value = 0
        for point in shape_key.data:
            for name in ("co", "handle_left", "handle_right")[
                : 3 if spline_type == "BEZIER" else 1
            ]:
                getattr(point, name).y += 1
    ops.paint(width=0.02)
    expected = get_world_vertices(source) + np.array([0, 1, 0])
    if deformer == "lattice":
        for point in lattice.data.points:
            point.co_deform.y += 0.25
    else:
        shape_key.value = 1
    if (spline_type, deformer) == ("NURBS", "lattice") and bpy.app.version >= (5, 0):
        ops.paint()
        assert get_world_vertices(source)[:, 1].mean() == pytest.approx(1, abs=0.05)
        return
    assert get_world_vertices(source) == pytest.approx(expected, abs=0.002)


def test_paint_keeps_a_pose_that_is_not_keyed(scene):
    posed = link_new_object(None, "Posed")
    insert_keys(posed, "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    source = create_source([BAR])
    draw_strokes(source, [BAR + UP], frame=5)
    source.modifiers.new("Mirror", "GREASE_PENCIL_MIRROR")
    posed.location.x = 7
    ops.paint(width=0.02)
    assert posed.location.x == 7
    ops.bake(frame_start=1, frame_end=6)
    assert posed.location.x == 7
    assert get_stroke_heights(source, 5) == [0.5, 0.5]


@pytest.mark.parametrize("camera_type", ["PERSP", "ORTHO"])
def test_ink_in_space_keeps_facing_the_camera(camera_type):
    angles = np.linspace(0, 9, 120)
    source = create_source(
        [np.column_stack([0.3 * np.cos(angles), 0.3 * np.sin(angles), angles / 3])]
    )
    camera = add_front_camera()
    camera.data.type = camera_type
    ops.paint(brush="liner", width=0.05)
    expected_widths = get_cross_section_widths(source)
    camera.location = (10, 0, 0)
    camera.rotation_euler.z = np.pi / 2
    rows = get_world_vertices(source).reshape(-1, 2, 3)
    view_directions = np.array([10, 0, 0]) - rows[:, 0] * (camera_type == "PERSP")
    assert np.abs(np.einsum("ij,ij->i", rows[:, 0] - rows[:, 1], view_directions)).max() < 0.05
    assert get_cross_section_widths(source) == pytest.approx(expected_widths, abs=0.002)


def test_bake_follows_a_modifier_and_merges_frames_that_hold(scene):
    source = create_source([BAR])
    offset = source.modifiers.new("Offset", "GREASE_PENCIL_OFFSET")
    insert_keys(offset, "location", {1: (0, 0, 0), 3: (0, 0, 1)})
    scene.frame_set(2)
    ops.bake(frame_start=1, frame_end=6)
    assert scene.frame_current == 2
    assert len(keyframe_storage.KeyframeStore(get_ink_objects(source)[0]).timeline) == 3
    assert [get_stroke_heights(source, frame) for frame in (1, 2, 3, 6)] == [[0], [0.5], [1], [1]]
    assert list(get_attribute_by_stroke(source)) == [0]


@pytest.mark.parametrize("line_art_type", ["LINEART_SCENE", "LINEART_OBJECT"])
def test_line_art_never_traces_or_is_hidden_by_its_own_ink(line_art_type):
    source, _ = add_line_art(line_art_type)
    ops.paint(width=0.05)
    expected = get_world_vertices(source)
    assert KEYFRAMES_MODIFIER not in get_ink_objects(source)[0].modifiers
    for _ in range(3):
        ops.paint()
        assert np.array_equal(get_world_vertices(source), expected)
    ops.bake(frame_start=1, frame_end=2)
    assert get_world_vertices(source) == pytest.approx(expected, abs=1e-3)


def test_line_art_of_a_moving_scene_is_baked_by_paint(scene, capfd):
    scene.frame_end = 3
    source, cube = add_line_art()
    insert_keys(cube, "location", {1: (0, 0, 0), 3: (3, 0, 0)})
    scene.camera.data.ortho_scale = 10
    ops.paint(width=0.05)
    assert "baked frames 1 to 3" in capfd.readouterr().out
    for frame, expected_x in ((1, 0), (3, 3)):
        scene.frame_set(frame)
        assert get_centerline_points(source)[:, 0].mean() == pytest.approx(expected_x, abs=0.3)
        assert (
            np.abs(np.diff(get_world_vertices(source).reshape(-1, 2, 3), axis=1)[..., 1]).max()
            < 1e-3
        )


def test_draw_on_reveals_the_strokes_in_order():
    source = create_source([BAR + UP, BAR])
    draw_strokes(source, [BAR - UP], layer="Top")
    add_front_camera()
    ops.paint(brush="liner", width=0.06)
    coverages = []
    for progress in (0.0, 0.5, 1.0):
        source["draw_on"] = progress
        source.update_tag()
        coverages.append(render_darkness().reshape(3, 32, 2, 48).mean(axis=(1, 3)))
    blank, half, whole = coverages
    assert blank.max() == 0
    assert whole.min() > 0.02
    assert half[0] == pytest.approx(whole[0])
    assert half[1, 0] > 0.8 * whole[1, 0]
    assert half[1, 1] < 0.2 * whole[1, 1]
    assert half[2].max() == 0


def test_every_keyframe_takes_the_whole_draw_on():
    source = create_source([BAR + UP, BAR, BAR - UP])
    draw_strokes(source, [BAR], frame=2)
    add_front_camera()
    ops.paint(brush="liner", width=0.06)
    source["draw_on"] = 0.5
    source.update_tag()
    darkness = render_darkness(2)
    assert darkness[:, 20:40].max() > 0.5
    assert darkness[:, 56:].max() == 0


def test_only_boil_changes_ink_that_is_held():
    source = create_source([BAR])
    add_front_camera()
    ops.paint(brush="dry", width=0.3)
    assert np.array_equal(render_pixels(1), render_pixels(2))
    source.blender_brush.boil = 2
    ops.paint()
    assert np.array_equal(render_pixels(2), render_pixels(3))
    assert np.abs(render_pixels(3) - render_pixels(4)).max() > 0.3


def test_saved_file_renders_the_same_frames_without_the_add_on(tmp_path, scene):
    scene.frame_end = 5
    source = create_source([create_wave() - UP])
    draw_strokes(source, [BAR, BAR + UP], frame=3)
    insert_keys(add_armature(source), "rotation_euler", {1: (0, 0, 0), 4: (0, 0, 0.5)})
    add_front_camera()
    source.blender_brush.boil = 1
    ops.paint(width=0.15, colour=(0, 0, 0, 1), load=0.8)
    for frame, progress in ((1, 0.4), (4, 1.0)):
        source["draw_on"] = progress
        source.keyframe_insert('["draw_on"]', frame=frame)
    insert_keys(source.blender_brush, "width", {1: 0.15, 4: 0.3})
    insert_keys(source.blender_brush, "dryness", {1: 0.2, 4: 0.9})
    insert_keys(source.blender_brush, "colour", {1: (0, 0, 1, 1), 4: (1, 0, 0, 1)})
    expected = {frame: render_pixels(frame) for frame in (1, 2, 3, 4)}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    run_python(RENDER_WITHOUT_ADD_ON, tmp_path / "shot.blend", 4, 1, 3, 2)
    for frame, image in expected.items():
        assert np.abs(read_pixels(tmp_path / f"{frame}.png")[..., :3] - image).max() < 0.01
        assert np.abs(image - expected[frame % 4 + 1]).max() > 0.5


@pytest.mark.parametrize("painted_frame", [1, 6])
@pytest.mark.parametrize("owner", ["layer", "group", "object"])
def test_keyed_visibility_is_followed(scene, owner, painted_frame):
    source = create_source([BAR])
    source.modifiers.new("Thickness", "GREASE_PENCIL_THICKNESS")
    layer = source.data.layers[0]
    group = source.data.layer_groups.new("Group")
    source.data.layers.move_to_layer_group(layer, group)
    properties = {
        "layer": (layer, "hide"),
        "group": (group, "hide"),
        "object": (source, "hide_render"),
    }
    insert_keys(*properties[owner], {0: True, 2: False, 5: True})
    scene.frame_set(painted_frame)
    expected_counts = count_data_blocks()
    ops.paint(width=0.02)
    assert [get_stroke_heights(source, frame) for frame in (2, 6, 3)] == [[0], [], [0]]
    ops.paint(seed=1)
    ops.remove_ink()
    assert count_data_blocks() == expected_counts
    assert source.modifiers.keys() == ["Thickness"]


@pytest.mark.parametrize("bevel_time", ["before", "after"])
def test_bevel_of_a_painted_curve_does_not_render(bevel_time):
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.6, rotation=(np.pi / 2, 0, 0))
    source = bpy.context.object
    add_front_camera()
    if bevel_time == "after":
        ops.paint(width=0.04)
    source.data.bevel_depth = 0.2
    if bevel_time == "before":
        assert render_darkness()[:15].max() > 0.05
        ops.paint(width=0.04)
    darkness = render_darkness()
    assert darkness[:15].max() < 0.01 < darkness.max()
