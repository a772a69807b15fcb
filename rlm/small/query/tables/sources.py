"""The tables that a query may name, under names that need no quotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from rlm_tools.logs.entries import ALIASES
from rlm_tools.logs.part_names import COPIES_OF_MESSAGE
from rlm_tools.sql.database import DEFAULT_TABLE
from rlm_tools.tables.catalog import Catalog
from rlm_tools.tables.columns import Column
from rlm_tools.tables.messages import Template, Templates, sampled_rows
from rlm_tools.tables.names import sql_name
from rlm_tools.tables.readers.json_records import PARENT
from rlm_tools.tables.store import ExtendedStore, Joined, MemoryStore, Store

_TEMPLATES_WITH_COLUMNS = 100
_USUAL_SHARE = 0.8
# In fewer rows, a count may be 0 or 1 by chance.
_FLAG_ROWS = 100
# From this many rows on, a table is asked for statistics more than for single rows and their order.
DATA_SET_ROWS = 150
_NAME_WORDS = 3
_SENTENCE_WORDS = 6
_MANY_WORDS = 1000
_KEYWORDS = frozenset(
    """add all alter and as between by case check collate commit constraint create default delete
    distinct drop else escape except exists foreign from group having in index insert intersect into is
    join limit not null on or order primary references returning select set table then to transaction
    union unique update using values when where""".split()  # noqa: SIM905
)


def quoted(name: str) -> str:
    """The name as a query has to write it."""
    if name.isidentifier() and name.lower() not in _KEYWORDS:
        return name
    return '"' + name.replace('"', '""') + '"'


def _column_name(header: str) -> str:
    """The header as a plain SQL name, or as it is where the plain name would be worse."""
    plain = sql_name(header)
    # "2019" reads better than t_2019.
    is_prefixed = plain.startswith("t_") and header[0] not in "tT"
    # SQLite knows upper and lower case only among the letters of ASCII.
    has_other_capitals = any(letter.isupper() and not letter.isascii() for letter in header)
    # Without its sign, "# of rooms" would be of_rooms.
    starts_with_sign = header.startswith(("#", "%"))
    # Capitals separate the words of unitPrice, and mean nothing to SQLite.
    has_inner_capital = header.lower() == plain and bool(re.search("[a-z][A-Z]", header))
    return header if is_prefixed or has_other_capitals or starts_with_sign or has_inner_capital else plain


@dataclass(eq=False)
class Field:
    """A column: `name` in a query, `header` in its file."""

    name: str
    header: str
    store: Store = field(repr=False)
    # Whether `store` has only some of the rows, so that a value may exist which it lacks.
    is_partial: bool = False

    @property
    def parent(self) -> str:
        """The JSON object that it is a field of, where its name does not tell."""
        parent = self.store.info.paths.get(self.header, "").rpartition(".")[0].rpartition(".")[2]
        return "" if f"{parent}_" in self.header or self.is_inherited else parent

    @property
    def names_parts(self) -> bool:
        """Whether it tells which of a file's sheets, sections or tables a row comes from."""
        store = self.store
        return isinstance(store, Joined) and store.info.is_asked_by_name and self.header == store.told_by

    @property
    def is_inherited(self) -> bool:
        """Whether it only repeats a field of the record that this table's rows are listed in."""
        info = self.store.info
        return info.is_nested and info.paths.get(self.header, "").startswith(f"{PARENT}.")

    @property
    def column(self) -> Column:
        return self.store.column(self.header)

    @property
    def sampled_column(self) -> Column:
        """The column, in a sample of the rows if the table is large."""
        return self.store.sample(self.header)

    @cached_property
    def type(self) -> str:
        return self.sampled_column.type

    @cached_property
    def sample(self) -> Counter[Any]:
        """How often each value occurs, in a sample if the table is large."""
        return Counter(value for value in self.sampled_column.values if value is not None)

    @property
    def has_gaps(self) -> bool:
        """Whether a cell may be empty. A large table may have empty cells that its sample lacks."""
        return self.store.is_sampled or self.sample.total() < len(self.store.lines())

    @property
    def is_flag(self) -> bool:
        """Whether it holds 0 and 1 for no and yes. In a log, those are likelier to be codes."""
        is_binary = self.type == "number" and set(self.sample) == {0, 1}
        return is_binary and self.sample.total() >= _FLAG_ROWS and not self.store.info.is_log

    @property
    def has_one_letter_codes(self) -> bool:
        """Codes such as F and M, which a model cannot guess."""
        return self.type == "text" and all(len(cell) == 1 for cell in self.sample)

    @property
    def has_each_value_once(self) -> bool:
        return set(self.values.values()) == {1}

    @property
    def holds_names(self) -> bool:
        """Whether most cells look like names: short, unlike remarks, and without digits, unlike ids."""
        if self.type != "text":
            return False
        others = [cell for cell in self.sample if re.search(r"\d", cell) or len(cell.split()) > _NAME_WORDS]
        return 2 * len(others) < len(self.sample)

    @cached_property
    def _words_per_cell(self) -> float:
        return sum(len(str(cell).split()) for cell in self.sample) / max(len(self.sample), 1)

    @property
    def holds_sentences(self) -> bool:
        return self._words_per_cell > _SENTENCE_WORDS

    @property
    def has_many_words(self) -> bool:
        return self._words_per_cell * len(self.values) > _MANY_WORDS

    def shares_values_with(self, other: "Field") -> bool:
        few, many = sorted(
            ({str(cell).strip("<>[]") for cell in each.sample} for each in (self, other)), key=len
        )
        return self.type == other.type == "text" and len(few & many) > len(few) / 2

    @property
    def has_times(self) -> bool:
        return any(isinstance(value, datetime) for value in self.sample)

    @cached_property
    def values(self) -> Counter[Any]:
        """How often each value occurs in the whole column."""
        if not self.store.is_sampled:
            return self.sample
        different, codes = self.column.distinct()
        counts: Counter[Any] = Counter()
        for code, count in Counter(codes).items():
            counts[different.values[code]] += count
        del counts[None]
        return counts


