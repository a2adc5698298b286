"""Add a sheet of paper, and show it in its own color."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Operator, Scene

from ...ink.object_links import SOURCE_TYPES
from .error_reporting import report_errors
from .undo import include_all_data_in_undo_step

PAPER_KIND_ITEMS = [
    ("XUAN", "Raw Xuan", "Smooth, warm white paper with fine fibers and faint laid lines"),
    ("WASHI", "Washi", "Cream paper with long, visible fibers"),
    ("COLD_PRESS", "Cold-Press", "White watercolor paper with a coarse tooth"),
]
PAPER_FIT_ITEMS = [
    ("AUTO", "Automatic", "The camera if the scene has one, and otherwise the drawing"),
    ("DRAWING", "Drawing", "In the drawing's plane, with a margin around it"),
    ("CAMERA", "Camera", "Across the camera's view, behind everything"),
]


def describe_tone_mapping(scene: Scene) -> str:
    """Return a warning if the scene's view transform changes the paper's color, or else ""."""
    from ...scene.render_setup import PLAIN_VIEW_TRANSFORMS

    name = scene.view_settings.view_transform
    return "" if name in PLAIN_VIEW_TRANSFORMS else f"The {name} view transform greys the paper"


class BLENDER_BRUSH_OT_add_paper(Operator):
    """Put a sheet of paper behind the ink, which takes its grain. It refits an earlier sheet"""

    bl_idname = "blender_brush.add_paper"
    bl_label = "Add Paper"
    bl_options = {"REGISTER", "UNDO"}

    kind: EnumProperty(name="Paper", description="The kind of paper", items=PAPER_KIND_ITEMS)
    fit: EnumProperty(
        name="Fit",
        description="What the sheet covers",
        items=PAPER_FIT_ITEMS,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Outside the camera's view, the sheet goes behind the drawing that the artist sees."""
        view = getattr(context.space_data, "region_3d", None)
        is_free_view = view is not None and view.view_perspective != "CAMERA"
        has_drawing = any(obj.type in SOURCE_TYPES for obj in context.visible_objects)
        if is_free_view and has_drawing and not self.properties.is_property_set("fit"):
            self.fit = "DRAWING"
        return self.execute(context)

    @report_errors
    def execute(self, context: Context) -> set[str]:
        from ...ink.paper_sheet import add_paper_sheet

        add_paper_sheet(context.scene, self.kind, self.fit)
        if warning := describe_tone_mapping(context.scene):
            self.report({"INFO"}, f"{warning}: press Use True Colours")
        return {"FINISHED"}


class BLENDER_BRUSH_OT_standard_view(Operator):
    """Set the scene's view transform to Standard, which shows ink and paper in their own colours"""

    bl_idname = "blender_brush.standard_view"
    bl_label = "Use True Colours"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Context) -> set[str]:
        from ...scene.render_setup import set_plain_view_transform

        set_plain_view_transform(context.scene)
        include_all_data_in_undo_step(context)
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    (BLENDER_BRUSH_OT_add_paper, BLENDER_BRUSH_OT_standard_view)
)
