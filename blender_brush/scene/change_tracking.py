"""Notify listeners of changed line objects after the edit that changed them has ended.

A depsgraph handler alone misses the end of an erase, and a timer alone misses a quick stroke. So
the handler records the changes, and a timer dispatches them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

LINE_TYPES = {"GREASEPENCIL", "CURVE", "CURVES"}
POLL_INTERVAL_SECONDS = 0.02
# Listeners wait while one of these is modal: it edits lines, or reads the ink in several steps.
_BLOCKING_OPERATORS = (
    "GREASE_PENCIL_OT_",
    "TRANSFORM_OT_",
    "CURVE_OT_",
    "CURVES_OT_",
    "BLENDER_BRUSH_OT_export",
)

# Each is called with the changed objects, possibly more than once for one change, and on undo.
listeners: list[Callable[[list[Object]], None]] = []


@dataclass
class _ChangeQueue:
    dirty_uids: set[int] = field(default_factory=set)
    # Listeners cause depsgraph updates of the objects that they were given, which are no changes.
    dispatching_uids: set[int] = field(default_factory=set)


_queue = _ChangeQueue()


def mark_dirty(obj: Object) -> None:
    """Queue `obj` for the listeners, as if its lines had changed."""
    _queue.dirty_uids.add(obj.session_uid)
    if not bpy.app.timers.is_registered(dispatch_changes):
        # Loading a file leaks a timer that is not persistent, and the bpy wheel then hangs at exit.
        bpy.app.timers.register(
            dispatch_changes, first_interval=POLL_INTERVAL_SECONDS, persistent=True
        )


def dispatch_changes() -> float | None:
    """Call the listeners, and return the delay until the next call, or None if none is due.

    This is the timer. Timers do not run under `blender -b`, where a script may call it directly.
    """
    for window in bpy.context.window_manager.windows:
        if any(op.bl_idname.startswith(_BLOCKING_OPERATORS) for op in window.modal_operators):
            return POLL_INTERVAL_SECONDS
    objects = [obj for obj in bpy.data.objects if obj.session_uid in _queue.dirty_uids]
    _queue.dispatching_uids = _queue.dirty_uids
    _queue.dirty_uids = set()
    try:
        for listener in list(listeners):
            listener(objects)
        bpy.context.view_layer.update()
    finally:
        _queue.dispatching_uids = set()
    return POLL_INTERVAL_SECONDS if _queue.dirty_uids else None


@persistent
def _record_changes(scene: Scene, depsgraph: Depsgraph) -> None:
    if scene != bpy.context.scene:
        return
    for update in depsgraph.updates:
        if update.is_updated_geometry and isinstance(update.id, Object):
            obj = update.id.original
            has_lines = obj.type in LINE_TYPES or obj.type == "FONT"
            if has_lines and obj.session_uid not in _queue.dispatching_uids:
                mark_dirty(obj)


def register() -> None:
    bpy.app.handlers.depsgraph_update_post.append(_record_changes)


def unregister() -> None:
    bpy.app.handlers.depsgraph_update_post.remove(_record_changes)
    if bpy.app.timers.is_registered(dispatch_changes):
        bpy.app.timers.unregister(dispatch_changes)
    _queue.dirty_uids.clear()
