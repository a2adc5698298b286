"""Separate the ink of a scan or photo from its paper and lighting."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ..numeric.types import FloatArray

PAPER_GRID_SIZE = 96  # Cells along the longer side of the estimate of the paper's brightness.
BLACK_OFFSET = 0.02  # Keeps a ratio of two brightnesses finite.


def compute_darkness(image: FloatArray) -> FloatArray:
    """Return the ink's contrast with the paper around it (flat-field correction).

    The paper may be tinted and unevenly lit, and the ink any color, also paler than the paper.

    Args:
        image: sRGB values in [0, 1], shape (rows, columns, channels).

    Returns:
        0 on bare paper and 1 at full contrast, shape (rows, columns).
    """
    if _is_ink_paler_than_paper(image):
        image = 1 - image
    row_count, column_count, channel_count = image.shape
    cell_size = max(max(row_count, column_count) // PAPER_GRID_SIZE, 1)
    reflectance = np.ones((row_count, column_count), np.float32)
    for channel in range(channel_count):
        brightness = image[..., channel]
        row_means = ndimage.uniform_filter1d(brightness, cell_size, axis=1)[:, ::cell_size]
        cell_means = ndimage.uniform_filter1d(row_means, cell_size, axis=0)[::cell_size]
        # Closing removes whatever is narrower than its window, and keeps broad shadows.
        coarse_paper = ndimage.grey_closing(cell_means, PAPER_GRID_SIZE // 5, mode="nearest")
        paper = Image.fromarray(coarse_paper).resize(
            (column_count, row_count), Image.Resampling.BILINEAR
        )
        ratio = (brightness + BLACK_OFFSET) / (np.asarray(paper) + BLACK_OFFSET)
        np.minimum(reflectance, ratio, out=reflectance)
    return 1 - reflectance


def _is_ink_paler_than_paper(image: FloatArray) -> bool:
    """Compare the two tails of the brightness histogram, away from the border of the image."""
    row_margin = image.shape[0] // 6
    column_margin = image.shape[1] // 6
    center = image[row_margin : -row_margin or None : 2, column_margin : -column_margin or None : 2]
    darkest, paper, palest = np.percentile(center.mean(axis=2), [0.2, 50, 99.8])
    return bool(palest - paper > 2 * (paper - darkest) + 0.05)
