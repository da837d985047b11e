"""TinyChart and OneChart against their authors' code, on random weights in fp32.

The numbers came from X-PLUG/mPLUG-DocOwl on transformers 4.37.2 and LingyvKong/OneChart on 4.32.1,
given the checkpoints and the image that are made here from `layouts.SEED`.
"""

import shutil

import cv2
import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from PIL import Image

from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.kv_cache import KVCache
from chartlocal.engines.torch_engine.model_runner import ModelRunner
from chartlocal.engines.torch_engine.token_tree import TokenTree
from chartlocal.models.registry import open_family
from chartlocal.settings import Settings

from tiny import layouts
from tiny.fakes import create_params
from tiny.trained_checkpoints import CPU

NOISE = np.random.RandomState(layouts.SEED).randint(0, 256, (37, 53, 3), dtype=np.uint8)
IMAGE = Image.fromarray(NOISE).resize((1219, 851), Image.Resampling.NEAREST)

TINYCHART = {
    "before": "32 8537 1022 257 11040 2836 290 281 11666 4430 8796 13 383 8796 3607 7613 11 6496 "
    "11 290 23507 7429 284 262 2836 338 2683 13 1294 1137 25 220",
    "after": "198 8645 378 10238 1366 3084 286 262 8262 13 24994 8808 8643 25",
    "greedy": "27864 34865 39973 1218 49740 36530 1439 49644",
    "pixels": [-0.00392, -0.19216, 0.46667, 0.86667, -0.30196, -0.00392],
    "vision": [-3.55088, -0.71611, -1.16724, 0.15759, 0.34983, -0.09081],
    "logits": [1.09878, -1.2017, 0.16007, -0.35393, 0.28458, 1.139],
}
ONECHART = {
    "before": "2 250 7359 227 10 10691 3018 8 41 7350 2316 3167 4 20 3167 2029 7163 6 4271 6 8 "
    "24908 5274 7 5 3018 18 1142 4 382 2076 35 50266",
    "after": "50267 9157 9942 5 762 335 9 5 5966 7 10 39825 28700 35 50118 20860 11595 11088 35",
    "greedy": "6712 6712 6712 6712 6712 6712 2552 2552",
    "pixels": [0.03529, 0.56471, 0.82745, 0.22745, 0.00784, 0.56863],
    "vision": [-0.12625, 0.87696, 0.39072, 1.21267, 0.00024, -0.44054],
    "logits": [-1.59413, -0.81699, -0.13024, -0.4345, -1.24826, -0.04398],
    "numbers": [-0.64725, -0.45731, 0.44924, -0.08383, 0.40637, 0.68973],
}


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def open_with_vocabulary(directory, hub_id):
    """Phi-2 extends GPT-2's vocabulary, and OPT shares RoBERTa's."""
    for name in ("vocab.json", "merges.txt"):
        shutil.copy(hf_hub_download(hub_id, name), directory / name)
    return open_family(directory, Settings.from_options())


def assert_sampled_values(tensor, expected):
    """Compare six evenly spaced elements."""
    actual = tensor.flatten()[torch.linspace(0, tensor.numel() - 1, 6).long()]
    assert actual.tolist() == pytest.approx(expected, abs=1e-4)


def decode_greedily(family, pixels, token_count):
    """Return the tokens, and the last step's logits."""
    model = family.load_torch_model(CPU)
    runner = ModelRunner(model, CPU.device, 1, use_triton=False, use_cuda_graphs=False)
    (prefix,) = runner.prefill([pixels])
    tree = TokenTree(family, prefix, KVCache(prefix.keys_values, ()), create_params([0]), 99)
    for _ in range(token_count):
        tree.cache.reserve_slots(1)
        tree.add_to_batch(batch := StepBatch())
        logits = runner.compute_logits(batch)
        tree.advance([int(logits.argmax())])
    return tree.branches[0].sequence.tokens, logits


def assert_parity(family, networks, image, expected):
    pixels = family.preprocess(image)
    prompt = family.create_prompt_embedder(networks, CPU)(pixels)
    before, after = family.tokens_before_image, family.tokens_after_image
    greedy, logits = decode_greedily(family, pixels, 8)
    for name, tokens in (("before", before), ("after", after), ("greedy", greedy)):
        assert " ".join(map(str, tokens)) == expected[name]
    assert_sampled_values(family.normalize_pixels(pixels.permute(2, 0, 1)), expected["pixels"])
    assert_sampled_values(prompt[len(before) : -len(after)], expected["vision"])
    assert_sampled_values(logits, expected["logits"])
    return prompt


def test_tinychart_with_an_odd_number_of_tokens(tmp_path):
    layouts.write_tinychart(tmp_path / "m", 51200, 50256, width=80, tome_r=5, num_hidden_layers=5)
    family = open_with_vocabulary(tmp_path / "m", "openai-community/gpt2")
    assert_parity(family, family.load_networks(), IMAGE, TINYCHART)


def test_tinychart_at_its_published_resolution_has_778_positions(tmp_path):
    # No numbers here: over 26 layers, rounding alone reorders tokens, in the authors' code too.
    vision = {"image_size": 768, "tome_r": 84, "num_hidden_layers": 27}
    layouts.write_tinychart(tmp_path / "m", 51200, 50256, **vision)
    family = open_with_vocabulary(tmp_path / "m", "openai-community/gpt2")
    embed_prompt = family.create_prompt_embedder(family.load_networks(), CPU)
    assert len(embed_prompt(family.preprocess(IMAGE))) == 778
    assert family.estimate_footprint().prefix_token_count == 778


def test_onechart_with_its_number_head(tmp_path):
    layouts.write_onechart(tmp_path, 50269, width=768, sam=(32, 2, (False, True, False), 256))
    family = open_with_vocabulary(tmp_path, "FacebookAI/roberta-base")
    networks = family.load_networks()
    # The authors' demo downscales without antialiasing, so it gets that image at full size.
    image = Image.fromarray(cv2.resize(np.asarray(IMAGE), (1024, 1024)))
    prompt = assert_parity(family, networks, image, ONECHART)
    CPU.prepare_network(networks.language)
    assert len(prompt) == 308
    numbers = family.predict_numbers(networks, prompt, [family.number_token])
    assert_sampled_values(torch.tensor(numbers[:100]), ONECHART["numbers"])
