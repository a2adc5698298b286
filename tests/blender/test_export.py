from itertools import islice
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from blender_brush.cli.scene_input import select_objects
from blender_brush.export import ink_baking
from blender_brush.export.capture import ShotRecorder
from blender_brush.export.exporter import iterate_export_steps
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.scene.attributes import read_attribute
from brush_core import BrushError
from brush_core.ink import uv_atlas
from helpers.blender import (
    BAR,
    add_front_camera,
    count_data_blocks,
    create_source,
    draw_strokes,
    render_pixels,
)
from helpers.gltf import play_glb

# Blender's FBX add-on triggers this in NumPy 2.5.
pytestmark = pytest.mark.filterwarnings("ignore:Setting the (shape|dtype):DeprecationWarning")

operators = bpy.ops.blender_brush
ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
WAVE = np.column_stack([np.linspace(-0.8, 0.8, 40), 0.15 * np.sin(2 * ANGLES) - 0.5])
IMPORTERS = {".glb": "import_scene.gltf", ".fbx": "import_scene.fbx", ".usdz": "wm.usd_import"}


@pytest.fixture(autouse=True)
def small_textures(monkeypatch):
    monkeypatch.setattr(uv_atlas, "TARGET_TEXEL_COUNT", 60_000)


def paint_test_drawing(fill_alpha=1.0, **settings):
    """Paint a filled circle, two black strokes and a translucent red one."""
    fills = np.float32([[0, 0.5, 0, fill_alpha]])
    source = create_source(
        [CIRCLE * 0.25 + 0.6], cyclic=np.array([True]), fills=fills, fill_groups=np.array([1])
    )
    draw_strokes(source, [WAVE, np.array([[-0.8, 0.7], [0, 0.7], [-0.7, 0.2]])])
    draw_strokes(source, [BAR], "Red", None, radius=0.01)
    drawing = source.data.layers["Red"].frames[0].drawing
    drawing.attributes.new("vertex_color", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", [0.8, 0, 0, 1] * 2
    )
    source.data.layers["Red"].opacity = 0.6
    operators.paint(width=0.12, **settings)
    return source


def paint_bar():
    source = create_source([BAR])
    operators.paint(width=0.1, brush="liner")
    return source


def export_and_import(path):
    operators.export(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    category, name = IMPORTERS[path.suffix].split(".")
    getattr(getattr(bpy.ops, category), name)(filepath=str(path))
    bpy.context.view_layer.update()
    return {obj.name: obj for obj in bpy.data.objects if obj.type in {"MESH", "CAMERA"}}


def read_world_bounds(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(evaluated.matrix_world)
    points = read_attribute(evaluated.data, "position") @ matrix[:3, :3].T + matrix[:3, 3]
    return np.array([points.min(axis=0), points.max(axis=0)])


def compute_round_trip_error(path):
    """Return the mean difference between the inked pixels of the scene and of its export."""
    add_front_camera(size=128)
    expected = render_pixels()
    export_and_import(path)
    add_front_camera(size=128)
    bpy.context.scene.cycles.transparent_max_bounces = 1024
    actual = render_pixels()
    is_inked = np.minimum(expected, actual).min(axis=2) < 0.98
    assert is_inked.mean() > 0.02
    return np.abs(actual - expected)[is_inked].mean()


def get_ink_measures(sample):
    """Return the one ink node that three.js shows."""
    (measures,) = (value for name, value in sample.items() if "Drawing" in name and value["area"])
    return measures


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        ({"brush": "dry"}, 0.025),
        ({"brush": "wash", "fill_alpha": 0.5, "bleed": 0.8}, 0.025),
        ({"dabs": True}, 0.06),
    ],
    ids=str,
)
def test_glb_renders_like_the_scene(settings, tolerance, monkeypatch, tmp_path):
    monkeypatch.setattr(uv_atlas, "TARGET_TEXEL_COUNT", 400_000)
    paint_test_drawing(**settings)
    assert compute_round_trip_error(tmp_path / "ink.glb") < tolerance


def test_glb_keeps_opacity_draw_on_and_paper_when_baked_in_bands(monkeypatch, tmp_path):
    monkeypatch.setattr(ink_baking, "BAKE_BATCH_SIZE", 100_000)
    source = paint_test_drawing()
    source.data.layers[0].opacity = 0.25
    source["draw_on"] = 0.5
    operators.paint()
    operators.add_paper()
    assert compute_round_trip_error(tmp_path / "ink.glb") < 0.01


