"""The shader of brush strokes: from vertex attributes and controls to alpha.

Lengths are in widths, and every noise has zero mean and unit variance. Ink is modeled by its
optical density (Beer-Lambert): it transmits exp(-density) of the light behind it.
"""

import math
from dataclasses import dataclass

from .brush import BRISTLE_DEVIATIONS, BRISTLE_TILE, DRYNESS_DEVIATIONS, Brush
from .mesh_data import REVEAL_EDGE_LAG
from .shader_backend import FilterMode, PaperGrain, Pigment, Scalar, ShaderBackend, ShaderControls
from .stroke_exemplars import EXEMPLAR_MARGIN

BLEED_DILATION = 1.0  # A ribbon must be 1 + BLEED_DILATION * bleed times as wide, for its halo.
BLEED_SPREAD_TIME = 12.0  # For which the halo grows behind the draw-on, in the unit of `timing`.
RIBBON_MARGIN = 1.04  # The width of a ribbon over that of its ink.
CAP_RADIUS = 0.35  # The unit of distance at a tip.
EDGE_SOFTNESS = 0.013  # The depth at which a dry edge reaches its full density.
# Each step of boil moves the textures by lengths that are no multiple of their periods.
BOIL_BRISTLE_SHIFT = 7.31
BOIL_PAPER_SHIFT = 3.17
MIN_WETNESS = 0.01  # Of a brush, so that the water level can be recovered from `flow`.
CONTACT_WETNESS_RANGE = (0.55, 0.9)  # Of wetness plus bleed, over which strokes run together.
MAX_ALPHA = 0.9999
SRGB_GAMMA = 2.2


@dataclass(frozen=True)
class _InkState:
    """The ink at a pixel, with the controls applied."""

    dryness: Scalar  # 0 is solid ink, 0.5 covers half of the paper, and 1 leaves none.
    log_density: Scalar
    wetness: Scalar
    water_level: Scalar  # 1 on average, higher where the brush rested, and lower as it runs out.


@dataclass(frozen=True)
class _StrokePoint:
    """A pixel in its stroke's coordinates, and the bristles there."""

    mesh_side: Scalar  # Half widths to the left of the middle, before the dilation for bleed.
    side: Scalar  # The same after it, so that the core's edges are at -1 and 1.
    half_width: Scalar
    arc_length: Scalar
    overlap_weight: Scalar  # The fraction of the ink that this face deposits, where faces overlap.
    streaks: Scalar


def compute_ribbon_pigment(
    backend: ShaderBackend, brush: Brush, controls: ShaderControls
) -> Pigment:
    """Shade a stroke's ribbon: bristle streaks or a scanned exemplar, and the halo of its bleed."""
    dilation = controls.bleed * BLEED_DILATION + 1
    point, paper = _read_stroke_point(backend, brush, controls, dilation)
    ink = _apply_controls(backend, brush, controls)
    age = backend.call_function(_compute_age, controls.clock, point.side, point.streaks)
    spread = backend.smoothstep(age, -0.25 * BLEED_SPREAD_TIME, BLEED_SPREAD_TIME)
    cap = backend.get_scalar("cap")
    mesh_radius = backend.call_function(_compute_radius, point.mesh_side, cap)
    can_mix = backend.smoothstep(ink.wetness + controls.bleed, *CONTACT_WETNESS_RANGE)
    contact = backend.get_scalar("contact") * can_mix

    if brush.exemplars:
        density = backend.call_function(
            _compute_exemplar_density, brush, point, paper, ink, controls
        )
        moisture = backend.call_function(_compute_exemplar_moisture, brush, point.mesh_side)
    else:
        # A cap's rows shrink to nothing at the tip, so its distances need another unit.
        radius = cap * cap * CAP_RADIUS + point.half_width
        feather = controls.bleed * spread * ink.water_level
        depth = (1 - mesh_radius * dilation) * radius
        depth += backend.call_function(
            _compute_edge_shift, point, paper, ink, feather, controls.boil
        )
        # Another stroke's water wicks the edge along the paper. Softness alone would look blurred.
        wicking = paper.fibers * 0.07 + (paper.ripple * 0.1 - 0.08)
        depth += wicking * (controls.bleed + 0.45) * contact * radius
        softness = (feather * 0.3 + contact * 0.33) * radius + EDGE_SOFTNESS
        density = backend.call_function(
            _compute_density, depth, softness, contact, point.streaks, paper, ink
        )
        moisture = backend.smoothstep(ink.dryness, 0.62, 0.2)
    density *= backend.call_function(
        _compute_coverage, brush, point.mesh_side, point.streaks, paper.tooth, ink.dryness
    )
    density += moisture * backend.call_function(
        _compute_halo, mesh_radius, controls.bleed, spread, contact, paper, ink
    )
    return _convert_to_pigment(backend, density, point.overlap_weight, age, controls)


