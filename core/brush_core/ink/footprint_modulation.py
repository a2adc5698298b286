"""Generate footprints: predict them, then apply the end settings, pressure and width noise."""

from numbers import Real

import numpy as np

from ..errors import BrushError
from ..geometry.stroke_batch import StrokeBatch
from ..numeric.hashing import generate_uniform
from ..numeric.interpolation import (
    angles_to_unit_vectors,
    apply_smoothstep,
    combine_components,
    interpolate_at_indices,
    is_constant,
)
from ..numeric.ragged import compute_segment_means
from ..numeric.types import FloatArray, IntArray
from .brush import Brush
from .centerline import SAMPLE_SPACING, resample_centerlines
from .end_shaping import StrokeEnds, apply_end_profiles, apply_taper, blend_toward_dot
from .footprint_contour import Footprints
from .footprint_prediction import LocalFootprints
from .hmm import WINDOW_LENGTH
from .line_features import ObservedLine
from .paint_settings import PaintSettings

MAX_FOOTPRINTS = 3_000_000
MIN_PRESSURE = 0.04
MIN_MEAN_PRESSURE = 0.2  # A fainter stroke is thinner, but is not sampled more densely.
MAX_PRESSURE_RATIO = 4  # Of a point's pressure to its stroke's typical pressure.

# Lengths, in widths:
MIN_TAPERED_LENGTH = 2.5  # The ends of a shorter stroke are modified less.
NORMALIZATION_LENGTH = 8.0
MIN_FOOTPRINT_SIZE = 0.04
MAX_SHEAR = 0.8  # Relative to the shear that would collapse the footprint.

NOISE_WAVELENGTHS = np.array([[5.0], [13.0], [37.0]], np.float32)  # In widths.
NOISE_AMPLITUDES = np.array([0.3, 0.55, 0.55], np.float32)
NOISE_FREQUENCY_JITTER = 0.35
MIN_NOISE_SCALE = 0.2
END_LENGTH_JITTER = 2.0  # Relative to the brush's `variation`, as is the next.
LANDING_JITTER = 3.0


def clamp_pressure_spikes(strokes: StrokeBatch) -> StrokeBatch:
    """Return the strokes without negative radii, and without the spikes that tablets report."""
    radii = np.maximum(strokes.radii, 0)
    if radii.max() > MAX_PRESSURE_RATIO * radii.min():
        typical_radii = strokes.compute_stroke_means(np.sqrt(radii)) ** 2
        limits = np.repeat(MAX_PRESSURE_RATIO * typical_radii, strokes.counts)
        radii = np.minimum(radii, limits.astype(radii.dtype))
    return strokes.replace_radii(radii)


def compute_stroke_widths(strokes: StrokeBatch, width: float) -> FloatArray:
    """Return each stroke's mean width, given that its radii are pressures."""
    return width * np.maximum(strokes.compute_stroke_means(strokes.radii), MIN_MEAN_PRESSURE)


def estimate_footprint_counts(strokes: StrokeBatch, width: float) -> FloatArray:
    """Return about how many footprints each stroke needs, without generating any.

    Raises:
        BrushError: If `width` is not positive, or the total exceeds MAX_FOOTPRINTS.
    """
    if not (isinstance(width, Real) and 0 < width < np.inf):
        raise BrushError(f"The width is {width!r}; it must be a finite number above 0")
    with np.errstate(over="ignore"):
        counts = strokes.lengths / (compute_stroke_widths(strokes, width) * SAMPLE_SPACING)
    counts = np.maximum(counts, WINDOW_LENGTH)
    if not counts.sum() <= MAX_FOOTPRINTS:
        raise BrushError(
            f"The strokes need {counts.sum():,.7g} footprints; the limit is {MAX_FOOTPRINTS:,}. "
            "Choose a wider brush, or paint fewer strokes at once"
        )
    return counts


