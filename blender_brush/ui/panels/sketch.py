"""The sidebar's Complete Sketch and Teach panels."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, UILayout

from ..icons import get_subject_icon
from ..model_library import get_library
from ..operators.background import running_jobs
from ..operators.teach import BLENDER_BRUSH_OT_teach, get_selected_drawings
from ..sketch_controller import controller
from ..suggestion_overlay import describe_suggestion, is_overlay_hidden
from .base import BrushPanel, draw_job_progress, draw_library_buttons, draw_paragraph

if TYPE_CHECKING:
    from ...sketch.session import CompletionState

MAX_GUESS_COUNT = 3
MIN_RIVAL_PROBABILITY = 0.1
SOURCE_ICONS = {
    "subject": "GREASEPENCIL",
    "repetition": "MOD_ARRAY",
    "symmetry": "MOD_MIRROR",
    "reference": "KEYFRAME",
}


class BLENDER_BRUSH_PT_sketch(BrushPanel):
    bl_label = "Complete Sketch"
    bl_order = 20

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = context.window_manager.blender_brush_sketch
        state = controller.get_current_state()
        is_recording = controller.is_recording
        row = layout.row(align=True)
        row.scale_y = 1.3
        text = "New Figure" if is_recording else "Record"
        row.operator("blender_brush.record", text=text, icon="REC", depress=is_recording)
        if is_recording:
            row.operator("blender_brush.stop_recording")
        layout.operator("blender_brush.complete").subject = settings.subject
        if settings.subject:  # It turns the other sources off, so it is never folded away.
            layout.prop(settings, "subject")

        shown_state = controller.get_shown_state(context)
        if shown_state and is_overlay_hidden(context):
            draw_paragraph(layout, "The ghost is an overlay, and overlays are off.")
            layout.prop(context.space_data.overlay, "show_overlays")
        elif shown_state and shown_state.suggestion and shown_state.suggestion.styled_strokes:
            _draw_suggestion(layout.box(), shown_state)
        elif shown_state and shown_state.suggestion and shown_state.suggestion.is_extendable:
            layout.operator("blender_brush.extend", icon="MOD_ARRAY")
        elif state:
            draw_paragraph(layout, _describe_missing_ghost(state))
        if state and not state.is_finished and not settings.subject:
            _draw_guesses(layout, state, is_ghost_shown=shown_state is not None)


class BLENDER_BRUSH_PT_sketch_subject(BrushPanel):
    bl_label = "Subject"
    bl_parent_id = "BLENDER_BRUSH_PT_sketch"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings = context.window_manager.blender_brush_sketch
        column = self.layout.column(align=True)
        column.template_icon_view(
            settings, "subject_thumbnail", show_labels=True, scale=4, scale_popup=4
        )
        column.prop(settings, "subject", text="", placeholder="Automatic")
        draw_library_buttons(self.layout, "subject", settings.subject)


class BLENDER_BRUSH_PT_sketch_options(BrushPanel):
    bl_label = "Options"
    bl_parent_id = "BLENDER_BRUSH_PT_sketch"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    def draw(self, context: Context) -> None:
        options = context.scene.blender_brush_completion
        self.layout.prop(options, "min_confidence", slider=True)
        self.layout.prop(options, "show_figure")


class BLENDER_BRUSH_PT_teach(BrushPanel):
    bl_label = "Teach a Subject"
    bl_order = 21
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = context.window_manager.blender_brush_sketch
        row = layout.row(align=True)
        row.operator("blender_brush.keep_drawing", icon="ADD")
        row.operator("blender_brush.drop_drawing", text="", icon="REMOVE")
        if controller.kept_drawings:
            layout.label(text=f"Kept: {len(controller.kept_drawings)} (5 to 20 are best)")
        else:
            layout.label(text=f"Selected: {len(get_selected_drawings(context))} (5 to 20 are best)")
        layout.prop(settings, "figure", text="")
        if BLENDER_BRUSH_OT_teach.job_name in running_jobs:
            draw_job_progress(layout, BLENDER_BRUSH_OT_teach.job_name)
        else:
            is_known = settings.figure in get_library("subject").list_user_files()
            button = layout.operator(
                "blender_brush.teach", text="Teach More" if is_known else "Teach"
            )
            button.name = settings.figure


def _draw_suggestion(layout: UILayout, state: "CompletionState") -> None:
    suggestion = state.suggestion
    assert suggestion
    icon = SOURCE_ICONS[suggestion.source]
    layout.label(text=describe_suggestion(suggestion), icon=icon, translate=False)
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y = 1.3
    row.operator("blender_brush.accept", icon="CHECKMARK")
    row.operator("blender_brush.dismiss", text="", icon="X")
    row = column.row(align=True)
    row.operator("blender_brush.accept", text="Next Stroke").one_stroke = True
    row.operator("blender_brush.pick_strokes")
    if suggestion.is_extendable:
        column.operator("blender_brush.extend", icon="MOD_ARRAY")
    if len(state.suggestions) > 1:
        text = f"Suggestion {state.shown_index + 1} of {len(state.suggestions)}"
        column.operator("blender_brush.cycle", text=text, icon="FILE_REFRESH")


def _describe_missing_ghost(state: "CompletionState") -> str:
    if state.message:
        return state.message
    if controller.require_session().is_computing:
        return "Looking for suggestions..."
    if controller.is_collecting_drawings:
        return "No ghosts while you draw for Teach. Stop ends that."
    if state.suggestions and not state.is_requested:
        return f"{describe_suggestion(state.suggestion)}. Press Complete to see it."
    if state.response and not state.suggestions:
        return "The figure looks finished."
    return "Draw part of a figure." if controller.is_recording else ""


def _draw_guesses(layout: UILayout, state: "CompletionState", is_ghost_shown: bool) -> None:
    """Offer the likeliest subjects, other than the ghost's, as thumbnails."""
    suggestion = state.suggestion if is_ghost_shown else None
    shown_name = suggestion.subject if suggestion else ""
    # Beside the ghost of another source, only a plausible subject is worth the space.
    min_probability = MIN_RIVAL_PROBABILITY if suggestion and not shown_name else 0
    guesses = state.response.guesses if state.response else []
    names = [
        name
        for name, probability in guesses
        if name != shown_name and probability >= min_probability
    ][:MAX_GUESS_COUNT]
    if not names:
        return
    layout.label(text="Or complete it as:" if suggestion else "Complete it as:")
    row = layout.grid_flow(columns=MAX_GUESS_COUNT, even_columns=True, row_major=True)
    for name in names:
        column = row.column(align=True)
        column.template_icon(get_subject_icon(name), scale=2.5)
        column.operator("blender_brush.complete", text=name, translate=False).subject = name


register, unregister = bpy.utils.register_classes_factory(
    (
        BLENDER_BRUSH_PT_sketch,
        BLENDER_BRUSH_PT_sketch_subject,
        BLENDER_BRUSH_PT_sketch_options,
        BLENDER_BRUSH_PT_teach,
    )
)
