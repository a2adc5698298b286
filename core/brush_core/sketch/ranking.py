"""Weigh the sources' suggestions against each other."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..geometry.polyline import Drawing
from ..numeric.types import FloatArray
from .rasterization import sample_segments
from .subject_completion import SubjectResult
from .suggestion import SHOW_CONFIDENCE, Suggestion

# A source's later suggestions yield to another source's first, if that has this confidence.
MIN_ALTERNATIVE_CONFIDENCE = 0.1
AGREEMENT_DISTANCE = 0.05  # In diagonals of the sketch.
PATTERN_SAMPLE_COUNT = 40
COMPLETION_SAMPLE_COUNT = 300


def discount_contradicted_patterns(
    patterns: list[Suggestion], result: SubjectResult, diagonal: float
) -> list[Suggestion]:
    """Lower the confidence of repetitions or mirror images that a subject explains better.

    A confident subject outranks an incidental pattern: a cat with one eye lacks more than the
    other eye. A recognized subject also lowers the odds of strokes that it does not have: a fish's
    outline is symmetric, yet it has no second eye below the first.

    Args:
        patterns: Suggestions of one source.
        result: The subject's completions of the same sketch.
        diagonal: That of the sketch.
    """
    expected_strokes = result.completions[0].strokes if result.completions else []
    subject_confidence = result.completions[0].confidence if result.completions else 0
    discounted = []
    for pattern in patterns:
        prior = pattern.confidence
        if pattern.is_incidental and subject_confidence >= SHOW_CONFIDENCE:
            prior *= 1 - subject_confidence
        agreement = _measure_agreement(pattern.strokes, expected_strokes, diagonal)
        support = prior * (1 - result.recognition * (1 - agreement))
        confidence = support / (support + 1 - prior + 1e-12)
        discounted.append(replace(pattern, confidence=confidence))
    return discounted


def rank_suggestions(groups: list[list[Suggestion]], count: int) -> list[Suggestion]:
    """Merge the sources' suggestions, and return `count` of them by falling confidence.

    Args:
        groups: Each source's suggestions, the most specific evidence first. A confident source
            explains the sketch, so a later one is right only if it is wrong: half of a keyframe
            is also symmetric, and a ring of petals is also a flower.
    """
    leaders = []
    others = []
    unexplained = 1.0
    for group in filter(None, groups):
        first, *rest = _sort_by_confidence(
            [replace(each, confidence=each.confidence * unexplained) for each in group]
        )
        if max(each.confidence for each in group) >= MIN_ALTERNATIVE_CONFIDENCE:
            leaders.append(first)
        else:
            others.append(first)
        others += rest
        if first.confidence >= SHOW_CONFIDENCE:
            unexplained *= 1 - first.confidence
    return _sort_by_confidence(
        [*_sort_by_confidence(leaders), *_sort_by_confidence(others)][:count]
    )


def _sort_by_confidence(suggestions: list[Suggestion]) -> list[Suggestion]:
    return sorted(suggestions, key=lambda suggestion: -suggestion.confidence)


def _measure_agreement(strokes: Drawing, expected_strokes: Drawing, diagonal: float) -> float:
    """Return how much of `strokes` lies along `expected_strokes`, from 0 to 1."""
    if not expected_strokes:
        return 0
    tree = KDTree(sample_segments(expected_strokes, COMPLETION_SAMPLE_COUNT)[0])
    distances: FloatArray = tree.query(sample_segments(strokes, PATTERN_SAMPLE_COUNT)[0])[0]
    return float(np.exp(-((distances / (AGREEMENT_DISTANCE * diagonal)) ** 2)).mean())
