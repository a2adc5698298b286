"""Paint a landscape with an inscription on paper, and film it painting itself.

python examples/landscape.py OUTPUT_DIRECTORY [--no-film]

It writes landscape.png, landscape.gif and landscape.blend, which plays without the add-on.
The drawing is plain polylines and outlines, in meters, on a sheet of SHEET_SIZE.
"""

import argparse
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np
import shapely
from PIL import Image
from scipy.interpolate import Akima1DInterpolator
from scipy.ndimage import gaussian_filter1d

import blender_brush
from blender_brush.cli.scene_input import select_objects
from blender_brush.scene.render_setup import configure_cycles, render_image
from blender_brush.scene.stroke_writer import create_object_from_strokes
from brush_core.geometry.stroke_batch import StrokeBatch

SHEET_SIZE = np.array([3.2, 1.8])
IMAGE_WIDTH = 1600
FILM_WIDTH = 560
IMAGE_SAMPLE_COUNT = 8
FILM_FRAME_STEP = 2
FILM_SAMPLE_COUNT = 3
FRAME_RATE = 12
FINAL_HOLD_MILLISECONDS = 4000
FULL_STRENGTH_OPACITY = 0.6  # That of the default pencil, which Paint takes as undiluted ink.
LAYER_SPACING = 0.012
INSCRIPTION = (
    "江流天地外\n山色有無中"  # Wang Wei: the river flows beyond the world; the hills fade.
)

INK = (0.004, 0.004, 0.005)
INDIGO = (0.02, 0.06, 0.11)
PINE_GREEN = (0.015, 0.05, 0.04)
UMBER = (0.13, 0.06, 0.025)
VERMILION = (0.55, 0.035, 0.02)

# Ridges from left to right, as control points and the height at which they have faded.
FAR_RIDGES = [
    ([(0.95, 0.95), (1.3, 1.2), (1.5, 1.42), (1.6, 1.38), (1.72, 1.2), (1.85, 1.24),
      (2.2, 0.95)], 0.85),
    ([(1.7, 0.72), (1.85, 0.8), (1.97, 0.89), (2.04, 0.82), (2.12, 0.83), (2.3, 0.7)], 0.66),
    ([(-0.1, 1.2), (0.08, 1.5), (0.2, 1.58), (0.33, 1.42), (0.6, 1.15)], 1.0),
]  # fmt: skip
NEAR_RIDGES = [
    ([(0.3, 0.98), (0.5, 1.25), (0.6, 1.53), (0.7, 1.66), (0.82, 1.62), (0.9, 1.42),
      (1.0, 1.36), (1.1, 1.14), (1.35, 0.92)], 0.8),
    ([(0.85, 0.74), (1.05, 0.95), (1.15, 1.16), (1.25, 1.19), (1.34, 1.02),
      (1.46, 0.96), (1.58, 0.8), (1.85, 0.66)], 0.58),
    ([(-0.1, 0.95), (0.1, 1.1), (0.22, 1.2), (0.33, 1.13), (0.42, 0.95), (0.62, 0.76)], 0.66),
]  # fmt: skip
ROCKS = [
    ([(2.5, 0.22), (2.56, 0.3), (2.64, 0.31), (2.7, 0.38), (2.9, 0.39),
      (2.97, 0.35), (3.04, 0.44), (3.12, 0.43), (3.25, 0.52)], 0.02),
    ([(2.16, 0.05), (2.24, 0.09), (2.3, 0.19), (2.42, 0.2), (2.47, 0.24),
      (2.6, 0.21), (2.68, 0.1), (2.8, 0.06)], -0.08),
    ([(2.72, 0.04), (2.83, 0.15), (2.95, 0.16), (3.02, 0.23), (3.14, 0.22), (3.25, 0.15)], -0.1),
    ([(1.88, 0.1), (1.93, 0.15), (2.01, 0.17), (2.06, 0.13), (2.11, 0.1)], 0.03),
]  # fmt: skip
TRUNK = [(2.86, 0.39), (2.83, 0.5), (2.73, 0.6), (2.72, 0.73), (2.62, 0.86),
         (2.5, 0.92), (2.44, 1.02)]  # fmt: skip
