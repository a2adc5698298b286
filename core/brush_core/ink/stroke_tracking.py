"""Match strokes across edits and keyframes, so that each keeps its seed and its z-order level."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry.stroke_batch import StrokeBatch
from ..numeric.hashing import hash_splitmix64
from ..numeric.interpolation import interpolate_at_indices
from ..numeric.ragged import get_local_indices
from ..numeric.types import BoolArray, FloatArray, IntArray, RecordArray

# Fractions of the arc length. They are uneven so that no regular wave aliases with them.
LANDMARK_FRACTIONS = np.array([0, 0.13, 0.29, 0.42, 0.57, 0.73, 0.86, 1])
# Both layouts are stored in .blend files; see docs/ink-format.md.
VERSION_1_RECORD_DTYPE = np.dtype(
    [
        ("digest", "<u8"),
        ("landmarks", "<f4", (len(LANDMARK_FRACTIONS), 3)),
        ("seed", "<i4"),
        ("level", "<f4"),
        ("rows", "<i4"),
        ("duration", "<f4"),
    ]
)
RECORD_DTYPE = np.dtype(
    [
        *VERSION_1_RECORD_DTYPE.descr,
        ("cache_key", "<u8"),
        ("style", "<i4"),
        ("fill_duration", "<f4"),
    ]
)
EMPTY_RECORDS = np.empty(0, RECORD_DTYPE)

MAX_SHAPE_DISTANCE = 0.35  # RMS landmark distance of a match, as a fraction of the stroke's size.
TRANSLATION_WEIGHT = 0.2  # The cost of translating a stroke, relative to deforming it as far.
CANDIDATE_COUNT = 3
MIN_LEVEL_GAP = 0.1
MAX_FILL_STEP = 8
FILL_LEVEL_BUDGET = 200  # The sum of the extra steps of a keyframe's fills.


def migrate_records(data: bytes) -> RecordArray:
    """Convert version 1 records. Their cache keys are 0, so their ink is generated again."""
    stored = np.frombuffer(data, VERSION_1_RECORD_DTYPE)
    records = np.zeros(len(stored), RECORD_DTYPE)
    for name in ("digest", "landmarks", "seed", "level"):
        records[name] = stored[name]
    return records


def hash_rows(columns: list[NDArray[Any]]) -> NDArray[np.uint64]:
    """Return a uint64 hash of each row of equally long columns, at float32 precision."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column, factor in zip(columns, hash_splitmix64(np.arange(len(columns))), strict=True):
        words = column.astype(np.float32, copy=False).view(np.uint32)
        hashes += np.multiply(words, factor, dtype=np.uint64)
    return hashes ^ (hashes >> np.uint64(29))


def hash_strokes(strokes: StrokeBatch) -> IntArray:
    """Return a uint64 hash of each stroke's points, radii, colors, times and cyclic flag."""
    hashes = hash_rows([*strokes.points.T, strokes.radii, *strokes.colors.T, strokes.times])
    hashes *= (2 * get_local_indices(strokes.offsets) + 1).view(np.uint64)
    sums = np.add.reduceat(hashes, strokes.offsets[:-1])
    return sums + hash_splitmix64(2 * strokes.counts + strokes.cyclic)


def compute_landmarks(strokes: StrokeBatch) -> FloatArray:
    """Return the points at LANDMARK_FRACTIONS, shape (stroke_count, landmark_count, 3)."""
    arc_lengths = np.cumsum(strokes.segment_lengths)
    first_indices = strokes.offsets[:-1, None]
    last_indices = strokes.offsets[1:, None] - 1
    targets = arc_lengths[first_indices] + strokes.lengths[:, None] * LANDMARK_FRACTIONS
    indices = np.interp(targets, arc_lengths, np.arange(len(arc_lengths)))
    indices = indices.clip(first_indices, last_indices)
    return interpolate_at_indices(strokes.points, indices.ravel()).reshape(len(strokes), -1, 3)


