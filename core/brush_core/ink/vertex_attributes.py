"""The attributes that tell the shader how the ink leaves the brush. Lengths are in widths."""

from typing import Any

import numpy as np

from ..numeric.hashing import generate_uniform
from ..numeric.interpolation import apply_smoothstep
from ..numeric.ragged import compute_segment_means, smooth_segments
from ..numeric.types import FloatArray
from .centerline import SAMPLE_SPACING
from .footprint_modulation import FootprintGenerator
from .shading_model import MIN_WETNESS
from .stroke_exemplars import map_to_exemplar
from .tessellation import CAP_ROW_COUNT, SIDE_SIGNS, RibbonGeometry

REFERENCE_SPEED = 25.0  # Of the hand, in widths per second.
MAX_DELAY_SECONDS = 60.0
LANDING_POOLING = 0.8
CAP_DEPTH = 0.5  # From a tip, over which the shader rounds the edge's distance field.
MIN_CAP = 0.001
NOISE_STRETCH_RANGE = (1.6, 4.0)  # Over which noise replaces the pixels of a stretched exemplar.
CYCLIC_EXEMPLAR_RANGE = (0.3, 0.6)  # The part of an exemplar that a stroke with no ends shows.
MIRROR_SALT = 7919


def compute_vertex_attributes(
    generator: FootprintGenerator, geometry: RibbonGeometry
) -> dict[str, list[Any]]:
    """Return each attribute's components, of shape (2, row_count), (row_count,) or ().

    `flow` is the dryness, the log optical density and the wetness. `timing` is 0, the reveal time
    and the time per width. Ribbons also have `cap`, which is 0 but reaches -1 at the first tip
    and 1 at the last. With exemplars they have `exemplar`: the atlas's u, the v of the exemplar's
    middle, and the weight of noise.
    """
    columns: dict[str, list[Any]] = {
        "flow": _compute_flow(generator, geometry),
        "timing": [0, *_compute_reveal_times(generator, geometry)],
    }
    if not generator.settings.dabs:
        sections = geometry.sections
        starts = sections.repeat_per_section(geometry.arc_lengths[sections.offsets[:-1]])
        ends = sections.repeat_per_section(geometry.arc_lengths[sections.offsets[1:] - 1])
        arc_lengths = geometry.arc_lengths - starts
        columns["cap"] = [_compute_caps(generator, geometry, arc_lengths, ends - starts)]
        if generator.brush.exemplars:
            columns["exemplar"] = _map_exemplars(generator, geometry, arc_lengths, ends - starts)
    return columns


def _compute_flow(generator: FootprintGenerator, geometry: RibbonGeometry) -> list[FloatArray]:
    parameters = generator.parameters
    centerline = generator.centerline
    sections = geometry.sections
    log_speeds = _compute_log_speed_ratios(generator)
    pooling = _compute_pooling(generator, log_speeds)
    arc_lengths = centerline.arc_lengths
    depletion = arc_lengths / (arc_lengths + np.float32(parameters.depletion_length))
    _, medium_noise, slow_noise = generator.width_noise

    dryness = parameters.dryness + parameters.depletion_dryness * depletion - 0.3 * pooling
    dryness += 0.09 * log_speeds.clip(-1, 1.5) + 0.12 * (1 - generator.pressures).clip(-0.5, 1)
    dryness_jitter = centerline.repeat_per_sample(generator.dryness_jitter)
    dryness += parameters.variation * (0.4 * dryness_jitter + 0.3 * (slow_noise - medium_noise))

    log_density = parameters.wetness * (0.75 * pooling - 0.7 * depletion)
    log_density += np.float32(np.log(max(parameters.density, 1e-3)))
    density_jitter = centerline.repeat_per_sample(generator.density_jitter)
    log_density += parameters.variation * (1.2 * density_jitter + 0.6 * slow_noise)
    wetness = max(parameters.wetness, MIN_WETNESS) * (1 + 0.5 * (pooling - depletion))

    # The tip holds the most ink, and a slanted brush has it on one side.
    tip_shading = sections.repeat_per_section(generator.tip_sides * -parameters.tip_shading)
    tip_shading = tip_shading * SIDE_SIGNS
    exit_dryness = _compute_exit_dryness(generator, geometry)
    return [
        sections.interpolate_samples(dryness) + exit_dryness - 0.09 * tip_shading,
        sections.interpolate_samples(log_density) + tip_shading,
        sections.interpolate_samples(wetness),
    ]


def _compute_pooling(generator: FootprintGenerator, log_speeds: FloatArray) -> FloatArray:
    """Return 0 to 1 for each sample: ink gathers where the brush lands, turns sharply or rests."""
    centerline = generator.centerline
    turning = apply_smoothstep((np.abs(centerline.turning_angles) - 0.2) / 0.6)
    resting = apply_smoothstep((-log_speeds - 0.8) / 1.2)
    pooling = smooth_segments(np.maximum(turning, resting), centerline.offsets, 2)
    landing = centerline.repeat_per_sample(np.float32(LANDING_POOLING) * ~centerline.cyclic)
    landing /= 1 + 0.5 * np.square(centerline.arc_lengths)
    return np.maximum(np.minimum(1.6 * pooling, 1), landing)


