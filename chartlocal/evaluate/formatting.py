"""Format an evaluation report as Markdown."""

from collections.abc import Iterator
from typing import Any

from chartlocal.evaluate.display import format_interval, format_table
from chartlocal.evaluate.questions import QA_METRICS
from chartlocal.evaluate.uncertainty import HIGH_CONFIDENCE_THRESHOLD

METRIC_TITLES = {
    "rms_f1": "RMS F1",
    "rms_precision": "RMS precision",
    "rms_recall": "RMS recall",
    "rms_f1_paper": "RMS F1, paper",
    "rnss": "RNSS",
    "rnss_paper": "RNSS, paper",
    "rd": "RD (lower is better)",
    "scrm_strict": "SCRM AP, strict",
    "scrm_slight": "SCRM AP, slight",
    "scrm_high": "SCRM AP, high",
    "re_title": "Title",
    "re_source": "Source",
    "re_x_axis": "X axis name",
    "re_y_axis": "Y axis name",
}
BRIEF_METRICS = ("rms_f1", "rms_f1_paper", "rnss_paper")
POINT_METRIC_TITLES = {
    "point_f1": "Point F1",
    "usable": "% usable",
    "ok": "% ok",
    "wrong_when_ok": "% of ok under 70",
    "names": "Names",
    "extras": "Extras",
}


def format_evaluation(report: dict[str, Any]) -> str:
    parts = [*_format_table_metrics(report)] if "rms_f1" in report else []
    if "point_f1" in report:
        parts += _format_point_metrics(report)
    if answers := report.get("qa"):
        rows = [
            (name, answers[name], format_interval(answers["intervals"][name]))
            for name in QA_METRICS
        ]
        head = f"{answers['questions']} questions, {answers['unanswered']} unanswered"
        parts.append(format_table([head, "Accuracy", "95% interval"], rows))
    return "\n".join(parts)


def _format_point_metrics(report: dict[str, Any]) -> Iterator[str]:
    yield format_table(
        ["Kind", "Charts", "Point F1 interval", *POINT_METRIC_TITLES.values()],
        (
            [kind, summary["charts"], format_interval(summary["intervals"]["point_f1"])]
            + [summary[name] for name in POINT_METRIC_TITLES]
            for kind, summary in (report["by"]["kind"] | {"all": report}).items()
        ),
    )
    if report["worst"]:
        keys = ("name", "kind", "status", "confidence", "point_f1")
        rows = ([chart[key] for key in keys] for chart in report["worst"])
        yield format_table(["Worst charts", "Kind", "Status", "Confidence", "Point F1"], rows)


def _format_table_metrics(report: dict[str, Any]) -> Iterator[str]:
    bounds = report["intervals"]
    rows = [
        (text, report[name], format_interval(bounds[name]))
        for name, text in METRIC_TITLES.items()
        if name in bounds
    ]
    yield format_table([f"{report['charts']} charts", "Score", "95% interval"], rows)
    yield format_table(
        ["Breakdown", *report["breakdown"]],
        [
            (METRIC_TITLES[f"rms_f1{variant}"], *report[f"breakdown{variant}"].values())
            for variant in ("", "_paper")
        ],
    )
    brief_titles = [METRIC_TITLES[name] for name in BRIEF_METRICS]
    for kind, groups in report["by"].items():
        yield format_table(
            [kind.replace("_", " ").capitalize(), "Charts", "RMS F1 interval", *brief_titles],
            (
                (
                    group,
                    entry["charts"],
                    format_interval(entry["intervals"]["rms_f1"]),
                    *(entry[name] for name in BRIEF_METRICS),
                )
                for group, entry in groups.items()
            ),
        )
    if any(entry["charts"] for entry in report["uncertainty"]["spearman"].values()):
        yield from _format_uncertainty(report["uncertainty"])
    if report["worst"]:
        worst = (
            (entry["name"], *(entry[name] for name in BRIEF_METRICS)) for entry in report["worst"]
        )
        yield format_table(["Worst charts", *brief_titles], worst)


def _format_uncertainty(statistics: dict[str, Any]) -> Iterator[str]:
    yield format_table(
        ["Against RMS F1, paper", "Spearman", "p", "Charts"],
        (
            (
                name,
                entry["rho"],
                None if entry["p"] is None else f"{entry['p']:.1g}",
                entry["charts"],
            )
            for name, entry in statistics["spearman"].items()
        ),
    )
    rows = [(f"AUROC of {name}", entry) for name, entry in statistics["cell_auroc"].items()]
    high_confidence_title = (
        f"% right of the {statistics['sure_cells']} "
        f"with confidence over {HIGH_CONFIDENCE_THRESHOLD}"
    )
    yield format_table(
        [f"{statistics['cells']} cells", ""],
        [*rows, (high_confidence_title, statistics["sure_cells_right"])],
    )
