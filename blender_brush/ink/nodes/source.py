"""The groups that hide a source's own lines while it stays visible and selectable."""

from ...scene.stroke_reader import POLY_CURVE_TYPE
from .builder import GEOMETRY, Field, GeometryTreeBuilder, cache_group

SIGNATURE_TOLERANCE = 2e-5  # Relative to 1 + the signature's length.


@cache_group(
    "Hide Painted Strokes",
    GEOMETRY
    | {
        "Painted Strokes": "Object",
        "Recent Strokes": "Object",
        "Match by Time": "Bool",
        "Keep Points": "Bool",
        "Drop Strokes": "Bool",
        "Radius Scale": "Float",
        "Opacity Scale": "Float",
    },
)
def ensure_stroke_hiding_group(builder: GeometryTreeBuilder) -> Field:
    """Make painted strokes transparent, and preview the others at the ink's width and tone.

    Modifiers do not affect onion skins. A stroke is painted if its signature is a vertex of
    Painted Strokes: its mean position or, where modifiers move it, its mean recorded time.
    Live adds to the small Recent Strokes instead, which keeps the large search tree valid.
    Renders show no stroke, and keep the points only for ink that follows them.
    """
    inputs = builder.inputs
    position = builder.add_node("GeometryNodeInputPosition")
    time = builder.add_vector(builder.get_attribute("delta_time"))
    signature = builder.evaluate_on_domain(
        builder.add_switch(inputs["Match by Time"], position, time), "CURVE"
    )
    distances = [
        builder.add_node(
            "GeometryNodeProximity",
            builder.add_node("GeometryNodeObjectInfo", inputs[name])["Geometry"],
            {"Source Position": signature},
            target_element="POINTS",
        )["Distance"]
        for name in ("Painted Strokes", "Recent Strokes")
    ]
    tolerance = (builder.add_math("LENGTH", signature) + 1) * SIGNATURE_TOLERANCE
    is_poly = builder.add_math("COMPARE", builder.get_attribute("curve_type"), POLY_CURVE_TYPE, 0)
    is_viewport = builder.add_node("GeometryNodeIsViewport")
    is_pending = (builder.add_math("MINIMUM", *distances) > tolerance) * is_poly * is_viewport
    strokes = builder.store_attribute(inputs["Geometry"], "ink_pending", is_pending, "CURVE")

    pending = builder.get_attribute("ink_pending")
    for name, domain, scale in (
        ("opacity", "POINT", inputs["Opacity Scale"] * pending),
        ("radius", "POINT", inputs["Radius Scale"] * pending),
        ("fill_opacity", "CURVE", pending),
    ):
        attribute = builder.get_attribute(name)
        value = builder.add_switch(attribute["Exists"], 0.01 if name == "radius" else 1, attribute)
        strokes = builder.store_attribute(strokes, name, value * scale, domain)
    is_dropped = inputs["Drop Strokes"] > inputs["Keep Points"]
    is_painted = {"Selection": pending < 0.5}
    dropped = builder.add_node("GeometryNodeDeleteGeometry", strokes, is_painted, domain="CURVE")
    strokes = builder.add_switch(is_dropped, strokes, dropped)
    # The object must stay in renders: Cycles' depth pass is black if it is only a dependency.
    deleted = builder.add_node("GeometryNodeDeleteGeometry", inputs["Geometry"], domain="CURVE")
    return builder.add_switch(is_viewport + inputs["Keep Points"], deleted, strokes)


@cache_group("Hide Painted Curves", GEOMETRY)
def ensure_curve_hiding_group(builder: GeometryTreeBuilder) -> Field:
    """Reduce curves to loose edges, which do not render, and drop their bevels and fills."""
    components = builder.add_node("GeometryNodeSeparateComponents", builder.inputs["Geometry"])
    edges = builder.add_node("GeometryNodeDeleteGeometry", components["Mesh"], domain="FACE")
    return builder.add_join(builder.add_node("GeometryNodeCurveToMesh", components["Curve"]), edges)
