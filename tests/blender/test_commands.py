import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

import brush_core
from blender_brush.cli import main
from blender_brush.ink.object_links import get_ink_objects
from blender_brush.ink.paper_sheet import is_paper_sheet
from brush_core.ink import uv_atlas
from helpers.blender import (
    BAR,
    add_front_camera,
    create_source,
    draw_strokes,
    read_pixels,
)
from helpers.gltf import play_glb
from helpers.training_data import create_scan, create_widening_strokes

SVG = '<svg><path d="M0 0C30 60 60 60 90 0" fill="none" stroke="#00f" stroke-width="6"/></svg>'
# A minimal OpenColorIO config whose view has the name that ACES configs use.
ACES_LIKE_CONFIG = """ocio_profile_version: 2
roles: {default: Linear, scene_linear: Linear, data: Raw, color_picking: Display,
  default_byte: Display, default_float: Linear, default_sequencer: Display, texture_paint: Linear}
displays:
  Monitor:
    - !<View> {name: Raw, colorspace: Raw}
    - !<View> {name: Un-tone-mapped, colorspace: Display}
colorspaces:
  - !<ColorSpace> {name: Linear}
  - !<ColorSpace> {name: Raw, isdata: true}
  - !<ColorSpace>
    name: Display
    to_scene_reference: !<ExponentTransform> {value: [2.2, 2.2, 2.2, 1]}
"""


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(uv_atlas, "TARGET_TEXEL_COUNT", 60_000)
    Path("a.svg").write_text(SVG)
    Path("b.ndjson").write_text('{"drawing": [[[0, 100, 200], [0, 90, 0]]]}')


def run_command(line):
    return main(line.split())


def run_process(line, **environment):
    command = [
        sys.executable,
        "-c",
        "from blender_brush.cli import run_console_script; run_console_script()",
        *line.split(),
    ]
    options = {"capture_output": True, "text": True, "timeout": 120}
    return subprocess.run(command, env=os.environ | environment, **options)


def save_blend(name):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(name).resolve()))
    return Path(name).read_bytes()


def open_blend(name):
    bpy.ops.wm.open_mainfile(filepath=str(Path(name).resolve()))


def test_svg_is_painted_on_a_paper_sheet():
    Path("線 画.SVG").write_text(SVG)
    assert main(["paint", "線 画.SVG", "-o", "出 力/a.PNG", "--size", "80"]) == 0
    image = read_pixels("出 力/a.PNG")
    assert image[0, 0] == pytest.approx([0.95, 0.94, 0.9, 1], abs=0.04)
    assert (image[..., 2] - image[..., 0]).max() > 0.8
    assert sum(map(is_paper_sheet, bpy.data.objects)) == 1


def test_transparent_background_hides_an_existing_sheet():
    assert run_command("paint a.svg -o a.blend --paper washi") == 0
    assert sum(map(is_paper_sheet, bpy.data.objects)) == 1
    assert (
        run_command("paint a.blend -o t.png --size 80 --background transparent --colour f00000")
        == 0
    )
    image = read_pixels("t.png")
    assert image[0, 0, 3] == 0
    assert np.median(image[image[..., 3] > 0.9], axis=0)[:3] == pytest.approx(
        [0.94, 0, 0], abs=0.05
    )


def test_unsupported_svg_features_are_named(capsys):
    Path("t.svg").write_text(SVG.replace("</svg>", "<text>A</text><image/></svg>"))
    assert run_command("paint t.svg -o t.blend") == 0
    assert "t.svg: not supported: images; text" in capsys.readouterr().out


def test_ink_options_are_stored_on_the_source():
    options = "--bleed 0.5 --fill-style wash --fill-fade 0.25 --fill-fade-angle 90"
    assert run_command(f"paint a.svg -o a.blend {options} --join-fragments all") == 0
    settings = bpy.data.objects["a"].blender_brush
    assert (settings.bleed, settings.fill_style, settings.fill_fade) == (0.5, "WASH", 0.25)
    assert settings.fill_fade_angle == pytest.approx(np.pi / 2)
    assert (settings.join_fragments, settings.smoothing) == ("ALL", "NONE")


@pytest.mark.parametrize(
    "shape",
    [
        '<circle r="9" opacity=".4"/>',
        '<path d="M0 0H9" stroke="#000" stroke-width="3" opacity=".4"/>',
    ],
)
def test_svg_opacity_is_kept_in_the_image(shape):
    Path("a.svg").write_text(f"<svg>{shape}</svg>")
    options = "--brush liner --fill-style flat --background transparent --size 32"
    assert run_command(f"paint a.svg -o a.png {options}") == 0
    assert read_pixels("a.png")[..., 3].max() == pytest.approx(0.4, abs=0.03)


