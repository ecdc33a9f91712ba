"""A user's query, read-only, with a result of plain values."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

from neo4j import Result, Session, graph
from neo4j.exceptions import BrokenRecordError, ClientError
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from graphclust.errors import QueryError
from graphclust.progress import notice
from graphclust.stores import cypher_text
from graphclust.stores.base import PLAIN_TYPES, WRITE_REFUSED, Answer, Moment, Node, iso_moment
from graphclust.stores.neo4j.connection import Connection, first_line

# What may stand before a statement: EXPLAIN or PROFILE, and options such as CYPHER runtime=slotted.
_PREAMBLE = re.compile(
    r"(?:\s*(?:CYPHER(?:\s+\d+)?(?:\s+\w+\s*=\s*\w+)*|(?P<mode>EXPLAIN|PROFILE))\b)*\s*", re.I
)
# The server's own procedures that only tell about it. Others of their kind stop or change things.
_INFORMING = re.compile(r"dbms\.(components|info|list\w+|queryJmx|showCurrentUser)\(")
# These count as reading, but change what the server plans with or collects.
_MAINTAINING = re.compile(r"db\.(stats\.(clear|collect|stop)|resample|prepareForReplanning)")


@contextmanager
def answer(connection: Connection, cypher: str, parameters: Mapping[str, Any]) -> Iterator[Answer]:
    with connection.session(default_access_mode="READ", fetch_size=10_000) as session:
        try:
            _check_only_reads(session, cypher, dict(parameters))
            result = session.run(cypher, dict(parameters))
            yield Answer(result.keys(), _rows(result))
        except BrokenRecordError as error:
            raise _undecoded(error.__cause__) from error
        except ClientError as error:
            raise QueryError(f"The query failed: {first_line(error)}") from error


def plain(value: Any) -> Any:
    """What the embedded engine would give: dicts for nodes, and ISO 8601 text for times."""
    if type(value) in PLAIN_TYPES:
        return value
    match value:
        case dict():
            return {key: plain(item) for key, item in value.items() if not isinstance(item, bytes)}
        case list():
            return [plain(item) for item in value]
        case Date():
            return Moment(value.iso_format())
        case DateTime():
            return Moment(iso_moment(value.iso_format()))
        case graph.Entity():
            return _properties(value)
        case graph.Path():
            return plain({"nodes": list(value.nodes), "rels": list(value.relationships)})
        case Duration():
            return value.iso_format()
        case Time():
            return iso_moment(value.iso_format())
        case Point():
            return {"srid": value.srid, **dict(zip_longest("xyz", value))}
        # Inside a list, a map or a node, the driver leaves this for what it could not decode.
        case object(error=Exception() as cause):
            raise _undecoded(cause)
    return value


def _undecoded(cause: BaseException | None) -> QueryError:
    return QueryError(
        f"Neo4j sent a value that Python cannot hold ({cause}), such as a date outside the years 1 "
        "to 9999, or an unknown time zone. Read it with a query that returns toString(…) of it."
    )


def _properties(entity: graph.Entity) -> dict[str, Any]:
    properties = plain(dict(entity.items()))
    # The driver would keep every node and relationship until the result's end.
    for kept in ("_nodes", "_relationships"):
        getattr(entity.graph, kept, {}).clear()
    if isinstance(entity, graph.Node) and "GraphClust" not in entity.labels:
        properties = Node(properties)
        properties.labels = entity.labels
    return properties


def _rows(result: Result) -> Iterator[list[Any]]:
    for row in result:
        yield list(map(plain, row))
    summary = result.consume()
    if plan := summary.profile or summary.plan:
        for line in filter(None, plan["args"].get("string-representation", "").splitlines()):
            notice(line)


def _check_only_reads(session: Session, cypher: str, parameters: dict[str, Any]) -> None:
    """The server refuses a write only when it gets to one; its plan tells beforehand."""
    code = cypher_text.code(cypher)
    preamble = _PREAMBLE.match(code)
    assert preamble  # it may be empty
    start, end = preamble.span("mode") if preamble["mode"] else (0, 0)
    summary = session.run(f"{cypher[:start]} EXPLAIN {cypher[end:]}", parameters).consume()
    steps = list(_steps(summary.plan or {}))
    calls = [details for operator, details in steps if operator == "ProcedureCall"]
    is_showing = re.match(r"SHOW\b", code[preamble.end() :], re.IGNORECASE)
    is_informing = summary.query_type == "s" and (
        all(map(_INFORMING.match, calls)) if calls else is_showing
    )
    stops = any(operator.startswith("Terminate") for operator, _ in steps)
    if stops or any(map(_MAINTAINING.match, calls)):
        raise QueryError("This command would act on the server, and queries only read.")
    if not (summary.query_type == "r" or (is_informing and not cypher_text.writes(cypher))):
        raise QueryError(WRITE_REFUSED)


def _steps(plan: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The operators of a plan, with their details."""
    yield plan.get("operatorType", "").partition("@")[0], plan.get("args", {}).get("Details", "")
    for child in plan.get("children", ()):
        yield from _steps(child)
