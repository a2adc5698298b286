"""The convolutional network that names a sketch's subject, and tells whether it is finished."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, softmax

from ..formats.archive import read_archive, write_archive
from ..numeric.array_namespace import Tensor
from ..numeric.blas import multiply_matrices
from ..numeric.types import FloatArray, IntArray
from .rasterization import compute_markers, rasterize_segments

BUILTIN_CLASSIFIER_PATH = Path(__file__).parent.parent / "data" / "subjects.guesser"
ARCHIVE_KIND = "guesser"
ARCHIVE_VERSION = 3

# In training too. If it varied with the cut, the network would read the drawn fraction from it.
SEGMENT_COUNT = 128
RASTER_SIZE = 32
RASTER_BLUR = 0.7
KERNEL_SIZE = 3
# The stride and the output channel count of each convolution.
CONVOLUTIONS = ((2, 24), (1, 24), (2, 64), (1, 64), (2, 128), (1, 96))
FEATURE_COUNT = 384

# The fields of Classifier, by their keys in the file. Convolutions are "0", "1" and so on.
LAYER_KEYS = {"features": "feature_layer", "classes": "class_layer"}


@dataclass(frozen=True)
class Classification:
    """The network's reading of one sketch.

    Attributes:
        probabilities: For each of `Classifier.names`, shape (name_count,).
        finished_probability: That the sketch is a finished drawing.
    """

    probabilities: FloatArray
    finished_probability: float


@dataclass(frozen=True)
class Classifier:
    """The trained network. A layer has shape (input_count + 1, output_count), the bias last.

    Attributes:
        names: The subjects that it distinguishes, built in or not.
        convolution_layers: Their inputs are ordered by kernel row, kernel column and channel.
        feature_layer: From the last convolution, ordered by row, column and channel.
        class_layer: To the logit of each name, then that of being finished.
    """

    names: list[str]
    convolution_layers: list[FloatArray]
    feature_layer: FloatArray
    class_layer: FloatArray

    def classify_segments(
        self, midpoints: FloatArray, vectors: FloatArray, stroke_indices: IntArray
    ) -> Classification:
        """Classify a sketch, given as SEGMENT_COUNT segments from `sample_segments`."""
        raster = rasterize_sketch(midpoints, vectors, stroke_indices.astype(np.float32))
        activations = raster.astype(np.float32).transpose(1, 2, 0)
        for (stride, _), layer in zip(CONVOLUTIONS, self.convolution_layers, strict=True):
            activations = np.maximum(_apply_convolution(activations, layer, stride), 0)
        features = np.maximum(_apply_layer(activations.ravel(), self.feature_layer), 0)
        logits = _apply_layer(features, self.class_layer).astype(float)
        return Classification(softmax(logits[:-1]), float(expit(logits[-1])))

    def save(self, path: Path) -> None:
        """Write the network in half precision."""
        arrays = {str(index): layer for index, layer in enumerate(self.convolution_layers)}
        arrays |= {key: getattr(self, field) for key, field in LAYER_KEYS.items()}
        arrays = {key: array.astype(np.float16) for key, array in arrays.items()}
        write_archive(path, ARCHIVE_KIND, ARCHIVE_VERSION, {"names": self.names}, arrays)


def rasterize_sketch(midpoints: Tensor, vectors: Tensor, stroke_indices: Tensor) -> Tensor:
    """Return the network's input, in training as in use. `stroke_indices` are floats."""
    markers = compute_markers(stroke_indices)
    return rasterize_segments(midpoints, vectors, RASTER_SIZE, RASTER_BLUR, markers)


def read_classifier(path: Path) -> Classifier:
    """Read a file that `Classifier.save` wrote."""

    def deserialize_classifier(header: dict[str, Any], arrays: dict[str, Any]) -> Classifier:
        arrays = {key: array.astype(np.float32) for key, array in arrays.items()}
        convolution_layers = [arrays[str(index)] for index in range(len(CONVOLUTIONS))]
        layers = {field: arrays[key] for key, field in LAYER_KEYS.items()}
        return Classifier(header["names"], convolution_layers, **layers)

    return read_archive(path, ARCHIVE_KIND, ARCHIVE_VERSION, deserialize_classifier)


@cache
def load_builtin_classifier() -> Classifier:
    """Return the classifier that ships."""
    return read_classifier(BUILTIN_CLASSIFIER_PATH)


def _apply_layer(inputs: FloatArray, layer: FloatArray) -> FloatArray:
    return multiply_matrices(inputs[None], layer[:-1])[0] + layer[-1]


def _apply_convolution(image: FloatArray, layer: FloatArray, stride: int) -> FloatArray:
    """Convolve an image of shape (size, size, channel_count), zero-padded, by im2col."""
    size, _, channel_count = image.shape
    padded = np.zeros((size + 2, size + 2, channel_count), np.float32)
    padded[1:-1, 1:-1] = image
    windows = sliding_window_view(padded, (KERNEL_SIZE, KERNEL_SIZE, channel_count))
    rows = windows[::stride, ::stride].reshape(-1, len(layer) - 1)
    outputs = multiply_matrices(rows, layer[:-1]) + layer[-1]
    return outputs.reshape(size // stride, size // stride, -1)
