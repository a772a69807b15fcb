import statistics
import warnings
from random import Random

import pytest

from rlm_tools.results.tool_warnings import ToolWarning

pytestmark = pytest.mark.filterwarnings("error", "ignore::rlm_tools.results.tool_warnings.ToolAdvice")

# Lines 2 to 4, and 6 to 10.
SHOP = {
    "people_csv": "id,name,city\n1,Ann,Oslo\n2,Bo,Lima\n3,Cy,Oslo\n",
    "orders_csv": "who,item,cost\n1,pen,10\n2,ink,70\n1,pad,25\n2,pen,10\n1,cap,4\n",
}
JOIN = "from orders o join people as p on p.id = o.who"


@pytest.fixture
def sql(tools):
    return tools(**SHOP).sql


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        (f"select name {JOIN} where item = 'ink'", (7, 3)),
        (f"select name, sum(cost) {JOIN} group by 1 order by 2 desc limit 1", (7, 3, 9)),
        ("select item from orders order by cost desc limit 1 offset 1;", (8,)),
        ("select * from orders order by cost limit 1 -- the cheapest", (10,)),
        ("select item, max(cost) from orders", (7,)),
        ("select count(*) from orders where cost > 99", ()),
        ("select name from people where id = (select who from orders order by cost desc limit 1)", (3, 7)),
        ("select name from people p where not exists (select 1 from orders where who = p.id)", (4,)),
        ("select max(n) from (select who, count(*) n from orders group by who)", (6, 8, 10)),
        ("select * from (select * from orders where cost < 20) where who = 2", (9,)),
        (
            "with s(w, n) as (select who, sum(cost) from orders group by 1)"
            " select name from s, people where w = id and n > 50",
            (7, 3, 9),
        ),
        ("select (select cost from orders where item = 'ink') - (select min(cost) from orders)", (7, 10)),
        ("select distinct item from orders where cost = 10", (6, 9)),
        ("select count(*) from (select distinct city from people where id <> 2)", (2, 4)),
        ("select id from people except select who from orders", (4,)),
        ("select name from people left join orders on id = who where who is null", (4,)),
        ("select item from (select item, rank() over (order by cost desc) r from orders) where r = 2", (8,)),
    ],
)
def test_a_result_cites_the_rows_behind_it(sql, tool_uses, query, lines):
    sql(query)
    assert (tool_uses[-1].lines, tool_uses[-1].total) == (lines, len(lines))


def test_each_row_has_its_own_lines(sql, tool_uses):
    row = sql("select who, count(*) from orders group by who")[1]
    assert (tool_uses[-1].lines, row.line_num, row.source_line) == ((7, 9), 7, 3)


def test_columns_keep_the_names_that_the_query_gave(sql):
    assert sql('select SUM(cost), avg( "cost" ) from orders').columns == ["SUM(cost)", 'avg( "cost" )']


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("select item from orders where cost > 5 order by cost limit 1", None),
        ("select who from orders where cost > 5 order by cost limit 1", "2 rows tie at 10.*2 is left out"),
        ("select who from orders order by cost limit 3", None),
        ("select who from orders order by cost limit 2, 1", "tie at 10"),
        ("select item, count(*) n from orders group by item order by n limit 1", "3 rows tie"),
        ("select name from people where id = (select who from orders order by item desc limit 1)", "tie"),
        ("select name, max(city) from people", "tie at Oslo"),
        ("select name from people left join orders on id = who order by cost limit 1", "no value"),
        ("select sum(cost) / count(*) from orders", "giving 23 for 23.8"),
        ("select cost / 5 from orders where cost > 5", None),
        ("select count(*) from orders where cost / 20 > 0", "drops the fraction"),
        ("select 1.0 * sum(cost) / count(*), '1/2' from orders", None),
    ],
)
def test_ties_and_fractions_are_noted_only_where_they_matter(sql, query, note):
    if note:
        with pytest.warns(ToolWarning, match=note):
            sql(query)
    else:
        assert len(sql(query))