@dataclass(eq=False)
class TableSource:
    """A table. One that the files do not have by themselves is made by the expression `code`."""

    name: str
    store: Store = field(repr=False)
    code: str | None = None
    # Its rows only show what the columns hold: the real ones depend on the query.
    is_example: bool = False
    hidden: tuple[str, ...] = ()
    # For figures gathered from a text: which ones, in words for the user.
    gathered: str = ""
    # The titles and numbers of the text's chapters or releases, if its rows can be had by those.
    main_parts: tuple[str, ...] = ()
    # For a table transposed to have a row for each period: the name of the original.
    transposed_from: str = ""

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By their names in lower case."""
        hidden = set(self.hidden)
        if self.store.info.is_log:
            hidden.update(COPIES_OF_MESSAGE)
        else:
            self.store.lines()  # A field may be too rare for the sample of a large table.
        headers = [header for header in self.store.names() if header not in hidden]
        uses = Counter(map(sql_name, headers))
        fields: dict[str, Field] = {}
        for header in headers:
            # "Sales" and "Sales %" would both be sales.
            is_ambiguous = uses[sql_name(header)] > 1
            name = header if is_ambiguous else _column_name(header)
            # SQL takes `user` and `USER` for one column, the first.
            fields.setdefault(name.lower(), Field(name, header, self.store))
        if self.store.info.is_log and "message" in fields:
            return self._with_message_parts(fields)
        return fields

    def _with_message_parts(self, fields: dict[str, Field]) -> dict[str, Field]:
        """A log's fields, and the variable parts of its messages. A part replaces a field that it covers."""
        parts = {name: part for name, part in self._message_parts().items() if name.lower() not in fields}
        for name, own in list(fields.items()):
            if any(self._is_within(own, part) for part in parts.values()):
                del fields[name]
        return fields | parts

    @property
    def is_derived(self) -> bool:
        """Whether it is made for the query, and does not stand in the files as a table."""
        return bool(self.code) or self.is_example

    @property
    def first_field(self) -> Field:
        return next(iter(self.fields.values()))

    @cached_property
    def sampled_rows(self) -> list[int]:
        return sampled_rows(len(self.store.lines()))

    @cached_property
    def sampled_messages(self) -> list[str]:
        messages = self.store.column("message").cells
        return [messages[row] for row in self.sampled_rows]

    def is_filled(self, field: Field, rows: Sequence[int]) -> bool:
        """Whether a log's column has a value in any of these of its sampled messages."""
        cells = field.column.cells
        return any(cells[self.sampled_rows[row] if field.store is self.store else row] for row in rows)

    def _is_within(self, field: Field, part: Field) -> bool:
        """Whether a message's part has every value that `field` has, as `user_name` may cover `user`."""
        if not part.name.startswith(f"{field.name}_") or field.name in ALIASES:
            return False
        own, shared = (each.column.cells for each in (field, part))
        pairs = [(own[row], shared[at]) for at, row in enumerate(self.sampled_rows) if own[row]]
        return bool(pairs) and all(one == other for one, other in pairs)

    @cached_property
    def sampled_templates(self) -> list[Template]:
        return self.templates.of(self.sampled_messages) if self.templates else []

    def _message_parts(self) -> dict[str, Field]:
        """The variable parts of a log's messages, from an even sample if there are many."""
        assert self.templates
        sample = self.sampled_messages
        templates = filter(self.is_informative, self.sampled_templates[:_TEMPLATES_WITH_COLUMNS])
        names = [name for each in templates for name in each.columns if name.isidentifier()]
        rows = list(map(self.templates.parts, sample))
        cells = {name: [row.get(name, "") for row in rows] for name in names}
        parts = ExtendedStore(MemoryStore(self.store.info, {}, range(len(sample))), cells)
        return {name: Field(name, name, parts, len(sample) < len(self.store.lines())) for name in cells}

    @cached_property
    def occasional_fields(self) -> list[Field]:
        """A log's own fields that only some of its entries have."""
        own = [each for each in self.fields.values() if each.store is self.store and each.name not in ALIASES]
        rows = len(self.store.sample("message").cells)
        return [each for each in own if each.sample.total() < _USUAL_SHARE * rows]

    def is_message(self, field: Field) -> bool:
        return bool(self.templates) and field.name == "message"

    def is_usual(self, field: Field) -> bool:
        """Whether it is one of a log's own fields, and most entries have it."""
        return field.store is self.store and field not in self.occasional_fields

    @cached_property
    def idle_fields(self) -> set[Field]:
        """A log's fields that only distract a model: those with one value throughout, and copies."""
        rows = len(self.store.sample("message").cells)
        idle = {
            each
            for each in self.fields.values()
            if len(each.sample) == 1 < rows == each.sample.total() and each.store is self.store
        }
        for role in ALIASES.keys() & self.fields.keys():
            others = (each for each in self.fields.values() if each.header in ALIASES[role])
            idle.update(each for each in others if each.sample == self.fields[role].sample)
        return idle

    @property
    def log_time(self) -> Field | None:
        return self.fields.get("time") if self.templates else None

    @property
    def origin_fields(self) -> list[Field]:
        return [self.fields[name] for name in ("level", "component", "logger") if name in self.fields]

    @cached_property
    def is_ledger(self) -> bool:
        """Whether its rows are events, with dates or names that recur, and not each a thing with a name."""
        rows, fields = len(self.store.lines()), self.fields.values()
        types = {each.type for each in fields}
        if "number" not in types:
            return False
        if rows >= DATA_SET_ROWS:
            return "date" in types
        names = [len(each.sample) for each in fields if each.holds_names]
        if "date" in types:
            return max(names, default=0) <= 2 * rows / 3
        return 1 < max(names, default=0) <= rows / 2

    def is_informative(self, template: Template) -> bool:
        """False for a template without fixed words, in a log with extra fields: it only repeats those."""
        has_words = any(map(str.isalpha, re.sub(r"\{\w+\}", "", template.text)))
        return has_words or set(self.store.names()) <= {"time", "level", "message", *COPIES_OF_MESSAGE}

    @cached_property
    def templates(self) -> Templates | None:
        return Templates(self.store) if self.store.info.is_log and "message" in self.store.names() else None


class ColumnRef(NamedTuple):
    """The table and the column that a name in a query refers to."""

    source: TableSource
    field: Field


def _not_shown(joined: Joined) -> Sequence[Store]:
    """A joined table mostly stands for its parts."""
    if joined.may_be_unrelated:
        # Two are mostly different things, such as income and expenses.
        return [joined] if len(joined.parts) == 2 else joined.parts
    # A month's sheet is asked for by its name.
    return () if joined.info.is_asked_by_name else joined.parts


def file_sources(catalog: Catalog) -> list[TableSource]:
    hidden = {store for each in catalog.joined if isinstance(each, Joined) for store in _not_shown(each)}
    stores = [store for store in catalog.all if store not in hidden and store.names()]
    if len(stores) == 1 and stores[0] is catalog.find(None):
        info = stores[0].info
        # Under the name all_april, three months would be taken for one.
        if (info.is_joined and not info.is_log) or not any(map(str.isalpha, info.name[1:])):
            return [TableSource(DEFAULT_TABLE, stores[0])]
    return [TableSource(store.info.name, store) for store in stores]
