"""Lines, curves and ellipses: fitting, the stroke notation, encoding and interpolation."""

import numpy as np
import pytest

from brush_core.geometry.polyline import resample_polyline, to_complex
from brush_core.sketch.postprocessing import interpolate_steps
from brush_core.sketch.primitives import StepKind, flatten_primitives
from brush_core.sketch.sequence_encoding import count_primitive_steps, encode_primitives
from brush_core.sketch.training.designs import load_designs, read_design_texts
from brush_core.sketch.training.drawing_selection import rank_drawings
from brush_core.sketch.training.primitive_fitting import fit_ellipse, fit_primitives
from brush_core.sketch.training.stroke_notation import parse_drawing

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], float)


def create_arc(turn_count, point_count=60):
    angles = np.linspace(0, 2 * np.pi * turn_count, point_count)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def add_tremor(stroke):
    points = resample_polyline(stroke, 0.05)
    return points + np.random.default_rng(0).normal(0, 0.004, points.shape)


@pytest.mark.parametrize(
    ("stroke", "expected_kinds"),
    [
        (SQUARE[:2], [StepKind.LINE]),
        (SQUARE, [StepKind.LINE] * 4),
        (create_arc(0.5), [StepKind.CURVE]),
        (create_arc(0.97) * [2, 1], [StepKind.ELLIPSE]),
        (create_arc(1.1), [StepKind.ELLIPSE]),
    ],
)
def test_freehand_stroke_becomes_its_primitives(stroke, expected_kinds):
    [primitives] = fit_primitives([add_tremor(stroke)])
    assert [primitive.kind for primitive in primitives] == expected_kinds


def test_dot_becomes_a_small_circle():
    _, [dot] = fit_primitives([SQUARE, np.array([[0.5, 0.5]])])
    assert dot.kind == StepKind.ELLIPSE
    assert np.linalg.norm(dot.points, axis=1) == pytest.approx(0.011)


def test_ellipse_fit_keeps_the_start_and_direction():
    points = (create_arc(-1, 49) * [3, 1]) @ [[0.8, 0.6], [-0.6, 0.8]] + 5
    ellipse, error = fit_ellipse(points)
    assert ellipse == pytest.approx(points, abs=1e-5)
    assert error < 1e-5
    assert fit_ellipse(np.linspace([0, 0], [1, 1], 9))[1] > 0.3


def test_notation_mirrors_and_omits_strokes():
    text = "mL 10,20 30,40 30,60; ?E 50,50 4,2; S 0,0 5,5 10,0! 20,0"
    left, right, ellipse, _ = flatten_primitives(parse_drawing(text))
    assert left.tolist() == [[10, -20], [30, -40], [30, -60]]
    assert right.tolist() == [[90, -20], [70, -40], [70, -60]]
    assert np.ptp(ellipse, axis=0) == pytest.approx([8, 4])
    *_, spline = strokes = parse_drawing(text, include_optional=False)
    assert len(strokes) == 3
    assert [primitive.kind for primitive in spline] == [StepKind.CURVE, StepKind.LINE]


def test_every_design_is_encoded_with_its_corners_on_steps():
    for name in read_design_texts():
        for design in load_designs(name):
            assert count_primitive_steps(design) <= 104, name
            sequence, kinds = encode_primitives(design, 104)
            assert sequence.shape == (104, 3)
            expected = [
                point
                for stroke in design
                if stroke[0].kind != StepKind.ELLIPSE
                for point in (stroke[0].points[0], *(each.points[-1] for each in stroke))
            ]
            assert np.allclose(sequence[kinds == StepKind.CORNER, :2], expected, atol=1e-6)


def test_interpolation_rounds_a_curve_and_straightens_a_line():
    arc = interpolate_steps(to_complex(create_arc(0.5, 7)), np.array([2, 1, 1, 1, 1, 1, 2]))
    assert np.abs(arc) == pytest.approx(1, abs=0.005)
    noisy_corner = np.array([0, 1 + 0.2j, 2, 2.1 + 1j, 2 + 2j])
    corner = interpolate_steps(noisy_corner, np.array([2, 3, 2, 3, 2]))
    assert np.all(np.isclose(corner.imag, 0) | np.isclose(corner.real, 2))


def test_scribble_ranks_below_clean_drawings():
    boxes = [[SQUARE * [1, height]] for height in np.linspace(0.8, 1.2, 6)]
    scribble = [np.array([[0, 0], [1, 1], [0.01, 0], [1, 0.99], [0, 1]])] * 2
    ranked = rank_drawings("box", [scribble, *boxes], 104)
    assert [len(strokes) for strokes in ranked] == [1] * 6 + [2]
