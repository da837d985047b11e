"""DePlot with its real weights. Measuring is off, so every value comes from the model."""

import pytest
import torch
from transformers import Pix2StructImageProcessorPil

import chartlocal
from chartlocal.engines.torch_engine.engine import TorchEngine
from chartlocal.inputs.images import read_image
from chartlocal.models.deplot.patches import add_prompt_header, extract_patches, render_input
from chartlocal.models.registry import open_family
from chartlocal.settings import Settings

from references import generate_deplot_reference, get_row_values, read_expected_values
from tiny.fakes import RecordingJob, create_params
from tiny.trained_checkpoints import CPU


def test_examples_are_read_exactly(cli, checkout):
    # The tests below cover the other two examples.
    paths = [checkout / "examples" / f"{name}.png" for name in ("commute", "visitors")]
    cli("extract", *paths, "--k", 20, "--no-measure")
    run = chartlocal.read_run("chartlocal-out")
    assert len(run) == 2
    for name, result in run.items():
        expected = read_expected_values(checkout / "examples" / f"{name}.csv")
        assert get_row_values(result.table) == expected
        assert (result.status, len(result.samples)) == ("ok", 20)


def test_patches_equal_those_of_transformers(checkout):
    image = read_image(checkout / "examples" / "visitors.png")
    actual = extract_patches(render_input(image), 2048).flatten(0, 1)
    processor = Pix2StructImageProcessorPil(max_patches=2048)
    inputs = processor(add_prompt_header(image), return_tensors="pt")
    expected = inputs["flattened_patches"][0, inputs["attention_mask"][0].bool(), 2:]
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


def test_batched_greedy_fp32_equals_transformers_token_for_token(checkout, published):
    paths = [checkout / "examples" / f"{name}.png" for name in ("enrolment", "rainfall")]
    family = open_family(published("deplot"), Settings.from_options(max_patches=2048))
    family.decode_tokens = lambda tokens: " ".join(map(str, tokens))
    jobs = [RecordingJob(read_image(path), create_params([0], 0.0)) for path in paths]
    list(TorchEngine(family, CPU, 512).run(jobs))
    for path, job in zip(paths, jobs, strict=True):
        expected = generate_deplot_reference(published("deplot"), path, 2048)
        assert 40 < len(expected) < 500
        assert job.samples[0].text == family.decode_tokens(expected)


def test_samples_depend_on_the_seed_and_not_on_neighbors(checkout, published):
    family = open_family(published("deplot"), Settings.from_options(max_patches=256))
    engine = TorchEngine(family, CPU, 48)
    neighbor, batched, alone = (
        RecordingJob(read_image(checkout / "examples" / f"{name}.png"), create_params(range(5)))
        for name in ("commute", "visitors", "visitors")
    )
    list(engine.run([neighbor, batched]))
    list(engine.run([alone]))
    assert alone.samples == batched.samples
    assert len(set(alone.samples)) > 2


@pytest.mark.parametrize("precision", ["fp16", "int8", "nf4"])
def test_reduced_precision_reads_a_chart_exactly(cli, checkout, precision):
    chart = checkout / "examples" / "rainfall.png"
    options = "--k", 1, "--no-measure", "--max-patches", 2048, "--precision", precision
    cli("extract", chart, *options)
    table = chartlocal.read_run("chartlocal-out")["rainfall"].table
    assert get_row_values(table) == read_expected_values(chart.with_suffix(".csv"))
