"""The public view of a run directory."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from chartlocal.datamodel.extraction import Extraction

if TYPE_CHECKING:
    import pandas as pd

    from chartlocal.runs.schema import ChartRecord


class Run(Mapping[str, Extraction]):
    """A run directory's charts by name, with their corrections. Each is read on access."""

    def __init__(self, directory: Path) -> None:
        # Imported here, since `import chartlocal` and `--help` don't need the schema.
        from chartlocal.runs.manifest import read_manifest
        from chartlocal.runs.store import ChartStore

        self.directory, self.store = directory, ChartStore(directory)
        self.info = read_manifest(self.store.directory)
        """The contents of `run.json`."""
        self._names = dict.fromkeys(self.store.directory.list_chart_names())

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Extraction:
        if name not in self._names:
            raise KeyError(name)
        return self.store.to_extraction(self.store.read(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def iterate_records(self) -> Iterator[ChartRecord]:
        return map(self.store.read, self._names)

    def summary(self) -> pd.DataFrame:
        """Return a row per chart, as in `summary.csv`."""
        import pandas as pd

        from chartlocal.runs.summary import SUMMARY_COLUMNS, get_summary_row

        rows = (get_summary_row(self.store, record) for record in self.iterate_records())
        return pd.DataFrame(rows, columns=list(SUMMARY_COLUMNS))
