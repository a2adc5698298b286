"""The shaders of fills. The attributes are those of `painted_fill`, and the units as in strokes."""

from .brush import Brush
from .shader_backend import FilterMode, Pigment, Scalar, ShaderBackend, ShaderControls
from .shading_model import (
    BLEED_SPREAD_TIME,
    BOIL_BRISTLE_SHIFT,
    BOIL_PAPER_SHIFT,
    get_streak_filter,
    sample_streaks,
)

FILL_MARGIN = 0.9  # Widths by which a painted fill's mesh extends beyond its outline.
PASS_BREADTH = 1.7  # The breadth of each pass of the brush over a fill, in widths.
REVEAL_LEAD_PASSES = 3.5  # The draw-on reaches a vertex at most this long before its reveal time.
MAX_WASH_OPACITY = 0.96  # More would hide the pooling of an opaque color.


def compute_flat_pigment(backend: ShaderBackend, brush: Brush, controls: ShaderControls) -> Pigment:
    """An even color, which a straight front draws on."""
    start, elapsed, _ = backend.get_vector("timing")
    age = controls.clock - (start + elapsed)
    return Pigment(controls.opacity * backend.smoothstep(age, 0, 1e-3))


def compute_wash_pigment(backend: ShaderBackend, brush: Brush, controls: ShaderControls) -> Pigment:
    """Dilute ink with a ragged edge, a dried rim, pooling, tide lines and granulation."""
    depth, lane, arc_length = backend.get_vector("bristles")
    x, y, _ = backend.get_vector("paper")
    fade = backend.get_vector("flow")[0]
    start, elapsed, time_per_pass = backend.get_vector("timing")
    paper = backend.sample_paper(controls.boil * BOIL_PAPER_SHIFT + x, y)
    lane = paper.mottle * 0.004 + lane * 0.022
    passes = sample_streaks(backend, brush.bristles, arc_length * 0.3, lane, FilterMode.MIPMAP)
    age = controls.clock - ((paper.mottle + passes) * time_per_pass * 0.2 + (start + elapsed))
    feather = controls.bleed * backend.smoothstep(age, 0, BLEED_SPREAD_TIME)
    water = controls.wetness * 1.4 + 0.3

    depth = paper.ripple * 0.024 + (paper.mottle * 0.035 + (paper.tooth * 0.008 + depth))
    depth = (paper.fibers * 0.06 + (paper.ripple * 0.06 + 0.45)) * feather + depth
    edge = backend.smoothstep(depth, 0, feather * 0.8 + 0.03)
    # Pigment flows to the edge as the water evaporates, and leaves a paler band behind the rim.
    depth = backend.maximum(depth, 0)
    rim = backend.exp(depth * -13) * (paper.mottle * 0.3 + 0.85) + backend.exp(depth * -1.1) * 0.2

    # Where a wetter patch pushes into a drier one, it leaves a tide line.
    tide = paper.mottle + (paper.ripple * 0.12 + (passes * 0.45 + (fade * -3 + 0.95)))
    tide_line = backend.smoothstep(tide, -0.07, 0.03) * (backend.exp(abs(tide) * -5) + 0.5) - 0.5
    pooling = paper.mottle * 0.15 + (passes * 0.12 + (tide_line * 0.22 + paper.ripple * 0.04))
    log_density = (rim * (1 - controls.bleed) + pooling) * water + paper.tooth * -0.075
    log_density += controls.load * 1.4 - 0.75

    mist = backend.smoothstep(fade * (paper.mottle * 0.13 + (passes * 0.09 + 1.2)), 0, 1)
    # A dry brush skips the hollows of the paper, first at the edge.
    skipping = controls.dryness * -7 + (backend.clip(depth, 0, 0.5) * 3 + 5.5)
    coverage = backend.smoothstep(paper.tooth * 0.8 + (passes * 0.6 + skipping), -0.4, 0.4)
    density = backend.exp(log_density) * edge * coverage * (1 - mist) ** 1.6
    density *= backend.smoothstep(age / time_per_pass, 1 - REVEAL_LEAD_PASSES, -1)
    return Pigment(1 - (1 - backend.clip(controls.opacity, 0, MAX_WASH_OPACITY)) ** density)


def compute_brushed_pigment(
    backend: ShaderBackend, brush: Brush, controls: ShaderControls
) -> Pigment:
    """Opaque paint: one pass of the brush around the outline, and parallel passes inside it."""
    depth, lane, arc_length = backend.get_vector("bristles")
    x, y, _ = backend.get_vector("paper")
    fade, pass_fraction, _ = backend.get_vector("flow")
    start, elapsed, time_per_pass = backend.get_vector("timing")
    paper = backend.sample_paper(controls.boil * BOIL_PAPER_SHIFT + x, y)
    arc_length = controls.boil * BOIL_BRISTLE_SHIFT + arc_length

    position = backend.sin(arc_length * 0.23 + lane * 0.5) * 0.22 + lane * (1 / PASS_BREADTH)
    pass_index = backend.floor(position)
    across_pass = position - pass_index
    is_border = backend.smoothstep(paper.mottle * 0.16 + depth, 0.501, 0.5)
    streaks = backend.call_function(
        sample_streaks,
        brush.bristles,
        _interpolate_values(pass_index * 7.3 + arc_length * 0.7, (x + y * 0.6) * 0.8, is_border),
        _interpolate_values(position * (0.45 * PASS_BREADTH), depth * 0.6, is_border),
        get_streak_filter(brush),
    )

    feather = controls.bleed * 0.5
    depth = streaks * 0.03 + (paper.mottle * 0.025 + (paper.ripple * 0.006 + (depth + 0.04)))
    depth = (paper.fibers * 0.07 + (paper.ripple * 0.06 + 0.7)) * feather + depth
    edge = backend.smoothstep(depth, 0, feather + 0.02)
    surplus = backend.clip(depth, 0, 0.4) * 11 + (controls.dryness * -9 + (fade * -8 + 5.3))
    coverage = backend.smoothstep(streaks * 0.85 + (paper.tooth * 0.5 + surplus), -0.3, 0.4)

    # The paint is thinner where a pass ends, and thicker where the next one overlaps it.
    pass_tone = backend.sin(pass_index * 2.4 + arc_length * 0.21) * 0.7 + (across_pass * -1.2 + 0.6)
    thickness = streaks * 0.8 + (pass_tone * (1 - is_border) + (controls.load * 3 - 1.5))
    thinness = backend.smoothstep(thickness, 1, -3)
    gain = thickness * -0.035 + 1

    # The draw-on lays one pass at a time, with a ragged side and a round, fringed tip.
    ragged_position = streaks * 0.09 + (paper.mottle * 0.1 + position)
    drawn_index = backend.floor(ragged_position)
    tip_side = ragged_position - drawn_index - 0.5
    tip_lag = tip_side * tip_side * 0.3 + (streaks * -0.03 + pass_fraction)
    lag = (tip_lag + (drawn_index - position) - 1.6) * time_per_pass
    is_drawn = backend.smoothstep(controls.clock - (start + elapsed + lag), 0, 1e-3)
    return Pigment(edge * coverage * is_drawn * controls.opacity, gain, thinness * thinness * 0.035)


def _interpolate_values(first: Scalar, second: Scalar, factor: Scalar) -> Scalar:
    return (second - first) * factor + first
