"""The CSS cascade: compute each element's property values."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from . import colors, values

ComputedStyle: TypeAlias = dict[str, Any]
Declaration: TypeAlias = tuple[str, str, bool]  # Name, value, and whether it is !important.
PropertyTable: TypeAlias = dict[str, tuple[Callable[[str], Any], str]]  # Parser, initial value.

MAX_VALUE_LENGTH = 100_000  # Characters after var() substitution, which can grow exponentially.
STYLE_CACHE_SIZE = 4096
MARKER_PROPERTIES = ("marker-start", "marker-mid", "marker-end")


def _parse_lengths(text: str) -> tuple[str, ...]:
    """Validate a list of lengths. They are resolved later, in the viewport that uses them."""
    lengths = () if text == "none" else tuple(values.split_list(text))
    for length in lengths:
        values.LengthContext((1, 1), (1, 1)).resolve_length(length)
    return lengths


def _parse_length(text: str) -> str:
    (length,) = _parse_lengths(text)
    return length


INHERITED_PROPERTIES: PropertyTable = {
    "color": (colors.parse_color, "black"),
    "fill": (colors.parse_paint, "black"),
    "fill-opacity": (values.parse_fraction, "1"),
    "fill-rule": (str.lower, "nonzero"),
    "clip-rule": (str.lower, "nonzero"),
    "stroke": (colors.parse_paint, "none"),
    "stroke-opacity": (values.parse_fraction, "1"),
    "stroke-width": (_parse_length, "1"),
    "stroke-linecap": (str.lower, "butt"),
    "stroke-dasharray": (_parse_lengths, "none"),
    "stroke-dashoffset": (_parse_length, "0"),
    "paint-order": (str.lower, "normal"),
    "visibility": (str.lower, "visible"),
    "font-size": (_parse_length, "16"),
    **dict.fromkeys(MARKER_PROPERTIES, (values.parse_url, "none")),
}
PROPERTIES: PropertyTable = {
    **INHERITED_PROPERTIES,
    "display": (str.lower, "inline"),
    "opacity": (values.parse_fraction, "1"),
    "overflow": (str.lower, "hidden"),
    "clip-path": (str, "none"),
    "mask": (values.parse_url, "none"),
    "mask-type": (str.lower, "luminance"),
    "filter": (str.lower, "none"),
    "mix-blend-mode": (str.lower, "normal"),
    "stop-color": (colors.parse_color, "black"),
    "stop-opacity": (values.parse_fraction, "1"),
    "transform": (str, "none"),
    "transform-origin": (str.lower, "0 0"),
    "transform-box": (str.lower, "view-box"),
    "vector-effect": (str.lower, "none"),
    # SVG 2 lets a style sheet set geometry too.
    "d": (str, ""),
    **dict.fromkeys(("x", "y", "cx", "cy", "r"), (_parse_length, "0")),
    **dict.fromkeys(("width", "height", "rx", "ry"), (str.lower, "auto")),
}
INITIAL_STYLE: ComputedStyle = {
    **{name: parse(initial) for name, (parse, initial) in PROPERTIES.items()},
    "font-size": values.DEFAULT_FONT_SIZE,
    "variables": {},
}
_RESET_STYLE = {name: INITIAL_STYLE[name] for name in PROPERTIES.keys() - INHERITED_PROPERTIES}


def get_tag(element: Element) -> str:
    """Return an SVG element's local name. Elements of other namespaces keep their prefix."""
    return element.tag.removeprefix("{http://www.w3.org/2000/svg}")


