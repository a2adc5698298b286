"""Blender Brush: brush-stroke ink and sketch completion.

The imports are deferred, so that the command line can parse its arguments without loading bpy.
"""

import atexit
import sys


def _unload_core_modules() -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] == "brush_core":
            del sys.modules[name]


# An upgrade replaces the core's wheel and reloads this package, but Blender keeps the old core.
if __name__.startswith("bl_ext."):
    _unload_core_modules()


def register() -> None:
    import bpy

    from . import cli, ui

    ui.register()
    cli.register()
    # The bpy wheel has no binary, and crashes at exit if a command or a handler is registered.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    from . import cli, ui

    atexit.unregister(unregister)
    cli.unregister()
    ui.unregister()
