"""DePlot for vLLM: a decoder-only model whose prompt embeddings are the encoder's states."""

from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from safetensors.torch import save_file

from chartlocal.files import format_json, read_json, write_text
from chartlocal.models.attention import exclude_cudnn_attention
from chartlocal.models.deplot.network import START_TOKEN
from chartlocal.models.deplot.patches import extract_patches, render_input
from chartlocal.models.deplot.weights import load_networks
from chartlocal.models.family import VllmModelSpec
from chartlocal.models.placement import Placement, count_weight_bytes

ARCHITECTURE = "ChartlocalDePlot"


def load_vllm_spec(
    directory: Path, placement: Placement, max_patches: int, max_tokens: int
) -> VllmModelSpec:
    encoder, decoder = load_networks(directory)
    placement.prepare_network(encoder)
    start_embedding = decoder.embed.weight.detach()[[START_TOKEN]].to(placement.dtype)

    def build_prompt(image: Image) -> tuple[dict[str, Any], None]:
        patches = extract_patches(render_input(image).to(placement.device), max_patches)
        with exclude_cudnn_attention():
            states = encoder([patches])[0].to("cpu", placement.dtype)
        return {"prompt_embeds": torch.cat([states, start_embedding])}, None

    return VllmModelSpec(
        build_prompt,
        max_model_length=max_patches + 1 + max_tokens,
        # Its attention loops over a varying number of images, so it can't be captured in a graph.
        engine_options={"enforce_eager": True},
        export_checkpoint=lambda target: _export_decoder(directory, target, placement.dtype),
        external_weight_bytes=count_weight_bytes(encoder),
    )


def _export_decoder(directory: Path, target: Path, dtype: torch.dtype) -> None:
    text = read_json(directory / "config.json")["text_config"]
    config = {
        # Any decoder-only type works. vLLM disables prefix caching for encoder-decoders.
        "model_type": "opt",
        "architectures": [ARCHITECTURE],
        "hidden_size": text["hidden_size"],
        "word_embed_proj_dim": text["hidden_size"],
        "num_hidden_layers": text["num_layers"],
        "num_attention_heads": text["num_heads"],
        "vocab_size": text["vocab_size"],
        "max_position_embeddings": 1 << 20,
        "deplot": text,
    }
    write_text(target / "config.json", format_json(config))
    save_file(load_networks(directory)[1].to(dtype).state_dict(), target / "model.safetensors")
