"""Fit the logistic confidence models of the sources, and print their CONFIDENCE_WEIGHTS.

The data are simulated patterns and poses, prefixes of the designs, and Quick, Draw! drawings: their
prefixes, and their pairings with other drawings. `completion_sources.py` measures on other seeds
and other drawings.
"""

import argparse
from itertools import chain, islice
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from brush_core.formats.ndjson import read_drawings
from brush_core.geometry.polyline import (
    compute_diagonal,
    compute_total_length,
    from_complex,
    normalize_drawing,
    resample_polyline,
    split_drawing,
)
from brush_core.sketch.primitives import flatten_primitives
from brush_core.sketch.sources import reference, repetition, symmetry, taught_subject
from brush_core.sketch.sources.template_registration import Template
from brush_core.sketch.training.designs import read_design_texts
from brush_core.sketch.training.stroke_notation import parse_drawing
from simulated_sketches import (
    create_lattice_case,
    create_repetition_case,
    create_symmetry_case,
    draw_character,
    resegment_drawing,
    roughen_drawing,
    split_at_stroke,
    warp_drawing,
)
from source_measures import (
    compute_chamfer_error,
    compute_mean_distance,
    sample_drawing,
)

SOURCE_MODULES = ("repetition", "symmetry", "reference", "taught_subject")
TUNING_SEED = 100
TUNING_START = 100  # Earlier drawings of each file are left for the measurements.
SIMULATED_CASE_COUNT = 600
POSE_CASE_COUNT = 210
ROUGH_COUNT = 150
DRAWINGS_PER_FILE = 3
MAX_STROKE_COUNT = 25
# A suggestion for a real drawing is right within this many steps, or diagonals for symmetry.
REPETITION_TOLERANCE = 0.5
SYMMETRY_TOLERANCE = 0.04
POSE_TOLERANCE = 0.09  # The Chamfer error, in diagonals, of a pose that counts as right.
# Doodles stop a pattern after few copies, and artists who ask for help do not. This is the
# weight of a simulated case against a real one.
SIMULATED_WEIGHTS = {"repetition": 3.0, "symmetry": 10.0}


def label_repetition(sketch, remainder):
    """Yield the features of the sketch's pattern, and whether the next copy was drawn."""
    drawing = sample_drawing(sketch)
    pattern = repetition.find_pattern(drawing)
    if pattern is None:
        return
    placement, has_room = repetition.plan_pattern(drawing, pattern, sample_drawing([]))
    if has_room:
        copy = placement.positions[0] + placement.factors[0] * pattern.trend.template
        distance = compute_mean_distance(list(from_complex(copy)), remainder)
        tolerance = REPETITION_TOLERANCE * min(pattern.trend.separation, pattern.trend.size)
        yield repetition.compute_features(pattern), distance < tolerance


def label_symmetry(sketch, remainder):
    """Yield the features of each axis, and whether its mirror images were drawn."""
    tolerance = SYMMETRY_TOLERANCE * compute_diagonal([*sketch, *remainder])
    for hypothesis in symmetry.find_hypotheses(sample_drawing(sketch)):
        images = hypothesis.axis.mirror_points(hypothesis.drawing.samples[hypothesis.pending_mask])
        drawn_images = [sketch[pair.image_index] for pair in hypothesis.pairs if pair.is_partial]
        targets = [*remainder, *drawn_images] if remainder else []
        distance = compute_mean_distance(list(from_complex(images)), targets)
        yield hypothesis.features, distance < tolerance


def generate_real_cases(directory):
    for path in sorted(directory.glob("*.ndjson*")):
        for drawing in islice(read_drawings(path), TUNING_START, TUNING_START + DRAWINGS_PER_FILE):
            if len(drawing) <= MAX_STROKE_COUNT:
                for count in range(1, len(drawing) + 1):
                    yield drawing[:count], drawing[count:]


def generate_design_cases():
    """Yield prefixes of clean figures, whose regular parts are often not meant to be copied."""
    for text in chain.from_iterable(read_design_texts().values()):
        drawing = flatten_primitives(parse_drawing(text))
        for count in range(1, len(drawing) + 1):
            yield drawing[:count], drawing[count:]


def generate_rough_cases(directory):
    """Yield parts of simulated roughs. No pattern in them is meant, so nothing remains to draw."""
    rng = np.random.default_rng(TUNING_SEED)
    for doodle in read_doodles(directory)[:ROUGH_COUNT]:
        rough = rng.choice([roughen_drawing, resegment_drawing])(doodle, rng)
        for count in rng.integers(2, len(rough), 3):
            yield rough[:count], []


def read_doodles(directory):
    return [
        [resample_polyline(stroke, 0.02) for stroke in normalize_drawing(drawing)]
        for path in sorted(directory.glob("*.ndjson*"))
        for drawing in islice(read_drawings(path), TUNING_START, TUNING_START + 2)
        if len(drawing) >= 4 and all(np.ptp(stroke, axis=0).any() for stroke in drawing)
    ]


