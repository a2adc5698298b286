"""Learn a brush from a scan, pen strokes or an image sequence, and assign it."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Operator, OperatorProperties, WindowManager

from ...ink.object_links import get_selected_sources
from ..model_library import get_library, update_model_references
from .background import BackgroundOperator
from .library import FILE_PATH_OPTIONS
from .undo import include_all_data_in_undo_step

DEFAULT_BRUSH_NAME = "My brush"
SOURCE_DESCRIPTIONS = {
    "SCAN": "Learn a brush from a scan or photo of 3 or more separate strokes on paper",
    "STROKES": "Learn a brush from 3 or more strokes of the selected objects, drawn with pressure",
    "FILM": "Learn a brush from a directory with an image sequence of footprints for each stroke",
}
TRAINING_SOURCE_ITEMS = [
    ("SCAN", "From a Scan", SOURCE_DESCRIPTIONS["SCAN"], "IMAGE_DATA", 0),
    ("STROKES", "From Pen Strokes", SOURCE_DESCRIPTIONS["STROKES"], "GREASEPENCIL", 1),
    ("FILM", "From Footprint Film", SOURCE_DESCRIPTIONS["FILM"], "SEQUENCE", 2),
]


class BLENDER_BRUSH_OT_learn(BackgroundOperator):
    """Make a brush of your own"""

    bl_idname = "blender_brush.learn"
    bl_label = "Learn Brush"
    job_name = "learn"

    name: StringProperty(
        name="Name", description="The name of the new brush", default=DEFAULT_BRUSH_NAME
    )
    source: EnumProperty(name="From", items=TRAINING_SOURCE_ITEMS, options={"HIDDEN"})
    filepath: StringProperty(
        name="File", subtype="FILE_PATH", options={"HIDDEN", *FILE_PATH_OPTIONS}
    )
    seed: IntProperty(name="Seed", min=0, options={"HIDDEN"})
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return SOURCE_DESCRIPTIONS[properties.source]

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.name = get_library("brush").find_unused_name(DEFAULT_BRUSH_NAME)
        if self.source == "STROKES":
            return context.window_manager.invoke_props_dialog(self, confirm_text="Learn")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def prepare_job(self, context: Context) -> tuple[str, dict[str, Any]]:
        from ...training.pen_samples import read_pen_strokes

        output_path = get_library("brush").get_unused_path(self.name)
        input_path = Path(bpy.path.abspath(self.filepath))
        source: object = str(input_path)
        if self.source == "STROKES":
            source = read_pen_strokes(get_selected_sources(context))
        elif self.source == "FILM" and input_path.is_file():
            source = str(input_path.parent.parent)  # The user selected one frame of one stroke.
        arguments = {"path": str(output_path), "source": source, "seed": self.seed}
        return "brush_core.learning.pipeline:train_brush_file", arguments

    def apply_result(self, context: Context, result: str) -> None:
        update_model_references("brush", "", self.name)
        self.report({"INFO"}, f"Learned {self.name!r} from {result}")


class BLENDER_BRUSH_OT_use_brush(Operator):
    """Choose this brush for the selected lines"""

    bl_idname = "blender_brush.use_brush"
    bl_label = "Use This Brush"
    bl_options = {"UNDO", "INTERNAL"}

    name: StringProperty(name="Name", description="The name of the brush")

    def execute(self, context: Context) -> set[str]:
        for source in get_selected_sources(context):
            source.blender_brush.brush = self.name
        context.window_manager.blender_brush_latest_brush = ""
        include_all_data_in_undo_step(context)
        return {"FINISHED"}


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (BLENDER_BRUSH_OT_learn, BLENDER_BRUSH_OT_use_brush)
)


def register() -> None:
    _register_classes()
    WindowManager.blender_brush_latest_brush = StringProperty(
        name="Latest Brush", description="The brush last learned or imported, until it is used"
    )


def unregister() -> None:
    del WindowManager.blender_brush_latest_brush
    _unregister_classes()
