"""Large tables: pre-aggregated for a query, and read by the host for a sandbox."""

import json
import warnings
from random import Random

import pytest

from rlm_sandbox import Sandbox, table_server
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.sql import database, storage
from rlm_tools.tables.operations import grouping
from rlm_tools.tables.readers import parsed
from rlm_tools.tables.tools import DataTools

rng = Random(0)
ORDERS = "who,city,level,Net Cost,n\n" + "".join(
    f"{rng.randint(1, 5)},{rng.choice(['Oslo', 'oslo', 'Lima', ''])},{rng.choice(['WARN', 'INFO'])},"
    f"{rng.choice([rng.randint(-900, 9000) / 100, ''])},{rng.randint(1, 3)}\n"
    for _ in range(800)
)
CORPUS = Corpus(
    [
        Source("orders.csv", ORDERS.encode(), "csv"),
        Source("people.csv", b"id,team,age\n1,red,30\n2,red,41\n2,blue,41\n9,green,25\n", "csv"),
    ]
)


@pytest.fixture(autouse=True)
def orders_are_large(monkeypatch):
    monkeypatch.setattr(parsed, "SMALL_BYTES", 1000)


@pytest.mark.parametrize(
    "query",
    [
        "select count(*), count(city), count(distinct city) from t where level = 'warning'",
        "select count(*), sum(net_cost), avg(n) from t where city = 'nowhere'",
        'select city, SUM(net_cost), AVG("Net Cost") from orders group by city',
        "select who, level, count(*) c from t group by who having count(*) > 9 order by c desc limit 2",
        "select sum(n), median(n), sum(level = 'INFO') * 100 / count(*), min(who) from t where n > 1",
        "select team, count(*), count(who), sum(age), avg(o.net_cost) from people"
        " left join orders o on who = id group by 1",
        "select distinct upper(city) from t order by 1",
        "select min(n), max(n) from t",
    ],
)
def test_preaggregating_changes_neither_a_result_nor_its_notes(query, monkeypatch):
    def outcome():
        tool_uses = []
        with warnings.catch_warnings(record=True, action="always") as notes:
            rows = list(map(dict, DataTools(CORPUS, tool_uses.append).sql(query)))
        return rows, {str(note.message) for note in notes}, tool_uses[-1].total

    rewritten, group_rows = [], database.preaggregated_query
    monkeypatch.setattr(
        database, "preaggregated_query", lambda *given: rewritten.append(group_rows(*given)) or rewritten[-1]
    )
    monkeypatch.setattr(storage, "fill", fill_few(storage.fill))
    quick = outcome()
    monkeypatch.undo()  # the table is small again
    assert rewritten[0]
    assert quick == outcome()


@pytest.mark.parametrize("arguments", [("who",), (["who", "level"], "n", "sum"), ("level", "n", "mean")])
def test_preaggregating_changes_neither_groups_nor_their_lines(arguments, monkeypatch):
    def outcome():
        groups = DataTools(CORPUS).table("orders").group(*arguments)
        return groups.value(), [row.line_nums for row in groups]

    with monkeypatch.context() as patch:
        patch.delattr(grouping, "_reduced")
        quick = outcome()
    monkeypatch.undo()  # the table is small again
    assert quick == outcome()


def fill_few(fill):
    def checked(db, name, columns):
        assert all(len(column.cells) <= 200 for column in columns)
        fill(db, name, columns)

    return checked


def test_reading_shows_progress_and_is_not_charged_to_the_cell(monkeypatch):
    """The clock is a made one, by which every step of reading takes an hour."""
    hours = iter(range(0, 10**9, 3600))
    monkeypatch.setattr(table_server, "time", type("Clock", (), {"monotonic": lambda: next(hours)}))
    reports = []
    with Sandbox(CORPUS, on_progress=reports.append) as sandbox:
        cell = sandbox.run('FINAL([table().max("n"), sql("select count(*) from t where n > 0")[0][0]])')
        assert (cell.value, reports[0]) == ([3, 800], "Reading the rows of orders.csv: 100%")
        assert "TimeoutError" in sandbox.run("for row in table(): print(row)").error


def test_a_cell_is_charged_for_endless_new_groupings():
    server = table_server.TableServer(CORPUS, None)
    groupings = [json.dumps([["city"] * times, []]) for times in range(1, 13)]
    served = [server.serve({"wanted": "row_groups", "table": 0, "name": one, "row": 0}) for one in groupings]
    assert [(one.error, one.seconds < 0) for one in served] == [(None, False)] * 10 + [(None, True)] * 2


def test_rows_are_json_and_their_store_is_out_of_reach():
    corpus = Corpus([Source("a.csv", b"day,n\n2024-01-02,1.5\n", "csv")])
    with Sandbox(corpus) as sandbox:
        cell = sandbox.run("import json\nFINAL([json.dumps(table()[0]), json.dumps(table(), default=str)])")
        assert "internal" in sandbox.run("table().as_store()").error
    assert cell.value == ['{"day": "2024-01-02", "n": 1.5}', '[{"day": "2024-01-02", "n": 1.5}]']
