"""Runs a command in a new network namespace, and logs any attempt to leave its loopback.

Start it with `unshare -rn`. The kernel counts such attempts, so it also sees those of native code.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

SET_FLAGS, UP = 0x8914, 1


def attempts():
    names, counts = Path("/proc/net/snmp").read_text().splitlines()[:2]
    total = int(counts.split()[names.split().index("OutNoRoutes")])
    if (six := Path("/proc/net/snmp6")).exists():
        total += int(six.read_text().partition("Ip6OutNoRoutes")[2].split()[0])
    return total


with socket.socket() as handle:
    fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
status = subprocess.run(sys.argv[1:]).returncode
if count := attempts():
    with open(os.environ["NETWORK_LOG"], "a") as log:
        log.write(f"{count} attempts found no route\n")
sys.exit(status)
