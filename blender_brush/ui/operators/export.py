"""The Export Ink operator."""

from collections.abc import Generator
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Menu, TOPBAR_MT_file_export
from bpy_extras.io_utils import ExportHelper

from .library import FILE_PATH_OPTIONS
from .time_slicing import TimeSlicedOperator

# The label and the tooltip of each format, by its suffix.
FORMATS = {
    ".glb": ("glTF", "Unlit ink, optionally animated"),
    ".fbx": ("FBX", "One frame, with a lit material"),
    ".usdz": ("USD", "One frame, with a lit material"),
}


class BLENDER_BRUSH_OT_export(TimeSlicedOperator, ExportHelper):
    """Export what renders, with the ink's look baked into a texture"""

    bl_idname = "blender_brush.export"
    bl_label = "Export Ink"

    filepath: StringProperty(
        name="File", description="The file to write", subtype="FILE_PATH", options=FILE_PATH_OPTIONS
    )
    suffix: EnumProperty(
        name="Format",
        description="The file format",
        items=[(suffix, label, tooltip) for suffix, (label, tooltip) in FORMATS.items()],
    )
    use_animation: BoolProperty(
        name="Animation",
        description="Export the scene's frame range, with keyframes and draw-on (glTF only)",
        options={"SKIP_SAVE"},
    )
    filter_glob: StringProperty(default="*.glb;*.fbx;*.usdz", options={"HIDDEN"})

    @property
    def filename_ext(self) -> str:
        return self.suffix

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._previous_suffix = self.suffix
        return super().invoke(context, event)

    def check(self, context: Context) -> bool:
        """Make the file's name follow a change of Format, and Format follow a typed suffix."""
        typed_suffix = Path(self.filepath).suffix.lower()
        if self.suffix == self._previous_suffix and typed_suffix in FORMATS:
            self.suffix = typed_suffix
        is_format_changed = self.suffix != self._previous_suffix
        self._previous_suffix = self.suffix
        if self.suffix != ".glb":
            self.use_animation = False
        return super().check(context) or is_format_changed

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        self.layout.prop(self, "suffix")
        row = self.layout.row()
        row.enabled = self.suffix == ".glb"
        row.prop(self, "use_animation")

    def execute(self, context: Context) -> set[str]:
        return self.start_steps(context, self._iterate_steps(context))

    def _iterate_steps(self, context: Context) -> Generator[str, None, None]:
        from ...export.exporter import iterate_export_steps

        path = Path(bpy.path.abspath(self.filepath))
        skipped_names = yield from iterate_export_steps(context, path, self.use_animation)
        self.report({"INFO"}, f"Exported {path.name}")
        if skipped_names:
            names = ", ".join(skipped_names)
            self.report({"WARNING"}, f"Not exported, since they are not meshes or ink: {names}")


def _draw_menu_item(menu: Menu, context: Context) -> None:
    menu.layout.operator(BLENDER_BRUSH_OT_export.bl_idname, text="Ink (.glb/.fbx/.usdz)")


def register() -> None:
    bpy.utils.register_class(BLENDER_BRUSH_OT_export)
    TOPBAR_MT_file_export.append(_draw_menu_item)


def unregister() -> None:
    TOPBAR_MT_file_export.remove(_draw_menu_item)
    bpy.utils.unregister_class(BLENDER_BRUSH_OT_export)
