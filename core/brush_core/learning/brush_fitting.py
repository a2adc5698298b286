"""Train a brush from filmed footprints, from outlines, or from centerlines with radii.

Each source becomes TrainingSamples, and all of them then take the same path.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import loguniform

from ..errors import BrushError
from ..formats.png import encode_png
from ..geometry.stroke_batch import StrokeBatch
from ..ink.brush import Brush, BrushParameters
from ..ink.footprint_modulation import clamp_pressure_spikes, estimate_footprint_counts
from ..ink.footprint_prediction import FOOTPRINT_FEATURE_COUNT, FootprintPredictor
from ..progress import ProgressCallback, ignore_progress
from .footprint_measurement import MeasuredFootprints, create_footprint_grid
from .hmm_training import PredictorConfiguration, train_predictor
from .outline_fitting import OutlinedStroke, fit_footprints
from .training_samples import TrainingSamples

MIN_STROKE_COUNT = 3
MIN_STROKE_LENGTH = 1.2  # In widths. A shorter mark is a dot, which has no direction to learn.
MIN_HEADING_STROKE_COUNT = 60  # With fewer strokes, the effect of the heading is mostly noise.
DISC_EDGE_SLOPE = 25

# Models that ignore the heading, so that rotating a line rotates its ink.
ISOTROPIC = PredictorConfiguration(("turn", "place"), ("tips", "bend", "exit"), 64)
# Models of a hand that treats each direction differently.
DIRECTIONAL = PredictorConfiguration(
    ("turn", "heading", "place"), ("stroke", "tips", "apex", "bend", "exit"), 96
)
# Models that reproduce each of a few strokes. Their bends are too few to learn from.
VARIANTS = PredictorConfiguration(
    ("turn", "place", "variant"), ("tips",), 128, min_windows_per_model=2
)
# Widths added to their footprints for each feature of the "bend" group, as the simulated hand does.
BEND_RESPONSE = (0.0, -0.2, 0.45)

# Data that has few long strokes is augmented with stretched copies.
LONG_STROKE_LENGTH = 25.0  # In widths.
COPY_FRACTION = 0.06  # Of the number of strokes.
MIN_COPY_COUNT = 32
STRETCH_RANGE = (2.0, 8.0)
ROTATED_FRACTION = 0.5  # These copies get any direction, so that every heading has samples.
ROTATION_JITTER = 0.12  # Radians, for the others.


def require_stroke_count(count: int, description: str, advice: str) -> None:
    if count < MIN_STROKE_COUNT:
        raise BrushError(
            f"Found {count} {description}, and need at least {MIN_STROKE_COUNT}. {advice}"
        )


def select_trainable_strokes(strokes: StrokeBatch) -> StrokeBatch:
    """Return the valid strokes that are longer than MIN_STROKE_LENGTH. Radii are half widths."""
    strokes = strokes.select_strokes(
        np.flatnonzero(strokes.get_valid_mask() & (strokes.counts > 1))
    )
    if not len(strokes):
        return strokes
    widths = 2 * strokes.compute_stroke_means(clamp_pressure_spikes(strokes).radii)
    is_trainable = (widths > 0) & (strokes.lengths > MIN_STROKE_LENGTH * widths)
    return strokes.select_strokes(np.flatnonzero(is_trainable))


def train_from_film(
    strokes: list[MeasuredFootprints],
    parameters: BrushParameters,
    bristles: bytes,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> Brush:
    """Train on measured footprints. Their mean image becomes the brush's footprint."""
    samples = TrainingSamples.from_measurements([stroke.footprints for stroke in strokes])
    predictor = _train_with_augmentation(samples, ISOTROPIC, seed, progress)
    image = np.mean([stroke.image for stroke in strokes], axis=0)
    return Brush(predictor, parameters, encode_png(image[::-1]), bristles)


