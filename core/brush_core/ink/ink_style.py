"""The resolved settings with which a group of strokes is painted, and their cache key."""

import hashlib
from dataclasses import dataclass

from .brush import Brush
from .paint_settings import PaintSettings
from .paint_space import PaintSpace
from .pipeline import PIPELINE_VERSION

KEYFRAME_MESH_VERSION = 3  # Increase it when equal inputs give a different KeyframeMesh.


@dataclass(frozen=True)
class InkStyle:
    """Everything about a source, layer or material that affects the generated vertices.

    Load, dryness, wetness and bleed are absent, because the shader applies them.
    """

    brush: Brush
    settings: PaintSettings  # Its width is in paint space.
    reference_radius: float = 0.0  # The radius that means a pressure of 1. 0 ignores the radii.
    reference_opacity: float = 1.0  # The opacity that means full strength. 0 ignores opacities.
    color: tuple[float, ...] | None = None  # Linear RGB that replaces the strokes' own.
    smooth: bool | None = None  # Replaces StrokeBatch.smooth.
    is_wet: bool = False  # Whether crossing strokes run together.
    fill_style: str = "AUTO"
    fill_fade: float = 0.0
    fill_fade_angle: float = 0.0

    def serialize_values(self) -> dict[str, object]:
        """Return the values by fixed keys, so that renaming a field changes no cache key."""
        return {
            "pipeline": PIPELINE_VERSION,
            "mesh": KEYFRAME_MESH_VERSION,
            "brush": self.brush.digest,
            "width": self.settings.width,
            "seed": self.settings.seed,
            "dabs": self.settings.dabs,
            "recorded_pace": self.settings.recorded_pace,
            "taper": self.settings.taper,
            "variation": self.settings.variation,
            "reference_radius": self.reference_radius,
            "reference_opacity": self.reference_opacity,
            "color": self.color,
            "smooth": self.smooth,
            "is_wet": self.is_wet,
            "fill_style": self.fill_style,
            "fill_fade": self.fill_fade,
            "fill_fade_angle": self.fill_fade_angle,
        }


@dataclass(frozen=True)
class CacheKey:
    """All that a stroke's ink depends on besides the stroke, its seed and its level."""

    style: InkStyle
    space: PaintSpace

    def compute_digest(self) -> int:
        """Return a 64-bit hash that is the same in every process."""
        return hash_values(
            self.style.serialize_values(),
            self.space.stretch.tolist(),
            self.space.origin.tolist(),
            self.space.projection_id,
            int(self.space.motion),
        )


def hash_values(*values: object) -> int:
    """Return a 64-bit BLAKE2 hash of bytes, and of the `repr` of built-in values."""
    digest = hashlib.blake2s(digest_size=8)
    for value in values:
        digest.update(value if isinstance(value, bytes) else repr(value).encode())
    return int.from_bytes(digest.digest(), "little")
