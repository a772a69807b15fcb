"""A shallow parser for a query's tokens, brackets and clauses. The rest is left to SQLite."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rlm_tools.values.deferred import deferred_pattern

_TOKEN = deferred_pattern(
    r"""(?s)((?:\s|--[^\n]*|/\*.*?(?:\*/|\Z))*+)
    ([xX]?'(?:[^']|'')*+' | "(?:[^"]|"")*+" | `(?:[^`]|``)*+` | \[[^\]]*\]
    | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w) | [\w$]+
    | <= | >= | <> | != | == | \|\| | << | >> | ->>? | .)""",
    re.VERBOSE,
)
_CLAUSES = ("select", "from", "where", "group", "having", "window")
COMPOUNDS = ("union", "intersect", "except")
QUERY_WORDS = ("select", "with", "values")
_MAX_DEPTH = 50


@dataclass(frozen=True)
class Token:
    """`gap` is the space before it. A pair of brackets is one token, which holds the `inner` ones."""

    text: str
    gap: str = " "
    inner: tuple["Token", ...] | None = None
    closing: str = ")"

    @property
    def word(self) -> str:
        return self.text.lower()

    @property
    def name(self) -> str | None:
        """The token read as an identifier: in lower case and without quotes. None if it cannot be one."""
        first = self.text[0]
        if first in '"`[' and len(self.text) > 1:
            return self.word[1:-1].replace(first * 2, first) if first != "[" else self.word[1:-1]
        return self.word if (first.isalpha() or first == "_") and not self.text.endswith("'") else None

    @property
    def literal(self) -> str | float | None:
        """Its value as a string or number. "Text" counts too: `strict_names` has requoted the names."""
        first = self.text[0]
        if first in "'\"" and len(self.text) > 1:
            return self.text[1:-1].replace(first * 2, first)
        if re.fullmatch(r"[0-9]{1,100}", self.text):
            return int(self.text)
        return float(self.text) if re.fullmatch(r"[0-9]*\.?[0-9]+", self.text) else None

    @property
    def is_query(self) -> bool:
        return word_at(self.inner or (), 0) in ("select", "with")

    def __str__(self) -> str:
        return self.gap + (self.text if self.inner is None else f"({text_of(self.inner)}{self.closing}")


Tokens = Sequence[Token]


def tokenize(query: str) -> list[Token]:
    levels: list[list[Token]] = [[]]
    gaps = []
    at = 0
    while match := _TOKEN.match(query, at):
        gap, text, at = match[1], match[2], match.end()
        if text == "(":
            levels.append([])
            gaps.append(gap)
        elif text == ")" and gaps:
            inner = tuple(levels.pop())
            levels[-1].append(Token("(", gaps.pop(), inner, gap + text))
        else:
            levels[-1].append(Token(text, gap))
        if len(gaps) > _MAX_DEPTH:
            raise ValueError(f"the query nests brackets more than {_MAX_DEPTH} deep")
    if gaps:
        raise ValueError("SQLite cannot run this query: a bracket is not closed")
    while levels[0] and levels[0][-1].text == ";":
        levels[0].pop()
    return levels[0]


def text_of(tokens: Tokens) -> str:
    return "".join(map(str, tokens))


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def walk(tokens: Tokens) -> Iterator[Tokens]:
    """These tokens, and those within each pair of brackets."""
    yield tokens
    for token in tokens:
        if token.inner:
            yield from walk(token.inner)


def placed_tokens(tokens: Tokens) -> Iterator[tuple[Tokens, int, Token]]:
    """Every token, after the tokens of its own brackets and its position among them."""
    return ((level, at, token) for level in walk(tokens) for at, token in enumerate(level))


def all_tokens(tokens: Tokens) -> Iterator[Token]:
    return (token for level in walk(tokens) for token in level)


def names_in(tokens: Tokens) -> set[str]:
    return {token.name for token in all_tokens(tokens) if token.name is not None}


def split(tokens: Tokens, marks: Collection[str] = (",",)) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.word in marks:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts if tokens else []


def word_at(tokens: Tokens, at: int) -> str:
    return tokens[at].word if 0 <= at < len(tokens) else ""


def is_window_call(tokens: Tokens, at: int) -> bool:
    return word_at(tokens, at + (4 if word_at(tokens, at + 2) == "filter" else 2)) == "over"


@dataclass
class Select:
    """One SELECT, up to its ORDER BY. `clauses` holds the tokens after each keyword."""

    operator: str = ""  # such as "union", if it follows another SELECT
    is_distinct: bool = False
    clauses: dict[str, list[Token]] = field(default_factory=dict)

    @property
    def columns(self) -> list[list[Token]]:
        return split(self.clauses.get("select", []))

    @property
    def has_star(self) -> bool:
        return any(word_at(column, len(column) - 1) == "*" for column in self.columns)


class WithTable(NamedTuple):
    name: Token
    columns: Token | None
    body: Token

    @property
    def definition(self) -> str:
        return f"{self.name.text}{self.columns or ''} AS {self.body}"


@dataclass
class QueryClauses:
    with_tables: list[WithTable] = field(default_factory=list)
    selects: list[Select] = field(default_factory=list)
    order: list[Token] = field(default_factory=list)
    limit: list[Token] = field(default_factory=list)

    @classmethod
    def of(cls, tokens: Tokens) -> "QueryClauses":
        """`tokens` are those of a query that SQLite has accepted."""
        start = _start_of_select(tokens)
        query = cls(_with_tables(tokens[1:start]), [Select()])
        clause: list[Token] = []
        for at in range(start, len(tokens)):
            word, before, select = tokens[at].word, word_at(tokens, at - 1), query.selects[-1]
            if word in COMPOUNDS:
                query.selects.append(Select("union all" if word_at(tokens, at + 1) == "all" else word))
                clause = []
            elif word in (*_CLAUSES, "values") and (word, before) != ("from", "distinct"):
                clause = select.clauses.setdefault(word, [])
            elif word in ("order", "limit"):
                clause = query.order if word == "order" else query.limit
            elif before == "select" and word in ("distinct", "all"):
                select.is_distinct = word == "distinct"
            elif word != "by" or before not in ("group", "order"):
                clause.append(tokens[at])
        return query


def _start_of_select(tokens: Tokens) -> int:
    return next((at for at, token in enumerate(tokens) if token.word in ("select", "values")), 0)


def _with_tables(tokens: Tokens) -> list[WithTable]:
    parts = split([token for token in tokens if token.word != "recursive"])
    return [WithTable(part[0], part[1] if part[1].inner else None, part[-1]) for part in parts]


def aliases_in(tokens: Tokens) -> set[str | None]:
    """The names that follow AS."""
    return {token.name for level, at, token in placed_tokens(tokens) if word_at(level, at - 1) == "as"}
