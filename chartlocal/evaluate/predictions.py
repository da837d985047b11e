"""Load predictions: a run directory, CSV files, or OneChart's list of answers."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from chartlocal.consensus.sample_ensemble import SampleEnsemble
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.point import Cell
from chartlocal.datamodel.sample import Sample
from chartlocal.errors import ChartlocalError
from chartlocal.evaluate.ground_truth import read_text_table
from chartlocal.evaluate.names import find_table_files
from chartlocal.evaluate.text_table import TextTable, convert_dict, convert_table
from chartlocal.files import read_records, read_text
from chartlocal.parse.dicts import CAPTION_KEYS, VALUE_KEYS
from chartlocal.runs.reader import Run
from chartlocal.runs.store import ChartStore
from chartlocal.runs.summary import SCORE_FIELDS
from chartlocal.settings import Settings

Source = Path | str | tuple[Path, str]
"""A table's file, an answer's text, or a run directory and a chart's name."""


@dataclass(frozen=True)
class Prediction:
    text_table: TextTable
    uncertainty: dict[str, float | None] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    """The cells that have a value, in row-major order."""


def find_predictions(path: Path) -> dict[str, Source]:
    if (path / "run.json").is_file():
        return {name: (path.absolute(), name) for name in Run(path)}
    if path.is_dir():
        return dict(find_table_files(path))
    if path.suffix.lower() != ".json":
        return {path.stem: path}
    items = read_records(path)
    if not all("imagename" in item and "answer" in item for item in items):
        raise ChartlocalError(f'{path} is not a list of {{"imagename": NAME, "answer": JSON}}')
    return {
        str(item["imagename"]): answer
        if isinstance(answer := item["answer"], str)
        else json.dumps(answer)
        for item in items
    }


def read_prediction(source: Source) -> Prediction | None:
    """Return None if `source` has no table."""
    if isinstance(source, str):
        return _parse_answer(source)
    if isinstance(source, tuple):
        return convert_extraction(read_extraction(source))
    return Prediction(read_text_table(source))


def read_extraction(source: Source) -> Extraction:
    """Load a chart record, or parse a table file or an answer as `ensemble` does."""
    if isinstance(source, tuple):
        store = ChartStore(source[0])
        return store.to_extraction(store.read(source[1]))
    ensemble = SampleEnsemble(Settings.from_options())
    ensemble.add_replies([Sample(source if isinstance(source, str) else read_text(source))])
    return ensemble.get_result()


def convert_extraction(result: Extraction) -> Prediction | None:
    if not result.table.rows:
        return None
    return Prediction(
        convert_table(result.table),
        {name: getattr(result, name) for name in SCORE_FIELDS},
        [cell for row in result.cells for cell in row if cell.value is not None],
    )


def _parse_answer(text: str) -> Prediction | None:
    """Parse as strictly as OneChart's script does, to reproduce its scores."""
    try:
        answer = json.loads(text + "}" * (text.count("{") - text.count("}")))
    except ValueError, RecursionError:
        return None
    has_captions = isinstance(answer, dict) and all(key in answer for key in CAPTION_KEYS)
    if not has_captions or not any(isinstance(answer.get(key), dict) for key in VALUE_KEYS):
        return None
    return Prediction(convert_dict(answer))
