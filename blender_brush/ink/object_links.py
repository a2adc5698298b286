"""Which ink objects belong to which source.

Ink belongs to a source only if each points to the other. Names are therefore irrelevant, and a
duplicate of the ink alone, or of the source alone, is not linked.
"""

from bpy.types import Context, Object

from ..scene.change_tracking import LINE_TYPES
from ..scene.render_evaluation import HIDING_MODIFIER

SOURCE_TYPES = LINE_TYPES | {"FONT"}
LAYOUT_VERSION = 2  # Version 1 had an ink object for each keyframe.
# Custom properties, which unlike registered ones work without the add-on:
DRAW_ON = "draw_on"  # On a source.
CLOCK_KEY = "ink_clock"  # On every ink object, attached or not.


def get_ink_objects(source: Object) -> list[Object]:
    """Return the ink objects of `source`, from its lowest layer up."""
    if not hasattr(source, "blender_brush"):
        return []
    linked = (link.ink for link in source.blender_brush.parts)
    return [ink for ink in linked if ink and ink.blender_brush_part.source == source]


def get_source(obj: Object | None) -> Object | None:
    """Return `obj` if it can be painted, its source if it is attached ink, or None."""
    if obj is None or obj.type in SOURCE_TYPES:
        return obj
    source = obj.blender_brush_part.source if CLOCK_KEY in obj else None
    return source if source and obj in get_ink_objects(source) else None


def get_selected_sources(context: Context) -> list[Object]:
    """Return the sources that are selected or whose ink is, with the active one first."""
    sources = set(map(get_source, context.selected_objects)) - {None}
    active = get_source(context.view_layer.objects.active)
    if active and not sources and (active.mode != "OBJECT" or DRAW_ON in active):
        return [active]
    return sorted(sources, key=lambda source: (source != active, source.name))


def set_ink_objects(source: Object, ink_objects: list[Object]) -> None:
    links = source.blender_brush.parts
    if [link.ink for link in links] != ink_objects:
        links.clear()
        for ink in ink_objects:
            links.add().ink = ink


def has_version_1_layout(source: Object) -> bool:
    """Return whether `source` was last painted by release 0.1."""
    if DRAW_ON not in source:
        return False
    settings = source.blender_brush
    # A user may create draw_on before the first painting.
    was_painted = bool(settings.parts or settings.automatic_width)
    return was_painted and settings.layout_version < LAYOUT_VERSION


def is_source_hidden(source: Object) -> bool:
    """Return whether ink hides the lines of `source`."""
    if has_version_1_layout(source):
        return source.hide_render or HIDING_MODIFIER in source.modifiers
    return source.blender_brush.is_hidden
