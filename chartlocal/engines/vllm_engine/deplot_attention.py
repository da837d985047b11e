"""One forward pass of DePlot's decoder over vLLM's paged KV cache.

A request's first slots hold the cross-attention keys and values of its image, and the later ones
the self-attention keys and values of its text.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from chartlocal.engines.vllm_engine.paged_cache import BatchMetadata, read_cache, write_cache
from chartlocal.models.deplot.network import TextDecoder


def run_decoder(
    decoder: TextDecoder,
    distance_bias: Tensor,
    caches: Sequence[Tensor],
    batch: BatchMetadata,
    *,
    embeddings: Tensor,
    positions: Tensor,
    slots: Tensor,
    image_lengths: list[int],
) -> Tensor:
    """Return the hidden states, which are zero for image and padding tokens.

    `embeddings`, `positions` and `slots` have a row per token, `image_lengths` an item per request.
    """
    device, block_size = positions.device, caches[0].shape[2]
    token_counts = torch.tensor(batch.query_starts).diff()
    request_indices = torch.arange(len(token_counts)).repeat_interleave(token_counts).to(device)
    text_starts = torch.tensor(image_lengths, device=device)[request_indices]
    text_positions = positions[: len(request_indices)] - text_starts
    # Dummy runs pass slot -1. That would index the last block, which on a GPU is not yet mapped.
    has_slot = slots[: len(request_indices)] >= 0
    image_rows = (has_slot & (text_positions < 0)).nonzero()[:, 0]
    text_rows = (has_slot & (text_positions >= 0)).nonzero()[:, 0]

    # Images are written first, since a sample may read blocks that its sibling fills in this pass.
    if len(image_rows):
        patches, image_slots = embeddings[image_rows], slots[image_rows]
        for layer, cache in enumerate(caches):
            keys_values = decoder.project_cross_keys_values(layer, patches)
            write_cache(cache, image_slots, keys_values.transpose(1, 2).flatten(2))
    hidden_states = torch.zeros_like(embeddings)
    if not len(text_rows):
        return hidden_states

    block_tables = batch.block_tables[request_indices[text_rows]].long()
    text_starts, text_slots = text_starts[text_rows], slots[text_rows]
    self_attention = SelfAttention(
        block_tables, text_starts, text_positions[text_rows], block_size, distance_bias
    )
    cross_attention = CrossAttention(block_tables, text_starts, block_size)

    def attend_to_text(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        write_cache(caches[layer], text_slots, torch.cat([keys, values], -1))
        return self_attention.attend(caches[layer], queries)

    def attend_to_image(layer: int, queries: Tensor) -> Tensor:
        return cross_attention.attend(caches[layer], queries)

    hidden_states[text_rows] = decoder(embeddings[text_rows], attend_to_text, attend_to_image)
    return hidden_states


class SelfAttention:
    """Causal attention with T5's relative bias. Each row reads from its text's first block."""

    def __init__(
        self,
        block_tables: Tensor,
        text_starts: Tensor,
        text_positions: Tensor,
        block_size: int,
        distance_bias: Tensor,
    ) -> None:
        query_indices = text_starts % block_size + text_positions
        self.length = int(query_indices.max()) + 1
        key_indices = torch.arange(self.length, device=block_tables.device)
        block_indices = text_starts[:, None] // block_size + key_indices[::block_size] // block_size
        last_block_indices = (text_starts + text_positions)[:, None] // block_size
        self.block_tables = block_tables.gather(1, block_indices.minimum(last_block_indices))
        distances = query_indices[:, None] - key_indices
        is_masked = (distances < 0) | (distances > text_positions[:, None])
        bias = distance_bias[:, distances.clamp(0, distance_bias.shape[1] - 1)]
        self.bias = bias.masked_fill(is_masked, -torch.inf).transpose(0, 1)[:, :, None].contiguous()

    def attend(self, cache: Tensor, queries: Tensor) -> Tensor:
        keys, values = read_cache(cache, self.block_tables, self.length)
        return functional.scaled_dot_product_attention(
            queries[:, :, None], keys, values, self.bias, scale=1.0
        ).flatten(1)


class CrossAttention:
    """Attention to the image, which is read once for all rows that share its blocks."""

    def __init__(self, block_tables: Tensor, image_lengths: Tensor, block_size: int) -> None:
        # Block hashes are chained, so rows that share the last full block share all earlier ones.
        last_full_indices = (image_lengths[:, None] // block_size - 1).clamp_min(0)
        last_full_blocks = block_tables.gather(1, last_full_indices)[:, 0]
        rows_by_image: dict[tuple[int, int], list[int]] = {}
        image_keys = zip(last_full_blocks.tolist(), image_lengths.tolist(), strict=True)
        for row, image_key in enumerate(image_keys):
            rows_by_image.setdefault(image_key, []).append(row)
        width = max(map(len, rows_by_image.values()))
        padded_rows = [rows + rows[:1] * (width - len(rows)) for rows in rows_by_image.values()]
        self.row_groups = torch.tensor(padded_rows, device=block_tables.device)
        first_rows = self.row_groups[:, 0]
        self.length = max(length for _, length in rows_by_image)
        self.block_tables = block_tables[first_rows]
        key_indices = torch.arange(self.length, device=block_tables.device)
        self.mask = (key_indices < image_lengths[first_rows, None])[:, None, None]

    def attend(self, cache: Tensor, queries: Tensor) -> Tensor:
        keys, values = read_cache(cache, self.block_tables, self.length)
        grouped_output = functional.scaled_dot_product_attention(
            queries[self.row_groups].transpose(1, 2), keys, values, self.mask, scale=1.0
        )
        output = torch.empty_like(queries)
        output[self.row_groups] = grouped_output.transpose(1, 2)
        return output.flatten(1)
