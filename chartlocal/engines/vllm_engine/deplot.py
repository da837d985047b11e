"""DePlot's decoder as a vLLM model. Its cached prefix is the cross-attention's keys and values."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from vllm.forward_context import get_forward_context
from vllm.model_executor.layers.attention import Attention
from vllm.model_executor.layers.attention.attention import get_attention_context
from vllm.v1.worker.gpu.model_states.default import DefaultModelState

from chartlocal.engines.vllm_engine.backend import TorchAttentionBackend
from chartlocal.engines.vllm_engine.deplot_attention import run_decoder
from chartlocal.models.deplot.network import TextDecoder


class DePlotModelState(DefaultModelState):
    """Passes each request's image length to the model. A prompt is the image and a start token."""

    def prepare_inputs(self, input_batch: Any, req_states: Any) -> dict[str, Any]:
        prompt_lengths = req_states.prompt_len.np[input_batch.idx_mapping_np]
        return {"image_lengths": (prompt_lengths - 1).tolist()}


class DePlotForVllm(nn.Module):
    def __init__(self, *, vllm_config: Any, prefix: str = "") -> None:
        super().__init__()
        self.decoder = decoder = TextDecoder(vllm_config.model_config.hf_config.deplot)
        # These layers are never called. They make vLLM allocate a KV cache per decoder layer.
        self.layer_names = [f"caches.{layer}" for layer in range(decoder.layer_count)]
        self.caches = nn.ModuleList(
            Attention(
                decoder.head_count,
                decoder.head_size,
                scale=1.0,
                cache_config=vllm_config.cache_config,
                prefix=name,
                attn_backend=TorchAttentionBackend,
            )
            for name in self.layer_names
        )

    @staticmethod
    def get_model_state_cls() -> type[DePlotModelState]:
        return DePlotModelState

    def load_weights(self, weights: Iterable[tuple[str, Tensor]]) -> set[str]:
        self.decoder.load_state_dict(dict(weights))
        self.distance_bias = self.decoder.compute_position_bias().detach()
        return set(self.state_dict())

    def embed_input_ids(self, input_ids: Tensor) -> Tensor:
        return self.decoder.embed.forward(input_ids)

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        return self.decoder.lm_head.forward(hidden_states)

    def forward(
        self,
        input_ids: Tensor | None,
        positions: Tensor,
        inputs_embeds: Tensor,
        image_lengths: list[int] | None = None,
        **_: Any,
    ) -> Tensor:
        if image_lengths is None or get_forward_context().attn_metadata is None:  # profiling
            return torch.zeros_like(inputs_embeds)
        batch, _layer, _cache, slots = get_attention_context(self.layer_names[0])
        return run_decoder(
            self.decoder,
            self.distance_bias,
            [get_attention_context(name)[2] for name in self.layer_names],
            batch,
            embeddings=inputs_embeds,
            positions=positions,
            slots=slots,
            image_lengths=image_lengths,
        )
