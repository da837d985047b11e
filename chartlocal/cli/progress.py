"""Progress on stderr: a bar on a terminal, and an occasional line in a redirected log."""

import time
from typing import Self

from tqdm import tqdm

from chartlocal.cli.output import print_message

LOG_INTERVAL_SECONDS = 60


class ProgressDisplay:
    def __init__(self, total: int, unit: str) -> None:
        self._total, self._unit = total, unit
        self._bar = tqdm(total=total, unit=unit, smoothing=0.1, disable=None)
        self._logged_at, self._logged_count = time.monotonic(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def update(self, count: int) -> None:
        if not self._bar.disable:
            self._bar.update(count - self._bar.n)
            return
        is_due = count == self._total or time.monotonic() > self._logged_at + LOG_INTERVAL_SECONDS
        if is_due and count != self._logged_count:
            self._logged_at, self._logged_count = time.monotonic(), count
            print_message(f"{count}/{self._total} {self._unit}s")
