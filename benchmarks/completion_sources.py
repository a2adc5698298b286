"""Measure repetition, symmetry, references and taught subjects through `brush_core.complete`.

None of the seeds, drawings or characters here are those that `completion_calibration.py` uses.
"""

import argparse
import time
from itertools import groupby, islice, pairwise
from pathlib import Path

import numpy as np

import brush_core
from brush_core.formats.ndjson import read_drawings, read_records
from brush_core.geometry.polyline import compute_diagonal, compute_total_length, split_drawing
from brush_core.sketch.sources.taught_subject import suggest_from_taught_subject
from brush_core.sketch.suggestion import SHOW_CONFIDENCE
from simulated_sketches import (
    create_repetition_case,
    create_symmetry_case,
    draw_character,
    draw_dog,
    split_at_stroke,
)
from source_measures import (
    compute_chamfer_error,
    compute_mean_distance,
    sample_drawing,
)
from subject_reports import print_table, save_contact_sheet

SEED = 2027
CASE_COUNT = 100
MAX_REPETITION_ERROR = 0.12  # In the motif's diagonal.
MAX_SYMMETRY_ERROR = 0.03  # In the remainder's diagonal.
REPEATING_WORDS = ("ladder", "fence", "sun", "rake")
REAL_DRAWING_COUNT = 20
MIN_KEY_STROKE_COUNT = 10
DRAWN_DISTANCE = 0.02  # In diagonals. The baseline omits strokes that lie this near the sketch.
KEY_COUNT = 16
CHARACTERS = {
    "waving cat": lambda phase, rng: draw_character(phase, rng, design=6),
    "running dog": draw_dog,
}


def get_shown_suggestion(strokes, sources, **options):
    """Return the suggestion that a recording would show, if it comes from one of `sources`."""
    for suggestion in brush_core.complete(strokes, **options)[:1]:
        if suggestion.source in sources and suggestion.confidence >= SHOW_CONFIDENCE:
            return suggestion
    return None


def format_rate(flags):
    return f"{np.mean(flags):.0%} of {len(flags)}"


def measure_simulated_patterns(_):
    variants = [
        ("repetition", "0.5% to 3% of the motif", create_repetition_case, {}),
        ("repetition", "5% of the motif", create_repetition_case, {"jitter": 0.05}),
        ("symmetry", "0.2% to 1% of the height", create_symmetry_case, {}),
        ("symmetry", "the same, about any axis", create_symmetry_case, {"max_tilt": 90}),
    ]
    rows = []
    for source, description, create_case, options in variants:
        rng = np.random.default_rng(SEED)
        successes = []
        for case in (create_case(rng, **options) for _ in range(CASE_COUNT)):
            suggestion = get_shown_suggestion(case.sketch, [source])
            strokes = suggestion.strokes if suggestion else []
            limit = MAX_SYMMETRY_ERROR
            if source == "repetition":
                strokes = strokes[: len(case.expected)]
                limit = MAX_REPETITION_ERROR
            error = compute_chamfer_error(strokes, case.expected, compute_diagonal(case.expected))
            successes.append(error <= limit)
        rows.append([source, description, format_rate(successes)])
    print_table(["source", "jitter", "shown first, and right"], rows)


def measure_real_repetitions(arguments):
    rows = []
    for word in REPEATING_WORDS:
        path = arguments.data / "sketches" / f"{word}.ndjson.gz"
        hits = []
        finished_flags = []
        for drawing in islice(read_drawings(path), REAL_DRAWING_COUNT):
            finished_flags.append(bool(get_shown_suggestion(drawing, ["repetition"])))
            for count in range(3, len(drawing)):
                if suggestion := get_shown_suggestion(drawing[:count], ["repetition"]):
                    step = compute_mean_distance(suggestion.strokes[:1], drawing[count - 1 : count])
                    distance = compute_mean_distance(suggestion.strokes[:1], drawing[count:])
                    hits.append(distance < step / 2)
        rows.append([word, format_rate(hits), format_rate(finished_flags)])
    print_table(
        ["drawings", "ghosts within half a step of a later stroke", "finished, with a ghost"], rows
    )


def measure_false_alarms(arguments):
    doodles = [
        next(read_drawings(path)) for path in sorted(arguments.data.glob("sketches/*.gz"))[::3]
    ]
    roughs = list(read_drawings(arguments.data / "artists" / "roughs.ndjson.gz"))
    groups = {
        "finished Quick, Draw! drawings": doodles,
        "halves of them": [split_drawing(drawing, 0.5)[0] for drawing in doodles],
        "artists' finished roughs": roughs,
    }
    rows = [
        [
            name,
            format_rate(
                [bool(get_shown_suggestion(each, ["repetition", "symmetry"])) for each in drawings]
            ),
        ]
        for name, drawings in groups.items()
    ]
    print_table(["sketches", "repetition or symmetry shown"], rows)


