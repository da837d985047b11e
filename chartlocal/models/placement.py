"""Moving a network to a device and converting it to a precision."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from chartlocal.models.cpu_linear import HalfLinear, Int8Linear, Nf4Linear, PackedLinear
from chartlocal.models.quantize import quantize_linear

FLOAT_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
QUANTIZED_CPU_LAYERS = {"int8": Int8Linear, "nf4": Nf4Linear}
NEVER_QUANTIZED_LAYERS = ("lm_head", "patch")
"""The input and output layers are the most sensitive to quantization."""


@dataclass(frozen=True)
class Placement:
    device: torch.device
    precision: str
    unquantized: str | None = None
    """The precision of the layers that are not quantized. None is the device's default."""

    @property
    def dtype(self) -> torch.dtype:
        """The type of the weights that are not quantized."""
        if self.precision in FLOAT_TYPES:
            return FLOAT_TYPES[self.precision]
        return FLOAT_TYPES[self.unquantized or get_default_precision(self.device)]

    @property
    def is_weight_only(self) -> bool:
        """Whether `precision` applies only to the weights, as the CPU lacks fast kernels for it."""
        if self.device.type != "cpu" or self.precision == "fp32":
            return False
        return self.precision == "fp16" or not has_native_bf16(self.device)

    @property
    def compute_dtype(self) -> torch.dtype:
        """The type of the activations and the KV cache."""
        return torch.float32 if self.is_weight_only else self.dtype

    @property
    def supports_cuda_graphs(self) -> bool:
        # bitsandbytes' int8 layers look for outlier features on the host.
        return self.precision != "int8"

    def prepare_network[Network: nn.Module](
        self, network: Network, *, quantize: bool = False, pack: bool = False
    ) -> Network:
        """Convert `network` in place for inference, and return it.

        `quantize` lets int8 and nf4 apply to its linear layers. `pack` optimizes them for inputs
        of a few rows on a CPU.
        """
        network.eval().requires_grad_(False)
        # Layer by layer, so that at most one is held in two formats.
        for name in [name for name, _ in network.named_modules()]:
            module = network.get_submodule(name)
            # Buffers keep their type: 16-bit rotary frequencies would shift late positions.
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.to(self.device, self.dtype)
            if type(module) is nn.Linear:
                may_quantize = quantize and not name.endswith(NEVER_QUANTIZED_LAYERS)
                module = self._convert_linear(module, may_quantize, pack)
                network.set_submodule(name, module)
            if self.is_weight_only:
                for parameter in module.parameters(recurse=False):
                    parameter.data = parameter.data.float()
        return network.to(self.device)

    def _convert_linear(self, linear: nn.Linear, quantize: bool, pack: bool) -> nn.Module:
        if quantize and self.precision in QUANTIZED_CPU_LAYERS:
            if self.is_weight_only:
                return QUANTIZED_CPU_LAYERS[self.precision](linear)
            return quantize_linear(linear, self.precision)
        if self.dtype != self.compute_dtype:
            return HalfLinear(linear)
        if pack and self.device.type == "cpu" and torch.backends.mkldnn.is_available():
            return PackedLinear(linear)
        return linear


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu._is_avx512_bf16_supported())


def get_default_precision(device: torch.device) -> str:
    return "bf16" if has_native_bf16(device) else "fp32"


def copy_to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a CPU tensor without waiting for the GPU. A copy from pageable memory would wait."""
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def count_weight_bytes(*networks: nn.Module) -> int:
    """Return the memory that the networks' weights take, with tied weights counted once."""
    tensors = {
        tensor.data_ptr(): tensor
        for network in networks
        for tensor in network.state_dict().values()
    }
    packed_weights = [
        module.packed_weight
        for network in networks
        for module in network.modules()
        if isinstance(module, PackedLinear)
    ]
    return sum(
        tensor.numel() * tensor.element_size() for tensor in (*tensors.values(), *packed_weights)
    )
