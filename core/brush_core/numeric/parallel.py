"""Run array code on several threads. NumPy releases the GIL while it loops over an array."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .blas import limit_blas_threads

MAX_THREAD_COUNT = 8  # More threads would mostly wait for the GIL.

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `function(item)` for each item, in order."""
    if len(items) <= 1:
        return list(map(function, items))
    thread_count = min(os.cpu_count() or 1, MAX_THREAD_COUNT)
    with limit_blas_threads(), ThreadPoolExecutor(thread_count) as executor:
        return list(executor.map(function, items))
