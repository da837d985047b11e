"""Pix2Struct's encoder and decoder for inference, with projections fused.

The decoder takes its attention functions as arguments, because each engine has its own KV cache.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from chartlocal.models.attention import attend

START_TOKEN = 0
END_TOKEN = 1

SelfAttention = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""(layer, queries, keys, values), each [rows, heads, size], to [rows, width]."""
CrossAttention = Callable[[int, Tensor], Tensor]
"""(layer, queries) to [rows, width]."""


def _create_linear(input_size: int, output_size: int) -> nn.Linear:
    return nn.Linear(input_size, output_size, bias=False)


def _create_embedding(count: int, width: int) -> nn.Embedding:
    # Random initialization on the meta device costs a second of imports.
    return nn.Embedding(count, width, _weight=torch.empty(count, width))


class Block(nn.Module):
    """What encoder and decoder layers share: self-attention projections and a gated MLP."""

    def __init__(self, config: dict[str, Any], eps: float) -> None:
        super().__init__()
        width, self.head_size = config["hidden_size"], config["d_kv"]
        self.attention_norm = nn.RMSNorm(width, eps)
        self.qkv = _create_linear(width, 3 * width)
        self.attention_out = _create_linear(width, width)
        self.mlp_norm = nn.RMSNorm(width, eps)
        self.mlp_in = _create_linear(width, 2 * config["d_ff"])
        self.mlp_out = _create_linear(config["d_ff"], width)

    def project_qkv(self, x: Tensor) -> tuple[Tensor, ...]:
        fused: Tensor = self.qkv(self.attention_norm(x))
        return fused.view(len(x), 3, -1, self.head_size).unbind(1)

    def apply_mlp(self, x: Tensor) -> Tensor:
        gate, linear = self.mlp_in(self.mlp_norm(x)).chunk(2, -1)
        output: Tensor = self.mlp_out(functional.gelu(gate, approximate="tanh").mul_(linear))
        return output


class Encoder(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, eps = config["hidden_size"], config["layer_norm_eps"]
        self.patch = nn.Linear(config["patch_embed_hidden_size"], width)
        self.row = _create_embedding(config["seq_len"], width)
        self.column = _create_embedding(config["seq_len"], width)
        self.blocks = nn.ModuleList(Block(config, eps) for _ in range(config["num_hidden_layers"]))
        self.norm = nn.RMSNorm(width, eps)

    def forward(self, grids: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Map each grid [rows, columns, values per patch] to states [patches, width].

        The grids are packed into one sequence without padding, and attend only to themselves.
        """
        lengths = [grid.shape[0] * grid.shape[1] for grid in grids]
        x = torch.cat([self._embed_patches(grid) for grid in grids])
        block: Any
        for block in self.blocks:
            parts = (part.transpose(0, 1).split(lengths, 1) for part in block.project_qkv(x))
            outputs = [attend(q, k, v, scale=1.0) for q, k, v in zip(*parts, strict=True)]
            attended = torch.cat(outputs) if len(outputs) > 1 else outputs[0]
            x = x + block.attention_out(attended.flatten(1))
            x = x + block.apply_mlp(x)
        return tuple(self.norm(x).split(lengths))

    def _embed_patches(self, grid: Tensor) -> Tensor:
        row_count, column_count, _ = grid.shape
        x: Tensor = self.patch(grid.to(self.row.weight.dtype))
        x = x + self.row.weight[1 : row_count + 1, None] + self.column.weight[1 : column_count + 1]
        return x.flatten(0, 1)


class DecoderBlock(Block):
    def __init__(self, config: dict[str, Any], eps: float) -> None:
        super().__init__(config, eps)
        width = config["hidden_size"]
        self.cross_norm = nn.RMSNorm(width, eps)
        self.cross_query = _create_linear(width, width)
        self.cross_kv = _create_linear(width, 2 * width)
        self.cross_out = _create_linear(width, width)


class TextDecoder(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, eps = config["hidden_size"], config["layer_norm_epsilon"]
        self.layer_count, self.head_count, self.head_size = (
            config[key] for key in ("num_layers", "num_heads", "d_kv")
        )
        self.max_distance = config["relative_attention_max_distance"]
        self.embed = _create_embedding(config["vocab_size"], width)
        self.buckets = _create_embedding(config["relative_attention_num_buckets"], self.head_count)
        self.blocks = nn.ModuleList(DecoderBlock(config, eps) for _ in range(self.layer_count))
        self.norm = nn.RMSNorm(width, eps)
        self.lm_head = _create_linear(width, config["vocab_size"])

    def project_cross_keys_values(self, layer: int, states: Tensor) -> Tensor:
        """Return `layer`'s cross-attention keys and values as [patches, 2, heads, head size]."""
        block: Any = self.blocks[layer]
        fused: Tensor = block.cross_kv(states)
        return fused.view(len(states), 2, self.head_count, self.head_size)

    def compute_position_bias(self) -> Tensor:
        """Return T5's relative position bias as [heads, max_distance + 1], indexed by query-key
        distance. Larger distances use the last column."""
        bucket_count = self.buckets.num_embeddings
        exact_count = bucket_count // 2
        distance = torch.arange(self.max_distance + 1, device="cpu")
        log_ratio = torch.log(distance.clamp_min(exact_count) / exact_count)
        log_fraction = log_ratio / math.log(self.max_distance / exact_count)
        log_bucket = exact_count + (log_fraction * (bucket_count - exact_count)).long()
        bucket = torch.where(distance < exact_count, distance, log_bucket)
        return self.buckets.weight[bucket.clamp_max(bucket_count - 1)].T.contiguous()

    def forward(
        self, x: Tensor, self_attention: SelfAttention, cross_attention: CrossAttention
    ) -> Tensor:
        """Map token embeddings `x` [rows, width] to the input of `lm_head`."""
        block: Any
        for layer, block in enumerate(self.blocks):
            x = x + block.attention_out(self_attention(layer, *block.project_qkv(x)))
            queries = block.cross_query(block.cross_norm(x)).view(len(x), self.head_count, -1)
            x = x + block.cross_out(cross_attention(layer, queries))
            x = x + block.apply_mlp(x)
        states: Tensor = self.norm(x)
        return states
