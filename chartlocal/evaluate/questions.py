"""Question answering over extracted tables, in ChartQA's format."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from chartlocal.errors import ChartlocalError
from chartlocal.evaluate.bootstrap import compute_intervals
from chartlocal.evaluate.metrics.cells import is_within_tolerance
from chartlocal.evaluate.metrics.rms import parse_percentage
from chartlocal.evaluate.names import match_names
from chartlocal.evaluate.predictions import Source, read_prediction
from chartlocal.evaluate.text_table import TextTable
from chartlocal.files import read_records

PROMPT = (
    "Read the table and answer the question with a single number, word or phrase.\n\n"
    "{table}\n\nQuestion: {question}\nAnswer:"
)
EXAMPLES = {
    PROMPT.format(table="Fruit | Price\nPear | 3\nLime | 5", question=question): reply
    for question, reply in [("Which costs more?", "Lime"), ("What is the price of a pear?", "3")]
}
QA_METRICS = ("exact", "relaxed")

Answer = Callable[[str, Mapping[str, str]], str | None]


@dataclass(frozen=True)
class Question:
    imgname: str
    query: str
    label: str


def read_questions(path: Path) -> list[Question]:
    items = read_records(path)
    keys = [*Question.__annotations__]
    if not items or not all(key in item for item in items for key in keys):
        raise ChartlocalError(f"{path} is not a list of questions, each with {', '.join(keys)}")
    return [Question(*(str(item[key]) for key in keys)) for item in items]


def answer_questions(
    questions: Sequence[Question],
    predictions: Mapping[str, Source],
    answer: Answer,
) -> dict[str, Any]:
    """An unanswered question, such as one about a chart without a table, counts as incorrect."""
    matches = match_names({question.imgname for question in questions}, predictions)

    @functools.cache
    def load_table(image: str) -> str | None:
        try:
            prediction = read_prediction(predictions[matches[image]]) if image in matches else None
        except ChartlocalError:
            return None
        return _linearize_table(prediction.text_table) if prediction else None

    lines: list[dict[str, Any]] = []
    for question in tqdm(questions, unit="question", disable=None):
        table = load_table(question.imgname)
        prompt = PROMPT.format(table=table, question=question.query)
        reply = answer(prompt, EXAMPLES) if table else None
        outcomes = score_answer(reply, question.label) if reply else (False, False)
        lines.append(
            vars(question) | {"answer": reply} | dict(zip(QA_METRICS, outcomes, strict=True))
        )
    scores = [[100.0 * line[name] for name in QA_METRICS] for line in lines]
    return {
        "questions": len(lines),
        "unanswered": sum(line["answer"] is None for line in lines),
        **{name: 100 * fmean(line[name] for line in lines) for name in QA_METRICS},
        "intervals": dict(zip(QA_METRICS, compute_intervals(scores), strict=True)),
        "answers": lines,
    }


def score_answer(reply: str, label: str) -> tuple[bool, bool]:
    """Return the exact match and the relaxed match, which allows a 5% error in a number."""
    reply, label = (text.strip().removesuffix(".").casefold() for text in (reply, label))
    number, expected = parse_percentage(reply), parse_percentage(label)
    if reply == label or number is None or expected is None:
        return reply == label, reply == label
    return number == expected, is_within_tolerance(number, expected)


def _linearize_table(text_table: TextTable) -> str:
    title = [f"Title: {part}" for part in text_table.captions.get("title", []) if part != "None"]
    return "\n".join([*title, *map(" | ".join, text_table.lines)])
