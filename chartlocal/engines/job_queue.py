"""A non-blocking view of an iterator that may block."""

import threading
from collections import deque
from collections.abc import Iterable


class JobQueue[Item]:
    """Consumes `items` on a daemon thread, at most `capacity` items ahead of `get`."""

    def __init__(self, items: Iterable[Item], capacity: int) -> None:
        self.is_closed = False
        self._capacity = capacity
        self._buffer: deque[Item] = deque()
        self._has_ended = False
        self._error: BaseException | None = None
        self._condition = threading.Condition()
        threading.Thread(target=self._fill, args=(items,), name="job-queue", daemon=True).start()

    @property
    def is_exhausted(self) -> bool:
        """Whether `get` will return no more items."""
        return self.is_closed or (self._has_ended and not self._buffer)

    def get(self, block: bool) -> Item | None:
        """Return the next item, or None if the queue is exhausted, or empty and not `block`."""
        with self._condition:
            self._condition.wait_for(lambda: not block or self._buffer or self.is_exhausted)
            if self.is_closed or not self._buffer:
                return None
            self._condition.notify_all()
            return self._buffer.popleft()

    def raise_if_failed(self) -> None:
        """Re-raise the exception that ended the iteration, if any."""
        if self._error:
            raise self._error

    def close(self) -> None:
        """Stop consuming `items`, and wake a blocked `get`. Thread-safe."""
        with self._condition:
            self.is_closed = True
            self._condition.notify_all()

    def _fill(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                with self._condition:
                    self._buffer.append(item)
                    self._condition.notify_all()
                    while len(self._buffer) >= self._capacity and not self.is_closed:
                        self._condition.wait()
                if self.is_closed:
                    break
        except BaseException as error:  # re-raised on the consumer's thread
            self._error = error
        with self._condition:
            self._has_ended = True
            self._condition.notify_all()
