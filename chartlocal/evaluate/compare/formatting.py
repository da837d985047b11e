"""Format a comparison as Markdown."""

from typing import Any

from chartlocal.evaluate.compare.comparison import DECODING_MODES
from chartlocal.evaluate.display import TableEntry, format_difference, format_table

SIZES = {"weights": "Weights", "peak_memory": "Peak RAM", "peak_gpu_memory": "Peak GPU"}


def format_comparison(report: dict[str, Any]) -> str:
    lines, baseline = report["contenders"], report["contenders"][0]
    has_truth = "rms_f1" in baseline["ensemble"]

    def make_row(label: str, scores: dict[str, Any]) -> list[TableEntry]:
        if not has_truth:
            return [label, scores["agreement"]]
        change = (
            None if label == baseline["label"] else format_difference(scores["rms_f1_difference"])
        )
        return [label, scores["agreement"], scores["rms_f1"], change, scores["rms_f1_paper"]]

    columns = [f"% of cells as {baseline['label']}"]
    columns += ["RMS F1", "Difference (95% interval)", "RMS F1, paper"] * has_truth
    single, ensemble = (
        [make_row(line["label"], line[mode]) for line in lines] for mode in DECODING_MODES
    )
    ensemble.insert(1, make_row(f"{baseline['label']}, another seed", report["other_seed"]))
    parts = [f"{report['charts']} charts\n", format_table(["Single pass", *columns], single)]
    if report["k"] > 1:
        parts.append(format_table([f"Ensemble of {report['k']}", *columns], ensemble))
    sizes = [name for name in SIZES if any(line[f"{name}_bytes"] for line in lines)]
    costs = [
        [line["label"], f"{line['engine']}, {line['device']}", line["seconds_per_chart"]]
        + [(size := line[f"{name}_bytes"]) and round(size / 1e6) for name in sizes]
        + [line["failed_charts"]]
        for line in lines
    ]
    header = ["Cost", "Engine", "Seconds a chart", *(f"{SIZES[name]}, MB" for name in sizes)]
    parts.append(format_table([*header, "Failed"], costs))
    most_different = [
        [chart["name"], line["label"], chart["agreement"]]
        for line in lines
        for chart in line.get("most_different", [])
    ]
    if most_different:
        parts.append(format_table(["Charts that differ most", "In", columns[0]], most_different))
    return "\n".join([*parts, *(f"{verdict}\n" for verdict in report["verdicts"])])
