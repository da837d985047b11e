"""Giving each input a name that is unique in its run."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from chartlocal.files import hash_file, hash_json
from chartlocal.inputs.discovery import Input


@dataclass(frozen=True)
class NameOwner:
    """The file whose result has a name in the run."""

    path: Path | None
    sha256: str | None


def assign_distinct_names(inputs: list[Input], owners: Mapping[str, NameOwner]) -> list[Input]:
    """Lengthen the names that collide with each other, or with another file's name in `owners`.

    Names are compared without case, as some file systems do.
    """
    owners = {name.casefold(): owner for name, owner in owners.items()}
    input_paths = {source.path for source in inputs}
    pending = {source: _generate_names(source) for source in inputs}
    names: dict[Input, str] = {}
    used_keys: set[str] = set()
    while pending:
        candidate_names = {source: next(generator) for source, generator in pending.items()}
        name_counts = Counter(name.casefold() for name in candidate_names.values())
        for source, name in candidate_names.items():
            key, owner = name.casefold(), owners.get(name.casefold())
            is_free = _is_owner(source, owner, input_paths) if owner else name_counts[key] == 1
            if is_free and key not in used_keys:
                names[source] = name
                used_keys.add(key)
                del pending[source]
    return [replace(source, name=names[source]) for source in inputs]


def _generate_names(source: Input) -> Iterator[str]:
    """Yield the name, then add the extension, then the parent directories, then a hash."""
    page = f"-p{source.page}" if source.page else ""
    # The top directory is left out, so that no name spells out an absolute path.
    parents = source.path.parts[2 : -len(Path(source.name).parts)]
    for depth in range(len(parents) + 1):
        stem = "/".join([*parents[len(parents) - depth :], source.name])
        yield stem + page
        yield stem + source.path.suffix + page
    tag = hash_json(str(source.path))[:8]
    for number in itertools.count(1):
        yield f"{source.name}{page}-{tag}-{number}"


def _is_owner(source: Input, owner: NameOwner, input_paths: set[Path]) -> bool:
    """A file keeps its name when it is modified in place, moved or copied."""
    if owner.path in input_paths:
        return owner.path == source.path
    with contextlib.suppress(OSError):
        return owner.sha256 == hash_file(source.path)
    return False
