"""Read scans, photos and film frames."""

import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..errors import BrushError
from ..numeric.types import FloatArray

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"}
MAX_PIXEL_COUNT = 150_000_000
TIFF_WHITE_IS_ZERO = 0  # A value of the PhotometricInterpretation tag.


def read_image(path: Path, max_side: int) -> FloatArray:
    """Read an image upright and opaque, reduced to at most `max_side` pixels on a side.

    Returns:
        sRGB values in [0, 1], top row first, shape (rows, columns, 1 or 3).

    Raises:
        BrushError: The file is not a readable image, or exceeds MAX_PIXEL_COUNT.
    """
    size_message = (
        f"{path.name} has over {MAX_PIXEL_COUNT // 10**6} million pixels, which is the limit. "
        "Scale it down"
    )
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as file,
        ):
            if file.width * file.height > MAX_PIXEL_COUNT:
                raise Image.DecompressionBombError
            file.draft(None, (max_side, max_side))
            if file.mode.startswith(("I", "F")):
                return _read_deep_grayscale(file, max_side)
            return _read_eight_bit(file, max_side)
    except Image.DecompressionBombError as error:
        raise BrushError(size_message) from error
    except UnidentifiedImageError as error:
        raise BrushError(f"Cannot read {path.name}: give a PNG, JPEG or TIFF image") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise BrushError(f"Cannot read {path.name}: {error}") from error


def _read_deep_grayscale(file: Image.Image, max_side: int) -> FloatArray:
    """Read 16 or 32 bits per sample, which Pillow would clip, and does not invert."""
    interpretation = file.getexif().get(ExifTags.Base.PhotometricInterpretation)
    full_scale = 2**16 - 1 if file.mode.startswith("I;16") else 0
    image = ImageOps.exif_transpose(file).convert("F")
    image.thumbnail((max_side, max_side))
    gray = np.asarray(image)[..., None].clip(0)
    if interpretation == TIFF_WHITE_IS_ZERO:
        gray = max(full_scale, gray.max()) - gray
    return gray / max(gray.max(), 1e-9)


def _read_eight_bit(file: Image.Image, max_side: int) -> FloatArray:
    """Composite over white, or over black if the image is pale marks on transparency."""
    ImageOps.exif_transpose(file, in_place=True)
    mode = "RGBA" if file.has_transparency_data else "RGB"
    image = file if file.mode == mode else file.convert(mode)
    image.thumbnail((max_side, max_side))
    pixels: FloatArray = np.asarray(image) / np.float32(255)
    if mode == "RGB":
        return pixels
    alpha = pixels[..., 3:]
    premultiplied = pixels[..., :3] * alpha
    is_pale = premultiplied.mean(axis=(0, 1)).min() > 0.5 * alpha.mean()
    if is_pale and alpha.mean() < 0.25:
        return premultiplied
    return np.add(premultiplied, 1 - alpha)
