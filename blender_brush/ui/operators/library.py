"""Rename, remove, import and export the user's brushes and subjects."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Operator

from ..model_library import get_library, update_model_references
from .error_reporting import report_errors

# Without this option Blender warns about a path that starts with "//". It is new in 4.5.
FILE_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class ModelOperator(Operator):
    kind: EnumProperty(
        name="Kind",
        description="The kind of model",
        items=[("brush", "Brush", "A .brush file"), ("subject", "Subject", "A .subject file")],
        options={"HIDDEN"},
    )
    name: StringProperty(name="Name", description="The name of the model", options={"HIDDEN"})


class FileOperator(ModelOperator):
    filepath: StringProperty(
        name="File",
        description="The .brush or .subject file",
        subtype="FILE_PATH",
        options={"SKIP_SAVE", *FILE_PATH_OPTIONS},
    )
    filter_glob: StringProperty(options={"HIDDEN"})
    hide_props_region: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filter_glob = f"*.{self.kind}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class BLENDER_BRUSH_OT_import_model(FileOperator):
    """Add a shared file to your own brushes or subjects"""

    bl_idname = "blender_brush.import_model"
    bl_label = "Import"

    @report_errors
    def execute(self, context: Context) -> set[str]:
        name = get_library(self.kind).import_file(Path(bpy.path.abspath(self.filepath)))
        self.report({"INFO"}, f"Imported the {self.kind} {name!r}")
        update_model_references(self.kind, "", name)
        return {"FINISHED"}


class BLENDER_BRUSH_OT_export_model(FileOperator):
    """Save the brush or subject as one file to share. It holds your scan or your drawings"""

    bl_idname = "blender_brush.export_model"
    bl_label = "Export"

    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Propose the model's own file name, from which Import recovers its exact name."""
        library = get_library(self.kind)
        if self.name in library.list_names():
            self.filepath = library.get_path(self.name).name
        return super().invoke(context, event)

    def check(self, context: Context) -> bool:
        """Add the suffix, so that the file browser warns about the file that is written."""
        entered_path = self.filepath
        self.filepath = bpy.path.ensure_ext(entered_path, f".{self.kind}")
        return self.filepath != entered_path

    @report_errors
    def execute(self, context: Context) -> set[str]:
        self.check(context)
        output_path = Path(bpy.path.abspath(self.filepath))
        get_library(self.kind).export_file(bpy.path.abspath(self.name), output_path)
        self.report({"INFO"}, f"Exported {output_path.name}")
        return {"FINISHED"}


class BLENDER_BRUSH_OT_rename_model(ModelOperator):
    """Rename this brush or subject of your own"""

    bl_idname = "blender_brush.rename_model"
    bl_label = "Rename"

    new_name: StringProperty(name="New Name", description="A name that no other model has")

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.new_name = self.name
        return context.window_manager.invoke_props_dialog(self)

    @report_errors
    def execute(self, context: Context) -> set[str]:
        get_library(self.kind).rename_model(self.name, self.new_name)
        update_model_references(self.kind, self.name, self.new_name)
        return {"FINISHED"}


class BLENDER_BRUSH_OT_remove_model(ModelOperator):
    """Delete this brush or subject of your own. This cannot be undone"""

    bl_idname = "blender_brush.remove_model"
    bl_label = "Remove"

    def invoke(self, context: Context, event: Event) -> set[str]:
        message = f"Delete the {self.kind} {self.name!r}? This cannot be undone."
        return context.window_manager.invoke_confirm(
            self, event, message=message, confirm_text="Delete", icon="WARNING"
        )

    @report_errors
    def execute(self, context: Context) -> set[str]:
        get_library(self.kind).remove_model(self.name)
        update_model_references(self.kind, self.name, "")
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    (
        BLENDER_BRUSH_OT_import_model,
        BLENDER_BRUSH_OT_export_model,
        BLENDER_BRUSH_OT_rename_model,
        BLENDER_BRUSH_OT_remove_model,
    )
)
