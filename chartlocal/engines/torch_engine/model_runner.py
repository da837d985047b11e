"""Executes prefill and decoding steps on the device."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.cuda_graphs import CudaGraphRunner
from chartlocal.engines.torch_engine.sampler import sample_tokens
from chartlocal.engines.torch_engine.sdpa_attention import SdpaAttention
from chartlocal.models.attention import exclude_cudnn_attention
from chartlocal.models.family import Prefix, TorchModel
from chartlocal.models.placement import copy_to_device

if TYPE_CHECKING:
    from chartlocal.engines.torch_engine.triton_attention import TritonAttention

log = logging.getLogger(__name__)

MAX_BACKEND_DIFFERENCE = 0.2
"""Relative, in the final hidden states. It is meant to be far above 16-bit rounding."""


@dataclass(frozen=True)
class PendingTokens:
    """Sampled tokens whose copy to the host may still be in progress."""

    host_tokens: Tensor
    copy_done: torch.cuda.Event | None

    def wait(self) -> list[int]:
        """This is a decoding step's only host synchronization."""
        if self.copy_done is not None:
            self.copy_done.synchronize()
        return self.host_tokens.tolist()


def check_backends_agree(actual: Tensor, expected: Tensor) -> None:
    """Raise if Triton's `actual` differs from `expected`. An overflow in `expected` is ignored."""
    difference = float((actual - expected).float().norm() / expected.float().norm())
    if expected.isfinite().all() and not difference <= MAX_BACKEND_DIFFERENCE:
        raise RuntimeError(f"hidden states differ from torch's attention by {difference:.0%}")


class ModelRunner:
    def __init__(
        self,
        model: TorchModel,
        device: torch.device,
        max_batch_size: int,
        *,
        use_triton: bool,
        use_cuda_graphs: bool,
    ) -> None:
        """CUDA graphs need the Triton backend: the other one's launches vary with the batch."""
        self.model, self._device, self._max_batch_size = model, device, max_batch_size
        self._use_triton = use_triton
        self._use_cuda_graphs = use_cuda_graphs and model.supports_cuda_graphs
        self._triton_attention: TritonAttention | None = None
        self._graph_runner: CudaGraphRunner | None = None

    def prefill(self, inputs: Sequence[Any]) -> list[Prefix]:
        with exclude_cudnn_attention():
            return self.model.prefill(inputs)

    def launch_step(self, batch: StepBatch) -> PendingTokens:
        """Enqueue the forward pass and the sampler, without waiting for a GPU."""
        logits = self.compute_logits(batch)
        tokens = sample_tokens(
            logits, batch.temperatures, batch.sample_rows, batch.uniform_variates
        )
        if not tokens.is_cuda:
            return PendingTokens(tokens, None)
        host_tokens = torch.empty(tokens.shape, dtype=tokens.dtype, pin_memory=True)
        host_tokens.copy_(tokens, non_blocking=True)
        copy_done = torch.cuda.Event()
        copy_done.record()
        return PendingTokens(host_tokens, copy_done)

    def compute_logits(self, batch: StepBatch) -> Tensor:
        """Write the rows' keys and values to their caches, and return logits [rows, vocabulary]."""
        inputs = torch.from_numpy(np.array([batch.tokens, batch.positions], np.int64))
        if self._use_triton and self._triton_attention is None:
            self._initialize_triton(batch, inputs)
        if self._triton_attention is None:
            cache = SdpaAttention(batch, self.model.position_bias)
            tokens, positions = copy_to_device(inputs, self._device)
            with exclude_cudnn_attention():
                return self.model.compute_logits(self.model.decode(tokens, positions, cache))
        self._triton_attention.load_batch(batch)
        if self._graph_runner:
            return self.model.compute_logits(self._graph_runner.run(inputs))
        tokens, positions = copy_to_device(inputs, self._device)
        hidden_states = self.model.decode(tokens, positions, self._triton_attention)
        return self.model.compute_logits(hidden_states)

    def _initialize_triton(self, batch: StepBatch, inputs: Tensor) -> None:
        """Compile and check the kernels on `batch`. If that fails, keep the portable backend."""
        model = self.model
        tokens, positions = copy_to_device(inputs, self._device)
        try:
            from chartlocal.engines.torch_engine.triton_attention import TritonAttention

            attention = TritonAttention(model, self._device, self._max_batch_size)
            attention.load_batch(batch)
            actual = model.decode(tokens, positions, attention)
            with exclude_cudnn_attention():
                expected = model.decode(
                    tokens, positions, SdpaAttention(batch, model.position_bias)
                )
            check_backends_agree(actual, expected)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # no Triton, C compiler or Python.h, or an unsupported GPU
            cause = str(error).strip().partition("\n")[0]
            log.warning(
                "no Triton kernels, so decoding is slower (%s: %s). Triton needs a C compiler "
                "and Python's headers.",
                *(type(error).__name__, cause),
            )
            log.debug("Triton's traceback", exc_info=True)
            self._use_triton = False
            return
        self._triton_attention = attention
        if self._use_cuda_graphs:
            self._graph_runner = CudaGraphRunner(
                lambda padded: model.decode(padded[0], padded[1], attention), self._device
            )
