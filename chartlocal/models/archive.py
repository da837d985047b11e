"""Exporting and importing models as one tar file, for transfer across an air gap.

The archive holds SHA256SUMS, then `<owner>/<name>/<file>`. Each model has a LICENCE-NOTE.
"""

import contextlib
import hashlib
import io
import re
import tarfile
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from chartlocal.errors import ChartlocalError
from chartlocal.files import write_atomically, write_text
from chartlocal.models.checksums import (
    CHECKSUM_FILE_NAME,
    compute_checksums,
    find_checksum_mismatches,
    format_checksums,
    parse_checksums,
    read_checksums,
)
from chartlocal.models.directory import find_weight_files
from chartlocal.models.store import HUB_ID, InstalledModel

LICENCE_FILE_NAME = "LICENCE-NOTE"
MEMBER_NAME = re.compile(rf"({HUB_ID.pattern})/([^./\\\x00-\x1f:][^/\\\x00-\x1f:]*)")
MAX_CHECKSUM_FILE_BYTES = 10_000_000
MAX_REPORTED_MISMATCHES = 5
COPY_BUFFER_BYTES = 1 << 22


def export_models(models: Iterable[InstalledModel], archive_path: Path) -> None:
    """Write `models` to `archive_path`. A model that fails its stored checksums is an error."""
    checksums: dict[str, str] = {}
    contents: dict[str, Path | bytes] = {}
    for model in models:
        for name, digest in _compute_verified_checksums(model.directory).items():
            checksums[f"{model.hub_id}/{name}"] = digest
            contents[f"{model.hub_id}/{name}"] = model.directory / name
        licence_note = f"{model.hub_id}: {model.licence}\n".encode()
        checksums[f"{model.hub_id}/{LICENCE_FILE_NAME}"] = hashlib.sha256(licence_note).hexdigest()
        contents[f"{model.hub_id}/{LICENCE_FILE_NAME}"] = licence_note
    _write_tar(archive_path, {CHECKSUM_FILE_NAME: format_checksums(checksums).encode(), **contents})


def _compute_verified_checksums(directory: Path) -> dict[str, str]:
    find_weight_files(directory)  # raises if the weights are incomplete
    actual = compute_checksums(directory)
    if mismatches := find_checksum_mismatches(actual, read_checksums(directory) or actual):
        raise ChartlocalError(f"{directory} fails its checksums: {'; '.join(mismatches)}")
    return actual


def _write_tar(archive_path: Path, contents: Mapping[str, Path | bytes]) -> None:
    with (
        write_atomically(archive_path) as partial_path,
        tarfile.TarFile(partial_path, "w", copybufsize=COPY_BUFFER_BYTES) as archive,
    ):
        for name, content in contents.items():
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                member = tarfile.TarInfo(name)
                member.size = file.seek(0, io.SEEK_END)
                file.seek(0)
                archive.addfile(member, file)


def read_archive(
    archive_path: Path, output_directory: Path | None = None
) -> dict[str, dict[str, str]]:
    """Verify every member, and extract it if `output_directory` is given.

    Returns the checksums by hub id and file name.
    """
    try:
        checksums = _read_members(archive_path, output_directory)
    except (tarfile.TarError, EOFError) as error:
        message = f"{archive_path} is truncated, damaged or not a model archive"
        raise ChartlocalError(message) from error
    except ChartlocalError as error:
        raise ChartlocalError(f"{archive_path} is rejected: {error}") from error
    checksums_by_model: dict[str, dict[str, str]] = {}
    for member_name, digest in checksums.items():
        hub_id, _, file_name = member_name.rpartition("/")
        checksums_by_model.setdefault(hub_id, {})[file_name] = digest
    return checksums_by_model


def _read_members(archive_path: Path, output_directory: Path | None) -> dict[str, str]:
    actual: dict[str, str] = {}
    expected = None
    with tarfile.open(archive_path) as archive:
        for member in archive:
            source = archive.extractfile(member) if member.isfile() else None
            if source and member.name == CHECKSUM_FILE_NAME:
                text = source.read(MAX_CHECKSUM_FILE_BYTES).decode(errors="replace")
                expected = parse_checksums(text)
            elif source and MEMBER_NAME.fullmatch(member.name) and member.name not in actual:
                output_path = output_directory and output_directory / member.name
                actual[member.name] = _copy_and_hash(source, output_path)
            elif not member.isdir():
                raise ChartlocalError(f"{member.name} is not a regular file in a model directory")
    if expected is None:
        raise ChartlocalError(f"it has no {CHECKSUM_FILE_NAME}")
    if mismatches := find_checksum_mismatches(actual, expected):
        raise ChartlocalError("; ".join(mismatches[:MAX_REPORTED_MISMATCHES]))
    return actual


def _copy_and_hash(source: IO[bytes], output_path: Path | None) -> str:
    digest = hashlib.sha256()
    if output_path:
        output_path.parent.mkdir(parents=True, exist_ok=True)
    with output_path.open("wb") if output_path else contextlib.nullcontext() as file:
        while chunk := source.read(COPY_BUFFER_BYTES):
            digest.update(chunk)
            if file:
                file.write(chunk)
    return digest.hexdigest()


def import_models(archive_path: Path, models_directory: Path, overwrite: bool) -> list[str]:
    """Extract the archive into `models_directory` and return its hub ids.

    `models_directory` changes only after every member has been extracted and verified.
    """
    ancestors = (models_directory, *models_directory.absolute().parents)
    existing_ancestor = next(directory for directory in ancestors if directory.is_dir())
    with tempfile.TemporaryDirectory(dir=existing_ancestor, prefix=".import-") as staging:
        extracted, replaced = Path(staging, "extracted"), Path(staging, "replaced")
        checksums_by_model = read_archive(archive_path, extracted)
        for hub_id, checksums in checksums_by_model.items():
            write_text(extracted / hub_id / CHECKSUM_FILE_NAME, format_checksums(checksums))
            if not overwrite and _has_other_files(models_directory / hub_id, checksums):
                raise ChartlocalError(
                    f"{models_directory / hub_id} holds other files; pass --overwrite to replace it"
                )
        for hub_id in checksums_by_model:
            for root in (models_directory, replaced):
                (root / hub_id).parent.mkdir(parents=True, exist_ok=True)
            if (models_directory / hub_id).exists():
                (models_directory / hub_id).rename(replaced / hub_id)
            (extracted / hub_id).rename(models_directory / hub_id)
    return [*checksums_by_model]


def _has_other_files(directory: Path, checksums: Mapping[str, str]) -> bool:
    """Return whether `directory` has content that `checksums` does not list."""
    return any(path.is_dir() for path in directory.glob("[!.]*")) or any(
        checksums.get(name) != digest
        for name, digest in compute_checksums(directory).items()
        if name != LICENCE_FILE_NAME
    )
