"""Families that feed our vision encoder's embeddings to a stock transformers language model."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor, nn
from transformers import GPT2Tokenizer

from chartlocal.errors import ChartlocalError
from chartlocal.files import read_json
from chartlocal.models.attention import exclude_cudnn_attention
from chartlocal.models.causal import ATTENTION_IMPLEMENTATION, CausalModel, extract_keys_values
from chartlocal.models.family import Family, Prefix, ReliabilityCheck, VllmModelSpec
from chartlocal.models.placement import Placement, copy_to_device, count_weight_bytes
from chartlocal.settings import Settings

SYSTEM_PROMPT = (
    "A chat between a curious user and an artificial intelligence assistant. "
    "The assistant gives helpful, detailed, and polite answers to the user's questions."
)


@dataclass(frozen=True)
class Networks:
    vision: nn.Module
    """Maps pixels [3, height, width] to embeddings [tokens, the language model's width]."""
    language: Any
    reliability_head: nn.Module | None = None


class EmbeddedFamily(Family):
    """The prompt is `tokens_before_image`, the image's embeddings, then `tokens_after_image`."""

    tokens_before_image: list[int]
    tokens_after_image: list[int]

    def __init__(self, directory: Path, settings: Settings) -> None:
        self.directory = directory
        self.config = read_json(directory / "config.json")
        if not any((directory / name).is_file() for name in ("tokenizer.json", "vocab.json")):
            raise ChartlocalError(f"{directory} has no tokenizer.json or vocab.json")
        self.tokenizer = GPT2Tokenizer.from_pretrained(directory).backend_tokenizer

    @abstractmethod
    def preprocess(self, image: Image) -> Tensor:
        """Return uint8 pixels [height, width, 3] at the vision encoder's resolution."""

    @abstractmethod
    def normalize_pixels(self, pixels: Tensor) -> Tensor:
        """Convert uint8 `pixels` to the vision encoder's value range."""

    @abstractmethod
    def load_networks(self) -> Networks:
        """Load the networks on the CPU, in the checkpoint's precision."""

    def create_reliability_check(
        self, networks: Networks, prompt: Tensor
    ) -> ReliabilityCheck | None:
        return None

    def encode_text(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def decode_tokens(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip(" ")

    def get_preprocessing_config(self) -> dict[str, Any]:
        return {"prompt": [self.tokens_before_image, self.tokens_after_image]}

    def count_prompt_tokens(self, image_token_count: int) -> int:
        return len(self.tokens_before_image) + image_token_count + len(self.tokens_after_image)

    def load_torch_model(self, placement: Placement) -> CausalModel:
        networks = self.load_networks()
        embed_prompt = self.create_prompt_embedder(networks, placement)
        language = placement.prepare_network(networks.language, quantize=True, pack=True)
        language.config._attn_implementation = ATTENTION_IMPLEMENTATION

        def prefill(inputs: Sequence[Tensor]) -> list[Prefix]:
            # The vision encoder takes one image at a time. Token merging is a discrete choice,
            # which the rounding of a different batch size could change.
            prompts = [embed_prompt(pixels) for pixels in inputs]
            output = language.model(inputs_embeds=torch.stack(prompts)[:, :-1], use_cache=True)
            return [
                Prefix(
                    extract_keys_values(output, index),
                    last_token=self.tokens_after_image[-1],
                    position=len(prompt) - 1,
                    max_new_tokens=language.config.max_position_embeddings - len(prompt),
                    reliability_check=self.create_reliability_check(networks, prompt),
                )
                for index, prompt in enumerate(prompts)
            ]

        return CausalModel(
            language.model,
            language.lm_head,
            prefill,
            weight_bytes=count_weight_bytes(*filter(None, vars(networks).values())),
            supports_cuda_graphs=placement.supports_cuda_graphs,
            supports_batched_prefill=True,
        )

    def load_vllm_spec(self, placement: Placement) -> VllmModelSpec:
        networks = self.load_networks()
        embed_prompt = self.create_prompt_embedder(networks, placement)
        external_networks = [networks.vision]
        if networks.reliability_head:
            # vLLM returns no hidden states, so the head needs its own copy of the language model.
            language = placement.prepare_network(networks.language)
            external_networks += [networks.reliability_head, language]

        def build_prompt(image: Image) -> tuple[dict[str, Any], ReliabilityCheck | None]:
            with exclude_cudnn_attention():
                prompt = embed_prompt(self.preprocess(image))
            reliability_check = self.create_reliability_check(networks, prompt)
            return {"prompt_embeds": prompt.to("cpu", placement.dtype)}, reliability_check

        def export_checkpoint(directory: Path) -> None:
            self.load_networks().language.to(placement.dtype).save_pretrained(directory)

        return VllmModelSpec(
            build_prompt,
            max_model_length=networks.language.config.max_position_embeddings,
            export_checkpoint=export_checkpoint,
            external_weight_bytes=count_weight_bytes(*external_networks),
        )

    def create_prompt_embedder(
        self, networks: Networks, placement: Placement
    ) -> Callable[[Tensor], Tensor]:
        """Return a function from `preprocess` output to prompt embeddings [tokens, width].

        Prepares all networks but the language model. The vision encoder is never quantized.
        """
        table = networks.language.get_input_embeddings().weight.detach()
        device, dtype = placement.device, placement.compute_dtype
        before_image, after_image = (
            table[tokens].to(placement.dtype).to(device, dtype)
            for tokens in (self.tokens_before_image, self.tokens_after_image)
        )
        vision = placement.prepare_network(networks.vision)
        if networks.reliability_head:
            placement.prepare_network(networks.reliability_head)

        def embed_prompt(pixels: Tensor) -> Tensor:
            normalized = self.normalize_pixels(copy_to_device(pixels, device).permute(2, 0, 1))
            return torch.cat([before_image, vision(normalized.to(dtype)), after_image])

        return embed_prompt
