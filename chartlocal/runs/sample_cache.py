"""`samples/`: the model's replies, by a hash of everything that determines them."""

from collections.abc import Sequence

from chartlocal.datamodel.sample import Sample
from chartlocal.errors import ChartlocalError
from chartlocal.runs.chart_records import to_sample, to_sample_record
from chartlocal.runs.directory import RunDirectory
from chartlocal.runs.schema import CachedSamples, read_record, write_record


class SampleCache:
    def __init__(self, directory: RunDirectory) -> None:
        self._root = directory.root / "samples"

    def load(self, key: str) -> tuple[list[Sample], float]:
        """Return the samples stored under `key`, and the seconds that they took."""
        try:
            cached = read_record(self._root / f"{key}.json", CachedSamples)
        except ChartlocalError:
            return [], 0.0
        return [*map(to_sample, cached.samples)], cached.seconds

    def save(self, key: str, samples: Sequence[Sample], seconds: float) -> None:
        cached = CachedSamples(seconds, tuple(map(to_sample_record, samples)))
        write_record(self._root / f"{key}.json", cached)

    def clear(self) -> None:
        for path in self._root.glob("*.json"):
            path.unlink()
