"""Starting the host process and exchanging messages with it."""

import contextlib
import subprocess
import sys
from multiprocessing import Pipe

import torch

from chartlocal.engines.vllm_engine.environment import build_host_environment
from chartlocal.engines.vllm_engine.messages import (
    EngineFailure,
    GenerationRequest,
    HostConfig,
    HostMessage,
)

STDERR_DESCRIPTOR = 2


class HostProcess:
    """vLLM is isolated because it patches torch, and only process exit reliably frees its GPU."""

    def __init__(self, device: torch.device) -> None:
        self.connection, host_connection = Pipe()
        with host_connection:
            descriptor = host_connection.fileno()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.host", str(descriptor)],
                pass_fds=[descriptor],
                env=build_host_environment(device),
                stdin=subprocess.DEVNULL,
                stdout=STDERR_DESCRIPTOR,
                process_group=0,  # only the parent handles Ctrl-C
            )

    def send(self, message: HostConfig | GenerationRequest) -> None:
        with contextlib.suppress(ConnectionError):  # the next `receive` reports the cause
            self.connection.send(message)

    def receive(self, timeout_seconds: float) -> HostMessage | None:
        """Return the next message, or None after `timeout_seconds`."""
        try:
            return self.connection.recv() if self.connection.poll(timeout_seconds) else None
        except EOFError, ConnectionError:
            return EngineFailure(f"its process exited with status {self.process.wait()}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()
