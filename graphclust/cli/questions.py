"""The four questions, in the order in which the help and the list of algorithms lead with them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Question(NamedTuple):
    """``options`` follow ``graphclust cluster FILE``."""

    words: str
    options: str
    algorithms: tuple[str, ...]

    @property
    def command(self) -> str:
        return f"graphclust cluster FILE {self.options}".strip()


QUESTIONS = (
    Question("What kinds of row are there?", "", ("segments",)),
    Question("What goes together?", "--algorithm patterns", ("patterns", "click")),
    Question("Where is this outcome common?", "--outcome COLUMN", ("subgroups",)),
    Question("Which of my nodes share too much?", "--algorithm blocks", ("blocks",)),
)


def questions_help() -> str:
    """The backspace keeps the lines from being wrapped as one paragraph."""
    lines = "\n".join(f"{each.words:<35}{each.command}" for each in QUESTIONS)
    return f"\b\n{lines}\n\nCLICK and the published baselines are listed by: graphclust algorithms"


def under_headings(algorithms: Iterable[str]) -> dict[str, Sequence[str]]:
    """Each question's methods, and then the others."""
    found: dict[str, Sequence[str]] = {f"{q.words}  {q.command}": q.algorithms for q in QUESTIONS}
    others = [name for name in algorithms if not any(name in q.algorithms for q in QUESTIONS)]
    return found | {"Published baselines:  graphclust cluster FILE --algorithm NAME": others}
