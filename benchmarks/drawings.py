"""Synthetic drawings for the benchmarks. Each is a list of (point_count, 2) strokes, in meters."""

import numpy as np


def to_strokes(complex_strokes):
    return list(np.stack([complex_strokes.real, complex_strokes.imag], axis=2))


def create_sine_waves(count=1000, point_count=100, seed=0):
    """Return waves 1 m long, 1 to 6 cm in amplitude, with 0.6 to 2.5 periods."""
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 1, point_count)
    waves = []
    for index in range(count):
        phase = 2 * np.pi * (rng.uniform(0.6, 2.5) * t + rng.random())
        wave = np.column_stack([t, rng.uniform(0.01, 0.06) * np.sin(phase)])
        row, column = divmod(index, 10)
        waves.append(wave + np.array([column * 1.1, row * 0.1]))
    return waves


def create_short_strokes(count, seed=0):
    """Return arcs of 8 points, 3 to 12 cm long."""
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 1, 8)
    starts = rng.uniform(0, count**0.5 / 10, (count, 2)) @ [1, 1j]
    chords = rng.uniform(0.03, 0.12, count) * np.exp(2j * np.pi * rng.random(count))
    return to_strokes(starts[:, None] + chords[:, None] * (t + 0.2j * np.sin(np.pi * t)))


def create_scribbles(count, seed=0):
    """Return sparse polylines with bends and corners, about 0.5 m long."""
    rng = np.random.default_rng(seed)
    shape = (count, 12)
    bends = rng.normal(0, 0.25, shape)
    corners = rng.normal(0, 1.5, shape) * (rng.random(shape) < 0.15)
    tangent_angles = np.cumsum(bends + corners, axis=1) + rng.uniform(0, 7, (count, 1))
    starts = rng.uniform(0, count**0.5 / 4, (count, 2)) @ [1, 1j]
    return to_strokes(starts[:, None] + np.cumsum(0.045 * np.exp(1j * tangent_angles), axis=1))


def create_blobs(count, seed=0):
    """Return closed outlines of 60 points with a few lobes, about 0.3 m across."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    phases = rng.integers(2, 6, (count, 1)) * angles + rng.uniform(0, 7, (count, 1))
    radii = rng.uniform(0.1, 0.2, (count, 1)) * (1 + 0.3 * np.sin(phases))
    centers = rng.uniform(0, count**0.5 / 3, (count, 2)) @ [1, 1j]
    return to_strokes(centers[:, None] + radii * np.exp(1j * angles))


def create_spiral(point_count):
    """Return one wavy spiral with a point every 5 mm."""
    arc_lengths = np.arange(point_count) * 0.005
    angles = np.sqrt(arc_lengths * 100 + 40)
    radii = 0.02 * angles + 0.015 * np.sin(arc_lengths * 17)
    return to_strokes(radii[None] * np.exp(1j * angles))
