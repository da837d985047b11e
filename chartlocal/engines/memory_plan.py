"""How each engine divides a GPU's memory. The functions are pure: they query no device."""

from dataclasses import dataclass

from chartlocal.models.footprint import ModelFootprint
from chartlocal.models.placement import Placement

GIB = 1 << 30
CUDA_CONTEXT_BYTES = int(0.4 * GIB)
WORKSPACE_BYTES = GIB // 4
"""cuBLAS workspaces, CUDA graph pools, and the logits of a small batch."""
VISION_STATE_COPIES = 32
"""A vision encoder's peak activation memory, in multiples of its hidden state."""
QUANTIZED_BYTES_PER_PARAMETER = {"fp8": 1.0, "int8": 1.0, "nf4": 0.5625}

MAX_BATCH_SIZE = 32
MAX_PREFILL_BATCH_SIZE = 4
MIN_TORCH_REPLY_TOKENS = 1024
KV_CACHE_FRACTION = 0.8
"""Of the spare memory. The rest absorbs fragmentation, cache growth and large batches' logits."""

MAX_VLLM_UTILIZATION = 0.9
VLLM_EAGER_OVERHEAD_BYTES = GIB // 2
VLLM_FULL_OVERHEAD_BYTES = 2 * GIB
"""vLLM's CUDA graphs and the activations of its largest batch."""
MIN_VLLM_FULL_SEQUENCES = 4
"""With KV cache for fewer sequences of maximum length, large batches would stay empty."""
LARGE_GPU_BYTES = 70 * GIB


@dataclass(frozen=True)
class TorchMemoryPlan:
    fits: bool
    kv_cache_bytes: int
    max_batch_size: int
    """Charts per decoding step."""
    max_prefill_batch_size: int
    max_steps_in_flight: int
    """With 2, the host prepares one batch while the GPU computes another."""


CPU_PLAN = TorchMemoryPlan(
    fits=True,
    kv_cache_bytes=3 * GIB // 2,
    max_batch_size=8,
    max_prefill_batch_size=1,
    max_steps_in_flight=1,
)


@dataclass(frozen=True)
class VllmMemoryPlan:
    """The fields after `fits` are vLLM's engine arguments."""

    fits: bool
    gpu_memory_utilization: float
    max_num_seqs: int
    max_num_batched_tokens: int
    enforce_eager: bool


def plan_torch_memory(
    footprint: ModelFootprint, placement: Placement, free_bytes: int
) -> TorchMemoryPlan:
    """`free_bytes` is the GPU's free memory before the model is loaded."""
    item_size = placement.dtype.itemsize
    token_bytes = footprint.kv_values_per_token * item_size
    prefix_bytes = footprint.prefix_token_count * token_bytes
    activation_bytes = _estimate_vision_activation_bytes(footprint, placement)
    spare_bytes = free_bytes - estimate_weight_bytes(footprint, placement)
    spare_bytes -= WORKSPACE_BYTES + activation_bytes
    chart_bytes = prefix_bytes + min(footprint.max_new_tokens, MIN_TORCH_REPLY_TOKENS) * token_bytes
    kv_cache_bytes = max(0, int(KV_CACHE_FRACTION * spare_bytes))
    extra_prefill_count = (spare_bytes - kv_cache_bytes) // (2 * (activation_bytes + prefix_bytes))
    return TorchMemoryPlan(
        fits=spare_bytes >= chart_bytes,
        kv_cache_bytes=kv_cache_bytes,
        max_batch_size=max(1, min(MAX_BATCH_SIZE, kv_cache_bytes // prefix_bytes)),
        max_prefill_batch_size=max(1, min(MAX_PREFILL_BATCH_SIZE, 1 + extra_prefill_count)),
        max_steps_in_flight=2,
    )


def plan_vllm_memory(
    footprint: ModelFootprint,
    placement: Placement,
    free_bytes: int,
    total_bytes: int,
    low_memory_mode: bool = False,
) -> VllmMemoryPlan:
    """`free_bytes` is the GPU's free memory after `Family.load_vllm_spec`, before vLLM starts."""
    activation_bytes = _estimate_vision_activation_bytes(footprint, placement)
    weight_bytes = estimate_weight_bytes(footprint, placement)
    reserved_bytes = WORKSPACE_BYTES + (0 if footprint.vision_runs_in_vllm else activation_bytes)
    reserved_bytes *= 2 if low_memory_mode else 1
    budget_bytes = min(free_bytes - reserved_bytes, int(MAX_VLLM_UTILIZATION * total_bytes))
    spare_bytes = budget_bytes - weight_bytes + _estimate_external_bytes(footprint, placement)
    spare_bytes -= activation_bytes if footprint.vision_runs_in_vllm else 0
    # vLLM refuses to start unless its cache holds one sequence of maximum length.
    max_length = footprint.prefix_token_count + footprint.max_new_tokens
    sequence_bytes = max_length * footprint.kv_values_per_token * placement.dtype.itemsize
    is_tight = low_memory_mode or (
        spare_bytes < VLLM_FULL_OVERHEAD_BYTES + MIN_VLLM_FULL_SEQUENCES * sequence_bytes
    )
    full_limits = (1024, 16384) if total_bytes >= LARGE_GPU_BYTES else (256, 8192)
    max_num_seqs, max_num_batched_tokens = (32, 2048) if is_tight else full_limits
    return VllmMemoryPlan(
        fits=spare_bytes >= VLLM_EAGER_OVERHEAD_BYTES + sequence_bytes,
        gpu_memory_utilization=max(0.01, budget_bytes / total_bytes),
        max_num_seqs=max_num_seqs,
        max_num_batched_tokens=max_num_batched_tokens,
        enforce_eager=is_tight,
    )


def fits_on_gpu(
    footprint: ModelFootprint, engine: str, placement: Placement, total_bytes: int
) -> bool:
    """Return whether `engine` can run the model on an otherwise idle GPU of `total_bytes`."""
    free_bytes = total_bytes - CUDA_CONTEXT_BYTES
    if engine == "torch":
        return plan_torch_memory(footprint, placement, free_bytes).fits
    free_bytes -= _estimate_external_bytes(footprint, placement)
    return plan_vllm_memory(footprint, placement, free_bytes, total_bytes).fits


def estimate_weight_bytes(footprint: ModelFootprint, placement: Placement) -> int:
    counts, item_size = footprint.parameters, placement.dtype.itemsize
    language_item_size = QUANTIZED_BYTES_PER_PARAMETER.get(placement.precision, item_size)
    return (counts.vision + counts.embedding) * item_size + int(
        counts.language * language_item_size
    )


def _estimate_external_bytes(footprint: ModelFootprint, placement: Placement) -> int:
    """Return the size of the weights that are on the GPU before vLLM starts."""
    count = 0 if footprint.vision_runs_in_vllm else footprint.parameters.vision
    return count * placement.dtype.itemsize


def _estimate_vision_activation_bytes(footprint: ModelFootprint, placement: Placement) -> int:
    return VISION_STATE_COPIES * footprint.vision_state_size * placement.dtype.itemsize
