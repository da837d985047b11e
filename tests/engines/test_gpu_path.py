"""What a CPU can verify of the GPU code path: compilation, synchronization and graph replay."""

import contextlib
from types import SimpleNamespace
from unittest import mock

import pytest
import torch

from chartlocal.engines.torch_engine import model_runner
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.cuda_graphs import CudaGraphRunner
from chartlocal.engines.torch_engine.engine import TorchEngine
from chartlocal.engines.torch_engine.kv_cache import KVCache
from chartlocal.engines.torch_engine.model_runner import ModelRunner
from chartlocal.engines.torch_engine.sampler import sample_tokens
from chartlocal.engines.torch_engine.token_tree import TokenTree
from chartlocal.models.placement import Placement
from chartlocal.models.registry import open_family
from chartlocal.settings import Settings

from tiny.attention_reference import create_backend
from tiny.charts import MAX_PATCHES, draw_chart, format_table
from tiny.fakes import RecordingJob, create_params
from tiny.trained_checkpoints import CPU

triton = pytest.importorskip("triton")
META = torch.device("meta")


class MetaPlacement(Placement):
    def prepare_network(self, network, **options):
        return super().prepare_network(network.to(META), **options)


@pytest.mark.parametrize("family_name", ["deplot", "tinychart", "onechart"])
@torch.inference_mode()
def test_prefill_and_step_read_no_device_values(tiny, monkeypatch, family_name):
    # Meta tensors have no values, so an operator that would wait for a GPU raises an error.
    launch = mock.Mock()
    monkeypatch.setattr(triton.JITFunction, "run", launch)
    monkeypatch.setattr(model_runner, "check_backends_agree", mock.Mock())  # only at start-up
    family = open_family(tiny(family_name), Settings.from_options(max_patches=MAX_PATCHES))
    model = family.load_torch_model(MetaPlacement(META, "bf16"))
    runner, batch = ModelRunner(model, META, 4, use_triton=True, use_cuda_graphs=False), StepBatch()
    for prefix in runner.prefill([family.preprocess(draw_chart("red"))] * 3):
        cache = KVCache(prefix.keys_values, prefix.cross_keys_values)
        cache.reserve_slots(1)
        TokenTree(family, prefix, cache, create_params(range(5)), 9).add_to_batch(batch)
    runner.compute_logits(batch)
    launch.reset_mock()
    logits = runner.compute_logits(batch)
    tokens = sample_tokens(logits, batch.temperatures, batch.sample_rows, batch.uniform_variates)
    assert tokens.shape == (15,)
    assert launch.call_count == model.layer_count * (3 if family_name == "deplot" else 2)


@pytest.mark.parametrize(
    ("capability", "max_shared_bytes", "dtype", "head_size"),
    [(90, 227 * 1024, torch.bfloat16, 64), (75, 64 * 1024, torch.float16, 80)],
    ids=["DePlot on an H100", "TinyChart on a T4"],
)
def test_kernels_compile_within_shared_memory(
    monkeypatch, capability, max_shared_bytes, dtype, head_size
):
    driver = SimpleNamespace(
        get_current_device=lambda: f"sm_{capability}",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: triton.backends.compiler.GPUTarget("cuda", capability, 32),
    )
    run, compiled_kernels = triton.JITFunction.run, []

    def compile_only(kernel, *arguments, **options):
        compiled_kernels.append(run(kernel, *arguments, **options | {"warmup": True}))

    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    states = torch.zeros(16, 4, head_size, dtype=dtype)
    layer = torch.zeros(2, 4, 16, head_size, dtype=dtype)
    batch, position_bias = StepBatch([KVCache([layer], [layer])], [16]), states.new_zeros(4, 129)
    is_deplot = head_size == 64
    backend = create_backend("triton", batch, position_bias if is_deplot else None, states.device)
    backend.attend_self(0, states, states, states, 1.0)
    if is_deplot:
        backend.attend_cross(0, states, 1.0)
    assert max(kernel.metadata.shared for kernel in compiled_kernels) <= max_shared_bytes


def test_kernels_with_wrong_output_are_not_used(tiny, monkeypatch, caplog):
    monkeypatch.setattr(triton.JITFunction, "run", lambda kernel, *tensors, **_: tensors[1].zero_())
    family = open_family(tiny("deplot"), Settings.from_options(max_patches=MAX_PATCHES))
    engine = TorchEngine(family, CPU, 99, use_triton=True)
    (job,) = engine.run([RecordingJob(draw_chart("blue"), create_params([0], 0.0))])
    assert job.samples[0].text.endswith(format_table("blue"))
    assert "differ from torch's attention" in caplog.text


class FakeGraphs:
    """Like a CUDA graph, a replay reads and writes only the tensors that the capture used."""

    def __init__(self, monkeypatch):
        self.captured_sizes, self.capture_error, self._graph = [], None, None
        for name in ("Stream", "current_stream", "graph_pool_handle"):
            monkeypatch.setattr(torch.cuda, name, mock.MagicMock())
        monkeypatch.setattr(torch.cuda, "stream", contextlib.nullcontext)
        monkeypatch.setattr(torch.cuda, "CUDAGraph", SimpleNamespace)
        monkeypatch.setattr(torch.cuda, "graph", self.capture)

    @contextlib.contextmanager
    def capture(self, graph, **options):
        if self.capture_error:
            raise self.capture_error
        self._graph = graph
        yield
        self._graph = None

    def forward(self, inputs):
        if self._graph is None:
            return inputs.sum(0)
        output = torch.full_like(inputs[0], -1)  # a capture computes nothing
        self._graph.replay = lambda: torch.sum(inputs, 0, out=output)
        self.captured_sizes.append(len(output))
        return output


@pytest.mark.parametrize("capture_error", [None, RuntimeError("operation not permitted")])
def test_graph_runner_pads_to_buckets_and_falls_back(monkeypatch, caplog, capture_error):
    graphs = FakeGraphs(monkeypatch)
    graphs.capture_error = capture_error
    runner = CudaGraphRunner(graphs.forward, torch.device("cpu"))
    for row_count in (1, 16, 17, 3, 1024, 20):
        inputs = torch.randint(99, (2, row_count))
        assert torch.equal(runner.run(inputs), inputs.sum(0))
    assert graphs.captured_sizes == ([] if capture_error else [16, 32, 1024])
    assert caplog.text.count("no CUDA graph") == bool(capture_error)
