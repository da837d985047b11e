"""CUDA graphs of the decoding step. Without them, kernel launches take most of a step's time."""

import bisect
import logging
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from chartlocal.models.placement import copy_to_device

log = logging.getLogger(__name__)

ROW_BUCKETS = (16, 32, 64, 128, 192, 256, 384, 512, 640, 768, 1024)


class CudaGraphRunner:
    """Runs `forward` on inputs [2, rows] that are padded to a bucket size.

    `forward` must launch the same kernels for every input of one size, and must be idempotent.
    """

    def __init__(self, forward: Callable[[Tensor], Tensor], device: torch.device) -> None:
        self._forward, self._device = forward, device
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
        """By bucket size: the graph, its input and its output."""
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._is_enabled = True

    def run(self, host_inputs: Tensor) -> Tensor:
        """The graphs share their memory, so the result is valid only until the next call."""
        row_count = host_inputs.shape[1]
        bucket = ROW_BUCKETS[bisect.bisect_left(ROW_BUCKETS, row_count)]
        inputs = copy_to_device(functional.pad(host_inputs, (0, bucket - row_count)), self._device)
        if self._is_enabled and bucket not in self._graphs:
            self._capture_cuda_graph(inputs)
        if not self._is_enabled:
            return self._forward(inputs)[:row_count]
        graph, static_inputs, output = self._graphs[bucket]
        static_inputs.copy_(inputs)
        graph.replay()
        return output[:row_count]

    def _capture_cuda_graph(self, inputs: Tensor) -> None:
        graph, main_stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        self._stream.wait_stream(main_stream)
        with torch.cuda.stream(self._stream):
            try:
                self._forward(inputs)  # compiles kernels and allocates workspaces
            finally:
                main_stream.wait_stream(self._stream)
            try:
                # Other threads may use the GPU meanwhile.
                with torch.cuda.graph(
                    graph, pool=self._pool, stream=self._stream, capture_error_mode="thread_local"
                ):
                    output = self._forward(inputs)
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:
                cause = str(error).partition("\n")[0]
                log.warning("no CUDA graph, so decoding is slower: %s", cause)
                self._is_enabled = False
                return
        self._graphs[inputs.shape[1]] = graph, inputs, output
