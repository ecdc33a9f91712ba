"""A Dask cluster that lacks graphclust is named in one line."""

import subprocess
import sys

# `None` in `sys.modules` is how Python says that a module cannot be imported.
WITHOUT_US = """
import sys
from distributed import LocalCluster

sys.modules["graphclust"] = None
quiet = {"dashboard_address": None, "worker_dashboard_address": None}
quiet["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
cluster = LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", **quiet)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


def test_a_scheduler_without_graphclust(graphclust, customers):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WITHOUT_US], **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            printed = graphclust("cluster", customers, "--scheduler", address, status=1)
        finally:
            process.kill()
    words = f"not installed on the scheduler at {address}, the worker at"
    assert words in " ".join(printed.err.split())