def match_by_hash(hashes: IntArray, old_hashes: IntArray) -> IntArray:
    """Return the index of an equal old hash for each hash, or -1. Duplicates pair in order."""
    old_count = len(old_hashes)
    if np.array_equal(hashes[:old_count], old_hashes):
        return np.concatenate([np.arange(old_count), np.full(len(hashes) - old_count, -1)])
    unmatched: dict[int, list[int]] = {}
    for index, value in reversed(list(enumerate(old_hashes.tolist()))):
        unmatched.setdefault(value, []).append(index)
    return np.array([unmatched[h].pop() if unmatched.get(h) else -1 for h in hashes.tolist()], int)


def match_by_shape(landmarks: FloatArray, old_landmarks: FloatArray, tolerance: float) -> IntArray:
    """Match strokes one to one, greedily, in order of increasing shape distance.

    Args:
        landmarks: Shape (stroke_count, landmark_count, 3).
        old_landmarks: Shape (old_stroke_count, landmark_count, 3).
        tolerance: A distance that is allowed whatever the stroke's size.

    Returns:
        The index of each stroke's old stroke, or -1.
    """
    matches = np.full(len(landmarks), -1)
    if not len(landmarks) or not len(old_landmarks):
        return matches
    from scipy.spatial import KDTree  # Slow to import, and a first painting does not need it.

    sizes = np.linalg.norm(np.ptp(landmarks, axis=1), axis=1)
    max_distances = (MAX_SHAPE_DISTANCE * sizes + tolerance) * np.sqrt(len(LANDMARK_FRACTIONS))
    ranks = range(1, min(len(old_landmarks), CANDIDATE_COUNT) + 1)
    tree = KDTree(_compute_shape_features(old_landmarks))
    distances, candidates = tree.query(_compute_shape_features(landmarks), ranks)
    is_close = distances <= max_distances[:, None]
    order = np.argsort(distances[is_close], kind="stable")
    stroke_indices = np.nonzero(is_close)[0][order]
    matched = set()
    for index, candidate in zip(stroke_indices, candidates[is_close][order], strict=True):
        if matches[index] < 0 and candidate not in matched:
            matches[index] = candidate
            matched.add(candidate)
    return matches


def assign_levels(inherited_levels: FloatArray, steps: FloatArray) -> FloatArray:
    """Return increasing levels, which keep the inherited ones (not NaN) if their order allows.

    Any other stroke is `steps` above its predecessor, or proportionally less if that does not fit.
    """
    default_levels = np.cumsum(steps)
    is_known = ~np.isnan(inherited_levels)
    knots = np.concatenate([[0], default_levels[is_known]])
    knot_levels = np.concatenate([[0], inherited_levels[is_known]])
    levels = np.interp(default_levels, knots, knot_levels) + np.maximum(
        default_levels - knots[-1], 0
    )
    return levels if (np.diff(levels, prepend=0) >= MIN_LEVEL_GAP).all() else default_levels


def _compute_level_steps(strokes: StrokeBatch) -> FloatArray:
    """A fill hides earlier lines by EEVEE's depth test, which is coarser than Cycles' rays."""
    covers_earlier = strokes.fills[:, 3] > 0
    covers_earlier[0] = False
    extra_step = min(MAX_FILL_STEP, FILL_LEVEL_BUDGET / max(covers_earlier.sum(), 1))
    return 1.0 + extra_step * covers_earlier


