"""Synthetic drawings with a hand's variation: the paper's candy, flower and butterfly.

No drawings of a wrapped candy are published, so the built-in one is learned from these. Points are
complex numbers, x + iy, until `_apply_hand_variation`, and angles are in turns.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..geometry.polyline import Drawing, compute_diagonal, from_complex, resample_polyline
from ..numeric.types import ComplexArray

ARC_POINT_COUNT = 40
CANDY_DRAWING_COUNT = 400
# The relative length of a wrapper's end, from top to bottom: straight, zigzag and rounded.
WRAPPER_PROFILES = ((1, 1), (1, 0.75, 1.05, 0.75, 1), (0.9, 1.04, 1.1, 1.04, 0.9))
PETAL_COUNT = 5

TILT_NOISE = 0.06  # In radians.
SKEW_NOISE = 0.05
WAVE_COUNT = 4
WAVE_FREQUENCY = 5  # In radians per diagonal.
# In diagonals:
WAVE_AMPLITUDE = 0.008
TREMOR_AMPLITUDE = 0.002
STROKE_OFFSET_NOISE = 0.003
SAMPLES_PER_DIAGONAL = 200
TREMOR_SAMPLES_PER_RADIAN = 9


def drawings_of(figure: Callable[[Generator], Drawing], count: int, seed: int) -> list[Drawing]:
    """Return `count` drawings from a function of this module, such as `plain_candy`."""
    rng = np.random.default_rng(seed)
    return [figure(rng) for _ in range(count)]


def create_candy_dataset() -> list[Drawing]:
    """Return the drawings that stand in for a dataset file of the subject "candy"."""
    return drawings_of(create_varied_candy, CANDY_DRAWING_COUNT, seed=0)


def plain_candy(rng: Generator) -> Drawing:
    """Return an oval body and two flared ends, always in the same stroke order."""
    half_width = rng.uniform(0.9, 1.15)
    half_height = rng.uniform(0.6, 0.8)
    strokes = [_create_candy_body(half_width, half_height, rng.normal(0.25, 0.03), rng)]
    strokes += [_create_wrapper(half_width, side, WRAPPER_PROFILES[0], rng) for side in (-1, 1)]
    return _apply_hand_variation(strokes, rng)


def create_varied_candy(rng: Generator) -> Drawing:
    """Return a candy with a random body, wrapper, number of stripes and stroke order."""
    body_index, profile_index, stripe_count, is_left_first = rng.integers([4, 3, 4, 2])
    is_box = body_index == 3
    half_width = rng.uniform(0.9, 1.15) * rng.uniform(0.7, 1.35)
    half_height = rng.uniform(0.6, 0.8)
    if is_box:
        square = np.array([-1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        strokes = [square.real * half_width + 1j * square.imag * half_height]
    else:
        strokes = [_create_candy_body(half_width, half_height, rng.normal(0.25, 0.15), rng)]
    for side in (-1, 1) if is_left_first else (1, -1):
        strokes.append(_create_wrapper(half_width, side, WRAPPER_PROFILES[profile_index], rng))
    for index in range(stripe_count):
        position = (index - (stripe_count - 1) / 2) * 1.5 / stripe_count
        xs = np.clip(position + np.array([0.18, -0.18]), -0.9, 0.9)
        heights = np.ones(2) if is_box else np.sqrt(1 - xs**2)
        strokes.append(half_width * xs + 1j * half_height * heights * [1, -1])
    return _apply_hand_variation(strokes, rng, tilt_noise=0.22)


def create_flower(rng: Generator) -> Drawing:
    """Return a center, five pointed petals in one stroke, a stem and a leaf."""
    radius = rng.uniform(0.3, 0.4)
    joints = 0.75 + np.arange(PETAL_COUNT + 1) / PETAL_COUNT
    joints[:-1] += rng.normal(0, 0.012, PETAL_COUNT)
    t = np.linspace(0, 1, 20)
    petals = []
    for index in range(PETAL_COUNT):
        distances = radius + rng.uniform(0.6, 0.85) * np.sin(np.pi * t) ** 0.6
        angles = joints[index] + (joints[index + 1] - joints[index]) * t
        petals.append(distances * np.exp(2j * np.pi * angles))
    stem = -1j * (radius + rng.uniform(1.9, 2.3) * t) + rng.normal(0, 0.15) * t**2
    leaf_edge = t + 0.22j * np.sin(np.pi * t)
    leaf = np.append(leaf_edge, leaf_edge[::-1].conj()) * np.exp(1j * rng.normal(0.6, 0.12))
    center = _create_arc(0, (radius, radius), 0.25, 1.26)
    return _apply_hand_variation([center, np.concatenate(petals), stem, stem[15] + leaf], rng)


def create_butterfly(rng: Generator) -> Drawing:
    """Return a body, a two-lobed wing on each side, and two antennae."""
    half_length = rng.uniform(0.85, 1.05)
    strokes = [_create_arc(0, (0.14, half_length), 0.25, 1.26)]
    for side in (-1, 1):
        upper_size = rng.uniform(0.65, 0.8)
        lower_size = rng.uniform(0.45, 0.58)
        upper = _create_arc(0.14 + 0.88 * upper_size + 0.55j, (upper_size, 0.5), 0.44, -0.38, 0.06)
        lower = _create_arc(0.14 + 0.88 * lower_size - 0.5j, (lower_size, 0.42), 0.36, -0.42, -0.06)
        strokes.append(_mirror_to_side(np.concatenate([upper, [0.16], lower]), side))
    for side in (-1, 1):
        antenna = np.array([0, 0.1 + 0.3j, 0.35 + 0.55j]) * rng.uniform(0.85, 1.2)
        strokes.append(_mirror_to_side(antenna + 1j * half_length, side))
    return _apply_hand_variation(strokes, rng)


def _create_arc(
    center: complex, radii: tuple[float, float], start: float, stop: float, rotation: float = 0
) -> ComplexArray:
    angles = 2 * np.pi * np.linspace(start, stop, ARC_POINT_COUNT)
    points = radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)
    return center + points * np.exp(2j * np.pi * rotation)


def _create_candy_body(
    half_width: float, half_height: float, start: float, rng: Generator
) -> ComplexArray:
    return _create_arc(0, (half_width, half_height), start, start + rng.normal(1.01, 0.015))


def _create_wrapper(
    body_half_width: float, side: int, profile: tuple[float, ...], rng: Generator
) -> ComplexArray:
    length = rng.uniform(0.7, 0.95)
    half_height = rng.uniform(0.5, 0.75)
    edge = length * np.array(profile) + 1j * half_height * np.linspace(1, -1, len(profile))
    return _mirror_to_side(body_half_width + np.array([0.07j, *edge, -0.07j]), side)


def _mirror_to_side(points: ComplexArray, side: int) -> ComplexArray:
    return side * points.real + 1j * points.imag


def _apply_hand_variation(
    strokes: list[ComplexArray], rng: Generator, tilt_noise: float = TILT_NOISE
) -> Drawing:
    """Return (point_count, 2) strokes with tremor, offsets, a smooth warp and a random skew."""
    drawing = [from_complex(stroke) for stroke in strokes]
    diagonal = compute_diagonal(drawing)
    tilt = rng.normal(0, tilt_noise)
    transform = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    transform += rng.normal(0, SKEW_NOISE, (2, 2))
    frequencies = rng.normal(0, WAVE_FREQUENCY / diagonal, (2, WAVE_COUNT))
    phases = rng.uniform(0, 2 * np.pi, WAVE_COUNT)
    amplitudes = rng.normal(0, WAVE_AMPLITUDE * diagonal, (WAVE_COUNT, 2))
    varied = []
    for stroke in drawing:
        points = resample_polyline(stroke, diagonal / SAMPLES_PER_DIAGONAL)
        warp = np.sin(points @ frequencies + phases) @ amplitudes
        tremor_phases = np.arange(len(points))[:, None] / TREMOR_SAMPLES_PER_RADIAN
        tremor = TREMOR_AMPLITUDE * diagonal * np.sin(tremor_phases + rng.uniform(0, 7, 2))
        offset = rng.normal(0, STROKE_OFFSET_NOISE * diagonal, 2)
        varied.append((points + warp + tremor + offset) @ transform)
    return varied