class FootprintGenerator:
    """The footprints of one brush along a batch of strokes, and the signals that shaped them.

    Attributes:
        parameters: The brush's parameters after the paint settings.
        centerline: The resampled strokes. Lengths below are in its unit, each stroke's width.
        dryness_jitter, density_jitter, texture_offsets: From -1 to 1, shape (stroke_count,).
        variant_indices: The training stroke that each stroke imitates, shape (stroke_count,).
        ends: The entry and exit of each stroke.
        colors: Red, green, blue and opacity, each a scalar or of shape (sample_count,).
        pressures: With a mean of about 1 in each stroke, shape (sample_count,).
        width_noise: Sines of three wavelengths, shape (3, sample_count).
        footprints: One for each sample.
        widths: Of the ink across the line, shape (sample_count,).
        tip_sides: How far the brush's tip lies to the right, -1 to 1, shape (stroke_count,).
    """

    def __init__(
        self, strokes: StrokeBatch, brush: Brush, settings: PaintSettings, seeds: IntArray
    ) -> None:
        """Generate footprints for closed 2D strokes, whose radii are pressures."""
        self.strokes = strokes
        self.brush = brush
        self.settings = settings
        self.seeds = seeds
        self.parameters = settings.adjust_parameters(brush.parameters)
        self.centerline = resample_centerlines(
            strokes, compute_stroke_widths(strokes, settings.width)
        )

        uniform = generate_uniform(seeds, int(settings.seed), 13)
        self.width_noise = self._generate_width_noise(uniform[0:3], uniform[3:6])
        self.ends = self._create_ends(uniform[6:8])
        self._landing_jitter = LANDING_JITTER * self.parameters.variation * uniform[8]
        self.dryness_jitter = uniform[9]
        self.density_jitter = uniform[10]
        self.texture_offsets = uniform[11]
        variant_fractions = (uniform[12].astype(float) + 1) / 2
        self.variant_indices = (variant_fractions * brush.variant_count).astype(int)

        self.colors = [
            channel[0] if is_constant(channel) else self.interpolate_point_values(channel)
            for channel in strokes.colors.T
        ]
        self.pressures = self._sample_pressures()
        predicted = self._predict_footprints()
        widths = predicted.compute_widths()
        scales = self._compute_scales(widths)
        self.widths = widths * scales
        self.footprints = self._convert_to_paper_frame(predicted, scales)
        self.tip_sides = compute_segment_means(
            np.sin(predicted.relative_angles), self.centerline.offsets
        )

    def interpolate_point_values(self, values: FloatArray) -> FloatArray:
        """Resample values of the source points, shape (point_count,), to (sample_count,)."""
        if is_constant(values):
            return np.full(self.centerline.offsets[-1], values[0], np.float32)
        return interpolate_at_indices(values.astype(np.float32), self.centerline.point_indices)

    def _generate_width_noise(self, phases: FloatArray, jitter: FloatArray) -> FloatArray:
        counts = self.centerline.counts
        frequencies = 2 * np.pi / NOISE_WAVELENGTHS * (1 + NOISE_FREQUENCY_JITTER * jitter)
        angles = np.repeat(frequencies, counts, axis=1) * self.centerline.arc_lengths
        angles += np.repeat(np.pi * phases, counts, axis=1)
        return np.sin(angles, out=angles)

    def _create_ends(self, jitter: FloatArray) -> StrokeEnds:
        centerline = self.centerline
        lengths = np.exp(END_LENGTH_JITTER * self.parameters.variation * jitter)
        lengths = lengths * [[self.parameters.entry_length], [self.parameters.exit_length]]
        # Shorten both, so that they fit within the stroke.
        lengths /= np.hypot(1, lengths.sum(axis=0) / centerline.lengths)
        weights = apply_smoothstep(centerline.lengths / MIN_TAPERED_LENGTH) * ~centerline.cyclic
        return StrokeEnds(centerline, lengths.astype(np.float32), weights.astype(np.float32))

    def _sample_pressures(self) -> FloatArray:
        pressures = np.maximum(self.interpolate_point_values(self.strokes.radii), MIN_PRESSURE)
        scales = (self.settings.width / self.centerline.widths).astype(np.float32)
        return pressures * self.centerline.repeat_per_sample(scales)

    def _predict_footprints(self) -> LocalFootprints:
        brush = self.brush
        variants = self.variant_indices / brush.variant_count
        line = ObservedLine(self.centerline, variants, self.settings.end_scale)
        values = brush.predictor.predict_footprints(line).to_array()
        # The regression can leave the valid range on a line unlike any training stroke.
        lengths, breadths, shears = values[:3]
        np.maximum(values[:2], MIN_FOOTPRINT_SIZE, out=values[:2])
        max_shears = MAX_SHEAR * np.sqrt(lengths * breadths)
        np.clip(shears, -max_shears, max_shears, out=shears)

        blend_toward_dot(values, self.centerline)
        if brush.end_profiles is not None:
            apply_end_profiles(
                values, self.ends, brush.end_profiles, self.parameters.landing, self._landing_jitter
            )
        apply_taper(values, self.ends, self.settings.taper)
        return LocalFootprints(*values)

    def _compute_scales(self, widths: FloatArray) -> FloatArray:
        """Return the factors that apply noise and pressure, and normalize the mean width to 1."""
        centerline = self.centerline
        noise = 1 + self.parameters.variation * np.einsum(
            "k,kn", NOISE_AMPLITUDES, self.width_noise
        )
        noise = np.maximum(noise, MIN_NOISE_SCALE)
        mean_widths = compute_segment_means(widths * noise, centerline.offsets)
        if self.brush.end_profiles is None:
            # Much of a short stroke's ink is in its caps, so its predicted size is kept.
            trusted = np.exp(-(np.minimum(centerline.lengths / NORMALIZATION_LENGTH, 4) ** 2))
            predicted_widths = compute_segment_means(widths, centerline.offsets)
            mean_widths /= predicted_widths ** (trusted * self.ends.weights)
        return noise * self.pressures / centerline.repeat_per_sample(mean_widths)

    def _convert_to_paper_frame(self, local: LocalFootprints, scales: FloatArray) -> Footprints:
        """Scale the footprints, and convert them from the line's frame to the paper's."""
        centerline = self.centerline
        angles = centerline.tangent_angles + local.relative_angles
        centers = centerline.points
        if local.forward_offsets.any() or local.left_offsets.any():
            offsets = combine_components(
                local.forward_offsets * scales, local.left_offsets * scales
            )
            centers = centers + offsets * centerline.tangents
        quarters = scales * 0.25
        elongations = (local.lengths - local.breadths) * quarters
        anisotropies = combine_components(elongations, 2 * local.shears * quarters)
        return Footprints(
            centers=centers,
            radii=(local.lengths + local.breadths) * quarters,
            anisotropies=anisotropies * angles_to_unit_vectors(2 * angles),
            angles=angles,
        )
