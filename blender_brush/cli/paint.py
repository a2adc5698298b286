"""`blender-brush paint`: paint the lines in files."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from .argument_types import create_range_parser, parse_color, parse_degrees, parse_frame_range
from .output_options import add_output_arguments, format_output_path

CONTROL_NAMES = ("load", "dryness", "wetness", "taper", "variation")
# The options that are passed to the paint operator under the same name.
SETTING_NAMES = (
    *CONTROL_NAMES,
    "brush",
    "width",
    "seed",
    "colour",
    "dabs",
    "bleed",
    "smoothing",
    "join_fragments",
    "fill_style",
    "fill_fade",
    "fill_fade_angle",
)


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "paint",
        help="paint the lines in files",
        description="Paint every line that renders. Omitted settings stay as the file has them.",
    )
    parser.add_argument(
        "inputs",
        nargs="*",
        type=Path,
        metavar="IN",
        help=".svg, .blend or .ndjson files (default: the file that Blender has open)",
    )
    parser.add_argument(
        "--allow-scripts",
        action="store_true",
        help="run a .blend file's Python drivers and scripts; only for files that you trust",
    )
    add_output_arguments(parser)
    _add_ink_arguments(parser)
    parser.set_defaults(run=run_command)


def _add_ink_arguments(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument_group("ink").add_argument
    parse_fraction = create_range_parser(float, 0, 1)

    def add_choice(flag: str, names: tuple[str, ...], description: str) -> None:
        """Add an option for an enum setting, whose identifiers are the names in upper case."""
        choices = [name.upper() for name in names]
        add_argument(
            flag, type=str.upper, choices=choices, metavar="|".join(names), help=description
        )

    add_argument("--brush", help="a brush's name or file (default: upright)")
    add_argument(
        "--width",
        type=create_range_parser(float, 0, 1e30),
        help="the ink's mean width in meters; 0 is automatic",
    )
    add_argument(
        "--seed",
        type=create_range_parser(int, -(2**31), 2**31 - 1),
        help="another seed gives other ink",
    )
    add_argument(
        "--colour", type=parse_color, metavar="RRGGBB", help="one color in place of the lines' own"
    )
    for name in CONTROL_NAMES:
        add_argument(f"--{name}", type=parse_fraction, help="0 to 1; 0.5 is the brush's own")
    add_argument(
        "--dabs", action="store_const", const=True, help="draw every footprint as its own image"
    )
    add_argument("--bleed", type=parse_fraction, help="0 to 1: how far the ink feathers")
    add_choice("--fill-style", ("auto", "wash", "brushed", "flat"), "how fills are painted")
    add_argument("--fill-fade", type=parse_fraction, help="0 to 1: how much a wash fades")
    add_argument(
        "--fill-fade-angle",
        type=parse_degrees,
        metavar="DEGREES",
        help="the side toward which a wash fades; -90 is down",
    )
    add_choice("--smoothing", ("auto", "all", "none"), "which sparse lines become curves")
    add_choice("--join-fragments", ("auto", "all", "none"), "paint touching lines as one stroke")
    add_argument("--bake", action="store_true", help="paint every frame, not only the keyframes")
    add_argument(
        "--draw-on",
        type=parse_frame_range,
        metavar="FIRST-LAST",
        help="key the ink to draw itself over these frames",
    )


def run_command(options: Namespace) -> None:
    import bpy

    from brush_core import BrushError
    from brush_core.library import BRUSHES

    from .scene_output import validate_outputs

    if not options.inputs and not bpy.data.filepath:
        raise BrushError("Name a file to read: Blender has none open")
    input_paths = options.inputs or [Path(bpy.data.filepath)]
    output_paths = [format_output_path(options.output, path.stem) for path in input_paths]
    if len({os.path.normcase(path) for path in output_paths}) < len(output_paths):
        raise BrushError("Two inputs would have one output: give a directory, or put {name} in OUT")
    for path in input_paths:
        validate_outputs(options, path.stem, input_paths)
    if options.brush:
        BRUSHES.load_model(options.brush)
    for path in input_paths:
        try:
            _paint_file(path, options, input_paths)
        except BrushError as error:
            raise BrushError(f"{path}: {error}" if len(input_paths) > 1 else error) from error


def _paint_file(path: Path, options: Namespace, input_paths: list[Path]) -> None:
    import bpy

    from .scene_input import open_scene, validate_drivers
    from .scene_output import save_outputs
    from .scene_painting import add_draw_on_keys, paint_sources

    is_open = not options.inputs and not options.allow_scripts
    sources = open_scene(None if is_open else path, options.allow_scripts)
    if not options.allow_scripts:
        validate_drivers()
    scene = bpy.context.scene
    frames = options.frames or range(scene.frame_start, scene.frame_end + 1)
    if options.bake:
        for source in sources:
            source.blender_brush.use_bake = True
            source.blender_brush.bake_start = frames[0]
            source.blender_brush.bake_end = frames[-1]
    paint_sources(sources, **{name: getattr(options, name) for name in SETTING_NAMES})
    if options.draw_on:
        add_draw_on_keys(sources, options.draw_on)
    save_outputs(options, path.stem, input_paths)
