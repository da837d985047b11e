"""Linear layers for CPUs: prepacked weights, and low-precision weights with fp32 arithmetic."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

TYPICAL_ROW_COUNT = 16
TILE_WEIGHT_COUNT = 400_000
"""Weights that are dequantized at once. As fp32 they must stay in the CPU's cache."""
MAX_TILED_ROW_COUNT = 256
"""With more input rows the product is compute-bound, and one large tile is faster."""

NF4_BLOCK_SIZE = 64
NF4_LEVELS = np.array(
    [
        *(-1.0, -0.69619280, -0.52507305, -0.39491749, -0.28444138, -0.18477343, -0.09105004, 0.0),
        *(0.07958030, 0.16093020, 0.24611230, 0.33791524, 0.44070983, 0.56261700, 0.72295684, 1.0),
    ],
    dtype=np.float32,
)
NF4_PAIRS = torch.cartesian_prod(*[torch.from_numpy(NF4_LEVELS)] * 2).view(torch.int64)[:, 0]
"""Maps a byte to its two fp32 levels, viewed as one int64 so that one lookup copies both."""


class PackedLinear(nn.Module):
    """Keeps the weight in oneDNN's layout. `nn.Linear` repacks it on every call, which for a few
    rows costs more than the product."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed_weight = torch.ops.mkldnn._reorder_linear_weight(
            linear.weight, TYPICAL_ROW_COUNT
        )
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = torch.ops.mkldnn._linear_pointwise(
            x, self.packed_weight, self.bias, "none", [], ""
        )
        return output


class DequantizingLinear(nn.Module):
    """Stores the weight in a small format, and converts it to fp32 tile by tile on each call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.out_features, self.in_features = linear.weight.shape
        self.bias = linear.bias
        # A multiple of the block size, so that a tile holds whole nf4 blocks.
        block_count = max(1, TILE_WEIGHT_COUNT // (NF4_BLOCK_SIZE * self.in_features))
        self.tile_height = NF4_BLOCK_SIZE * block_count

    def dequantize(self, start: int, stop: int) -> Tensor:
        """Return the weight's rows from `start` to `stop` in fp32."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        if x.numel() > MAX_TILED_ROW_COUNT * self.in_features:
            return functional.linear(x, self.dequantize(0, self.out_features), self.bias)
        tiles = (
            self.dequantize(start, min(start + self.tile_height, self.out_features))
            for start in range(0, self.out_features, self.tile_height)
        )
        output = torch.cat([functional.linear(x, tile) for tile in tiles], -1)
        return output if self.bias is None else output.add_(self.bias)


class HalfLinear(DequantizingLinear):
    """bf16 or fp16, as `linear.weight` is."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        self.stored_weight = nn.Buffer(linear.weight.data)

    def dequantize(self, start: int, stop: int) -> Tensor:
        return self.stored_weight[start:stop].float()


class Int8Linear(DequantizingLinear):
    """The weight format of LLM.int8(): each row is scaled by its absolute maximum."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        weight = linear.weight.data.float()
        self.scales = nn.Buffer(_compute_row_maxima(weight) / 127)
        self.codes = nn.Buffer((weight / self.scales).round_().to(torch.int8))

    def dequantize(self, start: int, stop: int) -> Tensor:
        return self.codes[start:stop].float().mul_(self.scales[start:stop])


class Nf4Linear(DequantizingLinear):
    """QLoRA's NormalFloat4: 16 levels, and an absolute maximum for each block of 64 weights."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        weight = linear.weight.data.float().flatten()
        blocks = functional.pad(weight, (0, -len(weight) % NF4_BLOCK_SIZE)).view(-1, NF4_BLOCK_SIZE)
        self.scales = nn.Buffer(_compute_row_maxima(blocks))
        normalized = (blocks / self.scales).numpy()
        # 15 vectorized comparisons are several times as fast as a binary search.
        levels = np.zeros(normalized.shape, np.uint8)
        for midpoint in (NF4_LEVELS[1:] + NF4_LEVELS[:-1]) / 2:
            levels += (normalized > midpoint).view(np.uint8)
        self.codes = nn.Buffer(torch.from_numpy(levels[:, ::2] * 16 + levels[:, 1::2]))

    def dequantize(self, start: int, stop: int) -> Tensor:
        first, last = start * self.in_features, stop * self.in_features
        blocks = slice(first // NF4_BLOCK_SIZE, -(-last // NF4_BLOCK_SIZE))
        levels = NF4_PAIRS.index_select(0, self.codes[blocks].flatten().int()).view(torch.float32)
        weights = levels.view(-1, NF4_BLOCK_SIZE).mul_(self.scales[blocks])
        return weights.flatten()[: last - first].view(-1, self.in_features)


def _compute_row_maxima(matrix: Tensor) -> Tensor:
    """Return absolute maxima [rows, 1] that are safe to divide by."""
    return matrix.abs().amax(1, keepdim=True).clamp_min_(1e-30)
