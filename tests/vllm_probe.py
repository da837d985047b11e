"""Run in vLLM's environment: prints, as JSON, how vLLM behaves after the host's setup."""

import json
import sys
import types
from pathlib import Path

import torch

from chartlocal.engines.vllm_engine.environment import disable_flashinfer

BLOCK_SIZE, BLOCK_COUNT, SAMPLE_COUNT = 16, 4, 5
PHI_HEAD_SIZE = 80


def select_attention_backends():
    """Return the backend that vLLM's CUDA platform prefers, by compute capability."""
    # The compiled operators link against the driver, and selecting a backend calls none of them.
    sys.modules.setdefault("vllm._C_stable_libtorch", types.ModuleType("operators"))
    from vllm.platforms.cuda import CudaPlatformBase
    from vllm.platforms.interface import DeviceCapability
    from vllm.v1.attention.selector import AttentionSelectorConfig

    backends = {}
    for head_size in (64, PHI_HEAD_SIZE, 128):
        config = AttentionSelectorConfig(head_size, torch.float16, "auto", BLOCK_SIZE)
        for capability in [(7, 5), (8, 0), (8, 9), (9, 0), (10, 0), (12, 0)]:
            candidates, _ = CudaPlatformBase.get_valid_backends(
                device_capability=DeviceCapability(*capability), attn_selector_config=config
            )
            best = min(candidates, key=lambda candidate: candidate.priority)
            backends[f"{capability}, head size {head_size}"] = best.backend.name
    return backends


def list_nvcc_features():
    from vllm import envs
    from vllm.utils.flashinfer import has_flashinfer

    features = {
        "flashinfer": has_flashinfer(),
        "flashinfer sampler": envs.VLLM_USE_FLASHINFER_SAMPLER,
        "deep_gemm": envs.VLLM_USE_DEEP_GEMM,
    }
    return [name for name, is_enabled in features.items() if is_enabled]


def count_embedding_hashes():
    """Create vLLM's requests for the samples of two charts, and count the blocks that it reads."""
    from vllm import SamplingParams
    from vllm.utils.hashing import sha256
    from vllm.v1.core import kv_cache_utils
    from vllm.v1.request import Request

    from chartlocal.engines.vllm_engine.block_hashes import share_prompt_embedding_hashes

    share_prompt_embedding_hashes()
    hashed_blocks, get_tensor_data = [], kv_cache_utils.tensor_data
    kv_cache_utils.tensor_data = lambda block: hashed_blocks.append(block) or get_tensor_data(block)
    kv_cache_utils.init_none_hash(sha256)
    hasher = kv_cache_utils.get_request_block_hasher(BLOCK_SIZE, sha256)
    requests = [
        Request("", None, SamplingParams(), None, prompt_embeds=embeddings, block_hasher=hasher)
        for embeddings in torch.arange(2.0 * BLOCK_COUNT * BLOCK_SIZE).view(2, -1, 1)
        for _ in range(SAMPLE_COUNT)
    ]
    return {
        "embedding_block_count": 2 * BLOCK_COUNT,
        "embedding_hash_count": len(hashed_blocks),
        "distinct_hash_chains": len({tuple(request.block_hashes) for request in requests}),
    }


if __name__ == "__main__":
    disable_flashinfer()
    import vllm

    report = count_embedding_hashes() | {
        "source_directory": str(Path(vllm.__file__).parent),
        "nvcc_features": list_nvcc_features(),
        "attention_backends": select_attention_backends(),
    }
    print(json.dumps(report))
