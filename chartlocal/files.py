"""Reading, writing and hashing files."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chartlocal.errors import ChartlocalError


def read_json(path: Path) -> dict[str, Any]:
    if not isinstance(content := _load_json(path), dict):
        raise ChartlocalError(f"can't read {path}: it is not a JSON object")
    return content


def read_records(path: Path) -> list[dict[str, Any]]:
    content = _load_json(path)
    if not isinstance(content, list) or not all(isinstance(item, dict) for item in content):
        raise ChartlocalError(f"can't read {path}: it is not a JSON list of objects")
    return content


def _load_json(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ChartlocalError(f"can't read {path}: {error}") from error


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ChartlocalError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def encode(text: str) -> bytes:
    # File names need not be valid Unicode.
    return text.encode(errors="backslashreplace")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, encode(text))


def write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as partial:
        partial.write_bytes(content)


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if no exception is raised."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{hash_json(path.name)[:8]}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def append_text(path: Path, text: str) -> None:
    with path.open("ab") as file:
        file.write(encode(text))


def format_json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
