"""Simulated hand drawings for the sources of suggestions: repetitions, mirror pairs, a character.

Shapes are built from complex points, x + iy, and returned as arrays of shape (point_count, 2).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline

from brush_core.geometry.polyline import from_complex, sample_polylines, to_complex

MOTIF_KINDS = ("line", "arc", "picket", "petal", "circle", "box", "wave", "curve")
LAYOUTS = ("row", "hatching", "ring", "bend", "receding", "upright bend")


@dataclass(frozen=True)
class CompletionCase:
    sketch: list
    expected: list
    kind: str


def create_spline(*points, closed=False):
    knots = np.array([*points, points[0]] if closed else points, complex)
    times = np.concatenate([[0], np.sqrt(np.abs(np.diff(knots))).cumsum()])
    spline = CubicSpline(times, knots, bc_type="periodic" if closed else "natural")
    return spline(np.linspace(0, times[-1], 60))


def create_ellipse(center, width, height, start_angle=0.0):
    angles = start_angle + np.linspace(0, 2 * np.pi, 60)
    return center + width * np.cos(angles) + 1j * height * np.sin(angles)


def create_shape(kind, rng):
    """Return one stroke of about unit size."""
    if kind == "line":
        return np.array([-0.5j, 0.5j])
    if kind == "arc":
        return 0.5 * np.exp(1j * np.linspace(0, rng.uniform(1.2, 3.6), 30))
    if kind == "picket":
        return np.array([-0.12 - 0.5j, -0.12 + 0.3j, 0.5j, 0.12 + 0.3j, 0.12 - 0.5j])
    if kind == "petal":
        width = rng.uniform(0.12, 0.3)
        return create_spline(-0.5j, -width + 0.1j, 0.5j, width + 0.1j, -0.5j)
    if kind == "circle":
        return create_ellipse(0, 0.4, 0.4 * rng.choice([1, 0.7]))
    if kind == "box":
        return np.array([-0.3 - 0.4j, 0.3 - 0.4j, 0.3 + 0.4j, -0.3 + 0.4j, -0.3 - 0.4j])
    if kind == "wave":
        heights = np.linspace(-0.5, 0.5, 50)
        return 1j * heights + 0.1 * np.sin(heights * rng.uniform(5, 14))
    return create_spline(*to_complex(rng.normal(0, 0.25, (4, 2)).cumsum(axis=0)))


def draw_by_hand(stroke, jitter, rng, reverse_probability=0.3):
    """Return the stroke with a smooth error of RMS `jitter`, another density and maybe reversed."""
    fractions = np.linspace(0, 1, rng.integers(25, 90))
    points = sample_polylines([from_complex(stroke)], 0, fractions)
    is_closed = abs(stroke[0] - stroke[-1]) < 1e-9
    frequencies = np.arange(3) * (2 if is_closed else 1)
    waves = np.cos(np.pi * np.outer(fractions, frequencies) + rng.uniform(0, 2 * np.pi, 3))
    points = points + jitter * waves @ to_complex(rng.normal(0, [[0.8], [0.5], [0.3]], (3, 2)))
    points = points + 0.1 * jitter * to_complex(rng.normal(size=(len(points), 2)))
    if rng.random() >= reverse_probability:
        return points
    if is_closed:
        points = np.roll(points[:-1], rng.integers(len(points)))
        points = np.append(points, points[0])
    return points[::-1]


def compute_extent(strokes):
    points = np.concatenate(strokes)
    return np.hypot(np.ptp(points.real), np.ptp(points.imag))


def transform_case(sketch, expected, kind, rng, angle=0.0):
    """Return the case turned by `angle`, at a random position and scale."""
    factor = np.exp(rng.uniform(-4, 4) + 1j * angle)
    offset = complex(*rng.normal(0, 5, 2))
    placed = [
        [from_complex(factor * (stroke + offset)) for stroke in strokes]
        for strokes in (sketch, expected)
    ]
    return CompletionCase(*placed, kind)


def create_repetition_case(rng, jitter=None, copy_count=4):
    """Return an unrelated stroke and copies of a motif; `expected` is the next copy.

    `jitter` is the RMS error of each stroke and of each copy's pose, in motif diagonals.
    """
    jitter = rng.uniform(0.005, 0.03) if jitter is None else jitter
    layout = rng.choice(LAYOUTS)
    if layout == "hatching":
        motif = [create_shape(rng.choice(["line", "line", "wave"]), rng)]
    else:
        motif = [create_shape(rng.choice(MOTIF_KINDS), rng)]
        for _ in range(rng.integers(3)):
            factor = rng.uniform(0.3, 0.9) * np.exp(2j * np.pi * rng.random())
            offset = complex(*rng.normal(0, 0.25, 2))
            motif.append(factor * create_shape(rng.choice(MOTIF_KINDS), rng) + offset)
    center = np.concatenate(motif).mean()
    motif = [(stroke - center) / compute_extent(motif) for stroke in motif]

    step = rng.uniform(0.06, 0.3) if layout == "hatching" else 0.4 * 7 ** rng.random()
    step *= rng.choice([-1, 1]) * np.exp(1j * rng.uniform(-0.5, 0.5))
    rate = {
        "ring": 2j * np.pi / rng.integers(copy_count + 2, 17),
        "bend": 1j * rng.uniform(0.05, 0.3),
        "upright bend": 1j * rng.uniform(0.1, 0.3),
        "receding": -rng.uniform(0.05, 0.25),
    }.get(layout, 0) * rng.choice([1, 1, -1])
    powers = np.exp(rate * np.arange(copy_count + 1))
    positions = step * (powers.cumsum() - powers)
    factors = np.ones_like(powers) if layout == "upright bend" else powers
    reverse_probability = rng.choice([0, 0.4])
    is_shuffled = rng.random() < 0.25

    unrelated = 2 * create_shape(rng.choice(MOTIF_KINDS), rng)
    unrelated = (unrelated + rng.uniform(1, 4)) * np.exp(2j * np.pi * rng.random())
    sketch = [unrelated]
    for position, factor in zip(positions[:-1], factors[:-1], strict=True):
        shift, distortion = 0.7 * jitter * to_complex(rng.normal(size=(2, 2)))
        for index in rng.permutation(len(motif)) if is_shuffled else range(len(motif)):
            stroke = draw_by_hand(motif[index], jitter, rng, reverse_probability)
            sketch.append(position + factor * (shift + (1 + 2 * distortion) * stroke))
    expected = [positions[-1] + factors[-1] * stroke for stroke in motif]
    return transform_case(sketch, expected, layout, rng, rng.uniform(0, 2 * np.pi))


def create_lattice_case(rng):
    """Return a row of a motif and the start of a second row; `expected` is the next copy."""
    motif = create_shape(rng.choice(["arc", "circle", "box", "petal", "picket"]), rng)
    row_length = rng.integers(3, 7)
    columns = rng.uniform(0.9, 1.6) * np.arange(row_length)
    second_row = columns + rng.choice([0, 0.5]) * columns[1] - 1j * rng.uniform(0.6, 1.6)
    second_row = second_row[:: rng.choice([1, 1, -1])]
    *positions, last = [*columns, *second_row[: rng.integers(2, row_length + 1)]]
    jitter = rng.uniform(0.005, 0.04)
    sketch = [position + draw_by_hand(motif, jitter, rng) for position in positions]
    return transform_case(sketch, [last + motif], "lattice", rng)


def create_half_figure(rng):
    """Return strokes left of the y axis, about 2 high, and strokes that are symmetric about it."""
    heights = np.linspace(1, -1, rng.integers(4, 7))
    knots = -rng.uniform(0.35, 0.9, len(heights)) + 1j * heights
    if rng.random() < 0.6:
        knots[[0, -1]] = [1j, -1j]
    side = [create_spline(*knots)] if rng.random() < 0.75 else []
    while len(side) < 2 or (len(side) < 8 and rng.random() < 0.7):
        factor = rng.uniform(0.2, 0.8) * np.exp(2j * np.pi * rng.random())
        stroke = factor * create_shape(rng.choice(MOTIF_KINDS), rng)
        side.append(stroke - stroke.real.max() + complex(*rng.uniform([-0.5, -1], [-0.05, 1])))
    central = []
    if rng.random() < 0.3:
        central.append(create_ellipse(0.3j * rng.normal(), *rng.uniform(0.1, 0.6, 2)))
    if rng.random() < 0.3:
        side = [side[index] for index in rng.permutation(len(side))]
    return side, central


def create_symmetry_case(rng, jitter=None, max_tilt=20):
    """Return one side and the first stroke of the other; `expected` is the rest of that side.

    `jitter` is the RMS error of each stroke in the figure's height. `max_tilt` is in degrees.
    """
    jitter = rng.uniform(0.002, 0.01) if jitter is None else jitter
    side, central = create_half_figure(rng)
    if rng.random() < 0.5:
        side = [-stroke.conj() for stroke in side]
    mirrored = [-stroke.conj() for stroke in side]
    first = mirrored.pop(0 if rng.random() < 0.7 else rng.integers(len(side)))
    sketch = [draw_by_hand(stroke, 2 * jitter, rng) for stroke in [*central, *side, first]]
    tilt = np.radians(rng.uniform(-max_tilt, max_tilt))
    return transform_case(sketch, mirrored, "mirror", rng, tilt)


def draw_character(phase, rng, design=0, jitter=0.004):
    """Return a cartoon character at `phase` (0 to 1) of a walk with a wave, about 2 high.

    `design` seeds the proportions and the amplitudes of the motion.
    """
    proportions = np.random.default_rng(design).uniform(0.75, 1.25, 10)
    angle = 2 * np.pi * phase
    hip = 0.06j * np.cos(2 * angle) + 0.5 * phase
    lean = np.exp(0.15j * proportions[0] * np.sin(angle + 1))
    neck = hip + 0.6j * lean
    width = 0.22 * proportions[1]
    nod = lean * np.exp(0.25j * proportions[2] * np.sin(angle + 2.5))
    radius = 0.3 * proportions[3]
    gaze = 0.15 * np.sin(angle)
    head = [
        create_ellipse(0, 1.1, 1, 2),
        create_spline(-0.85 + 0.63j, -0.95 + 1.35j, -0.3 + 0.96j),
        create_spline(0.85 + 0.63j, 0.95 + 1.35j, 0.3 + 0.96j),
        create_ellipse(gaze - 0.4 + 0.2j, 0.17, 0.25),
        create_ellipse(gaze + 0.4 + 0.2j, 0.17, 0.25),
        create_ellipse(1.3 * gaze - 0.4 + 0.15j, 0.05, 0.06),
        create_ellipse(1.3 * gaze + 0.4 + 0.15j, 0.05, 0.06),
        1.4 * gaze + np.array([-0.1 - 0.12j, 0.1 - 0.12j, -0.27j, -0.1 - 0.12j]),
        gaze + create_spline(-0.45 - 0.42j, -(0.62 + 0.08 * np.cos(angle)) * 1j, 0.45 - 0.42j),
    ]
    head = [neck + nod * radius * (stroke + 1j) for stroke in head]
    body = [
        create_spline(-0.08 + 0.6j, -width + 0.42j, -1.1 * width + 0.15j, -width),
        create_spline(0.08 + 0.6j, width + 0.42j, 1.1 * width + 0.15j, width),
        create_spline(-width, -0.04j, width),
        create_ellipse(0.38j, 0.025, 0.025),
        create_ellipse(0.22j, 0.025, 0.025),
    ]
    body = [hip + lean * stroke for stroke in body]
    arms = []
    legs = []
    for side in (-1, 1):
        swing = np.sin(angle + (side > 0) * 2)
        shoulder = hip + lean * (side * width + 0.42j)
        raised = side * (1.1 + 0.7 * proportions[4] * swing)
        bend = side * (0.5 + 0.5 * proportions[5] * swing)
        outlines, wrist, direction = _create_limb(
            shoulder, raised, bend, 0.27 * proportions[6], 0.035
        )
        arms += [*outlines, wrist + direction * create_ellipse(0.07, 0.08, 0.065)]
        stride = side * (0.2 + 0.3 * proportions[7] * np.sin(angle + (side > 0) * np.pi))
        bend = -side * 0.3 * proportions[8] * (1 + np.cos(angle + side))
        root = hip + lean * (0.55 * side * width - 0.03j)
        outlines, ankle, direction = _create_limb(root, stride, bend, 0.3 * proportions[9], 0.045)
        legs += [*outlines, ankle + direction * create_ellipse(0.045 + 0.06j * side, 0.05, 0.13)]
    parts = [*head, *body, *arms, *legs] if design % 2 == 0 else [*body, *legs, *head, *arms]
    return [from_complex(draw_by_hand(stroke, jitter, rng, 0.15)) for stroke in parts]


def _create_limb(root, angle, bend, length, half_width):
    upper = -1j * np.exp(1j * angle)
    lower = upper * np.exp(1j * bend)
    centerline = create_spline(root, root + length * upper, root + length * (upper + lower))
    tangents = np.gradient(centerline)
    normals = 1j * half_width * tangents / np.abs(tangents)
    return [centerline + normals, centerline - normals], centerline[-1], lower


def warp_drawing(strokes, rng, amount=1.0):
    """Return the drawing in a new pose: moved, squashed, and with two regions turned."""
    points = np.concatenate([to_complex(stroke) for stroke in strokes])
    center = points.mean()
    size = compute_extent([points])
    joints = rng.choice(points, 2)
    tips = rng.choice(points, 2)
    angles = rng.normal(0, 0.25 * amount, 2)
    rotation, shear, shift = amount * to_complex(rng.normal(0, [[0.07], [0.05], [0.06]], (3, 2)))
    shift *= size * rng.choice([0.2, 1, 2])

    def warp_points(points):
        for joint, tip, angle in zip(joints, tips, angles, strict=True):
            weights = np.exp(-0.5 * (np.abs(points - tip) / (0.25 * size)) ** 2)
            points = joint + (points - joint) * np.exp(1j * angle * weights)
        offsets = points - center
        return center + shift + np.exp(rotation) * offsets + shear * offsets.conj()

    warped = [warp_points(to_complex(stroke)) for stroke in strokes]
    return [from_complex(draw_by_hand(stroke, 0.003 * size, rng)) for stroke in warped]


def roughen_drawing(strokes, rng):
    """Return the drawing as a rough: short overlapping strokes, each line drawn about twice."""
    size = compute_extent([to_complex(stroke) for stroke in strokes])
    pieces = []
    for stroke in strokes:
        length = np.abs(np.diff(to_complex(stroke))).sum()
        span = min(0.2 * size / (length + 1e-9), 0.7)
        for middle in np.linspace(0, 1, round(2.2 / span)) + rng.normal(0, 0.1 * span):
            fractions = middle + span * rng.uniform(0.3, 0.7) * np.linspace(-1, 1, 20)
            piece = sample_polylines([stroke], 0, fractions.clip(0, 1))
            pieces.append(from_complex(draw_by_hand(piece, 0.002 * size, rng)))
    return pieces


def resegment_drawing(strokes, rng):
    """Return the same lines, with the pen lifted at random positions."""
    size = compute_extent([to_complex(stroke) for stroke in strokes])
    pieces = []
    for stroke in strokes:
        length = np.abs(np.diff(to_complex(stroke))).sum()
        cuts = np.sort([0, *rng.uniform(0.1, 0.9, rng.poisson(4 * length / size)), 1])
        pieces += [
            from_complex(sample_polylines([stroke], 0, np.linspace(start, end, 25)))
            for start, end in pairwise(cuts)
        ]
    return pieces


def split_at_stroke(strokes, fraction):
    """Return the whole strokes nearest to `fraction` of the ink, and the others."""
    lengths = np.cumsum([np.abs(np.diff(to_complex(stroke))).sum() for stroke in strokes])
    count = min(np.abs(lengths - fraction * lengths[-1]).argmin() + 1, max(len(strokes) - 1, 1))
    return strokes[:count], strokes[count:]


def draw_dog(phase, rng, jitter=0.004):
    """Return a running dog in side view, whose legs cross, at `phase` (0 to 1) of its stride."""
    angle = 2 * np.pi * phase
    stretch = 0.07 * np.cos(angle)
    chest = 0.45 + stretch + 0.07j * np.sin(angle)
    rump = -0.45 - stretch - 0.07j * np.sin(angle + 0.6)
    back = create_spline(
        chest + 0.2 + 0.3j, chest + 0.2j, 0.2j - 0.6j * stretch, rump + 0.2j, rump - 0.18
    )
    belly = create_spline(
        chest + 0.3 + 0.12j, chest + 0.1 - 0.17j, -0.14j, rump - 0.1j, rump - 0.18
    )
    head = [
        create_spline(
            -0.12 - 0.05j,
            -0.08 + 0.17j,
            0.12 + 0.16j,
            0.2 + 0.06j,
            0.4 + 0.03j,
            0.36 - 0.12j,
            -0.02 - 0.2j,
        ),
        create_ellipse(0.41 + 0.02j, 0.035, 0.03),
        create_ellipse(0.1 + 0.06j, 0.025, 0.035),
        create_spline(0.34 - 0.07j, 0.22 - 0.09j, 0.14 - 0.05j),
        -0.02
        + 0.14j
        + np.exp(0.5j * np.sin(angle + 1))
        * create_spline(0, -0.2 + 0.06j, -0.3 - 0.05j, -0.06 - 0.07j),
    ]
    head = [chest + 0.33 + 0.34j + np.exp(0.15j * np.cos(angle)) * stroke for stroke in head]
    tail = (
        rump
        - 0.13
        + 0.12j
        + np.exp(0.4j * np.sin(angle + 2)) * create_spline(0, -0.2 + 0.12j, -0.26 + 0.34j)
    )
    legs = []
    for root, lag, sign in ((chest, 0, -1), (chest, 0.9, -1), (rump, 3.1, 1), (rump, 4, 1)):
        bend = sign * 0.4 * (1 + np.sin(angle + lag))
        outlines, ankle, direction = _create_limb(
            root - 0.12j, 0.65 * np.cos(angle + lag), bend, 0.24, 0.035
        )
        legs += [*outlines, ankle + direction * create_ellipse(0.03 + 0.03j, 0.04, 0.075)]
    strokes = [*head, back, belly, *legs, tail]
    return [from_complex(draw_by_hand(stroke + phase, jitter, rng, 0.15)) for stroke in strokes]
