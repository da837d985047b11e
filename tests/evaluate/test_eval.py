import json
from pathlib import Path

import pytest

from chartlocal import Cell, Extraction, Table
from chartlocal.datamodel.chart import ChartData
from chartlocal.evaluate import score
from chartlocal.evaluate.questions import score_answer
from chartlocal.pipeline.output import open_output
from chartlocal.runs.schema import OriginRecord

from tiny.charts import VALUES, format_expected_csv

CLEAN = "Year,Côte d'Ivoire,Peru\n2019,1200.5,3.25\n2020,1350,4\n"


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())


@pytest.fixture
def evaluate(cli):
    def run(predictions="predicted", truth="truth", *more, **options):
        return json.loads(
            cli("eval", predictions, "--truth", truth, "--json", *more, **options).stdout
        )

    return run


def test_missing_predictions_score_zero(extract, cli, evaluate, charts):
    (charts / "broken.png").write_bytes(b"")
    extract(charts, "--k", 3, status=1)
    write_files({f"truth/{name}.csv": format_expected_csv(name) for name in VALUES})
    write_files({"truth/broken.csv": CLEAN, "truth/absent.csv": CLEAN})
    report = evaluate("out")
    assert (report["charts"], report["rms_f1"], report["rms_f1_paper"]) == (4, 50, 50)
    assert (report["rd"], report["breakdown"]["missing"]) == (50, 50)
    assert report["without_prediction"] == ["absent", "broken"]
    assert [line["name"] for line in report["worst"][:2]] == ["absent", "broken"]
    assert evaluate("out/tables")["per_chart"] == report["per_chart"]
    output = cli("eval", "out", "--truth", "truth")
    assert "50.00" in output.stdout
    assert "2 charts have no prediction" in output.stderr


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Exports,,\n,,\n" + CLEAN + ",,\nSource: customs,,\n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("ô", "o\u0302"),
    ],
)
@pytest.mark.parametrize("side", ["predicted", "truth"])
def test_spreadsheet_csv_variants_score_as_clean_files(evaluate, saved, side):
    write_files({"predicted/a.csv": CLEAN, "truth/a.csv": CLEAN} | {f"{side}/a.csv": saved})
    report = evaluate()
    assert (report["rms_f1"], report["rms_f1_paper"], report["scrm_strict"]) == (100, 100, 100)


@pytest.mark.parametrize("predicted", ["k,v\na,1200\nb,50\n", 'k,v\na,"1,200"\nb,50%\n'])
def test_a_formatted_truth_is_read_as_printed(evaluate, predicted):
    write_files({"predicted/a.csv": predicted, "truth/a.csv": 'k,v\na,"$1,200"\nb,50%\n'})
    assert evaluate()["rms_f1"] == 100


def test_wb_layout_by_type_and_library(evaluate):
    kinds = {
        f"{n}.png": {"chart_type": "line" if n < 3 else "area", "library": "x"} for n in range(4)
    }
    write_files({"truth/metadata.json": kinds, "truth/notes.csv": "no table"})
    write_files({f"truth/tables/{n}.csv": CLEAN for n in range(4)})
    write_files({f"predicted/png/{n}.csv": CLEAN for n in (1, 2, 3, 9)})
    report = evaluate()
    by_type = {name: (x["charts"], x["rms_f1"]) for name, x in report["by"]["chart_type"].items()}
    assert by_type == {"area": (1, 100), "line": (3, pytest.approx(200 / 3))}
    assert report["by"]["library"]["x"]["rms_f1"] == 75
    assert report["intervals"]["rms_f1"] == [25, 100]
    assert report["without_truth"] == ["png/9"]
    assert evaluate("predicted", "truth/tables")["by"] == report["by"]


def test_names_with_dots_and_equal_names_in_two_directories(evaluate):
    other = "k,v\na,1\n"
    write_files(
        {
            "truth/x/tables/1.csv": CLEAN,
            "truth/y/tables/1.csv": other,
            "truth/y/tables/v1.2.csv": other,
        }
    )
    write_files(
        {
            "predicted/all/x/png/1.csv": CLEAN,
            "predicted/all/y/png/1.png.csv": other,
            "predicted/v1.2.csv": other,
        }
    )
    assert evaluate()["rms_f1"] == 100
    write_files({"one/1.csv": other})
    assert evaluate("one")["without_truth"] == ["1"]


def test_benchmark_files_score_our_tables(evaluate):
    write_files({"predicted/图 1.csv": "月份,销量\n一月,5\n二月,7\n"})
    write_files(
        {"se.json": [{"images": "图 1.png", "gts": {"values": {"一月": "5", "二月": "7%"}}}]}
    )
    turns = [{"value": "?"}, {"value": "月份 | 销量\n一月 | 5\n二月 | 7"}]
    items = [{"id": f"{task}_1", "image": "test/png/图 1.png", "conversations": turns[:size]}
             for task, size in (("chartqa2table", 2), ("chartqa", 1))]  # fmt: skip
    write_files({"tiny.json": items})
    for truth in ("se.json", "tiny.json"):
        report = evaluate("predicted", truth)
        assert (report["charts"], report["rms_f1"], report["scrm_strict"]) == (1, 100, 100)


