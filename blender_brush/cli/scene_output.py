"""Save the scene as a command's output: an image, a .blend file or an export."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import bpy

from brush_core import BrushError
from brush_core.formats.atomic_write import write_atomically

from ..scene import render_setup
from .console import WARNING_PREFIX, call_operator, suppress_output
from .output_options import OUTPUT_SUFFIXES, format_output_path
from .scene_setup import prepare_scene, set_frame_range


def validate_output_path(path: Path) -> None:
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        suffixes = ", ".join(OUTPUT_SUFFIXES)
        raise BrushError(f"Cannot write {path.name}: end its name with {suffixes}")


def validate_outputs(options: Namespace, name: str, input_paths: Sequence[Path] = ()) -> None:
    """Refuse, before any work, output options that `save_outputs` could not follow."""
    path = format_output_path(options.output, name)
    validate_output_path(path)
    if options.animation and path.suffix.lower() != ".glb":
        raise BrushError(f"--animation needs a .glb output, not {path.name}")
    if options.paper and options.background == "transparent":
        raise BrushError("--paper and --background transparent exclude each other")
    _check_input_overwrite(path, options.output, input_paths)


def _check_input_overwrite(path: Path, pattern: str, input_paths: Sequence[Path]) -> None:
    if path == Path(pattern) or not path.exists():
        return
    if any(input_path.exists() and path.samefile(input_path) for input_path in input_paths):
        raise BrushError(f"That would overwrite the input {path}: name it as OUT if you mean to")


def save_outputs(options: Namespace, name: str, input_paths: Sequence[Path] = ()) -> None:
    """Write the file, or the file of each frame, that `add_output_arguments`' options ask for.

    Args:
        options: The parsed command line.
        name: The replacement for `{name}` in OUT.
        input_paths: Files that only a literal OUT may overwrite.
    """
    scene = bpy.context.scene
    suffix = format_output_path(options.output, name).suffix.lower()
    is_single_file = options.animation or suffix == ".blend"
    if options.frames and is_single_file:
        set_frame_range(options.frames)
    prepare_scene(suffix, options.background, options.size, options.paper)
    if options.frames and not is_single_file:
        for frame in options.frames:
            scene.frame_set(frame)
            _write_file(format_output_path(options.output, name, frame))
        return
    is_numbered = "#" in Path(options.output).stem and not Path(options.output).is_dir()
    path = format_output_path(options.output, name, scene.frame_current if is_numbered else None)
    _check_input_overwrite(path, options.output, input_paths)
    _write_file(path, options.animation)


def save_scene(path: Path, size: int | None = None) -> None:
    """Write the current frame in the format of the path's suffix."""
    validate_output_path(path)
    prepare_scene(path.suffix.lower(), size=size)
    _write_file(path)


def _write_file(path: Path, use_animation: bool = False) -> None:
    """An existing file at `path` is replaced only once the new one is complete."""
    path = path.resolve()
    suffix = path.suffix.lower()
    if suffix == ".png":
        with write_atomically(path) as temporary_path, suppress_output():
            render_setup.render_image(bpy.context.scene, temporary_path)
    elif suffix == ".blend":
        with write_atomically(path) as temporary_path:
            save = bpy.ops.wm.save_as_mainfile
            call_operator(save, filepath=str(temporary_path), copy=True, compress=True)
    else:
        export = bpy.ops.blender_brush.export
        reports = call_operator(export, filepath=str(path), use_animation=use_animation)
        for report in reports:
            if report.startswith(WARNING_PREFIX):
                print(report)
