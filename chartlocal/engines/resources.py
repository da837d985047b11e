"""The memory use of a process with a loaded model."""

import sys

import torch


def measure_resource_usage(weight_bytes: int) -> dict[str, int]:
    """Return `weight_bytes` and the calling process's peak memory use, in bytes."""
    usage = {"weights": weight_bytes}
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        usage["peak_memory"] = peak if sys.platform == "darwin" else 1024 * peak
    if torch.cuda.is_initialized():
        gpu_indices = range(torch.cuda.device_count())
        usage["peak_gpu_memory"] = sum(map(torch.cuda.max_memory_reserved, gpu_indices))
    return usage
