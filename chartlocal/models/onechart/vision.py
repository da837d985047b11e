"""SAM's image encoder, two strided convolutions and a projector."""

import itertools
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GotOcr2VisionConfig
from transformers.models.got_ocr2.modeling_got_ocr2 import GotOcr2VisionEncoder

from chartlocal.models.attention import attend_with_wide_keys
from chartlocal.models.checkpoint import Checkpoint, skip_weight_allocation

IMAGE_SIZE = 1024
TOWER = "model.vision_tower."
SOURCE_PREFIXES = {
    "projector": "model.mm_projector",
    "sam.patch_embed.projection": f"{TOWER}patch_embed.proj",
    "sam.neck.conv1": f"{TOWER}neck.0",
    "sam.neck.layer_norm1": f"{TOWER}neck.1",
    "sam.neck.conv2": f"{TOWER}neck.2",
    "sam.neck.layer_norm2": f"{TOWER}neck.3",
    "sam.layers": f"{TOWER}blocks",
    "sam.": TOWER,
    "net_": f"{TOWER}net_",
}


class Attention(nn.Module):
    """Replaces transformers' SAM attention, which materializes each score matrix several times.

    The decomposed relative position bias has one term per key row and one per key column. They are
    appended to the queries, and one-hot coordinates to the keys, so one product gives the scores.
    """

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.qkv, self.proj, self.head_count = (
            original.qkv,
            original.proj,
            original.num_attention_heads,
        )
        self.rel_pos_h, self.rel_pos_w = original.rel_pos_h, original.rel_pos_w

    def forward(self, hidden_states: Tensor, **_: Any) -> tuple[Tensor, None]:
        window_count, side = hidden_states.shape[:2]
        fused = self.qkv(hidden_states).view(window_count, side, side, 3, self.head_count, -1)
        queries, keys, values = fused.permute(3, 0, 4, 1, 2, 5).flatten(1, 2).contiguous()
        coordinates = torch.arange(side, device=queries.device)
        offsets = coordinates[:, None] - coordinates + side - 1
        row_bias = torch.einsum("hyxc,ykc->hyxk", queries, self.rel_pos_h[offsets])
        column_bias = torch.einsum("hyxc,xkc->hyxk", queries, self.rel_pos_w[offsets])
        one_hot = torch.eye(side, dtype=keys.dtype, device=keys.device)[:, None].expand_as(row_bias)
        queries = torch.cat([queries * queries.shape[-1] ** -0.5, row_bias, column_bias], -1)
        keys = torch.cat([keys, one_hot, one_hot.transpose(1, 2)], -1)
        output = attend_with_wide_keys(*(part.flatten(1, 2) for part in (queries, keys, values)))
        return self.proj(output.reshape(side, side, window_count, -1)).permute(2, 0, 1, 3), None


class VisionEncoder(nn.Module):
    def __init__(self, config: GotOcr2VisionConfig, width: int) -> None:
        super().__init__()
        channels = config.output_channels
        self.sam = GotOcr2VisionEncoder(config)
        for layer in self.sam.layers:
            layer.attn = Attention(layer.attn)
        self.net_2 = nn.Conv2d(channels, 2 * channels, 3, stride=2, padding=1, bias=False)
        self.net_3 = nn.Conv2d(2 * channels, 4 * channels, 3, stride=2, padding=1, bias=False)
        self.projector = nn.Linear(4 * channels, width)

    def forward(self, pixels: Tensor) -> Tensor:
        grid = self.net_3(self.net_2(self.sam(pixels[None]).last_hidden_state))
        embeddings: Tensor = self.projector(grid[0].flatten(1).T)
        return embeddings


def load_vision_encoder(checkpoint: Checkpoint, width: int) -> VisionEncoder:
    config = _infer_config(checkpoint)
    with skip_weight_allocation():
        vision = VisionEncoder(config, width)
    checkpoint.load_into(vision, _get_source_names)
    return vision


def _get_source_names(name: str) -> list[str]:
    prefix = next(start for start in SOURCE_PREFIXES if name.startswith(start))
    return [(SOURCE_PREFIXES[prefix] + name.removeprefix(prefix)).replace("layer_norm", "norm")]


def _infer_config(checkpoint: Checkpoint) -> GotOcr2VisionConfig:
    """Infer the sizes from tensor shapes, because `config.json` doesn't describe the encoder."""
    _, grid, _, width = checkpoint.get_shape(f"{TOWER}pos_embed")

    def has_block(block: int) -> bool:
        return any(name.startswith(f"{TOWER}blocks.{block}.") for name in checkpoint.tensors)

    blocks = [0, *itertools.takewhile(has_block, itertools.count(1))]
    tables = [checkpoint.get_shape(f"{TOWER}blocks.{block}.attn.rel_pos_h") for block in blocks]
    windows = [(length + 1) // 2 for length, _ in tables]
    return GotOcr2VisionConfig(
        hidden_size=width,
        output_channels=checkpoint.get_shape(f"{TOWER}neck.0.weight")[0],
        num_hidden_layers=len(blocks),
        num_attention_heads=width // tables[0][1],
        mlp_dim=checkpoint.get_shape(f"{TOWER}blocks.0.mlp.lin1.weight")[0],
        image_size=IMAGE_SIZE,
        patch_size=IMAGE_SIZE // grid,
        window_size=min(windows),
        global_attn_indexes=[block for block in blocks if windows[block] == grid],
    )
