"""Synthesize a brush's bristle tile by spectral synthesis."""

import numpy as np
from scipy import fft, ndimage
from scipy.special import ndtri
from scipy.stats import rankdata

from ..formats.png import encode_png
from ..ink.brush import BRISTLE_DEVIATIONS, BRISTLE_TILE
from ..numeric.noise import generate_noise
from ..numeric.types import FloatArray
from .exemplar_extraction import Exemplar

TILE_SHAPE = (256, 1024)  # Rows and columns.
TILE_PIXELS_PER_WIDTH = np.divide(TILE_SHAPE, BRISTLE_TILE[::-1])  # Across and along.


def simulate_bristle_texture(
    clump_count: float, hair_fraction: float, rng: np.random.Generator
) -> bytes:
    """Return a PNG tile of streaks.

    Args:
        clump_count: The number of clumps of bristles in one width.
        hair_fraction: The fraction of the variance that is in finer streaks.
        rng: The source of the noise.
    """
    across = np.fft.fftfreq(TILE_SHAPE[0], 1 / TILE_PIXELS_PER_WIDTH[0])[:, None]
    along = np.fft.rfftfreq(TILE_SHAPE[1], 1 / TILE_PIXELS_PER_WIDTH[1])

    def compute_band(streak_count: float, streak_length: float) -> FloatArray:
        power = np.exp(-((across / streak_count) ** 2)) / (1 + (along * streak_length) ** 2) ** 2
        return power / power.sum()

    clumps = compute_band(clump_count / 3, 7) + compute_band(clump_count, 7)
    hairs = compute_band(clump_count * 2.5, 4) + 0.7 * compute_band(clump_count * 6, 2.5)
    return _encode_bristles((1 - hair_fraction) * clumps + hair_fraction * hairs, rng)


def estimate_bristle_texture(exemplars: list[Exemplar], rng: np.random.Generator) -> bytes:
    """Return a PNG tile of noise with the spectrum of the exemplars' fine texture."""
    power = np.full((TILE_SHAPE[0], TILE_SHAPE[1] // 2 + 1), 1e-9)
    for exemplar in exemplars:
        residuals = exemplar.darkness - exemplar.local_moments[0]
        residuals = ndimage.zoom(
            residuals, TILE_PIXELS_PER_WIDTH / exemplar.pixels_per_width, order=1
        )
        # The ends are left out: their outline is not texture.
        end_length = residuals.shape[1] // 6
        power += np.abs(fft.rfft2(residuals[:, end_length:-end_length], TILE_SHAPE)) ** 2
    return _encode_bristles(power, rng)


def _encode_bristles(power: FloatArray, rng: np.random.Generator) -> bytes:
    streaks = generate_noise(power, rng)
    # No column of the tile holds more ink than another.
    streaks -= streaks.mean(axis=0)
    normal_scores = ndtri(rankdata(streaks) / (streaks.size + 1)).reshape(streaks.shape)
    return encode_png(normal_scores / BRISTLE_DEVIATIONS + 0.5)