def test_several_inputs_go_to_a_directory_or_a_pattern():
    Path("a.svg").rename("#1.svg")
    assert run_command("paint #1.svg b.ndjson -o out/ --size 32 --frames 3") == 0
    assert run_command("paint #1.svg b.ndjson -o out/{name}.glb") == 0
    expected = ["#1.glb", "#10003.png", "b.glb", "b0003.png"]
    assert sorted(path.name for path in Path("out").iterdir()) == expected


def test_frame_range_is_rendered_with_the_files_camera():
    draw_strokes(create_source([BAR]), [BAR + np.array([0, 0.5])], frame=2)
    add_front_camera(size=40)
    saved_bytes = save_blend("shot.blend")
    assert run_command("paint shot.blend -o f_##.png --frames 1-2 --width 0.1") == 0
    rows = [read_pixels(f"f_0{frame}.png")[..., 0].mean(axis=1).argmin() for frame in (1, 2)]
    assert rows == pytest.approx([19.5, 9.5], abs=1)
    assert Path("shot.blend").read_bytes() == saved_bytes


def test_added_camera_frames_every_keyframe():
    draw_strokes(create_source([BAR]), [BAR + np.array([0, 5])], frame=9)
    save_blend("shot.blend")
    assert run_command("paint shot.blend -o out.blend") == 0
    assert bpy.context.scene.camera.location.z == pytest.approx(2.5, abs=0.1)


def test_svg_draws_itself_in_an_animated_glb():
    assert run_command("paint a.svg -o a.glb --draw-on 1-5 --animation") == 0
    samples = play_glb(Path("a.glb").resolve(), np.arange(5) / 24)
    areas = [sum(measures["area"] for measures in sample.values()) for sample in samples]
    assert areas[0] == 0
    assert (np.diff(areas) > 0).all()


def test_painted_blend_can_be_repainted_in_place():
    assert run_command("paint a.svg -o a.blend --brush side") == 0
    assert run_command("paint a.blend -o a.blend --seed 4") == 0
    open_blend("a.blend")
    source = bpy.data.objects["a"]
    assert (source.blender_brush.brush, source.blender_brush.seed) == ("side", 4)
    assert len(get_ink_objects(source)) == 1
    assert bpy.context.scene.camera
    assert bpy.context.scene.view_settings.view_transform == "Standard"


@pytest.mark.parametrize("output", ["{name}.blend", "shot#.blend"])
def test_open_file_is_not_overwritten_by_a_pattern(output, capfd):
    create_source([BAR])
    saved_bytes = save_blend("shot1.blend")
    assert run_command(f"paint -o {output}") == 1
    assert "overwrite" in capfd.readouterr().err
    assert Path("shot1.blend").read_bytes() == saved_bytes


def test_only_what_renders_as_a_line_is_painted(scene):
    curves = {}
    for name in ("Free", "Path", "Pipe", "Profile", "Disc", "Rough"):
        bpy.ops.curve.primitive_bezier_circle_add()
        curves[name] = bpy.context.object
        curves[name].name = name
    add_front_camera().constraints.new("FOLLOW_PATH").target = curves["Path"]
    curves["Pipe"].data.bevel_mode = "OBJECT"
    curves["Pipe"].data.bevel_object = curves["Profile"]
    curves["Disc"].data.dimensions = "2D"
    curves["Disc"].data.fill_mode = "BOTH"
    roughs = bpy.data.collections.new("Roughs")
    roughs.hide_render = True
    scene.collection.children.link(roughs)
    roughs.objects.link(curves["Rough"])
    scene.collection.objects.unlink(curves["Rough"])
    create_source([BAR]).hide_set(True)
    save_blend("shot.blend")
    assert run_command("paint shot.blend -o out.blend") == 0
    assert {obj.name for obj in bpy.data.objects if get_ink_objects(obj)} == {"Free", "Drawing"}
    assert not bpy.data.objects["Pipe"].hide_render


def test_drawing_that_renders_only_as_an_instance_is_painted(scene):
    source = create_source([BAR])
    asset = bpy.data.collections.new("Asset")
    asset.objects.link(source)
    scene.collection.objects.unlink(source)
    bpy.ops.object.collection_instance_add(collection="Asset", location=(0, 0, 0.5))
    add_front_camera(size=40)
    save_blend("shot.blend")
    assert run_command("paint shot.blend -o a.png --width 0.2 --brush liner") == 0
    darkness = 1 - read_pixels("a.png")[:, 20, 0]
    assert darkness.sum() > 2
    assert darkness.argmax() == pytest.approx(9.5, abs=2)