def _compute_exit_dryness(generator: FootprintGenerator, geometry: RibbonGeometry) -> FloatArray:
    """Return the dryness that each row gains because the hairs part as the brush lifts."""
    parameters = generator.parameters
    sections = geometry.sections
    amounts = parameters.exit_dryness * min(0.5 + generator.settings.taper, 1)
    amounts *= generator.ends.weights * (1 + 2 * parameters.variation * generator.dryness_jitter)
    remaining_lengths = sections.remaining_lengths + sections.arc_lengths - geometry.arc_lengths
    exit_lengths = sections.repeat_per_section(generator.ends.lengths[1])
    exit_fractions = np.maximum(1 - remaining_lengths / exit_lengths, 0)
    return sections.repeat_per_section(amounts) * np.square(exit_fractions)


def _compute_caps(
    generator: FootprintGenerator,
    geometry: RibbonGeometry,
    arc_lengths: FloatArray,
    ribbon_lengths: FloatArray,
) -> FloatArray:
    """Return the `cap` attribute. Its sign marks every row of a cap, however far from the tip."""
    sections = geometry.sections
    remaining_lengths = ribbon_lengths - arc_lengths
    caps = np.maximum(1 - np.minimum(arc_lengths, remaining_lengths) / CAP_DEPTH, 0)
    caps[arc_lengths < remaining_lengths] *= -1
    steps = np.arange(CAP_ROW_COUNT)[:, None]
    for sign, rows in ((-1, sections.offsets[:-1] + steps), (1, sections.offsets[1:] - 1 - steps)):
        caps[rows] = sign * np.maximum(np.abs(caps[rows]), MIN_CAP)
    return caps * np.repeat(~generator.centerline.cyclic, sections.counts)


def _map_exemplars(
    generator: FootprintGenerator,
    geometry: RibbonGeometry,
    arc_lengths: FloatArray,
    ribbon_lengths: FloatArray,
) -> list[FloatArray]:
    """Return the `exemplar` attribute. A negative v mirrors the exemplar across the stroke."""
    exemplars = generator.brush.exemplars
    assert exemplars
    repeat_per_section = geometry.sections.repeat_per_section
    indices = generator.variant_indices % len(exemplars)
    exemplar_lengths = repeat_per_section(exemplars.lengths[indices])
    fractions, stretches = map_to_exemplar(arc_lengths, ribbon_lengths, exemplar_lengths)

    is_cyclic = np.repeat(generator.centerline.cyclic, geometry.sections.counts)
    first, last = CYCLIC_EXEMPLAR_RANGE
    fractions[is_cyclic] = (first + (last - first) * arc_lengths / ribbon_lengths)[is_cyclic]
    stretches[is_cyclic] = (ribbon_lengths / exemplar_lengths / (last - first))[is_cyclic]

    signs = generate_uniform(generator.seeds, generator.settings.seed + MIRROR_SALT, 1)[0]
    center_rows = np.copysign(1 - (indices + 0.5) / len(exemplars), signs)
    noise_weights = np.interp(stretches, NOISE_STRETCH_RANGE, [0, 1])
    return [fractions, repeat_per_section(center_rows), noise_weights]


def _compute_reveal_times(
    generator: FootprintGenerator, geometry: RibbonGeometry
) -> tuple[FloatArray, FloatArray]:
    """Return when the draw-on reaches each vertex, and the time that one width takes there.

    The unit is the time in which a steady hand travels the settings' width.
    """
    centerline = generator.centerline
    sections = geometry.sections
    relative_widths = (centerline.widths / generator.settings.width).astype(np.float32)
    time_per_width = sections.repeat_per_section(relative_widths)
    times = sections.arc_lengths * time_per_width
    if generator.settings.recorded_pace:
        totals = np.cumsum(_compute_delays(generator), dtype=float)
        seconds = totals - centerline.repeat_per_sample(totals[centerline.first_indices])
        is_recorded = sections.repeat_per_section(seconds[centerline.last_indices] > 0)
        recorded_times = sections.interpolate_samples(seconds.astype(np.float32)) * REFERENCE_SPEED
        times = np.where(is_recorded, recorded_times, times)
    times = times + (geometry.arc_lengths - sections.arc_lengths) * time_per_width
    start_times = np.minimum.reduceat(np.atleast_2d(times).min(axis=0), sections.offsets[:-1])
    return times - sections.repeat_per_section(start_times), time_per_width


def _compute_delays(generator: FootprintGenerator) -> FloatArray:
    """Return the seconds that the hand took to reach each sample from the one before."""
    times = generator.interpolate_point_values(generator.strokes.times)
    delays = np.diff(times, prepend=np.float32(0)).clip(0, MAX_DELAY_SECONDS)
    delays[generator.centerline.first_indices] = 0
    return delays


def _compute_log_speed_ratios(generator: FootprintGenerator) -> FloatArray:
    """Return log(speed / reference speed) at each sample, or one 0 if no time was recorded."""
    centerline = generator.centerline
    if not generator.strokes.times.any():
        return np.zeros(1, np.float32)
    delays = _compute_delays(generator)
    delays[centerline.first_indices] = delays[centerline.first_indices + 1]
    delays = smooth_segments(delays, centerline.offsets)
    mean_delays = centerline.repeat_per_sample(compute_segment_means(delays, centerline.offsets))
    # A fast part of a stroke and a fast stroke are both dry, so the reference blends the two.
    reference_delays = mean_delays**0.6 * np.float32(SAMPLE_SPACING / REFERENCE_SPEED) ** 0.4
    return np.log((reference_delays + 1e-6) / (np.maximum(delays, mean_delays / 4) + 1e-6))
