import subprocess
import sys

import pytest

UNDER_A_CAP = """
import re, resource
import graphclust as gc
from graphclust.datasets import make_boxes

gc.CLICK().fit(make_boxes(200_000, 2)[0])
used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 3 * 2**30,) * 2)
for alpha, shape in [(0.01, (10_000, 400, 20)), (0.8, (2000, 60, 20))]:
    try:
        gc.CLICK(alpha).fit(make_boxes(*shape)[0])
    except gc.GraphClustError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limit")
def test_too_many_edges_or_cliques_are_refused_under_a_memory_cap():
    command = [sys.executable, "-c", UNDER_A_CAP]
    edges, cliques = subprocess.check_output(command, text=True).splitlines()
    assert edges == "The graph has over 10,000,000 edges. Raise alpha."
    assert "max_cliques=200,000" in cliques
