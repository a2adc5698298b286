import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from brush_core import BrushError
from brush_core.formats.svg import read_svg
from brush_core.formats.svg.strokes import METERS_PER_PIXEL
from brush_core.geometry.fill_regions import apply_fill_rule
from brush_core.numeric.color import linear_to_srgb

NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
PEN = 'fill="none" stroke="red" stroke-width="4"'
PLAIN_SVG = f'<svg {NAMESPACES}><path d="M0 0L100 0L100 50" {PEN}/></svg>'
EQUIVALENT_FILES = {
    "Inkscape": f"""<?xml version="1.0" encoding="UTF-8"?>\r\n<svg {NAMESPACES} width="2in"
        height="2in" viewBox="0 0 96 96" xmlns:i="http://www.inkscape.org/namespaces/inkscape">
        <g i:label="層" transform="translate(7,9)"><path d="m 0,0 h 50 v 25"
        style="fill:none;stroke:#ff0000;stroke-width:2"/></g><i:path d="M0 0H9V9"/>
        <g style="display:none"><circle r="5"/></g></svg>""".encode(),
    "Illustrator": """<?xml version="1.0" encoding="utf-16"?>
        <!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]><svg xmlns="&ns;"
        viewBox="0 0 200 200"><switch><foreignObject requiredExtensions="urn:x"/><g>
        <polyline class="st0" points="0,0 100,0 100,50 "/></g></switch><style type="text/css">
        .st0,.st1{fill:none;stroke:#FF0000;} .st0{stroke-width:4px;}</style></svg>""".encode(
        "utf-16"
    ),
    "Figma": f"""\n<svg width="200" height="200" viewBox="0 0 200 200" fill="none" {NAMESPACES}>
        <mask id="m" style="mask-type:alpha"><rect width="200" height="200" fill="#D9D9D9"/></mask>
        <g clip-path="url(#c)" mask="url(#m)"><path d="M0 0H100V50" stroke="#F00" stroke-width="4"/>
        </g><defs><clipPath id="c"><rect width="200" height="200" fill="white"/></clipPath></defs>
        </svg>""".encode(),
    "use": f"""<svg {NAMESPACES}><defs><path id="p" d="M0 0V100H50" {PEN}/></defs>
        <use xlink:href="#p" transform="matrix(0 1 1 0 0 0)"/></svg>""".encode("utf-8-sig"),
    "Latin-1": b'<?xml version="1.0" encoding="ISO-8859-1"?><!-- \xe9 -->' + PLAIN_SVG.encode(),
}
# Drawn first in each test page, so that the strokes' center is the page's.
PAGE_BORDER = '<path d="M0 0H100V100H0Z" style="fill:none;stroke:#000"/>'


@pytest.fixture
def read_page(tmp_path):
    """Return a function that reads a 100-pixel page, and gives strokes in its coordinates."""

    def read(body):
        path = tmp_path / "page.svg"
        path.write_text(f'<svg {NAMESPACES} viewBox="0 0 100 100">{PAGE_BORDER}{body}</svg>')
        drawing = read_svg(path)
        strokes = drawing.strokes.slice_strokes(1, len(drawing.strokes))
        points = strokes.points / [METERS_PER_PIXEL, -METERS_PER_PIXEL] + 50
        return strokes.replace_points(points), drawing.unsupported_features

    return read


def list_points(strokes):
    return [points.round(2).tolist() for points in strokes.split_points()]


@pytest.mark.parametrize("program", EQUIVALENT_FILES)
def test_files_from_drawing_programs_give_the_same_stroke(program, tmp_path):
    (tmp_path / "a.svg").write_bytes(EQUIVALENT_FILES[program])
    drawing = read_svg(tmp_path / "a.svg")
    strokes = drawing.strokes
    assert strokes.points == pytest.approx(np.array([[-0.1, 0.05], [0.1, 0.05], [0.1, -0.05]]))
    assert strokes.radii == pytest.approx(0.004)
    assert strokes.colors[0].tolist() == [1, 0, 0, 1]
    assert not strokes.fills.any()
    assert drawing.unsupported_features == []


@pytest.mark.parametrize(
    ("style_sheet", "attributes"),
    [
        ("", 'fill="rgb(255 0 0)"'),
        ("", 'fill="rgb(255.0, 0.2, 0.0)"'),
        ("", 'fill="hsl(0deg 100% 50%)"'),
        ("", 'fill="oklch(62.8% 0.2577 29.23)"'),
        ("", 'fill="light-dark(red, blue)"'),
        ("", 'fill="#f00 icc-color(x, 1, 0, 0)"'),
        ("", 'fill="url(#missing) red"'),
        ("", 'fill="red" style="fill: nonsense"'),
        ("g { fill: red }", 'fill="inherit"'),
        ("g { color: red }", 'fill="currentColor"'),
        ("g > rect[id='r'] { fill: red }", 'fill="blue"'),
        ("#r { fill: red } g rect { fill: blue }", ""),
        ("rect { fill: red !important }", 'style="fill: blue"'),
        (":root { --a: var(--b); --b: 255 } rect { fill: rgb(var(--a) 0 0) }", ""),
        ("rect { --a: var(--a); fill: var(--missing, red) }", ""),
        ("rect { fill: red } @media (prefers-color-scheme: dark) { rect { fill: blue } }", ""),
        ("@media screen { rect { fill: red } } @media print { rect { fill: blue } }", ""),
        ("rect { fill: red } rect:hover { fill: blue } rect::before { fill: blue }", ""),
    ],
)
def test_cascade_resolves_the_fill_color(style_sheet, attributes, read_page):
    rectangle = f'<rect id="r" width="9" height="9" {attributes}/>'
    strokes, _ = read_page(f"<g>{rectangle}</g><style>{style_sheet}</style>")
    assert linear_to_srgb(strokes.fills[0]) == pytest.approx([1, 0, 0, 1], abs=0.01)


