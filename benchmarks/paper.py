"""The ink paper's experiment, on the simulated brush: python benchmarks/paper.py DIRECTORY [SEEDS]

Prints its figures, and writes models.png and reduction.png to DIRECTORY. The orientation
difference at 400 models is repeated for SEEDS seeds, by default 3.
"""

import sys
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Polygon
from threadpoolctl import threadpool_limits

from brush_core.ink.footprint_prediction import FootprintPredictor
from brush_core.learning import hmm_training
from brush_core.learning.brush_simulation import (
    BASIC_SHAPES,
    SIDE,
    UPRIGHT,
    compute_teardrop_half_breadth,
    simulate_stroke,
)
from brush_core.learning.footprint_measurement import measure_footprints
from brush_core.learning.training_samples import TrainingSamples
from brush_core.numeric.interpolation import wrap_angles
from timing import measure_seconds

MODEL_COUNTS = (1, 25, 50, 100, 200, 300, 400, 600, 800, 1000, 1200)
OBSERVED_GROUPS = ("turn",)
TURN_DEVIATION = 0.07  # The floor for the only observed feature, in radians.
HARD_SELECTION_TEMPERATURE = 1e-6  # The most likely model gets all the weight, as in the paper.
TRAINING_SHAPES = [[shape] for shape in BASIC_SHAPES for _ in range(8)]
EVALUATION_SHAPES = [
    *([shape] for shape in BASIC_SHAPES for _ in range(6)),
    *product(BASIC_SHAPES, repeat=2),
]
PLOTTED_STROKES = (8, 20, 26, 43)
RECTANGLE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


