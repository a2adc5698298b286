"""Record and complete a figure, and act on its ghost."""

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, Operator, OperatorProperties

from ..properties.sketch import search_subject_names
from ..redraw import redraw_3d_views
from ..sketch_controller import controller
from ..suggestion_overlay import (
    describe_suggestion,
    find_stroke_at_pointer,
    find_view_region,
    is_overlay_hidden,
)
from .error_reporting import report_errors


def get_active_grease_pencil(context: Context) -> Object | None:
    obj = context.view_layer.objects.active
    return obj if obj and obj.type == "GREASEPENCIL" else None


class BLENDER_BRUSH_OT_record(Operator):
    """Start a new figure. As you draw, a ghost shows the rest whenever it is likely to be right"""

    bl_idname = "blender_brush.record"
    bl_label = "Record"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        from ...scene.stroke_writer import create_grease_pencil_object, ensure_current_drawing

        obj = get_active_grease_pencil(context)
        if not (obj and obj.visible_get() and obj.is_editable and obj.data.is_editable):
            if context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
                bpy.ops.object.mode_set(mode="OBJECT")
            is_collection_visible = context.view_layer.active_layer_collection.is_visible
            collection = None if is_collection_visible else context.scene.collection
            obj = create_grease_pencil_object("Sketch", collection)
            for other in context.selected_objects:
                other.select_set(False)
            obj.select_set(True)
            context.view_layer.objects.active = obj
        ensure_current_drawing(obj)
        bpy.ops.object.mode_set(mode="PAINT_GREASE_PENCIL")
        controller.start_recording(obj)
        return {"FINISHED"}


class BLENDER_BRUSH_OT_stop_recording(Operator):
    """Stop suggesting after each stroke"""

    bl_idname = "blender_brush.stop_recording"
    bl_label = "Stop"

    def execute(self, context: Context) -> set[str]:
        controller.stop_session()
        return {"FINISHED"}


