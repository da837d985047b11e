"""Removes work that only a GPU needs, which takes a third of a short run's time on a CPU."""

from dataclasses import replace

from triton.runtime.interpreter import interpreter_builder  # type: ignore[import-untyped]
from vllm.model_executor.models import registry


def apply_cpu_patches() -> None:
    # The overflow checks repeat all integer arithmetic in 64 bits, and only debug mode reads them.
    interpreter_builder.options = replace(interpreter_builder.options, sanitize_overflow=False)
    # vLLM inspects a model class in a subprocess, with a second import, to keep CUDA uninitialized.
    registry._run_in_subprocess = lambda function: function()