def compute_dab_pigment(backend: ShaderBackend, brush: Brush, controls: ShaderControls) -> Pigment:
    """Shade one footprint's quad. Dabs do not bleed."""
    point, paper = _read_stroke_point(backend, brush, controls, dilation=1.0)
    ink = _apply_controls(backend, brush, controls)
    age = backend.call_function(_compute_age, controls.clock, point.side, point.streaks)
    u, v, _ = backend.get_vector("UVMap")
    depth = backend.sample_gray(brush.footprint, u, v, FilterMode.MIPMAP) * 0.12 - 0.06
    depth += backend.call_function(_compute_edge_shift, point, paper, ink, 0.0, controls.boil)
    density = backend.call_function(
        _compute_density, depth, EDGE_SOFTNESS, 0.0, point.streaks, paper, ink
    )
    density *= backend.call_function(
        _compute_coverage, brush, point.side, point.streaks, paper.tooth, ink.dryness
    )
    return _convert_to_pigment(backend, density, point.overlap_weight, age, controls)


def _read_stroke_point(
    backend: ShaderBackend, brush: Brush, controls: ShaderControls, dilation: Scalar
) -> tuple[_StrokePoint, PaperGrain]:
    lateral_offset, half_width, arc_length = backend.get_vector("bristles")
    x, y, overlap_weight = backend.get_vector("paper")
    arc_length = controls.boil * BOIL_BRISTLE_SHIFT + arc_length
    # The bristles converge less than the outline does, so that they run out at a thin end.
    lane = lateral_offset * dilation / (half_width * 1.2 + 0.4)
    mode = get_streak_filter(brush)
    streaks = backend.call_function(sample_streaks, brush.bristles, arc_length, lane, mode)
    mesh_side = lateral_offset / half_width
    side = mesh_side * dilation
    point = _StrokePoint(mesh_side, side, half_width, arc_length, overlap_weight, streaks)
    return point, backend.sample_paper(controls.boil * BOIL_PAPER_SHIFT + x, y)


def get_streak_filter(brush: Brush) -> FilterMode:
    """Return a filter without mipmaps, which would blur the streaks before their threshold.

    A simulated tile's texels look like hairs. A scan's also vary along the stroke, and would show.
    """
    return FilterMode.BILINEAR if brush.exemplars else FilterMode.NEAREST


def sample_streaks(
    backend: ShaderBackend, tile: bytes, arc_length: Scalar, lane: Scalar, mode: FilterMode
) -> Scalar:
    """Sum two samples of the bristle tile whose periods never meet, each drifting across it."""
    tile_length, tile_breadth = BRISTLE_TILE
    coarse_v = lane * (1 / tile_breadth) + arc_length * 0.00173
    coarse = backend.sample_gray(tile, arc_length * (1 / tile_length), coarse_v, mode)
    fine_v = lane * (-1.618 / tile_breadth) + arc_length * 0.00241
    fine = backend.sample_gray(tile, arc_length * (1.37 / tile_length), fine_v, mode)
    scale = BRISTLE_DEVIATIONS
    return coarse * (0.8 * scale) + (fine * (0.6 * scale) - 0.7 * scale)


