"""Draw the ghost and the figure over the 3D view. They are no data, so never saved or rendered."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import blf
import bpy
import gpu
from bpy.types import Context, Event, Region, SpaceView3D
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from .sketch_controller import controller

if TYPE_CHECKING:
    from brush_core.sketch.styled_stroke import StyledStroke
    from brush_core.sketch.suggestion import Suggestion

    from ..sketch.figure import Figure

# Each style is an RGBA color and a width in pixels.
FIGURE_STYLE = ((0.1, 0.45, 1.0, 0.1), 8.0)
NEXT_STROKE_STYLE = ((1.0, 0.25, 0.03, 1.0), 3.0)
LATER_STROKE_STYLE = ((1.0, 0.35, 0.1, 0.85), 2.5)
FILL_BOUNDARY_STYLE = ((1.0, 0.35, 0.1, 0.35), 1.0)
HOVERED_STROKE_STYLE = ((1.0, 0.75, 0.1, 1.0), 6.0)
LABEL_COLOR = (1.0, 0.72, 0.45, 1.0)
LABEL_BACKGROUND_COLOR = (0.12, 0.12, 0.12, 1.0)  # It makes the contrast independent of the scene.
LABEL_PADDING_PIXELS = 5
LABEL_FONT_SIZE = 12
LABEL_MARGIN_PIXELS = 28
PICK_RADIUS_PIXELS = 14
SOURCE_LABELS = {"repetition": "Repetition", "symmetry": "Symmetry", "reference": "Keyframe"}

_draw_handlers: list[Any] = []


def describe_suggestion(suggestion: "Suggestion | None") -> str:
    """Return the source and the confidence, as in "Subject: cat, 80% sure"."""
    if suggestion is None:
        return "The figure looks finished"
    source = SOURCE_LABELS.get(suggestion.source) or f"Subject: {suggestion.subject}"
    return f"{source}, {suggestion.confidence:.0%} sure"


def is_overlay_hidden(context: Context) -> bool:
    space = context.space_data
    return isinstance(space, SpaceView3D) and not space.overlay.show_overlays


def find_view_region(context: Context, event: Event) -> Region | None:
    """Return the 3D view's region under the pointer, unless a sidebar or a header covers it."""
    regions = [
        region
        for region in (context.area.regions if context.area else ())
        if 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    ]
    return regions[0] if [region.type for region in regions] == ["WINDOW"] else None


def find_stroke_at_pointer(context: Context, event: Event) -> int | None:
    """Return the index of the ghost stroke under the pointer, if there is one."""
    from ..sketch.view_projection import find_nearest_stroke

    state = controller.get_shown_state(context)
    region = find_view_region(context, event)
    if not (state and state.figure and state.suggestion and region):
        return None
    strokes = state.suggestion.styled_strokes
    plane_to_world = _get_plane_to_world(state.figure)
    pointer = (event.mouse_x - region.x, event.mouse_y - region.y)
    max_distance = PICK_RADIUS_PIXELS * context.preferences.system.ui_scale
    return find_nearest_stroke(strokes, plane_to_world, region, pointer, max_distance)


def _get_plane_to_world(figure: "Figure") -> Matrix:
    return Matrix(figure.get_plane_to_world(controller.require_session().obj).tolist())


def _draw_strokes() -> None:
    context = bpy.context
    state = controller.get_current_state()
    if not (state and state.figure) or is_overlay_hidden(context):
        return
    gpu.state.blend_set("ALPHA")
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(_get_plane_to_world(state.figure))
        is_figure_in_use = controller.is_recording or state.suggestion is not None
        show_figure = context.scene.blender_brush_completion.show_figure
        if show_figure and is_figure_in_use and not state.is_finished:
            _draw_lines(state.figure.strokes, *FIGURE_STYLE)
        if state.suggestion and controller.get_shown_state(context):
            _draw_ghost(state.suggestion.styled_strokes)
    gpu.state.blend_set("NONE")


def _draw_ghost(strokes: "Sequence[StyledStroke]") -> None:
    _draw_lines([stroke for stroke in strokes[1:] if not stroke.show_stroke], *FILL_BOUNDARY_STYLE)
    _draw_lines([stroke for stroke in strokes[1:] if stroke.show_stroke], *LATER_STROKE_STYLE)
    _draw_lines(strokes[:1], *NEXT_STROKE_STYLE)
    if (index := controller.hovered_stroke_index) is not None:
        _draw_lines(strokes[index : index + 1], *HOVERED_STROKE_STYLE)


def _draw_lines(strokes: "Sequence[StyledStroke]", color: Sequence[float], width: float) -> None:
    from ..sketch.view_projection import get_segment_vertices

    if not strokes:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
    shader.uniform_float("color", color)
    batch_for_shader(shader, "LINES", {"pos": get_segment_vertices(tuple(strokes))}).draw(shader)


def _draw_label() -> None:
    """Name the ghost's source below the figure, so that the sidebar can stay closed."""
    context = bpy.context
    state = controller.get_shown_state(context)
    if not (state and state.figure and state.suggestion) or is_overlay_hidden(context):
        return
    if not state.suggestion.styled_strokes:
        return
    from ..sketch.view_projection import find_bottom_center

    strokes = [*state.figure.strokes, *state.suggestion.styled_strokes]
    anchor = find_bottom_center(strokes, _get_plane_to_world(state.figure), context.region)
    if anchor is None:
        return
    scale = context.preferences.system.ui_scale
    text = describe_suggestion(state.suggestion)
    font_id = 0
    blf.size(font_id, LABEL_FONT_SIZE * scale)
    width, height = blf.dimensions(font_id, text)
    left = anchor[0] - width / 2
    bottom = anchor[1] - LABEL_MARGIN_PIXELS * scale
    padding = LABEL_PADDING_PIXELS * scale
    _draw_label_background(
        left - padding, bottom - padding, left + width + padding, bottom + height + padding / 2
    )
    blf.color(font_id, *LABEL_COLOR)
    blf.position(font_id, left, bottom, 0)
    blf.draw(font_id, text)


def _draw_label_background(left: float, bottom: float, right: float, top: float) -> None:
    corners = [(left, bottom), (right, bottom), (left, top), (right, top)]
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", LABEL_BACKGROUND_COLOR)
    batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)


def register() -> None:
    _draw_handlers.append(SpaceView3D.draw_handler_add(_draw_strokes, (), "WINDOW", "POST_VIEW"))
    _draw_handlers.append(SpaceView3D.draw_handler_add(_draw_label, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    for handler in _draw_handlers:
        SpaceView3D.draw_handler_remove(handler, "WINDOW")
    _draw_handlers.clear()