class Cascade:
    """The declarations that apply to each element of a document, on a light-themed screen."""

    def __init__(self, root: Element, unsupported_features: set[str]) -> None:
        """Match the style sheets. What cannot be applied is added to `unsupported_features`."""
        self._unsupported_features = unsupported_features
        matcher = cssselect2.Matcher()
        for element in root.iter():
            is_css = get_tag(element) == "style" and element.get("type", "") in {"", "text/css"}
            if is_css and _evaluate_media_queries(element.get("media", "")):
                self._add_rules(matcher, tinycss2.parse_stylesheet("".join(element.itertext())))
        self._matches = {
            wrapper.etree_element: [match[-1] for match in matcher.match(wrapper) if not match[2]]
            for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree()
        }

    def compute_style(self, element: Element, parent_style: ComputedStyle) -> ComputedStyle:
        """Return every property's value, given the style that `element` inherits from."""
        candidates = self._collect_candidates(element)
        style = parent_style | _RESET_STYLE
        variables = {name: texts[-1] for name, texts in candidates.items() if name[:2] == "--"}
        if variables:
            style["variables"] = parent_style["variables"] | variables
        for name in candidates.keys() & PROPERTIES.keys():
            for text in reversed(candidates[name]):
                try:
                    style[name] = _compute_value(name, text, style["variables"], parent_style)
                    break
                except ValueError:
                    if "(" in text:
                        self._unsupported_features.add(f"the value {name}: {text[:40]}")
                        if name == "fill" and style[name] is INITIAL_STYLE[name]:
                            style[name] = colors.Paint("none")  # Not the initial black.
        if style["color"] == "currentcolor":
            style["color"] = parent_style["color"]
        return style

    def _collect_candidates(self, element: Element) -> dict[str, list[str]]:
        """Return the declared values of each property, from the lowest priority to the highest."""
        declarations = [
            (name, text.strip(), False)
            for name, text in element.attrib.items()
            if name in PROPERTIES
        ]
        for rule_declarations in self._matches[element]:
            declarations += rule_declarations
        declarations += _parse_style_attribute(element.get("style", ""))
        candidates = defaultdict(list)
        for name, text, _ in sorted(declarations, key=lambda declaration: declaration[2]):
            candidates[name].append(text)
        return candidates

    def _add_rules(self, matcher: cssselect2.Matcher, rules: Iterable[Any]) -> None:
        for rule in rules:
            if rule.type == "qualified-rule":
                try:
                    selectors = cssselect2.compile_selector_list(rule.prelude)
                except cssselect2.SelectorError:
                    continue  # Browsers drop the rule too.
                declarations = list(_parse_declarations(rule.content))
                for selector in selectors:
                    matcher.add_selector(selector, declarations)
            elif rule.type == "at-rule" and rule.lower_at_keyword == "import":
                self._unsupported_features.add("external style sheets")
            elif rule.type == "at-rule" and rule.content and _is_active(rule):
                self._add_rules(matcher, tinycss2.parse_rule_list(rule.content))


def _is_active(rule: Any) -> bool:
    condition = tinycss2.serialize(rule.prelude).strip()
    if rule.lower_at_keyword == "media":
        return _evaluate_media_queries(condition)
    return rule.lower_at_keyword in {"layer", "supports"} and not condition.startswith("not")


def _evaluate_media_queries(query_list: str) -> bool:
    """Evaluate media queries for a large screen with a light color scheme."""
    true_term = r"|all|screen|\(min-[^)]*\)|\(color\)|\([^)]*:\s*(light|no-preference)\s*\)"
    for query in query_list.lower().split(","):
        query = query.strip().removeprefix("only ")
        terms = query.removeprefix("not ").split(" and ")
        matches = all(re.fullmatch(true_term, term.strip()) for term in terms)
        if matches != query.startswith("not "):
            return True
    return False


@lru_cache(STYLE_CACHE_SIZE)
def _parse_style_attribute(text: str) -> tuple[Declaration, ...]:
    return tuple(_parse_declarations(text))


def _parse_declarations(content: Any) -> Iterator[Declaration]:
    for node in tinycss2.parse_blocks_contents(content, skip_comments=True):
        if node.type == "declaration":
            tokens = [token for token in node.value if token.type != "comment"]
            text = tinycss2.serialize(tokens).strip()
            name = node.name if node.name.startswith("--") else node.lower_name
            for longhand in MARKER_PROPERTIES if name == "marker" else [name]:
                yield longhand, text, node.important


def _compute_value(
    name: str, text: str, variables: dict[str, str], parent_style: ComputedStyle
) -> Any:
    if "var(" in text:
        text = _expand_variables(tinycss2.parse_component_value_list(text), variables).strip()
    keyword = text.lower()
    if keyword in {"unset", "revert", ""}:
        keyword = "inherit" if name in INHERITED_PROPERTIES else "initial"
    if keyword == "inherit":
        return parent_style[name]
    if keyword == "initial":
        return INITIAL_STYLE[name]
    if name == "font-size":
        size = parent_style[name]
        return values.LengthContext((size, size), (size, size), size).resolve_length(text)
    return PROPERTIES[name][0](text)


def _expand_variables(tokens: list[Any], variables: dict[str, str]) -> str:
    """Serialize `tokens`, with each `var()` replaced by its value or its fallback."""
    text = ""
    for token in tokens:
        if token.type != "function":
            text += token.serialize()
        elif token.lower_name == "var":
            name, comma, fallback = tinycss2.serialize(token.arguments).partition(",")
            remaining = dict(variables)  # A variable cannot refer to itself.
            value = remaining.pop(name.strip(), fallback if comma else None)
            if value is None:
                raise ValueError(f"variable {name} is not defined")
            text += _expand_variables(tinycss2.parse_component_value_list(value), remaining)
        else:
            text += f"{token.name}({_expand_variables(token.arguments, variables)})"
        if len(text) > MAX_VALUE_LENGTH:
            raise ValueError(f"value exceeds {MAX_VALUE_LENGTH} characters")
    return text
