"""The three chart models at their published sizes, with random weights.

Their samples diverge at the first token and accept no drafts, which is chartlocal's worst case.
"""

import json
from pathlib import Path

import torch
import transformers
from torch import nn
from transformers.models.phi.modeling_phi import PhiRotaryEmbedding

from chartlocal.models.embedded import EmbeddedFamily, Networks
from chartlocal.models.footprint import ModelFootprint, ParameterCounts
from chartlocal.models.onechart import IMAGE_TOKEN_COUNT, OneChart
from chartlocal.models.onechart.vision import VisionEncoder
from chartlocal.models.tinychart import TinyChart
from chartlocal.models.tinychart.vision import VisionConfig, VisionTower, create_projector


def fill_with_noise(network: nn.Module, device: torch.device) -> nn.Module:
    """Repeat one block of noise, because generating billions of random numbers takes minutes."""
    torch.manual_seed(0)
    noise = (0.02 * torch.randn(1_000_003)).to(device, torch.bfloat16)
    network.bfloat16().to_empty(device=device).requires_grad_(False).eval()
    for name, parameter in network.named_parameters():
        for part in parameter.view(-1).split(len(noise)):
            part.copy_(noise[: len(part)])
        if parameter.ndim == 1 and name.endswith("weight"):  # a normalization layer's scale
            parameter.fill_(1)
    return network


def write_random_deplot(directory: Path) -> None:
    config = transformers.Pix2StructConfig(tie_word_embeddings=False)
    with torch.device("meta"):
        model = transformers.Pix2StructForConditionalGeneration(config)
    fill_with_noise(model, torch.device("cpu")).save_pretrained(directory)
    # Every eighth token ends a line, so that the repetition check sees lines of realistic length.
    pieces = [
        [f"▁{token}" if token % 8 else f"{token}\n", 0]
        for token in range(config.text_config.vocab_size)
    ]
    (directory / "tokenizer.json").write_text(json.dumps({"model": {"vocab": pieces}}))


class RandomFamily(EmbeddedFamily):
    """Replaces a family's tokenizer and checkpoint. Its replies end only at the token limit."""

    stop_tokens = frozenset()
    vision_config = VisionConfig()
    image_token_count: int
    vision_state_size: int

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.tokens_before_image, self.tokens_after_image = [*range(33)], [*range(14)]
        self.pieces = [f" {token}" if token % 8 else f"{token}\n" for token in range(51200)]

    def create_networks(self) -> tuple[nn.Module, nn.Module]:
        raise NotImplementedError

    def decode_tokens(self, tokens):
        return "".join([self.pieces[token] for token in tokens])

    def create_reliability_check(self, networks, prompt):
        return None

    def estimate_footprint(self) -> ModelFootprint:
        with torch.device("meta"):
            vision, language = self.create_networks()
        vision_count = sum(parameter.numel() for parameter in vision.parameters())
        return ModelFootprint(
            ParameterCounts(vision_count, 0, language.num_parameters()),
            kv_values_per_token=2 * language.config.num_hidden_layers * language.config.hidden_size,
            prefix_token_count=self.count_prompt_tokens(self.image_token_count),
            max_new_tokens=1024,
            vision_state_size=self.vision_state_size,
        )

    def load_networks(self) -> Networks:
        with torch.device("meta"):
            networks = self.create_networks()
        vision, language = (fill_with_noise(network, self.device) for network in networks)
        if hasattr(language.model, "rotary_emb"):  # its buffers were not initialized
            language.model.rotary_emb = PhiRotaryEmbedding(language.config)
        return Networks(vision, language)


class RandomTinyChart(RandomFamily, TinyChart):
    image_token_count = VisionConfig().output_token_count
    vision_state_size = VisionConfig().patch_count * VisionConfig.hidden_size

    def create_networks(self):
        config = transformers.PhiConfig(
            hidden_size=2560,
            intermediate_size=10240,
            num_hidden_layers=32,
            partial_rotary_factor=0.4,
        )
        projector = create_projector(VisionConfig.hidden_size, config.hidden_size)
        vision = nn.Sequential(VisionTower(VisionConfig()), projector)
        return vision, transformers.PhiForCausalLM(config)


class RandomOneChart(RandomFamily, OneChart):
    image_token_count = IMAGE_TOKEN_COUNT
    vision_state_size = 64 * 64 * 768

    def create_networks(self):
        config = transformers.OPTConfig(max_position_embeddings=4096, tie_word_embeddings=False)
        vision = VisionEncoder(transformers.GotOcr2VisionConfig(), config.hidden_size)
        return vision, transformers.OPTForCausalLM(config)


RANDOM_FAMILIES = {"tinychart": RandomTinyChart, "onechart": RandomOneChart}
