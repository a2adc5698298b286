"""Show Source and Hide Source."""

from bpy.types import Object

from .migration import restore_version_1_source
from .object_links import LAYOUT_VERSION, get_ink_objects, has_version_1_layout, is_source_hidden
from .pipeline import paint_sources
from .source_visibility import show_source


def toggle_sources(sources: list[Object]) -> None:
    """Show the lines of each source whose ink hides them, and hide those of the others."""
    shown = [each for each in sources if get_ink_objects(each) and not is_source_hidden(each)]
    if shown:  # Only strokes that have ink are hidden, so it must be up to date. This can fail.
        paint_sources(shown, {})
    for source in sources:
        if source not in shown:
            if has_version_1_layout(source):
                restore_version_1_source(source)
            if not get_ink_objects(source):
                source.blender_brush.layout_version = LAYOUT_VERSION
            show_source(source)
