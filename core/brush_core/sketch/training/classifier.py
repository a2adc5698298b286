"""Train the classifier, in torch, on random parts of drawings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...numeric.types import FloatArray
from ...progress import ProgressCallback, ignore_progress
from ..classifier import (
    CONVOLUTIONS,
    FEATURE_COUNT,
    KERNEL_SIZE,
    RASTER_SIZE,
    Classifier,
    rasterize_sketch,
)
from ..rasterization import MARKER_COUNT, ORIENTATION_COUNT
from .classifier_examples import ExampleGroup
from .sketch_augmentation import SketchBatch, sample_sketches
from .trainer import MOMENTUM, orthogonalize_matrices

ITERATION_COUNT = 18000
BATCH_SIZE = 256
ADAM_LEARNING_RATE = 4e-3
MUON_LEARNING_RATE = 0.04
WARMUP_ITERATION_COUNT = 30
WEIGHT_DECAY = 0.1
LABEL_SMOOTHING = 0.02


class ClassifierModel(nn.Module):
    """The torch counterpart of Classifier, with batch normalization."""

    def __init__(self, name_count: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        input_count = ORIENTATION_COUNT + MARKER_COUNT
        size = RASTER_SIZE
        for stride, output_count in CONVOLUTIONS:
            convolution = nn.Conv2d(input_count, output_count, KERNEL_SIZE, stride, 1, bias=False)
            block = nn.Sequential(convolution, nn.BatchNorm2d(output_count), nn.ReLU())
            self.convolutions.append(block)
            input_count = output_count
            size //= stride
        self.feature_layer = nn.Linear(size * size * input_count, FEATURE_COUNT)
        self.feature_norm = nn.BatchNorm1d(FEATURE_COUNT)
        self.class_layer = nn.Linear(FEATURE_COUNT, name_count + 1)

    def forward(self, rasters: torch.Tensor) -> torch.Tensor:
        """Return the logit of each name, then that of being finished."""
        activations = self.convolutions(rasters).permute(0, 2, 3, 1).flatten(1)
        return self.class_layer(self.feature_norm(self.feature_layer(activations)).relu())

    def export_classifier(self, names: list[str]) -> Classifier:
        """Return the NumPy network, with batch normalization folded into the layers."""
        self.eval().cpu()
        convolutions = [
            nn.utils.fuse_conv_bn_eval(convolution, norm)
            for convolution, norm, _ in self.convolutions
        ]
        return Classifier(
            names,
            [_export_layer(convolution) for convolution in convolutions],
            _export_layer(nn.utils.fuse_linear_bn_eval(self.feature_layer, self.feature_norm)),
            _export_layer(self.class_layer),
        )


def train_classifier(
    groups: Sequence[ExampleGroup],
    device: str,
    iteration_count: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Classifier:
    """Train the classifier: its kernels with Muon, and the rest with AdamW."""
    torch.manual_seed(0)
    iteration_count = iteration_count or ITERATION_COUNT
    names = sorted({group.name for group in groups})
    group_sizes = [len(group.segments) for group in groups]
    labels = np.repeat([names.index(group.name) for group in groups], group_sizes)
    weights = np.repeat([group.weight / len(group.segments) for group in groups], group_sizes)
    segments = torch.as_tensor(np.concatenate([group.segments for group in groups]), device=device)
    label_tensor = torch.as_tensor(labels, device=device)
    batch_size = min(BATCH_SIZE, len(labels))
    batches = torch.multinomial(
        torch.as_tensor(weights, device=device), iteration_count * batch_size, replacement=True
    )

    model = ClassifierModel(len(names)).to(device, memory_format=torch.channels_last)
    kernels = [block[0].weight for block in model.convolutions]
    momenta = [torch.zeros_like(kernel.flatten(1)) for kernel in kernels]
    other_parameters = [parameter for parameter in model.parameters() if parameter.ndim < 4]
    optimizer = torch.optim.AdamW(other_parameters, weight_decay=WEIGHT_DECAY, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, ADAM_LEARNING_RATE, iteration_count, pct_start=0.1
    )
    for iteration, rows in enumerate(batches.split(batch_size)):
        batch = segments[rows].float()
        sketches = sample_sketches(batch[..., :2], batch[..., 2:4], batch[..., 4].long())
        model.zero_grad()
        _compute_loss(model(_rasterize_sketches(sketches)), sketches, label_tensor[rows]).backward()
        optimizer.step()
        scheduler.step()
        scale = min((iteration + 1) / WARMUP_ITERATION_COUNT, 1 - iteration / iteration_count)
        for kernel, momentum in zip(kernels, momenta, strict=True):
            _apply_muon_step(kernel, momentum, scale * MUON_LEARNING_RATE)
        progress((iteration + 1) / iteration_count)
    return model.export_classifier(names)


def _rasterize_sketches(sketches: SketchBatch) -> torch.Tensor:
    stroke_indices = sketches.stroke_indices.float()
    rasters = rasterize_sketch(sketches.midpoints, sketches.vectors, stroke_indices)
    return rasters.contiguous(memory_format=torch.channels_last)


def _compute_loss(
    logits: torch.Tensor, sketches: SketchBatch, labels: torch.Tensor
) -> torch.Tensor:
    class_loss = functional.cross_entropy(logits[:, :-1], labels, label_smoothing=LABEL_SMOOTHING)
    is_finished = sketches.is_finished.float()
    return class_loss + functional.binary_cross_entropy_with_logits(logits[:, -1], is_finished)


def _apply_muon_step(kernel: torch.Tensor, momentum: torch.Tensor, learning_rate: float) -> None:
    """Update a kernel in place. Its norm is held constant, as batch normalization follows it."""
    with torch.no_grad():
        gradient = kernel.grad.flatten(1)
        momentum.mul_(MOMENTUM).add_(gradient)
        update = orthogonalize_matrices((gradient + MOMENTUM * momentum).T).T
        kernel *= len(kernel) ** 0.5 / kernel.norm()
        kernel -= learning_rate * update.reshape(kernel.shape)


def _export_layer(layer: nn.Linear | nn.Conv2d) -> FloatArray:
    weights = layer.weight.movedim(1, -1).flatten(1)
    return torch.vstack([weights.T, layer.bias]).detach().numpy()
