"""DePlot: a Pix2Struct encoder-decoder. A chart's samples share the cross-attention cache."""

import functools
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from chartlocal.files import read_json
from chartlocal.models.deplot.network import END_TOKEN, START_TOKEN
from chartlocal.models.deplot.patches import extract_patches, render_input
from chartlocal.models.deplot.vllm_spec import load_vllm_spec
from chartlocal.models.deplot.weights import load_networks
from chartlocal.models.family import Family, KVCacheView, Prefix, VllmModelSpec
from chartlocal.models.footprint import ModelFootprint, count_parameters
from chartlocal.models.placement import FLOAT_TYPES, Placement, copy_to_device, count_weight_bytes
from chartlocal.settings import Settings

BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")


class DePlot(Family):
    stop_tokens = frozenset({END_TOKEN})
    prefers_vllm = False  # in vLLM it has neither CUDA graphs nor fused attention

    def __init__(self, directory: Path, settings: Settings) -> None:
        self.directory = directory
        self.max_patches, self.max_tokens = settings.max_patches, settings.max_tokens
        vocabulary = read_json(directory / "tokenizer.json")["model"]["vocab"]
        self.token_bytes = [_encode_piece(piece) for piece, _ in vocabulary]

    def get_unsupported_reason(self, engine: str, precision: str) -> str | None:
        if engine == "vllm" and precision not in FLOAT_TYPES:
            return "vLLM can't quantize DePlot's decoder"
        return None

    def get_preprocessing_config(self) -> dict[str, Any]:
        return {"max_patches": self.max_patches}

    def estimate_footprint(self) -> ModelFootprint:
        config = read_json(self.directory / "config.json")
        text = config["text_config"]
        return ModelFootprint(
            count_parameters(self.directory),
            kv_values_per_token=2 * text["num_layers"] * text["num_heads"] * text["d_kv"],
            prefix_token_count=self.max_patches + 1,
            max_new_tokens=self.max_tokens,
            vision_state_size=self.max_patches * config["vision_config"]["hidden_size"],
        )

    def preprocess(self, image: Image) -> Tensor:
        return render_input(image)

    def decode_tokens(self, tokens: Sequence[int]) -> str:
        encoded = b"".join([self.token_bytes[token] for token in tokens])
        return encoded.decode(errors="replace").lstrip(" ")

    def load_torch_model(self, placement: Placement) -> DePlotModel:
        return DePlotModel(self.directory, placement, self.max_patches)

    def load_vllm_spec(self, placement: Placement) -> VllmModelSpec:
        return load_vllm_spec(self.directory, placement, self.max_patches, self.max_tokens)


def _encode_piece(piece: str) -> bytes:
    # The published tokenizer decodes byte tokens as "<0x0A>", which garbles rare characters.
    if byte := BYTE_PIECE.fullmatch(piece):
        return bytes.fromhex(byte[1])
    return piece.replace("▁", " ").encode()


class DePlotModel:
    """Implements `TorchModel`."""

    supports_batched_prefill = True

    def __init__(self, directory: Path, placement: Placement, max_patches: int) -> None:
        encoder, decoder = load_networks(directory)
        self.encoder = placement.prepare_network(encoder, quantize=True)
        self.decoder = placement.prepare_network(decoder, quantize=True, pack=True)
        self.device, self.max_patches = placement.device, max_patches
        self.layer_count = decoder.layer_count
        self.weight_bytes = count_weight_bytes(encoder, decoder)
        self.supports_cuda_graphs = placement.supports_cuda_graphs
        self.position_bias: Tensor | None = decoder.compute_position_bias()

    def prefill(self, inputs: Sequence[Tensor]) -> list[Prefix]:
        grids = [
            extract_patches(copy_to_device(pixels, self.device), self.max_patches)
            for pixels in inputs
        ]
        return [self._create_prefix(states) for states in self.encoder(grids)]

    def _create_prefix(self, encoder_states: Tensor) -> Prefix:
        decoder = self.decoder
        cross_keys_values = [
            decoder.project_cross_keys_values(layer, encoder_states)
            .permute(1, 2, 0, 3)
            .contiguous()
            for layer in range(self.layer_count)
        ]
        empty = torch.empty_like(cross_keys_values[0][:, :, :0])
        return Prefix(
            [empty] * self.layer_count,
            last_token=START_TOKEN,
            position=0,
            max_new_tokens=sys.maxsize,
            cross_keys_values=cross_keys_values,
        )

    def decode(self, tokens: Tensor, positions: Tensor, cache: KVCacheView) -> Tensor:
        # T5 attention is unscaled, and positions enter only through `position_bias`.
        hidden_states: Tensor = self.decoder(
            self.decoder.embed(tokens),
            functools.partial(cache.attend_self, scale=1.0),
            functools.partial(cache.attend_cross, scale=1.0),
        )
        return hidden_states

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        logits: Tensor = self.decoder.lm_head(hidden_states)
        return logits
