"""The user's cache directory, which holds hashes of weight files and exported decoders."""

import contextlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs.unix import Unix

from chartlocal.errors import ChartlocalError
from chartlocal.files import format_json, hash_file, hash_json, read_json, write_text

USER_DIRECTORIES = Unix("chartlocal")
"""The XDG layout, which is the documented one on every system."""


def hash_file_cached(path: Path) -> str:
    """Return the SHA-256 of `path`, reading the file only if its `stat` has changed.

    Concurrent callers wait for the first one. Without a writable cache the file is always read.
    """
    entry_name = hash_json(os.path.realpath(path))[:32]
    entry_path = USER_DIRECTORIES.user_cache_path / "hashes" / f"{entry_name}.json"
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            stack.enter_context(FileLock(entry_path.with_suffix(".lock")))
        stat = path.stat()
        # ctime reveals an in-place copy that preserves size and mtime.
        signature = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        with contextlib.suppress(ChartlocalError, KeyError):
            entry = read_json(entry_path)
            if entry["stat"] == signature:
                return str(entry["sha256"])
        digest = hash_file(path)
        with contextlib.suppress(OSError):
            write_text(entry_path, format_json({"stat": signature, "sha256": digest}))
        return digest


def get_cached_directory(name: str, write_directory: Callable[[Path], None]) -> Path:
    """Return the cache's subdirectory `name`, calling `write_directory` first if it is missing."""
    cache_directory = USER_DIRECTORIES.user_cache_path
    directory = cache_directory / name
    with FileLock(cache_directory / ".lock"):
        if not directory.is_dir():
            with tempfile.TemporaryDirectory(dir=cache_directory) as temporary_directory:
                write_directory(partial_directory := Path(temporary_directory) / name)
                partial_directory.rename(directory)
    return directory
