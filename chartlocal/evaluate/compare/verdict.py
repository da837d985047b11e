"""Summarize a comparison in sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from chartlocal.evaluate.display import format_difference

MIN_CHART_COUNT = 10
"""With fewer, a bootstrap interval is too narrow to trust."""
COSTS = {"seconds_per_chart": "time", "weights_bytes": "weights"}


def write_verdicts(report: dict[str, Any]) -> list[str]:
    baseline, *others = report["contenders"]
    return [" ".join(_write_sentences(line, baseline, report)) for line in others]


def _write_sentences(
    line: dict[str, Any], baseline: dict[str, Any], report: dict[str, Any]
) -> Iterator[str]:
    label, other, chart_count = line["label"], baseline["label"], report["charts"]
    accuracy = line["ensemble"].get("rms_f1_difference")
    change = f"RMS F1 {format_difference(accuracy)}"
    exceeds_noise = _get_sign(line["agreement_against_noise"]) < 0
    if chart_count < MIN_CHART_COUNT:
        yield f"The data can't tell {label} from {other}: use at least {MIN_CHART_COUNT} charts."
    elif accuracy and _get_sign(accuracy):
        direction = "more" if _get_sign(accuracy) > 0 else "less"
        yield f"{label} is {direction} accurate than {other}: {change}."
    elif accuracy:
        yield f"The data can't tell {label} from {other} in accuracy: {change}."
        if exceeds_noise:
            yield f"Its cells do differ from {other}'s by more than another seed's."
    elif exceeds_noise:
        yield f"{label} differs from {other} by more than two seeds do; --truth tells more."
    else:
        yield f"The data can't tell {label} from {other}: they differ no more than two seeds do."
    single = line["single"].get("rms_f1_difference")
    if chart_count >= MIN_CHART_COUNT and report["k"] > 1 and single and _get_sign(single) < 0:
        recovery = line["ensemble_against_first_single"]
        if _get_sign(recovery) < 0:
            outcome = "does not win that back"
        else:
            outcome = "wins that back" if recovery["low"] >= 0 else "may or may not win that back"
        yield (
            f"Its single pass loses {-single['mean']:.2f}, and ensembling {outcome}: "
            f"{format_difference(recovery)} against one pass of {other}."
        )
    costs = [
        f"{line[key] / baseline[key]:.2f} times the {name}"
        for key, name in COSTS.items()
        if line[key] and baseline[key]
    ]
    if costs:
        yield f"It takes {' and '.join(costs)}."


def _get_sign(difference: Mapping[str, float]) -> int:
    """Return the sign of `difference`, or 0 if its interval contains 0."""
    return (difference["low"] > 0) - (difference["high"] < 0)
