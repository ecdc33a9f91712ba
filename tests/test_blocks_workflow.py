"""Blocks from the command line: its cards, its graph, and the manual's walk-through on Neo4j."""

import re
import shlex
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from graphclust.datasets import make_rings
from graphclust.stores.neo4j.synthetic import REMOVAL

PAGE = Path(__file__).parents[1] / "docs/blocks.md"


@pytest.fixture
def emptied_server(neo4j_server, neo4j_location):
    yield neo4j_server
    neo4j_server.run(REMOVAL)


def test_the_walk_through(graphclust, emptied_server, neo4j_location, monkeypatch):
    [script] = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.M | re.S)
    setting, *commands = script.replace("neo4j://localhost", neo4j_location).split("\ngraphclust ")
    monkeypatch.setenv(*setting.removeprefix("export ").split("="))
    generate, cluster, shares, cards = map(shlex.split, commands)
    graphclust(*generate)
    blocks = graphclust(*cluster, "--json")["clusters"][:5]

    links, planted = make_rings(2000, n_rings=5)
    rings = links["client"][planted >= 0].groupby(planted[planted >= 0]).agg(lambda x: frozenset(x))
    assert {frozenset(each["members"]) for each in blocks} == set(rings)
    assert len(graphclust(*shares, "--json")) == len(blocks[0]["traits"]) == 8
    users = links.groupby("thing")["client"].agg(lambda x: frozenset(x))
    rows = graphclust(*cards, "--json")
    assert [(row["block"], row["card"]) for row in rows] == [
        (each["number"], card) for each in blocks for card in sorted(each["values"]["USES_CARD"])
    ]
    assert all(set(row["clients"]) == users[row["card"]] for row in rows)

    assert REMOVAL in " ".join(graphclust(*generate, status=1).err.split())
    assert REMOVAL in PAGE.read_text()
    graphclust("drop", "Client")
    count = "MATCH (:Client)-[link]-() RETURN count(link) AS n"
    assert emptied_server.run(count) == [{"n": len(links)}]


def test_only_rings_go_to_a_server(graphclust):
    assert "--kind rings" in graphclust("generate", "neo4j://localhost", status=1).err


def test_cards_and_the_graph_of_members(graphclust):
    graphclust("generate", "links.csv", "--kind", "rings", "--rows", 500, "--param", "n_rings=2")
    run = graphclust(
        "cluster", "links.csv", "--group-by", "client", "--algorithm", "blocks", "--json"
    )
    links, first = pd.read_csv("links.csv"), run["clusters"][0]
    card = " ".join(graphclust("show", "--cluster", 0).out.split())
    assert ", ".join(first["members"]) in card
    for thing in first["values"]["thing"]:
        holders = links["client"][links["thing"] == thing]
        assert holders.isin(first["members"]).all()
        assert f"{len(holders)} of {first['support']} thing: {thing} (no other)" in card

    graphclust("export", "--output", "g.graphml", "--members")
    graph = nx.read_graphml("g.graphml")
    assert not list(nx.isolates(graph))
    graph = nx.relabel_nodes(graph, dict(graph.nodes("value")))
    expected = set()
    for block in run["clusters"]:
        things, members = block["values"]["thing"], block["members"]
        own = links[links["client"].isin(members) & links["thing"].isin(things)]
        expected |= {*zip(own["client"], own["thing"], strict=True)}
        expected |= {(str(block["number"]), each) for each in things + members}
    assert set(map(frozenset, graph.edges)) == set(map(frozenset, expected))
    assert "--members" in graphclust("export", "--output", "r.csv", "--members", status=1).err
