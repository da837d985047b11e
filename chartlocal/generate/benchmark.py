"""Render planned charts into a directory."""

import contextlib
import io
import logging
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from random import Random

from PIL import Image
from tqdm import tqdm

from chartlocal.errors import UsageError
from chartlocal.files import format_json, write_text
from chartlocal.generate import matplotlib_renderer
from chartlocal.generate.browser import find_browser, open_browser
from chartlocal.generate.capabilities import BROWSER_LIBRARIES, LIBRARIES
from chartlocal.generate.plan import ChartPlan
from chartlocal.generate.style import sample_style

log = logging.getLogger(__name__)

OUTPUT_NAMES = ("png", "tables", "metadata.json")


def select_libraries(requested: Sequence[str]) -> list[str]:
    """Return `requested`, all of which must be available; if it is empty, all available ones."""
    reasons = {
        name: reason for name in requested or LIBRARIES if (reason := _get_unavailable_reason(name))
    }
    for name, reason in reasons.items():
        if requested:
            raise UsageError(f"{name} can't draw here: {reason}")
        log.info("skipping %s: %s", name, reason)
    return [name for name in requested or LIBRARIES if name not in reasons]


def _get_unavailable_reason(library: str) -> str | None:
    if not all(map(find_spec, [library, *["playwright"] * (library in BROWSER_LIBRARIES)])):
        return "it needs the `generate` extra"
    if library in BROWSER_LIBRARIES and not find_browser():
        return "it needs Chromium or Chrome, on the PATH or in $CHARTLOCAL_BROWSER"
    return None


def write_benchmark(plans: Sequence[ChartPlan], output_directory: Path, seed: int) -> None:
    if existing := [name for name in OUTPUT_NAMES if (output_directory / name).exists()]:
        raise UsageError(f"{output_directory} already has {existing[0]}; choose another --out")
    metadata: dict[str, object] = {}
    with contextlib.ExitStack() as stack:
        needs_browser = any(plan.library in BROWSER_LIBRARIES for plan in plans)
        browser = stack.enter_context(open_browser()) if needs_browser else None
        (output_directory / "png").mkdir(parents=True)
        stack.callback(
            lambda: write_text(output_directory / "metadata.json", format_json(metadata))
        )
        for number, plan in enumerate(tqdm(plans, unit="chart", disable=None), start=1):
            rng = Random(f"{seed} {number}")
            renderer = (
                browser if browser and plan.library in BROWSER_LIBRARIES else matplotlib_renderer
            )
            image_bytes = renderer.render_chart(plan, sample_style(plan, rng), rng)
            name = _save_image(
                image_bytes, plan.features, output_directory / "png" / str(number), rng
            )
            write_text(output_directory / "tables" / f"{number}.csv", plan.format_table())
            metadata[name] = plan.get_metadata()


def _save_image(image_bytes: bytes, features: set[str], stem: Path, rng: Random) -> str:
    image = Image.open(io.BytesIO(image_bytes)).convert("L" if "greyscale" in features else "RGB")
    if "low_resolution" in features:
        image.thumbnail((rng.randint(480, 620),) * 2, Image.Resampling.LANCZOS)
    path = stem.with_suffix(".jpg" if "jpeg" in features else ".png")
    image.save(path, quality=rng.randint(45, 85))
    return path.name
