"""SigLIP with token merging (ToMe), and the projector."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from chartlocal.models.attention import attend


@dataclass(frozen=True)
class VisionConfig:
    """The keys of the SigLIP `config.json`. The defaults are the published model's."""

    hidden_size: int = 1152
    intermediate_size: int = 4304
    num_hidden_layers: int = 27
    """The last layer is neither stored nor run."""
    num_attention_heads: int = 16
    image_size: int = 768
    patch_size: int = 14
    layer_norm_eps: float = 1e-6
    tome_r: int = 84
    """The number of tokens that each layer removes."""

    @property
    def patch_count(self) -> int:
        return (self.image_size // self.patch_size) ** 2

    @property
    def output_token_count(self) -> int:
        count = self.patch_count
        for _ in range(self.num_hidden_layers - 1):
            count -= min(self.tome_r, count // 2)
        return count


def merge_tokens(x: Tensor, sizes: Tensor, metric: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Merge the `count` even tokens most similar to an odd token into it, weighted by `sizes`.

    The remaining even tokens come first, by descending similarity, as they did in training.
    """
    count = min(count, len(x) // 2)
    if count == 0:
        return x, sizes
    metric = functional.normalize(metric.float(), dim=-1)
    similarity, partner = (metric[::2] @ metric[1::2].T).max(-1)
    order = similarity.argsort(descending=True, stable=True)
    sources, kept = order[:count], order[count:]
    weighted = torch.cat([x.float() * sizes[:, None], sizes[:, None]], dim=1)
    even, odd = weighted[::2], weighted[1::2]
    # Unlike index_add, index_put is deterministic on a GPU.
    odd = odd.index_put((partner[sources],), even[sources], accumulate=True)
    merged = torch.cat([even[kept], odd])
    return (merged[:, :-1] / merged[:, -1:]).to(x.dtype), merged[:, -1]


class MergingLayer(nn.Module):
    def __init__(self, config: VisionConfig) -> None:
        super().__init__()
        width, self.config = config.hidden_size, config
        self.layer_norm1 = nn.LayerNorm(width, config.layer_norm_eps)
        self.qkv = nn.Linear(width, 3 * width)
        self.out_proj = nn.Linear(width, width)
        self.layer_norm2 = nn.LayerNorm(width, config.layer_norm_eps)
        self.fc1 = nn.Linear(width, config.intermediate_size)
        self.fc2 = nn.Linear(config.intermediate_size, width)

    def forward(self, x: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        fused = self.qkv(self.layer_norm1(x)).view(len(x), 3, self.config.num_attention_heads, -1)
        queries, keys, values = fused.permute(1, 2, 0, 3)
        # Proportional attention: a token merged from n patches gets n times the weight.
        bias = sizes.log().to(x.dtype)[None, None]
        attended = attend(queries, keys, values, queries.shape[-1] ** -0.5, bias)
        x = x + self.out_proj(attended.flatten(1))
        x, sizes = merge_tokens(x, sizes, keys.mean(0), self.config.tome_r)
        hidden = functional.gelu(self.fc1(self.layer_norm2(x)), approximate="tanh")
        return x + self.fc2(hidden), sizes


class VisionTower(nn.Module):
    def __init__(self, config: VisionConfig) -> None:
        super().__init__()
        width, patch = config.hidden_size, config.patch_size
        self.patch_embedding = nn.Conv2d(3, width, patch, stride=patch)
        self.position_embedding = nn.Embedding(config.patch_count, width)
        self.layers = nn.ModuleList(
            MergingLayer(config) for _ in range(config.num_hidden_layers - 1)
        )

    def forward(self, pixels: Tensor) -> Tensor:
        x: Tensor = self.patch_embedding(pixels).flatten(1).T + self.position_embedding.weight
        sizes = torch.ones(len(x), device=x.device)
        for layer in self.layers:
            x, sizes = layer(x, sizes)
        return x


def create_projector(input_size: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_size, width), nn.GELU(), nn.Linear(width, width))
