"""The mapping from our networks' tensor names to a Pix2Struct checkpoint's."""

from pathlib import Path

import torch

from chartlocal.files import read_json
from chartlocal.models.checkpoint import Checkpoint
from chartlocal.models.deplot.network import Encoder, TextDecoder

ENCODER_NAMES = {
    "patch": ["embeddings.patch_projection"],
    "row": ["embeddings.row_embedder"],
    "column": ["embeddings.column_embedder"],
    "norm": ["layernorm"],
    "attention_norm": ["pre_attention_layer_norm"],
    "qkv": ["attention.query", "attention.key", "attention.value"],
    "attention_out": ["attention.output"],
    "mlp_norm": ["pre_mlp_layer_norm"],
    "mlp_in": ["mlp.wi_0", "mlp.wi_1"],
    "mlp_out": ["mlp.wo"],
}
SELF, CROSS = "self_attention.attention", "encoder_decoder_attention.attention"
DECODER_NAMES = {
    "embed": ["embed_tokens"],
    "buckets": [f"layer.0.{SELF}.relative_attention_bias"],
    "norm": ["final_layer_norm"],
    "lm_head": ["lm_head"],
    "attention_norm": ["self_attention.layer_norm"],
    "qkv": [f"{SELF}.query", f"{SELF}.key", f"{SELF}.value"],
    "attention_out": [f"{SELF}.output"],
    "cross_norm": ["encoder_decoder_attention.layer_norm"],
    "cross_query": [f"{CROSS}.query"],
    "cross_kv": [f"{CROSS}.key", f"{CROSS}.value"],
    "cross_out": [f"{CROSS}.output"],
    "mlp_norm": ["mlp.layer_norm"],
    "mlp_in": ["mlp.DenseReluDense.wi_0", "mlp.DenseReluDense.wi_1"],
    "mlp_out": ["mlp.DenseReluDense.wo"],
}


def load_networks(directory: Path) -> tuple[Encoder, TextDecoder]:
    config = read_json(directory / "config.json")
    with torch.device("meta"):
        encoder, decoder = Encoder(config["vision_config"]), TextDecoder(config["text_config"])
    checkpoint = Checkpoint(directory)
    checkpoint.load_into(
        encoder, lambda name: _get_source_names(name, ENCODER_NAMES, "encoder.", "encoder.layer")
    )
    checkpoint.load_into(
        decoder, lambda name: _get_source_names(name, DECODER_NAMES, "decoder.", "layer")
    )
    checkpoint.check_all_consumed()
    return encoder, decoder


def _get_source_names(
    name: str, modules: dict[str, list[str]], root: str, layers: str
) -> list[str]:
    *block, module, suffix = name.split(".")
    if block:
        root += f"{layers}.{block[1]}."
    return [f"{root}{source}.{suffix}" for source in modules[module]]
