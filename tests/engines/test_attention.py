"""Attention against float64, with the large scores of Phi-2 and Qwen2."""

import os
import subprocess
import sys

import pytest
import torch

from chartlocal.models.attention import attend_with_wide_keys

from tiny.attention_reference import (
    SCALE,
    SHAPES,
    assert_matches,
    check_backend,
    compute_reference,
    create_inputs,
)

all_scores = pytest.mark.parametrize("score", [100, 1000, 70_000])
all_dtypes = pytest.mark.parametrize(
    "dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str
)


@all_scores
@all_dtypes
@pytest.mark.parametrize("shape_name", SHAPES)
def test_sdpa_backend_matches_float64(device, dtype, shape_name, score):
    check_backend("sdpa", device, dtype, shape_name, score)


@pytest.mark.gpu
@all_scores
@all_dtypes
@pytest.mark.parametrize("shape_name", SHAPES)
def test_triton_backend_matches_float64(dtype, shape_name, score):
    check_backend("triton", "cuda", dtype, shape_name, score)


def test_triton_backend_matches_float64_in_the_interpreter(tiny):
    pytest.importorskip("triton")
    # Triton reads TRITON_INTERPRET when it is imported, so this needs a new process.
    variables = {"TRITON_INTERPRET": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "tiny.attention_reference", tiny("deplot")]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "no Triton kernels" not in result.stderr


@all_scores
@all_dtypes
def test_attention_with_wide_keys_matches_float64(device, dtype, score):
    torch.manual_seed(0)
    queries, keys = (create_inputs(600, 2, 92, score, torch.float32) for _ in range(2))
    queries, keys, values = (
        part.to(dtype) for part in (queries * SCALE, keys, torch.randn(600, 2, 64))
    )
    inputs = (part.transpose(0, 1).to(device) for part in (queries, keys, values))
    expected = compute_reference(queries.double() / SCALE, keys, values)
    assert_matches(attend_with_wide_keys(*inputs).flatten(1), expected, score)
