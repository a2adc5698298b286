"""The tiling texture of a paper, which the ink's shader and the sheet both sample."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from .shader_backend import FilterMode, PaperGrain, Scalar, ShaderBackend

TILE_DIRECTORY = Path(__file__).parent.parent / "data" / "papers"
TILE_SIDE = 512  # In pixels.
TILE_WIDTHS = 10.0  # The stroke widths that a side spans, where there is no sheet.
TEXTURE_DEVIATIONS = 8.0  # Standard deviations from black to white, in each channel.
LAID_WAVE_VECTOR = (22, 60)  # Cycles along u and v. The tile is rotated to make them horizontal.


@dataclass(frozen=True)
class Paper:
    """The structure and the appearance of one kind of paper. Lengths are in pixels of its tile."""

    tooth_size: float  # The wavelength of its surface relief.
    fiber_length: float
    fiber_count: int
    fiber_relief: float  # The weight of the fibers in the relief.
    laid_lines: float  # The weight of the ridges that a bamboo screen leaves.
    color: tuple[float, float, float]  # Linear RGB.
    relief_contrast: float
    fiber_contrast: float
    mottle_contrast: float


PAPERS = {
    "XUAN": Paper(4.0, 26, 5000, 0.55, 0.22, (0.89, 0.855, 0.775), 0.014, 0.011, 0.012),
    "WASHI": Paper(4.5, 70, 1100, 0.8, 0.0, (0.84, 0.775, 0.64), 0.012, 0.026, 0.02),
    "COLD_PRESS": Paper(10.0, 12, 9000, 0.15, 0.0, (0.91, 0.895, 0.85), 0.04, 0.002, 0.004),
}
DEFAULT_PAPER = "XUAN"


def get_tile_path(kind: str) -> Path:
    return TILE_DIRECTORY / f"{kind.lower()}.jpg"


@cache
def read_paper_tile(kind: str) -> bytes:
    """Return the tile of PAPERS[kind], an RGB JPEG that `learning.paper_synthesis` generates.

    Red is the height of the surface (its tooth), green the density of fibers, and blue fractal
    noise. Each has a mean of 0.5, and a standard deviation of 1 / TEXTURE_DEVIATIONS.
    """
    return get_tile_path(kind).read_bytes()


def sample_grain(backend: ShaderBackend, tile: bytes, u: Scalar, v: Scalar) -> PaperGrain:
    """Sample a tile at two scales, both rotated so that no row or column of a painting repeats."""
    tooth, fibers, ripple = _sample_rotated(backend, tile, u, v)
    coarse_u = u * 0.083 + v * -0.031
    coarse_v = u * 0.041 + v * 0.107
    mottle = backend.sample_rgb(tile, coarse_u, coarse_v, FilterMode.MIPMAP)[2]
    channels = (tooth, fibers, ripple, mottle)
    return PaperGrain(*(value * TEXTURE_DEVIATIONS - TEXTURE_DEVIATIONS / 2 for value in channels))


def compute_paper_brightness(backend: ShaderBackend, kind: str, u: Scalar, v: Scalar) -> Scalar:
    """Return the brightness of a sheet, about 1, with its relief lit from the upper left."""
    paper = PAPERS[kind]
    tile = read_paper_tile(kind)
    grain = sample_grain(backend, tile, u, v)
    step = 0.2 * paper.tooth_size / TILE_SIDE
    neighbor = _sample_rotated(backend, tile, u - step, v + step)[0]
    slope = neighbor * -TEXTURE_DEVIATIONS + (grain.tooth + TEXTURE_DEVIATIONS / 2)
    # Thresholding leaves the few thickest fibers, which are the ones that the eye picks out.
    fibers = backend.maximum(grain.fibers, 1.2) * 1.5 + (grain.fibers * 0.5 - 1.8)
    mottle = (grain.ripple * 0.7 + grain.mottle) * paper.mottle_contrast + 1
    return slope * paper.relief_contrast + (fibers * paper.fiber_contrast + mottle)


def _sample_rotated(backend: ShaderBackend, tile: bytes, u: Scalar, v: Scalar) -> list[Scalar]:
    sine, cosine = np.divide(LAID_WAVE_VECTOR, np.hypot(*LAID_WAVE_VECTOR)).tolist()
    return backend.sample_rgb(
        tile, u * cosine + v * sine, u * -sine + v * cosine, FilterMode.MIPMAP
    )
