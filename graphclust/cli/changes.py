"""What has changed since a run, laid out for a terminal: sizes, answers, and who moved."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from graphclust.cli.terminal import print_table, say, tell
from graphclust.wording import counted, percent, shorten

if TYPE_CHECKING:
    from graphclust.result import Run

_MOST_LINES = 20
# With more clusters than this, a cross-table is too wide, and the largest moves are listed.
_MOST_CROSSED = 12

Records = Sequence[Mapping[str, Any]]
Write = Callable[[str], None]


def print_since(run: "Run", changes: Mapping[Any, Records], aside: bool) -> None:
    """How new rows differ from a run's. ``aside`` keeps standard output free for JSON."""
    write: Write = tell if aside else say
    largest = sorted(changes["sizes"], key=lambda each: -each["before"])[:_MOST_LINES]
    if largest:
        write("Shares of the rows, in the run and now:")
    for each in sorted(largest, key=lambda each: each["cluster"]):
        name = f": {each['name']}" if each["name"] else ""
        write(f"{_shares(each)}   Cluster {each['cluster']}{name}")
    if more := len(changes["sizes"]) - len(largest):
        write(f"… and {counted(more, 'smaller cluster')}.")
    if drift := changes["drift"]:
        write("Columns that have moved, each with its largest change:")
    for each in drift[:_MOST_LINES]:
        write(f"{_shares(each)}   {shorten(each['column'], 60)}: {shorten(each['value'], 40)}")
    if more := len(drift[_MOST_LINES:]):
        write(f"… and {counted(more, 'more column')}.")
    if moves := changes.get("moves"):
        write(_totals(moves, is_one_run=True))
        if not aside and any(each["from"] != each["to"] for each in moves):
            _print_crossed(run, run, moves)


def print_moves(before: "Run", after: "Run", moves: Records) -> None:
    say(f"From {before.dataset} ({before.id}) to {after.dataset} ({after.id})", "bold")
    _print_crossed(before, after, moves)
    say(_totals(moves, is_one_run=False))


def _shares(change: Mapping[str, Any]) -> str:
    points = f"{100 * (change['now'] - change['before']):+z.1f} points"
    return f"{change['before']:7.1%} → {change['now']:6.1%} {points:>13}"


def _totals(moves: Records, is_one_run: bool) -> str:
    """In two runs, one number may be two clusters, so a change of number is no move."""
    came, went = (sum(m["rows"] for m in moves if m[end] is None) for end in ("from", "to"))
    both = sum(each["rows"] for each in moves) - came - went
    text = f"{counted(both, 'row')} in both, {came:,} came and {went:,} went."
    if not (is_one_run and both):
        return text
    stayed = sum(each["rows"] for each in moves if each["from"] == each["to"])
    return f"{text} Of those in both, {both - stayed:,} ({percent(1 - stayed / both)}) moved."


def _print_crossed(before: "Run", after: "Run", moves: Records) -> None:
    def title(run: "Run", number: int | None, absent: str) -> str:
        if number is None or number < 0:
            return absent if number is None else "no cluster"
        return f"{number} {shorten(run.clusters[number].name or '', 24)}".strip()

    def in_order(end: str) -> list[int | None]:
        return sorted({m[end] for m in moves}, key=lambda n: (n is None, n == -1, n or 0))

    rows = Counter({(each["from"], each["to"]): each["rows"] for each in moves})
    sources, targets = in_order("from"), in_order("to")
    if max(len(sources), len(targets)) <= _MOST_CROSSED + 2:
        heads = ["from ╲ to", *(title(after, each, "went") for each in targets)]
        print_table(
            heads,
            ([title(before, a, "came"), *(f"{rows[a, b]:,}" for b in targets)] for a in sources),
        )
        return
    largest = rows.most_common(_MOST_LINES)
    print_table(
        ["from", "to", "rows"],
        ((title(before, a, "came"), title(after, b, "went"), f"{n:,}") for (a, b), n in largest),
    )
    if more := len(rows) - len(largest):
        say(f"… and {counted(more, 'smaller move')}. `moves --json` gives all.")