def test_uncertainty_against_error(evaluate):
    with open_output(Path("predicted"), {}, False) as run:
        for wrong in range(4):
            cells = [Cell(10.0 + 5 * (r < wrong), None, (), 0.1 * (r < wrong), 1 - (r < wrong) / 2)
                     for r in range(4)]  # fmt: skip
            table = Table(("aaa", "bbb", "ccc", "ddd"), ("v",), tuple((x.value,) for x in cells))
            result = Extraction(
                ChartData.from_table(table, tuple((cell,) for cell in cells)), name=str(wrong)
            )
            run.write_chart(result, OriginRecord(result.name, 1, ""), {})
            write_files({f"truth/{wrong}.csv": "k,aaa,bbb,ccc,ddd\nv,10,10,10,10\n"})
    statistics = evaluate()["uncertainty"]
    assert statistics["spearman"]["u_mean"]["rho"] == pytest.approx(-1)
    assert statistics["spearman"]["u_max"]["rho"] == pytest.approx(-0.7746, abs=1e-4)
    assert statistics["cell_auroc"] == {"confidence": 1, "relative_mad": 1}
    assert (statistics["cells"], statistics["sure_cells"], statistics["sure_cells_right"]) == (
        16,
        10,
        100,
    )


def test_process_pool_gives_the_same_report(evaluate, monkeypatch):
    write_files({f"truth/{n}.csv": CLEAN for n in range(6)})
    write_files({f"predicted/{n}.csv": CLEAN.replace("1350", f"13{n}0") for n in range(5)})
    alone = evaluate()
    monkeypatch.setattr(score, "CHARTS_PER_PROCESS", 2)
    assert evaluate() == alone


def test_an_unreadable_prediction_scores_0_and_is_named(cli):
    write_files({"predicted/a.csv": CLEAN.encode("cp1252"), "truth/a.csv": CLEAN})
    result = cli("eval", "predicted", "--truth", "truth", "--json", status=1)
    assert json.loads(result.stdout)["rms_f1_paper"] == 0
    assert "a.csv is not UTF-8" in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "k;v\na;1,234\n", "decimals or thousands"),
        ("t.csv", "just words", "t.csv is not a table"),
        ("t.json", "[{", "can't read t.json"),
        ("t.json", [{"images": "a.png"}], "item 1 is not of the form"),
    ],
)
def test_invalid_truth_is_rejected_with_its_cause(cli, name, content, cause):
    write_files({"predicted/a.csv": CLEAN, name: content})
    assert cause in cli("eval", "predicted", "--truth", name, status=1).stderr


@pytest.mark.parametrize(
    ("reply", "label", "outcomes"),
    [
        ("Peru.", "peru", (True, True)),
        ("4.0", "4", (True, True)),
        ("104", "100", (False, True)),
        ("106", "100", (False, False)),
        ("50%", "0.5", (True, True)),
        ("0.01", "0", (False, False)),
        ("Chile", "Peru", (False, False)),
    ],
)
def test_answer_scoring(reply, label, outcomes):
    assert score_answer(reply, label) == outcomes


@pytest.mark.parametrize("model", ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_real_model_answers_from_the_table(cli, published, model):
    query = "What is the age of Anna?"
    write_files(
        {"predicted/a.csv": "Name,Age\nAnna,47\n", "predicted/b.csv": "Name,Age\nAnna,82\n"}
    )
    labels = {"a.png": "47", "b.png": "80", "absent.png": "47"}
    write_files({"q.json": [{"imgname": n, "query": query, "label": x} for n, x in labels.items()]})
    qa_options = ("--questions", "q.json", "--qa-model", published(model), "--offline")
    report = json.loads(cli("eval", "predicted", *qa_options, "--json").stdout)["qa"]
    assert [line["answer"] for line in report["answers"]] == ["47", "82", None]
    statistics = [report[name] for name in ("exact", "relaxed", "unanswered")]
    assert statistics == pytest.approx([100 / 3, 200 / 3, 1])


def test_a_series_may_have_no_name(evaluate):
    write_files(
        {"predicted/a.csv": "Films,\nFox,4\nSony,1\n", "truth/a.csv": "Films,\nSony,1\nFox,4\n"}
    )
    assert evaluate()["rms_f1"] == 100


def test_a_truth_with_trailing_separators_and_float_years_scores_as_a_clean_one(cli):
    tables = {"predicted": "Year,A\n2019,5\n2020,7\n", "true": "Year,A,\n2019.0,5,\n2020.0,7,\n"}
    for directory, text in tables.items():
        Path(directory).mkdir()
        Path(directory, "a.csv").write_text(text)
    assert json.loads(cli("eval", "predicted", "--truth", "true", "--json").stdout)["rms_f1"] == 100
