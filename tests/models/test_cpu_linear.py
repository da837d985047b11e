"""Low-precision weights on a CPU that has no fast kernels for them."""

import pytest
import torch
from torch import nn
from torch.nn import functional

from chartlocal.models import cpu_linear
from chartlocal.models.placement import Placement, count_weight_bytes
from chartlocal.models.quantize import import_bitsandbytes

BITS_PER_WEIGHT = {"bf16": 16, "fp16": 16, "int8": 8, "nf4": 4.5}


@pytest.fixture(autouse=True)
def without_native_bf16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)


def round_weight(weight, precision):
    """The reference for int8 and nf4 is bitsandbytes, which a GPU uses."""
    if precision in ("bf16", "fp16"):
        return weight.to(torch.bfloat16 if precision == "bf16" else torch.float16).float()
    reference = import_bitsandbytes().functional
    if precision == "nf4":
        return reference.dequantize_4bit(*reference.quantize_4bit(weight, quant_type="nf4"))
    codes, row_maxima, _ = reference.int8_vectorwise_quant(weight.clone())
    return reference.int8_vectorwise_dequant(codes, row_maxima)


@pytest.mark.parametrize("row_count", [3, 300])
@pytest.mark.parametrize("precision", BITS_PER_WEIGHT)
def test_output_equals_fp32_product_with_rounded_weights(monkeypatch, precision, row_count):
    monkeypatch.setattr(cpu_linear, "TILE_WEIGHT_COUNT", 1)
    torch.manual_seed(0)
    linear, x = nn.Linear(80, 150).requires_grad_(False), torch.randn(1, row_count, 80)
    linear.bias.copy_(linear.bias.bfloat16())
    expected = functional.linear(x, round_weight(linear.weight, precision), linear.bias)
    placement = Placement(torch.device("cpu"), precision)
    network = placement.prepare_network(nn.Sequential(linear), quantize=True, pack=True)
    torch.testing.assert_close(network(x), expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(("precision", "bit_count"), BITS_PER_WEIGHT.items())
def test_weights_stay_compact(precision, bit_count):
    network = nn.Sequential(nn.Linear(512, 256, bias=False))
    Placement(torch.device("cpu"), precision).prepare_network(network, quantize=True, pack=True)
    assert count_weight_bytes(network) == pytest.approx(512 * 256 * bit_count / 8, rel=0.01)
