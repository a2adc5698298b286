"""Read an SVG file as strokes and fills, as a browser would draw it.

`cascade` computes styles, `paths` flattens shapes, and `document` walks the element tree to
produce `primitives`, which `strokes` converts. Blender's own importer ignores style sheets and
<use>.
"""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely

from ...errors import BrushError
from ...geometry.stroke_batch import StrokeBatch
from .cascade import get_tag
from .document import SvgDocument
from .strokes import convert_to_stroke_batch

MAX_FILE_BYTES = 50_000_000


@dataclass(frozen=True)
class SvgDrawing:
    strokes: StrokeBatch  # 2D, in meters, y up, centered on the origin.
    unsupported_features: list[str]  # Names of what was left out or approximated.


def read_svg(path: Path) -> SvgDrawing:
    """Read the file at `path`. No other file and no network resource is opened."""
    byte_count = path.stat().st_size
    if byte_count > MAX_FILE_BYTES:
        raise BrushError(
            f"{path.name} has {byte_count / 1e6:.0f} MB; the limit is "
            f"{MAX_FILE_BYTES / 1e6:.0f} MB. Split it into several files."
        )
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
        if get_tag(root) != "svg":
            raise BrushError(f"its root element is <{get_tag(root)}>; expected <svg>")
        with np.errstate(over="raise", invalid="raise"):
            document = SvgDocument(root)
            primitives = document.convert_to_primitives()
    except RecursionError as error:
        raise BrushError(f"Cannot read {path.name}: its elements are nested too deeply") from error
    except (
        ElementTree.ParseError,
        shapely.errors.GEOSException,
        ValueError,
        LookupError,
        ArithmeticError,
    ) as error:
        raise BrushError(f"Cannot read {path.name} as SVG: {error}") from error

    features = sorted(document.unsupported_features)
    if not primitives:
        reason = f". Not supported: {', '.join(features)}" if features else ""
        raise BrushError(f"{path.name} has no visible path or shape on its page{reason}")
    return SvgDrawing(convert_to_stroke_batch(primitives), features)
