"""Export what renders: capture the frames, bake the ink's look to textures, and write a file.

No interchange format holds the ink's shader nodes, so the look has to be baked.
"""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy.types import Context, Scene

from brush_core import BrushError
from brush_core.formats.atomic_write import write_atomically

from .capture import ShotRecorder
from .gltf_writer import write_glb
from .ink_baking import bake_drawings
from .native_writer import write_fbx_or_usd

# By suffix: the operator that writes the file, and the remedy if Blender does not have it.
EXPORTERS = {
    ".glb": ("export_scene.gltf", "Enable glTF 2.0 under Preferences > Add-ons."),
    ".fbx": ("export_scene.fbx", "Enable FBX under Preferences > Add-ons."),
    ".usdz": ("wm.usd_export", "Use an official build of Blender, or another format."),
}
MAX_FRAME_COUNT = 10_000


def iterate_export_steps(
    context: Context, path: Path, use_animation: bool = False
) -> Generator[str, None, list[str]]:
    """Write the current frame, or the scene's frame range, to `path`. The scene is not changed.

    It yields a description of each step, so that a caller can show it, and cancel by closing the
    generator. Only the last step writes to `path`.

    Returns:
        The names of objects that render but that no format can hold.
    """
    suffix = path.suffix.lower()
    if suffix not in EXPORTERS:
        raise BrushError(f"Cannot export {path.name}. End its name with {', '.join(EXPORTERS)}.")
    _require_exporter(suffix)
    if use_animation and suffix != ".glb":
        raise BrushError(f"Animation cannot be exported to {suffix}. Export a .glb file.")
    frames = _get_frames(context.scene, use_animation)

    with (
        _enter_object_mode(context),
        ShotRecorder(frames, is_animated=use_animation) as recorder,
        tempfile.TemporaryDirectory() as temporary_directory,
    ):
        shot = yield from recorder.record_frames(context)
        if all(drawing.is_paper for drawing in shot.drawings):
            where = f"frames {frames[0]} to {frames[-1]}" if use_animation else f"frame {frames[0]}"
            raise BrushError(f"No ink renders at {where}. Paint some, or choose other frames.")
        ink = yield from bake_drawings(shot.drawings)

        yield f"Writing {path.name}"
        # FBX and USD store the name of the file that they were written to.
        named_path = Path(temporary_directory) / f"{bpy.path.clean_name(path.stem)}{suffix}"
        write_file = write_glb if suffix == ".glb" else write_fbx_or_usd
        write_file(context, shot, ink, named_path)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(named_path.read_bytes())
        return sorted(shot.skipped_names)


def _require_exporter(suffix: str) -> None:
    idname, remedy = EXPORTERS[suffix]
    module_name, operator_name = idname.split(".")
    if operator_name not in dir(getattr(bpy.ops, module_name)):
        raise BrushError(f"This Blender has no exporter for {suffix}. {remedy}")


def _get_frames(scene: Scene, use_animation: bool) -> range:
    if not use_animation:
        return range(scene.frame_current, scene.frame_current + 1)
    frames = range(scene.frame_start, scene.frame_end + 1)
    if len(frames) > MAX_FRAME_COUNT:
        raise BrushError(
            f"The frame range has {len(frames):,} frames; the limit is {MAX_FRAME_COUNT:,}. "
            "Shorten the scene's range."
        )
    return frames


@contextmanager
def _enter_object_mode(context: Context) -> Iterator[None]:
    """Leave the current mode temporarily. That stores its edits, and Blender's exporters do it."""
    if context.mode == "OBJECT":
        yield
        return
    mode = context.view_layer.objects.active.mode
    if not bpy.ops.object.mode_set.poll():
        raise BrushError("Switch to Object Mode to export.")
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if bpy.ops.object.mode_set.poll():  # It fails while the window is being closed.
            bpy.ops.object.mode_set(mode=mode)
