"""The operations in which the ink's shader is written, once for Blender's nodes and for NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

# A node socket, an array with one value per pixel, or a number. Each supports + - * / ** and abs.
Scalar: TypeAlias = Any

ALL_DRAWN = 1e9  # A clock that is later than any ink.


class FilterMode(Enum):
    NEAREST = auto()
    BILINEAR = auto()  # Four nearest samples in Blender, whose own filters all have mipmaps.
    MIPMAP = auto()  # Bilinear too, but EEVEE blurs what is smaller than a pixel.


@dataclass(frozen=True)
class ShaderControls:
    """The settings that the shader applies, so that they can be keyed with no repaint."""

    # From 0 to 1, where 0.5 leaves the brush as it is:
    load: Scalar = 0.5
    dryness: Scalar = 0.5
    wetness: Scalar = 0.5
    bleed: Scalar = 0.0  # From 0 to 1.
    opacity: Scalar = 1.0
    clock: Scalar = ALL_DRAWN  # The draw-on's time, in the unit of the `timing` attribute.
    boil: Scalar = 0.0  # A whole number that picks a variation of the texture; 0 is none.


@dataclass(frozen=True)
class PaperGrain:
    """The paper under a pixel. Each field has zero mean and unit variance."""

    tooth: Scalar  # The height of the surface.
    fibers: Scalar
    ripple: Scalar  # Fractal noise with features of about a third of a width.
    mottle: Scalar  # The same, with features of a few widths.


@dataclass(frozen=True)
class Pigment:
    """The shader's result. The pixel's color is `ink color * gain + lift`."""

    alpha: Scalar
    gain: Scalar = 1.0
    lift: Scalar = 0.0


class ShaderBackend(Protocol):
    def get_vector(self, name: str) -> list[Scalar]:
        """Return the three components of a vertex attribute, or zeros if it is missing."""

    def get_scalar(self, name: str) -> Scalar:
        """Return a vertex attribute of one component, or 0 if it is missing."""

    def sample_gray(self, image: bytes, u: Scalar, v: Scalar, mode: FilterMode) -> Scalar:
        """Sample an encoded, repeating image. (0, 0) is its bottom left corner."""

    def sample_rgb(self, image: bytes, u: Scalar, v: Scalar, mode: FilterMode) -> list[Scalar]:
        """The same, for three channels."""

    def sample_paper(self, x: Scalar, y: Scalar) -> PaperGrain:
        """Sample the scene's sheet or, without one, the default paper at (x, y) in widths."""

    def exp(self, value: Scalar) -> Scalar: ...

    def sin(self, value: Scalar) -> Scalar: ...

    def floor(self, value: Scalar) -> Scalar: ...

    def maximum(self, value: Scalar, low: float) -> Scalar: ...

    def clip(self, value: Scalar, low: float, high: float) -> Scalar: ...

    def smoothstep(self, value: Scalar, start: float, end: Scalar) -> Scalar:
        """Ease from 0 at `start` to 1 at `end`. Only a constant `end` may be below `start`."""

    def call_function(self, function: Callable[..., Scalar], *arguments: Any) -> Scalar:
        """Return `function(backend, *arguments)`. Nodes put it in a group of its own."""
