"""Downloading one repository from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import constants

from chartlocal.errors import ChartlocalError
from chartlocal.files import write_text
from chartlocal.models.checksums import CHECKSUM_FILE_NAME, compute_checksums, format_checksums
from chartlocal.models.directory import CONFIG_SUFFIXES

HUB_TIMEOUT_SECONDS = 8
MAX_ETAG_TIMEOUT_SECONDS = 24 * 3600
"""A timeout of years, set to disable it, overflows `poll()` in the hub's HTTP client."""


def download_repository(hub_id: str, target_directory: Path | None) -> Path:
    """Download the weights, configuration and tokenizer of `hub_id`, and return their directory.

    `target_directory` appears atomically, with checksums. None selects the hub's cache.
    """
    from huggingface_hub import model_info, snapshot_download

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_ETAG_TIMEOUT_SECONDS)
    files = model_info(hub_id, timeout=HUB_TIMEOUT_SECONDS).siblings or []
    names = [file.rfilename for file in files if "/" not in file.rfilename]
    weight_names = [name for name in names if name.endswith(".safetensors")] or [
        name for name in names if name.startswith("pytorch_model") and name.endswith(".bin")
    ]
    if not weight_names:
        raise ChartlocalError("the repository has no weights")
    other_names = [name for name in names if name.endswith((*CONFIG_SUFFIXES, ".model", "LICENSE"))]
    partial_directory = target_directory and target_directory.with_name(
        f".{target_directory.name}.partial"
    )
    # The weights come last, so a cached snapshot with weights is complete.
    for patterns in (other_names, weight_names):
        snapshot = snapshot_download(hub_id, allow_patterns=patterns, local_dir=partial_directory)
    directory = Path(snapshot)
    if not target_directory:
        return directory
    write_text(directory / CHECKSUM_FILE_NAME, format_checksums(compute_checksums(directory)))
    return directory.rename(target_directory)
