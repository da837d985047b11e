"""Building vLLM's engine arguments for a model, and starting the engine."""

from dataclasses import asdict
from typing import Any

import torch

from chartlocal._version import __version__
from chartlocal.engines.memory_plan import GIB, plan_vllm_memory
from chartlocal.engines.vllm_engine.messages import HostConfig
from chartlocal.files import hash_json, read_json
from chartlocal.models.deplot.vllm_spec import ARCHITECTURE
from chartlocal.models.family import Family, VllmModelSpec
from chartlocal.models.user_cache import get_cached_directory

BLOCK_SIZE = 16
"""Tokens per KV-cache block. Samples share only whole blocks of their prompt."""
COMMON_ARGUMENTS = {
    "enable_prefix_caching": True,
    "block_size": BLOCK_SIZE,
    "generation_config": "vllm",  # ignores the checkpoint's penalties and top-k
    "disable_log_stats": False,  # enables the prefix-cache counters
    "use_tqdm_on_load": False,
    # The default for linear-attention layers on Hopper imports FlashInfer without a fallback.
    "gdn_prefill_backend": "triton",
}
QUANTIZATION_ARGUMENTS: dict[str, dict[str, Any]] = {
    "fp8": {"quantization": "fp8"},
    "nf4": {"quantization": "bitsandbytes", "load_format": "bitsandbytes"},
}
CPU_SEQUENCE_COUNT = 32
MIN_CPU_CACHE_BYTES, MAX_CPU_CACHE_BYTES = GIB // 4, 2 * GIB
CPU_ARGUMENTS = {
    "enforce_eager": True,
    "max_num_seqs": CPU_SEQUENCE_COUNT,
    "max_num_batched_tokens": 2048,
    "skip_mm_profiling": True,
    "kernel_config": {"enable_jit_warmup": False},
}


def start_vllm(config: HostConfig, family: Family, model_spec: VllmModelSpec) -> Any:
    """Return a running `LLMEngine`."""
    from vllm import EngineArgs, LLMEngine, ModelRegistry

    from chartlocal.engines.vllm_engine.block_hashes import share_prompt_embedding_hashes
    from chartlocal.engines.vllm_engine.deplot import DePlotForVllm

    ModelRegistry.register_model(ARCHITECTURE, DePlotForVllm)
    share_prompt_embedding_hashes()
    if config.placement.device.type == "cpu":
        from chartlocal.engines.vllm_engine.cpu.patches import apply_cpu_patches

        apply_cpu_patches()
    return LLMEngine.from_engine_args(
        EngineArgs(**build_engine_arguments(config, family, model_spec))
    )


def build_engine_arguments(
    config: HostConfig, family: Family, model_spec: VllmModelSpec
) -> dict[str, Any]:
    """Return the keyword arguments for `EngineArgs`, exporting the decoder if it needs that."""
    placement = config.placement
    arguments: dict[str, Any] = COMMON_ARGUMENTS | {
        "model": str(config.model_directory),
        "dtype": "auto" if family.quantized_as else placement.dtype,
        "max_model_len": model_spec.max_model_length,
    }
    if model_spec.export_checkpoint:
        name = hash_json([config.weights_hash, str(placement.dtype), __version__])[:16]
        arguments["model"] = str(get_cached_directory(name, model_spec.export_checkpoint))
        arguments |= {"enable_prompt_embeds": True, "skip_tokenizer_init": True}
    if not family.quantized_as:
        arguments |= QUANTIZATION_ARGUMENTS.get(placement.precision, {})
    if supports_partial_block_hits(read_json(config.model_directory / "config.json")):
        arguments["prefix_match_unit"] = BLOCK_SIZE
    if placement.device.type == "cpu":
        arguments["kv_cache_memory_bytes"] = _plan_cpu_cache_bytes(config, family, model_spec)
        return arguments | CPU_ARGUMENTS | model_spec.engine_options
    return arguments | _plan_gpu_arguments(config, family) | model_spec.engine_options


def supports_partial_block_hits(model_config: dict[str, Any]) -> bool:
    """Return whether the model is a hybrid of linear and full attention, such as Qwen3.5.

    vLLM raises the block size of such a model to several hundred tokens, which each sample would
    recompute. It rejects a finer `prefix_match_unit` if there are sliding-window layers.
    """
    layer_types = (model_config.get("text_config") or model_config).get("layer_types") or []
    return {*layer_types} == {"linear_attention", "full_attention"}


def _plan_cpu_cache_bytes(config: HostConfig, family: Family, model_spec: VllmModelSpec) -> int:
    """Size the KV cache, which is allocated up front and must hold a sequence of maximum length."""
    token_bytes = family.estimate_footprint().kv_values_per_token * config.placement.dtype.itemsize
    # Rounding up to a block, and vLLM's null block, take two more blocks.
    sequence_bytes = (model_spec.max_model_length + 2 * BLOCK_SIZE) * token_bytes
    batch_bytes = min(CPU_SEQUENCE_COUNT * sequence_bytes, MAX_CPU_CACHE_BYTES)
    return max(MIN_CPU_CACHE_BYTES, sequence_bytes, batch_bytes)


def _plan_gpu_arguments(config: HostConfig, family: Family) -> dict[str, Any]:
    """Size memory and batches. Without explicit limits, `LLMEngine` runs 128 sequences at most."""
    free_bytes, total_bytes = torch.cuda.mem_get_info()
    plan = plan_vllm_memory(
        family.estimate_footprint(),
        config.placement,
        free_bytes,
        total_bytes,
        config.low_memory_mode,
    )
    return {name: value for name, value in asdict(plan).items() if name != "fits"}