class BLENDER_BRUSH_OT_complete(Operator):
    """Suggest the rest of the recorded figure, the selected strokes, or else the active layer"""

    bl_idname = "blender_brush.complete"
    bl_label = "Complete"

    subject: StringProperty(
        name="Subject",
        description="The subject of this figure. If empty, every source of suggestions is tried",
        search=search_subject_names,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if properties.subject:
            return f"Complete this figure as {properties.subject}"
        return str(cls.__doc__)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Press Record, or select a Grease Pencil object")
        return get_active_grease_pencil(context) is not None

    @report_errors
    def execute(self, context: Context) -> set[str]:
        wait = not self.options.is_invoke  # A script needs the result, but a button does not.
        subject = bpy.path.abspath(self.subject)
        state = controller.suggest_on_request(get_active_grease_pencil(context), subject, wait)
        if state.response:
            self.report({"INFO"}, describe_suggestion(state.suggestion))
        return {"FINISHED"}


class GhostOperator(Operator):
    """These run only while a ghost is in view, so their keys otherwise keep their usual meaning."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("There is no suggestion in view: press Complete first")
        state = controller.get_shown_state(context)
        has_ghost = state and state.suggestion and state.suggestion.styled_strokes
        return bool(has_ghost) and not is_overlay_hidden(context)


class BLENDER_BRUSH_OT_cycle(GhostOperator):
    """Show the next suggestion"""

    bl_idname = "blender_brush.cycle"
    bl_label = "Next Suggestion"

    def execute(self, context: Context) -> set[str]:
        controller.require_session().show_next_suggestion()
        redraw_3d_views()
        return {"FINISHED"}


class BLENDER_BRUSH_OT_accept(GhostOperator):
    """Turn the whole ghost into strokes. Your next stroke starts a new figure"""

    bl_idname = "blender_brush.accept"
    bl_label = "Accept All"  # Blender translates a bare "Accept" as its file browser means it.
    bl_options = {"UNDO"}

    index: IntProperty(
        name="Suggestion",
        description="The index of the suggestion. If not given, the one that is shown",
        options={"SKIP_SAVE"},
    )
    one_stroke: BoolProperty(
        name="One Stroke Only",
        description="Accept one stroke, and keep the rest as a ghost",
        options={"SKIP_SAVE"},
    )
    stroke: IntProperty(
        name="Stroke",
        description="The index of that one stroke in the ghost",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if properties.one_stroke:
            return "Draw the ghost's next stroke, and keep the rest"
        return str(cls.__doc__)

    @report_errors
    def execute(self, context: Context) -> set[str]:
        session = controller.require_session()
        has_index = self.properties.is_property_set("index")
        is_one_stroke = self.one_stroke or self.properties.is_property_set("stroke")
        redraw_3d_views()
        session.accept_strokes(
            self.index if has_index else session.state.shown_index,
            self.stroke if is_one_stroke else None,
        )
        return {"FINISHED"}


class BLENDER_BRUSH_OT_extend(Operator):
    """Add more copies to the ghost of a repetition"""

    bl_idname = "blender_brush.extend"
    bl_label = "Extend"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("There is no repetition that can go further")
        state = controller.get_shown_state(context)
        is_extendable = state and state.suggestion and state.suggestion.is_extendable
        return bool(is_extendable) and not is_overlay_hidden(context)

    def execute(self, context: Context) -> set[str]:
        controller.require_session().extend_suggestion()
        redraw_3d_views()
        return {"FINISHED"}


class BLENDER_BRUSH_OT_pick_strokes(GhostOperator):
    """Click strokes of the ghost to accept them one by one, or Ctrl click to discard them"""

    bl_idname = "blender_brush.pick_strokes"
    bl_label = "Pick Strokes"

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set(
            "Click: accept the stroke    Ctrl Click: discard it    Esc or Right Click: done"
        )
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        is_press = event.value == "PRESS"
        if not self.poll(context):
            self.cancel(context)
            return {"FINISHED", "PASS_THROUGH"}
        if is_press and event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"FINISHED"}
        if event.type not in ("MOUSEMOVE", "LEFTMOUSE"):
            return {"PASS_THROUGH"}

        stroke_index = find_stroke_at_pointer(context, event)
        if event.type == "MOUSEMOVE":
            self._set_hovered_stroke(stroke_index)
            return {"PASS_THROUGH"}
        if is_press and stroke_index is not None:
            self._pick_stroke(stroke_index, is_discarded=event.ctrl)
            controller.hovered_stroke_index = None
            redraw_3d_views()
        elif is_press and not event.ctrl and find_view_region(context, event) is None:
            self.cancel(context)  # The click is on a button or in another editor.
            return {"FINISHED", "PASS_THROUGH"}
        # In Draw mode, a click that missed would otherwise draw a dot or, with Ctrl, erase.
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._set_hovered_stroke(None)
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)

    def _pick_stroke(self, stroke_index: int, is_discarded: bool) -> None:
        if is_discarded:
            controller.require_session().discard_stroke(stroke_index)
            return
        try:
            # The second argument gives each picked stroke its own undo step.
            bpy.ops.blender_brush.accept("EXEC_DEFAULT", True, stroke=stroke_index)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error).removeprefix("Error: "))

    def _set_hovered_stroke(self, stroke_index: int | None) -> None:
        if stroke_index != controller.hovered_stroke_index:
            controller.hovered_stroke_index = stroke_index
            redraw_3d_views()


class BLENDER_BRUSH_OT_dismiss(GhostOperator):
    """Hide the suggestions until the next stroke"""

    bl_idname = "blender_brush.dismiss"
    bl_label = "Dismiss"

    def execute(self, context: Context) -> set[str]:
        controller.require_session().dismiss_suggestions()
        redraw_3d_views()
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    (
        BLENDER_BRUSH_OT_record,
        BLENDER_BRUSH_OT_stop_recording,
        BLENDER_BRUSH_OT_complete,
        BLENDER_BRUSH_OT_cycle,
        BLENDER_BRUSH_OT_accept,
        BLENDER_BRUSH_OT_extend,
        BLENDER_BRUSH_OT_pick_strokes,
        BLENDER_BRUSH_OT_dismiss,
    )
)
