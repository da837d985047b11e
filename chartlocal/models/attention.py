"""Fused attention. Scores are accumulated in fp32 whatever the inputs' type.

Phi-2's and Qwen2's scores overflow fp16, and bf16 resolves a score near 1,000 only to 4 or 8.
"""

from contextlib import AbstractContextManager

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

QUERY_BLOCK_SIZE = 512
CUDA_HEAD_ALIGNMENT = 8


def exclude_cudnn_attention() -> AbstractContextManager[None]:
    """cuDNN builds an execution plan for each new sequence length, and ours vary by chart."""
    backends = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    context: AbstractContextManager[None] = sdpa_kernel(backends)
    return context


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, scale: float, bias: Tensor | None = None
) -> Tensor:
    """Return softmax(`scale` * queries @ keys.T + `bias`) @ values as [rows, heads, value size].

    `queries` is [heads, rows, size]. `keys` and `values` are [kv heads, length, size], where
    kv heads divides heads. `bias` is [1 or heads, 1 or rows, length].
    """
    output = functional.scaled_dot_product_attention(
        queries[None],
        keys[None],
        values[None],
        None if bias is None else bias[None],
        scale=scale,
        enable_gqa=len(keys) != len(queries),
    )
    return output[0].transpose(0, 1)


def attend_with_wide_keys(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Like `attend` with scale 1, for queries and keys that are wider than the values."""
    if not queries.is_cpu:
        padding = (0, -queries.shape[-1] % CUDA_HEAD_ALIGNMENT)
        return attend(functional.pad(queries, padding), functional.pad(keys, padding), values, 1.0)
    # The fused CPU kernel needs equal widths, and its fallback allocates all scores at once.
    output = torch.empty(values.shape, dtype=torch.float32)
    for head in range(len(queries)):
        head_keys, head_values = keys[head].float(), values[head].float()
        blocks = queries[head].float().split(QUERY_BLOCK_SIZE)
        parts = [(block @ head_keys.T).softmax(-1) @ head_values for block in blocks]
        torch.cat(parts, out=output[head])
    return output.to(values.dtype).transpose(0, 1)
