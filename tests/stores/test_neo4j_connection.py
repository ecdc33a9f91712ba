"""Outages, values that the driver cannot decode, and missing privileges."""

import select
import socket
import socketserver
import threading
import time
from contextlib import suppress

import pytest
from neo4j.exceptions import Forbidden

import graphclust as gc
from graphclust.errors import QueryError, StoreError
from graphclust.stores import address_of
from graphclust.stores.neo4j import write_lock
from graphclust.stores.neo4j.connection import Connection
from tests.servers import TEST_LABEL
from tests.stores.samples import PET_OPTIONS, assert_same_run, pets
from tests.stores.test_own_nodes import N, add_customers, assert_planted, segments


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to the real server, but drops every connection for a while at some text."""

    daemon_threads = True
    text, seconds, back_at = None, 0, 0


class Passing(socketserver.BaseRequestHandler):
    def handle(self):
        relay = self.server
        with suppress(OSError), socket.create_connection(relay.target) as server:
            others = {self.request: server, server: self.request}
            while time.monotonic() > relay.back_at:
                for end in select.select(list(others), [], [], 0.05)[0]:
                    data = end.recv(2**16)
                    if relay.text and relay.text in data:
                        relay.text, relay.back_at = None, time.monotonic() + relay.seconds
                        return
                    if not data:
                        return
                    others[end].sendall(data)


@pytest.fixture
def relay(neo4j_location):
    host, port = neo4j_location.partition("://")[2].rsplit(":", 1)
    with Relay(("127.0.0.1", 0), Passing) as relay:
        relay.target, relay.uri = (host, int(port)), f"bolt://127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay
        relay.shutdown()


def test_a_write_rides_out_ten_seconds(relay, monkeypatch):
    monkeypatch.setattr(write_lock, "TRANSACTION_BYTES", 20_000)
    with gc.open_store(relay.uri) as store:
        relay.text, relay.seconds = b"`FOUND`", 10
        run = store.cluster("pets", gc.CLICK(1.2), source=pets(), **PET_OPTIONS)
        assert relay.text is None
        assert_same_run(store.run(), run)


@pytest.mark.parametrize(
    "text", [b"collect(n)", b"elementId(n), n[", b"'turn'", b"SET n[$name]", b"AS answer"]
)
def test_an_outage_at_any_step_is_ridden_out(relay, neo4j_server, text):
    add_customers(neo4j_server, range(N))
    with gc.open_store(relay.uri) as store:
        relay.text, relay.seconds = text, 0.2
        store.cluster(nodes="Customer", id="code", write_property="segment")
        assert store.query("RETURN 1 AS answer").answer[0] == 1
    assert relay.text is None
    assert_planted(segments(neo4j_server))


@pytest.mark.parametrize(
    "value", ["date('0000-01-01')", "[date('+10000-01-01')]", "{a: datetime('0000-01-01T00:00Z')}"]
)
def test_a_value_that_the_driver_cannot_decode_is_named(neo4j_location, value):
    with gc.open_store(neo4j_location) as store:
        for read in (store.query, lambda cypher: store.load(cypher=cypher)):
            with pytest.raises(QueryError, match=r"Python cannot hold.*toString"):
                read(f"RETURN {value} AS x")


def test_one_such_date_on_a_node_leaves_its_column_in(neo4j_location, neo4j_server):
    add_customers(neo4j_server, range(N))
    neo4j_server.run(f"MATCH (c:{TEST_LABEL} {{code: 3}}) SET c.joined = date('0000-01-01')")
    with gc.open_store(neo4j_location) as store:
        with pytest.raises(QueryError, match="Python cannot hold"):
            store.load(cypher="MATCH (c:Customer) RETURN c")
        store.load(nodes="Customer", id="code")
        table = store.table("Customer")
    joined = table.columns[table.names.index("joined")]
    assert (joined.attribute.scale, joined.attribute.role) == ("date", "feature")
    assert "0000-01-01" in joined.own_cells().to_pylist()


def test_a_refusal_says_which_privileges_are_needed(neo4j_location):
    # Only Enterprise has roles, so the driver's error is raised here.
    connection = Connection(address_of(neo4j_location))
    with pytest.raises(StoreError, match=r"architect.*publisher"), connection.session():
        raise Forbidden
    connection.close()
