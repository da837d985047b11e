"""A job and two models with known outputs, for testing the torch engine alone."""

import torch

from chartlocal.engines.interface import SamplingParams
from chartlocal.engines.torch_engine.engine import TorchEngine
from chartlocal.models.family import Prefix
from chartlocal.models.placement import Placement


class RecordingJob:
    """Requests each of `rounds` in turn, and records the results."""

    def __init__(self, image, *rounds):
        self.image, self.rounds = image, list(rounds)
        self.samples, self.error = [], None

    def get_image(self):
        return self.image

    def get_next_params(self):
        return self.rounds[0] if self.rounds and not self.error else []

    def add(self, samples):
        assert len(samples) == len(self.rounds.pop(0))
        self.samples += samples

    def fail(self, message):
        self.error = message


def create_params(seeds, temperature=1.0):
    return [SamplingParams(temperature, seed) for seed in seeds]


class FakeDecoder:
    """Both a `Family` and a `TorchModel`. Subclasses return logits from `decode`."""

    stop_tokens = frozenset()
    reply_prefix = ""
    layer_count, weight_bytes, position_bias = 1, 0, None
    supports_cuda_graphs, supports_batched_prefill = False, True

    def preprocess(self, image):
        return image

    def load_torch_model(self, placement):
        return self

    def prefill(self, inputs):
        return [Prefix([torch.zeros(2, 1, 0, 1)], 0, 0, max_new_tokens=10**6) for _ in inputs]

    def compute_logits(self, hidden_states):
        return hidden_states

    def create_engine(self, max_tokens, **options):
        return TorchEngine(self, Placement(torch.device("cpu"), "fp32"), max_tokens, **options)


class ScriptedDecoder(FakeDecoder):
    """Its first token selects one of `texts`, which it then emits byte by byte."""

    stop_tokens = frozenset({0})

    def __init__(self, *texts):
        self.texts = [text.encode() + b"\0" for text in texts]
        self.row_counts = []

    def decode_tokens(self, tokens):
        return bytes(tokens[1:]).decode()

    def decode(self, tokens, positions, cache):
        self.row_counts.append(len(tokens))
        # With equal scores, attention averages the values, of which only the first token's is set.
        values = (tokens * (positions == 1)).float()[:, None, None]
        means = cache.attend_self(0, 0 * values, 0 * values, values, 1.0)[:, 0]
        first_tokens = (means * (positions + 1)).round().int().tolist()
        logits = torch.full((len(tokens), 256), -torch.inf)
        for row, position in enumerate(positions.tolist()):
            if position:
                text = self.texts[first_tokens[row] - 1]
                logits[row, text[min(position, len(text)) - 1]] = 0
            else:
                logits[row, 1 : 1 + len(self.texts)] = 0
        return logits


class MarkovDecoder(FakeDecoder):
    """Emits lines of three digits, each of which depends on the previous token."""

    TRANSITIONS = torch.tensor([[0.8, 0.15, 0.05], [0.1, 0.2, 0.7], [0.6, 0.3, 0.1]])

    def decode_tokens(self, tokens):
        return "".join("012\n"[token] for token in tokens)

    def decode(self, tokens, positions, cache):
        probabilities = torch.zeros(len(tokens), 4)
        probabilities[:, :3] = self.TRANSITIONS[tokens % 3]
        probabilities[positions % 4 == 3] = torch.tensor([0.0, 0, 0, 1])
        return probabilities.log()
