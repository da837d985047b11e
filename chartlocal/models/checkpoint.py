"""Strict checkpoint loading that runs no code from the checkpoint."""

import pickle
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from chartlocal.errors import ChartlocalError
from chartlocal.models.directory import find_weight_files


class Checkpoint:
    """A model directory's memory-mapped tensors by name. Each must be consumed exactly once."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.tensors: dict[str, Tensor] = {}
        for path in find_weight_files(directory):
            self.tensors.update(_read_tensors(path))

    def load_into(self, network: nn.Module, get_source_names: Callable[[str], list[str]]) -> None:
        """Set each tensor of `network` to the concatenation of its `get_source_names` tensors."""
        state = {}
        for name, placeholder in network.state_dict().items():
            source_names = get_source_names(name)
            shape = (len(placeholder) // len(source_names), *placeholder.shape[1:])
            parts = [self.pop_tensor(source_name, shape) for source_name in source_names]
            state[name] = torch.cat(parts) if len(parts) > 1 else parts[0]
        network.load_state_dict(state, assign=True)

    def get_shape(self, name: str) -> tuple[int, ...]:
        if name not in self.tensors:
            raise ChartlocalError(f"{self.directory}: the tensor {name} is missing")
        return tuple(self.tensors[name].shape)

    def pop_tensor(self, name: str, expected_shape: tuple[int, ...]) -> Tensor:
        if (shape := self.get_shape(name)) != expected_shape:
            raise ChartlocalError(
                f"{self.directory}: the tensor {name} has shape {shape}, expected {expected_shape}"
            )
        return self.tensors.pop(name)

    def add_tensor(self, name: str, tensor: Tensor) -> None:
        """Supply a tensor that the checkpoint must not contain."""
        if name in self.tensors:
            raise ChartlocalError(f"{self.directory}: unexpected tensors: {name}")
        self.tensors[name] = tensor

    def discard_tensors(self, prefix: str) -> None:
        self.tensors = {
            name: tensor for name, tensor in self.tensors.items() if not name.startswith(prefix)
        }

    def check_all_consumed(self) -> None:
        if self.tensors:
            names = format_names(self.tensors)
            raise ChartlocalError(f"{self.directory}: unexpected tensors: {names}")


def format_names(names: Iterable[str], max_count: int = 5) -> str:
    ordered = sorted(names)
    remainder = f" and {len(ordered) - max_count} more" if len(ordered) > max_count else ""
    return ", ".join(ordered[:max_count]) + remainder


def _read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True, mmap=True))
    except pickle.UnpicklingError as error:
        raise ChartlocalError(f"{path} holds more than tensors, so it is not loaded") from error
    except (SafetensorError, OSError, RuntimeError) as error:
        raise ChartlocalError(f"{path} is damaged: {error}") from error


def skip_weight_allocation() -> AbstractContextManager[None]:
    """Create parameters on the meta device. Unlike `torch.device("meta")`, keep buffers real."""
    from accelerate import init_empty_weights

    context: AbstractContextManager[None] = init_empty_weights()
    return context
