"""DePlot's decoder over a paged KV cache, without vLLM."""

import pytest
import torch

from chartlocal.engines.vllm_engine.deplot_attention import run_decoder
from chartlocal.engines.vllm_engine.paged_cache import BatchMetadata
from chartlocal.models.deplot.weights import load_networks

from tiny.trained_checkpoints import write_random_deplot

BLOCK_SIZE, BLOCK_COUNT = 16, 4
IMAGE_LENGTH, TOKEN_COUNT = 20, 23


@pytest.fixture
def run_request(tmp_path):
    """Runs one request in blocks 1 and 2, and returns its hidden states and the caches."""
    torch.manual_seed(0)
    write_random_deplot(tmp_path / "model")
    decoder = load_networks(tmp_path / "model")[1].requires_grad_(False)
    embeddings = torch.randn(TOKEN_COUNT, decoder.embed.embedding_dim)

    def run_forward(slots):
        shape = (
            decoder.layer_count,
            BLOCK_COUNT,
            decoder.head_count,
            BLOCK_SIZE,
            2 * decoder.head_size,
        )
        caches = torch.zeros(shape)
        hidden_states = run_decoder(
            decoder,
            decoder.compute_position_bias(),
            [*caches],
            BatchMetadata([0, TOKEN_COUNT], [TOKEN_COUNT], torch.tensor([[1, 2]])),
            embeddings=embeddings,
            positions=torch.arange(TOKEN_COUNT),
            slots=slots,
            image_lengths=[IMAGE_LENGTH],
        )
        return hidden_states, caches

    return run_forward


def test_request_writes_exactly_its_slots(run_request):
    slots = BLOCK_SIZE + torch.arange(TOKEN_COUNT)
    hidden_states, caches = run_request(slots)
    is_written = caches.ne(0).any(dim=(0, 2, 4)).flatten()
    assert is_written.nonzero()[:, 0].tolist() == slots.tolist()
    assert hidden_states.ne(0).any(dim=1).tolist() == [False] * IMAGE_LENGTH + [True] * 3


def test_dummy_run_with_padding_slots_writes_nothing(run_request):
    _, caches = run_request(torch.full([TOKEN_COUNT], -1))
    assert not caches.any()
