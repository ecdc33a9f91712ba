"""Where the tests get a real Neo4j from, and an empty store of either kind."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from neo4j import GraphDatabase

REPOSITORY = Path(__file__).parents[1]
IMAGE = os.environ.get("NEO4J_IMAGE") or "neo4j:5.26.30-community"
# Tests that play a user with nodes of their own give those this label, so that they are removed.
TEST_LABEL = "GraphClustTest"


class Server:
    """A Neo4j server, reached through the official driver alone."""

    def __init__(self, uri, password, username="neo4j", database=None):
        self.uri = uri
        self.auth = (username, password)
        self.database = database

    def run(self, cypher, **parameters):
        with (
            GraphDatabase.driver(
                self.uri, auth=self.auth, notifications_min_severity="OFF"
            ) as driver,
            driver.session(database=self.database) as session,
        ):
            return session.run(cypher, parameters).data()

    @contextmanager
    def borrowed(self):
        """Its location, with the credentials in the environment. What is stored goes afterwards."""
        if self.run("MATCH (n:GraphClust) RETURN n.id LIMIT 1"):
            pytest.fail(
                f"{self.uri} already holds graphclust data, which the tests will not remove. Use "
                "another server or, if a killed test left it: MATCH (n:GraphClust) DETACH DELETE n"
            )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NEO4J_USERNAME", self.auth[0])
            patch.setenv("NEO4J_PASSWORD", self.auth[1])
            patch.setenv("NEO4J_DATABASE", self.database or "")
            try:
                yield self.uri
            finally:
                self.run(
                    f"MATCH (n:GraphClust|{TEST_LABEL}) "
                    "CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS"
                )


class MavenServer(Server):
    """A server of our own, from scripts/neo4j."""

    def __init__(self, home):
        self.port = spare_port()
        self.home = home
        super().__init__(f"bolt://127.0.0.1:{self.port}", secrets.token_hex(12))

    def script(self, action):
        subprocess.run(
            [REPOSITORY / "scripts/neo4j", action, "--port", str(self.port), "--home", self.home],
            # The tests are over before Java's optimising compiler would repay its time.
            env=os.environ
            | {"NEO4J_PASSWORD": self.auth[1], "JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1"},
            check=True,
        )

    def start(self):
        self.script("start")

    def kill(self):
        os.kill(int((self.home / "pid").read_text()), 9)

    def stop(self):
        self.script("stop")


class ContainerServer(Server):
    """A server of our own, in Docker."""

    def __init__(self):
        from testcontainers.community.neo4j import Neo4jContainer

        password = secrets.token_hex(12)
        self.container = Neo4jContainer(IMAGE, username="neo4j", password=password).with_envs(
            NEO4J_server_memory_heap_max__size="1g", NEO4J_dbms_usage__report_enabled="false"
        )
        # `with_bind_ports` cannot name an interface, but `ports` goes to Docker as it is.
        self.container.ports = {"7687": ("127.0.0.1", None)}
        super().__init__(None, password)

    def start(self):
        self.container.start()
        self.uri = self.container.get_connection_url()

    def stop(self):
        self.container.stop()


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def docker_runs():
    return (
        shutil.which("docker")
        and subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    )


def has_java():
    return shutil.which("java") and shutil.which("mvn")


@contextmanager
def started(server):
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that need servers. Those of one mark, or else of one file, share a worker."""
    for item in items:
        params = getattr(item, "callspec", None) and item.callspec.params
        is_param = any(isinstance(x, str) and x == "neo4j" for x in (params or {}).values())
        group = item.path.stem
        if is_param or "neo4j_server" in item.fixturenames:
            item.add_marker(group := "neo4j")
        elif "stack" in item.fixturenames:
            item.add_marker(group := "containers")
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """The server that the environment names, else a container, else one from Maven."""
    if uri := os.environ.get("GRAPHCLUST_TEST_NEO4J_URI"):
        username = os.environ.get("NEO4J_USERNAME", "neo4j")
        password = os.environ.get("NEO4J_PASSWORD", "")
        yield Server(uri, password, username, os.environ.get("NEO4J_DATABASE"))
    elif docker_runs():
        with started(ContainerServer()) as server:
            yield server
    elif has_java():
        with started(MavenServer(tmp_path_factory.mktemp("neo4j"))) as server:
            yield server
    else:
        unavailable("no Neo4j: set GRAPHCLUST_TEST_NEO4J_URI, or install Docker, or Java and Maven")


@pytest.fixture
def killable_server(tmp_path):
    """A server that one test has to itself."""
    if not has_java():
        unavailable("killing a server takes one of our own: install Java and Maven")
    with started(MavenServer(tmp_path / "neo4j")) as server:
        yield server
        server.kill()  # A clean stop takes ten seconds.


@pytest.fixture
def neo4j_location(neo4j_server):
    """An empty Neo4j store."""
    with neo4j_server.borrowed() as location:
        yield location


@pytest.fixture(params=["embedded", "neo4j"])
def store_location(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "neo4j":
        return request.getfixturevalue("neo4j_location")
    return str(tmp_path / "store.db")
