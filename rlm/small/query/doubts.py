"""Facts that speak against a query: what it uses that the question does not give, and what it leaves out."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from rlm.small.matching import YEARS, Question, stems, written_figures
from rlm.small.query.mends.date_patterns import parts_left_out
from rlm.small.query.mends.log_patterns import kinds_counted_together
from rlm.small.query.parsed import Query, clauses_of, conditions_of
from rlm.small.query.tables.declarations import FEW_VALUES
from rlm.small.query.tables.sources import Field
from rlm.small.query.tables.view import View
from rlm_tools.tables.operations.currencies import currency_column, mixed_currencies
from rlm_tools.text.words import words
from rlm_tools.values.numbers import find_numbers
from rlm_tools.values.spelled import find_spelled

# A query may state a figure in another unit: 2 seconds as 2000 ms, 5% as 0.05.
_UNIT_FACTORS = (1, 60, 100, 1000, 1024, 3600, 1 / 60, 1 / 100, 1 / 1000)
_NOON = 12


def doubts_about(query: Query, view: View) -> list[str]:
    return [
        *query.doubts,
        *_unused_cells(query, view),
        *_unused_figures(query, view),
        *_unasked_values(query, view),
        *_unasked_variants(query, view),
        *unasked_ids(query, view),
        *count_of_one_row(query),
        *kinds_counted_together(query),
        *parts_left_out(query, view.asked),
    ]


def doubts_about_absence(name: str, view: View) -> list[str]:
    """A model may name a column in the question's words, such as years_of_schooling for `school`."""
    sought = Question(" ".join(words(name)))
    near = [field for source in view.shown for field in source.fields.values() if sought.shared(field.name)]
    return [f'There is no {name}, but the column "{field.header}" may be meant.' for field in near[:1]]


def currency_warnings(query: Query) -> Iterator[str]:
    """For figures that are queried apart. Each may have just one currency, and another one."""
    used = [field.header for _, field in query.refs.values()]
    for source, field in query.refs.values():
        store = source.store
        currency = currency_column(store, field.header, used)
        if currency and mixed_currencies(store, field.header, currency, range(len(store.lines()))):
            yield f'The table has more than one "{currency}". The figures are compared as they stand.'


def rows_or_values(query: Query, view: View, counted: Callable[[], str]) -> str | None:
    """A reason to hold back COUNT(*) of all ships, if the question counts their builders.

    `counted` asks the model what the question counts.
    """
    if clauses_of(query.tree) != {"expressions", "from_"} or not query.counts_rows or len(query.sources) != 1:
        return None
    [source] = query.sources
    is_named = view.question.topics.intersection(stems(source.name))
    if is_named or source.templates or source.is_derived:
        return None
    for field in source.fields.values():
        is_asked = field.type == "text" and view.question.fit(field.name) == 1
        if not is_asked or not 0 < len(field.values) < field.values.total():
            continue
        things = Question(counted())
        if things.topics and things.shared(field.name) == things.topics:
            different = f'{len(field.values):,} different values of "{field.header}"'
            return f"The query counts rows, and the question may mean the {different}."
    return None


def _unused_cells(query: Query, view: View) -> Iterator[str]:
    used = {word for constant in query.tree.find_all(exp.Literal) for word in words(constant.name)}
    # The "state" of "born in the state of Utah" names a column, though it may be a cell too.
    columns = {each for _, field in query.refs.values() for each in stems(field.name)}
    for match in view.matches:
        if columns.issuperset(stems(match.text)):
            continue
        # The "three" of "which three" may be a cell too.
        spelled = [found for found in find_spelled(match.text) if found[:2] == (0, len(match.text))]
        figures = [str(found.values[-1]) for found in spelled]
        is_used = not used.isdisjoint([*words(" ".join(match.values)), *figures])
        if match.is_whole and not is_used:
            yield f'The query leaves out "{match.text}".'