def test_opacities_multiply(read_page):
    strokes, _ = read_page(
        '<g opacity="50%"><circle cx="9" cy="9" r="9" opacity=".5" fill-opacity=".8" '
        'stroke="#0008"/></g>'
    )
    assert len(strokes) == 1
    assert strokes.cyclic[0]
    assert strokes.fills[0, 3] == pytest.approx(0.2)
    assert strokes.colors[0, 3] == pytest.approx(0.25 * 8 / 15)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<path d="M1 1H9V9Z L1 20"/>', [[[1, 1], [9, 1], [9, 9]], [[1, 1], [1, 20]]]),
        ('<path d="M1 1H9 L oops V50"/>', [[[1, 1], [9, 1]]]),
        ('<line x1="10%" x2="50vw" y1="1em" y2="3pt"/>', [[[10, 16], [50, 4]]]),
        ('<path d="M1 2H9" style="transform: scale(200%, 3)"/>', [[[2, 6], [18, 6]]]),
        ('<path d="M9 2H20" style="transform: skew(-45deg, 45deg)"/>', [[[7, 11], [18, 22]]]),
        ('<path d="M50 50H900M200 0V9"/>', [[[50, 50], [100, 50]]]),
        (
            '<path d="M0 5H40" stroke-dasharray="10 20" stroke-dashoffset="5"/>',
            [[[0, 5], [5, 5]], [[25, 5], [35, 5]]],
        ),
        ('<path d="M0 5H40" pathLength="1" stroke-dasharray=".5 1"/>', [[[0, 5], [20, 5]]]),
        ('<path d="M5 5h0" stroke-linecap="round"/><path d="M7 7h0"/>', [[[5, 5]]]),
        ('<svg x="10" width="20" height="20"><path d="M50 5H0"/></svg>', [[[30, 5], [10, 5]]]),
        (
            '<symbol id="s" viewBox="0 0 1 1"><path d="M0 0L1 1"/></symbol>'
            '<use href="#s" x="10" width="40" height="20"/>',
            [[[20, 0], [40, 20]]],
        ),
        (
            '<switch><path systemLanguage="xx" d="M1 1H9"/><path d="M2 2H9"/><path d="M3 3H9"/>'
            "</switch>",
            [[[2, 2], [9, 2]]],
        ),
        (
            '<path d="M10 20H30" style="transform: rotate(.25turn); transform-origin: center; '
            'transform-box: fill-box"/>',
            [[[20, 10], [20, 30]]],
        ),
        (
            '<clipPath id="c"><rect width="30" height="30"/></clipPath>'
            '<path clip-path="url(#c)" d="M0 0L20 20H10L20 10H90"/>',
            [[[0, 0], [20, 20], [10, 20], [20, 10], [30, 10]]],
        ),
        (
            '<mask id="m"><rect width="99" height="99" fill="#fff"/><rect x="9" width="9" '
            'height="99"/></mask><path mask="url(#m)" d="M0 5H30"/>',
            [[[0, 5], [9, 5]], [[18, 5], [30, 5]]],
        ),
        (
            '<marker id="m" orient="auto" overflow="visible"><path d="M0 0H5"/></marker>'
            '<path d="M9 0V9" stroke-width="2" marker-end="url(#m)"/>',
            [[[9, 0], [9, 9]], [[9, 9], [9, 19]]],
        ),
        ('<g id="g"><path d="M1 1H9"/><use href="#g" y="5"/></g>', [[[1, 1], [9, 1]]]),
    ],
)
def test_lines_lie_where_a_browser_draws_them(body, expected, read_page):
    # A mask's content would inherit the stroke.
    style = "<style>g { fill: none; stroke: red } mask { fill: #000; stroke: none }</style>"
    strokes, _ = read_page(f"{style}<g>{body}</g>")
    assert list_points(strokes) == expected


