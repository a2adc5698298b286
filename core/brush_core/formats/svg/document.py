"""Reduce an SVG document to filled areas and stroked lines, in painting order."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from ...geometry.fill_regions import apply_fill_rule
from . import values
from .cascade import INITIAL_STYLE, MARKER_PROPERTIES, ComputedStyle, get_tag
from .colors import TRANSPARENT, multiply_alpha
from .coordinates import (
    compute_page_size,
    compute_transform,
    compute_viewport_matrix,
    resolve_length_or_default,
    resolve_position,
)
from .element_index import ElementIndex, get_href
from .paint import add_context_paint, resolve_paint
from .paths import SHAPE_TAGS, Subpath, compute_vertex_direction, flatten_shape
from .primitives import (
    FilledArea,
    Primitive,
    clip_primitives,
    compute_bounding_box_matrix,
    transform_primitives,
)
from .stroking import create_stroked_lines
from .transforms import create_matrix, create_rotation_matrix, parse_view_box
from .values import LengthContext, Size

DEFAULT_PAGE_SIZE = (300.0, 150.0)  # CSS's default size of a replaced element.
GROUP_TAGS = {"g", "a", "switch"}
UNSUPPORTED_TAGS = {
    "text": "text",
    "flowRoot": "text",
    "image": "images",
    "foreignObject": "embedded HTML",
}
RENDERED_TAGS = {"svg", "use", *GROUP_TAGS, *SHAPE_TAGS, *UNSUPPORTED_TAGS}
ANIMATION_TAGS = {"animate", "animateMotion", "animateTransform", "set"}
LUMINANCE_WEIGHTS = (0.2125, 0.7154, 0.0721)
MASK_THRESHOLD = 0.2  # A mask shows what it covers from this value up.
MASK_TOLERANCE = 0.05  # A mask is binary if its values are this close to 0 or 1.
MASK_BOUNDS = {"x": "-10%", "y": "-10%", "width": "120%", "height": "120%"}  # The defaults.


class SvgDocument:
    """A parsed document. `unsupported_features` is complete once it has been converted."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._index = ElementIndex(root)
        self._cascade = self._index.cascade
        self.unsupported_features = self._index.unsupported_features

    def convert_to_primitives(self) -> list[Primitive]:
        """Return what the document paints, in CSS pixels with y down, clipped to its page."""
        root = self._root
        if any(get_tag(element) in ANIMATION_TAGS for element in root.iter()):
            self.unsupported_features.add("animation")
        style = self._cascade.compute_style(root, INITIAL_STYLE)
        if style["display"] == "none":
            return []
        view_box = parse_view_box(root.get("viewBox", ""))
        page_size = compute_page_size(style, view_box)
        size = page_size or DEFAULT_PAGE_SIZE
        # Viewport units are resolved in user units, as they are when the page is not scaled.
        lengths = LengthContext(size, size, style["font-size"])
        primitives = self._convert_viewport(root, style, lengths, size, clip=page_size is not None)
        return self._apply_effects(primitives, style, lengths)

    # Structure

    def _convert_element(
        self, element: Element, parent_style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        """Return an element's primitives in its parent's user units."""
        tag = get_tag(element)
        if tag not in RENDERED_TAGS or not _evaluate_conditions(element):
            return []
        style = self._cascade.compute_style(element, parent_style)
        if style["display"] == "none" or (style["opacity"] == 0 and "is-clip-path" not in style):
            return []
        if tag in UNSUPPORTED_TAGS:
            self.unsupported_features.add(UNSUPPORTED_TAGS[tag])
            return []
        lengths = replace(lengths, font_size=style["font-size"])
        with self._index.mark_element_active(element):
            if tag in SHAPE_TAGS:
                primitives = self._convert_shape(element, style, lengths)
            elif tag in GROUP_TAGS:
                primitives = self._convert_children(element, style, lengths)
            elif tag == "use":
                primitives = self._convert_use(element, style, lengths)
            else:
                primitives = self._convert_nested_viewport(element, style, lengths)
        # A <use>'s x and y are part of its transform, so they move its clip path too.
        offset = resolve_position(style, lengths) if tag == "use" else (0, 0)
        return self._apply_effects(primitives, style, lengths, offset)

    def _convert_children(
        self, element: Element, style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        children = list(element)
        if get_tag(element) == "switch":
            rendered = [child for child in children if get_tag(child) in RENDERED_TAGS]
            children = list(filter(_evaluate_conditions, rendered))[:1]
        converted = [self._convert_element(child, style, lengths) for child in children]
        return list(chain.from_iterable(converted))

    def _convert_use(
        self, element: Element, style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        target = self._index.find_element(get_href(element))
        if target is None:
            return []
        inherited_style = add_context_paint(self._index, style)
        if get_tag(target) not in {"symbol", "svg"}:
            return self._convert_element(target, inherited_style, lengths)
        target_style = self._cascade.compute_style(target, inherited_style)
        target_style |= {name: style[name] for name in ("width", "height") if style[name] != "auto"}
        with self._index.mark_element_active(target):
            primitives = self._convert_nested_viewport(target, target_style, lengths)
        return self._apply_effects(primitives, target_style, lengths)

    def _convert_nested_viewport(
        self, element: Element, style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        width = resolve_length_or_default(lengths, style["width"], 0, "100%")
        height = resolve_length_or_default(lengths, style["height"], 1, "100%")
        clip = style["overflow"] not in {"visible", "auto"}
        primitives = self._convert_viewport(element, style, lengths, (width, height), clip)
        offset = resolve_position(style, lengths)
        return transform_primitives(primitives, create_matrix(translation=offset))

    def _convert_viewport(
        self, element: Element, style: ComputedStyle, lengths: LengthContext, size: Size, clip: bool
    ) -> list[Primitive]:
        """Return an element's children fitted to a viewport of `size` at the origin."""
        if min(size) <= 0:
            return []
        view_box = parse_view_box(element.get("viewBox", ""))
        viewport_size = (view_box[2], view_box[3]) if view_box else size
        lengths = replace(lengths, viewport_size=viewport_size)
        primitives = self._convert_children(element, style, lengths)
        primitives = transform_primitives(primitives, compute_viewport_matrix(element, size))
        return clip_primitives(primitives, shapely.box(0, 0, *size)) if clip else primitives

    # Shapes

    def _convert_shape(
        self, element: Element, style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        subpaths = flatten_shape(element, style, lengths)
        if not subpaths or style["visibility"] in {"hidden", "collapse"}:
            return []
        rings = [subpath.points for subpath in subpaths]
        if style.get("is-clip-path"):
            return [FilledArea(apply_fill_rule(rings, style["clip-rule"]), TRANSPARENT)]

        layers: dict[str, list[Primitive]] = {"fill": [], "stroke": [], "markers": []}
        fill_color = resolve_paint(self._index, style, "fill")
        fill_color = multiply_alpha(fill_color, style["fill-opacity"])
        if fill_color[3] > 0:
            polygon = apply_fill_rule(rings, style["fill-rule"])
            layers["fill"] = [] if polygon.is_empty else [FilledArea(polygon, fill_color)]
        line_color = resolve_paint(self._index, style, "stroke")
        line_color = multiply_alpha(line_color, style["stroke-opacity"])
        if line_color[3] > 0:
            layers["stroke"] = create_stroked_lines(element, subpaths, line_color, style, lengths)
        if get_tag(element) in {"path", "line", "polyline", "polygon"}:
            layers["markers"] = self._convert_markers(subpaths, style, lengths)
        order = dict.fromkeys([*style["paint-order"].split(), *layers])
        return [primitive for name in order for primitive in layers.get(name, [])]

    def _convert_markers(
        self, subpaths: list[Subpath], style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        start, middle, end = (
            self._index.find_element(style[key], "marker") for key in MARKER_PROPERTIES
        )
        if start is None and middle is None and end is None:
            return []
        vertices = [(subpath, index) for subpath in subpaths for index in subpath.vertex_indices]
        markers = [start, *[middle] * (len(vertices) - 2), end]
        primitives = []
        for order, (marker, (subpath, index)) in enumerate(zip(markers, vertices, strict=True)):
            if marker is None:
                continue
            orientation = marker.get("orient", "0")
            angle = compute_vertex_direction(subpath, index) if "auto" in orientation else 0
            with suppress(ValueError):
                angle = values.parse_angle(orientation)
            if orientation == "auto-start-reverse" and order == 0:
                angle += math.pi
            matrix = create_matrix(translation=tuple(subpath.points[index]))
            matrix = matrix @ create_rotation_matrix(angle)
            primitives += transform_primitives(self._convert_marker(marker, style, lengths), matrix)
        return primitives

    def _convert_marker(
        self, marker: Element, shape_style: ComputedStyle, lengths: LengthContext
    ) -> list[Primitive]:
        """Return a marker's primitives with its reference point at the origin."""
        width, height, reference_x, reference_y = (
            resolve_length_or_default(lengths, marker.get(name, ""), index % 2, default)
            for index, (name, default) in enumerate(
                [("markerWidth", "3"), ("markerHeight", "3"), ("refX", "0"), ("refY", "0")]
            )
        )
        context = add_context_paint(self._index, shape_style)
        style = self._index.compute_document_style(marker)
        style |= {name: context[name] for name in ("context-fill", "context-stroke")}
        clip = style["overflow"] not in {"visible", "auto"}
        with self._index.mark_element_active(marker):
            primitives = self._convert_viewport(marker, style, lengths, (width, height), clip)
        scale = lengths.resolve_length(shape_style["stroke-width"])
        if marker.get("markerUnits") == "userSpaceOnUse":
            scale = 1
        viewport_matrix = compute_viewport_matrix(marker, (width, height))
        reference = viewport_matrix @ [reference_x, reference_y, 1]
        matrix = create_matrix((scale, scale), tuple(-scale * reference[:2]))
        return transform_primitives(primitives, matrix)

    # Effects

    def _apply_effects(
        self,
        primitives: list[Primitive],
        style: ComputedStyle,
        lengths: LengthContext,
        offset: tuple[float, float] = (0, 0),
    ) -> list[Primitive]:
        """Apply an element's clip path, mask, opacity and transform, in that order."""
        if not primitives:
            return []
        if style["filter"] != "none":
            self.unsupported_features.add("filters")
        if style["mix-blend-mode"] != "normal":
            self.unsupported_features.add("blend modes")
        matrix = compute_transform(primitives, style, lengths)
        matrix = matrix @ create_matrix(translation=offset)
        regions = [
            self._compute_clip_region(primitives, style, lengths),
            self._compute_mask_region(primitives, style, lengths),
        ]
        for region in regions:
            if region is not None:
                primitives = clip_primitives(primitives, region)
        if style["opacity"] < 1:
            primitives = [
                replace(primitive, color=multiply_alpha(primitive.color, style["opacity"]))
                for primitive in primitives
            ]
        if np.array_equal(matrix, np.eye(3)):
            return primitives
        return transform_primitives(primitives, matrix)

    def _compute_clip_region(
        self, primitives: list[Primitive], style: ComputedStyle, lengths: LengthContext
    ) -> shapely.Geometry | None:
        url = values.parse_url(style["clip-path"])
        if url is None and style["clip-path"] != "none":
            self.unsupported_features.add("CSS clip shapes")
        clip_path = self._index.find_element(url, "clipPath")
        if clip_path is None:
            return None
        clip_style = self._index.compute_document_style(clip_path) | {"is-clip-path": True}
        with self._index.mark_element_active(clip_path):
            areas = self._convert_children(clip_path, clip_style, lengths)
            if clip_path.get("clipPathUnits") == "objectBoundingBox":
                areas = transform_primitives(areas, compute_bounding_box_matrix(primitives))
            areas = self._apply_effects(areas, clip_style, lengths)
        return shapely.union_all([area.to_polygon() for area in areas])

    def _compute_mask_region(
        self, primitives: list[Primitive], style: ComputedStyle, lengths: LengthContext
    ) -> shapely.Geometry | None:
        """Return where a mask's value exceeds MASK_THRESHOLD."""
        mask = self._index.find_element(style["mask"], "mask")
        if mask is None:
            return None
        mask_style = self._index.compute_document_style(mask)
        with self._index.mark_element_active(mask):
            contents = self._convert_children(mask, mask_style, lengths)
        if mask.get("maskContentUnits") == "objectBoundingBox":
            contents = transform_primitives(contents, compute_bounding_box_matrix(primitives))
        region = shapely.Polygon()
        for content in contents:
            *rgb, alpha = content.color
            luminance = np.dot(rgb, LUMINANCE_WEIGHTS)
            value = alpha if mask_style["mask-type"] == "alpha" else alpha * luminance
            if MASK_TOLERANCE < value < 1 - MASK_TOLERANCE:
                self.unsupported_features.add("translucent masks (applied as clip paths)")
            if value >= MASK_THRESHOLD:
                region = region.union(content.to_polygon())
            elif alpha > 1 - MASK_THRESHOLD:
                region = region.difference(content.to_polygon())
        if mask.get("maskUnits") != "userSpaceOnUse":
            return region
        left, top, width, height = (
            resolve_length_or_default(lengths, mask.get(name, ""), index % 2, default)
            for index, (name, default) in enumerate(MASK_BOUNDS.items())
        )
        return region.intersection(shapely.box(left, top, left + width, top + height))


def _evaluate_conditions(element: Element) -> bool:
    """Evaluate conditional attributes for an English-language browser with no extensions."""
    languages = values.split_list(element.get("systemLanguage", "en"))
    is_english = any(language.partition("-")[0] == "en" for language in languages)
    return is_english and "requiredExtensions" not in element.attrib
