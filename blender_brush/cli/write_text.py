"""`blender-brush write-text`: write text with a brush."""

from argparse import Namespace
from typing import Any

from .argument_types import parse_frame_range, parse_text
from .output_options import add_output_arguments

OUTPUT_NAME = "text"  # Replaces {name} in OUT. The text itself never becomes part of a path.


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "write-text",
        help="write text with a brush",
        description="Write text with a brush, in stroke order.",
    )
    parser.add_argument("text", type=parse_text, metavar="TEXT", help="one or more lines")
    parser.add_argument("--brush", help="a brush's name or file (default: kaishu)")
    parser.add_argument("--vertical", action="store_true", help="write columns from right to left")
    parser.add_argument(
        "--draw-on",
        type=parse_frame_range,
        metavar="FIRST-LAST",
        help="key the text to write itself over these frames",
    )
    add_output_arguments(parser)
    parser.set_defaults(run=run_command)


def run_command(options: Namespace) -> None:
    import bpy

    from .console import call_operator
    from .scene_input import create_empty_scene
    from .scene_output import save_outputs, validate_outputs
    from .scene_painting import add_draw_on_keys

    validate_outputs(options, OUTPUT_NAME)
    create_empty_scene()
    if options.frames or options.draw_on:
        # The strokes' keyframe is created at the current frame, and shows only from there on.
        ranges = filter(None, (options.frames, options.draw_on))
        bpy.context.scene.frame_set(min(1, *(frames[0] for frames in ranges)))
    properties = {"text": options.text, "vertical": options.vertical}
    if options.brush:
        properties["brush"] = options.brush
    call_operator(bpy.ops.blender_brush.write_text, **properties)
    if options.draw_on:
        add_draw_on_keys([bpy.context.object], options.draw_on)
    save_outputs(options, OUTPUT_NAME)
