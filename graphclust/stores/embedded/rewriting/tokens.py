"""Steps through a query whose quoted text is hidden, so that no text can pass for Cypher."""

import re

from graphclust.errors import QueryError
from graphclust.stores import cypher_text

_TOKEN = re.compile(
    r"\.\.|(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\$?(?:\w+|`\d+`)|'\d+'"
    r"|<>|[<>!]=|=~|::|\|\||\S"
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Tokens:
    """The words and signs of a query, and a place among them. Keywords are in capitals."""

    def __init__(self, cypher: str) -> None:
        code, self.literals = cypher_text.with_literals_hidden(cypher)
        self.tokens: list[str] = _TOKEN.findall(code)
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.tokens[at].upper() if at < len(self.tokens) else ""

    def sees(self, words: str) -> bool:
        return all(self.peek(ahead) == word for ahead, word in enumerate(words.split()))

    def take(self, *choices: str) -> str:
        """Pass the first of these that comes next, and return it. Each may be several words."""
        found = next(filter(self.sees, choices), "")
        self.at += len(found.split())
        return found

    def expect(self, *choices: str) -> str:
        if found := self.take(*choices):
            return found
        raise self.unexpected(" or ".join(choices))

    def sees_name(self, ahead: int = 0) -> bool:
        return bool(re.match(r"[^\W\d]|`\d", self.peek(ahead)))

    def name(self) -> str:
        if not self.sees_name():
            raise self.unexpected("a name")
        return self.next()

    def next(self) -> str:
        if not self.peek():
            raise self.unexpected("more")
        self.at += 1
        return self.tokens[self.at - 1]

    def past_bracket(self, ahead: int = 0) -> int:
        """How far ahead the token is that follows the bracket which opens ``ahead``."""
        depth = 0
        while token := self.peek(ahead):
            depth += (token in _CLOSING) - (token in _CLOSING.values())
            ahead += 1
            if not depth:
                return ahead
        raise QueryError("The query failed: a bracket is never closed.")

    def meant(self, name: str) -> str:
        return self.literals[int(name[1:-1])] if name[0] in "`'" else name

    def hidden(self, text: str) -> str:
        """A literal for some text."""
        self.literals.append(text)
        return f"'{len(self.literals) - 1}'"

    def unexpected(self, wanted: str) -> QueryError:
        rest = cypher_text.with_literals(" ".join(self.tokens[self.at :][:4]), self.literals, str)
        place = f"at {rest[:60]!r}" if rest else "at its end"
        return QueryError(f"The query failed: syntax error {place}. Expected {wanted}.")
