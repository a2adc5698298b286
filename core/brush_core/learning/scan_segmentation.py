"""Find the separate brush strokes on a scanned sheet."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import measure, segmentation

from ..errors import BrushError
from ..numeric.types import BoolArray, FloatArray, IntArray
from .stroke_rectification import ScannedStroke, rectify_stroke

MAX_STROKE_COUNT = 300
MIN_INK_PIXEL_COUNT = 100
INK_THRESHOLD_RANGE = (0.1, 0.22)  # Of darkness. The paper's noise decides within it.
# Distance transforms take most of the time, so they use square cells of several pixels.
MAX_CELL_SIZE = 3
MIN_CELLS_PER_HALF_WIDTH = 6

# In units of the typical stroke's half width:
BLUR_RADIUS = 0.16  # Joins the hairs of a dry stroke.
CORE_DEPTH = 0.5  # A mark that is nowhere this thick is a rule, handwriting or a speck.
FRINGE_DISTANCE = 2.5  # From a core, within which thinner ink can belong to it.

# A split brush leaves a bundle of lines, and a dry one a chain of fragments.
BUNDLE_MIN_ASPECT = 8  # The length over the width of fragments that are tried as parts of bundles.
BUNDLE_RADIUS = 0.045  # Half the widest gap within a bundle, as a fraction of the typical length.
BUNDLE_CLEARANCE = 1.7  # Bundles lie this many times farther apart than their parts.
MIN_BUNDLE_COUNT = 3


@dataclass(frozen=True)
class _Regions:
    """Label images, 0 on paper, shape (rows, columns)."""

    bodies: IntArray  # Each stroke as one solid region.
    extents: IntArray  # Each stroke with its thin fringe.


def extract_strokes(darkness: FloatArray) -> list[ScannedStroke]:
    """Segment a sheet into strokes, each directed from its entry to its exit.

    Ruled lines, handwriting and specks are told from strokes by being far narrower.

    Args:
        darkness: 0 on paper and 1 on black, shape (rows, columns).

    Raises:
        BrushError: The sheet has more than MAX_STROKE_COUNT strokes.
    """
    paper_noise = float(np.percentile(darkness[::3, ::3], 70))
    ink = darkness > np.clip(10 * paper_noise, *INK_THRESHOLD_RANGE)
    if ink.sum() < MIN_INK_PIXEL_COUNT:
        return []
    half_width = _estimate_half_width(ink)
    rules = _detect_ruled_lines(ink, half_width)
    ink &= ~rules
    regions = _find_regions(ink, half_width)

    candidates = [
        region
        for region in measure.regionprops(regions.extents)
        if region.area > 3 * half_width**2 and not _is_background(region.coords, ink.shape)
    ]
    if len(candidates) > MAX_STROKE_COUNT:
        raise BrushError(
            f"The image has {len(candidates):,} separate marks; the limit is {MAX_STROKE_COUNT}. "
            "Crop it to fewer strokes: twenty are enough"
        )

    strokes = []
    for region in candidates:
        crop = region.slice
        body = regions.bodies[crop] == region.label
        is_own = region.image & (body | ~ndimage.binary_dilation(rules[crop]))
        origin = complex(crop[1].start, crop[0].start)
        if stroke := rectify_stroke(body, ink[crop] & is_own, darkness[crop] * is_own, origin):
            strokes.append(stroke)
    if not strokes:
        return []
    return _choose_directions(_select_brush_strokes(strokes, float(np.percentile(darkness, 99.9))))


def _estimate_half_width(ink: BoolArray) -> float:
    """Return the typical stroke's half width in pixels, from the distance transform."""
    closed = ndimage.binary_closing(ink, iterations=3)
    for cell_size in (MAX_CELL_SIZE, 1):
        depths = cell_size * ndimage.distance_transform_edt(closed[::cell_size, ::cell_size])
        interior_depths = depths[depths > 0]
        half_width = float(np.percentile(interior_depths, 93)) if len(interior_depths) else 0
        if half_width >= MIN_CELLS_PER_HALF_WIDTH * cell_size:
            break
    return max(half_width, 2.0)


