"""The image of docker/Dockerfile, as an ordinary user with a read-only root."""

import json

import graphclust as gc
from tests.containers.stack import CLUSTER, NEO4J

PROBE = "id -u; touch /x /tmp/x; touch /data/x"


def test_the_tests_run_it_as_they_say(stack, toolkit):
    printed = toolkit(f"-c '{PROBE}'", entrypoint=["sh"]).finish()
    assert int(printed.out) == stack.folder.stat().st_uid != 0
    assert printed.err.count("Read-only file system") == 2


def test_its_own_user_is_not_root_and_can_write_where_it_works(stack):
    [image] = {each.image for each in stack.containers("scheduler")}
    probe = ["-c", "id -u; touch x /cache/x"]
    assert image.client.containers.run(image, probe, entrypoint=["sh"], remove=True) == b"1000\n"


def test_a_mounted_file_becomes_a_report(stack, first_run):
    assert "4 clusters" in first_run.out
    report = stack.folder / "report.html"
    assert "market hall" in report.read_text()
    assert report.stat().st_uid == stack.folder.stat().st_uid != 0


def test_a_second_run_is_compiled_and_reaches_neo4j(stack, first_run, toolkit, stack_location):
    second_run = toolkit(f"{CLUSTER} --store {NEO4J}").finish()
    assert ("Compiling" in first_run.err, "Compiling" in second_run.err) == (True, False)
    with (
        gc.open_store(stack_location) as far,
        gc.open_store(stack.folder / "graphclust.db") as near,
    ):
        assert far.run().to_dict()["clusters"] == near.run().to_dict()["clusters"] != []
    assert stack.neo4j.run("MATCH (r:Record) RETURN count(r) AS n") == [{"n": 1200}]


def test_the_embedded_store_answers_a_named_query(toolkit):
    assert len(json.loads(toolkit("query clusters --json").finish().out)) == 4


def test_docker_stop_ends_a_command_at_once(toolkit):
    command = toolkit("load customers.csv --store stopped.db", hold="Storing the table")
    command.container.stop(timeout=30)
    assert "Stopped" in command.finish(status=130).err
