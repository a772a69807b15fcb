"""Reasons to hold back what a chosen program gives."""

from collections.abc import Iterator
from dataclasses import replace

from rlm.english import wording
from rlm.english.question import Question, Word
from rlm.repl.guided.coverage import unexplained
from rlm.repl.guided.heads import Head
from rlm.repl.guided.program import Call, apply
from rlm.repl.guided.query import Query
from rlm.repl.guided.view import Field


def guessed_fields(question: Question, query: Query) -> list[Field]:
    """The head's fields that the question does not name. A label or a date may go without saying."""
    label, tested = query.view.label, [test.field for test in query.tests]
    picks_rows = query.head.key or (question.wants_name and label not in tested)
    is_implied = picks_rows and not (question.wants_person and not query.head.key)
    implied = [label] if is_implied else []
    implied += [
        field for field in query.head.fields if field.kind == "date" and question.stems & wording.IN_TIME
    ]
    return [field for field in query.head.fields if not field.places and field not in implied]


def omissions(question: Question, query: Query) -> Iterator[str]:
    """Where the program and the question do not cover each other."""
    left = unexplained(question, query.view, query.tests, query.head.fields)
    left = [word for word in left if not _stands_in_all_rows(word, query)]
    if query.head.how == "percent":
        left = [word for word in left if word.stem not in wording.PERCENT]
        if len({test.field for test in query.tests}) != 1:
            yield "It is unclear what the percentage is of."
    if "also" in question.stems:
        yield "The question may relate rows to each other."
    if repeated := _counted_twice(question, query):
        yield f'Several of the counted rows have the same "{repeated.column}".'
    if left:
        yield f'The program makes no use of "{question.shown(word.at for word in left)}".'
    for field in (*guessed_fields(question, query), *(test.field for test in query.tests if test.is_guess)):
        yield f'The question does not name the column "{field.column}".'


def _counted_twice(question: Question, query: Query) -> Field | None:
    """The column that names what is counted, if rows were counted and share its values."""
    counted = question.noun_after("how many|number of")
    if query.head != Head("count") or not counted or not query.view.is_whole or query.view.table.is_log:
        return None
    tested = [test.field for test in query.tests]
    naming = [
        f for f in query.view.fields if f.kind == "text" and max(counted) in f.places and f not in tested
    ]
    naming = [field for field in naming if field.fit == 1 or field.alias.endswith(("id", "name"))]
    rows = apply(query.view.table, query.row_calls)
    return next((f for f in naming if any(count > 1 for _, count in rows.common(f.column, 1))), None)


def _stands_in_all_rows(word: Word, query: Query) -> bool:
    """Such a word would narrow nothing."""
    if not query.view.is_whole or not query.tests:
        return False
    rows = apply(query.view.table, query.row_calls)
    columns = [field.column for field in query.view.fields if field.kind == "text" and not field.setup]
    return any(
        (values := rows.common(column, None))
        and all(word.stem in wording.name_stems(str(value)) for value, _ in values)
        for column in columns
    )


def disagreements(query: Query, rival: Head | None) -> Iterator[str]:
    """Programs that the model found about as likely and that give something else, and ties."""
    others = {rival.sql: replace(query, head=rival)} if rival else {}
    for test in query.tests:
        if test.rival:
            tests = tuple(test.rival if each is test else each for each in query.tests)
            others[test.rival.sql] = replace(query, tests=tests)
    if not query.view.is_whole:
        yield from (f"Another program was about as likely: {sql}." for sql in others)
        return
    value = query.value()
    for sql, other in others.items():
        if (given := other.value()) not in (None, [], value, [value]) and [given] != value:
            yield f"A program about as likely ({sql}) gives {given!s:.80}."
    if query.head.key:
        ranked, by, named = query.head.ranking
        best = Call("top" if query.head.order == "DESC" else "bottom", (by, 2))
        two = apply(query.view.table, [*query.row_calls, *ranked, best])
        if len(two) == 2 and two[0][by] == two[1][by] and two[0][named] != two[1][named]:
            yield f"There is a tie: {two[0][named]} and {two[1][named]}."
