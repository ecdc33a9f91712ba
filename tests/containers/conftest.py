"""docker/compose.yaml, started once for all these tests, with the toolkit's image beside it."""

import os
import secrets
import shutil

import pytest

from tests.containers.stack import CLUSTER, Stack
from tests.servers import docker_runs, unavailable


@pytest.fixture(scope="package")
def stack(tmp_path_factory, customers):
    """Neo4j, a scheduler and two workers. Their working folder holds the example table."""
    if not docker_runs():
        unavailable("no container engine: run `make test-containers`")
    folder = tmp_path_factory.mktemp("data")
    shutil.copy(customers, folder)
    # Not the image's own user, and never root.
    owner = (os.getuid() or 4321, os.getgid() or 4321)
    os.chown(folder, *owner)
    # The official image cannot take a slash in NEO4J_AUTH, and a shell would expand the rest.
    stack = Stack(folder, owner, password=f"-{secrets.token_hex(8)}/ $HOME'")
    with stack.running():
        yield stack


@pytest.fixture(scope="package")
def first_run(stack):
    """What the image said on its first run, which took the example table to a report."""
    return stack.toolkit(f"{CLUSTER} --report report.html").finish()


@pytest.fixture
def toolkit(stack, first_run):
    """Starts a command in the toolkit's image, which has compiled its kernels by now."""
    yield stack.toolkit
    stack.remove_commands()


@pytest.fixture
def stack_location(stack):
    """The stack's Neo4j as an empty store, at the port that it publishes."""
    with stack.neo4j.borrowed() as location:
        yield location
