"""Locating a model's directory, and downloading the model if it is not installed."""

import contextlib
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants, try_to_load_from_cache

from chartlocal.errors import ChartlocalError, UsageError
from chartlocal.models.directory import find_weight_files
from chartlocal.models.download import download_repository
from chartlocal.models.registry import NAMED_MODELS, HubModel
from chartlocal.models.user_cache import USER_DIRECTORIES

log = logging.getLogger(__name__)

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True)
class InstalledModel:
    hub_id: str
    directory: Path
    licence: str


def get_hub_model(model: str) -> HubModel:
    """Return the registry entry for a model name or hub id."""
    if model in NAMED_MODELS:
        return NAMED_MODELS[model]
    if not HUB_ID.fullmatch(model):
        names = ", ".join(NAMED_MODELS)
        raise UsageError(f"the model {model} is not {names}, a hub id or a directory")
    matches = (entry for entry in NAMED_MODELS.values() if entry.hub_id == model)
    return next(matches, HubModel(model, f"see https://huggingface.co/{model}"))


def is_model_directory(model: str) -> bool:
    """Return whether `model` is a path. A model name takes precedence over a directory."""
    return model not in NAMED_MODELS and Path(model).is_dir()


class ModelStore:
    """The models directory, which holds `<owner>/<name>/`, with the hub's cache as fallback."""

    def __init__(self, directory: str | None, offline: bool = False) -> None:
        directory = directory or os.environ.get("CHARTLOCAL_MODELS")
        self.configured_directory = Path(directory) if directory else None
        """If None, downloads go to the hub's cache."""
        self.directory = self.configured_directory or USER_DIRECTORIES.user_data_path / "models"
        self.offline = offline or constants.HF_HUB_OFFLINE

    def resolve(self, model: str) -> Path:
        """Return the directory for a model name, hub id or path, downloading it if necessary."""
        if is_model_directory(model):
            return Path(model)
        entry = get_hub_model(model)
        return self.find(entry.hub_id) or self.pull(entry)

    def find(self, hub_id: str) -> Path | None:
        if (self.directory / hub_id).is_dir():
            return self.directory / hub_id
        config_path = try_to_load_from_cache(hub_id, "config.json")
        if not isinstance(config_path, str):
            return None
        snapshot = Path(config_path).parent
        try:
            find_weight_files(snapshot)
        except ChartlocalError:  # an interrupted download
            return None
        return snapshot

    def list_installed(self) -> list[str]:
        """Return the names of installed named models, then the other hub ids in the directory."""
        known_ids = {hub_id for entry in NAMED_MODELS.values() for hub_id in entry.all_hub_ids}
        config_paths = sorted(self.directory.glob("[!.]*/[!.]*/config.json"))
        hub_ids = ["/".join(path.parts[-3:-1]) for path in config_paths]
        names = [name for name, entry in NAMED_MODELS.items() if self.find(entry.hub_id)]
        return names + [hub_id for hub_id in hub_ids if hub_id not in known_ids]

    def find_with_dependencies(self, models: Sequence[str]) -> list[InstalledModel]:
        """Return `models`, or all installed ones if empty, with their installed dependencies."""
        installed = {}
        for entry in map(get_hub_model, models or self.list_installed()):
            if not self.find(entry.hub_id):
                raise self._make_missing_error(entry.hub_id, "this command downloads nothing")
            for hub_id in entry.all_hub_ids:
                if directory := self.find(hub_id):
                    installed[hub_id] = InstalledModel(hub_id, directory, entry.licence)
        if not installed:
            raise ChartlocalError(f"there are no models in {self.directory}")
        return [*installed.values()]

    def find_downloaded(self, hub_id: str) -> Path | None:
        """Return the directory of `hub_id` if it is already where a download would put it."""
        if self.configured_directory and not (self.configured_directory / hub_id).is_dir():
            return None
        return self.find(hub_id)

    def pull(self, entry: HubModel) -> Path:
        """Download what is missing of a model and its dependencies, and return its directory."""
        if self.offline:
            raise self._make_missing_error(entry.hub_id, "downloads are off")
        # The model comes last, so an installed model has its dependencies.
        for hub_id in entry.dependencies:
            self._pull_repository(hub_id, entry.licence)
        return self._pull_repository(entry.hub_id, entry.licence)

    def _pull_repository(self, hub_id: str, licence: str) -> Path:
        target = self.configured_directory and self.configured_directory / hub_id
        # Processes that share the directory download once. The hub's cache has its own locks.
        lock_path = target and target.with_name(f".{target.name}.lock")
        try:
            with FileLock(lock_path) if lock_path else contextlib.nullcontext():
                if directory := self.find_downloaded(hub_id):
                    return directory
                log.info("downloading %s, once, to %s", hub_id, target or constants.HF_HUB_CACHE)
                log.info("its licence: %s", licence)
                return download_repository(hub_id, target)
        except Exception as error:  # The hub's client propagates its HTTP library's exceptions.
            cause = str(error).strip().partition("\n")[0]
            raise self._make_missing_error(hub_id, f"it can't be downloaded ({cause})") from error

    def _make_missing_error(self, hub_id: str, reason: str) -> ChartlocalError:
        return ChartlocalError(
            f"{hub_id} is not at {(self.directory / hub_id).absolute()} or in "
            f"{constants.HF_HUB_CACHE}, and {reason}.\n"
            f"On a connected machine run `chartlocal models pull {hub_id}` "
            f"and `chartlocal models export {hub_id} --out models.tar`.\n"
            "Then run `chartlocal models import models.tar` here."
        )