def test_statistics(sql):
    costs = [10, 70, 25, 10, 4]
    row = sql(
        "select stddev(cost), variance(cost), corr(who, cost), percentile(cost, 90),"
        " percentile_disc(cost, 0.9), percentile_cont(0.9) within group (order by cost) from orders"
    )[0]
    spread = [
        statistics.stdev(costs),
        statistics.variance(costs),
        statistics.correlation([1, 2, 1, 2, 1], costs),
    ]
    assert list(row.values()) == pytest.approx([*spread, 52, 70, 52])


def test_a_later_query_sees_nothing_of_an_earlier_one(tools):
    found = tools(**SHOP)
    assert found.sql("select max(row_num), max(line_num) from m", m=found.table("people"))[0][0] == 3
    with pytest.raises(ValueError, match="no such table: m"):
        found.sql("select 1 from m")
    found.sql("select cost, line_num from orders")
    assert found.sql("select * from orders").columns == ["who", "item", "cost"]


def test_ids_beyond_64_bits_keep_every_digit(tools):
    ids = [89441000301234567891, 89441000301234567892, 7]
    found = tools(a_csv="iccid,mb\n" + "".join(f"{each},{at + 5}\n" for at, each in enumerate(ids)))
    assert found.table()["iccid"] == found.sql("select iccid from t")["iccid"] == ids
    assert found.sql(f"select mb from t where iccid = {ids[1]}").value() == 6
    assert found.sql("select count(*) from t where iccid > 10").value() == 2


@pytest.mark.parametrize("words", [("true", "false"), ("Yes", "No")])
def test_a_column_of_yes_and_no_is_a_condition(tools, words):
    yes, no = words
    found = tools(a_csv=f"who,paid\na,{yes}\nb,{no}\nc,{yes}\nd,\n")
    assert found.table().where("paid", True).count() == found.sql("select sum(paid) from t").value() == 2
    for condition in ("paid", "t.paid = true", "paid = 1", "paid is true", f"paid = '{yes}'"):
        assert found.sql(f"select who from t where {condition} order by who").value() == ["a", "c"]
    for condition in ("not paid", "paid = 0", "paid != true"):
        assert found.sql(f"select who from t where {condition}").value() == "b"
    assert found.sql("select paid from t where who = 'a' and paid is not null").value() == yes


def test_a_last_day_of_the_calendar_is_later_than_any_other(tools):
    with pytest.warns(ToolWarning, match="'9999-12-31' in line 3 may be a placeholder"):
        sql = tools(a_csv="who,until\na,2024-01-05\nb,9999-12-31\n").sql
        assert sql("select who from t where until > '2025-01-01'").value() == "b"


def test_a_total_row_is_found_by_its_label(tools):
    sql = tools(a_csv="item,n\nsaw,21\nawl,34\nTotal tools,55\n").sql
    with pytest.warns(ToolWarning, match="total rows"):
        assert sql("select n from t where item like '%total%'").value() == 55
        assert sql("select sum(n) from t").value() == 55


def test_a_word_that_is_sought_among_numbers_is_noted(tools):
    made = tools(a_csv="name,paid\nAda,1\nBo,0\n")
    with pytest.warns(ToolWarning, match="holds numbers, so no row has 'Yes'"):
        assert made.sql("select count(*) from t where paid = 'Yes'").value() == 0
    with pytest.warns(ToolWarning, match="holds numbers, so no row has 'Yes'"):
        assert len(made.table().where("paid", "=", "Yes")) == 0
    assert made.sql("select count(*) from t where paid = '1' and name = 'Ada'").value() == 1
    assert made.sql('select count(*) from t where "paid" = "paid"').value() == 2


def test_a_word_that_stands_among_numbers_is_said_to_be_null(tools):
    sql = tools(a_csv="score\n" + "7\n8\n9\n" * 9 + "absent\n").sql
    with pytest.warns(ToolWarning) as notes:
        assert sql("select count(*) from t where score = 'absent'").value() == 0
    assert any("'absent' are NULL, and were not found" in str(note.message) for note in notes)


