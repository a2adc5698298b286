import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from brush_core import BrushError
from brush_core.formats.image import read_image
from brush_core.learning.pipeline import segment_scan
from brush_core.learning.scan_segmentation import extract_strokes
from helpers.training_data import create_scan, to_image

WHITE = (1, 1, 1)
BLACK = (0.05, 0.05, 0.05)


def mix_colors(coverage, paper=WHITE, ink=BLACK):
    return np.add(paper, coverage[..., None] * np.subtract(ink, paper))


def save_png(values, path):
    to_image(values).save(path, "PNG")


def save_rotated_jpeg(coverage, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    to_image(mix_colors(coverage)).rotate(90, expand=True).save(path, "JPEG", exif=exif)


def save_sheet_on_table(coverage, path):
    save_png(np.pad(mix_colors(coverage), [(0, 60), (0, 70), (0, 0)], constant_values=0.25), path)


def save_16_bit_tiff(coverage, path):
    Image.fromarray((60000 - coverage * 57000).astype(np.uint16)).save(path, "TIFF")


def save_white_is_zero_tiff(coverage, path):
    image = Image.fromarray((5000 + coverage * 57000).astype(np.uint16))
    image.save(path, "TIFF", tiffinfo={ExifTags.Base.PhotometricInterpretation: 0})


def save_on_transparency(coverage, path, ink):
    save_png(np.dstack([np.broadcast_to(ink, (*coverage.shape, 3)), coverage]), path)


SCAN_WRITERS = {
    "clean": lambda coverage, path: save_png(mix_colors(coverage), path),
    "gray paper": lambda coverage, path: save_png(mix_colors(coverage, (0.55, 0.52, 0.45)), path),
    "uneven light": lambda coverage, path: save_png(
        mix_colors(coverage) * np.linspace(0.35, 1, coverage.shape[1])[:, None], path
    ),
    "yellow ink": lambda coverage, path: save_png(mix_colors(coverage, ink=(0.95, 0.8, 0.1)), path),
    "white on black": lambda coverage, path: save_png(mix_colors(coverage, BLACK, WHITE), path),
    "gold on blue": lambda coverage, path: save_png(
        mix_colors(coverage, (0.1, 0.12, 0.3), (0.9, 0.75, 0.3)), path
    ),
    "black on transparent": lambda coverage, path: save_on_transparency(coverage, path, BLACK),
    "white on transparent": lambda coverage, path: save_on_transparency(coverage, path, WHITE),
    "16 bits": save_16_bit_tiff,
    "white is zero": save_white_is_zero_tiff,
    "rotated JPEG": save_rotated_jpeg,
    "on a table": save_sheet_on_table,
}


@pytest.mark.parametrize("kind", SCAN_WRITERS)
def test_strokes_are_found_however_the_scan_is_saved(kind, tmp_path):
    SCAN_WRITERS[kind](create_scan(), tmp_path / "scan")
    _, strokes = segment_scan(tmp_path / "scan")
    assert len(strokes) == 6
    for stroke in strokes:
        assert stroke.width == pytest.approx(35, abs=4)
        assert (stroke.centers[-1] - stroke.centers[0]).real == pytest.approx(312, abs=22)


def test_white_is_zero_tiff_is_read_as_dark_ink(tmp_path):
    coverage = create_scan()
    save_white_is_zero_tiff(coverage, tmp_path / "scan.tif")
    brightness = read_image(tmp_path / "scan.tif", 2000)[..., 0]
    assert brightness[coverage == 0].min() > 0.9
    assert brightness[coverage == 1].max() < 0.1


def draw_level_lines(heights):
    image = Image.new("L", (700, 900))
    for y in heights:
        ImageDraw.Draw(image).line([100, y, 600, y + 8], 255, 8)
    return np.asarray(image, np.float32) / 255


def test_lines_of_a_split_brush_are_one_stroke():
    heights = [top + offset for top in range(100, 800, 200) for offset in (0, 18, 50)]
    strokes = extract_strokes(draw_level_lines(heights))
    assert [stroke.width for stroke in strokes] == pytest.approx([58] * 4, abs=6)


def test_evenly_spaced_thin_strokes_stay_separate():
    assert len(extract_strokes(draw_level_lines(range(100, 800, 40)))) == 18


def test_more_strokes_than_the_limit_are_refused():
    cell = np.zeros((30, 60), np.float32)
    cell[10:20, 10:50] = 1
    with pytest.raises(BrushError, match="320 separate marks; the limit is 300"):
        extract_strokes(np.tile(cell, (20, 16)))


@pytest.mark.parametrize("count", [0, 2])
def test_too_few_strokes_are_refused_with_advice(count, tmp_path):
    coverage = create_scan(count) * bool(count)
    noise = np.random.default_rng(0).normal(0.9, 0.02, (*coverage.shape, 1))
    save_png(mix_colors(coverage) * noise, tmp_path / "page.png")
    with pytest.raises(BrushError, match=f"Found {count} brush strokes in page.png.*Supply"):
        segment_scan(tmp_path / "page.png")


def test_file_that_is_not_an_image_is_refused_by_name(tmp_path):
    (tmp_path / "notes.png").write_text("notes")
    with pytest.raises(BrushError, match=r"Cannot read notes\.png: give a PNG"):
        segment_scan(tmp_path / "notes.png")


def test_truncated_image_is_refused_with_its_cause(tmp_path):
    path = tmp_path / "page.jpg"
    to_image(create_scan()).save(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BrushError, match=r"page\.jpg: image file is truncated"):
        segment_scan(path)


@pytest.mark.parametrize("side", [13_000, 18_000])
def test_oversized_image_is_refused_for_its_size(side, tmp_path):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(BrushError, match="over 150 million pixels"):
        read_image(path, 2000)
