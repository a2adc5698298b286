import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import brush_core
from brush_core import BrushError
from brush_core.formats.brush_file import read_brush
from brush_core.formats.png import decode_png
from brush_core.geometry.stroke_batch import StrokeBatch
from brush_core.learning import brush_simulation
from brush_core.learning.brush_simulation import simulate_stroke
from brush_core.learning.footprint_measurement import measure_footprints
from brush_core.learning.pipeline import train_brush_file, train_from_frames, train_from_pen_strokes
from brush_core.learning.presets import train_simulated_brush
from brush_core.learning.sample_preview import draw_strokes_preview
from brush_core.numeric.interpolation import wrap_angles
from helpers.training_data import create_widening_strokes, to_image

UNIT_LINE = np.array([[0.0, 0], [1, 0]])
FRAME_SIDE = 1300


def test_pen_strokes_teach_their_pressure(tmp_path):
    fractions = []
    strokes = [stroke.tolist() for stroke in create_widening_strokes()]
    train_brush_file(str(tmp_path / "pen.brush"), strokes, progress=fractions.append)
    (footprints,) = brush_core.footprints(
        [0.7 * UNIT_LINE], read_brush(tmp_path / "pen.brush"), 0.06
    )
    first_third, _, last_third = np.array_split(footprints[:, 3], 3)
    assert last_third.mean() > 1.6 * first_third.mean()
    assert fractions == sorted(fractions) and fractions[-1] > 0.8


def test_preview_separates_overlapping_strokes():
    angles = np.linspace(0, np.pi, 8, endpoint=False)
    strokes = [np.outer([-1, 0, 1], [np.cos(angle), np.sin(angle)]) for angle in angles]
    batch = StrokeBatch.from_strokes(strokes, [np.full(3, 0.1)] * 8)
    is_ink = decode_png(draw_strokes_preview(batch), "L") < 0.5
    _, component_count = ndimage.label(is_ink)
    assert component_count == 8


def test_mouse_strokes_are_refused():
    strokes = [stroke * [1, 1, 0] + [0, 0, 0.01] for stroke in create_widening_strokes()]
    with pytest.raises(BrushError, match="no pressure"):
        train_from_pen_strokes(strokes)


def test_measured_footprints_match_the_simulated_ones():
    stroke = simulate_stroke(["corner"], brush_simulation.SIDE, np.random.default_rng(0))
    measured = measure_footprints(stroke.render_frames()).footprints
    expected = stroke.footprints
    assert measured[:, :4] / brush_simulation.PIXELS_PER_MM == pytest.approx(
        expected[:, :4], abs=0.4
    )
    assert np.abs(wrap_angles(measured[:, 4] - expected[:, 4])).max() < 0.06


def test_image_sequences_teach_the_footprint_angle(tmp_path):
    rng = np.random.default_rng(0)
    for stroke_index in range(3):
        directory = tmp_path / str(stroke_index)
        directory.mkdir()
        stroke = simulate_stroke(["straight"], brush_simulation.SIDE, rng)
        for frame_index, (darkness, origin) in enumerate(stroke.render_frames()):
            frame = Image.new("L", (FRAME_SIDE, FRAME_SIDE), 230)
            position = (FRAME_SIDE // 2 + int(origin.real), FRAME_SIDE // 2 + int(origin.imag))
            frame.paste(to_image(0.9 - 0.8 * darkness.clip(0, 1)), position)
            frame.reduce(2).transpose(Image.FLIP_TOP_BOTTOM).save(directory / f"f{frame_index}.png")
    (footprints,) = brush_core.footprints([UNIT_LINE], train_from_frames(tmp_path))
    assert footprints[20:-20, 4].mean() == pytest.approx(0.85, abs=0.15)


def test_seed_rebuilds_a_builtin_brush():
    (rebuilt,) = brush_core.footprints([UNIT_LINE], train_simulated_brush("liner"))
    (builtin,) = brush_core.footprints([UNIT_LINE], "liner")
    assert rebuilt[:, :4] == pytest.approx(builtin[:, :4], abs=0.001)
