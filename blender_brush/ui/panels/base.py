"""The base class of the sidebar's panels, and the layouts that several of them use."""

import textwrap

import bpy
from bpy.types import Panel, UILayout

from ..model_library import get_library
from ..operators.background import running_jobs

CHARACTER_WIDTH_PIXELS = 6.5
MARGIN_CHARACTER_COUNT = 8
MIN_LINE_LENGTH = 12
MAX_LINE_COUNT = 8


class BrushPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Brush"


def draw_paragraph(layout: UILayout, text: str) -> None:
    """Draw `text` as labels that are wrapped to the width of the current region."""
    context = bpy.context
    character_width = CHARACTER_WIDTH_PIXELS * context.preferences.system.ui_scale
    line_length = int(context.region.width / character_width) - MARGIN_CHARACTER_COUNT
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(line_length, MIN_LINE_LENGTH), max_lines=MAX_LINE_COUNT):
        column.label(text=line, translate=False)


def draw_job_progress(layout: UILayout, job_name: str) -> None:
    """Draw a progress bar and a Cancel button for the running job named `job_name`."""
    progress = running_jobs[job_name].progress
    split = layout.split(factor=0.65, align=True)
    split.progress(factor=progress, text=f"Training: {progress:.0%}")
    split.operator("blender_brush.cancel_training").job_name = job_name


def draw_library_buttons(layout: UILayout, kind: str, name: str) -> None:
    """Draw Import, and the Export, Rename and Remove buttons for the model called `name`."""
    library = get_library(kind)
    is_user_model = name in library.list_user_files()
    row = layout.row(align=True)
    for idname, text, icon, is_enabled in (
        ("blender_brush.import_model", "Import", "IMPORT", True),
        ("blender_brush.export_model", "Export", "EXPORT", name in library.list_names()),
        ("blender_brush.rename_model", "", "GREASEPENCIL", is_user_model),
        ("blender_brush.remove_model", "", "TRASH", is_user_model),
    ):
        cell = row.row(align=True)
        cell.enabled = is_enabled
        button = cell.operator(idname, text=text, icon=icon)
        button.kind = kind
        button.name = name
