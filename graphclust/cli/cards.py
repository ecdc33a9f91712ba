"""A run's clusters in the terminal, in the form that its `Presentation` asks for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphclust.cli.terminal import print_table, say, say_beside
from graphclust.result.blocks import holders_words, member_names
from graphclust.result.sentences import (
    interval_words,
    outcome_details,
    overall_words,
    row_noun,
    rule_words,
)
from graphclust.wording import (
    ANSWERED_LITTLE,
    counted,
    joint_after,
    percent,
    shorten,
    stability_words,
    times,
    without_instruction,
)

if TYPE_CHECKING:
    from graphclust.result import Cluster, Run, Trait
    from graphclust.table.schema import Attribute

_TRAITS_SHOWN = 5
_MEMBERS_SHOWN = 12
_THINGS_SHOWN = 8
_TEXT_WIDTH = 120
# A few blanks are not worth a note on every line. One cluster in full has each base.
_NEARLY_ALL = 0.9


def print_cards(run: "Run", clusters: Sequence["Cluster"]) -> None:
    _CARDS[run.presentation.cards](run, clusters)


def heading(run: "Run", cluster: "Cluster") -> str:
    weighted = " weighted" if run.basis.weight else ""
    said = [f"{counted(cluster.support, row_noun(run))} ({percent(run.share(cluster))}{weighted})"]
    if cluster.answered_little:
        said.append(ANSWERED_LITTLE.lower())
    elif run.presentation.shows_lift:
        said.append(f"lift {times(cluster.lift)}")
    if cluster.surprise is not None:
        said.append(f"surprise {cluster.surprise:,.0f} bits")
    if cluster.stability is not None:
        said.append(f"{stability_words(cluster.stability)} ({cluster.stability:.2f})")
    name = f' "{cluster.name}"' if cluster.name else ""
    return f"{run.presentation.noun.capitalize()} {cluster.number}{name}: {', '.join(said)}"


def print_overall(run: "Run") -> None:
    if run.outcome:
        say(overall_words(run, run.chosen_rows, lambda text: shorten(text, _TEXT_WIDTH)))


def print_outcome(run: "Run", cluster: "Cluster") -> None:
    """The line that leads a card, if the run has an outcome."""
    if (overall := run.outcome) and cluster.outcome is not None:
        figures = _beside(run, overall.written(cluster.outcome), overall.written(overall.value))
        name = shorten(overall.words, _TEXT_WIDTH)
        say_beside(figures, f"{name} ({outcome_details(overall, cluster)})")


def _print_shares(run: "Run", clusters: Sequence["Cluster"]) -> None:
    attributes = {each.name: each for each in run.attributes}
    share = "weighted share" if run.basis.weight else "share"
    say(f"Each line gives a {share} of the cluster's rows vs the share of {run.all_rows}.")
    if any(each.base_of(t) < each.support for each in clusters for t in each.traits):
        say("Both are of those who were asked.")
    for cluster in clusters:
        say()
        say(heading(run, cluster), "bold")
        print_outcome(run, cluster)
        for trait in cluster.traits[:_TRAITS_SHOWN]:
            shares = _beside(run, percent(trait.share), percent(trait.overall))
            base = cluster.base_of(trait)
            asked = f" ({base:,} asked)" if base < _NEARLY_ALL * cluster.support else ""
            say_beside(shares, _phrase(trait, attributes[trait.attribute]) + asked)
        for rest in _rest(cluster):
            say_beside(" " * _margin(run), rest)


def _print_rules(run: "Run", rules: Sequence["Cluster"]) -> None:
    say("A row belongs to the first rule whose conditions it meets.")
    for rule in rules:
        say()
        say(heading(run, rule), "bold")
        print_outcome(run, rule)
        joint = "else if " if rule.number else "if "
        for trait in rule.traits:
            say_beside(joint.rjust(_margin(run)), _phrase(trait, is_exact=True))
            joint = "and "
        if not rule.traits:
            say_beside(" " * _margin(run), rule.formula)


def _print_blocks(run: "Run", blocks: Sequence["Cluster"]) -> None:
    say("Each thing comes with how many members hold it, and how many other rows do.")
    for block in blocks:
        say()
        say(heading(run, block), "bold")
        print_outcome(run, block)
        print_block(run, block, _MEMBERS_SHOWN, _THINGS_SHOWN)


def print_block(
    run: "Run", block: "Cluster", most_members: int | None = None, most_things: int | None = None
) -> None:
    """Who is in it, and what they share: all of both, by default."""
    names, traits = member_names(block, most_members), block.traits[:most_things]
    holders = [holders_words(block, each, run.n_rows) for each in traits]
    width = max(_margin(run) - 2, *(len(inside) for inside, _ in holders))
    more = f" and {block.support - len(names):,} more" if block.support > len(names) else ""
    members = ", ".join(shorten(each, _TEXT_WIDTH) for each in names)
    say_beside(f"{'members':>{width}}  ", members + more)
    for trait, (inside, outside) in zip(traits, holders, strict=True):
        say_beside(f"{inside:>{width}}  ", f"{_phrase(trait)} ({outside})")
    if n_more := len(block.traits) - len(traits):
        say_beside(" " * (width + 2), f"and {counted(n_more, 'more thing')}")


def _print_boxes(run: "Run", clusters: Sequence["Cluster"]) -> None:
    def words(cluster: "Cluster") -> str:
        by_column: dict[str, str] = {}
        # Patterns that were stored without rules are their values, where a box's first few stand
        # for the rest.
        most = 2 * _TRAITS_SHOWN if run.presentation.is_ranked else _TRAITS_SHOWN
        for trait in cluster.traits[:most]:
            said = by_column.get(trait.attribute)
            option = shorten(trait.words, _TEXT_WIDTH)
            by_column[trait.attribute] = f"{said} + {option}" if said else _phrase(trait)
        return "; ".join([*by_column.values(), *_rest(cluster, most)])

    cells = [[percent(run.share(each)), times(each.lift), words(each)] for each in clusters]
    _print_list(run, clusters, ["Share", "Lift", "Values, rarest first"], cells)


def _print_patterns(run: "Run", patterns: Sequence["Cluster"]) -> None:
    cells = [[rule_words(run, each, lambda text: shorten(text, _TEXT_WIDTH))] for each in patterns]
    _print_list(run, patterns, ["What goes together"], cells)


def _print_list(
    run: "Run", clusters: Sequence["Cluster"], headers: list[str], cells: list[list[str]]
) -> None:
    """A line a cluster: its number, outcome and size, and then ``cells``, which end in words."""
    overall, rows = run.outcome, []
    for cluster, (*figures, words) in zip(clusters, cells, strict=True):
        value = "" if cluster.outcome is None or not overall else overall.written(cluster.outcome)
        outcome = [value, interval_words(overall, cluster)] if overall else []
        name = f'"{cluster.name}": ' if cluster.name else ""
        rows.append([cluster.number, *outcome, f"{cluster.support:,}", *figures, name + words])
    leading = ["Rate" if overall.is_rate else "Mean", "95% CI"] if overall else []
    say()
    print_table(["#", *leading, f"{row_noun(run).capitalize()}s", *headers], rows)


def _beside(run: "Run", here: str, overall: str) -> str:
    """Two figures, in a margin that is wide enough for the run's mean."""
    width = max(len(">99.9"), len(run.outcome.written(run.outcome.value)) if run.outcome else 0)
    return f"{here:>{width + 2}} vs {overall:<{width}} "


def _margin(run: "Run") -> int:
    return len(_beside(run, "", ""))


def _phrase(trait: "Trait", attribute: "Attribute | None" = None, is_exact: bool = False) -> str:
    name, words = trait.attribute, trait.words
    rest = name.partition("?")[2]
    names_option = attribute and any(x in rest and x in words for x in attribute.values)
    if attribute and attribute.is_set and (attribute.has_options or names_option):
        name = without_instruction(name)
    name = shorten(name, _TEXT_WIDTH)
    words = words if is_exact else shorten(words, _TEXT_WIDTH)
    return name + joint_after(name) + words


def _rest(cluster: "Cluster", shown: int = _TRAITS_SHOWN) -> list[str]:
    more = len(cluster.traits) - shown
    return [f"and {counted(more, 'more column')}"] if more > 0 else []


_CARDS = {
    "shares": _print_shares,
    "boxes": _print_boxes,
    "patterns": _print_patterns,
    "rules": _print_rules,
    "blocks": _print_blocks,
}