class StrokeTracker:
    """Assigns seeds to the strokes of one source, keyframe by keyframe."""

    def __init__(self, stored_records: list[RecordArray]) -> None:
        """`stored_records` are those of all the ink that the source has already."""
        stored_records = [EMPTY_RECORDS, *stored_records]
        self._stored_hashes = np.concatenate([records["digest"] for records in stored_records])
        self._stored_seeds = np.concatenate([records["seed"] for records in stored_records])
        self._new_seeds: dict[int, int] = {}
        self._next_seed = int(self._stored_seeds.max(initial=-1)) + 1

    def match_strokes(
        self, strokes: StrokeBatch, stored: RecordArray, preceding: RecordArray, tolerance: float
    ) -> tuple[RecordArray, IntArray]:
        """Create the records of one keyframe.

        Args:
            strokes: The keyframe's strokes.
            stored: The keyframe's records from the last painting.
            preceding: The records of the layer's preceding keyframe.
            tolerance: As in `match_by_shape`.

        Returns:
            The records, and for each the index of the stored record that has the same stroke
            and level, or -1.
        """
        records: RecordArray = np.zeros(len(strokes), RECORD_DTYPE)
        records["digest"] = hash_strokes(strokes)
        records["seed"] = -1
        records["level"] = np.nan
        matches = match_by_hash(records["digest"], stored["digest"])
        records[matches >= 0] = stored[matches[matches >= 0]]

        changed = np.flatnonzero(matches < 0)
        if len(changed):
            records["landmarks"][changed] = compute_landmarks(strokes.select_strokes(changed))
            records["seed"][changed] = self._find_seeds(records["digest"][changed])
            if len(stored) or len(preceding):
                candidates = np.concatenate([stored, preceding])
                self._copy_seeds_by_shape(records, changed, candidates, tolerance)
            unseeded = np.flatnonzero(records["seed"] < 0)
            records["seed"][unseeded] = self.allocate_seeds(len(unseeded))
            hashes = records["digest"][changed].tolist()
            self._new_seeds.update(zip(hashes, records["seed"][changed].tolist(), strict=True))
        levels = assign_levels(records["level"], _compute_level_steps(strokes)).astype(np.float32)
        matches[levels != records["level"]] = -1
        records["level"] = levels
        return records, matches

    def allocate_seeds(self, count: int) -> IntArray:
        """Return seeds that no stroke has."""
        self._next_seed += count
        return np.arange(self._next_seed - count, self._next_seed)

    def _find_seeds(self, hashes: IntArray) -> IntArray:
        """Return the seed of an identical stroke in any keyframe, or -1."""
        seeds = np.array([self._new_seeds.get(value, -1) for value in hashes.tolist()])
        if self._new_seeds:
            stored_hashes, stored_seeds = self._sorted_pairs
        else:  # Live makes only this first search, for which sorting everything would be slow.
            stored_hashes, stored_seeds = self._sort_pairs(np.isin(self._stored_hashes, hashes))
        if len(stored_hashes):
            indices = stored_hashes.searchsorted(hashes).clip(max=len(stored_hashes) - 1)
            is_stored = stored_hashes[indices] == hashes
            seeds[is_stored] = stored_seeds[indices[is_stored]]
        return seeds

    @cached_property
    def _sorted_pairs(self) -> tuple[IntArray, IntArray]:
        return self._sort_pairs(slice(None))

    def _sort_pairs(self, selection: BoolArray | slice) -> tuple[IntArray, IntArray]:
        """Return some of the stored hashes in order, and their seeds."""
        hashes, first_indices = np.unique(self._stored_hashes[selection], return_index=True)
        return hashes, self._stored_seeds[selection][first_indices]

    def _copy_seeds_by_shape(
        self, records: RecordArray, changed: IntArray, candidates: RecordArray, tolerance: float
    ) -> None:
        seeds = records["seed"]
        candidates = candidates[np.unique(candidates["seed"], return_index=True)[1]]
        for direction in (1, -1):  # A reversed stroke keeps its seed too.
            unseeded = np.flatnonzero(seeds < 0)
            if not len(unseeded):
                break
            available = candidates[~np.isin(candidates["seed"], seeds)]
            landmarks = records["landmarks"][unseeded, ::direction]
            matches = match_by_shape(landmarks, available["landmarks"], tolerance)
            seeds[unseeded[matches >= 0]] = available["seed"][matches[matches >= 0]]

        matched = changed[np.isin(seeds[changed], candidates["seed"])]
        candidate_indices = candidates["seed"].searchsorted(seeds[matched])
        records["level"][matched] = candidates["level"][candidate_indices]


def _compute_shape_features(landmarks: FloatArray) -> FloatArray:
    centroids = landmarks.mean(axis=1, keepdims=True)
    return (landmarks - (1 - TRANSLATION_WEIGHT) * centroids).reshape(len(landmarks), -1)
