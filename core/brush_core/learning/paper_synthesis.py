"""Rebuild the built-in papers' tiles: python -m brush_core.learning.paper_synthesis"""

import io

import numpy as np
from PIL import Image

from ..ink.paper_texture import (
    LAID_WAVE_VECTOR,
    PAPERS,
    TEXTURE_DEVIATIONS,
    TILE_SIDE,
    Paper,
    get_tile_path,
)
from ..numeric.noise import generate_noise, standardize_values
from ..numeric.types import FloatArray

JPEG_QUALITY = 80  # The tile is packed into every painted file, and a PNG is five times the size.


def synthesize_paper(paper: Paper) -> bytes:
    """Return the JPEG that `read_paper_tile` describes, the same on every call."""
    rng = np.random.default_rng(0)
    frequencies = np.hypot(np.fft.fftfreq(TILE_SIDE)[:, None], np.fft.rfftfreq(TILE_SIDE))
    fibers = _draw_fibers(paper, frequencies, rng)

    scaled_frequencies = frequencies * paper.tooth_size
    tooth = generate_noise(np.exp(-2 * scaled_frequencies**2) / (0.15 + scaled_frequencies), rng)
    fractal = generate_noise((frequencies**2 + (7 / TILE_SIDE) ** 2) ** -1.6, rng)
    rows, columns = np.indices(tooth.shape) * (2 * np.pi / TILE_SIDE)
    laid_phases = LAID_WAVE_VECTOR[0] * columns - LAID_WAVE_VECTOR[1] * rows + 0.35 * fractal
    tooth += paper.fiber_relief * fibers + paper.laid_lines * np.sin(laid_phases)

    channels = np.dstack([standardize_values(tooth), fibers, fractal]) / TEXTURE_DEVIATIONS + 0.5
    file = io.BytesIO()
    image = Image.fromarray(np.rint(channels.clip(0, 1) * 255).astype(np.uint8))
    image.save(file, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    return file.getvalue()


def _draw_fibers(paper: Paper, frequencies: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Accumulate random walks with a persistent direction, wrapped around the tile."""
    step_length = 0.5
    step_count = round(2 * paper.fiber_length / step_length)
    shape = (paper.fiber_count, step_count)
    per_fiber = (paper.fiber_count, 1)
    turning_angles = rng.normal(0, 0.03, shape) + rng.normal(0, 0.006, per_fiber)
    angles = np.cumsum(turning_angles, axis=1) + rng.uniform(0, 2 * np.pi, per_fiber)
    starts = rng.uniform(0, TILE_SIDE, (2, *per_fiber))
    steps = step_length * np.array([np.sin(angles), np.cos(angles)])
    rows, columns = np.floor(starts + np.cumsum(steps, axis=2)).astype(np.intp) % TILE_SIDE

    # Each fiber has its own length and thickness, and tapers to both ends.
    fractions = np.linspace(-1, 1, step_count) / rng.uniform(0.2, 1, per_fiber)
    weights = (1 - fractions**2).clip(0) * rng.lognormal(0, 0.5, per_fiber)
    density = np.bincount((rows * TILE_SIDE + columns).ravel(), weights.ravel(), TILE_SIDE**2)
    spectrum = np.fft.rfft2(density.reshape(TILE_SIDE, TILE_SIDE))
    return standardize_values(np.fft.irfft2(spectrum * np.exp(-7 * frequencies**2)))


if __name__ == "__main__":
    for kind, paper in PAPERS.items():
        get_tile_path(kind).write_bytes(synthesize_paper(paper))