def _apply_controls(backend: ShaderBackend, brush: Brush, controls: ShaderControls) -> _InkState:
    """Adjust the `flow` attribute, which holds the ink of a brush with neutral controls."""
    parameters = brush.parameters
    own_wetness = max(parameters.wetness, MIN_WETNESS)
    dryness, log_density, neutral_wetness = backend.get_vector("flow")
    water_level = neutral_wetness * (1 / own_wetness)
    extra_ink = controls.load * 2 - 1
    extra_water = controls.wetness * 2 - 1
    dilution = backend.maximum(extra_water, 0)
    # This is 0 at a control of 0, the brush's own at 0.5, and at least 1 at 1.
    slope_change = max(1 - own_wetness, 0) - own_wetness
    wetness = dilution * slope_change + controls.wetness * (2 * own_wetness)

    depletion = backend.clip(water_level * -2 + 2, 0, 1)
    depletion_gain = backend.maximum(extra_ink * -0.55, 0)
    depletion_gain += extra_ink * -parameters.depletion_dryness
    # An exemplar starts from a negative dryness, so it needs a wider range to show any.
    dryness_range = 1.4 if brush.exemplars else 0.6
    dryness = controls.dryness * dryness_range + (dryness - dryness_range / 2)
    dryness = depletion * depletion_gain + (extra_water * -0.1 + dryness)
    log_density = extra_ink * math.log(2) + (dilution * math.log(0.4) + log_density)
    log_density = (wetness - own_wetness) * (water_level * 1.45 - 1.45) + log_density
    return _InkState(dryness, log_density, wetness * water_level, water_level)


def _compute_age(backend: ShaderBackend, clock: Scalar, side: Scalar, streaks: Scalar) -> Scalar:
    """Return the time since the draw-on's front passed, which is round and fringed by bristles."""
    start, elapsed, time_per_width = backend.get_vector("timing")
    lag = backend.clip(abs(side), 0, 1) ** 2.6 * (0.6 * REVEAL_EDGE_LAG)
    lag += backend.smoothstep(streaks, 3, -3) * (0.3 * REVEAL_EDGE_LAG) + 0.01
    return clock - (lag * time_per_width + (start + elapsed))


def _compute_radius(backend: ShaderBackend, side: Scalar, cap: Scalar) -> Scalar:
    """Return 0 on the centerline and RIBBON_MARGIN on the ribbon's border, also around a cap."""
    squared_side = side * side
    return (cap * cap * (RIBBON_MARGIN**2 - squared_side) + squared_side) ** 0.5


def _compute_edge_shift(
    backend: ShaderBackend,
    point: _StrokePoint,
    paper: PaperGrain,
    ink: _InkState,
    feather: Scalar,
    boil: Scalar,
) -> Scalar:
    """Return the edge's outward shift: along hairs when dry, along fibers when wet, and by boil."""
    noise = (paper.tooth * 0.35 + paper.ripple) * (ink.wetness * 0.007 + 0.004)
    noise = point.streaks * (backend.maximum(ink.dryness, 0) * 0.03 + 0.003) + noise
    wicking = paper.fibers * 0.035 + (paper.ripple * 0.05 + 0.2)
    noise = wicking * feather * point.half_width + noise
    wave = backend.sin(point.arc_length * 1.3 + point.side * 1.1)
    wave += backend.sin(point.arc_length * 0.53 + boil * 2)
    wobble = (wave * -0.04 - 0.08) * backend.clip(boil, 0, 1) * point.half_width
    return noise * backend.smoothstep(point.half_width, -0.1, 0.25) + wobble


def _compute_density(
    backend: ShaderBackend,
    depth: Scalar,
    softness: Scalar,
    contact: Scalar,
    streaks: Scalar,
    paper: PaperGrain,
    ink: _InkState,
) -> Scalar:
    """Return the density at `depth` inside the edge.

    Water mottles the ink, evens out its streaks, and dries with a dark rim. Where the stroke is in
    `contact` with another wet one, the two share their pigment and neither has an edge.
    """
    rim = backend.exp(backend.maximum(depth, 0) * -20 + contact * -6)
    water = paper.mottle * 0.14 + (rim * 1.4 + (paper.tooth * -0.045 + streaks * -0.24))
    log_density = ink.wetness * water + (streaks * 0.29 + (contact * -0.3 + ink.log_density))
    return backend.exp(log_density) * backend.smoothstep(depth, 0.003, softness)


def _compute_coverage(
    backend: ShaderBackend,
    brush: Brush,
    side: Scalar,
    streaks: Scalar,
    tooth: Scalar,
    dryness: Scalar,
) -> Scalar:
    """Return how much ink reaches the paper: bristles that hold enough touch its higher tooth."""
    grain = brush.parameters.grain
    surplus = dryness * -DRYNESS_DEVIATIONS + DRYNESS_DEVIATIONS / 2
    if not brush.exemplars:
        surplus = abs(side) ** 5 * -0.7 + surplus
    surplus = streaks * math.sqrt(1 - grain**2) + (tooth * grain + surplus)
    partial_coverage = backend.smoothstep(surplus, 0, 1.4) * 0.62 + 0.38
    return backend.smoothstep(surplus, -0.35, 0.5) * partial_coverage


