"""Loaded into every Python of a guarded command: it logs and stops attempts to leave loopback."""

import os
import sys

LOCAL = (None, "", "localhost", "127.0.0.1", "::1")


def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOCAL:
        with open(os.environ["NETWORK_LOG"], "a") as log:
            log.write(f"{event} {host}\n")
        raise OSError(f"the tests allow no connection to {host}")


sys.addaudithook(watch)