BRANCHES = [
    [(2.73, 0.62), (2.6, 0.66), (2.52, 0.58), (2.38, 0.6), (2.28, 0.52), (2.14, 0.52)],
    [(2.71, 0.75), (2.82, 0.82), (2.9, 0.76), (3.02, 0.79)],
    [(2.58, 0.88), (2.46, 0.8), (2.34, 0.83), (2.2, 0.76)],
    [(2.52, 0.91), (2.6, 1.0), (2.72, 0.99)],
    [(2.46, 0.98), (2.42, 1.05), (2.3, 1.02)],
]
RIPPLES = [(0.75, 0.285, 0.75), (1.1, 0.24, 0.55), (0.2, 0.5, 0.7),
           (1.45, 0.52, 0.5), (0.3, 0.14, 0.5)]  # fmt: skip
SHALLOWS = [(1.36, 0.285, -0.55), (2.3, 0.06, -0.85), (-0.1, 0.57, 0.9), (2.25, 0.63, -0.8)]
# The character for a mountain, which is cut out of the seal.
SEAL_GLYPH = [(2, 2), (18, 2), (18, 13), (15, 13), (15, 5), (11.5, 5), (11.5, 18),
              (8.5, 18), (8.5, 5), (5, 5), (5, 13), (2, 13)]  # fmt: skip


@dataclass
class Layer:
    """One Grease Pencil object: its shapes, its Paint settings, and its time in the film."""

    name: str
    color: tuple[float, ...]
    frame_count: int
    settings: dict
    strokes: list = field(default_factory=list)  # Pairs of points and pressures.
    fills: list = field(default_factory=list)  # Pairs of an outline and an opacity.

    @property
    def mean_width(self):
        """Paint's Width is that of the source's mean radius, weighted by length."""
        lengths = [shapely.LineString(points).length for points, _ in self.strokes]
        pressures = [values.mean() for _, values in self.strokes]
        return self.settings["width"] * (np.average(pressures, weights=lengths) if lengths else 1)

    def add_stroke(self, points, *pressures):
        """The pressures are spread evenly along the stroke."""
        indices = np.linspace(0, len(pressures) - 1, len(points))
        self.strokes.append(
            (np.array(points), np.interp(indices, range(len(pressures)), pressures))
        )


def draw_curve(control_points, roughness, rng, point_count=60):
    """Return a spline through the points, displaced by noise at two scales."""
    spline = Akima1DInterpolator(np.linspace(0, 1, len(control_points)), control_points)
    points = spline(np.linspace(0, 1, point_count))
    for sigma, weight in ((1, 0.8), (3, 2)):
        noise = gaussian_filter1d(rng.normal(size=points.shape), sigma, axis=0)
        points += weight * roughness * noise
    return points


def close_ridge(ridge, base_height):
    """Return an outline whose sides spread out as they descend to the base."""
    ends = ridge[[-1, 0]]
    feet = ends + (ends[:, 1:] - base_height) * np.array([(1, -1), (-1, -1)])
    return np.vstack([ridge, feet])


def draw_slope(start, direction, length, rng):
    """Return a line that leaves `start` downward and flares out to the side of `direction`."""
    offsets = np.array([(0, 0), (0.12, -0.35), (0.2, -0.7), (0.5, -1)]) * (direction, 1)
    return draw_curve(start + length * offsets, 0.025 * length, rng, 16)


