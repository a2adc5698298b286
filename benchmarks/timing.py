"""Time a function, and run a benchmark against another commit."""

import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BASELINE_COMMIT = "2ab533a"  # Release 0.1.0.


def measure_seconds(function, repeat_count=5, reset=None):
    """Return the median time of `function` after a warm-up. `reset` runs untimed before each."""
    durations = []
    for _ in range(repeat_count + 1):
        if reset:
            reset()
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return float(np.median(durations[1:]))


def extract_commit(commit, output_directory):
    """Write the files of a commit of this repository to `output_directory`."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(output_directory, filter="data")


def compile_packages(checkout):
    """Write the packages' bytecode, which an installed add-on has after its first use."""
    for directory in ("blender_brush", "core"):
        compileall.compile_dir(Path(checkout) / directory, quiet=1)


def run_in_checkout(checkout, script, *arguments):
    """Run a script on the packages in `checkout`, and return its last line of output as JSON.

    The process gets an empty user directory, a cold shader cache and one BLAS thread.
    """
    with tempfile.TemporaryDirectory() as user_directory:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(checkout), str(Path(checkout) / "core")]),
            "BLENDER_BRUSH_HOME": user_directory,
            "MESA_SHADER_CACHE_DISABLE": "true",
            "XDG_CACHE_HOME": user_directory,
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [sys.executable, script, *map(str, arguments)]
        output = subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL)
    return json.loads(output.splitlines()[-1])
