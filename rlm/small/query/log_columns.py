"""Two kinds of log message may hold the same thing under different names. A query gets its own kind's."""

from sqlglot import exp

from rlm.small.query.parsed import Query
from rlm.small.query.sources import Field, TableSource, quoted
from rlm.small.query.texts import fits_like


def mend_log_columns(query: Query) -> None:
    """Replace a column that the chosen messages lack by the one of theirs that has the same values."""
    likes = [each for each in query.tree.find_all(exp.Like) if each.this.name == "message"]
    if len(likes) != 1 or query.tree.find(exp.Or, exp.Not, exp.Subquery, exp.Join):
        return
    place = query.place_of(likes[0].this)
    if not place or not likes[0].find_ancestor(exp.Where):
        return
    source = place[0]
    own = _columns_of_messages(source, likes[0].expression.name.lower())
    for column in query.tree.find_all(exp.Column):
        named = query.place_of(column)
        if not named or named[1] in own:
            continue
        alike = [each for each in own if each.type == "text" and _share_values(each, named[1])]
        if len(alike) == 1 and named[1] in _columns_of_messages(source, "%"):
            column.set("this", exp.parse_identifier(quoted(alike[0].name)))


def _columns_of_messages(source: TableSource, pattern: str) -> list[Field]:
    if not source.templates:
        return []
    messages = [text for text in source.fields["message"].sample if fits_like(text.lower(), pattern)]
    texts = [each.text.lower() for each in source.templates.of(messages)]
    return [
        field
        for field in source.fields.values()
        if any(f"{{{field.header.lower()}}}" in text for text in texts)
    ]


def _share_values(one: Field, other: Field) -> bool:
    few, many = sorted(
        ({str(value).strip("<>[]") for value in each.sample} for each in (one, other)), key=len
    )
    return len(few & many) > len(few) / 2
