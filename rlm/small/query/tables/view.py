"""What a small model is shown of the tables: those that bear on the question, in a text of bounded size."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from rlm.small.matching import Match, Question, stems
from rlm.small.query.tables.declarations import (
    VALUE_CHARS,
    Declaration,
    create_table,
    declared,
    literal,
    remark,
)
from rlm.small.query.tables.keys import find_keys, guess_keys
from rlm.small.query.tables.log_kinds import MessageKind, find_kinds, is_meant, kind_line, ranked_kinds
from rlm.small.query.tables.sources import DATA_SET_ROWS, Field, TableSource, quoted
from rlm_tools.logs.part_names import COPIES_OF_MESSAGE
from rlm_tools.tables.messages import GAP_COLUMN
from rlm_tools.text.tokens import count_tokens

# Tokens for tables and columns, and for a log's messages.
TABLE_TOKENS = 280
MESSAGE_TOKENS = 200
_DECLARATION_TOKENS = 4
SEARCHED_TABLES = 40
SHOWN_TABLES = 4
SHOWN_MATCHES = 6
_LEAST_GAIN = 0.55
_SPARE_COLUMNS = 45
_LONGEST_PATH = 3
_DETAIL_FACTOR = 10
_NAMED_COLUMNS = 5
_LEADING_KINDS = 3

# Gives columns their ranks for a question, from 0.
Ranking = Callable[[str, Sequence[Field]], dict[Field, int]]


class _ColumnBudget:
    """The columns to show of each table, and the tokens that are `left` for more."""

    def __init__(self, sources: Sequence[TableSource], tokens: float) -> None:
        self.shown: dict[TableSource, dict[Field, Declaration]] = {source: {} for source in sources}
        self.left = tokens

    def add(self, source: TableSource, field: Field, with_values: bool) -> None:
        """Show the column if it fits. A table's first one, and a log's message and time, always do."""
        shown = self.shown[source]
        is_needed = source.is_message(field) or not shown or field is source.log_time
        column = Declaration(declared(field), remark(source, field) if with_values else "")
        cost = column.tokens - shown.get(field, Declaration("", "")).tokens
        if cost <= self.left or is_needed:
            shown[field] = column
            self.left -= cost


class View:
    """`room` multiplies the limits on its size. `is_whole` says that it names every table and column.

    `by_meaning` ranks the columns, and is called only if they do not all fit.
    """

    def __init__(
        self,
        sources: Sequence[TableSource],
        question: str,
        room: float = 1,
        earlier: Sequence[str] = (),
        by_meaning: Ranking = lambda question, fields: {},
    ) -> None:
        self.question, self._room = Question(" ".join([*earlier, question])), room
        self.asked, self.all_sources = question, sources
        self._kinds: dict[TableSource, list[MessageKind]] = {}
        by_name = sorted(sources, key=lambda source: (-self._name_fit(source), -source.store.info.size))
        self.sources = by_name[:SEARCHED_TABLES]
        searched = [source for source in self.sources if not source.is_example]
        known = find_keys(searched) if len(searched) > 1 else []
        self.guessed_keys = guess_keys(searched, known)
        self.keys = [*known, *self.guessed_keys]
        self._all_matches = self._matches(self.question, searched)
        self.shown = self._relevant_tables()
        self.shows_log = any(source.templates for source in self.shown)
        # A follow-up may name other cells than the question before it.
        matches = self._matches(Question(question), searched) if earlier else self._all_matches
        self.matches = [match for match in matches if match.source in self.shown][:SHOWN_MATCHES]
        self._shown_keys = [key for key in self.keys if key.source in self.shown and key.target in self.shown]
        self._shown_kinds = {source: self._fitted_kinds(source) for source in self.shown}
        self._columns = self._fitted_columns({})
        fields = [field for source in self.shown for _, field in self._showable_fields(source)]
        if len(self.shown_fields) < len(fields) and not self.shows_log:
            self._columns = self._fitted_columns(by_meaning(self.question.text, fields))
        self.is_whole = all(map(self._shows_all_of, sources))

    @property
    def shown_fields(self) -> list[Field]:
        return [
            each for source in self.shown for each in source.fields.values() if each in self._columns[source]
        ]

    @property
    def hides_joined_table(self) -> bool:
        return any((key.source in self.shown) != (key.target in self.shown) for key in self.keys)

    @cached_property
    def shows_data_set(self) -> bool:
        """Whether it is one table of many rows, or a ledger, which stands in the files as it is."""
        if len(self.shown) != 1:
            return False
        [source] = self.shown
        is_plain = not (source.templates or source.is_derived)
        return is_plain and (len(source.store.lines()) >= DATA_SET_ROWS or source.is_ledger)

    @property
    def shows_long_table(self) -> bool:
        return self.shows_data_set and len(self.shown[0].store.lines()) >= DATA_SET_ROWS

    @cached_property
    def named_fields(self) -> list[Field]:
        """For each word of the question, the column that it names best, unless many fit as well."""
        # Not the earlier questions, whose columns the model would take for the follow-up's subject.
        question, named = Question(self.asked), []
        for topic in (stem for stem in question.stems if stem in question.topics):
            fits = {
                field: question.fit(field.name) + (topic in stems(field.name)) / 10
                for field in self.shown_fields
                if topic in question.shared(field.name)
            }
            best = [field for field, fit in fits.items() if fit == max(fits.values()) >= 0.5]
            if len(best) <= 2:
                named += best
        if self.shown[0].transposed_from:
            named = [field for field in named if field is not self.shown_fields[0]]
        return list(dict.fromkeys(named))[:_NAMED_COLUMNS]

    @cached_property
    def tables(self) -> str:
        """As CREATE TABLE statements, the form that models know best."""
        lines = []
        for source in self.shown:
            shown = self._columns[source]
            columns = [shown[each] for each in source.fields.values() if each in shown]
            if source.log_time and source.log_time.has_times:
                columns.append(Declaration(f"{GAP_COLUMN} REAL", ""))
            lines += [*self._about(source), create_table(source, columns)]
            if kinds := self._shown_kinds[source]:
                lines.append("-- Messages, with their counts and {columns}:")
                lines += (f"-- {kind_line(kind, self.question)}" for kind in kinds)
        return "\n".join([*lines, *(f"-- {key}" for key in self._shown_keys)])

    @cached_property
    def found(self) -> str:
        """Where the question's words stand in cells. Among a data set's many columns, also in their names."""
        places: dict[str, list[str]] = {}
        for match in filter(self._is_worth_showing, self.matches):
            column = quoted(match.field.name)
            if len(self.shown) > 1:
                column = f"{quoted(match.source.name)}.{column}"
            are_short = all(len(each) <= VALUE_CHARS and each.isprintable() for each in match.values)
            if len(match.values) <= 2 and are_short:
                places.setdefault(f"in {column}", []).extend(map(literal, match.values))
            else:
                places.setdefault(f"part of {column}", []).append(literal(match.text, 2 * VALUE_CHARS))
        lines = [
            f"-- {' and '.join(texts)} {'is' if len(texts) == 1 else 'are'} {place}"
            for place, texts in places.items()
        ]
        if (self.shows_data_set or self.shown[0].transposed_from) and self.named_fields:
            lines.insert(0, f"-- Named: {', '.join(quoted(field.name) for field in self.named_fields)}")
        return "\n".join(lines)

    def _matches(self, question: Question, sources: Sequence[TableSource]) -> list[Match]:
        return [
            match
            for match in question.matches(sources)
            if not match.source.templates or is_meant(match, self.kinds(match.source), question)
        ]

    def _is_worth_showing(self, match: Match) -> bool:
        """A model filters by whatever it is shown, and one word is a part of some cell by chance.

        If the word is meant, the model uses it anyway, and only needs to be told which table has it.
        """
        is_sure = match.is_whole or len(match.span) > 1 or match.text in self.question.text
        return is_sure or match.field.names_parts or len(self.shown) > 1 or self.shows_log

    def _shows_all_of(self, source: TableSource) -> bool:
        return (
            source in self.shown
            and len(self._columns[source]) == len(self._showable_fields(source))
            and len(self._shown_kinds[source]) == len(self.kinds(source))
        )

    def _about(self, source: TableSource) -> list[str]:
        """A title, where it tells one table from another."""
        title = " ".join(source.store.info.title.split())
        if source.is_example:
            return [f"-- {title}"]
        return [f"-- {title[: 2 * VALUE_CHARS]}"] if len(self.all_sources) > 1 and " " in title else []

    def _name_fit(self, source: TableSource) -> float:
        title = len(self.question.shared(source.store.info.title))
        columns = sorted(map(self.question.fit, source.fields), reverse=True)
        return 2 * self.question.fit(source.name) + title / 2 + sum(columns[:3]) / 2

    def _topic_scores(self, source: TableSource) -> dict[str, float]:
        """How well the table accounts for each topic of the question: by its name, a column or a cell."""
        question = self.question
        columns = [(name, 1.0) for name, field in source.fields.items() if not field.is_inherited]
        names = [(source.name, 2.0), (source.store.info.title, 1.0), *columns]
        scores = [
            (topic, weight * question.fit(name)) for name, weight in names for topic in question.shared(name)
        ]
        for match in self._all_matches:
            if match.source is source:
                scores.append((question.stems[match.span.start], 0.8 + 0.7 * match.is_whole))
        return dict(sorted(scores, key=lambda entry: entry[1]))

    def _covering_tables(self, scores: dict[TableSource, dict[str, float]]) -> list[TableSource]:
        """Greedily picks tables that each cover more of the question's topics, and those that join them."""
        chosen: list[TableSource] = []
        covered: dict[str, float] = {}

        def gain(source: TableSource) -> float:
            return sum(max(0, score - covered.get(topic, 0)) for topic, score in scores[source].items())

        while others := [source for source in self.sources if source not in chosen]:
            best = max(others, key=gain)
            if not gain(best) or (chosen and (gain(best) < _LEAST_GAIN or len(chosen) >= SHOWN_TABLES)):
                break
            chosen += self._path(best, chosen)
            covered |= {topic: max(score, covered.get(topic, 0)) for topic, score in scores[best].items()}
        return chosen

    def _relevant_tables(self) -> list[TableSource]:
        scores = {source: self._topic_scores(source) for source in self.sources}
        chosen = self._covering_tables(scores)
        if chosen:
            chosen += self._details(chosen, scores)
            chosen += self._looked_up(chosen)
            # Of a plan and its outcome, the model has to choose, and may need both.
            if len(twins := self.twins_of(chosen[0])) == 1 and twins[0] not in chosen:
                chosen += twins
        # A table that the question does not name mostly distracts, unless its words tell nothing, as in
        # another language, or the model found nothing in the others.
        others = [source for source in self.sources if source not in chosen]
        others.sort(key=lambda source: self._neighbours(source).isdisjoint(chosen))
        columns = _SPARE_COLUMNS * self._room if not chosen or self._room > 1 else 0
        for source in others:
            if (
                not chosen
                or source.is_derived
                or sum(len(each.fields) for each in (*chosen, source)) <= columns
            ):
                chosen.append(source)
        return chosen

    def twins_of(self, source: TableSource) -> list[TableSource]:
        """The other tables with the same columns. One that a third table refers to has a role of its own."""
        alike = [each for each in self.sources if each.fields.keys() == source.fields.keys()]
        if any(key.target is source and key.source not in alike for key in self.keys):
            return []
        return [each for each in alike if each is not source and not each.is_derived]

    def _details(
        self, chosen: Sequence[TableSource], scores: dict[TableSource, dict[str, float]]
    ) -> list[TableSource]:
        """The far longer table in the same file that the best one seems to be a summary of, if any."""
        best = chosen[0]
        return [
            source
            for source in self.sources
            if source not in chosen
            and source.store.info.source == best.store.info.source != ""
            and scores[source].keys() & scores[best].keys()
            and len(source.store.lines()) >= _DETAIL_FACTOR * len(best.store.lines())
        ][:1]

    def _looked_up(self, chosen: Sequence[TableSource]) -> list[TableSource]:
        """The table that a named column refers to, where that holds only ids, as "winner" may."""
        keys = [key for key in self.keys if key.source in chosen and key.target not in chosen]
        named = [key for key in keys if key.field.type == "number" and self.question.fit(key.field.name) == 1]
        return [key.target for key in named[:1]]

    def _neighbours(self, source: TableSource) -> set[TableSource]:
        return {key.target if key.source is source else key.source for key in self.keys if source in key}

    def _path(self, source: TableSource, chosen: Sequence[TableSource]) -> list[TableSource]:
        """The table, with the fewest others that join it to the chosen ones."""
        paths = [[source]]
        for path in paths:
            neighbours = self._neighbours(path[-1])
            if not neighbours.isdisjoint(chosen):
                return path
            if len(path) < _LONGEST_PATH:
                paths += [[*path, each] for each in self.sources if each in neighbours and each not in path]
        return [source]

    def _ranked_fields(
        self, keyed: set[Field], ranks: dict[Field, int]
    ) -> list[tuple[float, TableSource, Field]]:
        """Each with how much it bears on the question, most first."""
        matched = {match.field for match in self.matches}
        # The parts of the messages that share words with the question.
        parts = {
            field
            for kinds in self._shown_kinds.values()
            for kind in kinds[:_LEADING_KINDS]
            if self.question.shared(kind.text)
            for field in kind.fields
        }
        fields = []
        for at, source in enumerate(self.shown):
            for place, field in self._showable_fields(source):
                score = self.question.fit(field.name) + self.question.fit(field.parent) / 2
                if field in matched:
                    score += 1
                if field in keyed or field in parts:
                    score += 0.5
                # Among equals, earlier columns and tables come first, and those that are near in meaning.
                nearness = 0.5 / (ranks[field] + 1) if field in ranks else 0
                fields.append((score + max(0.2 / (place + 1), nearness) - at / 20, source, field))
        return sorted(fields, key=lambda entry: -entry[0])

    def _fitted_columns(self, ranks: dict[Field, int]) -> dict[TableSource, dict[Field, Declaration]]:
        """The columns that bear most on the question get their values; the others, what room is left."""
        keyed = {field for key in self._shown_keys for field in (key.field, key.target_field)}
        fields = self._ranked_fields(keyed, ranks)
        tokens = TABLE_TOKENS * self._room * (0.6 if self.shows_log else 1)
        budget = _ColumnBudget(self.shown, tokens - count_tokens(" ".join(map(str, self._shown_keys))))
        for score, source, field in fields[:8]:
            if score > 0.45:
                budget.add(source, field, with_values=field not in keyed)
        for _, source, field in fields:
            if field not in budget.shown[source]:
                budget.add(source, field, with_values=False)
        for score, source, field in fields:
            may_get_values = field in budget.shown[source] and field not in keyed and budget.left > 0
            if may_get_values and self._deserves_values(source, field, score):
                budget.add(source, field, with_values=True)
        return budget.shown

    def _deserves_values(self, source: TableSource, field: Field, score: float) -> bool:
        """Beside other tables, the values of columns that the question does not name only distract."""
        # A wider view keeps the values that the first table had when it stood alone.
        is_widened = self._room > 1 and bool(self.keys)
        is_main = source is self.shown[0] and (len(self.shown) == 1 or is_widened)
        return is_main or score > 0.1 or field.has_one_letter_codes

    def _showable_fields(self, source: TableSource) -> list[tuple[int, Field]]:
        """The columns worth showing, each with its position."""
        if not source.templates:
            return list(enumerate(source.fields.values()))
        # A message's part means nothing without its message, and would take the room of those shown.
        of_kinds = [field for kind in self._shown_kinds[source] for field in kind.fields]
        named = [match.field for match in self.matches if match.source is source]
        usual = [
            field
            for field in source.fields.values()
            if field.store is source.store
            and (field not in source.occasional_fields or self.question.fit(field.name) == 1)
            and self._tells_entries_apart(source, field)
        ]
        return list(enumerate(dict.fromkeys([*usual, *of_kinds, *named])))

    def _tells_entries_apart(self, source: TableSource, field: Field) -> bool:
        if source.is_message(field):
            return bool(self.kinds(source))
        return self.question.fit(field.name) == 1 or field not in source.idle_fields

    def _fitted_kinds(self, source: TableSource) -> list[MessageKind]:
        """As many as there is room for."""
        ranked = ranked_kinds(self.kinds(source), self.question, self.matches)
        left = MESSAGE_TOKENS * self._room / max(sum(bool(each.templates) for each in self.shown), 1)
        known: set[Field] = set()
        for at, kind in enumerate(ranked):
            left -= count_tokens(kind_line(kind, self.question))
            left -= _DECLARATION_TOKENS * len(set(kind.fields) - known)
            known.update(kind.fields)
            if left < 0:
                return ranked[:at]
        return ranked

    def message_columns(self, source: TableSource) -> set[str]:
        """The columns that a log has beyond its fields."""
        if not source.templates:
            return set()
        parts = (name for kind in self.kinds(source) for name in re.findall(r"\{(\w+)\}", kind.text))
        return {GAP_COLUMN, *COPIES_OF_MESSAGE, *parts}

    def kinds(self, source: TableSource) -> list[MessageKind]:
        if source not in self._kinds:
            self._kinds[source] = find_kinds(source, self.question)
        return self._kinds[source]
