"""Keeps the latest examples on the training device. Drawing is slower than a GPU's step."""

import os
import sys
import threading
import traceback
from collections.abc import Iterator

import cv2
import torch

from training.examples import Example, make_example
from training.synthesis.sampling import seed_generators

WORKER_NICENESS = 10
THREAD_SWITCH_SECONDS = 5e-4
"""At Python's default, torch.compile would hold the GIL too long for the buffer to fill."""


class ExampleStream(torch.utils.data.IterableDataset):
    def __init__(self, input_size: tuple[int, int]) -> None:
        self._input_size = input_size

    def __iter__(self) -> Iterator[Example]:
        cv2.setNumThreads(0)
        os.nice(WORKER_NICENESS)
        while True:
            seed = int.from_bytes(os.urandom(4))
            seed_generators(seed)
            try:
                yield make_example(self._input_size)
            except Exception:  # one rare layout must not end a long training run
                print(f"skipped seed {seed}: {traceback.format_exc(limit=-2)}", flush=True)


class ReplayBuffer:
    """A ring buffer that worker processes fill in chunks of `chunk_size` examples."""

    def __init__(
        self,
        input_size: tuple[int, int],
        capacity: int,
        chunk_size: int,
        worker_count: int,
        device: torch.device,
    ) -> None:
        loader = torch.utils.data.DataLoader(
            ExampleStream(input_size),
            chunk_size,
            num_workers=worker_count,
            multiprocessing_context="fork",
            in_order=False,
        )
        self._chunks, self._device = iter(loader), device
        self._capacity = capacity // chunk_size * chunk_size
        self.drawn_count, self._sampled_count = 0, 0
        first_chunk = next(self._chunks)
        self._arrays = [
            torch.zeros(self._capacity, *array.shape[1:], dtype=array.dtype, device=device)
            for array in first_chunk
        ]
        self._store_chunk(first_chunk)
        if device.type == "cuda":
            torch.cuda.synchronize()
            sys.setswitchinterval(THREAD_SWITCH_SECONDS)
        self._is_closed = threading.Event()
        self._filler = threading.Thread(target=self._fill, daemon=True)
        self._filler.start()

    def close(self) -> None:
        """Stop the thread that fills the buffer, and the worker processes."""
        self._is_closed.set()
        self._filler.join()
        del self._chunks

    def _store_chunk(self, chunk: Example) -> None:
        start = self.drawn_count % self._capacity
        for array, values in zip(self._arrays, chunk, strict=True):
            array[start : start + len(values)] = values
        self.drawn_count += len(chunk.image)

    def _fill(self) -> None:
        if self._device.type == "cuda":
            torch.cuda.set_stream(torch.cuda.Stream())  # copies must not queue behind training
        while not self._is_closed.is_set():
            if self.drawn_count < self._sampled_count + self._capacity:
                self._store_chunk(next(self._chunks))
            else:
                self._is_closed.wait(0.05)

    def sample_batch(self, batch_size: int) -> Example:
        self._sampled_count += batch_size
        stored_count = min(self.drawn_count, self._capacity)
        indices = torch.randint(stored_count, (batch_size,), device=self._device)
        return Example(*(array[indices] for array in self._arrays))