def _compute_halo(
    backend: ShaderBackend,
    radius: Scalar,
    bleed: Scalar,
    spread: Scalar,
    contact: Scalar,
    paper: PaperGrain,
    ink: _InkState,
) -> Scalar:
    """Return the density of the pale ink that water carries along the fibers, beyond the core."""
    # 0 at the edge of the core, and 1 at the border of the ribbon.
    distance = (radius - 1) / (bleed * BLEED_DILATION + 1e-4) + radius
    reach = (ink.water_level * 0.75 + (contact * 0.25 - 0.2)) * spread
    absorption = paper.fibers * 0.08 + (paper.ripple * 0.12 + paper.mottle * 0.1)
    remaining = reach + absorption - distance
    profile = backend.smoothstep(remaining, -0.08, 0.16) * 0.5
    profile += backend.smoothstep(remaining, 0, 1) * 1.3
    strength = backend.exp(ink.log_density * 0.62 + (paper.fibers * 0.06 - 1.75))
    border = backend.smoothstep(radius, 1.02, 0.9) * backend.smoothstep(bleed, 0, 0.15)
    return profile * strength * border


def _compute_exemplar_density(
    backend: ShaderBackend,
    brush: Brush,
    point: _StrokePoint,
    paper: PaperGrain,
    ink: _InkState,
    controls: ShaderControls,
) -> Scalar:
    """Return the density of the stroke's exemplar.

    Where the exemplar is stretched, noise with its local mean and deviation replaces its pixels.
    """
    side = paper.fibers * controls.bleed * 0.04 + point.side
    side += backend.sin(controls.boil * 2.4) * paper.mottle * 0.05
    darkness, mean, deviation = _sample_exemplar(backend, brush, side)
    noise_weight = backend.get_vector("exemplar")[2]
    noise = backend.clip(paper.tooth * 0.3 + point.streaks, -1.3, 1.8)
    darkness += (deviation * noise + mean - darkness) * noise_weight
    darkness = backend.clip(darkness, 0, 0.97)
    # This approximates -SRGB_GAMMA * log(1 - darkness), the density of an sRGB darkness.
    density = darkness * SRGB_GAMMA / (1 - darkness) ** 0.4
    thinning = controls.dryness * -1.6 + 0.8
    return density * backend.exp(ink.wetness * paper.mottle * 0.14 + (ink.log_density + thinning))


def _compute_exemplar_moisture(backend: ShaderBackend, brush: Brush, mesh_side: Scalar) -> Scalar:
    """The exemplar, enlarged with the ribbon, tells where there is ink to bleed, and how dense."""
    mean_darkness = _sample_exemplar(backend, brush, mesh_side * 0.8)[1]
    return backend.smoothstep(mean_darkness, 0.05, 0.9) * 3


def _sample_exemplar(backend: ShaderBackend, brush: Brush, side: Scalar) -> list[Scalar]:
    """Sample the atlas `side` half widths to the left. A negative center row mirrors the stroke."""
    assert brush.exemplars
    u, center_v, _ = backend.get_vector("exemplar")
    row_offset = backend.clip(side * (0.5 / EXEMPLAR_MARGIN), -0.5, 0.5)
    v = abs(row_offset * (1 / len(brush.exemplars)) + center_v)
    # Mipmaps would mix the atlas's exemplars, and Mesa's software filter leaves lines across them.
    return backend.sample_rgb(brush.exemplars.atlas, u, v, FilterMode.BILINEAR)


def _convert_to_pigment(
    backend: ShaderBackend, density: Scalar, weight: Scalar, age: Scalar, controls: ShaderControls
) -> Pigment:
    """Faces that overlap with `weight`s that sum to 1 give the alpha of a single face."""
    alpha = (backend.exp(density * -1) * -MAX_ALPHA + MAX_ALPHA) * controls.opacity
    return Pigment((1 - (1 - alpha) ** weight) * backend.smoothstep(age, 0, 1e-3))
