"""Finds the table or column that each name in a query means, and the joins that it needs."""

from collections.abc import Callable, Iterable, Iterator

from rapidfuzz import fuzz
from sqlglot import exp

from rlm.small.matching import YEARS, stems
from rlm.small.query.labels import label_calls
from rlm.small.query.parsed import Query, identifier
from rlm.small.query.tables.keys import Key
from rlm.small.query.tables.sources import ColumnRef, Field, TableSource, quoted
from rlm.small.query.tables.view import View
from rlm_tools.tables.names import loose

_ROW_NUMBERS = ("rowid", "_rowid_", "row_num", "line_num")
_NEAR_NAME = 90

# The tables of one SELECT, by alias. A subquery's columns are not known.
Scope = dict[str, TableSource | None]
# Gives the column that a name means, where the two share no word.
Synonym = Callable[[str], str | None]


class Names:
    def __init__(self, query: Query, view: View, synonym: Synonym) -> None:
        self._query, self._view, self._synonym = query, view, synonym
        # A table is never joined in by a guessed key, since a column of ratings can look like one.
        known = [key for key in view.keys if key not in view.guessed_keys]
        self._keys = [each for key in known for each in (key, key.reversed())]
        self._sources = {source.name.lower(): source for source in view.all_sources}
        self._own_names = {
            each.alias.lower() for each in query.tree.find_all(exp.Alias, exp.CTE, exp.Subquery)
        }

    def sources(self) -> list[TableSource]:
        tables = self._query.tree.find_all(exp.Table)
        return list(dict.fromkeys(filter(None, map(self._source, tables))))

    def mend(self) -> None:
        tree = self._query.tree
        for select in tree.find_all(exp.Select):
            self._add_missing_from(select)
        for table in tree.find_all(exp.Table):
            self._mend_table(table)
        for tie in list(tree.find_all(exp.EQ)):
            self._join_table_named(tie)
        for ordered in tree.find_all(exp.Ordered):
            self._mend_year(ordered.this)
        for column in list(tree.find_all(exp.Column)):
            if not column.is_star:
                self._mend_column(column)
        for join in tree.find_all(exp.Join):
            self._mend_join(join)

    def _add_missing_from(self, select: exp.Select) -> None:
        if self._tables(select) or select.args.get("from_") or select.parent_select:
            return
        if any(each.parent_select is select for each in select.find_all(exp.Column, exp.Star)):
            select.from_(quoted(self._view.shown[0].name), copy=False)

    def _source(self, table: exp.Table) -> TableSource | None:
        return self._sources.get(table.name.lower())

    def _tables(self, select: exp.Select) -> Scope:
        named = [clause.this for clause in select.find_all(exp.From, exp.Join) if clause.parent is select]
        return {
            each.alias_or_name.lower(): self._source(each) if isinstance(each, exp.Table) else None
            for each in named
        }

    def _mend_table(self, table: exp.Table) -> None:
        name = table.name.lower()
        if not name or name in self._sources or name in self._own_names:
            return
        near = [each for each in self._sources if fuzz.ratio(name, each) >= _NEAR_NAME]
        near = near or [each for each in self._sources if set(stems(name)) < set(stems(each))]
        near = near or self._tables_to_label()
        # With one table, there is no doubt which is meant, unless the query joins it to another.
        written = {each.name for each in self._query.tree.find_all(exp.Table)}
        is_alone = len(self._sources) == len(written) == 1
        if len(near) != 1 and not is_alone:
            self._query.missing.append(table.name)
            return
        for each in list(self._query.tree.find_all(exp.Table, exp.Column)):
            part = "this" if isinstance(each, exp.Table) else "table"
            if each.text(part).lower() == name:
                each.set(part, identifier(near[0] if near else next(iter(self._sources))))

    def _join_table_named(self, tie: exp.EQ) -> None:
        """Join a table b that only `ON a.id = b.id` names. Else that would become `a.id = a.id`."""
        select, ends = tie.parent_select, (tie.this, tie.expression)
        if not select or not all(isinstance(each, exp.Column) and each.table for each in ends):
            return
        present = {alias for around in _selects_around(tie) for alias in self._tables(around)}
        present |= {each.name.lower() for each in filter(None, self._tables(select).values())}
        absent = [each for each in ends if each.table.lower() not in present]
        source = self._sources.get(absent[0].table.lower()) if len(absent) == 1 else None
        is_outer = any(join.side for join in select.args.get("joins", []))
        if source and not is_outer and _field_named(source, absent[0].name) and tie.find_ancestor(exp.Join):
            select.join(quoted(source.name), on=exp.true(), dialect="sqlite", copy=False)

    def _mend_year(self, key: exp.Expr) -> None:
        """In ORDER BY 2019, the number is a column's name and not its position."""
        if key.is_int and key.to_py() in YEARS and any(key.name in each.fields for each in self.sources()):
            key.replace(exp.column(key.name, quoted=True))

    def _tables_to_label(self) -> list[str]:
        """A model that has items labelled names their table for what they are, as in FROM tickets."""
        calls = label_calls(self._query.tree)
        columns = {column.name.lower() for call in calls for column in call.find_all(exp.Column)}
        return [name for name, source in self._sources.items() if columns and columns <= source.fields.keys()]

    def _mend_column(self, column: exp.Column) -> None:
        name, qualifier = column.name.lower(), column.table.lower()
        scopes = [self._tables(select) for select in _selects_around(column)]
        if not scopes or (not qualifier and name in self._own_names and not column.find_ancestor(exp.Alias)):
            return
        if not qualifier and self._as_own_key(column, *scopes[:2]):
            return
        if self._found_in_scopes(column, scopes):
            return
        if self._joined_in(column, scopes[0], steps=1) or name in self._own_names:
            return
        if longer := _field_holding(scopes[0].values(), name):
            column.set("this", exp.to_identifier(longer))
            self._mend_column(column)
        elif not self._joined_in(column, scopes[0], steps=2):
            self._mend_unknown(column)

    def _found_in_scopes(self, column: exp.Column, scopes: list[Scope]) -> bool:
        """Bind the column to a table that the query names. True also if it may be a subquery's."""
        name, qualifier = column.name.lower(), column.table.lower()
        tables = [table for scope in scopes for table in scope.items()]
        for alias, source in sorted(tables, key=lambda table: table[0] != qualifier):
            if source is None:
                return True
            if found := _field_named(source, name):
                is_shared = sum(bool(each and _field_named(each, name)) for each in scopes[0].values()) > 1
                if is_shared and not qualifier and self._differs_in_twin(source, found, scopes[0]):
                    raise ValueError(f"the query does not say which table's {name} it means")
                self._bind(column, alias if qualifier or is_shared else "", source, found)
                return True
            if name in _ROW_NUMBERS or name in self._view.message_columns(source):
                column.set("this", exp.to_identifier(name))
                return True
        return False

    def _differs_in_twin(self, source: TableSource, field: Field, scope: Scope) -> bool:
        """Whether it is a figure that both a plan and its outcome have, say, and not the key between them."""
        is_key = any(field in (key.field, key.target_field) for key in self._keys)
        has_twin = any(twin in scope.values() for twin in self._view.twins_of(source))
        return field.type == "number" and has_twin and not is_key

    def _mend_unknown(self, column: exp.Column) -> None:
        name = column.name
        if column.this.quoted and isinstance(column.parent, exp.Predicate) and column.arg_key != "this":
            column.replace(exp.Literal.string(name))
        elif owner := next((each for each in self._view.shown if _field_named(each, name)), None):
            raise ValueError(f"the query uses {name} without its table, {owner.name}")
        elif meant := self._synonym(name):
            self._assume(f'There is no column "{name}", so the query used "{meant}".')
            column.set("this", exp.to_identifier(meant))
            self._mend_column(column)
        else:
            self._query.missing.append(name)

    def _assume(self, assumption: str) -> None:
        if assumption not in self._query.assumptions:
            self._query.assumptions.append(assumption)

    def _as_own_key(self, column: exp.Column, scope: Scope, outer: Scope | None = None) -> bool:
        """In `key IN (SELECT key ...)`, the key may have another name in one of the two tables."""
        source = next(iter(scope.values()), None)
        if len(scope) != 1 or not source or _field_named(source, column.name) or not _meets_subquery(column):
            return False
        # A subquery over the same table as its outer query does not mean a key.
        if column.arg_key == "expressions" and outer and source in outer.values():
            return False
        ends = [
            [key]
            for key in self._keys
            if key.source is source and key.target_field.name.lower() == column.name.lower()
        ]
        if not ends:
            return False
        [key] = self._path_named(ends) or ends[0]
        if len(ends) > 1:
            self._assume(f"Of several keys, the query used {key}.")
        self._bind(column, "", source, key.field)
        return True

    def _bind(self, column: exp.Column, alias: str, source: TableSource, found: Field) -> None:
        column.set("this", exp.to_identifier(found.name, quoted=quoted(found.name) != found.name))
        column.set("table", identifier(alias) if alias else None)
        self._query.bound(column, source, found)

    def _joined_in(self, column: exp.Column, scope: Scope, steps: int) -> bool:
        """Join the table that has the column, if one path of that many keys leads to it."""
        select, paths = column.parent_select, self._paths_to(column.name, scope, steps)
        if select is None or not (path := self._path_named(paths)):
            return False
        # A join repeats a row for each of its partners, and drops a row that has none.
        leads_to_many = any(key not in self._view.keys for key in path)
        if steps > 1 and leads_to_many and select.find(exp.AggFunc, exp.Or, exp.NEQ):
            return False
        if len(paths) > 1:
            self._assume(f"Of several keys, the query used {' and '.join(map(str, path))}.")
        aliases = {source: alias for alias, source in scope.items()}
        for each in select.find_all(exp.Column):
            ref = self._query.ref_of(each)
            if not ref or each.table or each.parent_select is not select:
                continue
            # A name that a newly joined table has too would become ambiguous.
            if ref.source in aliases and any(each.name.lower() in key.target.fields for key in path):
                self._bind(each, aliases[ref.source], *ref)
        for source, own, other, other_field in path:
            name, alias = quoted(other.name), quoted(aliases.get(source, source.name))
            on = f"{alias}.{quoted(own.name)} = {name}.{quoted(other_field.name)}"
            select.join(name, on=on, dialect="sqlite", copy=False)
            tie = select.args["joins"][-1].args["on"]
            self._bind(tie.this, tie.this.table, source, own)
            self._bind(tie.expression, other.name, other, other_field)
        found = _field_named(other, column.name)
        assert found
        self._bind(column, other.name, other, found)
        return True

    def _paths_to(self, name: str, scope: Scope, steps: int) -> list[list[Key]]:
        keys = [key for key in self._keys if key.target not in scope.values()]
        paths = [[key] for key in keys if key.source in scope.values()]
        if steps > 1:
            paths = [[first, key] for [first] in paths for key in keys if key.source is first.target]
        return [path for path in paths if _field_named(path[-1].target, name)]

    def _path_named(self, paths: list[list[Key]]) -> list[Key]:
        """Of home_address and work_address, the one that the question has a word for."""
        words = [
            self._view.question.shared(" ".join(f"{key.field.name} {key.target_field.name}" for key in path))
            for path in paths
        ]
        named = [path for path, own in zip(paths, words, strict=True) if own - set.intersection(*words)]
        options = named or paths
        return options[0] if len(options) == 1 else []

    def _mend_join(self, join: exp.Join) -> None:
        """Two tables that one key joins are joined by it, if the columns written cannot be meant."""
        on = join.args.get("on")
        if (
            not isinstance(on, exp.EQ)
            or not (left := self._query.ref_of(on.this))
            or not (right := self._query.ref_of(on.expression))
        ):
            return
        keys = [key for key in self._view.keys if {key.source, key.target} == {left.source, right.source}]
        is_same_name = left.field.name.lower() == right.field.name.lower() != "id"
        if len(keys) != 1 or is_same_name or self._may_be_tied(left, right):
            return
        for column, (source, _) in ((on.this, left), (on.expression, right)):
            found = keys[0].field if keys[0].source is source else keys[0].target_field
            self._bind(column, column.table or source.name, source, found)

    def _may_be_tied(self, left: ColumnRef, right: ColumnRef) -> bool:
        """Whether the columns share values, unless both are row ids or one refers to a third table."""
        if all(field is source.first_field for source, field in (left, right)):
            return False
        for key in self._view.keys:
            if key.field in (left.field, right.field) and key.target not in (left.source, right.source):
                return False
        return not left.field.values.keys().isdisjoint(right.field.values)


