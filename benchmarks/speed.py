"""Time every feature through each interface, and its operator against the baseline commit.

Every measurement runs in a new process, alternating between the two commits.
"""

import argparse
import json
import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from speed_cases import INTERFACES, get_cases
from timing import (
    BASELINE_COMMIT,
    ROOT,
    compile_packages,
    extract_commit,
    measure_seconds,
    run_in_checkout,
)

SLOW_CASE_SECONDS = 0.5
# Substrings of the cases that take minutes in that commit, or that it has no feature for.
NO_BASELINE = ("export 300 ", "export 3,000 ", "fills", "characters")
COLUMNS = (
    "case",
    "library",
    "command",
    "operator",
    "0.1.0",
    "speed-up",
    "first run",
    "0.1.0's first",
    "memory",
)


def get_peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure_case(prepare, interface):
    """Return the seconds of the first and of later runs, and the added peak memory in MB."""
    function, reset = prepare(interface)
    initial_megabytes = get_peak_megabytes()
    start = time.perf_counter()
    function()
    first_seconds = time.perf_counter() - start
    megabytes = get_peak_megabytes() - initial_megabytes
    if reset is None:
        return first_seconds, first_seconds, megabytes
    repeat_count = 3 if first_seconds > SLOW_CASE_SECONDS else 9
    return first_seconds, measure_seconds(function, repeat_count, reset), megabytes


def format_seconds(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def measure_row(name, interfaces, options, baseline_checkout):
    def run_case(checkout, interface):
        arguments = (options.data_directory, "--case", name, interface)
        return run_in_checkout(checkout, __file__, *arguments)

    current_runs = []
    baseline_runs = []
    for _ in range(options.rounds):
        current_runs.append(run_case(ROOT, "operator"))
        if not any(substring in name for substring in NO_BASELINE):
            baseline_runs.append(run_case(baseline_checkout, "operator"))
    first_seconds, seconds, megabytes = np.median(current_runs, axis=0)
    row = {
        "case": name,
        "operator": format_seconds(seconds),
        "first run": format_seconds(first_seconds),
        "memory": f"{megabytes:.0f} MB",
    }
    if baseline_runs:
        baseline_first_seconds, baseline_seconds, _ = np.median(baseline_runs, axis=0)
        row["0.1.0"] = format_seconds(baseline_seconds)
        row["0.1.0's first"] = format_seconds(baseline_first_seconds)
        row["speed-up"] = f"{baseline_seconds / seconds:.2f}"
    for interface in INTERFACES:
        if interface in interfaces and interface not in row:
            row[interface] = format_seconds(run_case(ROOT, interface)[1])
    return [row.get(column, "") for column in COLUMNS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="holds sketches/ and scans/")
    parser.add_argument("filter", nargs="?", default="", help="a substring of the cases to run")
    parser.add_argument("--rounds", type=int, default=3, help="alternations of the two commits")
    parser.add_argument("--case", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    cases = get_cases(options.data_directory)
    if options.case:
        name, interface = options.case
        print("\n" + json.dumps(measure_case(cases[name][0], interface)), flush=True)
        os._exit(0)  # The bpy 4.5 wheel can hang at exit.

    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    with tempfile.TemporaryDirectory() as baseline_checkout:
        extract_commit(BASELINE_COMMIT, baseline_checkout)
        compile_packages(baseline_checkout)
        compile_packages(ROOT)
        for name, (_, interfaces) in cases.items():
            if options.filter in name:
                cells = measure_row(name, interfaces, options, baseline_checkout)
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
