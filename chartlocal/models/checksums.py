"""SHA-256 checksum lists, in the format of `sha256sum`."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chartlocal.errors import ChartlocalError
from chartlocal.files import hash_file, read_text

CHECKSUM_FILE_NAME = "SHA256SUMS"
CHECKSUM_LINE = re.compile(r"([0-9a-f]{64}) [ *](.+)")


def compute_checksums(directory: Path) -> dict[str, str]:
    """Return the checksum of each file in `directory` by name. Every file is read in full."""
    paths = sorted(
        path
        for path in directory.glob("[!.]*")
        if path.is_file() and path.name != CHECKSUM_FILE_NAME
    )
    with ThreadPoolExecutor() as pool:
        return dict(zip((path.name for path in paths), pool.map(hash_file, paths), strict=True))


def format_checksums(checksums: Mapping[str, str]) -> str:
    return "".join(f"{digest}  {name}\n" for name, digest in checksums.items())


def parse_checksums(text: str) -> dict[str, str]:
    matches = [CHECKSUM_LINE.fullmatch(line) for line in text.splitlines()]
    if not matches or not all(matches):
        raise ChartlocalError(f"{CHECKSUM_FILE_NAME} is malformed")
    return {match[2]: match[1] for match in matches if match}


def find_checksum_mismatches(actual: Mapping[str, str], expected: Mapping[str, str]) -> list[str]:
    """Return a message for each missing, unlisted or damaged file."""
    return [
        *(f"{name} is missing" for name in expected if name not in actual),
        *(f"{name} is not listed" for name in actual if name not in expected),
        *(
            f"{name} is damaged"
            for name, digest in actual.items()
            if expected.get(name, digest) != digest
        ),
    ]


def read_checksums(directory: Path) -> dict[str, str] | None:
    """Return the checksums that are stored in `directory`, or None if there are none."""
    path = directory / CHECKSUM_FILE_NAME
    return parse_checksums(read_text(path)) if path.is_file() else None