def draw_mountains(rng):
    far = Layer("Far Mountains", INDIGO, 6, {"width": 0.06, "bleed": 0.12, "fill_fade": 1})
    washes = Layer("Mountains", INK, 8, {"width": 0.045, "fill_fade": 1, "dryness": 0.6})
    folds = Layer("Folds", (*INK, 0.8), 6, {"brush": "grainy", "width": 0.04, "load": 0.8})
    contours = Layer("Contours", (*INK, 0.8), 7, {"brush": "sumi", "width": 0.008, "dryness": 0.8})
    moss = Layer("Moss", (*INK, 0.9), 4, {"brush": "upright", "width": 0.008, "bleed": 0.6})
    silhouettes = []
    for control_points, base_height in NEAR_RIDGES:
        ridge = draw_curve(control_points, 0.009, rng, 90)
        washes.fills.append((close_ridge(ridge, base_height), 0.55))
        silhouettes.append(shapely.Polygon(close_ridge(ridge, 0)).buffer(0))
        summit_index = ridge[:, 1].argmax()
        summit = ridge[summit_index]
        height = summit[1] - base_height
        for step in (-1, 1):
            flank = ridge[summit_index::step]
            contours.add_stroke(flank[: len(flank) * 2 // 5], 1.6, 0.8, 1.4, 0.6)
            contours.add_stroke(flank[len(flank) // 2 : len(flank) * 4 // 5], 1, 0.7, 0.4)
        add_moss(moss, ridge[15:70], 7, rng)

        # Lower crests repeat the ridge inside the mountain, and each has its own wash.
        for drop, scale, side in ((0.22, 0.5, -1), (0.42, 0.45, 1), (0.55, 0.3, -1)):
            crest_summit = summit + height * np.array([side * drop * rng.uniform(0.2, 0.5), -drop])
            crest_points = (control_points - summit) * (side * scale, scale) + crest_summit
            crest = draw_curve(crest_points[::side], 0.008, rng)
            washes.fills.append((close_ridge(crest, crest[:, 1].min() - 0.03), 0.4))
            contours.add_stroke(crest[12:42], 0.4, 1.1, 0.9, 0.3)
            add_moss(moss, crest[15:40], 2, rng)
        for index in np.linspace(16, 68, 14).astype(int) + rng.integers(-2, 3, 14):
            direction = (index - summit_index) / 30 + rng.normal(0, 0.25)
            length = rng.uniform(0.35, 0.7) * (ridge[index, 1] - base_height)
            slope = draw_slope(ridge[index] - (0.02 * direction, 0.02), direction, length, rng)
            folds.add_stroke(slope, 0.7, rng.uniform(0.7, 1.4), 0.8)
            if rng.random() < 0.5:
                contours.add_stroke(slope[2:12] + rng.normal(0, 0.004, 2), 0.7, 0.5, 0.25)

    # A wash is transparent, so a painter leaves out what a nearer mountain hides.
    for control_points, base_height in FAR_RIDGES:
        outline = shapely.Polygon(close_ridge(draw_curve(control_points, 0.01, rng), base_height))
        visible = outline.buffer(0).difference(shapely.union_all(silhouettes).buffer(-0.012))
        largest = max(shapely.get_parts(visible), key=shapely.area)
        far.fills.append((shapely.get_coordinates(largest.exterior)[:-1], 0.42))
    return [far, washes, folds, contours, moss]


def add_moss(layer, ridge, cluster_count, rng):
    """Add clusters of short, level dabs along a ridge."""
    for center in ridge[rng.integers(0, len(ridge), cluster_count)]:
        for position in center + rng.normal(0, (0.011, 0.008), (rng.integers(2, 6), 2)):
            size = rng.uniform(0.5, 1.3)
            layer.add_stroke([position, position + size * rng.normal((0.011, -0.002), 0.003)], size)


def draw_rocks(rng):
    washes = Layer("Rocks", INK, 3, {"width": 0.04, "fill_fade": 0.85, "dryness": 0.62})
    facets = Layer("Facets", (*INK, 0.8), 4, {"brush": "side", "width": 0.04, "dryness": 0.85})
    edges = Layer("Edges", INK, 4, {"brush": "dry", "width": 0.015, "dryness": 0.35, "bleed": 0.4})
    for control_points, base_height in ROCKS:
        corners = np.array(control_points)
        ridge = draw_curve(np.repeat(corners, 2, axis=0), 0.003, rng, 80)
        washes.fills.append((close_ridge(ridge, base_height), 0.72))
        size = np.ptp(corners[:, 0]) ** 0.5
        # Axe-cut strokes: the side of the brush, dragged down from the edge.
        for point in ridge[rng.integers(8, 76, round(20 * size**2))]:
            start = point - (0, rng.uniform(0.01, 0.04) * size)
            slope = draw_slope(start, rng.uniform(0.4, 1.2), rng.uniform(0.08, 0.2) * size, rng)
            facets.add_stroke(slope, rng.uniform(0.5, 1.4) * size, 0.6 * size)
        for piece in np.array_split(ridge, round(1 + 3 * size)):
            edges.add_stroke(piece[::-1], *rng.uniform(0.4, 1.5, 4) * size)
        for corner in corners[1:-1:2]:
            edges.add_stroke(draw_slope(corner, 1, rng.uniform(0.08, 0.16) * size, rng), size, 0.3)
        for root in ridge[rng.integers(5, 75, round(3 * size))]:
            for lean in rng.normal(-0.3, 0.5, 5):
                blade = np.array([(0, 0), (0.25 * lean, 0.55), (lean, 1)]) * rng.uniform(
                    0.025, 0.06
                )
                edges.add_stroke(root + rng.normal(0, (0.008, 0)) + blade, 0.3, 0.15)
    return [washes, facets, edges]


def draw_pine(rng):
    bark = Layer("Bark", (*UMBER, 0.7), 2, {"brush": "side", "width": 0.052, "taper": 0})
    wood = Layer("Wood", INK, 6, {"brush": "upright", "width": 0.014, "dryness": 0.72})
    foliage = Layer(
        "Foliage", (*PINE_GREEN, 0.42), 3, {"brush": "wash", "width": 0.05, "bleed": 0.45}
    )
    needles = Layer("Needles", (*INK, 0.9), 9, {"brush": "liner", "width": 0.003})
    trunk = draw_curve(TRUNK, 0.004, rng)
    bark.add_stroke(trunk, 1.5, 1.1, 0.9, 0.4)
    half_widths = np.linspace(0.036, 0.007, len(trunk))[:, None]
    tangents = np.gradient(trunk, axis=0)
    normals = tangents[:, ::-1] * (-1, 1) / np.linalg.norm(tangents, axis=1, keepdims=True)
    for side in (-1, 1):
        for piece in np.array_split(trunk + side * half_widths * normals, 3 - side):
            wood.add_stroke(piece[::-1], *rng.uniform(0.45, 1, 4))
    for index in range(1, 46):
        angles = rng.uniform(2, 4) + np.linspace(0, 3.5, 7)
        center = trunk[index] + rng.uniform(-0.6, 0.6) * half_widths[index] * normals[index]
        scale = np.column_stack([np.cos(angles), 1.4 * np.sin(angles)]) * half_widths[index]
        wood.add_stroke(center + 0.33 * scale, rng.uniform(0.15, 0.35))

    for control_points in BRANCHES:
        branch = draw_curve(control_points, 0.003, rng, 30)
        wood.add_stroke(branch, 1.5, 1, 0.7, 0.35)
        length = np.ptp(branch[:, 0])
        for index in np.linspace(11, 29, round(4 + 16 * length)).astype(int):
            center = branch[index] + rng.normal((0, 0.012), (0.018, 0.016))
            wood.add_stroke([branch[index - 2], center], 0.45, 0.25)
            foliage.add_stroke(
                center + np.array([(-0.035, 0.016), (0.035, 0.022)]), rng.uniform(0.6, 1.1)
            )
            tilt = rng.normal(0, 0.15)
            for angle in np.linspace(0.1, np.pi - 0.1, 12) + rng.normal(tilt, 0.06, 12):
                needle = np.array([np.cos(angle), 0.75 * np.sin(angle)]) * rng.uniform(0.04, 0.075)
                needles.add_stroke(
                    [center + rng.uniform(0.05, 0.35) * needle, center + needle],
                    rng.uniform(0.6, 1.5),
                )
    return [bark, foliage, wood, needles]


def draw_river(rng):
    water = Layer(
        "Water",
        (*INDIGO, 0.42),
        4,
        {"brush": "streaky", "width": 0.024, "dryness": 0.8, "bleed": 0.3},
    )
    for x, y, length in RIPPLES:
        ripple = draw_curve([(x, y), (x + length / 2, y + 0.006), (x + length, y)], 0.003, rng)
        water.add_stroke(ripple, *rng.uniform(0.5, 1.5, 4))

    boat = Layer("Boat", INK, 6, {"brush": "upright", "width": 0.011, "bleed": 0.2})
    origin = np.array([1.15, 0.315])
    lines = [
        ([(-0.22, 0.045), (-0.12, 0.008), (0.08, 0.002), (0.21, 0.035)], (0.7, 1.5, 1.4, 0.7)),
        ([(-0.2, 0.046), (-0.08, 0.028), (0.09, 0.025), (0.2, 0.04)], (0.5, 0.4)),
        ([(0.03, 0.081), (0.1, 0.079), (0.12, 0.06), (0.124, 0.028)], (0.6, 0.7)),
        ([(-0.118, 0.082), (-0.104, 0.06), (-0.104, 0.034)], (1.2, 2.2, 2.2)),
        ([(-0.115, 0.068), (-0.14, 0.055), (-0.16, 0.064)], (0.9, 0.4)),
        ([(-0.152, 0.086), (-0.122, 0.106), (-0.092, 0.092)], (0.5, 1.2, 0.5)),
        ([(-0.14, 0.052), (-0.26, 0.125), (-0.36, 0.145)], (0.32, 0.2)),
    ]  # fmt: skip
    for x in (0, 0.022, 0.044, 0.066):
        lines.append(([(x, 0.028), (x + 0.008, 0.066), (x + 0.034, 0.08)], (0.5, 0.35)))
    for points, pressures in lines:
        boat.add_stroke(draw_curve(origin + points, 0, rng, 16), *pressures)
    for x, y, size in [
        (1.95, 1.42, 0.03),
        (2.05, 1.48, 0.024),
        (2.1, 1.41, 0.02),
        (2.19, 1.5, 0.016),
    ]:
        for side in (-1, 1):
            wing = np.array([(0, 0), (0.45 * side, 0.38), (side, rng.uniform(0.2, 0.7))])
            boat.add_stroke((x, y) + size * wing, 0.55, 0.3)

    shallows = Layer("Shallows", (*INDIGO, 0.2), 3, {"brush": "wash", "width": 0.05, "bleed": 0.8})
    for x, y, length in SHALLOWS:
        shallows.add_stroke(
            draw_curve([(x, y), (x + length / 2, y), (x + length, y)], 0.004, rng),
            0.5,
            1.2,
            0.7,
            0.3,
        )
    return [shallows, water, boat]


def draw_layers():
    rng = np.random.default_rng(5)
    mountains = draw_mountains(rng)
    rocks = draw_rocks(rng)
    return [*mountains, *draw_pine(rng), *rocks, *draw_river(rng)]


def create_source(layer):
    """Return a Grease Pencil object with the layer's fills and strokes."""
    batches = []
    if layer.fills:
        outlines, opacities = zip(*layer.fills, strict=True)
        fill_colors = np.float32([(*layer.color, opacity) for opacity in opacities])
        batches.append(
            StrokeBatch.from_strokes(
                outlines,
                fills=fill_colors,
                fill_groups=np.arange(len(outlines)) + 1,
                cyclic=np.ones(len(outlines), bool),
                show_stroke=np.zeros(len(outlines), bool),
            )
        )
    if layer.strokes:
        lines, pressures = zip(*layer.strokes, strict=True)
        radii = [values * layer.settings["width"] / 2 for values in pressures]
        color = np.float32((*layer.color, 1)[:4]) * (1, 1, 1, FULL_STRENGTH_OPACITY)
        colors = np.tile(color, (sum(map(len, lines)), 1))
        batches.append(StrokeBatch.from_strokes(lines, radii, colors=colors))
    return create_object_from_strokes(layer.name, StrokeBatch.concatenate(batches))


def paint_layers():
    """Paint each layer in front of the one before. Return each source with its time in the film."""
    sources = []
    for index, layer in enumerate(draw_layers()):
        source = create_source(layer)
        source.location.y = -LAYER_SPACING * index
        bpy.context.view_layer.update()
        select_objects([source])
        bpy.ops.blender_brush.paint(seed=index, **layer.settings | {"width": layer.mean_width})
        sources.append((source, layer.frame_count))
    return sources


def write_inscription():
    """Write the poem and press a seal under it. Return each source with its time in the film."""
    scene = bpy.context.scene
    scene.cursor.location = (3.06, -0.2, 1.7)
    bpy.ops.blender_brush.write_text(text=INSCRIPTION, brush="kaishu", size=0.105, vertical=True)
    poem = bpy.context.object
    bpy.ops.blender_brush.paint(width=0.0085, bleed=0.25, variation=0.8)

    seal = Layer("Seal", VERMILION, 2, {"width": 0.012, "dryness": 0.72})
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    glyph = np.array(SEAL_GLYPH) / 25 + 0.1
    keyhole = np.vstack([square, square[:1], glyph[:1], glyph[::-1]])
    seal.fills.append((np.array([2.72, 1.16]) + 0.07 * keyhole, 1))
    source = create_source(seal)
    select_objects([source])
    bpy.ops.blender_brush.paint(**seal.settings)
    return [(poem, 18), (source, seal.frame_count)]


def add_camera(scene):
    center_x, center_z = SHEET_SIZE / 2
    bpy.ops.object.camera_add(location=(center_x, -5, center_z), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type = "ORTHO"
    scene.camera.data.ortho_scale = SHEET_SIZE[0]
    scene.render.resolution_x = IMAGE_WIDTH
    scene.render.resolution_y = round(IMAGE_WIDTH * SHEET_SIZE[1] / SHEET_SIZE[0])
    scene.render.dither_intensity = 0
    bpy.ops.blender_brush.standard_view()
    configure_cycles(scene)
    scene.cycles.samples = IMAGE_SAMPLE_COUNT
    scene.render.use_persistent_data = True


def key_draw_on(scene, sources):
    """Draw the sources on one after another."""
    frame = 1
    for source, frame_count in sources:
        for progress, key_frame in ((0.0, frame), (1.0, frame + frame_count)):
            source["draw_on"] = progress
            source.keyframe_insert('["draw_on"]', frame=key_frame)
        frame += frame_count - 1
    scene.frame_end = frame + 1
    scene.render.fps = FRAME_RATE


def render_film(scene, path):
    scene.render.resolution_percentage = 100 * FILM_WIDTH // IMAGE_WIDTH
    scene.cycles.samples = FILM_SAMPLE_COUNT
    frames = []
    with tempfile.TemporaryDirectory() as directory:
        frame_path = Path(directory) / "frame.png"
        for frame in [*range(1, scene.frame_end, FILM_FRAME_STEP), scene.frame_end]:
            scene.frame_set(frame)
            render_image(scene, frame_path)
            with Image.open(frame_path) as image:
                frames.append(image.convert("RGB"))
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [1000 * FILM_FRAME_STEP // FRAME_RATE] * len(others) + [FINAL_HOLD_MILLISECONDS]
    first.save(path, save_all=True, append_images=others, duration=durations, loop=0)


def main():
    parser = argparse.ArgumentParser(description="Paint a landscape, and film it painting itself.")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--no-film", action="store_true", help="skip landscape.gif")
    options = parser.parse_args()
    output_directory = options.output_directory.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)

    bpy.ops.wm.read_homefile(use_empty=True)
    blender_brush.register()
    scene = bpy.context.scene
    add_camera(scene)
    key_draw_on(scene, paint_layers() + write_inscription())
    scene.frame_set(scene.frame_end)
    bpy.ops.blender_brush.add_paper(kind="XUAN")
    bpy.ops.wm.save_as_mainfile(filepath=str(output_directory / "landscape.blend"))
    render_image(scene, output_directory / "landscape.png")
    if not options.no_film:
        render_film(scene, output_directory / "landscape.gif")


if __name__ == "__main__":
    main()
