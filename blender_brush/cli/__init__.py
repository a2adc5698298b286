"""The commands, as `blender-brush ...` and as `blender -b -c blender_brush ...`."""

import io
import os
import sys
from contextlib import ExitStack
from typing import NoReturn

EXIT_FAILURE = 1
EXIT_INTERRUPTED = 130

_registration = ExitStack()


def main(arguments: list[str]) -> int:
    """Run one command, and return its exit code."""
    from brush_core import BrushError

    from .parser import parse_arguments

    options = parse_arguments(arguments)
    try:
        options.run(options)
    except (BrushError, OSError) as error:
        print("blender-brush:", *str(error).split(), file=sys.stderr)
        return EXIT_FAILURE
    except KeyboardInterrupt:
        print("blender-brush: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    return 0


def run_console_script() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stdout has the locale's encoding, which may lack a character of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    exit_code = main(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(exit_code)  # The bpy 4.5 wheel can hang during interpreter shutdown.


def register() -> None:
    import bpy

    handle = bpy.utils.register_cli_command("blender_brush", main)
    _registration.callback(bpy.utils.unregister_cli_command, handle)


def unregister() -> None:
    _registration.close()
