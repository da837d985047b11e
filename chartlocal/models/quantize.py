"""int8 and nf4 linear layers from bitsandbytes."""

import functools
import importlib
import logging
import sys
import warnings
from typing import Any, cast

from torch import nn

OUTLIER_THRESHOLD = 6.0
"""Activations above this value stay in floating point. It is transformers' default."""


@functools.cache
def import_bitsandbytes() -> Any:
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "MatMul8bitLt: inputs will be cast")
    # If it can import the `kernels` package, bitsandbytes downloads and runs code on import.
    kernels = sys.modules.pop("kernels", None)
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        if kernels:
            sys.modules["kernels"] = kernels


def quantize_linear(linear: nn.Linear, precision: str) -> nn.Module:
    from accelerate.utils import set_module_tensor_to_device

    layers, weight = import_bitsandbytes().nn, linear.weight
    shape = linear.in_features, linear.out_features, False
    if precision == "int8":
        layer = layers.Linear8bitLt(
            *shape, has_fp16_weights=False, threshold=OUTLIER_THRESHOLD, device="meta"
        )
    else:
        layer = layers.Linear4bit(*shape, weight.dtype, quant_type="nf4", device="meta")
    set_module_tensor_to_device(layer, "weight", weight.device, weight.data, weight.dtype)
    layer.bias = linear.bias
    return cast(nn.Module, layer.eval())
