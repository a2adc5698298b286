"""Ink stays with its source, and nothing that the user did to either is lost."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from blender_brush.cli.scene_input import select_objects
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute
from helpers.blender import (
    BAR,
    add_front_camera,
    count_data_blocks,
    create_curve_source,
    create_emission_material,
    create_source,
    draw_strokes,
    get_world_vertices,
    insert_keys,
    link_new_object,
    render_darkness,
    render_pixels,
)
from helpers.core import create_wave

ops = bpy.ops.blender_brush


@pytest.fixture
def source():
    """A painted source with two keyframes."""
    source = create_source([create_wave()])
    draw_strokes(source, [BAR], frame=5)
    ops.paint(brush="liner", width=0.15)
    return source


def delete_objects(objects):
    select_objects(objects)
    bpy.ops.object.delete()
    bpy.context.view_layer.update()


def save_and_reload(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def create_recolored_copy(material):
    copy = material.copy()
    emission = next(node for node in copy.node_tree.nodes if node.type == "EMISSION")
    copy.node_tree.links.remove(emission.inputs[0].links[0])
    emission.inputs[0].default_value = (1, 0, 0, 1)
    return copy


def assert_renders_in(color, frame):
    image = render_pixels(frame).reshape(-1, 3)
    assert image[image.sum(axis=1).argmin()] == pytest.approx(color, abs=0.25)


@pytest.mark.parametrize("is_animated", [False, True])
@pytest.mark.parametrize("deletion", ["operator", "data"])
def test_detached_ink_outlives_its_source(source, scene, deletion, is_animated):
    scene.frame_end = 6
    source.location = (0.2, 0, 0.3)
    if is_animated:
        insert_keys(source, "rotation_euler", {1: (0, 0, 0), 6: (0, 1, 0)})
        for frame, progress in ((1, 0.5), (6, 1.0)):
            source["draw_on"] = progress
            source.keyframe_insert('["draw_on"]', frame=frame)
    add_front_camera()
    expected = {frame: render_pixels(frame) for frame in (1, 6)}
    ops.detach()
    if deletion == "operator":
        delete_objects([source])
    else:
        bpy.data.objects.remove(source)
    for frame, image in expected.items():
        assert np.abs(render_pixels(frame) - image).mean() < 0.001


def test_detached_ink_is_never_overwritten(source):
    (ink,) = get_ink_objects(source)
    ops.detach()
    expected = read_attribute(ink.data, "position")
    ops.paint(seed=9)
    assert ink not in get_ink_objects(source)
    assert np.array_equal(read_attribute(ink.data, "position"), expected)


def test_every_keyframe_of_detached_ink_can_be_edited(source, scene):
    ops.detach()
    meshes = [obj.data for obj in scene.objects if obj.type == "MESH"]
    assert len(meshes) == 2
    for mesh in meshes:
        mesh.transform(Matrix.Translation((0, 0, 0.5)))
    add_front_camera()
    for frame in (1, 5):
        darkness = render_darkness(frame)
        assert darkness[:40].max() > 0.5 > darkness[40:].max()


def test_source_of_detached_ink_can_be_shown(source):
    ops.detach()
    ops.show_source()
    assert not source.modifiers


@pytest.mark.parametrize("edit", ["position", "color", "face", "vertex group"])
def test_edited_ink_is_kept_and_reported(source, scene, edit, capfd):
    (ink,) = get_ink_objects(source)
    if edit == "position":
        ink.data.vertices[3].co.z += 1
    elif edit == "color":
        ink.data.attributes["Color"].data[5].color = (1, 0, 0, 1)
    elif edit == "face":
        ink.data.polygons[2].material_index = 1
    else:
        ink.vertex_groups.new().add([0], 1, "REPLACE")
    expected = read_attribute(ink.data, "position")
    ops.paint()
    assert "kept your edits to Drawing Ink as detached ink" in capfd.readouterr().out
    assert np.array_equal(read_attribute(ink.data, "position"), expected)
    assert set(scene.objects) == {source, ink, *get_ink_objects(source)}
    assert len(scene.objects) == 3


def test_entering_edit_mode_on_ink_is_no_edit(source):
    (ink,) = get_ink_objects(source)
    select_objects([ink])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.object.mode_set(mode="OBJECT")
    ops.paint()
    assert get_ink_objects(source) == [ink]


def test_modifier_child_and_transform_of_the_ink_survive_a_repaint(source, scene):
    (ink,) = get_ink_objects(source)
    ink.modifiers.new("Mine", "DISPLACE").strength = 0
    ink.location.z = 2
    child = link_new_object(None, "Child")
    child.parent = ink
    source.data.layers[0].frames.move(5, 8)
    select_objects([source])
    ops.paint(seed=3)
    assert get_ink_objects(source) == [ink]
    assert "Mine" in ink.modifiers
    assert child.parent == ink
    scene.frame_set(8)
    assert get_world_vertices(source)[:, 2].mean() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("kind", ["edited copy", "unrelated"])
def test_material_of_the_user_stays_assigned_on_every_keyframe(source, kind):
    (ink,) = get_ink_objects(source)
    is_copy = kind == "edited copy"
    material = (
        create_recolored_copy(ink.active_material)
        if is_copy
        else create_emission_material((1, 0, 0, 1))
    )
    ink.data.materials[0] = material
    ops.paint(brush="upright")
    assert ink.data.materials[:] == [material]
    add_front_camera()
    for frame in (1, 5):
        assert_renders_in((1, 0, 0), frame)


def edit_material(material, edit):
    tree = material.node_tree
    nodes = {node.type: node for node in tree.nodes}
    if edit == "vector input":
        nodes["VECT_MATH"].inputs[1].default_value[0] = 0.9
    elif edit == "color input":
        nodes["BSDF_TRANSPARENT"].inputs[0].default_value[2] = 0.9
    elif edit == "blend type":
        nodes["MIX_RGB"].blend_type = "MULTIPLY"
    elif edit == "clamp":
        nodes["MATH"].use_clamp = True
    elif edit == "key":
        nodes["EMISSION"].inputs[1].keyframe_insert("default_value")
    elif edit == "pass index":
        material.pass_index = 7
    elif edit == "socket":
        (link,) = nodes["LIGHT_PATH"].outputs[0].links
        tree.links.new(nodes["LIGHT_PATH"].outputs[1], link.to_socket)


@pytest.mark.parametrize(
    "edit", ["vector input", "color input", "blend type", "clamp", "key", "pass index", "socket"]
)
def test_material_with_one_edit_stays_when_the_brush_changes(source, edit):
    (ink,) = get_ink_objects(source)
    edit_material(ink.active_material, edit)
    ops.paint(brush="upright")
    assert ink.active_material.name == "Ink liner"


def find_group(tree, name_prefix):
    groups = (node.node_tree for node in tree.nodes if node.type == "GROUP")
    return next(group for group in groups if group.name.startswith(name_prefix))


@pytest.mark.parametrize("is_nested", [False, True])
def test_edited_shader_group_outlasts_a_change_of_brush_and_remove_ink(source, is_nested):
    group = find_group(get_ink_objects(source)[0].active_material.node_tree, "Ink liner")
    if is_nested:
        group = find_group(group, ".Ink Compute Density")
    next(node for node in group.nodes if node.type == "MATH").use_clamp = True
    ops.paint(brush="upright")
    assert get_ink_objects(source)[0].active_material.name == "Ink liner"
    ops.remove_ink()
    ops.paint(brush="liner")
    tree = get_ink_objects(source)[0].active_material.node_tree
    assert find_group(tree, "Ink liner").use_fake_user
    assert any(node.type == "MATH" and node.use_clamp for node in group.nodes)


def test_edited_copy_of_a_material_is_not_used_for_other_ink(source):
    (ink,) = get_ink_objects(source)
    ink.data.materials[0] = create_recolored_copy(ink.active_material)
    ink.data.materials[0].name = "A"
    ops.detach()
    ink.location.z = 9
    create_source([BAR])
    ops.paint(brush="liner", width=0.15)
    add_front_camera()
    assert_renders_in((0, 0, 0), frame=1)


@pytest.mark.parametrize("node_type", ["EMISSION", "OUTPUT_MATERIAL"])
def test_repaint_restores_a_broken_material(source, node_type):
    nodes = get_ink_objects(source)[0].active_material.node_tree.nodes
    nodes.remove(next(node for node in nodes if node.type == node_type))
    ops.paint()
    add_front_camera()
    assert_renders_in((0, 0, 0), frame=1)


def test_deleting_the_ink_shows_the_source_and_frees_the_data(source, scene):
    delete_objects(get_ink_objects(source))
    assert not source.modifiers
    assert bpy.data.objects[:] == [source]
    assert not bpy.data.meshes
    add_front_camera()
    assert render_darkness().max() > 0.1


@pytest.mark.parametrize("deletion", ["source", "both", "data"])
def test_deleting_the_source_leaves_an_empty_file(source, scene, deletion, tmp_path):
    if deletion == "data":
        bpy.data.objects.remove(source)
        bpy.context.view_layer.update()
    else:
        delete_objects([source, *get_ink_objects(source)] if deletion == "both" else [source])
    assert not scene.objects
    save_and_reload(tmp_path / "empty.blend")
    for collection in (bpy.data.objects, bpy.data.meshes, bpy.data.node_groups, bpy.data.images):
        assert not collection


def test_ink_moves_to_the_collection_of_its_source(source, scene):
    collection = bpy.data.collections.new("Other")
    scene.collection.children.link(collection)
    collection.objects.link(source)
    scene.collection.objects.unlink(source)
    bpy.context.view_layer.update()
    assert get_ink_objects(source)[0].users_collection == (collection,)


def test_ink_hides_with_its_source(source):
    (ink,) = get_ink_objects(source)
    for is_hidden in (True, False):
        source.hide_set(is_hidden)
        bpy.context.view_layer.update()
        assert ink.visible_get() != is_hidden
    for is_hidden in (True, False):
        source.hide_render = is_hidden
        source.hide_viewport = is_hidden
        bpy.context.view_layer.update()
        assert (ink.hide_render, ink.hide_viewport) == (is_hidden, is_hidden)


@pytest.mark.parametrize("hide_render", [False, True])
def test_remove_restores_the_scene(hide_render):
    source = create_source([create_wave()])
    source.hide_render = hide_render
    expected_counts = count_data_blocks()
    ops.paint()
    ops.remove_ink()
    assert count_data_blocks() == expected_counts
    assert source.hide_render == hide_render
    assert not source.modifiers
    assert "draw_on" not in source


def test_show_source_toggles_its_lines(source):
    ops.show_source()
    assert not source.modifiers
    ops.show_source()
    assert source.modifiers.keys() == ["Hidden by Ink"]


@pytest.mark.parametrize("source_type", ["curve", "grease pencil"])
def test_applying_the_transform_of_a_source_leaves_its_ink_in_place(source_type):
    source = create_curve_source("POLY", BAR) if source_type == "curve" else create_source([BAR])
    ops.paint(width=0.02)
    source.location.x = 2
    source.scale = (3, 3, 3)
    bpy.ops.object.transform_apply()
    for _ in range(2):
        xs = get_world_vertices(source)[:, 0]
        assert (xs.min(), xs.max()) == pytest.approx((-0.4, 4.4), abs=0.2)
        ops.paint()


@pytest.mark.parametrize("primitive", ["bezier_circle", "bezier_curve", "nurbs_path"])
def test_ink_stays_on_a_curve_that_is_a_path(primitive):
    getattr(bpy.ops.curve, f"primitive_{primitive}_add")(location=(3, 0, 0))
    source = bpy.context.object
    ops.paint(width=0.02)
    source.location.y = 5
    source.scale.x = 2
    xs, ys, _ = get_world_vertices(source).T
    assert ((xs.min() + xs.max()) / 2, ys.mean()) == pytest.approx((3, 5), abs=0.2)
    assert np.ptp(xs) > 3.9


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("with_ink", [False, True])
def test_duplicate_of_a_source_has_its_own_ink(source, scene, with_ink, linked):
    select_objects([source, *get_ink_objects(source)] if with_ink else [source])
    bpy.ops.object.duplicate(linked=linked)
    duplicate = next(obj for obj in bpy.context.selected_objects if obj.type == source.type)
    scene.frame_set(5)
    expected = get_world_vertices(source)
    duplicate.location.z = 3
    assert get_world_vertices(duplicate) == pytest.approx(expected + np.array([0, 0, 3]), abs=0.01)
    select_objects([duplicate])
    ops.paint(seed=5, width=0.02)
    assert np.array_equal(get_world_vertices(source), expected)
    assert len(scene.objects) == 4


@pytest.mark.parametrize("linked", [False, True])
def test_duplicate_of_the_ink_alone_is_detached(source, scene, linked):
    select_objects(get_ink_objects(source))
    bpy.ops.object.duplicate(linked=linked)
    duplicate = bpy.context.object

    def get_positions(frame):
        scene.frame_set(frame)
        return read_attribute(
            duplicate.evaluated_get(bpy.context.evaluated_depsgraph_get()).data, "position"
        )

    expected = [get_positions(frame) for frame in (1, 5)]
    select_objects([source])
    ops.paint(seed=5)
    delete_objects([source])
    for frame, positions in zip((1, 5), expected, strict=True):
        assert np.array_equal(get_positions(frame), positions)


@pytest.mark.parametrize("link", [False, True])
def test_ink_comes_with_a_source_from_another_file(source, tmp_path, link):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=link) as (_, loaded):
        loaded.objects = ["Drawing"]
    add_front_camera()
    bpy.context.collection.objects.link(loaded.objects[0])
    assert render_darkness(5)[46:50].mean() > 0.5


def test_library_override_is_refused(tmp_path):
    create_source([BAR])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.objects = ["Drawing"]
    bpy.context.collection.objects.link(loaded.objects[0])
    override = loaded.objects[0].override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer
    )
    assert override.override_library
    select_objects([override])
    expected_counts = count_data_blocks()
    with pytest.raises(RuntimeError, match="comes from a library"):
        ops.paint()
    assert count_data_blocks() == expected_counts


def test_customized_ink_of_a_deleted_layer_is_kept(source, scene, capfd):
    draw_strokes(source, [BAR], layer="Top")
    ops.paint()
    ink = get_ink_objects(source)[1]
    ink.modifiers.new("Mine", "SMOOTH")
    source.data.layers.remove(source.data.layers["Top"])
    ops.paint()
    assert f"kept your edits to {ink.name}" in capfd.readouterr().out
    assert ink.name in scene.objects
    assert ink not in get_ink_objects(source)


def test_changes_are_followed_when_a_frame_change_evaluates_them_first(source, scene):
    source.hide_render = True
    add_front_camera()
    source.hide_render = False
    source.data.layers[0].translation.z = 0.5
    assert render_darkness(5)[22:26].mean() > 0.5


def test_paint_removes_no_unused_data_of_the_user(source):
    unlinked = bpy.data.objects.new("Unlinked", None)
    unlinked.blender_brush.seed = 1
    for material in bpy.data.materials:
        assert not material.blender_brush.use_style
    ops.paint(brush="dry")
    assert "Unlinked" in bpy.data.objects
    assert get_ink_objects(source)[0].active_material.name == "Ink dry"