def _unused_figures(query: Query, view: View) -> Iterator[str]:
    names = " ".join(name for source in query.sources for name in (source.name, *source.fields))
    used = written_figures(f"{query.text.replace(',', ' ')} {names}") | query.converted
    for found in find_numbers(view.asked):
        text, value = view.asked[found.start : found.end], abs(found.value)
        in_other_units = {round(value * factor, 6) for factor in _UNIT_FACTORS}
        # The second highest is OFFSET 1, and 6 pm is hour 18.
        shifted = {value - 1, value + 1, value + _NOON}
        # A column such as sales_24 has only the year's last digits.
        is_in_name = value in YEARS and value % 100 in written_figures(names)
        if not is_in_name and used.isdisjoint(written_figures(text) | in_other_units | shifted):
            yield f"The query leaves out {text}."


def _unasked_values(query: Query, view: View) -> Iterator[str]:
    """A model is apt to filter by a value that it was only shown as a sample."""
    # "Female" names the code F.
    initials = {topic[0] for topic in view.question.topics if topic.isalpha()}
    for condition in query.tree.find_all(exp.EQ):
        ref, constant = query.ref_of(condition.this), condition.expression
        if not ref or not constant.is_string or ref.field.type != "text":
            continue
        values = ref.field.sample
        is_sample = any(constant.name == value for value, _ in values.most_common(1))
        if len(values) > FEW_VALUES or (is_sample and ref.field.has_each_value_once):
            is_suspect = is_sample
        else:
            # As the only condition, it is likely the question's own word, translated.
            is_suspect = _has_other_conditions(condition, query) and not _is_named_flag(ref.field, view)
        if is_suspect and not view.question.shared(constant.name) and constant.name.lower() not in initials:
            yield f'The question does not name "{constant.name}".'


def unasked_ids(query: Query, view: View) -> Iterator[str]:
    """A doubt for each id that the question does not give. A model makes up those that it cannot see."""
    referring = {key.field for key in view.keys}
    given: set[float] = {found.value for found in find_numbers(view.question.text)}
    given.update(value for found in find_spelled(view.question.text) for value in found.values)
    for condition in query.tree.find_all(exp.EQ):
        ref, constant = query.ref_of(condition.this), condition.expression
        if ref and ref.field in referring and constant.is_int and constant.to_py() not in given:
            yield f"The question does not give the {ref.field.header} {constant.sql()}."


def count_of_one_row(query: Query) -> Iterator[str]:
    """Asked how many berths the Gull has, a model may count the rows that are the Gull's."""
    tree = query.tree
    if not isinstance(tree, exp.Select) or tree.args.get("joins") or not query.counts_rows:
        return
    for test in conditions_of(tree):
        ref = query.ref_of(test.this) if isinstance(test, exp.EQ) else None
        # A mend may have moved the text to another column.
        if not ref or ref.field.name != test.this.name:
            continue
        if ref.field.type == "text" and ref.field.has_each_value_once:
            yield f'The query counts rows, and each "{ref.field.header}" has only one.'


def _has_other_conditions(condition: exp.Expr, query: Query) -> bool:
    scope: exp.Expr = query.tree
    if query.is_yes_or_no:
        # Each side of its comparison is a query of its own.
        scope = condition.find_ancestor(exp.Where) or condition
    return sum(not isinstance(each, exp.Is) for each in scope.find_all(exp.Predicate)) > 1


def _is_named_flag(field: Field, view: View) -> bool:
    """Whether the question names a column of two values, such as yes and no, in place of a value."""
    return len(field.sample) == 2 and bool(view.question.shared(field.name))


def _unasked_variants(query: Query, view: View) -> Iterator[str]:
    """A doubt if the query uses `price_net`, where there is a `price` and the question lacks "net"."""
    for source, field in dict.fromkeys(query.refs.values()):
        for other in source.fields.values():
            rest = field.name.removeprefix(f"{other.name}_")
            if rest != field.name and field.type == other.type == "number" and not view.question.shared(rest):
                yield f'The query uses "{field.header}", and the question may mean "{other.header}".'
