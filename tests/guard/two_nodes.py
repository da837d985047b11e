"""Runs a command against a Ray cluster of two nodes, and kills a worker after the first result."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from chartlocal.pipeline.ray_start import LOOPBACK_ENVIRONMENT, RAY_ENVIRONMENT, disable_api_server

os.environ |= RAY_ENVIRONMENT | LOOPBACK_ENVIRONMENT

from ray.cluster_utils import Cluster

with disable_api_server():
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=100_000_000)
try:
    with subprocess.Popen([*sys.argv[1:], "--ray", cluster.address]) as command:
        while command.poll() is None:
            workers = [
                child
                for child in psutil.Process().children(recursive=True)
                if "ray::Worker" in " ".join(child.as_dict(["cmdline"])["cmdline"] or [])
            ]
            if len(workers) == 2 and any(Path("out/tables").glob("*.csv")):
                workers[0].kill()
                break
            time.sleep(0.2)
finally:
    cluster.shutdown()
sys.exit(command.returncode)
