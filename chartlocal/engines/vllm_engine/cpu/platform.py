from typing import Any

from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import PlatformEnum


class TorchCpuPlatform(CpuPlatform):
    """vLLM's CPU platform without its compiled kernels, which the CUDA wheel lacks."""

    _enum = PlatformEnum.OOT  # makes layers use their native torch implementation

    @classmethod
    def import_kernels(cls) -> None:
        """Import nothing: the CUDA wheel has no CPU kernels."""

    @classmethod
    def register_triton_kernel_overrides(cls) -> None:
        """Override nothing: Triton's interpreter runs the GPU kernels."""

    @classmethod
    def get_attn_backend_cls(cls, *_: Any, **__: Any) -> str:
        return "chartlocal.engines.vllm_engine.backend.TorchAttentionBackend"

    @classmethod
    def get_device_communicator_cls(cls) -> str:
        return (
            "vllm.distributed.device_communicators.base_device_communicator.DeviceCommunicatorBase"
        )

    @classmethod
    def check_and_update_config(cls, vllm_config: Any) -> None:
        vllm_config.parallel_config.worker_cls = f"{__package__}.worker.TorchCpuWorker"
        super().check_and_update_config(vllm_config)
