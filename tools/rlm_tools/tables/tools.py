"""The tools that find and query tables, beside those for figures and dates."""

from collections.abc import Callable, Sequence
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.charts import chart
from rlm_tools.results.found import clip
from rlm_tools.results.tool_use import Recorder, record_nothing
from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.sql.database import Database
from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.number_tools import NumberTools
from rlm_tools.tables.operations.conditions import col
from rlm_tools.tables.table import Table


class Tables(list[Table]):
    """Prints a line a table. Those that gather others are only named, so that a loop counts no row twice."""

    by_name: Sequence[Table] = ()

    def __repr__(self) -> str:
        lines = [
            f"{at}: {each.name}, line {each.line_num}: {clip(each.title, width=80)} "
            f"[{clip(', '.join(each.columns))}]"
            for at, each in enumerate(self)
        ]
        lines += [
            f"table({each.name!r}): {each.title} [{clip(', '.join(each.columns))}]" for each in self.by_name
        ]
        return "\n".join(lines) or "no tables"


class DataTools(NumberTools):
    def __init__(
        self, corpus: Corpus, record: Recorder = record_nothing, tables: TableList | None = None
    ) -> None:
        """`tables` are read in this process, unless they are given."""
        if tables is None:
            from rlm_tools.tables.catalog import Catalog  # A sandbox has no need of the readers.

            tables = Catalog(corpus)
        super().__init__(corpus, record)
        self._tables = tables
        self._database = Database(corpus, tables, record)

    def functions(self) -> dict[str, Callable[..., Any]]:
        figures = (self.numbers, self.money, self.dates, self.number, self.total)
        tables = (self.tables, self.table, self.sql, chart, col)
        return {tool.__name__: tool for tool in (*figures, *tables)}

    def tables(self) -> list[Table]:
        """Every table: CSV, sheets, JSON records, tables in documents, and logs."""
        found = {store: Table(store, self._record, None, self._corpus) for store in self._listed().all}
        listed = Tables(table for store, table in found.items() if not store.info.is_asked_by_name)
        listed.by_name = [table for store, table in found.items() if store.info.is_asked_by_name]
        return listed

    def table(self, which: int | str | None = None) -> Table:
        """A table by index or name; by default the largest. Rows are dicts of typed values.

        t.where(column, op, value) with op one of = != < <= > >= contains in between missing;
        t.count(), t.sum(c), t.mean(c), t.median(c), t.min(c), t.max(c), t.stddev(c), t.percentile(c, 95);
        t.values(c), t.distinct(c); t.sort(by, descending=False),
        t.top(c, n=1), t.bottom(c, n=1); t.group(by, column=None, how="count", per=None) gives key and value,
        greatest first (by may be a list; per: year, month, week, day, hour); t.gaps(c) gives start, end and
        seconds, longest first.
        Tables chain: t.where("day", "=", "2021-03").top("price")[0]["name"].
        """
        store = self._listed().find(which)
        if which is None and store.info.is_joined and not store.info.is_log:
            warn(f"the rows come from {store.info.title}")
            advise('the column "file" tells them apart')
        return Table(store, self._record, None, self._corpus)

    def sql(self, query: str, **tables: Table) -> Table:
        """Run a SQLite SELECT over the tables by name; `t` is the largest. One value: sql(query)[0][0].

        Keywords name further tables. For times: hour(t), seconds_between(a, b) (unsigned) and the like.
        Also median, stddev, variance, corr(x, y) and percentile(x, 95).
        """
        given = {name: table.as_store() for name, table in tables.items()}
        self._listed()
        store = self._database.query(query, given)
        return Table(store, self._record, range(len(store.lines())), self._corpus)

    def _listed(self) -> TableList:
        for problem in self._tables.problems()[:3]:
            warn(problem)
        return self._tables