@pytest.mark.parametrize(
    ("body", "expected_area"),
    [
        ('<path d="M0 0H40V40H0Z M10 10H20V20H10Z"/>', 1600),
        ('<path d="M0 0H40V40H0Z M10 10H20V20H10Z" fill-rule="evenodd"/>', 1500),
        ('<path d="M0 0H40V40H0Z M10 10V20H20V10Z"/>', 1500),
        ('<polygon points="0,0 40,40 40,0 0,40"/>', 800),
        ('<rect width="40" height="20" rx="99"/>', np.pi * 200),
        (
            '<clipPath id="c" clipPathUnits="objectBoundingBox"><circle r="1"/></clipPath>'
            '<rect x="9" width="40" height="40" clip-path="url(#c)"/>',
            np.pi * 400,
        ),
    ],
)
def test_fill_rules_and_clip_paths_give_the_area(body, expected_area, read_page):
    strokes, _ = read_page(body)
    assert len(set(strokes.fill_groups)) == 1
    assert not strokes.show_stroke.any()
    area = apply_fill_rule(strokes.split_points(), "evenodd").area
    assert area == pytest.approx(expected_area, rel=1e-3)


def test_gradient_becomes_its_mean_color(read_page):
    strokes, features = read_page(
        '<linearGradient id="a"><stop stop-color="#f00"/><stop offset="1" style="stop-color:#00f"/>'
        '</linearGradient><radialGradient id="b" xlink:href="#a"/><circle r="9" fill="url(#b)"/>'
    )
    assert linear_to_srgb(strokes.fills[0]) == pytest.approx([0.5, 0, 0.5, 1])
    assert features == ["gradients (painted in their mean color)"]


@pytest.mark.parametrize(
    ("body", "feature"),
    [
        ("<text>A</text>", "text"),
        ('<flowRoot><flowRegion><rect width="9" height="9"/></flowRegion></flowRoot>', "text"),
        ('<image href="a.png" width="9" height="9"/>', "images"),
        ('<pattern id="p"/><circle r="9" fill="url(#p)"/>', "pattern paint"),
        ('<circle r="9" fill="color-mix(in srgb, red, blue)"/>', "color-mix"),
    ],
)
def test_unsupported_feature_is_named_and_not_painted(body, feature, read_page):
    strokes, (name,) = read_page(body)
    assert len(strokes) == 0
    assert feature in name


def test_other_files_are_not_read(read_page, tmp_path):
    (tmp_path / "other.svg").write_text(f'<svg {NAMESPACES}><circle id="c" r="9"/></svg>')
    (tmp_path / "other.css").write_text("circle { display: none }")
    strokes, features = read_page(
        '<style>@import "other.css";</style><use href="other.svg#c"/><circle r="5"/>'
    )
    assert len(strokes) == 1
    assert features == ["external style sheets", "references to other files"]

    entity = f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{(tmp_path / "other.svg").as_uri()}">]>'
    (tmp_path / "a.svg").write_text(f"{entity}<svg>&e;</svg>")
    with pytest.raises(BrushError, match="entity"):
        read_svg(tmp_path / "a.svg")


def test_oversized_expansions_are_refused(read_page):
    levels = [f'<g id="a{n + 1}"><use href="#a{n}"/><use href="#a{n}"/></g>' for n in range(40)]
    with pytest.raises(BrushError, match="limit is 300,000"):
        read_page('<circle id="a0" r="1"/>' + "".join(levels))
    with pytest.raises(BrushError, match="dashes"):
        read_page('<path d="M0 0H90" stroke="red" stroke-dasharray="1e-9"/>')
    with pytest.raises(BrushError, match="nested too deeply"):
        read_page("<g>" * 5000 + "</g>" * 5000)


@pytest.mark.parametrize("content", ["", "<html/>", "<svg/>", PLAIN_SVG[:-9]])
def test_invalid_file_is_refused_by_name(content, tmp_path):
    (tmp_path / "a.svg").write_text(content)
    with pytest.raises(BrushError, match=r"a\.svg"):
        read_svg(tmp_path / "a.svg")


@pytest.mark.parametrize("transform", ["scale(1e999)", "rotate(9 1e999 0)", "skewX(1e999)"])
def test_transform_with_an_infinite_number_is_ignored(read_page, transform):
    path = '<path d="M10 10L40 40" stroke="red" transform="{}"/>'
    strokes, _ = read_page(path.format(transform))
    expected, _ = read_page(path.format(""))
    assert strokes.points == pytest.approx(expected.points)


FUZZED_BODY = (
    '<clipPath id="c"><ellipse rx="{}" ry="70"/></clipPath><marker id="m" refX="{}" orient="{}">'
    '<circle r="2"/></marker><svg width="{}" viewBox="{}"><path d="M1 1C{} 9 40 9 40 40A9 {} 0 1 0 '
    '5 5Z" fill="{}" stroke="red" stroke-width="{}" stroke-dasharray="{}" transform="scale({})" '
    'clip-path="url(#c)" marker-mid="url(#m)" font-size="{}" opacity="{}"/></svg>'
)
FUZZ_VALUES = ["9", "9", "0", "-1", "", "x", "1e999", "5%", "2em", "none", "inherit", "0 0 9 9"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.lists(st.sampled_from(FUZZ_VALUES), min_size=13, max_size=13))
def test_invalid_attribute_values_never_reject_the_file(read_page, attribute_values):
    strokes, _ = read_page(FUZZED_BODY.format(*attribute_values))
    assert strokes.get_valid_mask().all()
    assert shapely.intersects_xy(shapely.box(-1, -1, 101, 101), *strokes.points.T).all()
