"""Turn scanned strokes into the exemplars of a brush."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from ..formats.png import encode_png
from ..geometry.stroke_batch import StrokeBatch
from ..ink.stroke_exemplars import EXEMPLAR_MARGIN, EXEMPLAR_PADDING, StrokeExemplars
from ..numeric.types import FloatArray
from .stroke_rectification import ScannedStroke

EXEMPLAR_SHAPE = (112, 704)  # Rows and columns.
MIN_ENVELOPE = 0.55  # Of a stroke's greatest half width. The exemplar draws the finer taper.
ENVELOPE_SMOOTHING = 0.8  # Standard deviation in widths.
MEAN_SMOOTHING = 0.22  # Standard deviation along the stroke of its local statistics, in widths.
ATLAS_LEVEL_COUNT = 51  # Fewer levels than 255 halve the size of every painted file's atlas.
PAPER_DARKNESS = 0.05  # Anything paler is the scanner's noise.


@dataclass(frozen=True)
class Exemplar:
    """One straightened stroke.

    Attributes:
        darkness: Shape EXEMPLAR_SHAPE, with the stroke's left side in the top row.
        length: The length that its columns span, in widths.
    """

    darkness: FloatArray
    length: float

    @property
    def pixels_per_width(self) -> FloatArray:
        """Across and along the stroke."""
        return np.divide(self.darkness.shape, (EXEMPLAR_MARGIN, self.length))

    @cached_property
    def local_moments(self) -> tuple[FloatArray, FloatArray]:
        """The darkness's mean and standard deviation in a window along the stroke."""
        sigma = MEAN_SMOOTHING * self.pixels_per_width[1]
        means = _smooth_rows(self.darkness, sigma)
        squares = ndimage.gaussian_filter1d((self.darkness - means) ** 2, 0.7, axis=0)
        return means, np.sqrt(_smooth_rows(squares, sigma).clip(0))


def _smooth_rows(image: FloatArray, sigma: float) -> FloatArray:
    """Apply a Gaussian filter with reflected borders by a DCT, whose time ignores `sigma`."""
    frequencies = np.linspace(0, np.pi, image.shape[1], endpoint=False)
    gains = np.exp(-0.5 * (frequencies * sigma) ** 2).astype(image.dtype)
    return fft.idct(fft.dct(image) * gains)


def select_representative_strokes(
    strokes: list[ScannedStroke], max_count: int
) -> list[ScannedStroke]:
    """Return at most `max_count` strokes, at evenly spaced quantiles of their mean darkness."""
    ordered = sorted(strokes, key=lambda stroke: stroke.mean_darkness)
    count = min(len(strokes), max_count)
    return [ordered[int((index + 0.5) * len(strokes) / count)] for index in range(count)]


def extract_envelopes(strokes: list[ScannedStroke]) -> StrokeBatch:
    """Return straight lines in pixels, with the half widths of the envelopes as radii.

    A sheet has too few bends to learn their effect from, and a fit to them extrapolates wildly.
    """
    points = [np.linspace((0, 0), (stroke.length, 0), len(stroke.centers)) for stroke in strokes]
    return StrokeBatch.from_strokes(points, [_compute_envelope(stroke) for stroke in strokes])


def _compute_envelope(stroke: ScannedStroke) -> FloatArray:
    """Return the smooth, blunt half widths that the HMMs learn, in pixels, one for each center."""
    samples_per_width = len(stroke.centers) * stroke.width / stroke.length
    half_widths = np.maximum(stroke.half_widths, MIN_ENVELOPE * stroke.half_widths.max())
    # Frayed ends would otherwise narrow the envelope of the full stroke beside them.
    half_widths = ndimage.maximum_filter1d(half_widths, round(samples_per_width) + 1)
    return ndimage.gaussian_filter1d(half_widths, ENVELOPE_SMOOTHING * samples_per_width)


def extract_exemplar(stroke: ScannedStroke) -> Exemplar:
    """Resample a stroke's pixels within its envelope."""
    envelope = _compute_envelope(stroke)
    width = 2 * float(envelope.mean())
    padding = EXEMPLAR_PADDING * width
    row_count, column_count = EXEMPLAR_SHAPE
    arc_lengths = np.linspace(-padding, stroke.length + padding, column_count)
    half_widths = np.interp(arc_lengths, np.linspace(0, stroke.length, len(envelope)), envelope)
    sides = np.linspace(EXEMPLAR_MARGIN, -EXEMPLAR_MARGIN, row_count)[:, None]
    darkness = stroke.sample_darkness(arc_lengths, sides * half_widths)
    darkness *= (darkness / PAPER_DARKNESS - 1).clip(0, 1)
    return Exemplar(darkness, (stroke.length + 2 * padding) / width)


def build_atlas(exemplars: list[Exemplar]) -> StrokeExemplars:
    """Stack exemplars in one image, each fading to paper at its top and bottom rows."""
    row_indices = np.arange(EXEMPLAR_SHAPE[0], dtype=np.float32)
    border_fade = ((np.minimum(row_indices, row_indices[::-1]) - 1) / 4).clip(0, 1)
    rows = [
        np.dstack([exemplar.darkness, *exemplar.local_moments]) * border_fade[:, None, None]
        for exemplar in exemplars
    ]
    lengths = np.array([exemplar.length for exemplar in exemplars], np.float32)
    atlas = np.rint(np.concatenate(rows) * ATLAS_LEVEL_COUNT) / ATLAS_LEVEL_COUNT
    return StrokeExemplars(encode_png(atlas), lengths)
