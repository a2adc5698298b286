import bpy
import numpy as np
import pytest
from mathutils import Euler

from blender_brush.ink.paper_sheet import is_paper_sheet
from blender_brush.ui.operators.paper import describe_tone_mapping
from helpers.blender import BAR, add_front_camera, create_curve_source, create_source, render_pixels

ops = bpy.ops.blender_brush


def get_sheet():
    (sheet,) = filter(is_paper_sheet, bpy.context.scene.objects)
    return sheet


def get_sheet_corners():
    bpy.context.view_layer.update()
    sheet = get_sheet()
    return np.array([sheet.matrix_world @ vertex.co for vertex in sheet.data.vertices])


def test_tone_mapping_is_described_and_changed_only_on_request(scene):
    create_source([BAR, BAR[:, ::-1]])
    scene.view_settings.view_transform = "AgX"
    ops.add_paper()
    assert "AgX" in describe_tone_mapping(scene)
    ops.standard_view()
    assert describe_tone_mapping(scene) == ""


@pytest.mark.parametrize("is_painted", [False, True])
@pytest.mark.parametrize("source_type", ["GREASEPENCIL", "CURVE"])
def test_sheet_lies_in_the_plane_of_a_drawing_from_a_tilted_view(source_type, is_painted):
    corners = np.array([[-1, 0], [1, 0], [0, 1]])
    rotation = Euler((-0.45, 0, 1.1)).to_matrix()
    if source_type == "CURVE":
        points = create_curve_source("POLY", corners).data.splines[0].points
        for point in points:
            point.co.xyz = rotation @ point.co.xzy
    else:
        for point in create_source([corners]).data.layers[0].frames[0].drawing.strokes[0].points:
            point.position = rotation @ point.position
    bpy.context.object.data.update_tag()
    if is_painted:
        ops.paint(width=0.05)
    ops.add_paper()
    depths = (get_sheet_corners() @ np.array(rotation))[:, 1]
    assert np.abs(depths).max() < 0.05


def test_sheet_lies_just_behind_the_drawing_with_a_margin():
    create_source([BAR, BAR[:, ::-1] / 2])
    ops.paint(width=0.05)
    ops.add_paper()
    x, y, z = get_sheet_corners().T
    assert 0.85 < x.max() < 1.2 and 0.45 < z.max() < 0.8
    assert ((y > 0) & (y < 0.05)).all()


@pytest.mark.parametrize("camera_type", ["ORTHO", "PERSP"])
def test_sheet_fills_the_view_and_hides_nothing(camera_type):
    bpy.ops.mesh.primitive_cube_add(size=0.5, location=(0, 3, 0))
    camera = add_front_camera(size=32)
    camera.data.type = camera_type
    camera.data.shift_x = 0.1
    bpy.context.scene.render.resolution_x = 48
    ops.add_paper(kind="WASHI")
    assert get_sheet().parent == camera
    assert get_sheet_corners()[:, 1].min() > 3.25
    pixels = render_pixels()
    border = np.concatenate([pixels[[0, -1]].reshape(-1, 3), pixels[:, [0, -1]].reshape(-1, 3)])
    assert (border[:, 0] - border[:, 2] > 0.06).all()


def test_sheet_stays_with_a_flat_drawing_under_a_panning_camera():
    create_source([BAR * 5, BAR[:, ::-1]])
    add_front_camera().keyframe_insert("location")
    ops.add_paper()
    assert get_sheet().parent is None
    assert get_sheet_corners()[:, 0].max() > 5


def test_adding_paper_again_replaces_the_sheet():
    add_front_camera(size=32)
    ops.add_paper(kind="WASHI")
    washi_color = render_pixels().mean(axis=(0, 1))
    ops.add_paper(kind="COLD_PRESS")
    assert len(get_sheet().data.polygons) == 1
    assert render_pixels()[..., 2].mean() > washi_color[2] + 0.05


def test_dry_strokes_of_two_sources_skip_the_same_hollows():
    add_front_camera(scale=2, size=64)
    sources = []
    for seed, stroke in enumerate((BAR * 4, BAR[:, ::-1] * 4)):
        sources.append(create_source([stroke]))
        ops.paint(brush="dry", width=0.4, seed=seed)
    ops.add_paper(kind="COLD_PRESS")
    bpy.context.scene.camera.data.ortho_scale = 0.15
    textures = []
    for hidden in sources:
        hidden.location.y = 1  # Behind the sheet.
        darkness = render_pixels().mean(axis=2)
        hidden.location.y = 0
        # Bristle streaks are nearly constant along the rows or the columns.
        textures.append(darkness - darkness.mean(axis=0) - darkness.mean(axis=1, keepdims=True))
    assert np.corrcoef(np.reshape(textures, (2, -1)))[0, 1] > 0.3


@pytest.mark.parametrize(("fit", "message"), [("AUTO", "no drawing"), ("CAMERA", "no camera")])
def test_empty_scene_is_refused_and_unchanged(fit, message):
    with pytest.raises(RuntimeError, match=message):
        ops.add_paper(fit=fit)
    assert not bpy.data.objects and not bpy.data.materials


def test_refitting_keeps_the_edited_material_and_another_kind_keeps_it_in_the_file():
    create_source([BAR, BAR[:, ::-1]])
    ops.add_paper(kind="XUAN")
    ops.add_paper(kind="WASHI")
    material = get_sheet().active_material
    assert [each for each in bpy.data.materials if each.name.startswith("Paper")] == [material]

    emission = next(node for node in material.node_tree.nodes if node.type == "EMISSION")
    emission.inputs[0].default_value = (1, 0, 0, 1)
    ops.add_paper(kind="WASHI")
    assert get_sheet().data.materials[:] == [material]
    ops.add_paper(kind="XUAN")
    assert get_sheet().active_material.name == "Paper Xuan"
    assert material.use_fake_user


def test_material_with_the_users_image_stays_in_the_file():
    add_front_camera()
    ops.add_paper(kind="XUAN")
    nodes = get_sheet().active_material.node_tree.nodes
    image = bpy.data.images.new("Scan", 8, 8)
    next(node for node in nodes if node.type == "TEX_IMAGE").image = image
    ops.add_paper(kind="WASHI")
    assert image.users == 1