def train_from_outlines(
    strokes: list[OutlinedStroke],
    configuration: PredictorConfiguration,
    parameters: BrushParameters,
    bristles: bytes,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> Brush:
    """Train on elliptical footprints that are fitted to finished strokes."""
    samples = fit_footprints(strokes, lambda fraction: progress(fraction / 2))
    predictor = _train_with_augmentation(
        samples, configuration, seed, lambda fraction: progress((1 + fraction) / 2)
    )
    return Brush(predictor, parameters, _create_disc_image(), bristles)


def train_from_radii(
    strokes: StrokeBatch,
    parameters: BrushParameters,
    bristles: bytes,
    seed: int,
    progress: ProgressCallback = ignore_progress,
    keep_variants: bool = False,
) -> Brush:
    """Train on circular footprints.

    Args:
        strokes: 2D strokes of positive width, whose radii are half widths.
        parameters: The properties of the ink.
        bristles: The bristle texture, as a PNG file.
        seed: For the choice of training windows and the augmentation.
        progress: Receives the completed fraction.
        keep_variants: Whether the brush's variant k reproduces stroke k. Otherwise the brush
            has one variant, which averages all strokes.

    Raises:
        BrushError: The strokes need more footprints than one painting may have.
    """
    strokes = clamp_pressure_spikes(strokes)
    median_radius = float(np.median(strokes.compute_stroke_means(strokes.radii)))
    pressure_strokes = strokes.replace_radii(strokes.radii / median_radius)
    estimate_footprint_counts(pressure_strokes, 2 * median_radius)  # Raises past the limit.
    if keep_variants:
        configuration = VARIANTS
    elif len(strokes) >= MIN_HEADING_STROKE_COUNT:
        configuration = DIRECTIONAL
    else:
        configuration = ISOTROPIC
    samples = TrainingSamples.from_radii(strokes)
    predictor = _train_with_augmentation(samples, configuration, seed, progress)
    if not keep_variants:
        return Brush(predictor, parameters, _create_disc_image(), bristles)
    predictor = _add_bend_response(predictor)
    return Brush(predictor, parameters, _create_disc_image(), bristles, variant_count=len(strokes))


def _train_with_augmentation(
    samples: TrainingSamples,
    configuration: PredictorConfiguration,
    seed: int,
    progress: ProgressCallback,
) -> FootprintPredictor:
    rng = np.random.default_rng(seed)
    if np.percentile(samples.line.centerline.lengths, 90) > LONG_STROKE_LENGTH:
        return train_predictor([samples], configuration, rng, progress)
    copy_count = max(int(COPY_FRACTION * len(samples)), MIN_COPY_COUNT)
    indices = np.resize(rng.permutation(len(samples)), copy_count)
    angles = np.where(
        rng.random(copy_count) < ROTATED_FRACTION,
        rng.uniform(-np.pi, np.pi, copy_count),
        rng.normal(0, ROTATION_JITTER, copy_count),
    )
    factors = loguniform.rvs(*STRETCH_RANGE, size=copy_count, random_state=rng)
    copies = samples.create_stretched_copies(indices, factors, angles)
    return train_predictor([samples, copies], configuration, rng, progress)


def _add_bend_response(predictor: FootprintPredictor) -> FootprintPredictor:
    """Make a predictor that never saw a bend press at corners and lift in gentle bends."""
    assert predictor.feature_ranges is not None
    response = np.zeros((len(predictor.models), len(BEND_RESPONSE), FOOTPRINT_FEATURE_COUNT))
    response[..., :2] = np.array(BEND_RESPONSE)[:, None]  # The length and the breadth.
    ranges = np.repeat([[0], [1]], len(BEND_RESPONSE), axis=1)
    return replace(
        predictor,
        context_groups=(*predictor.context_groups, "bend"),
        coefficients=np.concatenate([predictor.coefficients, response], axis=1),
        feature_ranges=np.concatenate([predictor.feature_ranges, ranges], axis=1),
        footprint_ranges=None,
    )


def _create_disc_image() -> bytes:
    return encode_png((0.5 - np.abs(create_footprint_grid())) * DISC_EDGE_SLOPE + 0.5)
