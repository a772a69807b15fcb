"""Tables, columns and values as a small model is shown them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rlm.small.query.tables.sources import Field, TableSource, quoted
from rlm_tools.tables.names import sql_name
from rlm_tools.text.tokens import count_tokens
from rlm_tools.values.units import family_of

# A column with no more different values than this shows them all.
FEW_VALUES = 6
VALUE_CHARS = 32
_UNIT_CHARS = 6


def literal(value: object, width: int | None = None) -> str:
    if isinstance(value, int | float):
        return f"{value:.10g}"
    text = str(value)
    if width:
        text = " ".join(text.split())
        text = text if len(text) <= width else text[: width - 3].rstrip() + "..."
    return "'" + text.replace("'", "''") + "'"


class Declaration(NamedTuple):
    text: str
    values: str

    @property
    def tokens(self) -> int:
        return count_tokens(f"{self.text} {self.values}") + (2 if self.values else 0)


def create_table(source: TableSource, columns: Sequence[Declaration]) -> str:
    text = f"CREATE TABLE {quoted(source.name)} ("
    for column in columns:
        text += column.text + (");" if column is columns[-1] else ",")
        text += f" -- {column.values}\n" if column.values else " "
    return text.rstrip()


def declared(field: Field) -> str:
    name = quoted(field.name)
    if field.is_flag:
        return f"{name} BOOL"
    if field.type == "number":
        return f"{name} {'INT' if all(isinstance(value, int) for value in field.sample) else 'REAL'}"
    if field.type == "date":
        return f"{name} {'DATETIME' if field.has_times else 'DATE'}"
    return f"{name} TEXT"


def remark(source: TableSource, field: Field) -> str:
    """The comment beside a column: its values, and its JSON parent unless that holds most fields."""
    values, parent = _shown_values(source, field), field.parent
    if not parent or source.templates:
        return values
    if 2 * sum(each.parent == parent for each in source.fields.values()) > len(source.fields):
        return values
    return f"of {sql_name(parent)}, {values}".removesuffix(", ")


def _shown_values(source: TableSource, field: Field) -> str:
    """What the name and the type do not tell. A model is apt to copy a sample value into its query."""
    if source.is_message(field) or not field.sample:
        return ""
    if field.type == "date":
        first, last = str(min(field.values))[:19], str(max(field.values))[:19]
        return f"'{first}' to '{last}'" if source.templates else f"e.g. '{first}'"
    if field.type == "number":
        is_code = source.templates and len(field.sample) <= FEW_VALUES
        return ", ".join(map(literal, sorted(field.sample))) if is_code else _figures(field)
    counts = field.values if len(field.sample) <= FEW_VALUES else field.sample
    common = [literal(value, VALUE_CHARS) for value, _ in counts.most_common(FEW_VALUES)]
    repeats = counts.total() >= 2 * len(counts)
    if len(counts) <= FEW_VALUES and repeats and len("".join(common)) <= 3 * VALUE_CHARS:
        return ", ".join(common)
    return f"e.g. {common[0]}"


def _figures(field: Field) -> str:
    column = field.sampled_column
    written = (re.sub(r"[\d.,+−–()-]", "", cell).strip() for cell in column.cells if re.search(r"\d", cell))
    unit = next(written, "")
    if column.unit and family_of([column.unit]) and any(other != unit for other in written):
        unit = column.unit  # which the others were converted to
    if unit and len(unit) <= _UNIT_CHARS:
        return f"in {unit}"
    if set(field.sample) == {0, 1} and not field.is_flag:
        return "0 or 1"
    return "0 to 1" if all(0 <= value <= 1 for value in field.sample) and len(field.sample) > 2 else ""
