"""Options that several commands share."""

import functools
import inspect
import json
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from graphclust.errors import ParameterError

if TYPE_CHECKING:
    from graphclust.workspace import Workspace

Command = Callable[..., None]

Store = Annotated[
    str | None,
    Option(
        metavar="FILE_OR_URI",
        help="A file, or neo4j://host:7687. Default: $GRAPHCLUST_STORE, else graphclust.db.",
    ),
]
UnusedStore = Annotated[str | None, Option("--store", hidden=True)]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Run = Annotated[str, Argument(help="A run's id, a data set (its latest run), or latest.")]
RunName = Annotated[
    str, Argument(metavar="[RUN]", help="A run's id, a data set (its latest run), or latest.")
]
Limit = Annotated[int, Option(min=0, metavar="N", help="The most to print; 0 for all.")]
ClusterLimit = Annotated[
    int | None,
    Option(
        "--limit",
        min=0,
        metavar="N",
        help="The most clusters to print; 0 for all. Default: up to 10.",
    ),
]
Sort = Annotated[
    str | None, Option(metavar="KEY", help="Print the clusters by size or by outcome.")
]
Params = Annotated[
    list[str] | None, Option("--param", metavar="NAME=VALUE", help="Set a parameter. Repeatable.")
]
Clusters = Annotated[
    int | None, Option("--clusters", "-k", metavar="N", help="How many clusters. Default: chosen.")
]
Output = Annotated[
    str | None,
    Option(metavar="FILE", help="Write the rows with a cluster column: .csv, .parquet or .xlsx."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Let an output replace a file that graphclust did not write.")
]

Source = Annotated[
    str | None,
    Argument(help="A file, a folder, - for standard input, a stored data set, or neo4j://host."),
]


def _text(metavar: str, purpose: str) -> Any:
    return Annotated[str | None, Option(metavar=metavar, help=purpose)]


def _switch(flag: str, purpose: str) -> Any:
    return Annotated[bool | None, Option(flag, help=purpose)]


def _texts(metavar: str, purpose: str) -> Any:
    return Annotated[list[str] | None, Option(metavar=metavar, help=f"{purpose} Repeatable.")]


Scores = Annotated[bool, Option("--scores", help="Add each row's confidence and typicality.")]

FILE_FORMAT: dict[str, Any] = {
    "header": Annotated[bool | None, Option(help="Whether the first row names the columns.")],
    "header_rows": Annotated[
        int | None, Option(metavar="N", help="How many rows make the header. Default: detected.")
    ],
    "skip_rows": Annotated[int | None, Option(metavar="N", help="Lines above the header.")],
    "sheet": _text("NAME", "The sheet of a workbook. Default: the first."),
    "separator": _text("CHARACTER", "What separates cells. Default: detected."),
    "decimal": _text("MARK", "The decimal mark, '.' or ','. Default: detected."),
    "date_order": _text("ORDER", "dmy or mdy, for dates such as 01/02/2024."),
    "encoding": _text("NAME", "The text encoding. Default: detected."),
    "as_of": _text("DATE", "With --group-by: count days back from this. Default: the latest."),
}
REMEDIES: dict[str, Any] = {
    "codebook": _text("FILE", "Map the new rows' columns and values to the run's."),
    "ignore": _texts("COLUMN", "Go on without a column that has become something else."),
    "accept": _texts("COLUMN", "Take a column as it is, though it looks like something else."),
}
COLUMN_ROLES: dict[str, Any] = {
    "codebook": _text("FILE", "Read by this codebook, which `graphclust columns` writes."),
    "label": _text("COLUMN", "Known classes to score against; never clustered."),
    "id": _text("COLUMN", "The rows' key; never clustered."),
    "weight": _text("COLUMN", "The rows' weights, for Segments and k-modes; never clustered."),
    "weight_kind": _text("KIND", "counts or sampling. Default: judged from the weights."),
    "ignore": _texts("COLUMN", "Keep a column but do not cluster it."),
    "numeric": _texts("COLUMN", "Read a column as numbers, cut into ranges."),
    "categorical": _texts("COLUMN", "Read each distinct cell as a value."),
    "ordinal": _texts("COLUMN", "Read a column as values in an order."),
    "multi": _texts("COLUMN", "Read each cell as a set of options, joined by ; or | or a comma."),
    "missing": _texts("TEXT", "Cells that mean missing, such as '?'."),
    "keep": _texts("TEXT", "Cells such as NA or 999 that are values after all."),
    "baskets": _switch("--baskets", "Each line is a set of items."),
    "group_by": _text("COLUMN", "Roll the lines of each key, such as a customer, up into a row."),
    "spend": _text("COLUMN", "With --group-by: each line's money, or a product: 'qty*price'."),
    "keep_case": _texts("COLUMN", "Keep letter cases apart."),
    "ignore_case": _texts("COLUMN", "Join letter cases."),
}
GRAPH_PART: dict[str, Any] = {
    "nodes": _text("LABEL", "Read these nodes of the graph at SOURCE, or else of the store."),
    "via": _texts(
        "TYPE", "Make a set of each node's neighbours by this relationship; '*' for all."
    ),
    "cypher": _text("TEXT", "Read the rows of a query on that graph instead."),
}
ANY_SOURCE = GRAPH_PART | COLUMN_ROLES | FILE_FORMAT
LOADING = ANY_SOURCE | {
    "where": _texts("COLUMN=VALUE", "Cluster only these rows; also != < <= > >=."),
    "name": _text("TEXT", "The data set's name. Default: the file's stem."),
    "records": _switch("--records", "Also store a Record node for each row."),
    "replace": _switch("--replace", "Replace a different data set of that name, and its runs."),
}
FITTING = LOADING | {
    "use": _texts("PATTERN", "Cluster only these columns, such as 'Q5_*' or History:Pets."),
    "outcome": _texts(
        "COLUMN[=VALUE]", "Explain this: a yes/no column, a number, or a condition as in --where."
    ),
    "report": _text("FILE", "Write a self-contained .html page or, for one run, .pptx slides."),
    "overwrite": Overwrite,
}
CLUSTERING = FITTING | {
    "like": _text("RUN", "Number and name the clusters after this run's."),
    "output": Output,
    "scores": Scores,
    "write_property": _text(
        "NAME",
        "Set this property to each source node's cluster. Needs --id, and --replace to "
        "overwrite a property of your own.",
    ),
    "write_links": _switch(
        "--write-links", "Link the clusters to their nodes, which must be in the store's database."
    ),
    "scheduler": _text("ADDRESS", "Run on a Dask cluster; --output is then a new folder."),
}
EXPORTING: dict[str, Any] = {
    "scores": Scores,
    "members": _switch("--members", "In a graph, add each clustered row and its links."),
    "table": _text("NAME", "The table that the SQL reads. Default: the data set's name."),
    "dialect": _text("NAME", "SQL for another engine than SQLite, DuckDB and PostgreSQL."),
    "questions": Annotated[
        int | None, Option(min=1, metavar="N", help="How many the typing tool asks. Default: 10.")
    ],
}

_SHORT_HELP = 12
_GROUPS: dict[str, list[Any]] = {
    "Most used": ["clusters", "outcome", "output", "report", "use", "id", "label", "ignore"],
    "Rows and results": [
        "where",
        "weight",
        "weight_kind",
        "like",
        "scores",
        "overwrite",
        "limit",
        "sort",
        "as_json",
    ],
    "Order lines": ["group_by", "spend", "as_of"],
    "Algorithm": ["algorithm", "params", "alpha", "full_space", "min_support", "vertical"],
    "Store": ["store", "name", "replace", "records", "scheduler"],
    "Your own graph": [*GRAPH_PART, "write_property", "write_links"],
    "If a column is misread": [*COLUMN_ROLES, *REMEDIES],
    "If the file is misread": list(FILE_FORMAT),
}


def store_to_fill(location: str | None) -> "Workspace":
    """The store, whose file is created only when something is stored."""
    from graphclust.stores import connect
    from graphclust.workspace import Workspace

    return Workspace(connect(location, create=True, lazily=True))


def passing_on(options: dict[str, Any]) -> Callable[[Command], Command]:
    """Add options that `Workspace` takes as they are. Those given arrive as ``keywords``."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**given: Any) -> None:
            keywords = {name: given.pop(name) for name in options}
            command(**given, keywords={k: v for k, v in keywords.items() if v is not None})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "keywords"]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in options.items()
        ]
        gathered.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        gathered.__annotations__ = {each.name: each.annotation for each in own + added}
        return gathered

    return decorate


class GroupedCommand(TyperCommand):
    """A command whose help, if it is long, has its options under headings."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = {
            each.name: record
            for each in self.get_params(ctx)
            if (record := each.get_help_record(ctx))
        }
        arguments = [each.name for each in self.params if each.param_type_name == "argument"]
        groups = {"Arguments": arguments} | (_GROUPS if len(records) > _SHORT_HELP else {})
        for title, names in [
            *groups.items(),
            ("Options" if len(groups) == 1 else "Other", [*records]),
        ]:
            if rows := [records.pop(name) for name in names if name in records]:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that takes one value and is given twice. Typer would keep the last."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                ctx.fail(f"{option.opts[0]} takes one value, and was given {count} times.")
        return super().parse_args(ctx, args)


def named_texts(params: list[str] | None) -> dict[str, str]:
    texts: dict[str, str] = {}
    for name, equals, text in (param.partition("=") for param in params or ()):
        if not (name and equals):
            raise ParameterError(f"--param takes NAME=VALUE, not {name!r}.")
        _set_once(texts, name.strip().removeprefix("$"), text)
    return texts


def named_values(params: list[str] | None, flags: dict[str, Any] | None = None) -> dict[str, Any]:
    """Python parameters: numbers, lists, true, false and none in any letter case, or else text.

    ``flags`` are those that have an option of their own, with None where it was not given.
    """
    values = {name: value for name, value in (flags or {}).items() if value is not None}
    for name, text in named_texts(params).items():
        _set_once(values, name.replace("-", "_"), _value(text))
    return values


def _set_once(values: dict[str, Any], name: str, value: Any) -> None:
    if name in values:
        raise ParameterError(f"The parameter {name} was given twice. Give it once.")
    values[name] = value


def _value(text: str) -> Any:
    for parse in (
        int,
        float,
        json.loads,
        lambda text: json.loads(text.lower().replace("none", "null")),
    ):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
