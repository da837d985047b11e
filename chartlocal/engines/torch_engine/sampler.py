"""Inverse transform sampling from logits, without host synchronization."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from chartlocal.models.placement import copy_to_device

GREEDY_VARIATE = -1.0
"""In place of a uniform variate, it selects the most likely token."""
NON_FINITE_TOKEN = -1
BLOCK_SIZE = 256
MIN_TEMPERATURE = 1e-20
MIN_LOG_WEIGHT = -80
"""Keeps `exp` out of the subnormal range, where a CPU is slow."""


def sample_tokens(
    logits: Tensor,
    temperatures: Sequence[float],
    sample_rows: Sequence[int],
    uniform_variates: Sequence[float],
) -> Tensor:
    """Sample one token for each pair of `sample_rows` and `uniform_variates`.

    `logits` is [rows, vocabulary], and `temperatures` has one value per row. A row with NaN or
    infinite logits gives `NON_FINITE_TOKEN`.
    """

    def upload(values: Sequence[float], dtype: type[np.generic]) -> Tensor:
        return copy_to_device(torch.from_numpy(np.array(values, dtype)), logits.device)

    maxima, best_tokens = _find_row_maxima(logits)
    rows = upload(sample_rows, np.int64)
    tokens = best_tokens[rows]
    if any(temperatures):
        variates = upload(uniform_variates, np.float64)
        weights = _compute_weights(logits, maxima, upload(temperatures, np.float32))
        sampled = _sample_inverse_cdf(weights, rows, variates).clamp_max(logits.shape[1] - 1)
        tokens = torch.where(variates < 0, tokens, sampled)
    return tokens.masked_fill_(~maxima.isfinite()[rows], NON_FINITE_TOKEN)


def _find_row_maxima(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Return the maxima in fp32, and their indices."""
    if not logits.is_cpu:
        maxima, indices = logits.max(-1)
        return maxima.float(), indices
    # On a CPU, NumPy's argmax is several times as fast as torch's.
    indices = torch.from_numpy(logits.float().numpy().argmax(-1))
    return logits.gather(1, indices[:, None])[:, 0].float(), indices


def _compute_weights(logits: Tensor, maxima: Tensor, temperatures: Tensor) -> Tensor:
    """Return unnormalized probabilities as fp32 [rows, blocks, BLOCK_SIZE]."""
    row_count, vocabulary_size = logits.shape
    weights = maxima.new_empty(row_count, vocabulary_size + -vocabulary_size % BLOCK_SIZE)
    torch.sub(logits, maxima[:, None], out=weights[:, :vocabulary_size])
    weights[:, vocabulary_size:].fill_(-torch.inf)
    weights.div_(temperatures.clamp_min(MIN_TEMPERATURE)[:, None]).clamp_min_(MIN_LOG_WEIGHT).exp_()
    return weights.view(row_count, -1, BLOCK_SIZE)


def _sample_inverse_cdf(weights: Tensor, rows: Tensor, variates: Tensor) -> Tensor:
    """Search the block first and then within it, to avoid a cumulative sum over the vocabulary."""
    block_totals = weights.sum(-1).double()[rows]
    block_ends = block_totals.cumsum(-1)
    targets = variates[:, None] * block_ends[:, -1:]
    blocks: Tensor = (block_ends <= targets).sum(-1, keepdim=True).clamp_max(weights.shape[1] - 1)
    remainders = targets - (block_ends - block_totals).gather(1, blocks)
    offsets: Tensor = (weights[rows, blocks[:, 0]].double().cumsum(-1) <= remainders).sum(-1)
    return blocks[:, 0] * BLOCK_SIZE + offsets.clamp_max(BLOCK_SIZE - 1)
