"""The platform plugin. Every vLLM in the environment loads it, but only the host activates it."""

import os

CPU_PLATFORM_VARIABLE = "CHARTLOCAL_VLLM_ON_CPU"


def cpu_platform() -> str | None:
    """The `vllm.platform_plugins` entry point: return the platform class's path, if active."""
    is_active = os.environ.get(CPU_PLATFORM_VARIABLE)
    return f"{__package__}.cpu.platform.TorchCpuPlatform" if is_active else None
