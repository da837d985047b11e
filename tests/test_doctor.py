"""`chartlocal doctor`. Its GPU checks are tested in test_vllm_startup.py."""

import shutil
import sys

from huggingface_hub import constants


def parse_result_rows(report):
    lines = [line for line in report.splitlines() if line.startswith("| ")][2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_working_installation_extracts_the_chart_without_network(guarded, published):
    directory = published("deplot")
    report = guarded(sys.executable, "-m", "chartlocal", "doctor").stdout
    assert "torch:" in report
    assert directory.name in report
    ((model, engine, _, outcome, _, detail),) = parse_result_rows(report)
    assert (model, engine, outcome, detail) == ("deplot", "torch", "ok", "5 of 5 values right")


def test_all_tries_each_engine_and_reports_a_wrong_table(cli, tiny, tmp_path, monkeypatch):
    shutil.copytree(tiny("deplot"), "store/lab/trees")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    result = cli("doctor", "--all", "--precision", "fp32", "--models-dir", "store", status=1)
    torch_row, vllm_row = parse_result_rows(result.stdout)
    assert torch_row[:4] == ["lab/trees", "torch", "fp32", "wrong"]
    assert vllm_row[3] == "refused"
    assert "vLLM is not installed" in vllm_row[5]
