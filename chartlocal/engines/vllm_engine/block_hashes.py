"""Hashing a chart's prompt embeddings once instead of once per sample."""

from typing import Any

from torch.utils.weak import WeakIdKeyDictionary
from vllm.v1.core import kv_cache_utils


def share_prompt_embedding_hashes() -> None:
    """Patch vLLM so that requests with the same `prompt_embeds` tensor share their block hashes.

    vLLM memoizes them per request, so the 20 samples of a TinyChart chart would hash 79 MB between
    two engine steps. Its precomputed `block_hashes` are accepted only for token prompts.
    """
    hash_block = kv_cache_utils._gen_prompt_embeds_extra_hash_keys
    hashes_by_tensor: Any = WeakIdKeyDictionary()

    def hash_block_once(request: Any, start_index: int, end_index: int) -> Any:
        if request.prompt_embeds is not None:
            shared_hashes = hashes_by_tensor.setdefault(request.prompt_embeds, {})
            request._prompt_embeds_per_block_hashes = shared_hashes
        return hash_block(request, start_index, end_index)

    kv_cache_utils._gen_prompt_embeds_extra_hash_keys = hash_block_once