def test_python_driver_stops_the_command_unless_scripts_are_allowed():
    driver = create_source([BAR]).driver_add("location", 2).driver
    driver.expression = "__import__('math').sqrt(frame) / 4"
    add_front_camera(size=40)
    save_blend("shot.blend")
    line = "paint shot.blend -o f_#.png --frames 4 --width 0.1"
    refused = run_process(line)
    assert refused.returncode == 1
    assert "location on Drawing" in refused.stderr
    assert not Path("f_4.png").exists()
    assert run_process(f"{line} --allow-scripts").returncode == 0
    assert read_pixels("f_4.png")[..., 0].mean(axis=1).argmin() == pytest.approx(9.5, abs=1)


def test_svg_is_painted_under_a_config_with_no_standard_view():
    Path("config.ocio").write_text(ACES_LIKE_CONFIG)
    result = run_process("paint a.svg -o a.png --size 32", OCIO=str(Path("config.ocio").resolve()))
    assert result.returncode == 0, result.stderr
    assert read_pixels("a.png")[0, 0] == pytest.approx([0.95, 0.94, 0.9, 1], abs=0.04)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("paint gone.svg -o x.png", "no file gone.svg"),
        ("paint a.svg -o x.txt", "end its name"),
        ("paint a.svg -o x.png --animation", ".glb"),
        ("paint a.svg -o x.png --brush mop", "no brush 'mop'"),
        ("paint a.svg -o x.png --width 1e-9", "wide"),
        ("paint a.svg b.ndjson -o x.png", "one output"),
        ("paint junk.blend -o {name}.blend", "overwrite"),
        ("paint junk.blend -o x.png", "junk.blend"),
        ("paint -o x.png", "none open"),
        ("paint a.svg -o a.svg/x.png --size 16", "a.svg"),
    ],
)
def test_failure_is_one_line(line, message, capfd):
    Path("junk.blend").write_text("junk")
    capfd.readouterr()
    assert run_command(line) == 1
    (error,) = capfd.readouterr().err.splitlines()
    assert message in error
    assert not Path("x.png").exists()


def test_process_exits_with_the_commands_code():
    succeeded = run_process("paint a.svg -o a.blend")
    assert (succeeded.returncode, succeeded.stderr) == (0, "")
    failed = run_process("paint a.svg -o a.blend --seed x")
    assert failed.returncode == 2
    assert len(failed.stderr.splitlines()) == 1


def test_name_that_stdout_cannot_encode_is_escaped():
    Path("線.svg").write_text(SVG.replace("</svg>", "<text>A</text></svg>"))
    result = run_process("paint 線.svg -o a.blend", PYTHONIOENCODING="cp1252")
    assert (result.returncode, result.stderr) == (0, "")
    assert r"\u7dda.svg: not supported: text" in result.stdout


def test_train_brush_learns_from_a_scan_and_from_a_blend():
    Image.fromarray((255 - 240 * create_scan()).astype(np.uint8)).save("page.png")
    source = create_source([BAR * 0.001])
    for stroke in create_widening_strokes():
        draw_strokes(source, [stroke[:, :2]], radius=stroke[:, 2])
    save_blend("hand.blend")
    assert run_command("train-brush page.png") == 0
    assert run_command("train-brush hand.blend -o hand.brush") == 0
    assert brush_core.brushes()[-1] == "page"
    assert run_command("train-brush page.png") == 1
    assert run_command("paint a.svg -o a.glb --brush hand.brush") == 0


def test_unselectable_object_is_painted_and_a_completed_one_is_repainted():
    create_source([np.array([[0, 0], [0, -1], [1, -1], [1, 0]])]).hide_select = True
    save_blend("in.blend")
    assert run_command("paint in.blend -o a.blend --brush dry") == 0
    vertex_count = sum(len(mesh.vertices) for mesh in bpy.data.meshes)
    assert run_command("complete a.blend -o b.blend --subject house") == 0
    assert sum(len(mesh.vertices) for mesh in bpy.data.meshes) > vertex_count
    assert bpy.data.objects["Drawing"].blender_brush.brush == "dry"


def test_skipped_strokes_are_counted(capsys):
    Path("n.ndjson").write_text('{"drawing": [[[0, 9], [0, 3]], [[1, NaN], [0, 0]]]}')
    assert run_command("paint n.ndjson -o n.blend") == 0
    assert "skipped 1" in capsys.readouterr().out
