"""The patterns with which a query picks a log's messages."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sqlglot import exp

from rlm.small.matching import stems
from rlm.small.query.mends.texts import fits_like
from rlm.small.query.parsed import Query, conditions_of, identifier
from rlm.small.query.tables.log_kinds import MessageKind
from rlm.small.query.tables.sources import Field, TableSource
from rlm.small.query.tables.view import View

# An identifier, such as DiskFullError. Unlike a word, it has no synonyms that the log might use.
_CODE = re.compile(r"\S*(?:[a-z][A-Z]|\w_\w|[A-Za-z][-.]?\d|\d\.\d+\.\d)\S*")
_SHOWN_WORDS = 6


def _patterns(node: exp.Expr, query: Query) -> Iterator[tuple[exp.Like, TableSource]]:
    for like in list(node.find_all(exp.Like)):
        ref = query.ref_of(like.this)
        if ref and ref.source.is_message(ref.field) and like.expression.is_string:
            yield like, ref.source


def is_of_own_table(column: exp.Column, select: exp.Select) -> bool:
    """Whether the column is of this SELECT's own table, and not of a query around it."""
    source = select.args.get("from_")
    own_names = ("", source.this.alias_or_name.lower() if source else "")
    return column.parent_select is select and column.table.lower() in own_names


def picked_rows(select: exp.Select, query: Query) -> tuple[TableSource | None, list[int]]:
    """The log, and those of its sampled messages that fit each pattern which has to hold."""
    conditions = conditions_of(select)
    likes = [
        (like, log)
        for like, log in _patterns(select, query)
        if any(like is each for each in conditions) and is_of_own_table(like.this, select)
    ]
    if not likes or select.args.get("joins"):
        return None, []
    wanted = {like.expression.name: not like.args.get("negate") for like, _ in likes}
    return likes[0][1], _rows_fitting(likes[0][1], wanted)


def _rows_fitting(source: TableSource, patterns: Mapping[str, bool]) -> list[int]:
    fitting = {
        text
        for text in set(source.sampled_messages)
        if all(fits_like(text, pattern) == holds for pattern, holds in patterns.items())
    }
    return [row for row, text in enumerate(source.sampled_messages) if text in fitting]


def only_column_like(field: Field, source: TableSource, rows: Sequence[int]) -> Field | None:
    """The only column of these messages that holds values like those of `field`, if any."""
    alike = [each for each in source.fields.values() if each.shares_values_with(field)]
    own = [each for each in alike if each.name != "message" and source.is_filled(each, rows)]
    return own[0] if len(own) == 1 else None


def mend_patterns(query: Query, view: View) -> None:
    """Mend a LIKE that fits no message: it may hold a column's value, or one kind's words reordered."""
    for like, source in _patterns(query.tree, query):
        written = like.expression.name
        if like.args.get("negate") or like.find_ancestor(exp.Not) or _fits_some(source, written):
            continue
        if apart := _with_value_apart(like, source, view):
            like.replace(exp.paren(apart))
        elif pattern := _pattern_of_kind(written, source, view):
            like.expression.set("this", pattern)
            query.assumptions.append(f'No message fits "{written}", so the query used "{pattern}".')


def _with_value_apart(like: exp.Like, source: TableSource, view: View) -> exp.Expr | None:
    """The pattern without a value that the question names, and a condition on that value's column."""
    for match in view.matches:
        if not match.is_whole or match.source is not source:
            continue
        pieces = re.split(rf"(?<![\w.]){re.escape(match.text)}(?![\w.]?\w)", like.expression.name)
        rest = re.sub(r"[ %]*%[ %]*", "%", f"%{'%'.join(pieces)}%")
        if len(pieces) != 2 or rest == "%":
            continue
        own = only_column_like(match.field, source, _rows_fitting(source, {rest: True}))
        if own and not _leads_to_other_column(pieces[0], own, view.kinds(source)):
            column = exp.column(identifier(own.name), like.this.args.get("table"))
            return exp.and_(like.this.like(rest), column.isin(*match.values))
    return None


def _leads_to_other_column(start: str, field: Field, kinds: Sequence[MessageKind]) -> bool:
    """Whether the word before the value marks another column: "to Ada" is not `from {sender}`."""
    last = start.replace("%", " ").split()[-1:]
    other = re.compile(rf"(?<!\w){re.escape(''.join(last))} \{{(?!{re.escape(field.name)}\}})", re.IGNORECASE)
    return bool(last) and any(other.search(kind.text) for kind in kinds if field in kind.fields)


def _fits_some(source: TableSource, pattern: str) -> bool:
    return any(fits_like(str(text), pattern) for text in source.fields["message"].values)


def _pattern_of_kind(written: str, source: TableSource, view: View) -> str | None:
    """The words in the order and form in which the only kind that has them all has them."""
    # Small words count too: "not" turns the meaning round.
    wanted = set(stems(written))
    if not wanted or re.search(r"[{}\d]", written):
        return None
    texts = [re.sub(r"\{[^}]*\}", " ", kind.text) for kind in view.kinds(source)]
    fitting = [text for text in texts if wanted <= set(stems(text))]
    if len(fitting) != 1:
        return None
    pattern = "%".join(word for word in re.findall(r"[^\W_]+", fitting[0]) if wanted & set(stems(word)))
    return f"%{pattern}%" if not _fits_some(source, "%".join(["", *written.split(), ""])) else None


def rule_out_codes(query: Query, question: str) -> None:
    """Accept a count of 0 for a name such as DiskFullError that the question has and the log lacks."""
    for comparison in query.tree.find_all(exp.Like, exp.EQ):
        ref, name = query.ref_of(comparison.this), comparison.expression.name.strip("%")
        if not ref or not ref.source.templates or not _CODE.fullmatch(name) or name not in question:
            continue
        fields = [each for each in ref.source.fields.values() if each.type == "text"]
        written, cells = comparison.sql("sqlite"), (cell for each in fields for cell in each.values)
        if written in query.unmatched and not any(name.lower() in str(cell).lower() for cell in cells):
            query.ruled_out.append(written)


def kinds_counted_together(query: Query) -> Iterator[str]:
    """A doubt if a count takes in several kinds of message, since one event often leaves several."""
    for select in query.tree.find_all(exp.Select):
        source, rows = picked_rows(select, query)
        is_count = any(each.unalias().sql() in ("COUNT(*)", "COUNT()") for each in select.selects)
        if not source or not is_count or select.args.get("group"):
            continue
        texts = _kinds_among(source, set(rows))
        if len(texts) > 1:
            one, other = (" ".join(text.split()[:_SHOWN_WORDS]) for text in texts[-2:])
            yield f'The query counts several kinds of message together, such as "{other}" and "{one}".'


def _kinds_among(source: TableSource, rows: set[int]) -> list[str]:
    """The templates of these sampled messages. Those that begin with the same two words count as one."""
    by_start = {}
    for template in reversed(source.sampled_templates):
        if not rows.isdisjoint(template.rows):
            by_start[tuple(re.findall(r"(?<!\{)\b[^\W\d]+", template.text)[:2])] = template.text
    return list(by_start.values())
