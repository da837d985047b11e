"""The installed libraries, GPUs, driver, compiler and models."""

import platform
from collections.abc import Iterator

import torch

from chartlocal.engines.vllm_engine import requirements
from chartlocal.models.registry import NAMED_MODELS
from chartlocal.models.store import ModelStore
from chartlocal.pipeline.runner import LIBRARIES, get_library_versions


def describe_system(store: ModelStore) -> Iterator[tuple[str, str]]:
    """Yield a label and a description for each component."""
    yield "system", f"{platform.platform()}, Python {platform.python_version()}"
    versions = get_library_versions()
    for name in ("chartlocal", *LIBRARIES):
        yield name, versions.get(name, "not installed")
    yield from describe_gpus()
    for name in dict.fromkeys([*NAMED_MODELS, *store.list_installed()]):
        hub_id = NAMED_MODELS[name].hub_id if name in NAMED_MODELS else name
        yield name, str(store.find(hub_id) or "not installed")


def describe_gpus() -> Iterator[tuple[str, str]]:
    """Yield the driver, each GPU, and whether vLLM can start on it."""
    if problem := requirements.find_driver_problem():
        yield "driver", problem
        return
    if driver_version := requirements.get_driver_cuda_version():
        yield "driver", "supports CUDA {}.{}".format(*driver_version)
    if not torch.cuda.device_count():
        yield "GPU", "none found" if torch.version.cuda else "none: this torch is built for CPUs"
    for index in range(torch.cuda.device_count()):
        gpu = torch.cuda.get_device_properties(index)
        memory = f"{gpu.total_memory / 2**30:.0f} GiB"
        yield f"cuda:{index}", f"{gpu.name}, {memory}, compute capability {gpu.major}.{gpu.minor}"
        problem = requirements.find_missing_vllm_requirement(torch.device("cuda", index))
        yield f"vLLM on {index}", problem or "requirements met"