class Experiment:
    """The models of both grips, and the true footprints of other strokes."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        training, evaluation = (
            [
                simulate_stroke(shapes, grip, rng)
                for grip in (UPRIGHT, SIDE)
                for shapes in shape_lists
            ]
            for shape_lists in (TRAINING_SHAPES, EVALUATION_SHAPES)
        )
        samples = TrainingSamples.from_measurements(
            [measure_footprints(stroke.render_frames()).footprints for stroke in training]
        )
        windows = hmm_training.extract_training_windows(samples, OBSERVED_GROUPS).astype(float)
        min_deviations = np.array([*hmm_training.FOOTPRINT_SCALES, TURN_DEVIATION])
        self.models = hmm_training.fit_window_models(windows, min_deviations)
        self.log_similarities = hmm_training.compute_log_similarities(self.models, windows)
        self.truth = TrainingSamples.from_measurements([stroke.footprints for stroke in evaluation])
        self.all_indices = np.arange(len(self.models))
        self.full_prediction = self.predict_footprints(self.all_indices)

    def reduce_models(self, count):
        return hmm_training.select_medoids(self.log_similarities, count)

    def predict_footprints(self, model_indices, temperature=HARD_SELECTION_TEMPERATURE):
        """Predict with the forward algorithm on every one of these models."""
        models = self.models.select_models(model_indices)
        predictor = FootprintPredictor.from_models(models, OBSERVED_GROUPS)
        return predictor.predict_footprints(self.truth.line, len(models), temperature)

    def transform_contours(self, footprints, contour):
        """Transform a contour of size 1 by each footprint: (sample_count, point_count)."""
        centerline = self.truth.line.centerline
        local = np.outer(footprints.lengths, contour.real)
        local = local + 1j * np.outer(footprints.breadths, contour.imag)
        rotations = np.exp(1j * (footprints.relative_angles + centerline.tangent_angles))
        return centerline.points[:, None] + local * rotations[:, None]

    def compute_differences(self, footprints, reference):
        """Return the mean summed corner distance in widths, and angle difference in degrees."""
        corners, reference_corners = (
            self.transform_contours(each, RECTANGLE) for each in (footprints, reference)
        )
        angles = wrap_angles(footprints.relative_angles - reference.relative_angles)
        distances = np.abs(corners - reference_corners).sum(axis=1)
        return distances.mean(), np.degrees(np.abs(angles)).mean()

    def print_orientations(self, seed):
        """Print the difference at 400 models, using the best model and the posterior mean."""
        cells = []
        for temperature in (HARD_SELECTION_TEMPERATURE, 1):
            reduced = self.predict_footprints(self.reduce_models(400), temperature)
            full = self.predict_footprints(self.all_indices, temperature)
            cells.append(f"{self.compute_differences(reduced, full)[1]:.1f}°")
        print(f"Seed {seed}, 400 models: best model {cells[0]}, posterior mean {cells[1]}")

    def print_row(self, label, footprints):
        cells = [
            "{:.2f} | {:.1f}°".format(*self.compute_differences(footprints, reference))
            for reference in (self.full_prediction, self.truth.footprints)
        ]
        print(f"| {label} | {' | '.join(cells)} |")


def plot_differences(differences, path):
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    labels = ("Corner distance, in widths", "Orientation difference, in degrees")
    for axis, values, label in zip(axes, np.transpose(differences), labels, strict=True):
        axis.plot(MODEL_COUNTS, values, "ko-")
        axis.set(xlabel="Models", ylabel=label, ylim=0)
    axes[1].axhline(10, color="firebrick", linestyle=":")
    figure.savefig(path, dpi=90)


def plot_strokes(experiment, predictions, path):
    centerline = experiment.truth.line.centerline
    x = np.linspace(-0.5, 0.5, 16)
    upper_half = x + 1j * compute_teardrop_half_breadth(x)
    teardrop = np.concatenate([upper_half, upper_half[::-1].conj()])
    figure, axes = plt.subplots(len(predictions), figsize=(9, 5), layout="constrained")
    for axis, (title, footprints) in zip(axes, predictions.items(), strict=True):
        contours = np.split(
            experiment.transform_contours(footprints, teardrop), centerline.offsets[1:]
        )
        for column, stroke in enumerate(PLOTTED_STROKES):
            chord = centerline.points[centerline.last_indices[stroke]]
            for contour in contours[stroke] * abs(chord) / chord + 13.5 * column:
                points = np.column_stack([contour.real, contour.imag])
                axis.add_patch(Polygon(points, color="k", alpha=0.3, linewidth=0))
        axis.set(title=title, aspect="equal")
        axis.autoscale()
        axis.axis("off")
    figure.savefig(path, dpi=110, bbox_inches="tight")


def main(output_directory, seed_count=3):
    experiment = Experiment(0)
    full = experiment.full_prediction
    medoids = {count: experiment.reduce_models(count) for count in MODEL_COUNTS}
    reduced = {count: experiment.predict_footprints(medoids[count]) for count in MODEL_COUNTS}
    print("| models | corners | orientation | corners, from the truth | orientation, from it |")
    experiment.print_row(len(experiment.models), full)
    for count in (400, 200, 1):
        experiment.print_row(count, reduced[count])
    for seed in range(5):
        indices = np.random.default_rng(seed).permutation(experiment.all_indices)[:400]
        experiment.print_row("400 at random", experiment.predict_footprints(indices))
    full_seconds = measure_seconds(lambda: experiment.predict_footprints(experiment.all_indices), 1)
    reduced_seconds = measure_seconds(lambda: experiment.predict_footprints(medoids[400]), 1)
    print(f"With 400 models, prediction is {full_seconds / reduced_seconds:.1f} times as fast")

    differences = [experiment.compute_differences(reduced[count], full) for count in MODEL_COUNTS]
    plot_differences(differences, Path(output_directory, "models.png"))
    predictions = {f"{len(experiment.models):,} models": full, "400 models": reduced[400]}
    plot_strokes(experiment, predictions, Path(output_directory, "reduction.png"))

    experiment.print_orientations(0)
    for seed in range(1, int(seed_count)):
        Experiment(seed).print_orientations(seed)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