@pytest.mark.parametrize("effect", ["multiply", "mask"])
def test_glb_keeps_layer_effects(effect, monkeypatch, tmp_path):
    monkeypatch.setattr(uv_atlas, "TARGET_TEXEL_COUNT", 300_000)
    source = paint_test_drawing(brush="liner")
    layers = source.data.layers
    if effect == "multiply":
        layers["Red"].blend_mode = "MULTIPLY"
    else:
        draw_strokes(source, [BAR[:, ::-1]], "Mask", None, radius=0.03)
        layers.active = layers["Red"]
        layers["Red"].use_masks = True
        bpy.ops.grease_pencil.layer_mask_add(name="Mask")
    operators.paint()
    assert compute_round_trip_error(tmp_path / "ink.glb") < 0.025


def test_deforming_and_fading_ink_plays_in_three_js_with_one_bake(scene, tmp_path):
    source = create_source([BAR])
    bpy.ops.object.empty_add()
    handle = bpy.context.object
    hook = source.modifiers.new("Hook", "GREASE_PENCIL_HOOK")
    hook.object = handle
    hook.falloff_type = "NONE"
    hook.strength = 1
    for frame in (1, 2, 3):
        handle.location.x = frame
        handle.keyframe_insert("location", frame=frame)
        source.data.layers[0].opacity = 1 / frame
        source.data.layers[0].keyframe_insert("opacity", frame=frame)
    scene.frame_end = 3
    select_objects([source])
    operators.paint(width=0.1)
    with ShotRecorder(range(1, 4), is_animated=True) as recorder:
        assert len(list(recorder.record_frames(bpy.context))) == 3
        assert len(recorder.shot.drawings) == 1
    operators.export(filepath=str(tmp_path / "shot.glb"), use_animation=True)
    samples = play_glb(tmp_path / "shot.glb", np.arange(3) / scene.render.fps)
    left_ends = [get_ink_measures(sample)["min"][0] for sample in samples]
    assert left_ends == pytest.approx([0.2, 1.2, 2.2], abs=0.1)
    opacities = [get_ink_measures(sample)["opacity"] for sample in samples]
    assert opacities == pytest.approx([1, 1 / 2, 1 / 3], abs=0.01)


def test_fill_is_blended_before_its_own_outline(tmp_path):
    create_source([CIRCLE], fills=np.float32([[0, 1, 0, 1]]), fill_groups=np.array([1]))
    operators.paint(width=0.05, fill_style="FLAT")
    (ink,) = export_and_import(tmp_path / "ink.glb").values()
    depths = np.array([face.center.y for face in ink.data.polygons])
    assert depths[0] > depths[-1]
    assert (np.diff(depths) < 1e-4).all()


