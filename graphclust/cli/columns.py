"""The command that shows what reading decides, and saves that as a codebook."""

from typing import Annotated, Any

from typer import Option

from graphclust.cli import options, terminal
from graphclust.wording import in_words, listing, shorten

_VALUES_SHOWN = 8
_VALUE_WIDTH = 40


@options.passing_on(options.ANY_SOURCE)
def columns(
    source: options.Source = None,
    *,
    output: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Save the codebook, to edit and give to --codebook: .xlsx or .csv."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
    keywords: dict[str, Any],
) -> None:
    """Show what each column is taken for, and why. Nothing is stored."""
    with options.store_to_fill(store) as workspace:
        rows = workspace.columns(
            source=source, values=True, output=output, overwrite=overwrite, **keywords
        )
    by_column: dict[str, list[dict[str, Any]]] = {}
    for row in rows.to_dict("records"):
        by_column.setdefault(row["column"], []).append(row)
    if as_json:
        fields = ("column", "scale", "role", "why")
        terminal.print_json([{n: own[n] for n in fields} for own, *_ in by_column.values()])
    else:
        for own, *values in by_column.values():
            terminal.say(f"{own['column']}: {own['scale']}, {own['role']}", "bold")
            for line in (own["why"], *_values_in_words(own["scale"], values)):
                terminal.say_beside("    ", line)
    if output:
        terminal.tell(f"Wrote {output}. Edit it, and give it to --codebook.")


def _values_in_words(scale: str, rows: list[dict[str, Any]]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for row in rows:
        groups.setdefault(row["read_as"] or "", []).append(shorten(row["value"], _VALUE_WIDTH))
    return [
        f"Read as {read_as}: {in_words(tuple(values))}"
        if read_as
        else listing(values, _VALUES_SHOWN, " < " if scale == "ordinal" else " | ")
        for read_as, values in sorted(groups.items())
    ]
