"""The command line. Each command imports what it needs, so that the light ones start quickly."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import graphclust
from graphclust.cli import clustering, columns, files, storage, study, terminal
from graphclust.cli.options import Command, GroupedCommand
from graphclust.cli.questions import questions_help
from graphclust.errors import GraphClustError

_INTERRUPTED = 130

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100, "help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Command] = {
    "cluster": clustering.cluster,
    "columns": columns.columns,
    "show": study.show,
    "profile": study.profile,
    "name": study.name,
    "stability": study.stability,
    "shortlist": study.shortlist,
    "report": files.report,
    "export": files.export,
    "predict": clustering.predict,
    "moves": study.moves,
    "compare": clustering.compare,
    "algorithms": clustering.algorithms,
    "load": storage.load,
    "list": storage.list_contents,
    "query": storage.query,
    "write-property": storage.write_property,
    "write-links": storage.write_links,
    "copy": storage.copy,
    "restore": storage.restore,
    "drop": storage.drop,
    "generate": files.generate,
}
for name, command in _COMMANDS.items():
    app.command(name, cls=GroupedCommand)(command)


@app.callback(
    invoke_without_command=True,
    help="Find and explain clusters in a table, and keep them in a graph database.\n\n"
    + questions_help(),
)
def introduce(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        typer.echo(f"graphclust {graphclust.__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its status. A user's mistake is one message, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with terminal.reporting_progress():
            status = app(arguments, prog_name="graphclust", standalone_mode=False) or 0
    except typer.TyperException as error:
        terminal.complain(f"{error.format_message()} See --help.")
        return error.exit_code
    except GraphClustError as error:
        terminal.complain(str(error))
        return 1
    except MemoryError:
        terminal.complain("Out of memory. Use fewer rows or columns, or --scheduler.")
        return 1
    if status == _INTERRUPTED:
        terminal.tell("Stopped. The store holds only what was finished.")
    return status
