"""Previews of brushes and subjects, as icons and enum items."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy.utils.previews
from bpy.types import Context, ImagePreview

from .model_library import get_library

if TYPE_CHECKING:
    from brush_core.numeric.types import FloatArray

EnumItem = tuple[str, str, str, int | str, int]  # Identifier, label, tooltip, icon and value.
# No model can have this identifier, because a name is never blank.
AUTOMATIC_SUBJECT_ITEM = (" ", "Automatic", "Guess what the figure is", "QUESTION", 0)
UNLISTED_BRUSH_VALUE = -1
UNLISTED_BRUSH_ITEM = (
    " ",
    "Other",
    "A brush that is not in the library",
    "QUESTION",
    UNLISTED_BRUSH_VALUE,
)
BUTTON_ICON_SIZE = 32  # Pixels


def get_brush_icon(name: str, preview_name: str = "stroke") -> int:
    """Return the icon ID of one of a brush's previews, or 0 if there is none."""
    path = _list_model_files("brush").get(name)

    def read_pixels(path: Path) -> "FloatArray | None":
        from brush_core.formats.png import decode_png

        data = get_library("brush").read_model(path).previews.get(preview_name)
        return decode_png(data, "RGBA") if data else None

    return _ensure_icon(path, preview_name, read_pixels) if path else 0


def get_brush_enum_items(owner: Any, context: Context) -> list[EnumItem]:
    return [
        _cache_item((name, name, f"Paint with {name}", get_brush_icon(name), index))
        for index, name in enumerate(get_library("brush").list_names())
    ]


def get_brush_preview_items(settings: Any, context: Context) -> list[EnumItem]:
    """Return the library's brushes, and a placeholder if `settings.brush` is not one of them."""
    items = get_brush_enum_items(settings, context)
    if get_brush_index(settings.brush) == UNLISTED_BRUSH_VALUE:
        items.append(UNLISTED_BRUSH_ITEM)
    return items


def get_brush_index(name: str) -> int:
    names = get_library("brush").list_names()
    return names.index(name) if name in names else UNLISTED_BRUSH_VALUE


def get_subject_icon(name: str) -> int:
    """Return the icon ID of a subject's thumbnail, or 0 if there is none."""
    path = _list_model_files("subject").get(name)
    return _ensure_icon(path, "thumbnail", _render_subject) if path else 0


def get_subject_enum_items(owner: Any, context: Context) -> list[EnumItem]:
    """Return the item for no subject, then one for each name in the library's order."""
    items: list[EnumItem] = [AUTOMATIC_SUBJECT_ITEM]
    for value, (name, path) in enumerate(_list_model_files("subject").items(), 1):
        icon_id = _ensure_icon(path, "thumbnail", _render_subject)
        items.append(_cache_item((name, name, f"Complete the figure as {name}", icon_id, value)))
    return items


def _render_subject(path: Path) -> "FloatArray":
    from brush_core.sketch.subject import read_thumbnail
    from brush_core.sketch.thumbnail_image import render_thumbnail

    return render_thumbnail(read_thumbnail(path))


def _list_model_files(kind: str) -> dict[str, Path]:
    library = get_library(kind)
    return library.list_builtin_files() | library.list_user_files()


def _ensure_icon(
    path: Path, preview_name: str, read_pixels: "Callable[[Path], FloatArray | None]"
) -> int:
    """Return the cached icon of a model file, or 0 if it has none.

    `read_pixels` returns RGBA in [0, 1], shape (height, width, 4), top row first.
    """
    from brush_core import BrushError

    previews = _get_preview_collection()
    key = f"{preview_name} {path} {path.stat().st_mtime_ns}"
    if key not in previews:
        preview = previews.new(key)
        # A damaged file gets no icon. The error is reported when the model is used.
        with suppress(BrushError):
            if (pixels := read_pixels(path)) is not None:
                _write_preview(preview, pixels)
    return previews[key].icon_id if previews[key].image_size[0] else 0


def _write_preview(preview: ImagePreview, pixels: "FloatArray") -> None:
    """Set the large image, which thumbnails show, and the small one, which buttons show."""
    from PIL import Image

    image = Image.fromarray((255 * pixels[::-1]).round().astype("u1"))
    preview.image_size = image.size
    preview.image_pixels.foreach_set(memoryview(image.tobytes()).cast("i"))
    image.thumbnail((BUTTON_ICON_SIZE, BUTTON_ICON_SIZE))
    preview.icon_size = image.size
    preview.icon_pixels.foreach_set(memoryview(image.tobytes()).cast("i"))


@cache
def _get_preview_collection() -> Any:
    return bpy.utils.previews.new()


@cache
def _cache_item(item: EnumItem) -> EnumItem:
    """Keep an enum item's strings alive, because Blender stores pointers to them."""
    return item


def unregister() -> None:
    bpy.utils.previews.remove(_get_preview_collection())
    _get_preview_collection.cache_clear()
