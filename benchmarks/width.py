"""The width error on a font left out of training: python benchmarks/width.py KOUZAN_DIRECTORY"""

import sys
from pathlib import Path

import numpy as np

import brush_core
from ablation import replace_hmms_by_mean
from brush_core.geometry.polyline import compute_arc_lengths
from brush_core.learning import stroke_datasets
from brush_core.learning.presets import train_calligraphy_brush

FRACTIONS = np.linspace(0, 1, 40)
TAPER = np.interp(FRACTIONS, [0, 0.1, 0.9, 1], [0.1, 1, 1, 0.1])


def compute_profile(points, widths):
    """Return the widths at FRACTIONS of the polyline's length, scaled to a mean of 1."""
    arc_lengths = compute_arc_lengths(points)
    profile = np.interp(FRACTIONS * arc_lengths[-1], arc_lengths, widths)
    return profile / profile.mean()


def compute_true_profiles(strokes):
    return np.array([compute_profile(rows[:, :2], rows[:, 2]) for rows in strokes])


def scale_to_unit_width(strokes):
    return [rows[:, :2] / (2 * rows[:, 2].mean()) for rows in strokes]


def predict_profiles(brush, strokes):
    profiles = []
    for footprints in brush_core.footprints(scale_to_unit_width(strokes), brush, width=1):
        x, y, lengths, breadths, angles = footprints.T
        relative_angles = angles - np.arctan2(np.gradient(y), np.gradient(x))
        widths = np.hypot(lengths * np.sin(relative_angles), breadths * np.cos(relative_angles))
        profiles.append(compute_profile(footprints[:, :2], widths))
    return profiles


def read_centerlines(directory):
    """Return each font's strokes without its dots, as rows of x, y and half width with y up."""
    return {
        font: [
            rows * [1, -1, 1]
            for name, rows in centerlines.items()
            if not name.startswith(stroke_datasets.KOUZAN_DOT_DIRECTORY)
        ]
        for font, centerlines in stroke_datasets.read_kouzan_centerlines(directory).items()
    }


def join_other_fonts(fonts, test_font):
    return [stroke for font, strokes in fonts.items() if font != test_font for stroke in strokes]


def measure_errors(outlines, centerlines, test_font):
    brush = train_calligraphy_brush(join_other_fonts(outlines, test_font))
    training = join_other_fonts(centerlines, test_font)
    constant = replace_hmms_by_mean(brush, scale_to_unit_width(training), np.ones(len(training)))
    test = centerlines[test_font]
    predictions = {
        "taper": TAPER / TAPER.mean(),
        "fixed profile": np.median(compute_true_profiles(training), axis=0),
        "`calligraphy`, HMMs replaced by their mean": predict_profiles(constant, test),
        "`calligraphy`": predict_profiles(brush, test),
    }
    expected = compute_true_profiles(test)
    return {name: np.abs(expected - profiles).mean() for name, profiles in predictions.items()}


def main(directory):
    outlines = stroke_datasets.read_kouzan_strokes(Path(directory))
    centerlines = read_centerlines(Path(directory))
    results = [measure_errors(outlines, centerlines, font) for font in centerlines]
    print("| predictor |", " | ".join(centerlines), "| mean | over the taper's |")
    taper_error = np.mean([result["taper"] for result in results])
    for name in results[0]:
        errors = [result[name] for result in results]
        cells = [*errors, np.mean(errors), np.mean(errors) / taper_error]
        print(f"| {name} |", " | ".join(f"{cell:.3f}" for cell in cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
