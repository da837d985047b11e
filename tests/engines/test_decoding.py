"""The token tree, the sampler and speculative decoding, against plain computations."""

import random

import pytest
import torch
from scipy.stats import chisquare
from transformers import Pix2StructImageProcessorPil

from chartlocal.datamodel.sample import Sample
from chartlocal.engines.torch_engine import speculation
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.kv_cache import KVCache
from chartlocal.engines.torch_engine.model_runner import ModelRunner
from chartlocal.engines.torch_engine.sampler import GREEDY_VARIATE, sample_tokens
from chartlocal.engines.torch_engine.token_tree import TokenTree
from chartlocal.models.deplot.patches import add_prompt_header
from chartlocal.models.placement import Placement
from chartlocal.models.registry import open_family
from chartlocal.parse import parse_reply
from chartlocal.settings import Settings

from tiny.charts import VALUES, draw_chart
from tiny.fakes import MarkovDecoder, RecordingJob, ScriptedDecoder, create_params
from tiny.trained_checkpoints import write_random_deplot

RUNNER_OPTIONS = [
    ("cpu", False, False),
    pytest.param("cuda", False, False, marks=pytest.mark.gpu),
    pytest.param("cuda", True, False, marks=pytest.mark.gpu),
    pytest.param("cuda", True, True, marks=pytest.mark.gpu),
]


def choose_tokens(tree, rng, stop_probability):
    """Mostly accept the drafts, and sometimes fork or stop. Only the first sample never stops."""
    tokens = []
    for branch in tree.branches:
        for common_token in [*branch.input_tokens[1:], rng.randrange(2, 258)]:
            for index in branch.sample_indices:
                token = rng.randrange(2, 258) if rng.random() < 0.01 else common_token
                tokens.append(1 if index and rng.random() < stop_probability else token)
    return tokens


@pytest.mark.parametrize(("device_name", "use_triton", "use_cuda_graphs"), RUNNER_OPTIONS)
@torch.inference_mode()
def test_token_tree_logits_match_reference_after_fork_and_prune(
    tmp_path, caplog, device_name, use_triton, use_cuda_graphs
):
    torch.manual_seed(0)
    reference, rng, device = (
        write_random_deplot(tmp_path),
        random.Random(0),
        torch.device(device_name),
    )
    family = open_family(tmp_path, Settings.from_options(max_patches=50))
    model = family.load_torch_model(Placement(device, "fp32"))
    runner = ModelRunner(model, device, 4, use_triton=use_triton, use_cuda_graphs=use_cuda_graphs)
    images = [draw_chart(name) for name in VALUES]
    trees = [
        TokenTree(
            family,
            prefix,
            KVCache(prefix.keys_values, prefix.cross_keys_values),
            create_params(range(8)),
            max_tokens=1000,
        )
        for prefix in runner.prefill([family.preprocess(image) for image in images])
    ]
    for step in range(150):
        batch = StepBatch()
        for tree in trees:
            if step:
                tree.advance(choose_tokens(tree, rng, stop_probability=0.001))
            for branch in tree.branches:
                branch.input_tokens[1:] = rng.choices(range(2, 258), k=rng.randrange(4))
            tree.cache.reserve_slots(sum(len(branch.input_tokens) for branch in tree.branches))
            tree.add_to_batch(batch)
        logits = runner.compute_logits(batch)

    expected = []
    for tree, image in zip(trees, images, strict=True):
        assert 1 < len(tree.branches) < 8
        processor = Pix2StructImageProcessorPil(max_patches=50)
        inputs = processor(add_prompt_header(image), return_tensors="pt")
        for branch in tree.branches:
            tokens = torch.tensor([[0, *branch.sequence.tokens, *branch.input_tokens[1:]]])
            output = reference(**inputs, decoder_input_ids=tokens)
            expected.append(output.logits[0, -len(branch.input_tokens) :])
    torch.testing.assert_close(logits.cpu(), torch.cat(expected), atol=2e-5, rtol=1e-3)
    assert "decoding is slower" not in caplog.text


def test_sampled_tokens_follow_the_tempered_distribution(device):
    torch.manual_seed(0)
    logits, rng, count = torch.randn(2, 700), random.Random(0), 60_000
    variates = [rng.random() for _ in range(count)]
    tokens = sample_tokens(logits.to(device), [0.1, 1.5], [1] * count, variates)
    expected = (logits[1].double() / 1.5).softmax(0) * count
    assert chisquare(tokens.cpu().bincount(minlength=700), expected).pvalue > 0.01


@pytest.mark.parametrize("temperature", [0.0, 5.0])
def test_greedy_variate_selects_the_maximum(device, temperature):
    logits = torch.tensor([[0, 1, 0.5], [2, 0, 1]], dtype=torch.bfloat16, device=device)
    tokens = sample_tokens(logits, [temperature] * 2, [1, 0], [GREEDY_VARIATE] * 2)
    assert tokens.tolist() == [0, 1]


def test_long_table_is_complete_while_a_repeating_sibling_is_stopped(monkeypatch):
    monkeypatch.setattr(speculation, "MAX_DRAFT_LENGTH", 0)
    rows = [f"{year} | 0 | 1234567.5 | 7654321.5" for year in range(1960, 2025)]
    table = "\n".join(["Year | A | B | C", *rows])
    model = ScriptedDecoder(table, "k | v\na | 1\n" + "b | 2\n" * 2000, "k | v\na | 1")
    (job,) = model.create_engine(4096).run([RecordingJob(None, create_params(range(20)))])
    (repeating,) = set(job.samples) - {Sample(table), Sample("k | v\na | 1")}
    assert repeating.finish == "loop"
    assert len(repeating.text) < 300
    assert parse_reply(repeating).rows == ("a", "b")
    # Equal samples shared one row, and each row left the batch when it finished.
    assert list(dict.fromkeys(model.row_counts[1:])) == [3, 2, 1]


def sample_markov_texts():
    """Return 120 samples, and the number of steps that they took one chart at a time."""
    engine, texts = MarkovDecoder().create_engine(60), []
    for seed in range(0, 120, 3):
        (job,) = engine.run([RecordingJob(None, create_params(range(seed, seed + 3)))])
        texts += [sample.text for sample in job.samples]
    return texts, engine.counters["steps"]


def test_speculation_saves_steps_and_changes_neither_samples_nor_distribution(monkeypatch):
    texts, step_count = sample_markov_texts()
    monkeypatch.setattr(speculation, "MAX_DRAFT_LENGTH", 0)
    plain_texts, plain_step_count = sample_markov_texts()
    assert texts == plain_texts
    assert step_count < 0.7 * plain_step_count
    lines = torch.tensor([int(line, 3) for text in texts for line in text.split()])
    transitions = torch.nn.functional.normalize(MarkovDecoder.TRANSITIONS.double(), p=1)
    expected = torch.einsum("a,ab,bc->abc", transitions[0], transitions, transitions).flatten()
    assert chisquare(lines.bincount(minlength=27), expected * len(lines)).pvalue > 0.01
