"""Run a function of the core in a child process."""

import json
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from brush_core import BrushError

from ..scene.child_python import create_module_command


class SubprocessJob:
    """One call of a core function, running in `brush_core.worker`.

    Args:
        function_name: The function, as MODULE:FUNCTION.
        arguments: Its keyword arguments, which must be JSON values.

    Attributes:
        progress: The completed fraction as of the last `poll_progress`, from 0 to 1.
    """

    def __init__(self, function_name: str, arguments: dict[str, Any]) -> None:
        self.progress = 0.0
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="blender-brush-")
        self._directory = Path(self._temporary_directory.name)
        (self._directory / "job.json").write_text(json.dumps(arguments))
        command = create_module_command("brush_core.worker", function_name, str(self._directory))
        with (self._directory / "log").open("wb") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def poll_progress(self) -> bool:
        """Update `progress`, and return whether the process is still running."""
        with suppress(PermissionError):  # On Windows, while the worker replaces the file.
            self.progress = self._read_state().get("progress", self.progress)
        return self.process.poll() is None

    def wait_for_result(self) -> Any:
        """Return the function's result, or raise BrushError with the cause of its failure."""
        try:
            exit_code = self.process.wait()
            state = self._read_state()
            if "result" in state:
                return state["result"]
            log_lines = (self._directory / "log").read_text(errors="replace").splitlines()
            cause = log_lines[-1] if exit_code > 0 and log_lines else "the process was stopped"
            raise BrushError(state.get("error", f"Nothing was saved: {cause}. Try again"))
        finally:
            self.stop_process()

    def stop_process(self) -> None:
        """Kill the process and delete the job's temporary files."""
        self.process.kill()
        self.process.wait()
        self._temporary_directory.cleanup()

    def _read_state(self) -> dict[str, Any]:
        path = self._directory / "state.json"
        return json.loads(path.read_text()) if path.exists() else {}
