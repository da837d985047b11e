"""Plot a comparison."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from chartlocal.evaluate.compare.comparison import DECODING_MODES
from chartlocal.evaluate.plots import open_plot_grid

LABEL_WIDTH = 24


def plot_comparison(report: dict[str, Any], path: Path) -> None:
    lines = report["contenders"]
    # A model may be named by a long path, which would leave the plots no room.
    labels = [textwrap.fill(line["label"], LABEL_WIDTH) for line in lines]
    positions = np.arange(len(lines))
    has_truth = "rms_f1" in lines[0]["ensemble"]
    with open_plot_grid(path, 3 + has_truth, column_count=2 if has_truth else 3) as axes:
        *accuracy, agreement, seconds, memory = axes
        for shift, mode in zip((-0.12, 0.12), DECODING_MODES, strict=True):
            agreement.plot(
                [line[mode]["agreement"] for line in lines], positions + shift, "o", label=mode
            )
            for panel in accuracy:
                low, mean, high = np.array(
                    [
                        [line[mode]["rms_f1_difference"][key] for line in lines]
                        for key in ("low", "mean", "high")
                    ]
                )
                (dots,) = panel.plot(mean, positions + shift, "o", label=mode)
                panel.hlines(positions + shift, low, high, color=dots.get_color())
                panel.axvline(0, color="grey", linewidth=1)
                panel.set_title(f"RMS F1 against {labels[0]}, with 95% intervals")
        noise = report["other_seed"]["agreement"]
        agreement.axvline(noise, color="grey", linestyle="--", label="another seed")
        agreement.set_title(f"% of cells as {labels[0]}")
        seconds.barh(positions, [line["seconds_per_chart"] for line in lines], 0.5)
        seconds.set_title("Seconds a chart")
        peak = "peak_gpu_memory" if lines[0]["peak_gpu_memory_bytes"] else "peak_memory"
        for shift, name in ((-0.18, "weights"), (0.18, peak)):
            sizes = [(line[f"{name}_bytes"] or 0) / 1e6 for line in lines]
            memory.barh(positions + shift, sizes, 0.36, label=name.replace("_", " "))
        memory.set_title("Megabytes")
        for panel in axes:
            panel.set_yticks(positions, labels)
            panel.set_ylim(len(lines) - 0.5, -0.5)
            if panel is not seconds:
                panel.legend()
