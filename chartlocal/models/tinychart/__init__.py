"""TinyChart: a SigLIP encoder with token merging, and Phi-2."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from transformers import PhiConfig, PhiForCausalLM

from chartlocal.files import read_json
from chartlocal.models.checkpoint import Checkpoint, skip_weight_allocation
from chartlocal.models.embedded import SYSTEM_PROMPT, EmbeddedFamily, Networks
from chartlocal.models.footprint import ModelFootprint, count_parameters
from chartlocal.models.store import HUB_ID, ModelStore
from chartlocal.models.tinychart.vision import VisionConfig, VisionTower, create_projector
from chartlocal.settings import Settings

QUESTION = "Generate underlying data table of the chart."
PADDING_COLOR = (127, 127, 127)
EMBEDDED_TOWER = "model.vision_tower.vision_tower.vision_model."
TOWER_NAMES = {
    "patch_embedding": ["embeddings.patch_embedding"],
    "position_embedding": ["embeddings.position_embedding"],
    "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "out_proj": ["self_attn.out_proj"],
    "fc1": ["mlp.fc1"],
    "fc2": ["mlp.fc2"],
}
PHI_CONFIG_KEYS = {
    *("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "hidden_act"),
    *("num_attention_heads", "num_key_value_heads", "max_position_embeddings", "layer_norm_eps"),
    *("rope_theta", "rope_scaling", "rope_parameters", "partial_rotary_factor", "qk_layernorm"),
    *("bos_token_id", "eos_token_id"),
}


class TinyChart(EmbeddedFamily):
    prefers_fp16 = True

    def __init__(self, directory: Path, settings: Settings) -> None:
        super().__init__(directory, settings)
        self.tokens_before_image = self.encode_text(f"{SYSTEM_PROMPT} USER: ")
        self.tokens_after_image = self.encode_text(f"\n{QUESTION} ASSISTANT:")
        self.stop_tokens = frozenset({self.tokenizer.token_to_id("<|endoftext|>")})
        self.siglip_directory = _find_siglip_directory(
            directory, self.config.get("mm_vision_tower", ""), settings
        )
        self.extra_directories = (self.siglip_directory,) if self.siglip_directory else ()
        config = (
            read_json(self.siglip_directory / "config.json")
            if self.siglip_directory
            else self.config
        )
        values = config.get("vision_config") or (config if self.siglip_directory else {})
        field_names = {field.name for field in fields(VisionConfig)}
        self.vision_config = VisionConfig(
            **{name: values[name] for name in field_names & values.keys()}
        )

    def estimate_footprint(self) -> ModelFootprint:
        config, vision = self._create_phi_config(), self.vision_config
        prompt_length = self.count_prompt_tokens(vision.output_token_count)
        return ModelFootprint(
            count_parameters(self.directory),
            kv_values_per_token=2 * config.num_hidden_layers * config.hidden_size,
            prefix_token_count=prompt_length,
            max_new_tokens=config.max_position_embeddings - prompt_length,
            vision_state_size=vision.patch_count * vision.hidden_size,
        )

    def preprocess(self, image: Image.Image) -> Tensor:
        side, size = max(image.size), self.vision_config.image_size
        square = Image.new("RGB", (side, side), PADDING_COLOR)
        square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
        return torch.from_numpy(np.array(square.resize((size, size), Image.Resampling.BICUBIC)))

    def normalize_pixels(self, pixels: Tensor) -> Tensor:
        return pixels / 127.5 - 1

    def load_networks(self) -> Networks:
        checkpoint = Checkpoint(self.directory)
        language = self._load_phi(checkpoint)
        with skip_weight_allocation():
            tower = VisionTower(self.vision_config)
            projector = create_projector(
                self.vision_config.hidden_size, language.config.hidden_size
            )
        checkpoint.load_into(projector, lambda name: [f"model.mm_projector.{name}"])
        if self.siglip_directory:
            checkpoint.discard_tensors(EMBEDDED_TOWER)  # as the authors' code does
            _load_tower(tower, separate := Checkpoint(self.siglip_directory), "vision_model.")
            separate.check_all_consumed()
        else:
            _load_tower(tower, checkpoint, EMBEDDED_TOWER)
        checkpoint.check_all_consumed()
        return Networks(nn.Sequential(tower, projector), language)

    def _create_phi_config(self) -> PhiConfig:
        return PhiConfig(**{key: self.config[key] for key in PHI_CONFIG_KEYS & self.config.keys()})

    def _load_phi(self, checkpoint: Checkpoint) -> PhiForCausalLM:
        config = self._create_phi_config()
        # The rows past the tokenizer's last token were never trained, and must not be sampled.
        stored_shape = (config.vocab_size, config.hidden_size)
        config.vocab_size = min(config.vocab_size, self.tokenizer.get_vocab_size())
        for name in ("model.embed_tokens.weight", "lm_head.weight"):
            checkpoint.tensors[name] = checkpoint.pop_tensor(name, stored_shape)[
                : config.vocab_size
            ]
        # Phi's head has a bias, and TinyChart's has none.
        checkpoint.add_tensor("lm_head.bias", torch.zeros(config.vocab_size))
        with skip_weight_allocation():
            phi = PhiForCausalLM(config)
        checkpoint.load_into(phi, lambda name: [name])
        return phi


def _find_siglip_directory(
    directory: Path, configured_name: str, settings: Settings
) -> Path | None:
    """Find the vision tower: at `configured_name`, next to the model, or in the store."""
    sibling = directory.absolute().with_name(f"{directory.absolute().name}-siglip")
    for candidate in [directory / configured_name, sibling] if configured_name else [sibling]:
        if (candidate / "config.json").is_file():
            return candidate
    return (
        ModelStore(settings.models_dir).find(configured_name)
        if HUB_ID.fullmatch(configured_name)
        else None
    )


def _load_tower(tower: VisionTower, checkpoint: Checkpoint, root: str) -> None:
    def get_source_names(name: str) -> list[str]:
        *layer, module, suffix = name.split(".")
        path = f"{root}encoder.layers.{layer[1]}." if layer else root
        return [f"{path}{source}.{suffix}" for source in TOWER_NAMES.get(module, [module])]

    checkpoint.load_into(tower, get_source_names)
    for suffix in ("weight", "bias"):  # stored, but never run
        checkpoint.pop_tensor(
            f"{root}post_layernorm.{suffix}", (tower.patch_embedding.out_channels,)
        )