def generate_simulated_cases(name):
    rng = np.random.default_rng(TUNING_SEED)
    for _ in range(SIMULATED_CASE_COUNT):
        if name == "repetition":
            copy_count = rng.choice([3, 4, 4, 4, 6])
            case = create_repetition_case(rng, rng.uniform(0.003, 0.04), copy_count)
            if rng.random() < 0.15:
                case = create_lattice_case(rng)
            yield case.sketch, case.expected
        else:
            case = create_symmetry_case(rng, rng.uniform(0.001, 0.018), rng.choice([20, 90]))
            yield case.sketch, case.expected
            if rng.random() < 0.4:
                yield case.sketch[:-1], [case.sketch[-1], *case.expected]
            if rng.random() < 0.4:
                yield cut_last_stroke(case, rng)


def cut_last_stroke(case, rng):
    """Return a symmetric figure whose other side is only begun. Half have a single contour."""
    *side, last = case.sketch
    begun, rest = split_drawing([last], rng.uniform(0.25, 0.75))
    if rng.random() < 0.5:
        return [*side, *begun], [*rest, *case.expected]
    length = compute_total_length([last])
    contour = min(side, key=lambda stroke: abs(compute_total_length([stroke]) - length))
    return [contour, *begun], rest


def generate_pose_cases(directory):
    """Yield (template drawings, sketch, remainder, whether they show the same figure)."""
    rng = np.random.default_rng(TUNING_SEED)
    doodles = read_doodles(directory)
    for index in range(POSE_CASE_COUNT):
        is_same = index % 3 != 0
        if rng.random() < 0.4:
            phases = rng.random() + np.array([0, 0.3, 0.6, rng.uniform(0.03, 0.4)])
            *templates, drawing = (draw_character(phase, rng, 10 + index) for phase in phases)
        else:
            doodle = doodles[rng.integers(len(doodles))]
            templates = [doodle, *(warp_drawing(doodle, rng) for _ in range(2))]
            drawing = warp_drawing(doodle, rng, rng.uniform(0.5, 3.5))
        if not is_same:
            points = np.concatenate(templates[0])
            drawing = doodles[rng.integers(len(doodles))]
            drawing = [
                stroke * compute_diagonal([points]) + points.mean(axis=0) for stroke in drawing
            ]
        style = rng.choice([None, None, roughen_drawing, resegment_drawing])
        if style:
            drawing, *templates = (style(each, rng) for each in [drawing, *templates])
        yield templates, *split_at_stroke(drawing, rng.uniform(0.1, 0.8)), is_same


def label_registration(registration, sketch, remainder, is_same, is_mirrored=False):
    strokes = [
        stroke.points * [1 - 2 * is_mirrored, 1] for stroke in registration.generate_strokes()
    ]
    error = compute_chamfer_error(strokes, remainder, compute_diagonal([*sketch, *remainder]))
    return registration.features, is_same and error < POSE_TOLERANCE


def label_reference(templates, sketch, remainder, is_same):
    registration = reference.register_keyframe(sample_drawing(sketch), sample_drawing(templates[0]))
    return label_registration(registration, sketch, remainder, is_same)


def label_taught_subject(templates, sketch, remainder, is_same):
    templates = [Template.from_drawing(sample_drawing(drawing)) for drawing in templates]
    match = taught_subject.match_drawings(sample_drawing(sketch), templates, count=2)[0]
    return label_registration(match.registration, sketch, remainder, is_same, match.is_mirrored)


def collect_rows(name, directory):
    """Return the (features, label) of each training example of a source, and their weights."""
    if name in ("reference", "taught_subject"):
        label_case = label_reference if name == "reference" else label_taught_subject
        rows = [label_case(*case) for case in generate_pose_cases(directory)]
        return rows, np.ones(len(rows))
    label_case = label_repetition if name == "repetition" else label_symmetry
    weighted_cases = [
        (generate_simulated_cases(name), SIMULATED_WEIGHTS[name]),
        (generate_design_cases(), 1),
        (generate_real_cases(directory), 1),
        (generate_rough_cases(directory), 1),
    ]
    rows = []
    weights = []
    for cases, weight in weighted_cases:
        new_rows = [row for case in cases for row in label_case(*case)]
        rows += new_rows
        weights += [weight] * len(new_rows)
    return rows, np.array(weights)


def fit_weights(rows, row_weights):
    features, labels = map(np.array, zip(*rows, strict=True))
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=1000)
    return model.fit(features, labels, row_weights).coef_[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path, help="a directory of Quick, Draw! files")
    parser.add_argument("--sources", nargs="+", choices=SOURCE_MODULES, default=SOURCE_MODULES)
    arguments = parser.parse_args()
    for name in arguments.sources:
        print(name, fit_weights(*collect_rows(name, arguments.sketches)).round(2).tolist())


if __name__ == "__main__":
    main()
