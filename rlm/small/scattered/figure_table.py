"""The code that makes a table of some sentences' figures, and that table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rlm.prompts import render
from rlm.small.matching import Question
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.text_sources import MAX_BYTES
from rlm.small.scattered.forms import SeriesMember
from rlm.small.scattered.statements import CODE, DATE, FIGURES, is_year
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.tables.store import Store
from rlm_tools.tables.text_tables import TextTables

_ANY_NAME = r"[^:;,]{1,60}?"
_DIGITS = r"\d(?:[\d,.'’\s]*\d)?"
_PLACES = ("file", "section")


class Entry(NamedTuple):
    """A row to be: a sentence, and which of its figures is meant."""

    member: SeriesMember
    place: int

    @property
    def figure(self) -> str:
        return self.member.figures[self.place]


def figure_table(
    corpus: Corpus, entries: Sequence[Entry], anchors: Sequence[str], question: Question
) -> TableSource:
    """Each entry holds one of the `anchors`, which are patterns that find lines quickly, the rarest first."""
    needed = {
        next((one for one in anchors if one in each.member.sentence.lower()), r"\d") for each in entries
    }
    anchor = "|".join(sorted(needed))
    with_places = corpus.size <= MAX_BYTES
    sentences = TextTables(corpus, record_nothing).sentences(anchor, places=with_places)
    # Code that takes any name can be run on other files, so the names are listed only if it takes too much.
    pattern = _pattern(entries, lists_names=False)
    found = sentences.extract(pattern)
    wanted = Counter((each.member.sentence, each.figure) for each in entries)
    cells = found.as_store()
    if Counter(zip(cells.column("text").cells, cells.column("figure").cells, strict=True)) != wanted:
        pattern = _pattern(entries, lists_names=True)
        found = sentences.extract(pattern)
    store = found.as_store()
    idle = [name for name in _PLACES if with_places and not _may_filter(store, name, question)]
    places = ", places=True" if with_places and len(idle) < len(_PLACES) else ""
    code = f"sentences({anchor!r}{places}).extract({pattern!r})"
    table = TableSource("figures", store, code, hidden=("text", *idle))
    store.info.title = _how_it_differs(table)
    return table


def _how_it_differs(table: TableSource) -> str:
    """How the table differs from the one in the prompt, which has one figure for each name."""
    columns = [name for name in table.fields if name != "figure"]
    has_repeats = "name" in columns and max(table.fields["name"].sample.values(), default=0) > 1
    if columns == ["name"] and not has_repeats:
        return ""
    return render("small/gathered_table", columns=[*columns, "figure"], has_repeats=has_repeats)


def _may_filter(store: Store, column: str, question: Question) -> bool:
    """Whether the question names some of the files or sections, and not all alike."""
    return len({frozenset(question.shared(cell)) for cell in set(store.column(column).cells)}) > 1


def _pattern(entries: Sequence[Entry], lists_names: bool) -> str:
    by_wording: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_wording[entry.member.around_name, bool(entry.member.name_at), entry.place].append(entry)
    return "|".join(f"^{_wording(alike, lists_names)}$" for alike in by_wording.values())


def _wording(entries: Sequence[Entry], lists_names: bool) -> str:
    """Captures the `figure`, and any `name`, `date` and `year`."""
    members = [entry.member for entry in entries]
    statement, name_at = members[0]
    keys = statement.keys
    columns = _captured_tokens(members, entries[0].place)
    pieces = []
    for at, key in enumerate(keys):
        if at in name_at and at != name_at.start:
            continue
        if at in name_at:
            names = _either(re.escape(member.name) for member in members) if lists_names else _ANY_NAME
            pieces.append(f"(?P<name>{names})")
        elif key in (*FIGURES, DATE, CODE):
            # Names differ in length, so what follows one is counted from the end.
            place = at if at < name_at.start else at - len(keys)
            spellings = _either(_spelling(member, place) for member in members)
            pieces.append(f"(?P<{columns[at]}>{spellings})" if at in columns else f"(?:{spellings})")
        else:
            pieces.append(re.escape(statement.written(range(at, at + 1))))
    return " ?".join(pieces)


def _captured_tokens(members: Sequence[SeriesMember], place: int) -> dict[int, str]:
    """The names of the table's columns, by the position of their token in the first sentence."""
    first = members[0]
    columns = {first.figure_places[place]: "figure"}
    for nth, at in enumerate(first.figure_places):
        if "year" not in columns.values() and all(is_year(member.figures[nth]) for member in members):
            columns.setdefault(at, "year")
    if DATE in first.statement.keys:
        columns[first.statement.keys.index(DATE)] = "date"
    return columns


def _spelling(member: SeriesMember, place: int) -> str:
    """A pattern for what is written as this token is, such as "$" and any digits."""
    token = member.statement.tokens[place]
    written = member.statement.text[token.start : token.end]
    if token.key in FIGURES:
        return _DIGITS.join(map(re.escape, re.split(_DIGITS, written)))
    parts = re.findall(r"\d+|[^\W\d]+|.", written)
    return "".join(
        r"\d+" if part.isdigit() else r"\pL+" if part.isalpha() else re.escape(part) for part in parts
    )


def _either(patterns: Iterable[str]) -> str:
    return "|".join(dict.fromkeys(patterns))
