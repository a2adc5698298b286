"""Measure the footprints in film of a real or simulated brush."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..ink.footprint_contour import IMAGE_SPAN
from ..numeric.interpolation import wrap_angles
from ..numeric.types import ComplexArray, FloatArray

FOOTPRINT_IMAGE_SIZE = 96
MIN_PIXEL_COUNT = 12


@dataclass(frozen=True)
class MeasuredFootprints:
    """One filmed stroke.

    Attributes:
        footprints: Shape (frame_count, 5): center x and y, length and breadth in pixels, and the
            angle from tip to heel in radians.
        image: Their mean coverage on `create_footprint_grid`, bottom row first.
    """

    footprints: FloatArray
    image: FloatArray


def create_footprint_grid() -> ComplexArray:
    """Return the pixel centers of the image of a footprint with size 1, bottom row first."""
    fractions = (np.arange(FOOTPRINT_IMAGE_SIZE) + 0.5) / FOOTPRINT_IMAGE_SIZE
    coordinates = (fractions - 0.5) * IMAGE_SPAN
    return coordinates + 1j * coordinates[:, None]


def measure_footprints(frames: Iterable[tuple[FloatArray, complex]]) -> MeasuredFootprints:
    """Measure one stroke. Frames in which the brush is off the paper are skipped.

    Args:
        frames: Each frame's darkness from 0 to 1 with the bottom row first, and the position of
            its first pixel.
    """
    grid = create_footprint_grid()
    measurements = [_measure_frame(darkness, origin, grid) for darkness, origin in frames]
    found = [measurement for measurement in measurements if measurement]
    if len(found) < 2:
        return MeasuredFootprints(np.empty((0, 5)), np.zeros(grid.shape))
    footprints = np.array([footprint for footprint, _ in found])
    images = np.array([image for _, image in found])

    # An axis has two ends. Track one through the film; the heel is the end that leads.
    angles = np.unwrap(footprints[:, 4], period=np.pi)
    velocities = np.gradient(footprints[:, :2] @ [1, 1j])
    if (velocities * np.exp(-1j * angles)).real.sum() < 0:
        angles += np.pi
    is_flipped = np.abs(wrap_angles(angles - footprints[:, 4])) > np.pi / 2
    images[is_flipped] = images[is_flipped, ::-1, ::-1]
    footprints[:, 4] = angles
    return MeasuredFootprints(footprints, images.mean(axis=0))


def _measure_frame(
    darkness: FloatArray, origin: complex, grid: ComplexArray
) -> tuple[list[float], FloatArray] | None:
    """Return the largest component's bounding box along its principal axis, and its image."""
    labels, _ = ndimage.label(darkness > 0.5)
    areas = np.bincount(labels.ravel(), minlength=2)[1:]
    if areas.max() < MIN_PIXEL_COUNT:
        return None
    mask = labels == areas.argmax() + 1
    rows, columns = np.nonzero(mask)
    pixels = columns + 1j * rows
    angle = np.angle(((pixels - pixels.mean()) ** 2).mean()) / 2
    axis = np.exp(1j * angle)
    aligned = pixels / axis
    lower = complex(aligned.real.min(), aligned.imag.min())
    upper = complex(aligned.real.max(), aligned.imag.max())
    length = (upper - lower).real + 0.5
    breadth = (upper - lower).imag + 0.5
    center = (lower + upper) / 2 * axis

    positions = center + (grid.real * length + 1j * grid.imag * breadth) * axis
    image = ndimage.map_coordinates(mask, [positions.imag, positions.real], np.float32, order=1)
    center += origin
    return [center.real, center.imag, length, breadth, angle], image
