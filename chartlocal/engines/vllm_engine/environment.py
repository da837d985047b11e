"""The environment of the host process: one device, no network, and no need for a CUDA toolkit."""

import os
import sys

import torch

from chartlocal.engines.vllm_engine.plugins import CPU_PLATFORM_VARIABLE

OFFLINE = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "USE_HUB_KERNELS": "NO",
    # Without it vLLM finds its IP address by connecting to a public one.
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    # Skips an HTTP probe of NVIDIA's kernel repository.
    "VLLM_HAS_FLASHINFER_CUBIN": "1",
    "FLASHINFER_NO_DOWNLOAD": "1",
}
NO_NVCC = {"VLLM_USE_FLASHINFER_SAMPLER": "0", "VLLM_USE_DEEP_GEMM": "0"}
"""Disables kernels that are compiled with nvcc at run time. See also `disable_flashinfer`."""
LOGGING_DEFAULTS = {"VLLM_LOGGING_LEVEL": "ERROR", "PYTHONWARNINGS": "ignore", "TQDM_DISABLE": "1"}


def build_host_environment(device: torch.device) -> dict[str, str]:
    """Return the variables for a host that sees only `device` and starts no further process."""
    environment = LOGGING_DEFAULTS | os.environ | OFFLINE | NO_NVCC
    environment["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    if device.type == "cuda":
        return environment | {"CUDA_VISIBLE_DEVICES": get_physical_device_id(device.index)}
    environment.pop("VLLM_TARGET_DEVICE", None)  # it would bypass the platform plugin
    cpu_variables = {CPU_PLATFORM_VARIABLE: "1", "TRITON_INTERPRET": "1"}
    return environment | cpu_variables | {"CUDA_VISIBLE_DEVICES": ""}


def get_physical_device_id(index: int) -> str:
    """Return the entry for `CUDA_VISIBLE_DEVICES` that selects this process's `cuda:{index}`."""
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible_devices.split(",")[index] if visible_devices else str(index)


def disable_flashinfer() -> None:
    """Make FlashInfer unimportable in this process. Call before importing vLLM.

    FlashInfer compiles its kernels with nvcc and ninja, or downloads them. vLLM has no single
    switch for it, but without the package it selects its prebuilt or Triton kernels instead.
    """
    sys.modules["flashinfer"] = None  # type: ignore[assignment]
