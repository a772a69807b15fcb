"""The patterns with which a query picks a log's messages."""

import re
from collections.abc import Iterator

from sqlglot import exp

from rlm.small.matching import stems
from rlm.small.query.declarations import is_message
from rlm.small.query.parsed import Query, conditions_of
from rlm.small.query.sources import TableSource
from rlm.small.query.texts import fits_like
from rlm.small.query.view import View
from rlm_tools.text.words import content_stems

# A name from a program's code or data. Unlike a word, it has no other wordings.
_CODE = re.compile(r"\S*(?:[a-z][A-Z]|\w_\w|[A-Za-z][-.]?\d|\d\.\d+\.\d)\S*")
_SHOWN_WORDS = 6


def _patterns(node: exp.Expr, query: Query) -> Iterator[tuple[exp.Like, TableSource]]:
    for like in list(node.find_all(exp.Like)):
        place = query.place_of(like.this)
        if place and is_message(*place) and like.expression.is_string:
            yield like, place[0]


def picked_rows(select: exp.Select, query: Query) -> tuple[TableSource | None, list[int]]:
    """The log, and those of its sampled messages that fit each pattern which has to hold."""
    conditions = conditions_of(select)
    likes = [
        (like, log) for like, log in _patterns(select, query) if any(like is each for each in conditions)
    ]
    if not likes or select.args.get("joins"):
        return None, []
    source = likes[0][1]
    wanted = [(like.expression.name.lower(), not like.args.get("negate")) for like, _ in likes]
    fitting = {
        text
        for text in set(source.sampled_messages)
        if all(fits_like(text.lower(), pattern) == holds for pattern, holds in wanted)
    }
    return source, [row for row, text in enumerate(source.sampled_messages) if text in fitting]


def mend_patterns(query: Query, view: View) -> None:
    """A pattern that fits no message may still have the words of one kind, or a value in the wrong place."""
    for like, source in _patterns(query.tree, query):
        written = like.expression.name
        if like.args.get("negate") or _fits_some(source, written):
            continue
        if apart := _with_value_apart(like, source, view):
            like.replace(exp.paren(apart))
        elif pattern := _pattern_of_kind(written, source, view):
            like.expression.set("this", pattern)
            query.assumptions.append(f'No message fits "{written}", so the query used "{pattern}".')


def _with_value_apart(like: exp.Like, source: TableSource, view: View) -> exp.Expr | None:
    """The pattern without a value that the question names, and a condition for that value."""
    written = like.expression.name
    for match in view.matches:
        if not match.is_whole or match.source is not source or match.text not in written:
            continue
        rest = re.sub(r"[ %]*%[ %]*", "%", f"%{written.replace(match.text, '%')}%")
        if rest == "%" or not _fits_some(source, rest):
            continue
        if _fits_some(source, f"%{match.text}%"):
            return exp.and_(like.this.like(rest), like.this.like(f"%{match.text}%"))
        return exp.and_(like.this.like(rest), exp.column(match.field.name, quoted=True).isin(*match.values))
    return None


def _fits_some(source: TableSource, pattern: str) -> bool:
    return any(fits_like(str(text).lower(), pattern.lower()) for text in source.fields["message"].values)


def _pattern_of_kind(written: str, source: TableSource, view: View) -> str | None:
    """The words in the order and form in which the only kind that has them all has them."""
    wanted = set(content_stems(written))
    if not wanted or re.search(r"[{}\d]", written):
        return None
    texts = [re.sub(r"\{[^}]*\}", " ", kind.text) for kind in view.kinds(source)]
    fitting = [text for text in texts if wanted <= set(stems(text))]
    if len(fitting) != 1:
        return None
    pattern = "%".join(word for word in re.findall(r"[^\W_]+", fitting[0]) if wanted & set(stems(word)))
    return f"%{pattern}%" if not _fits_some(source, "%".join(["", *written.split(), ""])) else None


def rule_out_codes(query: Query, question: str) -> None:
    """If the question spells out such a name and the log has it nowhere, then it is not there."""
    for comparison in query.tree.find_all(exp.Like, exp.EQ):
        place, name = query.place_of(comparison.this), comparison.expression.name.strip("%")
        if not place or not place[0].templates or not _CODE.fullmatch(name) or name not in question:
            continue
        fields = [each for each in place[0].fields.values() if each.type == "text"]
        written = comparison.sql("sqlite")
        if written in query.unmatched and not any(
            name.lower() in str(cell).lower() for each in fields for cell in each.values
        ):
            query.ruled_out.append(written)


def kinds_counted_together(query: Query) -> Iterator[str]:
    """One event often leaves several kinds of message, and a word may stand in kinds that are not meant."""
    for select in query.tree.find_all(exp.Select):
        source, rows = picked_rows(select, query)
        is_count = any(
            isinstance(each.unalias(), exp.Count) and each.unalias().this.is_star for each in select.selects
        )
        if not source or not is_count or select.args.get("group"):
            continue
        picked = set(rows)
        kinds = [each for each in source.sampled_templates if not picked.isdisjoint(each.rows)]
        starts = {
            tuple(re.findall(r"(?<!\{)\b[^\W\d]+", each.text)[:2]): each.text for each in reversed(kinds)
        }
        if len(starts) > 1:
            one, other = (" ".join(text.split()[:_SHOWN_WORDS]) for text in list(starts.values())[-2:])
            yield f'The query counts several kinds of message together, such as "{other}" and "{one}".'
