"""What the slides say: the sizes, the outcome, the summary, a slide a cluster, and the method."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from graphclust import __version__
from graphclust.output.formats import for_xml
from graphclust.output.privacy import MIN_ROWS_FOR_SHARES, Disclosure
from graphclust.output.slides.boards import Board, Figures
from graphclust.output.slides.canvas import BODY, Canvas, add_text
from graphclust.output.slides.charts import MARKERS, Axis, Series
from graphclust.output.slides.text import ACCENT, INK, MUTED, Paragraph, Words, own
from graphclust.progress import phase
from graphclust.result import Cluster, Run, Trait
from graphclust.result.blocks import member_names
from graphclust.result.groups import Groups
from graphclust.result.profile import questions
from graphclust.result.sentences import (
    found_words,
    interval_words,
    overall_words,
    parted_remark,
    row_noun,
    rule_words,
    sentences_of,
)
from graphclust.result.summary import Chart, summary
from graphclust.table.rows import EncodedTable
from graphclust.wording import (
    ANSWERED_LITTLE,
    counted,
    joint_after,
    listing,
    percent,
    stability_words,
    without_instruction,
)

MAX_CLUSTERS = 24
MAX_TRAITS = 10
_MAX_MEMBERS = 12
_MAX_CONDITIONS = 6
_OPTION = re.compile(r"(?<!\w)--?[a-z]|\w=")
# The summary has a cluster for each. They are the page's.
_COLOURS = (
    *("14708A", "B85C14", "6B4FA8", "2E7D46", "B8336A"),
    *("55616D", "8A6D00", "2C55C0", "8C3B2E", "5C7300"),
)
_GREY = "A0A9B3"
_MARKS = {1: "▲", 0: "", -1: "▼"}
_SUMMARY_WIDTH = 450
_METHODS = {
    "patterns": "A pattern is some values that occur together more often than chance would have "
    "it. A row can be in several. Each is told by the value that its others predict best.",
    "rules": "Each rule marks out rows in which the outcome differs from the rest. A row belongs "
    "to the first rule whose conditions it meets.",
    "blocks": "A block is some rows that share more things than chance explains.",
    "boxes": "A cluster is the rows that have one of its values in each of its columns.",
    "shares": "A cluster is described by the answers that set it apart most.",
}


def write_slides(run: Run, table: EncodedTable | None, path: Path) -> None:
    """``table`` is None when the rows stayed on a Dask cluster, and there is then no summary."""
    deck = _Deck(run, table)
    deck.disclosure.announce()
    with phase("Drawing the slides"):
        canvas = Canvas(for_xml(run.dataset)[:200])
        canvas.add_cover(own(run.dataset), deck.cover())
        for board in deck.boards():
            board.add_to(canvas)
        add_text(canvas.add_slide("Method"), deck.method(), BODY, range(15, 6, -1))
        canvas.save(path)


class _Deck:
    def __init__(self, run: Run, table: EncodedTable | None) -> None:
        self.disclosure = disclosure = Disclosure(run, table, may_name_blocks=True)
        self._run, self._table = replace(run, outcome=disclosure.outcome), table
        self._noun, self._rows = run.presentation.noun, f"{row_noun(run).capitalize()}s"
        self._clusters = disclosure.clusters(run.listed()[: min(run.n_leading, MAX_CLUSTERS)])
        self._sets = {each.name for each in run.attributes if each.has_options}
        large = (c for c in self._clusters if c.support >= MIN_ROWS_FOR_SHARES)
        # Patterns, rules and blocks are their own summary.
        most = len(_COLOURS) if self._noun == "cluster" else 0
        self._marked = [each for each in large if not each.answered_little][:most]
        self._colours = dict(zip((c.number for c in self._marked), _COLOURS, strict=False))

    def cover(self) -> list[Paragraph]:
        found = found_words(self._run, len(self._clusters))
        said = self.disclosure.basis, self._overall, "" if self._clusters else self._remark
        return [[Words(found[0].upper() + found[1:])], *([Words(x, MUTED)] for x in said if x)]

    def boards(self) -> Iterator[Board]:
        if not self._clusters:
            return
        yield self._patterns() if all(each.rule for each in self._clusters) else self._sizes()
        if self._run.outcome:
            yield self._outcomes()
        yield from map(self._summary, self._charts())
        if self._noun in ("cluster", "block"):
            yield from (self._portrait(each) for each in self._clusters if each.traits)

    def method(self) -> list[Paragraph]:
        run, shown = self._run, self._run.presentation
        how = _METHODS[shown.cards]
        if shown.evidence == "counts":
            count = "given" if run.params.get("n_clusters") else "chosen from the data"
            how = (
                "A latent class model puts each row in the cluster that best explains its answers. "
                f"The number of clusters was {count}. {how}"
            )
        size = f"{counted(run.n_rows, row_noun(run))} and {counted(len(run.attributes), 'column')}"
        n_personal = len(self.disclosure.personal)
        parts = {
            "Data": f"{size} of {own(run.dataset)}. {self.disclosure.basis}",
            "Approach": how,
            "Tests": "▲ and ▼ mark a figure that is above or below that of the other rows, "
            "allowing for the number of tests. Columns that were clustered differ by design."
            * (self._table is not None and len(self._marked) > 1),
            "Remarks": self._remark,
            "Withheld": "Values of a single row or person, and the shares and means of a few rows."
            + f" Also {counted(n_personal, 'column')} that may identify people." * bool(n_personal)
            + " Blocks name their members and what they share." * self.disclosure.names_blocks,
            "Source": f"graphclust {__version__}, {run.algorithm}, {run.id}, {run.created[:10]}.",
        }
        said = ([Words(f"{head}. ", ACCENT, True), Words(x)] for head, x in parts.items() if x)
        return [paragraph for each in said for paragraph in (each, [])]

    @property
    def _overall(self) -> str:
        return overall_words(self._run, self._run.chosen_rows, own)

    @property
    def _remark(self) -> str:
        """Without what only its analyst needs: lists of columns, and options to try."""
        caveats, counted_once = parted_remark(self.disclosure.remark)
        said = [each for each in sentences_of(caveats) if not _OPTION.search(each)]
        said += ["Columns that say the same were counted once."] * bool(counted_once)
        return " ".join(said).strip()

    @property
    def _left_out(self) -> str:
        """Which clusters the slides have, if not all."""
        run, n_shown = self._run, len(self._clusters)
        some = f"These are the {n_shown} {run.presentation.first} of {len(run.clusters):,}. "
        return some * (n_shown < len(run.clusters)) + "A row can be in several." * run.overlaps

    def _sizes(self) -> Board:
        run, clusters = self._run, self._clusters
        shares, weighted = list(map(run.share, clusters)), "Weighted s" if run.basis.weight else "S"
        columns = [_column("Share", map(percent, shares)), self._supports()]
        if jaccards := [each.stability for each in clusters if each.stability is not None]:
            columns.append(_column("Stability", map(stability_words, jaccards), 120))
        return Board(
            title=f"The {self._noun}s and their sizes",
            subtitle=f"{weighted}hare of {run.chosen_rows}. {self._left_out}",
            note=_METHODS["rules"] * (self._noun == "rule"),
            labels=list(map(self._label, clusters)),
            series=[Series("Share", ACCENT, shares, row_colours=list(map(self._colour, clusters)))],
            axis=Axis.around(shares, is_share=True),
            columns=columns,
        )

    def _outcomes(self) -> Board:
        overall, clusters = self._run.outcome, self._clusters
        assert overall
        figures = [math.nan if each.outcome is None else each.outcome for each in clusters]
        kind = "Rate" if overall.is_rate else "Mean"
        return Board(
            title=f"{own(overall.words)}, by {self._noun}",
            subtitle=f"{self._overall} {self._left_out}",
            note="The interval has 95% confidence. A dash stands for too few rows.",
            labels=list(map(self._label, clusters)),
            series=[
                Series(kind, ACCENT, figures),
                Series("All", _GREY, [overall.value] * len(figures)),
            ],
            axis=Axis.around([overall.value, *figures], overall.is_rate),
            columns=[
                _column(
                    f"■ {kind}", (_or_dash(x, overall.written(x)) for x in figures), colour=ACCENT
                ),
                _column("■ All", [overall.written(overall.value)] * len(figures), colour=_GREY),
                _column("Interval", (interval_words(overall, each) for each in clusters), 120),
                self._supports(),
            ],
        )

    def _patterns(self) -> Board:
        rules = [(c.rule.confidence, c.traits[c.rule.consequent]) for c in self._clusters if c.rule]
        shares, usual = [share for share, _ in rules], [trait.overall for _, trait in rules]
        return Board(
            title="What goes together",
            subtitle=f"How often the first values bring the last with them. {self._left_out}",
            note=self._run.figures_in_words * (row_noun(self._run) == "row"),
            labels=[[[*self._name(each, ": "), *self._rule(each)]] for each in self._clusters],
            series=[Series("With the others", ACCENT, shares), Series("All", _GREY, usual)],
            axis=Axis.around(shares, is_share=True),
            columns=[*_against_all("With", ACCENT, shares, usual), self._supports()],
        )

    def _charts(self) -> list[Chart]:
        if self._table is None or len(self._marked) < 2:
            return []
        groups = Groups.of_run(self._run, self._table).only([c.number for c in self._marked])
        return summary(self.disclosure.questions(questions(groups), groups), groups.is_in_base)

    def _summary(self, chart: Chart) -> Board:
        figures = np.array([row.line.figures for row in chart.rows]).T.tolist()
        marks = np.array([row.line.marks for row in chart.rows]).T.tolist()
        width = min(_SUMMARY_WIDTH / (len(self._marked) + 2), 52)
        columns = [_column("All", (_or_dash(x, chart.written(x)) for x in figures[0]), width)]
        series, key = [], []
        for at, cluster in enumerate(self._marked, start=1):
            colour, marker = self._colours[cluster.number], list(MARKERS)[(at - 1) % len(MARKERS)]
            series.append(Series(cluster.title, colour, figures[at], marker))
            key += [Words(f"{marker}\N{NO-BREAK SPACE}", colour), Words(f"{cluster.title}    ")]
            cells = [
                Words(
                    _MARKS[mark] + _or_dash(x, chart.written(x)), INK if mark else MUTED, mark > 0
                )
                for x, mark in zip(figures[at], marks[at], strict=True)
            ]
            columns.append(Figures(Words(f"{marker} {cluster.number}", colour, True), cells, width))
        columns.append(_column("Base", (f"{r.question.bases[0]:,}" for r in chart.rows), width))
        more = f" The {len(chart.rows)} that differ most of {len(chart.rows) + chart.n_left_out:,}."
        n_compared = sum(not each.answered_little for each in self._run.clusters)
        some = f" The {len(self._marked)} largest of {n_compared:,} clusters."
        return Board(
            title=own(chart.title),
            subtitle=f"{own(chart.measure)}.{more * bool(chart.n_left_out)}"
            + some * (len(self._marked) < n_compared),
            note=f"{self._run.figures_in_words} ▲ is significantly above the others, and ▼ below.",
            labels=[[_item(row.item, row.answer)] for row in chart.rows],
            series=series,
            axis=Axis(*chart.axis, chart.is_share),
            columns=columns,
            key=key,
        )

    def _portrait(self, cluster: Cluster) -> Board:
        run, traits = self._run, cluster.traits[:MAX_TRAITS]
        colour = self._colour(cluster)
        shares, usual = [each.share for each in traits], [each.overall for each in traits]
        share = f"{percent(run.share(cluster))} of {run.chosen_rows}"
        said = [f"{counted(cluster.support, row_noun(run))}, {share}"]
        said[0] += " by weight" * bool(run.basis.weight)
        if cluster.answered_little:
            said.append(ANSWERED_LITTLE)
        if run.outcome and cluster.outcome is not None:
            said.append(f"{own(run.outcome.words)}: {run.outcome.written(cluster.outcome)}")
        if len(traits) < len(cluster.traits):
            said.append(f"The first {len(traits)} of {len(cluster.traits):,} traits")
        members = member_names(cluster) if self.disclosure.names_blocks else []
        return Board(
            title="".join(each.text for each in self._name(cluster)),
            subtitle=". ".join(said) + ".",
            note=run.figures_in_words,
            labels=[[self._trait(each)] for each in traits],
            series=[Series(cluster.title, colour, shares), Series("All", _GREY, usual)],
            axis=Axis(0, 1, is_share=True),
            columns=[
                *_against_all("Here", colour, shares, usual),
                _column("Base", (f"{cluster.base_of(each):,}" for each in traits)),
            ],
            key=[Words(own(f"Members: {listing(members, _MAX_MEMBERS)}"))] if members else (),
        )

    def _colour(self, cluster: Cluster) -> str:
        return self._colours.get(cluster.number, INK if self._colours else ACCENT)

    def _supports(self) -> Figures:
        return _column(self._rows, (f"{each.support:,}" for each in self._clusters))

    def _name(self, cluster: Cluster, end: str = "") -> Paragraph:
        name = f": {cluster.name}" if cluster.name else ""
        colour = self._colour(cluster)
        return [Words(f"{self._noun.capitalize()} {cluster.number}{name}{end}", colour, True)]

    def _label(self, cluster: Cluster) -> list[Paragraph]:
        """Its name, and what it is: its conditions, or else a trait that no other cluster has."""
        if cluster.answered_little or not cluster.traits:
            words = ANSWERED_LITTLE if cluster.answered_little else own(cluster.formula)
            return [self._name(cluster), [Words(words, MUTED)]]
        traits = list(map(self._trait, cluster.traits))
        if self._run.presentation.cards in ("shares", "blocks"):
            others = (c.traits[:MAX_TRAITS] for c in self._clusters if c is not cluster)
            taken = list(map(self._trait, chain(*others)))
            traits = [next((each for each in traits if each not in taken), traits[0])]
        if more := traits[_MAX_CONDITIONS:]:
            traits[_MAX_CONDITIONS:] = [[Words(f"and {len(more):,} more", MUTED)]]
        return [self._name(cluster), *traits]

    def _rule(self, pattern: Cluster) -> Paragraph:
        """Its sentence, with the values in bold."""
        pieces = rule_words(self._run, pattern, lambda text: f"\0{for_xml(own(text))}\0").split(
            "\0"
        )
        return [Words(piece, is_bold=bool(at % 2)) for at, piece in enumerate(pieces)]

    def _trait(self, trait: Trait) -> Paragraph:
        name = trait.attribute
        return _item(without_instruction(name) if name in self._sets else name, trait.words)


def _item(name: str, answer: str) -> Paragraph:
    if not answer:
        return [Words(own(name))]
    return [Words(own(name) + joint_after(name)), Words(own(answer), is_bold=True)]


def _column(head: str, cells: Iterable[str], width: float = 72, colour: str = MUTED) -> Figures:
    return Figures(Words(head, colour, True), list(map(Words, cells)), width)


def _against_all(
    head: str, colour: str, shares: Sequence[float], usual: Sequence[float]
) -> list[Figures]:
    """The heads are the key to the bars too."""
    return [
        _column(f"■ {head}", map(percent, shares), colour=colour),
        _column("■ All", map(percent, usual), colour=_GREY),
    ]


def _or_dash(figure: float, written: str) -> str:
    return written if math.isfinite(figure) else "–"