def copy_previous_key(key, sketch, size):
    """Return the baseline: the earlier key where it is, less the strokes that are drawn."""
    distances = [compute_mean_distance([stroke], sketch, size) for stroke in key]
    return [
        stroke
        for stroke, distance in zip(key, distances, strict=True)
        if distance > DRAWN_DISTANCE * size
    ]


def measure_key_pairs(name, pairs):
    errors = []
    shown_flags = []
    for key, next_key in pairs:
        sketch, remainder = split_at_stroke(next_key, 0.5)
        size = compute_diagonal(next_key)
        first = brush_core.complete(sketch, references=[key])[0]
        shown_flags.append(first.source == "reference" and first.confidence >= SHOW_CONFIDENCE)
        predictions = [first.strokes, copy_previous_key(key, sketch, size)]
        errors.append([compute_chamfer_error(each, remainder, size) for each in predictions])
    mean, baseline_mean = np.mean(errors, axis=0)
    ratio = f"{mean / baseline_mean:.2f}"
    return [name, mean, baseline_mean, ratio, *np.median(errors, axis=0), format_rate(shown_flags)]


def draw_keys(draw_pose):
    rng = np.random.default_rng(SEED)
    return [draw_pose(index / KEY_COUNT, rng) for index in range(KEY_COUNT)]


def measure_references(arguments):
    records = read_records(arguments.data / "artists" / "keyframes.ndjson.gz")
    pairs = [
        (key, next_key)
        for _, layer in groupby(records, lambda each: (each[0]["file"], each[0]["layer"]))
        for key, next_key in pairwise(strokes for _, strokes in layer)
        if min(len(key), len(next_key)) >= MIN_KEY_STROKE_COUNT
    ]
    rows = [measure_key_pairs("artists' keyframes", pairs)]
    for name, draw_pose in CHARACTERS.items():
        rows.append(measure_key_pairs(f"{name}, simulated", pairwise(draw_keys(draw_pose))))
    print_table(["keys", "mean error", "copy's", "ratio", "median", "copy's", "shown"], rows)

    unrelated_keys = [
        pairs[(index + len(pairs) // 3) % len(pairs)][0] for index in range(len(pairs))
    ]
    sketches = {
        "half of another shot's key": [split_at_stroke(key, 0.5)[0] for key in unrelated_keys],
        "the finished next key": [next_key for _, next_key in pairs],
    }
    rows = []
    for name, drawings in sketches.items():
        cases = zip(drawings, pairs, strict=True)
        shown = [
            get_shown_suggestion(sketch, ["reference"], references=[key])
            for sketch, (key, _) in cases
        ]
        rows.append([name, format_rate(list(map(bool, shown)))])
    print_table(["sketch", "reference shown"], rows)


def measure_taught_subjects(arguments):
    rows = []
    cells = []
    for name, draw_pose in CHARACTERS.items():
        keys = draw_keys(draw_pose)
        start = time.process_time()
        subject = brush_core.teach(keys[::2], name)
        seconds = time.process_time() - start
        results = []
        for key in keys[1::2]:
            sketch, remainder = split_drawing(key, 0.5)
            strokes = brush_core.complete(sketch, subject)[0].strokes
            unfitted = suggest_from_taught_subject(sample_drawing(sketch), subject, 3, True, False)
            size = compute_diagonal(key)
            errors = [
                compute_chamfer_error(each, remainder, size)
                for each in (unfitted[0].strokes, strokes)
            ]
            results.append(
                [*errors, compute_total_length(strokes) / compute_total_length(remainder)]
            )
            cells.append(("", sketch, strokes))
        unfitted_error, error, _ = np.mean(results, axis=0)
        length = np.median(results, axis=0)[2]
        rows.append(
            [
                name,
                f"{seconds:.1f} s",
                unfitted_error,
                error,
                f"{1 - error / unfitted_error:.0%}",
                f"{length:.2f}",
            ]
        )
    print_table(["character", "Teach", "Cs(0) not fitted", "fitted", "gain", "length"], rows)
    if arguments.sheet:
        save_contact_sheet(arguments.sheet, cells, KEY_COUNT // 2)


MEASUREMENTS = {
    "patterns": measure_simulated_patterns,
    "real-repetitions": measure_real_repetitions,
    "false-alarms": measure_false_alarms,
    "references": measure_references,
    "taught": measure_taught_subjects,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds sketches/ and artists/")
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    parser.add_argument("--sheet", type=Path, help="a .png file for the taught characters")
    arguments = parser.parse_args()
    for name in arguments.only:
        MEASUREMENTS[name](arguments)


if __name__ == "__main__":
    main()
