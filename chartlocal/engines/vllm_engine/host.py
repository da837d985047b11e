"""The host process. It serves requests from a pipe, and exits when the pipe closes."""

import logging
import os
import queue
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any

import torch

from chartlocal.engines.vllm_engine.environment import disable_flashinfer
from chartlocal.engines.vllm_engine.messages import EngineFailure, HostReady


def receive_messages(connection: Connection, inbox: queue.SimpleQueue[Any]) -> None:
    """Drain the pipe in a thread, so that the two processes never block on each other's writes."""
    try:
        while True:
            inbox.put(connection.recv())
    finally:
        os._exit(0)


def serve_requests(connection: Connection, inbox: queue.SimpleQueue[Any]) -> None:
    from chartlocal.engines.vllm_engine.session import Session

    session = Session(inbox.get())
    connection.send(HostReady(session.max_sequence_count))
    with torch.inference_mode():
        while True:
            while session.is_idle or not inbox.empty():
                session.add_request(inbox.get())
            for response in session.step():
                connection.send(response)


def main() -> None:
    disable_flashinfer()
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # "no CUDA runtime"
    connection = Connection(int(sys.argv[1]))
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=receive_messages, args=(connection, inbox), daemon=True).start()
    try:
        serve_requests(connection, inbox)
    except Exception as error:
        logging.getLogger("vllm").info("the host process failed", exc_info=True)
        connection.send(EngineFailure.from_exception(error))


if __name__ == "__main__":
    main()
