"""The product works when installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.skipif(not os.environ.get("CI"), reason="builds a wheel and compiles afresh; set CI")
def test_the_wheel_in_a_folder_it_cannot_write_to(pytestconfig, customers, tmp_path):
    site = tmp_path / "site"
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, pytestconfig.rootpath)
    pip("install", "--no-deps", "--no-compile", "--target", site, *tmp_path.glob("*-none-any.whl"))
    # A file in the cache folder's place stops root too, which permissions do not.
    for package in {path.parent for path in site.glob("graphclust/**/*.py")}:
        (package / "__pycache__").touch()
    shutil.copy(customers, tmp_path)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "GRAPHCLUST"))}
    environment |= {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(*command):
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, *command], check=True, **options)

    command = site / "bin" / "graphclust"
    assert run("-c", "import graphclust; print(graphclust.__file__)").stdout.startswith(str(site))
    first = run(command, "cluster", "customers.csv", "--ignore", "persona", "--report", "r.html")
    assert "Compiling" in first.stderr
    assert "4 clusters" in first.stdout
    assert "market hall" in (tmp_path / "r.html").read_text()
    assert len(json.loads(run(command, "query", "clusters", "--json").stdout)) == 4
    assert "Compiling" not in run(command, "cluster", "customers").stderr
