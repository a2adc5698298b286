"""Give the scene the frame range, camera, world and paper that a command's output needs."""

import bpy
from bpy.types import Scene

from brush_core import BrushError

from ..ink.object_links import CLOCK_KEY
from ..ink.paper_sheet import add_paper_sheet, is_paper_sheet
from ..scene import render_setup
from .output_options import PAPER_KINDS


def set_frame_range(frames: range) -> None:
    if frames[0] < 0:
        raise BrushError(f"A scene's frame range cannot start at {frames[0]}; the minimum is 0")
    bpy.context.scene.frame_start = frames[0]
    bpy.context.scene.frame_end = frames[-1]


def prepare_scene(
    suffix: str, background: str | None = None, size: int | None = None, paper: str | None = None
) -> None:
    """Apply the output options, and add what the scene lacks.

    Args:
        suffix: That of the output file, in lower case.
        background: "paper", "transparent", or None to keep the scene's.
        size: The length of the image's longer side in pixels, or None to keep the scene's.
        paper: The kind of sheet to add, from PAPER_KINDS.
    """
    scene = bpy.context.scene
    needs_paper = bool(paper) or background == "paper"
    if suffix in {".png", ".blend"}:
        is_image = suffix == ".png"
        # A .blend output keeps the render settings of a .blend input.
        is_unconfigured = not bpy.data.filepath or (is_image and scene.camera is None)
        if scene.camera is None:
            render_setup.add_framing_camera(bpy.context)
        if size:
            render_setup.set_image_size(scene, size)
        if is_unconfigured and _has_only_ink_meshes(scene):
            render_setup.configure_cycles(scene)
        if needs_paper or is_unconfigured or (is_image and scene.world is None):
            render_setup.create_paper_world(scene)
            needs_paper |= is_image
        if background or paper:
            scene.render.film_transparent = background == "transparent"
    _update_paper_sheets(scene, background, paper, needs_paper)


def _has_only_ink_meshes(scene: Scene) -> bool:
    meshes = [obj for obj in scene.objects if obj.type == "MESH"]
    return all(CLOCK_KEY in obj or is_paper_sheet(obj) for obj in meshes)


def _update_paper_sheets(
    scene: Scene, background: str | None, paper: str | None, needs_paper: bool
) -> None:
    sheets = [obj for obj in scene.objects if is_paper_sheet(obj)]
    is_transparent = scene.render.film_transparent
    if background:
        is_transparent = background == "transparent"
        for sheet in sheets:
            sheet.hide_render = is_transparent
    if paper or (needs_paper and not sheets and not is_transparent):
        bpy.context.view_layer.update()
        add_paper_sheet(scene, (paper or PAPER_KINDS[0]).upper().replace("-", "_"))