def test_released_file_is_exported(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released/0.1.0-shot.blend"))
    scene = bpy.context.scene
    scene.frame_end = scene.frame_start + 2
    operators.export(filepath=str(tmp_path / "shot.glb"), use_animation=True)
    (sample,) = play_glb(tmp_path / "shot.glb", [2 / scene.render.fps])
    del sample["camera"]
    assert sum(measures["area"] > 0 for measures in sample.values()) >= 3


def test_pale_multiply_layer_does_not_lighten_black(tmp_path):
    source = create_source([BAR])
    source.data.layers[0].blend_mode = "MULTIPLY"
    operators.paint(width=0.2, brush="liner", colour=(0.5, 0.5, 0.7, 1))
    export_and_import(tmp_path / "ink.glb")
    pixels = np.reshape(bpy.data.images[0].pixels[:], (-1, 4))
    assert pixels[:, :3].max() == 0
    assert pixels[:, 3].max() == pytest.approx(0.43, abs=0.03)


def test_texture_of_a_red_stroke_has_no_dark_texels(tmp_path):
    create_source([np.array([[-0.8, 0.7], [0, 0.7], [-0.7, 0.2]])])
    operators.paint(width=0.12, brush="dry", colour=(1, 0, 0, 1))
    export_and_import(tmp_path / "ink.glb")
    assert min(bpy.data.images[0].pixels[:][::4]) > 0.9


def test_fill_is_transparent_before_the_draw_on_starts(tmp_path):
    source = paint_test_drawing()
    source["draw_on"] = 0.0
    source.update_tag()
    export_and_import(tmp_path / "ink.glb")
    assert max(bpy.data.images[0].pixels[:][3::4]) == 0


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_export_leaves_the_scene_and_an_unkeyed_pose_unchanged(suffix, tmp_path):
    source = paint_bar()
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    cube.keyframe_insert("location")
    cube.location.x = 4
    cube.hide_viewport = True
    source.keyframe_insert("location")
    source.location.x = 3

    def get_state():
        objects = [(obj.name, obj.location[:], obj.hide_viewport) for obj in bpy.data.objects]
        counts = (count_data_blocks(), len(bpy.data.collections), len(bpy.data.worlds))
        return objects, counts, bpy.context.selected_objects, bpy.context.scene.frame_current

    expected = get_state()
    operators.export(filepath=str(tmp_path / f"ink{suffix}"), use_animation=False)
    assert get_state() == expected


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_sheared_ink_keeps_its_position_uvs_and_texture(suffix, tmp_path):
    source = paint_bar()
    source.parent = bpy.data.objects.new("Parent", None)
    bpy.context.collection.objects.link(source.parent)
    source.parent.scale = (-1, 1, 0.5)
    source.rotation_euler.y = 0.7
    (ink,) = get_ink_objects(source)
    expected = read_world_bounds(ink)
    (imported,) = export_and_import(tmp_path / f"ink{suffix}").values()
    assert read_world_bounds(imported) == pytest.approx(expected, abs=1e-4)
    assert len(imported.data.uv_layers) == 2
    alphas = bpy.data.images[0].pixels[:][3::4]
    assert min(alphas) == 0
    assert max(alphas) > 0.9


def test_path_can_be_relative_to_the_blend_file(tmp_path):
    paint_bar()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    operators.export(filepath="//ink.glb")
    assert (tmp_path / "ink.glb").exists()


def test_armature_mesh_is_exported_posed(tmp_path):
    paint_bar()
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    armature.pose.bones[0].matrix = Matrix.Translation((5, 0, 0)) @ armature.pose.bones[0].matrix
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    bpy.context.object.modifiers.new("Armature", "ARMATURE").object = armature
    bounds = read_world_bounds(export_and_import(tmp_path / "ink.glb")["Cube"])
    assert bounds[:, 0] == pytest.approx([4, 6])


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_export_holds_exactly_what_renders(suffix, scene, tmp_path):
    source = paint_bar()
    (ink,) = get_ink_objects(source)
    ink_name = ink.name
    ink.hide_set(True)
    add_front_camera().hide_set(True)
    for name in ("Hidden", "Disabled", "Rough", "Unrendered"):
        bpy.ops.mesh.primitive_plane_add()
        bpy.context.object.name = name
    bpy.data.objects["Hidden"].hide_set(True)
    bpy.data.objects["Disabled"].hide_viewport = True
    bpy.data.objects["Unrendered"].hide_render = True
    roughs = bpy.data.collections.new("Roughs")
    roughs.hide_render = True
    scene.collection.children.link(roughs)
    roughs.objects.link(bpy.data.objects["Rough"])
    scene.collection.objects.unlink(bpy.data.objects["Rough"])
    for name, depth in [("Pipe", 0.1), ("Path", 0)]:
        bpy.ops.curve.primitive_bezier_circle_add()
        bpy.context.object.name = name
        bpy.context.object.data.bevel_depth = depth
    imported = export_and_import(tmp_path / f"ink{suffix}")
    assert set(imported) == {ink_name, "Camera", "Hidden", "Disabled", "Pipe"}
    assert np.array(imported["Camera"].matrix_world)[:3, 2] == pytest.approx([0, -1, 0], abs=1e-4)


def test_collection_instance_of_ink_is_textured(scene, tmp_path):
    source = paint_bar()
    collection = bpy.data.collections.new("Asset")
    for obj in (source, *get_ink_objects(source)):
        collection.objects.link(obj)
    bpy.ops.object.collection_instance_add(collection="Asset", location=(0, 0, 0.5))
    assert compute_round_trip_error(tmp_path / "ink.glb") < 0.025
    assert sum(obj.type == "MESH" for obj in bpy.data.objects) == 2


def test_modifiers_on_ink_are_exported(tmp_path):
    (ink,) = get_ink_objects(paint_bar())
    array = ink.modifiers.new("Array", "ARRAY")
    array.relative_offset_displace = (0, 0, 2)
    ink.modifiers.new("Triangulate", "TRIANGULATE")
    assert compute_round_trip_error(tmp_path / "ink.glb") < 0.03


def test_still_export_holds_only_the_current_keyframe(scene, tmp_path):
    source = create_source([BAR])
    draw_strokes(source, [BAR + 5], frame=7)
    operators.paint()
    scene.frame_set(8)
    operators.export(filepath=str(tmp_path / "ink.glb"))
    (sample,) = play_glb(tmp_path / "ink.glb", [0])
    assert get_ink_measures(sample)["min"][2] == pytest.approx(5, abs=0.1)


def test_keyframes_and_motion_play_in_three_js(scene, tmp_path):
    source = create_source([BAR])
    draw_strokes(source, [BAR + np.array([0, 5])], frame=4)
    operators.paint(width=0.05)
    camera = add_front_camera()
    for frame in range(1, 7):
        source.location.x = camera.location.z = frame
        source.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("location", frame=frame)
    scene.frame_end = 6
    operators.export(filepath=str(tmp_path / "shot.glb"), use_animation=True)
    samples = play_glb(tmp_path / "shot.glb", np.arange(6) / scene.render.fps)
    for frame, sample in enumerate(samples, 1):
        measures = get_ink_measures(sample)
        center = np.add(measures["min"], measures["max"]) / 2
        assert center == pytest.approx([frame, 0, 0 if frame < 4 else 5], abs=0.05)
        assert sample["camera"] == pytest.approx([0, -10, frame], abs=1e-4)


def test_draw_on_plays_in_three_js_and_fills_the_second_uv_set(scene, tmp_path):
    source = paint_bar()
    for frame in range(1, 10):
        source["draw_on"] = (frame - 1) / 8
        source.keyframe_insert('["draw_on"]', frame=frame)
    scene.frame_end = 9
    scene.frame_set(1)
    path = tmp_path / "shot.glb"
    operators.export(filepath=str(path), use_animation=True)
    first, *samples = play_glb(path, np.arange(9) / scene.render.fps)
    assert sum(measures["area"] for measures in first.values()) == 0
    fronts = [get_ink_measures(sample)["max"][0] for sample in samples]
    # The pause after the stroke and the time for bleed take the last tenth of this draw-on.
    expected_fronts = np.interp(np.arange(1, 9) / 8, [0, 0.9], [-0.8, 0.8])
    np.testing.assert_allclose(fronts, expected_fronts, atol=0.1)

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path))
    assert max(bpy.data.images[0].pixels[:][3::4]) > 0.9
    positions = []
    reveal_times = []
    for mesh in bpy.data.meshes:
        positions += [mesh.vertices[corner.vertex_index].co.x for corner in mesh.loops]
        reveal_times += [uv.vector.x for uv in mesh.uv_layers[1].uv]
    assert np.corrcoef(positions, reveal_times)[0, 1] > 0.99
    assert 0 <= min(reveal_times) < 0.1 < 0.8 < max(reveal_times) <= 1