def _detect_ruled_lines(ink: BoolArray, half_width: float) -> BoolArray:
    """Return thin ink that runs horizontally or vertically across much of the sheet."""
    thick = ndimage.grey_opening(ink, max(int(0.2 * half_width), 2))
    thin = ink & ~ndimage.maximum_filter(thick, 3)
    min_length = max(ink.shape) // 6
    # The thin tip of a long, straight stroke passes the first test, but not the second.
    return thin & _find_straight_runs(ink, min_length) & _find_straight_runs(thin, min_length // 3)


def _find_straight_runs(mask: BoolArray, min_length: int) -> BoolArray:
    dilated = ndimage.maximum_filter(mask, 3)
    horizontal = ndimage.grey_opening(dilated, (1, max(min_length, 1)))
    return horizontal | ndimage.grey_opening(dilated, (max(min_length, 1), 1))


def _find_regions(ink: BoolArray, half_width: float) -> _Regions:
    """Segment on a grid of cells, which is coarser than the pixels if the strokes are wide."""
    cell_size = int(np.clip(half_width // MIN_CELLS_PER_HALF_WIDTH, 1, MAX_CELL_SIZE))
    coverage = np.asarray(Image.fromarray(ink.astype(np.float32)).reduce(cell_size))
    blurred = ndimage.gaussian_filter(coverage, (BLUR_RADIUS * half_width + 0.5) / cell_size)
    regions = _segment_regions(blurred > 0.06, half_width / cell_size)
    regions = _merge_bundles(regions, half_width / cell_size)
    cell_indices = np.ix_(*(np.arange(size) // cell_size for size in ink.shape))
    return _Regions(regions.bodies[cell_indices], regions.extents[cell_indices])


def _segment_regions(marked: BoolArray, half_width: float) -> _Regions:
    """Label the connected components of a morphological opening of the blurred ink."""
    cores = ndimage.distance_transform_edt(marked) > CORE_DEPTH * half_width
    distances, nearest = ndimage.distance_transform_edt(~cores, return_indices=True)
    labels = measure.label(cores)[tuple(nearest)]
    bodies = labels * (distances <= CORE_DEPTH * half_width + 1)
    fringe = marked & (distances < FRINGE_DISTANCE * half_width)
    connected = ndimage.binary_propagation(bodies > 0, mask=fringe)
    return _Regions(bodies, labels * connected)


def _merge_bundles(regions: _Regions, half_width: float) -> _Regions:
    """Merge slender regions by single linkage, if they form clearly separate, elongated groups."""
    fragments = measure.regionprops(regions.bodies)
    if not fragments:
        return regions
    lengths = np.array([fragment.axis_major_length for fragment in fragments])
    areas = np.array([fragment.area for fragment in fragments])
    length = _compute_weighted_median(lengths, areas)
    if length < BUNDLE_MIN_ASPECT * _compute_weighted_median(areas / (lengths + 1), areas):
        return regions

    radius = BUNDLE_RADIUS * length
    distances = ndimage.distance_transform_edt(regions.extents == 0)
    labels = measure.label(distances < radius)
    bundles = _select_long_regions(labels, length)
    wider_bundles = _select_long_regions(
        measure.label(distances < BUNDLE_CLEARANCE * radius), length
    )
    is_separate = len(bundles) == len(wider_bundles) >= MIN_BUNDLE_COUNT
    if not is_separate or any(4 * minor > major for major, minor in bundles):
        return regions
    # Eroding by most of the radius completes a morphological closing.
    bodies = labels * (ndimage.distance_transform_edt(labels) > radius - half_width)
    return _Regions(bodies, segmentation.expand_labels(bodies, half_width))


def _select_long_regions(labels: IntArray, length: float) -> list[tuple[float, float]]:
    """Return the major and minor axis lengths of the regions of at least half of `length`."""
    return [
        (region.axis_major_length, region.axis_minor_length)
        for region in measure.regionprops(labels)
        if region.axis_major_length > length / 2
    ]


def _is_background(coordinates: IntArray, shape: tuple[int, ...]) -> bool:
    """Whether a region lies along the image's border, as the table beside a sheet does."""
    on_border = ((coordinates == 0) | (coordinates == np.subtract(shape, 1))).any(axis=1)
    return bool(on_border.sum() > 1.5 * np.sqrt(len(coordinates)))


def _select_brush_strokes(strokes: list[ScannedStroke], ink_darkness: float) -> list[ScannedStroke]:
    """Keep the strokes about as wide as most of the ink. Handwriting is narrower and sparser."""
    widths = np.array([stroke.width for stroke in strokes])
    areas = widths * [stroke.length for stroke in strokes]
    median_width = _compute_weighted_median(widths, areas)
    is_solid = np.array([stroke.mean_darkness > 0.4 * ink_darkness for stroke in strokes])
    is_wide = widths > median_width * np.where(is_solid, 0.4, 0.55)
    is_long = areas > 1.2 * np.maximum(widths, 0.8 * median_width) ** 2
    return [strokes[index] for index in np.flatnonzero(is_wide & is_long)]


def _choose_directions(strokes: list[ScannedStroke]) -> list[ScannedStroke]:
    """Start each stroke at its fuller end: a brush lands loaded, and leaves drier and thinner.

    A stroke whose ends are alike follows the strokes that are parallel to it.
    """
    asymmetries = np.array([_measure_ink_asymmetry(stroke) for stroke in strokes])
    angles = np.angle([stroke.centers[-1] - stroke.centers[0] for stroke in strokes])
    alignments = np.cos(angles[:, None] - angles) ** 15
    consensus = alignments @ np.sign(asymmetries) / max(len(strokes), 1)
    return [
        stroke if score >= 0 else stroke.reverse_direction()
        for stroke, score in zip(strokes, asymmetries + consensus, strict=True)
    ]


def _measure_ink_asymmetry(stroke: ScannedStroke) -> float:
    """Return the excess of ink in the first quarter over the last, in [-1, 1]."""
    arc_lengths = np.linspace(0, stroke.length, 100)
    lateral_offsets = np.linspace(-1, 1, 60)[:, None] * stroke.width
    ink_profile = stroke.sample_darkness(arc_lengths, lateral_offsets).sum(axis=0)
    first = ink_profile[:25].sum()
    last = ink_profile[-25:].sum()
    return float((first - last) / (first + last + 1e-9))


def _compute_weighted_median(values: FloatArray, weights: FloatArray) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])
