"""Starting or joining a Ray cluster, with all of Ray's outbound connections disabled."""

import contextlib
import logging
import os
import socket
from collections.abc import Iterator, Mapping
from typing import Any

from chartlocal.errors import ChartlocalError, UsageError
from chartlocal.settings import Settings

RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DISABLE_IMPORT_WARNING": "1",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
LOOPBACK_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""Also effective on Linux. Without it Ray finds its IP address by connecting to a public one."""
CONNECT_TIMEOUT_SECONDS = 10


@contextlib.contextmanager
def connect_to_ray(settings: Settings) -> Iterator[Any]:
    """Yield the `ray` module, connected to `settings.ray` or to a new local cluster."""
    node_address = _get_node_address(settings.ray) if settings.ray else "127.0.0.1"
    variables = RAY_ENVIRONMENT | (LOOPBACK_ENVIRONMENT if node_address.startswith("127.") else {})
    if settings.gpus:
        variables["CUDA_VISIBLE_DEVICES"] = _get_visible_devices(settings.gpus)
    with _set_environment(variables):
        try:
            import ray
        except ImportError as error:
            raise UsageError('this needs Ray: pip install "chartlocal[ray]"') from error
        if ray.is_initialized():  # by the calling program, which also shuts it down
            yield ray
            return
        with disable_api_server():
            ray.init(
                settings.ray or "local",
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
                _node_ip_address=node_address,
            )
        try:
            yield ray
        finally:
            ray.shutdown()


@contextlib.contextmanager
def disable_api_server() -> Iterator[None]:
    """Keep a head node that starts in this context from starting its API server.

    That process queries the cloud providers' metadata endpoints even with the dashboard and usage
    statistics disabled, and Ray 2.61 has no option to omit it.
    """
    from ray._private.node import Node

    node_class: Any = Node
    start_api_server = node_class.start_api_server
    node_class.start_api_server = lambda *_, **__: None
    try:
        yield
    finally:
        node_class.start_api_server = start_api_server


@contextlib.contextmanager
def _set_environment(variables: Mapping[str, str]) -> Iterator[None]:
    previous = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(previous)


def _get_node_address(head_address: str) -> str:
    """Return the local IP address that reaches `head_address`.

    This fails within seconds for an unreachable head, which `ray.init` would retry for minutes.
    """
    host, _, port = head_address.rpartition(":")
    if not (host and port.isdigit()) or "//" in host:
        raise UsageError(
            f"--ray takes the head's HOST:PORT, as in 10.0.0.1:6379; got {head_address}"
        )
    try:
        with socket.create_connection((host, int(port)), CONNECT_TIMEOUT_SECONDS) as connection:
            return str(connection.getsockname()[0])
    except OSError as error:
        raise ChartlocalError(f"cannot connect to a Ray head at {head_address}: {error}") from error


def _get_visible_devices(gpus: str) -> str:
    """Translate the indices in `gpus` to a value for `CUDA_VISIBLE_DEVICES`."""
    from chartlocal.engines.choose import choose_device
    from chartlocal.engines.vllm_engine.environment import get_physical_device_id

    devices = [choose_device(f"cuda:{index}") for index in dict.fromkeys(gpus.split(","))]
    return ",".join(get_physical_device_id(device.index) for device in devices)