@pytest.mark.parametrize(
    ("file_name", "use_animation", "message"),
    [("a.obj", False, r"\.glb, \.fbx"), ("a.fbx", True, r"\.glb file"), ("a.glb", False, "No ink")],
)
def test_refusal_names_the_remedy(file_name, use_animation, message, tmp_path):
    with pytest.raises(RuntimeError, match=message):
        operators.export(filepath=str(tmp_path / file_name), use_animation=use_animation)
    assert not (tmp_path / file_name).exists()


def test_export_prints_no_advice_to_save_its_temporary_image(capfd, tmp_path):
    paint_bar()
    operators.export(filepath=str(tmp_path / "ink.glb"))
    output = capfd.readouterr()
    assert "save it externally" not in output.out + output.err


def test_export_cancelled_at_any_step_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(ink_baking, "BAKE_BATCH_SIZE", 40_000)
    create_source([WAVE, CIRCLE])
    operators.paint(width=0.1)
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    cube.hide_viewport = True
    expected_counts = count_data_blocks()
    descriptions = list(iterate_export_steps(bpy.context, tmp_path / "whole.glb"))
    assert descriptions[0] == "Reading frame 1 of 1"
    assert descriptions[2] == "Baking texture 1 of 1: 0%"
    assert descriptions[3].startswith("Baking")
    assert descriptions[-1] == "Writing whole.glb"

    for step_count in range(1, len(descriptions) + 1):
        steps = iterate_export_steps(bpy.context, tmp_path / "cancelled.glb")
        assert len(list(islice(steps, step_count))) == step_count
        steps.close()
        assert count_data_blocks() == expected_counts
        assert cube.hide_viewport
        assert not (tmp_path / "cancelled.glb").exists()


@pytest.mark.parametrize("mode", ["PAINT_GREASE_PENCIL", "EDIT"])
def test_export_works_in_other_modes_and_returns_to_them(tmp_path, mode):
    source = create_source([WAVE])
    operators.paint(width=0.1)
    operators.export(filepath=str(tmp_path / "expected.glb"))
    bpy.ops.object.mode_set(mode=mode)
    operators.export(filepath=str(tmp_path / "actual.glb"))
    assert source.mode == mode
    assert (tmp_path / "actual.glb").read_bytes() == (tmp_path / "expected.glb").read_bytes()


@pytest.mark.parametrize(
    ("suffix", "add_on"), [(".glb", "io_scene_gltf2"), (".fbx", "io_scene_fbx")]
)
def test_missing_exporter_is_refused_before_the_first_step(suffix, add_on, tmp_path):
    import addon_utils  # Importable only after bpy.

    paint_bar()
    addon_utils.disable(add_on)
    try:
        with pytest.raises(BrushError, match="Preferences > Add-ons"):
            next(iterate_export_steps(bpy.context, tmp_path / f"shot{suffix}"))
    finally:
        addon_utils.enable(add_on)
