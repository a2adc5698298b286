"""A simulated hand and brush, filmed from beneath the paper. Lengths are in millimeters.

The brush's response to depth is the one that Wang et al. measured ("Robot Calligraphy using
Pseudospectral Optimal Control in Conjunction with a Novel Dynamic Brush Model", IROS 2020). The
hand's pressure is this project's own design.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..numeric.interpolation import apply_smoothstep, wrap_angles
from ..numeric.types import FloatArray

BASIC_SHAPES = ("straight", "right bend", "left bend", "wave", "corner")
BASIC_SHAPE_LENGTH = 10.65  # In widths. 80 such strokes give about the paper's 1,314 windows.
STEP_LENGTH = 0.25
STEPS_PER_FRAME = 8
PIXELS_PER_MM = 6
EDGE_NOISE = 0.25  # Pixels, for stray hairs.
CAMERA_NOISE = 0.03

# Polynomials in the brush's depth, highest power first, from Wang et al.
BREADTH_POLYNOMIAL = (1.1903, -0.320)
DRAG_POLYNOMIAL = (0.6645, 1.032)
OFFSET_POLYNOMIAL = (-0.03356, 0.7308, -0.211)
HEEL_FRACTION = 0.6  # The round heel's length, relative to the breadth.
MIN_DEPTH = 0.7

# Curvatures, in radians per width:
FAST_BEND_CURVATURE = 0.2
CORNER_CURVATURE_RANGE = (0.3, 0.9)
# Lengths, in widths:
CURVATURE_RADIUS = 0.6
PRESS_RADIUS = 1.0
EXIT_CURVE_LENGTH = 5.0  # The stretch before the end whose curvature makes the exit a sweep.
STOP_LENGTH = 3.0


@dataclass(frozen=True)
class Grip:
    """How the brush is held.

    Attributes:
        relative_angle: From the direction of travel to the footprint at rest, in radians.
        depth: How far the brush is pressed down.
        elongation: The factor by which a leaning handle lengthens the footprint.
    """

    relative_angle: float = 0.0
    depth: float = 6.0
    elongation: float = 1.0


@dataclass(frozen=True)
class Hand:
    """How the depth varies along a stroke, as fractions of the grip's depth.

    The defaults draw the paper's samples, which have no entry or exit.

    Attributes:
        corner_press: Added around a corner, where the hand slows down. The peak is about half.
        bend_lift: Subtracted in a gentle bend, which the hand takes at speed.
        tremor: The standard deviation of slow noise.
        entry_depth: On landing.
        stop_depth: At the end of a stroke that ends straight.
        sweep_depth: At the end of a stroke that ends in a curve or a hook.
        entry_length: The length of the landing, in widths.
        sweep_length: The length over which a sweep lifts, in widths.
    """

    corner_press: float = 0.2
    bend_lift: float = 0.2
    tremor: float = 0.05
    entry_depth: float = 1.0
    stop_depth: float = 1.0
    sweep_depth: float = 1.0
    entry_length: float = 2.0
    sweep_length: float = 6.0


UPRIGHT = Grip()
SIDE = Grip(relative_angle=0.85, depth=5.5, elongation=1.15)
PAPER_HAND = Hand()


@dataclass(frozen=True)
class SimulatedStroke:
    """The true footprints, shape (frame_count, 5): center x and y, length, breadth and angle."""

    footprints: FloatArray
    seed: int

    def render_frames(self) -> Iterator[tuple[FloatArray, complex]]:
        """Yield each frame in the form that `measure_footprints` takes."""
        rng = np.random.default_rng(self.seed)
        for footprint in self.footprints:
            x, y, length, breadth = footprint[:4] * PIXELS_PER_MM
            radius = int(max(length, breadth) * 0.6) + 4
            origin = complex(round(x) - radius, round(y) - radius)
            rows, columns = np.mgrid[: 2 * radius + 1, : 2 * radius + 1]
            local = (columns + 1j * rows + origin - complex(x, y)) * np.exp(-1j * footprint[4])
            half_breadths = compute_teardrop_half_breadth(local.real / length) * breadth
            inside = half_breadths - np.abs(local.imag)
            inside = np.minimum(inside, length / 2 - np.abs(local.real))
            inside += rng.normal(0, EDGE_NOISE, inside.shape)
            yield (inside + 0.5).clip(0, 1) + rng.normal(0, CAMERA_NOISE, inside.shape), origin


def compute_teardrop_half_breadth(x: FloatArray) -> FloatArray:
    """Return the half breadth of a footprint of size 1, with its tip at -0.5 and heel at 0.5."""
    fractions = (x + 0.5).clip(0, 1)
    return fractions**0.9 * np.sqrt(1 - fractions) * 1.245


def simulate_stroke(
    shapes: Sequence[str],
    grip: Grip,
    rng: np.random.Generator,
    hand: Hand = PAPER_HAND,
    lengths: Sequence[float] | None = None,
) -> SimulatedStroke:
    """Draw one stroke.

    Args:
        shapes: Its consecutive parts, from BASIC_SHAPES.
        grip: How the brush is held.
        rng: The source of all variation.
        hand: How the depth varies.
        lengths: Of each part in widths, by default BASIC_SHAPE_LENGTH.
    """
    length, breadth = _compute_footprint_sizes(np.array(grip.depth), grip)
    width = np.hypot(length * np.sin(grip.relative_angle), breadth * np.cos(grip.relative_angle))
    steps_per_width = width / STEP_LENGTH
    parts = zip(shapes, lengths or [BASIC_SHAPE_LENGTH] * len(shapes), strict=True)
    turns = np.concatenate(
        [_generate_turns(shape, size, steps_per_width, rng) for shape, size in parts]
    )

    def generate_noise(correlation_length: float) -> FloatArray:
        noise = rng.normal(size=len(turns))
        noise = gaussian_filter1d(noise, correlation_length * steps_per_width, mode="wrap")
        return noise / np.sqrt(np.mean(noise**2))

    headings = rng.uniform(-np.pi, np.pi) + np.cumsum(turns) + 0.015 * generate_noise(1)
    handle_points = np.cumsum(STEP_LENGTH * np.exp(1j * headings))
    pressures = _compute_pressures(turns, steps_per_width, hand)
    pressures *= 1 + hand.tremor * generate_noise(1.5)
    depths = np.maximum(grip.depth * rng.uniform(0.92, 1.08) * pressures, MIN_DEPTH)
    footprint_lengths, breadths = _compute_footprint_sizes(depths, grip)

    # The footprint swings after the handle like a trailer.
    targets = headings + grip.relative_angle + rng.normal(0, 0.05) + 0.03 * generate_noise(2)
    rates = STEP_LENGTH / np.polyval(DRAG_POLYNOMIAL, depths)
    angles = targets.copy()
    for step in range(1, len(angles)):
        error = np.clip(wrap_angles(targets[step] - angles[step - 1]), -1, 1)
        angles[step] = angles[step - 1] + error * rates[step]
    lags = (np.polyval(OFFSET_POLYNOMIAL, depths) + (footprint_lengths - breadths) / 2) / 2
    centers = handle_points - np.exp(1j * angles) * lags
    footprints = np.column_stack([centers.real, centers.imag, footprint_lengths, breadths, angles])
    frame_steps = np.linspace(0, len(turns) - 1, len(turns) // STEPS_PER_FRAME + 1).astype(int)
    return SimulatedStroke(footprints[frame_steps], int(rng.integers(2**32)))


def _compute_footprint_sizes(depths: FloatArray, grip: Grip) -> tuple[FloatArray, FloatArray]:
    """Return the length and breadth of a round heel with the tip that drags behind it."""
    breadths = np.polyval(BREADTH_POLYNOMIAL, depths)
    lengths = np.polyval(DRAG_POLYNOMIAL, depths) + HEEL_FRACTION * breadths
    return lengths * grip.elongation, breadths


def _compute_pressures(turns: FloatArray, steps_per_width: float, hand: Hand) -> FloatArray:
    """Return the depth at each step as a fraction of the grip's depth."""
    radius = CURVATURE_RADIUS * steps_per_width
    curvatures = np.abs(gaussian_filter1d(turns, radius)) * steps_per_width
    lowest, highest = CORNER_CURVATURE_RANGE
    corners = apply_smoothstep((curvatures - lowest) / (highest - lowest))
    is_near_corner = np.minimum(4 * gaussian_filter1d(corners, 2 * radius), 1)
    bends = curvatures**2 / (curvatures**2 + FAST_BEND_CURVATURE**2) * (1 - is_near_corner)
    pressures = 1 + hand.corner_press * gaussian_filter1d(corners, PRESS_RADIUS * steps_per_width)
    pressures -= hand.bend_lift * gaussian_filter1d(bends, radius / 2)

    arc_lengths = np.arange(len(turns)) / steps_per_width
    remaining_lengths = arc_lengths[::-1]
    stroke_length = arc_lengths[-1]
    entry_fractions = np.minimum(arc_lengths / min(hand.entry_length, stroke_length / 3), 1)
    pressures *= 1 - (1 - hand.entry_depth) * (1 - entry_fractions) ** 2

    # A stroke that ends straight stops, and one that curves sweeps. A hook lifts after its corner.
    sweep_weight = np.tanh(2 * np.abs(turns[remaining_lengths < EXIT_CURVE_LENGTH]).sum())
    exit_depth = np.interp(sweep_weight, [0, 1], [hand.stop_depth, hand.sweep_depth])
    exit_length = np.interp(sweep_weight, [0, 1], [STOP_LENGTH, hand.sweep_length])
    corner_distance = remaining_lengths[corners > 0.5].min(initial=np.inf)
    exit_length = min(exit_length, 2 * stroke_length / 3, corner_distance + CURVATURE_RADIUS)
    exit_fractions = np.minimum(remaining_lengths / exit_length, 1)
    return pressures * (exit_depth + (1 - exit_depth) * np.sin(exit_fractions * np.pi / 2))


def _generate_turns(
    shape: str, length: float, steps_per_width: float, rng: np.random.Generator
) -> FloatArray:
    """Return the change of heading at each step of a shape that is about `length` widths long."""
    fractions = np.linspace(0, 1, int(length * steps_per_width * rng.uniform(0.9, 1.1)))
    sign = rng.choice([-1, 1])
    middle = rng.uniform(0.4, 0.6)
    if shape == "straight":
        return np.zeros_like(fractions)
    if shape == "wave":
        phases = 2 * np.pi * rng.uniform(1, 1.5) * fractions
        return np.gradient(sign * rng.uniform(0.4, 0.8) * np.cos(phases))
    if shape == "corner":
        deviation = 0.13 / length
        angle = sign * rng.uniform(1.1, 2.3)
    else:
        deviation = 0.25
        angle = rng.uniform(0.8, 2.4) * (1 if shape == "left bend" else -1)
    weights = np.exp(-0.5 * ((fractions - middle) / deviation) ** 2)
    return angle * weights / weights.sum()
