"""docker/compose.yaml, as the manual gives it."""

import json
import re

import graphclust as gc
from tests.servers import REPOSITORY


def test_the_manuals_commands(stack, first_run, stack_location):
    manual = (REPOSITORY / "docs/docker.md").read_text()
    for command in re.findall(r"^docker compose .*", manual, re.MULTILINE):
        stack.shell(command)
    with gc.open_store(stack_location) as store:
        alone, spread = store.run("customers"), store.run("far")
    assert spread.to_dict()["clusters"] == alone.to_dict()["clusters"] != []


def test_only_neo4j_is_published_and_only_on_loopback(stack):
    published = {
        (service, binding["HostIp"])
        for service in ("neo4j", "scheduler", "worker")
        for container in stack.containers(service)
        for bindings in container.ports.values()
        for binding in bindings or []
    }
    assert published == {("neo4j", "127.0.0.1")}


def test_the_password_is_not_in_the_log(stack):
    [neo4j] = stack.containers("neo4j")
    assert b"Started." in neo4j.logs()
    assert stack.neo4j.auth[1][1:16].encode() not in neo4j.logs()


def test_it_builds_the_image_that_is_tested(stack):
    printed = stack.shell("docker compose --profile dask --profile tools config --format json")
    services = json.loads(printed.out)["services"]
    for service in ("graphclust", "scheduler", "worker"):
        build = services[service]["build"]
        assert build == {"context": str(REPOSITORY), "dockerfile": "docker/Dockerfile"}
