"""Matrix multiplication. Blender's NumPy has no optimized BLAS, but the bundled SciPy has."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
import numpy.__config__ as numpy_build

from .types import FloatArray

_NUMPY_BLAS = str(getattr(numpy_build, "CONFIG", {}).get("Build Dependencies", {}).get("blas"))
NUMPY_HAS_FAST_BLAS = any(name in _NUMPY_BLAS.lower() for name in ("openblas", "accelerate", "mkl"))
MIN_BLAS_MULTIPLICATIONS = 10_000  # Below this, the call's overhead exceeds its gain.
MAX_GEMV_ROWS = 4  # Up to this, GEMV for each row is faster, as GEMM repacks the right matrix.


def multiply_matrices(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return `left @ right`, for real arrays or torch tensors with at least two axes."""
    if NUMPY_HAS_FAST_BLAS or not isinstance(left, np.ndarray):
        return left @ right
    return _multiply_batches(left, right)


def limit_blas_threads() -> AbstractContextManager[Any]:
    """Keep BLAS on the calling thread. After a product, its own threads spin on every core."""
    return _create_thread_controller().limit(limits=1, user_api="blas")


@cache
def _create_thread_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    if not NUMPY_HAS_FAST_BLAS:
        import scipy.linalg  # noqa: F401  The controller finds only loaded libraries.
    return ThreadpoolController()


def _multiply_batches(left: FloatArray, right: FloatArray) -> FloatArray:
    if right.ndim == 2:
        rows = left.reshape(-1, left.shape[-1])
        return _multiply_with_scipy(rows, right).reshape(*left.shape[:-1], right.shape[1])
    if left.shape[:-2] != right.shape[:-2] or not left.size:
        return left @ right
    return np.stack([_multiply_batches(*pair) for pair in zip(left, right, strict=True)])


def _multiply_with_scipy(left: FloatArray, right: FloatArray) -> FloatArray:
    if left.size * right.shape[1] < MIN_BLAS_MULTIPLICATIONS:
        return left @ right
    from scipy.linalg import blas  # Slow to import.

    is_float32 = left.dtype == right.dtype == np.float32
    # BLAS is column-major and copies any other layout, so compute the transposed product.
    is_column_major = right.flags.f_contiguous
    matrix = right if is_column_major else right.T
    if len(left) <= MAX_GEMV_ROWS:
        gemv = blas.sgemv if is_float32 else blas.dgemv
        return np.array([gemv(1, matrix, row, trans=is_column_major) for row in left])
    gemm = blas.sgemm if is_float32 else blas.dgemm
    return gemm(1, matrix, left.T, trans_a=is_column_major).T
