"""OneChart: a SAM encoder and OPT, with an auxiliary head that checks the numbers in a reply."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from transformers import OPTConfig, OPTForCausalLM

from chartlocal.errors import ChartlocalError
from chartlocal.models.checkpoint import Checkpoint, skip_weight_allocation
from chartlocal.models.embedded import SYSTEM_PROMPT, EmbeddedFamily, Networks
from chartlocal.models.family import ReliabilityCheck
from chartlocal.models.footprint import ModelFootprint, count_parameters
from chartlocal.models.onechart.reliability import is_reliable
from chartlocal.models.onechart.vision import IMAGE_SIZE, TOWER, load_vision_encoder
from chartlocal.settings import Settings

QUESTION = "Convert the key information of the chart to a python dict:"
END_TOKEN = 2
"""Also the BOS token."""
EMBEDDINGS = "model.decoder.embed_tokens.weight"
NUMBER_HEAD_SIZE = 256
IMAGE_TOKEN_COUNT = 256
OPT_CONFIG_KEYS = {
    *("hidden_size", "word_embed_proj_dim", "ffn_dim", "num_hidden_layers", "num_attention_heads"),
    *("activation_function", "do_layer_norm_before", "_remove_final_layer_norm", "enable_bias"),
}


class OneChart(EmbeddedFamily):
    stop_tokens = frozenset({END_TOKEN})

    def __init__(self, directory: Path, settings: Settings) -> None:
        super().__init__(directory, settings)
        start = self._get_added_token("im_start_token", "<img>")
        end = self._get_added_token("im_end_token", "</img>")
        self.number_token = self._get_added_token("number_token", "<Number>")
        # The authors' template has a space after "USER:", which their tokenizer dropped.
        self.tokens_before_image = [END_TOKEN, *self.encode_text(f"{SYSTEM_PROMPT} USER:"), start]
        self.tokens_after_image = [end, *self.encode_text(f"{QUESTION}\n ASSISTANT:")]

    def _get_added_token(self, config_key: str, text: str) -> int:
        token = self.config.get(config_key) or self.tokenizer.token_to_id(text)
        if token is None:
            raise ChartlocalError(
                f"{self.directory} is not a OneChart checkpoint: it has no {text} token"
            )
        return int(token)

    def decode_tokens(self, tokens: Sequence[int]) -> str:
        return super().decode_tokens([token for token in tokens if token != self.number_token])

    def get_preprocessing_config(self) -> dict[str, Any]:
        return super().get_preprocessing_config() | {"antialias": True}

    def estimate_footprint(self) -> ModelFootprint:
        checkpoint = Checkpoint(self.directory)
        config = self._create_opt_config(checkpoint)
        prompt_length = self.count_prompt_tokens(IMAGE_TOKEN_COUNT)
        return ModelFootprint(
            count_parameters(self.directory),
            kv_values_per_token=2 * config.num_hidden_layers * config.hidden_size,
            prefix_token_count=prompt_length,
            max_new_tokens=config.max_position_embeddings - prompt_length,
            vision_state_size=math.prod(checkpoint.get_shape(f"{TOWER}pos_embed")),
        )

    def preprocess(self, image: Image.Image) -> Tensor:
        # Upscaling equals OpenCV's bilinear filter, which the model was trained with. Downscaling
        # is antialiased, as in the hub's processor; OpenCV's would drop thin strokes.
        resized = image.resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BILINEAR)
        return torch.from_numpy(np.array(resized))

    def normalize_pixels(self, pixels: Tensor) -> Tensor:
        return pixels / 255

    def _create_opt_config(self, checkpoint: Checkpoint) -> OPTConfig:
        position_count, _ = checkpoint.get_shape("model.decoder.embed_positions.weight")
        return OPTConfig(
            **{key: self.config[key] for key in OPT_CONFIG_KEYS & self.config.keys()},
            vocab_size=checkpoint.get_shape(EMBEDDINGS)[0],
            max_position_embeddings=position_count - 2,  # the table's first two rows are unused
            tie_word_embeddings=False,
        )

    def load_networks(self) -> Networks:
        checkpoint = Checkpoint(self.directory)
        config = self._create_opt_config(checkpoint)
        # A tied head may be stored or not, and is the embedding table either way.
        if self.config.get("tie_word_embeddings", True):
            checkpoint.tensors["lm_head.weight"] = checkpoint.tensors[EMBEDDINGS].clone()
        width, half = config.hidden_size, config.hidden_size // 2
        with skip_weight_allocation():
            language = OPTForCausalLM(config)
            head = nn.Sequential(
                *(nn.Linear(width, half), nn.ReLU(), nn.Linear(half, half), nn.ReLU()),
                nn.Linear(half, NUMBER_HEAD_SIZE),
            )
        checkpoint.load_into(language, lambda name: [name])
        checkpoint.load_into(head, lambda name: [f"num_decoder.{name}"])
        vision = load_vision_encoder(checkpoint, width)
        checkpoint.check_all_consumed()
        return Networks(vision, language, head)

    def create_reliability_check(self, networks: Networks, prompt: Tensor) -> ReliabilityCheck:
        predict = functools.cache(functools.partial(self.predict_numbers, networks, prompt))

        def check_reliability(tokens: Sequence[int]) -> bool | None:
            if self.number_token not in tokens:
                return None
            leading_tokens = tuple(tokens[: tokens.index(self.number_token) + 1])
            return is_reliable(self.decode_tokens(tokens), predict(leading_tokens))

        return check_reliability

    def predict_numbers(
        self, networks: Networks, prompt: Tensor, leading_tokens: Sequence[int]
    ) -> list[float]:
        """Return the number head's outputs after `leading_tokens`, which end with `<Number>`."""
        assert networks.reliability_head is not None
        embed = networks.language.get_input_embeddings()
        inputs = torch.cat([prompt, embed(torch.tensor(leading_tokens, device=prompt.device))])
        output = networks.language.model(inputs_embeds=inputs[None], use_cache=False)
        return list(networks.reliability_head(output.last_hidden_state[0, -1]).tolist())
