"""The options that say what a command writes, and the paths that they give."""

import re
from argparse import ArgumentParser
from pathlib import Path

from .argument_types import create_range_parser, parse_frame_range

OUTPUT_SUFFIXES = (".png", ".blend", ".glb", ".fbx", ".usdz")
PAPER_KINDS = ("xuan", "washi", "cold-press")


def add_output_arguments(parser: ArgumentParser) -> None:
    """Add the options that `scene_output.save_outputs` reads."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=f"a {', '.join(OUTPUT_SUFFIXES)} file, in which {{name}} is the input's name and #### "
        "the frame; or a directory, for PNGs",
    )
    group.add_argument(
        "--frames", type=parse_frame_range, metavar="FIRST-LAST", help="write each of these frames"
    )
    group.add_argument(
        "--animation",
        action="store_true",
        help="write --frames, or the scene's frame range, as one animated .glb",
    )
    group.add_argument(
        "--background", choices=("paper", "transparent"), help="default: the scene's, or paper"
    )
    group.add_argument("--paper", choices=PAPER_KINDS, help="add a sheet of this paper")
    group.add_argument(
        "--size",
        type=create_range_parser(int, 16, 16384),
        metavar="PIXELS",
        help="the length of an image's longer side",
    )


def format_output_path(pattern: str, name: str, frame: int | None = None) -> Path:
    """Return the path that OUT gives.

    Args:
        pattern: OUT: a file name or a directory.
        name: The replacement for `{name}`. A `#` in it stays as it is.
        frame: Replaces the file name's last run of `#`, as in Blender, or else is appended.
    """
    path = Path(pattern)
    if pattern.endswith(("/", "\\")) or path.is_dir():
        path /= "{name}.png"
    if frame is not None:
        stem = path.stem if "#" in path.stem else f"{path.stem}####"
        path = path.with_stem(re.sub(r"#+(?!.*#)", lambda run: f"{frame:0{len(run[0])}}", stem))
    return Path(str(path).replace("{name}", name))
