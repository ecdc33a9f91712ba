"""Drives docker/compose.yaml and the toolkit's image through testcontainers."""

import os
import shlex
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from testcontainers.compose import DockerCompose
from testcontainers.core.container import DockerContainer
from testcontainers.core.docker_client import DockerClient

from tests.servers import REPOSITORY, Server, spare_port

# Not the file's own project, whose volume may hold someone's database.
PROJECT = "graphclust-test"
IMAGE = f"{PROJECT}-graphclust"
NEO4J = "bolt://neo4j:7687"
SCHEDULER = "tcp://scheduler:8786"
CLUSTER = "cluster customers.csv --id customer --label persona --records"
PATIENCE_SECONDS = 600


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Printed(NamedTuple):
    out: str
    err: str


class Command:
    """A container that runs one command."""

    def __init__(self, started, folder):
        self.container = started.get_wrapped_container()
        self._started, self._hold = started, folder / "held"

    def has_ended(self):
        self.container.reload()
        return self.container.status not in ("created", "running")

    def printed(self):
        return Printed(*(each.decode() for each in self._started.get_logs()))

    def finish(self, status=0):
        wait_until(self.has_ended)
        assert self.container.attrs["State"]["ExitCode"] == status, self.printed().err
        return self.printed()

    def wait_until_held(self):
        wait_until(lambda: self._hold.exists() or self.has_ended())
        assert self._hold.exists(), self.printed().err

    def release(self):
        self._hold.unlink()


class Stack:
    def __init__(self, folder, owner, password):
        self.folder, self.owner = folder, owner
        self._user = "{}:{}".format(*owner)
        self._commands = []
        self._client = DockerClient().client
        port = spare_port()
        self.neo4j = Server(f"bolt://127.0.0.1:{port}", password)
        self.compose = DockerCompose(REPOSITORY, "docker/compose.yaml", profiles=["dask"])
        self._environment = {
            "COMPOSE_PROJECT_NAME": PROJECT,
            "COMPOSE_FILE": "docker/compose.yaml",
            "DATA_FOLDER": str(folder),
            "DATA_OWNER": self._user,
            "NEO4J_PASSWORD": password,
            "BOLT_PORT": str(port),
            "HTTP_PORT": str(spare_port()),
        }

    @contextmanager
    def running(self):
        self.shell("docker compose --profile dask down --volumes")  # What a killed run left.
        try:
            self.start()
            yield
        finally:
            self.remove_commands()
            self.shell("docker compose --profile dask down --volumes --timeout 0")

    def start(self):
        """Starts whichever services do not run, and waits until they are healthy."""
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self._environment.items():
                patch.setenv(name, value)
            self.compose.start()

    def shell(self, command):
        """Runs a line as the manual's reader would."""
        done = subprocess.run(
            shlex.split(command),
            cwd=REPOSITORY,
            env=os.environ | self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stderr
        return Printed(done.stdout, done.stderr)

    def containers(self, service):
        labels = [f"com.docker.compose.project={PROJECT}", f"com.docker.compose.service={service}"]
        return self._client.containers.list(filters={"label": labels})

    def is_podman(self):
        return "Podman" in str(self._client.version()["Components"])

    def toolkit(self, command, *, hold=None, **options):
        """Starts a command on the stack's network, as an ordinary user with a read-only root.

        With ``hold``, this returns once the command waits at that step: see held.py.
        """
        options = {"user": self._user, "network_mode": f"{PROJECT}_default"} | options
        if hold:
            options["entrypoint"] = ["python", "/held.py", hold]
        container = (
            DockerContainer(IMAGE, command=shlex.split(command))
            .with_kwargs(read_only=True, cap_drop=["ALL"], **options)
            .with_env("NEO4J_PASSWORD", self.neo4j.auth[1])
            .with_volume_mapping(self.folder, "/data", "rw")
            .with_volume_mapping(f"{PROJECT}_kernels", "/cache", "rw")
            .with_volume_mapping(Path(__file__).with_name("held.py"), "/held.py")
        )
        # Each thread would take memory of its own, and a limit would mean less on more cores.
        container.with_env("OMP_NUM_THREADS", "2")
        # Podman would give a read-only container these to write in, which Docker does not.
        container.tmpfs = dict.fromkeys(["/tmp", "/var/tmp"], "ro")
        self._commands.append(container)
        started = Command(container.start(), self.folder)
        if hold:
            started.wait_until_held()
        return started

    def remove_commands(self):
        while self._commands:
            self._commands.pop().stop()
        (self.folder / "held").unlink(missing_ok=True)
