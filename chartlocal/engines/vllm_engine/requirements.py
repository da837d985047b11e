"""What the NVIDIA driver and vLLM require of a machine. Nothing here imports vLLM."""

import ctypes
import functools
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec

import torch

DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
MIN_DRIVER_RELEASE_BY_CUDA_MAJOR = {12: 525, 13: 580}
MIN_COMPUTE_CAPABILITY = (7, 5)
"""The oldest architecture that the vLLM wheel has kernels for."""


def get_driver_cuda_version() -> tuple[int, int] | None:
    """Return the newest CUDA version that the driver supports, or None without a driver.

    `cuDriverGetVersion` does not initialize CUDA, so it also works with an outdated driver.
    """
    try:
        library = ctypes.CDLL(DRIVER_LIBRARY)
    except OSError:
        return None
    version = ctypes.c_int()
    if library.cuDriverGetVersion(ctypes.pointer(version)):
        return None
    return version.value // 1000, version.value % 1000 // 10


def find_driver_problem() -> str | None:
    """Return an error message if the driver is too old for the installed build of torch.

    torch counts GPUs through NVML, which succeeds with any driver, and fails only on first use.
    """
    driver_version = get_driver_cuda_version() if torch.version.cuda else None
    if driver_version is None:
        return None
    required_major = int(str(torch.version.cuda).partition(".")[0])
    if driver_version[0] >= required_major:
        return None
    release = MIN_DRIVER_RELEASE_BY_CUDA_MAJOR.get(required_major)
    return (
        f"the NVIDIA driver supports CUDA {driver_version[0]}.{driver_version[1]}, but torch is "
        f"built for CUDA {torch.version.cuda}; update the driver"
        + (f" to release {release} or later" if release else "")
    )


def find_missing_vllm_requirement(device: torch.device) -> str | None:
    """Return the reason why vLLM cannot start on `device`, or None if it can."""
    if not find_spec("vllm"):
        return (
            "vLLM is not installed (it is the `vllm` extra; for scripts/run set CHARTLOCAL_VLLM=1)"
        )
    if device.type != "cuda":
        return None  # Triton's interpreter compiles nothing.
    if problem := find_driver_problem():
        return problem
    major, minor = torch.cuda.get_device_capability(device)
    if (major, minor) < MIN_COMPUTE_CAPABILITY:
        return f"vLLM needs compute capability 7.5 or later, and {device} has {major}.{minor}"
    return find_compiler_problem()


def find_compiler_problem() -> str | None:
    """Return an error message if Triton cannot build its launcher, a C extension module.

    The compiler and the include directory are those that `triton.runtime.build` selects.
    """
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    if not compiler or not shutil.which(compiler):
        return "vLLM needs a C compiler for Triton: install gcc or clang, or set CC to one"
    include_directory = sysconfig.get_path("include")
    if not _can_include_python_header(compiler, include_directory):
        return (
            f"vLLM needs the Python and C library headers for Triton, and {compiler} cannot "
            f"include {include_directory}/Python.h: install "
            f"python{sysconfig.get_python_version()}-dev and libc6-dev, or their equivalents"
        )
    return None


@functools.cache
def _can_include_python_header(compiler: str, include_directory: str) -> bool:
    command = [compiler, "-fsyntax-only", f"-I{include_directory}", "-x", "c", "-"]
    return not subprocess.run(command, input=b"#include <Python.h>", capture_output=True).returncode
