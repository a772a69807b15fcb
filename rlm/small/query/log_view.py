"""What a small model is shown of a log. It picks among tables far better than it writes LIKE patterns."""

import re
from collections import Counter
from collections.abc import Collection

from rlm.small.matching import Match, Question, stems
from rlm.small.query.declarations import (
    FEW_VALUES,
    Declaration,
    create_table,
    declared,
    figures_remark,
    is_message,
    literal,
)
from rlm.small.query.log_kinds import Kind, Kinds
from rlm.small.query.sources import Field, TableSource, quoted
from rlm_tools.logs.parts import is_vague
from rlm_tools.tables.messages import GAP_COLUMN
from rlm_tools.text.tokens import count_tokens

_REMARK_TOKENS = 45
_VALUE_CHARS = 24
_LISTED_CHARS = 130


class LogView:
    """`lines` has as many kinds as there are `tokens` for, those with the question's rarest words first."""

    def __init__(self, source: TableSource, question: Question, tokens: float) -> None:
        self.source, self._question = source, question
        self.kinds = Kinds(source, question)
        # Those that a query may name, beyond the source's fields.
        self.columns = {GAP_COLUMN, *source.store.names(), *self.kinds.headers()}
        self.shown: list[Kind] = []
        for kind in self._ranked(self.kinds.all):
            if (cost := count_tokens(self._table(kind, {}))) <= tokens - _REMARK_TOKENS:
                self.shown.append(kind)
                tokens -= cost
        self.lines = self._with_remarks(tokens)
        self.is_whole = len(self.shown) == len(self.kinds.all)

    def declares(self, field: Field, matched: Collection[Field]) -> bool:
        """Whether the log's own table shows it. A message's column means nothing without its message."""
        if is_message(self.source, field):
            return bool(self.kinds.all)
        if any(field.header in kind.values for kind in self.shown) or self._repeats_another(field):
            return False
        is_own = field.store is self.source.store
        if field in matched or (is_own and self._question.fit(field.name) == 1):
            return True
        if not is_own or any(field.header in kind.values for kind in self.kinds.all):
            return False
        # A field with only one value, such as the host, draws the model away.
        return len(field.sample) > 1 or len(field.store.lines()) < 2

    def shows_values(self, field: Field) -> bool:
        """Beside the kinds, a model takes a logger's name for the thing that is asked about."""
        return not self.shown or field.header in ("time", "level") or self._question.fit(field.name) == 1

    def tells_of(self, match: Match) -> bool:
        """Whether the words name a kind. A model would filter by the cell too, such as a logger's name."""
        cells = [kind.values.get(match.field.header, ()) for kind in self.kinds.all]
        is_varying = any(value in own for own in cells for value in match.values)
        is_fixed_text = match.field.store is not self.source.store and not is_varying
        if is_fixed_text or self._repeats_another(match.field):
            return True
        asked = set(stems(" ".join(self._question.stems[at] for at in match.span)))
        return not match.is_whole and any(asked <= set(stems(kind.name)) for kind in self.shown)

    def _repeats_another(self, field: Field) -> bool:
        """As `ts` and `msg` do."""
        store = self.source.store
        usual = [name for name in ("time", "level", "message") if name in store.names()]
        if field.store is not store or field.header in usual:
            return False
        return any(list(store.sample(field.header).cells) == list(store.sample(name).cells) for name in usual)

    def _ranked(self, kinds: list[Kind]) -> list[Kind]:
        topics = {kind.name: self._topics(kind) for kind in kinds}
        uses = Counter(topic for own in topics.values() for topic in own)
        scores = {name: sum(1 / uses[topic] for topic in sorted(own)) for name, own in topics.items()}
        # A model takes the first that fits, so `job_failed` comes before `job_failed_again`.
        is_narrow = {
            name: any(name[:at] in topics for at, each in enumerate(name) if each == "_") for name in topics
        }
        return sorted(kinds, key=lambda kind: (-scores[kind.name], is_narrow[kind.name]))

    def _topics(self, kind: Kind) -> set[str]:
        listed = [
            cell[:_LISTED_CHARS] for cells in filter(_is_wording, kind.values.values()) for cell in cells
        ]
        return self._question.shared(" ".join([kind.name, *kind.columns, *listed]))

    def _with_remarks(self, tokens: float) -> list[str]:
        """As many as there is room for, and each only once."""
        lines, given = [], set()
        for kind in self.shown:
            remarks = {}
            for name, header in kind.columns.items():
                field = self.source.fields.get(header.lower())
                remark = (
                    _remark(field, kind.values[header], is_vague(name) or name == kind.name) if field else ""
                )
                if remark and (name, remark) not in given and (cost := count_tokens(remark) + 2) <= tokens:
                    remarks[name], tokens = remark, tokens - cost
                    given.add((name, remark))
            lines.append(self._table(kind, remarks))
        return lines

    def _table(self, kind: Kind, remarks: dict[str, str]) -> str:
        columns = [Declaration("time", "")] if "time" in self.source.fields.keys() - kind.columns else []
        for name, header in kind.columns.items():
            field = self.source.fields.get(header.lower())
            sql_type = f" {declared(field).split()[-1]}" if field and field.type == "number" else ""
            columns.append(Declaration(quoted(name) + sql_type, remarks.get(name, "")))
        return create_table(kind.name, columns or [Declaration("message", "")])


def _remark(field: Field, cells: Counter[str], needs_example: bool) -> str:
    """What the name does not tell. A model is apt to copy a sample value into its query."""
    if field.type == "number":
        return unit if (unit := figures_remark(field)).startswith("in ") else ""
    if field.type != "text" or not cells:
        return ""
    if _is_wording(cells):
        width = max(_LISTED_CHARS // len(cells), _VALUE_CHARS)
        return ", ".join(literal(cell, width) for cell in sorted(cells))
    return f"e.g. {literal(cells.most_common(1)[0][0], _VALUE_CHARS)}" if needs_example else ""


def _is_wording(cells: Counter[str]) -> bool:
    """Whether a few words take turns here. They may tell what happened, which ids and addresses do not."""
    is_repeated = 1 < len(cells) <= FEW_VALUES and cells.total() >= 2 * len(cells)
    return is_repeated and all(" " in cell or not re.search(r"[\d/@]", cell) for cell in cells)
