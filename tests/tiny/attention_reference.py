"""Checks an attention backend against float64. As a script, it checks the Triton backend."""

import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import torch

from chartlocal.engines.memory_plan import CPU_PLAN
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.engine import TorchEngine
from chartlocal.engines.torch_engine.kv_cache import DEPTH_SHIFT, KVCache
from chartlocal.engines.torch_engine.sdpa_attention import SdpaAttention
from chartlocal.models.placement import Placement
from chartlocal.models.registry import open_family
from chartlocal.settings import Settings

from tiny.charts import MAX_PATCHES, VALUES, draw_chart
from tiny.fakes import RecordingJob, create_params

TOLERANCES = {torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 1e-2}
SCORE_RELATIVE_ERROR = 1e-6
"""Of a dot product that is accumulated in fp32. One rounded to bf16 would have 4e-3."""
SHAPES = {"deplot": (2, 2, 64), "phi": (2, 2, 80), "qwen": (4, 2, 128)}
"""Heads, kv heads and head size."""
SCALE = 0.11


def create_inputs(length, head_count, head_size, score, dtype):
    """Return [length, heads, size] vectors whose scaled dot products are close to `score`."""
    vectors = torch.randn(length, head_count, head_size)
    vectors[..., 0] = (score / SCALE) ** 0.5
    return vectors.to(dtype)


def compute_reference(queries, keys, values, bias=0.0):
    """All three are [length, heads, size]."""
    group_size = queries.shape[1] // keys.shape[1]
    keys, values = (part.double().repeat_interleave(group_size, 1) for part in (keys, values))
    scores = torch.einsum("qhd,khd->hqk", queries.double(), keys) * SCALE + bias
    return torch.einsum("hqk,khd->qhd", scores.softmax(-1), values).flatten(1)


def assert_matches(actual, expected, score):
    error = (actual.cpu().double() - expected).norm() / expected.norm()
    assert error < TOLERANCES[actual.dtype] + SCORE_RELATIVE_ERROR * score, (
        f"relative error {error}"
    )


def check_backend(backend_name, device, dtype, shape_name, score):
    """Three charts with random trees, in which slot i holds depth i // 4 of a random sample."""
    torch.manual_seed(0)
    head_count, kv_head_count, head_size = SHAPES[shape_name]
    position_bias = torch.randn(head_count, 9).to(dtype) if shape_name == "deplot" else None
    batch, rows, expected_self, expected_cross = StepBatch(), [], [], []
    for length, row_count, cross_length in ((1, 1, 5), (150, 32, 70), (67, 3, 64)):
        queries = create_inputs(row_count, head_count, head_size, score, dtype)
        keys = create_inputs(length + cross_length, kv_head_count, head_size, score, dtype)
        stored = torch.stack([keys, torch.randn(keys.shape).to(dtype)])
        text, image = stored.split([length, cross_length], 1)
        depths, samples = (
            torch.arange(length) // 4,
            torch.tensor([0, 7, 31])[torch.randint(3, [length])],
        )
        distances = depths[-row_count:, None] - depths
        bias = 0.0 if position_bias is None else position_bias[:, distances.clamp(0, 8)].double()
        is_masked = (distances < 0) | (samples[-row_count:, None] != samples)
        bias = bias + torch.zeros(is_masked.shape).masked_fill(is_masked, -torch.inf)
        expected_self.append(compute_reference(queries, *text, bias))
        expected_cross.append(compute_reference(queries, *image))

        past, cross = (
            part.transpose(1, 2).contiguous().to(device) for part in (text[:, :-row_count], image)
        )
        cache = KVCache([past], [cross])
        cache.reserve_slots(row_count)
        cache.layers[0][:, :, cache.length :] = torch.nan
        cache.length = 0
        cache.append_tags((depths << DEPTH_SHIFT | 1 << samples).tolist())
        batch.caches.append(cache)
        batch.row_counts.append(row_count)
        rows.append((queries, *text[:, -row_count:]))

    queries, keys, values = (torch.cat(parts).to(device) for parts in zip(*rows, strict=True))
    position_bias = None if position_bias is None else position_bias.to(device)
    backend = create_backend(backend_name, batch, position_bias, torch.device(device))
    assert_matches(
        backend.attend_self(0, queries, keys, values, SCALE), torch.cat(expected_self), score
    )
    assert_matches(backend.attend_cross(0, queries, SCALE), torch.cat(expected_cross), score)


def create_backend(name, batch, position_bias, device):
    if name == "sdpa":
        return SdpaAttention(batch, position_bias)
    from chartlocal.engines.torch_engine.triton_attention import TritonAttention

    backend = TritonAttention(
        SimpleNamespace(layer_count=1, position_bias=position_bias), device, 4
    )
    backend.load_batch(batch)
    return backend


def check_engine_backends_agree(model_directory):
    """A batch of two charts with diverging samples, through every layer of a tiny DePlot."""
    family = open_family(model_directory, Settings.from_options(max_patches=MAX_PATCHES))
    samples = []
    for use_triton in (False, True):
        jobs = [RecordingJob(draw_chart(name), create_params(range(4), 4.0)) for name in VALUES]
        placement, plan = (
            Placement(torch.device("cpu"), "fp32"),
            replace(CPU_PLAN, max_batch_size=2),
        )
        list(TorchEngine(family, placement, 4, plan=plan, use_triton=use_triton).run(jobs))
        samples.append([sample for job in jobs for sample in job.samples])
    assert samples[0] == samples[1]
    assert len(set(samples[0])) > 2


if __name__ == "__main__":
    check_engine_backends_agree(Path(sys.argv[1]))
    # Triton's interpreter has no bf16.
    check_backend("triton", "cpu", torch.float32, "deplot", 100)
    check_backend("triton", "cpu", torch.float16, "phi", 70_000)
    check_backend("triton", "cpu", torch.float16, "qwen", 1000)
