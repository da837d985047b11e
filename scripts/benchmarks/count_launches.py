"""Count the kernel launches of one decoding step on the GPU code path, without a GPU.

The full-size models run on the meta device. It has no values, so any operator that would make
the host wait for a GPU, such as `item` or `nonzero`, raises an error here.
"""

import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode
from triton.runtime.jit import JITFunction

from chartlocal.engines.interface import SamplingParams
from chartlocal.engines.torch_engine import model_runner
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.kv_cache import KVCache
from chartlocal.engines.torch_engine.model_runner import ModelRunner
from chartlocal.engines.torch_engine.sampler import sample_tokens
from chartlocal.engines.torch_engine.token_tree import TokenTree
from chartlocal.evaluate.display import format_table
from chartlocal.inputs.images import read_image
from chartlocal.models.deplot import DePlot
from chartlocal.models.placement import Placement
from chartlocal.settings import Settings

from random_models import RANDOM_FAMILIES, write_random_deplot

META = torch.device("meta")
EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "rainfall.png"
SAMPLE_COUNT = 20


class MetaPlacement(Placement):
    def prepare_network(self, network, **options):
        return super().prepare_network(network.to(META), **options)


class LaunchCounter(TorchDispatchMode):
    """Counts ATen operators that write device memory, and Triton launches, by `section`."""

    def __init__(self) -> None:
        super().__init__()
        self.counts, self.section = Counter(), "outside"

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        first = result[0] if isinstance(result, tuple | list) else result
        is_launch = not operator.is_view and "empty" not in operator.name()
        if is_launch and isinstance(first, torch.Tensor) and first.is_meta:
            self.counts[self.section] += 1
        return result

    def count_triton_launch(self, *args, **kwargs) -> None:
        self.counts[self.section] += 1


def count_step_launches(family, model, prefix, chart_count: int) -> Counter:
    runner = ModelRunner(model, META, chart_count, use_triton=True, use_cuda_graphs=False)
    params = [SamplingParams(0.6, seed) for seed in range(SAMPLE_COUNT)]
    batch, counter, decode = StepBatch(), LaunchCounter(), model.decode
    for _ in range(chart_count):
        cache = KVCache(prefix.keys_values, prefix.cross_keys_values)
        cache.reserve_slots(2)
        tree = TokenTree(family, prefix, cache, params, max_tokens=8)
        tree.branches[0].input_tokens.append(0)  # a draft token
        tree.add_to_batch(batch)

    def decode_in_graph(*arguments):
        with mock.patch.object(counter, "section", "graph"):
            return decode(*arguments)

    with mock.patch.object(JITFunction, "run", counter.count_triton_launch):
        with mock.patch.object(model_runner, "check_backends_agree"):  # only at start-up
            runner.compute_logits(batch)
        counter.counts.clear()
        with counter, mock.patch.object(model, "decode", decode_in_graph):
            logits = runner.compute_logits(batch)
            sample_tokens(logits, batch.temperatures, batch.sample_rows, batch.uniform_variates)
    return counter.counts


@torch.inference_mode()
def main() -> None:
    transformers.logging.disable_progress_bar()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        write_random_deplot(Path(scratch))
        families = {"deplot": DePlot(Path(scratch), Settings.from_options())}
        families |= {name: family_class(META) for name, family_class in RANDOM_FAMILIES.items()}
        for name, family in families.items():
            model = family.load_torch_model(MetaPlacement(META, "bf16"))
            (prefix,) = model.prefill([family.preprocess(read_image(EXAMPLE_PATH))])
            for chart_count in (1, 32):
                counts = count_step_launches(family, model, prefix, chart_count)
                rows.append([name, chart_count, counts["graph"], counts["outside"]])
    print(format_table(["Model", "Charts", "In the CUDA graph", "Outside it"], rows))


if __name__ == "__main__":
    main()
