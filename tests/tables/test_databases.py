import io
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from rlm.errors import RLMError
from rlm.ingest.databases import sqlite
from rlm.ingest.loader import load
from rlm.repl.briefing import briefing
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.tables.tools import DataTools

SHOP = """
create table People (id integer primary key, name text, zip text, photo blob);
create table orders (who references people, placed text, cost real);
create table nothing_yet (a);
create view spent as select who, sum(cost) total from orders group by who;
insert into People values (1, 'Ann | Lee', '00501', x'00ff'), (2, 'Bo' || char(10) || 'Yu', '90210', null);
insert into orders values (1, '2024-01-31', 1.234), (2, '2024-02-01', 2), (2, null, 3.234);
"""


@pytest.fixture
def shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript(SHOP)
    return tmp_path / "shop.db"


def test_a_database_gives_its_tables_views_and_keys(shop, tool_uses):
    corpus = load(shop).corpus
    tools = DataTools(corpus, tool_uses.append)
    assert [table.name for table in tools.tables()] == ["people", "orders", "nothing_yet", "spent"]
    assert dict(tools.table("people")[0]) == {
        "id": 1,
        "name": "Ann | Lee",
        "zip": "00501",
        "photo": "<2 bytes>",
    }
    assert (tools.table("orders").max("placed"), tools.table("spent").max("total")) == (
        date(2024, 2, 1),
        5.234,
    )
    assert tools.sql("select name from orders join People on who = id where cost > 3").value() == "Bo\nYu"
    assert [corpus.place(line)[3:] for line in tool_uses[-1].lines] == [("orders", 3), ("People", 2)]
    assert corpus.line(tool_uses[-1].lines[1]) == "| 2 | Bo Yu | 90210 |  |"
    assert "who refers to people.id" in briefing(corpus, "What did the orders cost?", 4000)


def test_a_query_written_for_the_database_itself(shop):
    with closing(sqlite3.connect(shop, isolation_level=None)) as db:
        db.execute('create table "Order Lines" (sku text, n text)')
        db.execute("""insert into "Order Lines" values ('1.1', '2'), ('1.10', '30')""")
    sql = DataTools(load(shop).corpus).sql
    assert sql('select n from "Order Lines" where n > 4').value() == 30
    with pytest.warns(ToolWarning, match="'1.10' in row 2 of Order Lines is text in the file"):
        sql("select count(distinct sku) from [Order Lines]")
    with pytest.raises(ValueError, match="The tables are: people, orders"):
        sql("select count(*) from sqlite_master")


def test_a_time_of_day_is_found_as_it_is_spelled(tmp_path):
    parquet.write_table(pa.table({"opens": [time(6, 30), time(9)]}), tmp_path / "a.parquet")
    assert DataTools(load(tmp_path / "a.parquet").corpus).table().where("opens", "06:30:00").count() == 1


def test_floats_of_sixteen_bits_are_summed(tmp_path):
    parquet.write_table(pa.table({"gain": pa.array([0.5, 1.25]).cast(pa.float16())}), tmp_path / "a.parquet")
    assert DataTools(load(tmp_path / "a.parquet").corpus).table().sum("gain") == 1.75


def test_a_database_in_use_is_read_with_its_journal_and_left_alone(shop):
    with closing(sqlite3.connect(shop, isolation_level=None)) as db:
        db.executescript("pragma journal_mode = wal; insert into orders values (1, null, 7)")
        before = {file: file.read_bytes() for file in shop.parent.glob("shop*")}
        assert len(DataTools(load(shop).corpus).table("orders")) == 4
        assert {file: file.read_bytes() for file in shop.parent.glob("shop*")} == before
    assert len(DataTools(load(shop).corpus).table("orders")) == 4


def test_a_view_that_fails_or_never_ends_is_left_out(shop, monkeypatch):
    monkeypatch.setattr(sqlite, "_VIEW_SECONDS", 0.05)
    with closing(sqlite3.connect(shop)) as db:
        db.execute("create view broken as select * from gone")
        db.execute(
            "create view endless as with r(n) as (select 1 union all select n from r) select max(n) from r"
        )
    assert [note.split()[1] for note in load(shop).skipped] == ["broken", "endless"]


def saved(write, table):
    file = io.BytesIO()
    write(table, file)
    return file.getvalue()


def write_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


ROWS = pa.table(
    {
        "id": [2**60 + 1, None],
        "share": pa.array([0.1, 0.2], pa.float32()),
        "price": [Decimal("1.250"), Decimal("2.500")],
        "at": [datetime(2024, 1, 2, 3, tzinfo=UTC), None],
        "took": [timedelta(minutes=2), timedelta(milliseconds=500)],
        "kind": pa.array(["a", "a"]).dictionary_encode(),
        "by": [{"city": "Oslo"}, None],
        "tags": [["x", "y"], []],
    }
)


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather, write_stream])
def test_parquet_and_arrow_keep_their_types(tmp_path, write):
    (path := tmp_path / "rows.bin").write_bytes(saved(write, ROWS))
    corpus = load(path).corpus
    table = DataTools(corpus).table("rows")
    assert list(table[0].values()) == [
        2**60 + 1,
        0.1,
        1.25,
        datetime(2024, 1, 2, 3),
        120,
        "a",
        "Oslo",
        "x, y",
    ]
    assert (table.sum("share"), corpus.place(table[1].line_num).row) == (0.3, 2)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("a.db", lambda data: data[:5000], "damaged SQLite"),
        ("a.db", lambda data: Random(0).randbytes(len(data)), "encrypted or damaged"),
        ("a.parquet", lambda data: data[:-9], "damaged or encrypted Parquet"),
        ("a.parquet", lambda data: b"PARE" + data[4:-4] + b"PARE", "encrypted Parquet"),
    ],
)
def test_a_damaged_or_encrypted_file_gets_one_line(shop, name, damage, message):
    data = shop.read_bytes() if name == "a.db" else saved(parquet.write_table, ROWS)
    shop.with_name(name).write_bytes(damage(data))
    with pytest.raises(RLMError, match=rf"^{name}: .*{message}.*\Z"):
        load(shop.with_name(name))
