"""The files of a model directory, and their hash."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chartlocal.errors import ChartlocalError
from chartlocal.files import hash_file, hash_json, read_json
from chartlocal.models.user_cache import hash_file_cached

WEIGHT_FILE_NAMES = ("model.safetensors", "pytorch_model.bin")
CONFIG_SUFFIXES = (".json", ".txt", ".jinja")


def find_weight_files(directory: Path) -> list[Path]:
    """Return the checkpoint's weight file or its shards, preferring safetensors."""
    for name in WEIGHT_FILE_NAMES:
        if (directory / name).is_file():
            return [directory / name]
        index_path = directory / f"{name}.index.json"
        if index_path.is_file():
            shard_names = sorted({*read_json(index_path)["weight_map"].values()})
            shards = [directory / shard_name for shard_name in shard_names]
            for shard in shards:
                if not shard.is_file():
                    raise ChartlocalError(f"{shard} is missing")
            return shards
    raise ChartlocalError(f"{directory} has no {' or '.join(WEIGHT_FILE_NAMES)}")


def hash_model_directory(directory: Path) -> str:
    """Return the SHA-256 over the configuration files and weights in `directory`.

    The value is part of the cache keys in run directories, so its definition must not change.
    """
    config_paths = sorted(
        path for path in directory.glob("[!.]*") if path.suffix in CONFIG_SUFFIXES
    )
    with ThreadPoolExecutor() as pool:
        weight_hashes = pool.map(hash_file_cached, find_weight_files(directory))
        return hash_json([*map(hash_file, config_paths), *weight_hashes])
