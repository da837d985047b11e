"""A local text model that answers questions."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from chartlocal.errors import UsageError
from chartlocal.models.placement import Placement

MAX_ANSWER_TOKENS = 32


class Answerer:
    """A chat model, a plain language model, or an encoder-decoder such as Flan-T5."""

    def __init__(self, directory: Path, placement: Placement) -> None:
        load_options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        try:
            config = AutoConfig.from_pretrained(directory, **load_options)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(directory, **load_options)
            is_seq2seq = config.is_encoder_decoder
            model_class = AutoModelForSeq2SeqLM if is_seq2seq else AutoModelForCausalLM
            self.model: Any = model_class.from_pretrained(
                directory, dtype=placement.dtype, use_kernels=False, **load_options
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UsageError(f"{directory} is no text model that can run: {cause}") from error
        self.model.to(placement.device)
        self.context_length = getattr(config, "max_position_embeddings", None)

    @torch.inference_mode()
    def answer(self, prompt: str, examples: Mapping[str, str]) -> str | None:
        """Return the greedy reply's first line, or None if `prompt` exceeds the context length.

        A chat model gets `examples` as few-shot turns, without which it answers in sentences.
        """
        is_chat = bool(self.tokenizer.chat_template)
        if is_chat:
            texts = [*itertools.chain(*examples.items()), prompt]
            roles = itertools.cycle(["user", "assistant"])
            prompt = self.tokenizer.apply_chat_template(
                [{"role": next(roles), "content": text} for text in texts],
                add_generation_prompt=True,
                enable_thinking=False,
                tokenize=False,
            )
        ids = self.tokenizer.encode(prompt, add_special_tokens=not is_chat, verbose=False)
        if self.context_length and len(ids) + MAX_ANSWER_TOKENS > self.context_length:
            return None
        tokens = torch.tensor([ids], device=self.model.device)
        (reply,) = self.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=MAX_ANSWER_TOKENS,
            do_sample=False,
            pad_token_id=self.tokenizer.pad_token_id or self.tokenizer.eos_token_id,
        )
        new_tokens = reply if self.model.config.is_encoder_decoder else reply[len(ids) :]
        text = str(self.tokenizer.decode(new_tokens, skip_special_tokens=True))
        return text.strip().partition("\n")[0]