def test_a_bare_day_beside_times_is_noted(tools):
    with pytest.warns(ToolWarning, match="leaves out the times of that day"):
        assert (
            tools(a_csv="at,n\n2024-03-04 06:00,1\n")
            .sql("select count(*) from t where at <= '2024-03-04'")
            .value()
            == 0
        )


@pytest.mark.parametrize("seed", range(12))
def test_a_table_and_a_query_agree(tools, seed):
    rng = Random(seed)
    cells = {
        "city": lambda: rng.choice(["Köln", "KÖLN", "Oslo", "oslo", "Lima", ""]),
        "level": lambda: rng.choice(["WARN", "warning", "ERR", "info"]),
        "cost": lambda: rng.choice([f"{rng.uniform(-50, 900):.2f}", f"${rng.randint(1, 99)}", "N/A"]),
        "size": lambda: f"{rng.randint(1, 900)} {rng.choice(['MB', 'GB'])}",
        "code": lambda: rng.choice(
            [f"{rng.randint(1, 1500):03}", f"{rng.randint(1, 1500):03}", "007", "050", "open"]
        ),
        "day": lambda: f"2024-{rng.randint(1, 4):02}-{rng.randint(1, 28):02}",
    }
    rows = [[make() for make in cells.values()] for _ in range(rng.choice([30, 250]))]
    found = tools(a_csv="\n".join(map(",".join, [list(cells), *rows])))
    conditions = [
        ("city", "=", "KÖLN"),
        ("city", "=", "OSLO"),
        ("level", "=", "warning"),
        ("level", "!=", "error"),
        ("cost", ">", rng.randint(0, 80)),
        ("size", "<=", "2 GB"),
        ("code", ">=", rng.randint(40, 99)),
        ("day", "<", "2024-03-05"),
    ]
    with warnings.catch_warnings(action="ignore", category=ToolWarning):
        for name, op, value in conditions:
            table, where = found.table().where(name, op, value), f"from t where {name} {op} {value!r}"
            assert table.count() == found.sql(f"select count(*) {where}").value()
            column = rng.choice(["cost", "size", "code"])
            how, function = rng.choice(
                [("sum", "sum"), ("mean", "avg"), ("median", "median"), ("max", "max"), ("stddev", "stddev")]
            )
            query = f"select city, {function}({column}) {where} and city is not null group by city"
            grouped = {row[0].casefold(): row[1] for row in table.group("city", column, how)}
            assert grouped == {row[0].casefold(): row[1] for row in found.sql(query) if row[1] is not None}
            query = f"select line_num {where} order by {column} desc"
            assert [row.line_num for row in table.sort(column, True)] == found.sql(query)["line_num"]


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("created >= 1741248000", 2),
        ("created BETWEEN 1741075200000 AND 1741161600000", 2),
        ("created >= strftime('%s', '2025-03-06')", 2),
        ("created < strftime('%s', '2025-03-05') * 1000", 1),
        ("date(created, 'unixepoch') = '2025-03-04'", 1),
        ("date(created / 1000, 'unixepoch') > '2025-03-04'", 3),
    ],
)
def test_a_column_of_unix_times_may_be_used_as_such(tools, test, count):
    rows = "".join(f"{1741075200 + 86400 * day},a\n" for day in range(4))
    assert tools(a_csv=f"created,id\n{rows}").sql(f"SELECT count(*) FROM t WHERE {test}").value() == count


@pytest.mark.parametrize("bound", ["1741075200", "strftime('%s', '2025-03-04 08:00')"])
def test_a_unix_time_meets_a_time_in_another_zone(tools, bound):
    text = "at,id\n2025-03-04T02:30:00-05:00,a\n2025-03-04T03:30:00-05:00,b\n"
    assert tools(a_csv=text).sql(f"SELECT id FROM t WHERE at > {bound}").value() == "b"
