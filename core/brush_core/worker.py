"""Subprocess entry point: `python -m brush_core.worker MODULE:FUNCTION JOB_DIRECTORY`.

The function receives `progress` and the keyword arguments in JOB_DIRECTORY/job.json. The worker
reports through JOB_DIRECTORY/state.json, which has one key: "progress", "result" or "error".
"""

import gc
import json
import pkgutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import BrushError

# On Windows, replacing state.json raises PermissionError while Blender is reading it.
RETRY_COUNT = 100
RETRY_INTERVAL_SECONDS = 0.05


def run_job(function_name: str, job_directory: Path) -> None:
    """Call the function named MODULE:FUNCTION, and write its progress and outcome."""

    def report_progress(fraction: float) -> None:
        with suppress(PermissionError):
            _write_state(job_directory, {"progress": fraction})

    arguments = json.loads((job_directory / "job.json").read_text())
    function = pkgutil.resolve_name(function_name)
    try:
        outcome = {"result": function(progress=report_progress, **arguments)}
    except BrushError as error:
        outcome = {"error": str(error)}
    for _ in range(RETRY_COUNT):
        with suppress(PermissionError):
            return _write_state(job_directory, outcome)
        time.sleep(RETRY_INTERVAL_SECONDS)
    _write_state(job_directory, outcome)


def _write_state(job_directory: Path, state: dict[str, Any]) -> None:
    temporary_path = job_directory / "state.tmp"
    temporary_path.write_text(json.dumps(state))
    temporary_path.replace(job_directory / "state.json")


if __name__ == "__main__":
    run_job(sys.argv[1], Path(sys.argv[2]))
    gc.freeze()  # The parent waits for the exit, whose collections would scan every loaded module.