def _selects_around(node: exp.Expr) -> Iterator[exp.Select]:
    while select := node.parent_select:
        yield select
        node = select


def _meets_subquery(column: exp.Column) -> bool:
    """Whether it is compared with a subquery's result, or is that result."""
    node: exp.Expr = column
    if isinstance(column.parent, exp.Select) and isinstance(column.parent.parent, exp.Subquery):
        node = column.parent.parent
    comparison = node.parent
    if not isinstance(comparison, exp.In | exp.EQ):
        return False
    return any(isinstance(side, exp.Subquery) for side in comparison.iter_expressions())


def _field_named(source: TableSource, name: str) -> Field | None:
    if found := source.fields.get(name.lower()):
        return found
    alike = [each for each in source.fields.values() if loose(name) in (loose(each.name), loose(each.header))]
    alike = alike or [
        each for each in source.fields.values() if loose(each.name).rstrip("s") == loose(name).rstrip("s")
    ]
    return alike[0] if len(alike) == 1 else None


def _field_holding(sources: Iterable[TableSource | None], name: str) -> str | None:
    """The only column whose name has all the words of `name`, as "total_score" has those of "score"."""
    wanted = set(stems(name))
    fields = [each for source in filter(None, sources) for each in source.fields.values()]
    names = {each.name for each in fields if wanted < set(stems(f"{each.parent} {each.name}"))}
    return names.pop() if wanted and len(names) == 1 else None
