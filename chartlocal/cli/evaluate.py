import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chartlocal.cli.options import as_json, device, models_dir, offline, truth
from chartlocal.cli.output import print_message, print_report
from chartlocal.errors import UsageError

if TYPE_CHECKING:
    from chartlocal.evaluate.questions import Answer

UNMATCHED_MESSAGES = {
    "without_prediction": "charts have no prediction and score 0",
    "without_truth": "predictions have no true table",
}


@click.command("eval")
@click.argument("predictions", type=click.Path(exists=True, path_type=Path))
@truth()
@click.option(
    "--worst", default=5, show_default=True, type=click.IntRange(0), help="How many charts to list."
)
@click.option(
    "--questions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Questions in ChartQA's format, to be answered from the tables.",
)
@click.option("--qa-model", help="The text model that answers them: a hub id or a directory.")
@device
@models_dir
@offline
@as_json
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page too.")
def evaluate(
    predictions: Path,
    truth: Path | None,
    worst: int,
    questions: Path | None,
    qa_model: str | None,
    as_json: bool,
    html: Path | None,
    **model_options: Any,
) -> None:
    """Score tables against the truth.

    PREDICTIONS is a run directory, a directory of CSV files, or OneChart's JSON list of answers.
    Tables as truth give RMS F1 and related metrics; JSON files of points give point F1.
    """
    from chartlocal.evaluate.formatting import format_evaluation
    from chartlocal.evaluate.ground_truth import read_truths
    from chartlocal.evaluate.point_summary import evaluate_points, find_point_truths
    from chartlocal.evaluate.predictions import find_predictions
    from chartlocal.evaluate.questions import answer_questions, read_questions
    from chartlocal.evaluate.summary import evaluate_tables
    from chartlocal.report.figures import write_figures

    if bool(questions) != bool(qa_model):
        raise UsageError("--questions and --qa-model go together")
    if not (truth or questions):
        raise UsageError("give --truth, or --questions and --qa-model")
    sources = find_predictions(predictions)
    report = {}
    if truth and (point_truths := find_point_truths(truth)):
        report = evaluate_points(sources, point_truths, worst)
    elif truth:
        report = evaluate_tables(sources, read_truths(truth), worst)
    if questions and qa_model:
        question_list = read_questions(questions)
        report["qa"] = answer_questions(
            question_list, sources, _load_answerer(qa_model, **model_options)
        )
    print_report(report, as_json, format_evaluation)
    if html:
        write_figures(html, format_evaluation(report))
    for key, text in UNMATCHED_MESSAGES.items():
        if names := report.get(key):
            print_message(f"{len(names)} {text}, such as {names[0]}")
    for error_message in report.get("unreadable", []):
        print_message(error_message)
    sys.exit(1 if report.get("unreadable") else 0)


def _load_answerer(model: str, device: str, models_dir: str | None, offline: bool) -> Answer:
    from chartlocal.engines.choose import choose_device
    from chartlocal.models.answerer import Answerer
    from chartlocal.models.placement import Placement, get_default_precision
    from chartlocal.models.store import ModelStore

    selected_device = choose_device(device)
    directory = ModelStore(models_dir, offline).resolve(model)
    return Answerer(
        directory, Placement(selected_device, get_default_precision(selected_device))
    ).answer
