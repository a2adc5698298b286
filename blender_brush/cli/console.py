"""Keep Blender's own output off the console, so that a failure is one line."""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from brush_core import BrushError

STANDARD_DESCRIPTORS = (1, 2)  # stdout and stderr
INFO_PREFIX = "Info: "
WARNING_PREFIX = "Warning: "


@contextmanager
def suppress_output() -> Iterator[None]:
    """Discard what Python and Blender's C code write to stdout and stderr."""
    _flush_streams()
    saved_descriptors = {descriptor: os.dup(descriptor) for descriptor in STANDARD_DESCRIPTORS}
    with tempfile.TemporaryFile() as log:
        try:
            for descriptor in saved_descriptors:
                os.dup2(log.fileno(), descriptor)
            yield
        finally:
            _flush_streams()
            for descriptor, saved in saved_descriptors.items():
                os.dup2(saved, descriptor)
                os.close(saved)


def _flush_streams() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def call_operator(operator: Callable[..., Any], **properties: Any) -> list[str]:
    """Run an operator, and return its reports. An error raises BrushError."""
    try:
        with suppress_output(), redirect_stdout(io.StringIO()) as output:
            operator(**properties)
    except RuntimeError as error:
        raise BrushError(str(error).strip().removeprefix("Error: ")) from error
    lines = output.getvalue().splitlines()
    reports = [line for line in lines if line.startswith((INFO_PREFIX, WARNING_PREFIX))]
    return [report.removeprefix(INFO_PREFIX) for report in reports]
