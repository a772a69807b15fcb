"""A warning names its cell, and is given only if that cell could change the value at hand."""

import warnings

import pytest

from rlm_tools.results.tool_warnings import ToolAdvice
from rlm_tools.tables.readers import parsed

COSTS = """id,city,cost,temp
p,Oslo,10,4.5
q,Oslo,20,6.5
r,Lima,n/a,-9999
s,Lima,ask Bo,19.5
t,Lima,,21.5
u,Lima,47,22.5
v,Rome,5,15.5
w,Rome,,14.5
"""
LEFT_OUT = (
    '3 of 4 rows have no number for "cost" and were left out, '
    "such as 'ask Bo' in line 5, 'n/a' in line 4, an empty cell in line 6"
)
UNREAD = """1 of 4 rows have no number for "cost" and were left out, such as 'ask Bo' in line 5"""
SENTINEL = """"temp": '-9999' in line 4 may stand for a missing value, but counts as a number"""


def for_the_user(ask):
    with warnings.catch_warnings(record=True, action="always") as caught:
        value = ask()
    return value, list(dict.fromkeys(str(each.message) for each in caught if each.category is not ToolAdvice))


@pytest.mark.parametrize(
    ("city", "how", "column", "said"),
    [
        ("Oslo", "sum", "cost", []),
        ("Lima", "sum", "cost", [LEFT_OUT]),
        ("Lima", "median", "cost", [LEFT_OUT]),
        ("Lima", "max", "cost", [UNREAD]),
        ("Rome", "max", "cost", []),
        ("Oslo", "min", "temp", []),
        ("Lima", "min", "temp", [SENTINEL]),
    ],
)
def test_a_table_and_a_query_say_the_same(tools, city, how, column, said):
    found = tools(a_csv=COSTS)
    by_method = for_the_user(lambda: getattr(found.table().where("city", city), how)(column))
    query = f"select {how}({column}) from t where city = '{city}'"
    assert by_method == for_the_user(lambda: found.sql(query).value())
    assert by_method[1] == said


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("select count(*) from t where cost between 1 and 50 and city = 'Lima'", [UNREAD]),
        ("select count(*) from t where cost between 1 and 50 and city = 'Oslo'", []),
        ("select sum(coalesce(cost, 0)) from t where city = 'Rome'", []),
        ("select id from t where city = 'Lima' order by cost desc limit 1", [UNREAD]),
        ("select * from t order by id limit 2", []),
        ("select temp from t where id = 'r'", [SENTINEL]),
        ("select id from t where temp = (select min(temp) from t)", [SENTINEL]),
    ],
)
def test_a_query_warns_of_the_rows_that_it_could_have_used(tools, query, said):
    assert for_the_user(lambda: tools(a_csv=COSTS).sql(query))[1] == said


def test_a_row_warns_of_its_own_cell(tools):
    table = tools(a_csv=COSTS).table()
    assert for_the_user(lambda: (table[0]["cost"], table[0]["temp"], table[4]["cost"]))[1] == []
    assert for_the_user(lambda: table[2]["temp"]) == (-9999, [SENTINEL])
    assert "'ask Bo' in line 5" in for_the_user(lambda: table[3]["cost"])[1][0]


def test_a_large_table_says_what_a_small_one_does(tools, monkeypatch):
    text = COSTS + COSTS.partition("\n")[2] * 20
    query = "select sum(cost) from t where city = '{}'"

    def said():
        found = tools(a_csv=text)
        sums = [for_the_user(lambda c=city: found.sql(query.format(c)).value()) for city in ("Oslo", "Lima")]
        return sums, for_the_user(lambda: found.table().group("city", "cost", "sum").value())

    small = said()
    monkeypatch.setattr(parsed, "SMALL_BYTES", 100)
    assert said() == small
    assert not small[0][0][1] and "63 of 84 rows" in small[0][1][1][0]


def test_a_total_row_matters_only_if_it_would_have_passed(tools):
    found = tools(a_csv="item,n\nsaw,21\nawl,34\nsaw,7\nTotal,62\n")
    assert for_the_user(lambda: found.table().where("item", "saw").sum("n")) == (28, [])
    assert for_the_user(lambda: found.sql("select sum(n) from t where item = 'saw'").value()) == (28, [])
    assert for_the_user(lambda: found.table().where("n", 34).values("item")) == (["awl"], [])
    assert for_the_user(lambda: found.sql("select item from t where n = 34").value()) == ("awl", [])
    said = ["a.csv: total rows are not counted as data: line 5"]
    assert for_the_user(lambda: found.table().where("n", ">", 10).count()) == (2, said)
    assert for_the_user(lambda: found.sql("select count(*) from t where n > 10").value()) == (2, said)


def test_a_total_that_is_off_matters_only_if_it_would_have_passed(tools):
    table = tools(a_csv="item,n\nsaw,210\nawl,340\nnib,70\nTotal,650\n").table()
    assert for_the_user(lambda: table.where("item", "saw").sum("n")) == (210, [])
    assert "line 5 gives a total of 650" in for_the_user(lambda: table.sum("n"))[1][0]


def test_a_row_that_passes_for_lack_of_a_value_is_named(tools):
    said = for_the_user(lambda: tools(a_csv=COSTS).table().where("city", "Rome").where("cost", "!=", 5))[1]
    assert said == ['1 of these 1 rows have no value for "cost" at all, such as the one in line 9']


def test_mixed_currencies_matter_only_if_the_rows_mix_them(tools):
    table = tools(a_csv="city,paid\nCork,€5\nCork,€7\nYork,£9\n").table()
    assert for_the_user(lambda: table.where("city", "Cork").sum("paid")) == (12, [])
    assert "not converted" in for_the_user(lambda: table.sum("paid"))[1][0]


def test_a_missing_year_matters_only_if_a_time_is_given_out(tools):
    found = tools(a_log="Mar 16 08:05:09 web1 cron[77]: up\nMar 16 09:05:09 web1 cron[77]: down\n")
    assert for_the_user(lambda: found.table().where("time", ">", "09:00").count()) == (1, [])
    assert for_the_user(lambda: found.sql("select count(*) from t where hour(time) = 9").value()) == (1, [])
    assert "no year" in for_the_user(lambda: found.table().max("time"))[1][0]
    assert "no year" in for_the_user(lambda: found.sql("select max(time) from t"))[1][0]


@pytest.mark.parametrize(
    ("asked", "value", "is_warned"),
    [
        ("date(due)", "-4588-02-08", True),
        ("strftime('%Y', t.due)", "-4588", True),
        ("year(due)", None, True),
        ("date(due + 2415018.5)", "2024-03-14", False),
        ("date(due, 'unixepoch')", "1970-01-01", False),
        ("date(julian)", "2024-03-14", False),
    ],
)
def test_a_plain_number_that_is_used_as_a_date_is_named(tools, asked, value, is_warned):
    found = tools(a_csv="job,due,julian\npaint,45365,2460384\nsand,45366,2460385\n")
    said = ['"due" was used as a date, but holds plain numbers such as 45365'] if is_warned else []
    assert for_the_user(lambda: found.sql(f"select min({asked}) from t").value()) == (value, said)


PAYMENTS = "shop,items,note,Currency,gross,fee,net_usd\n" + "".join(
    f"{shop},{n % 3 + 1},x,{currency},{n % 7 + 10},0.{n % 4 + 5},{n % 5}.25\n"
    for n, (shop, currency) in enumerate([("a", "GBP"), ("a", "EUR"), ("b", "GBP"), ("b", "GBP")] * 100)
)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("ask", "is_mixed"),
    [
        (lambda tools: tools.sql("SELECT SUM(gross) FROM t"), True),
        (lambda tools: tools.sql("SELECT shop, AVG(fee) FROM t WHERE shop = 'a' GROUP BY 1"), True),
        (lambda tools: tools.sql("SELECT SUM(gross) FROM t WHERE shop = 'b'"), False),
        (lambda tools: tools.sql("SELECT currency, SUM(gross) FROM t GROUP BY 1"), False),
        (lambda tools: tools.sql("SELECT SUM(items), SUM(net_usd), COUNT(gross) FROM t"), False),
        (lambda tools: tools.sql("SELECT SUM(coalesce(gross, 0)) FROM t"), True),
        (lambda tools: tools.sql("SELECT SUM(gross * fee) FROM t"), False),
        (lambda tools: tools.sql("SELECT SUM(gross) FROM (SELECT * FROM t WHERE shop = 'b')"), False),
        (lambda tools: tools.table().sum("gross"), True),
        (lambda tools: tools.table().group("shop", "gross", "sum"), True),
        (lambda tools: tools.table().group("currency", "gross", "sum"), False),
        (lambda tools: tools.table().where("Currency", "EUR").mean("gross"), False),
    ],
)
def test_a_sum_over_a_column_of_currencies_is_noted(tools, monkeypatch, ask, is_mixed, is_large):
    if is_large:
        monkeypatch.setattr(parsed, "SMALL_BYTES", 1000)
    _, said = for_the_user(lambda: ask(tools(a_csv=PAYMENTS)))
    assert ['more than one "Currency", such as EUR and GBP' in text for text in said] == [True] * is_mixed


@pytest.mark.parametrize(("column", "warnings"), [("Amount", 0), ("Local amount", 1), ("weight_kg", 0)])
def test_each_amount_has_its_own_column_of_currencies(tools, column, warnings):
    text = "Amount,Currency,Local amount,Local currency,weight_kg\n5,GBP,6,EUR,1.5\n9,£,9,GBP,2.5\n"
    assert len(for_the_user(lambda: tools(a_csv=text).table().sum(column))[1]) == warnings


MONTHS = {f"sales_0{n}_csv": f"day,buyer,shop,amount\n2024-0{n}-05,Ann,Elm,{n}0\n" for n in (1, 2)}


@pytest.mark.parametrize(
    ("third", "said"),
    [
        ("day,client,shop,amount\n2024-03-05,Ann,Elm,30\n", "sales_03.csv has other columns"),
        (MONTHS["sales_02_csv"], "sales_03.csv and sales_02.csv are the same"),
        ("shop,town\nElm,Ystad\n", None),
    ],
)
def test_a_month_that_is_left_out_or_counted_twice_is_named(tools, third, said):
    _, warned = for_the_user(lambda: tools(**MONTHS, sales_03_csv=third).sql("SELECT SUM(amount) FROM t"))
    assert [text.startswith(said) for text in warned] == ([True] if said else [])


BANK_LINES = [f"2024-03-{day:02},Shop {day % 3},{day * 7}\n" for day in range(1, 21)]


@pytest.mark.parametrize(
    ("one", "other", "is_named"),
    [
        (BANK_LINES[:12], BANK_LINES[8:], True),
        (BANK_LINES[:7:-1], BANK_LINES[11::-1], True),
        (BANK_LINES, BANK_LINES[4:9], True),
        (BANK_LINES[:12], BANK_LINES[12:], False),
        (["2024-03-01,Shop 1,7\n"] * 4, ["2024-03-01,Shop 1,7\n"] * 5, False),
    ],
    ids=["overlap", "newest first", "a part", "one after the other", "rows that repeat anyway"],
)
def test_exports_that_overlap_are_named(tools, one, other, is_named):
    files = {f"bank_{n}_csv": "".join(["day,payee,amount\n", *rows]) for n, rows in enumerate((one, other))}
    _, warned = for_the_user(lambda: tools(**files).sql("SELECT SUM(amount) FROM t"))
    assert [text.startswith("bank_0.csv and bank_1.csv overlap") for text in warned] == [True] * is_named


@pytest.mark.parametrize(("last", "is_noted"), [("00:00:20", True), ("23:59:55", False), ("23:59:10", False)])
def test_a_log_without_days_that_passes_midnight_is_noted(tools, last, is_noted):
    log = "".join(f"{time} INFO step\n" for time in ("23:58:00", "23:58:30", "23:59:50", last))
    _, warned = for_the_user(lambda: tools(a_log=log).sql("SELECT MAX(time) FROM t"))
    assert ["pass midnight" in text for text in warned] == [True] * is_noted


ORDERS = """sent,came
2024-03-01 23:10,2024-03-04 08:00
2024-04-02 05:00,2024-04-03 12:00
2024-04-09 12:00,2024-04-10 12:00
"""


@pytest.mark.parametrize(
    ("selected", "is_noted"),
    [("came - sent", True), ("MAX(came) - MIN(sent)", True), ("julianday(came) - julianday(sent)", False)],
)
def test_dates_that_are_subtracted_as_text_are_noted(tools, selected, is_noted):
    _, warned = for_the_user(lambda: tools(a_csv=ORDERS).sql(f"SELECT {selected} FROM t"))
    assert warned == ['"came" holds dates, of which + and - take only the year'] * is_noted


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("month(sent) = '04'", 2),
        ("year(sent) IN ('2023', '2024')", 3),
        ("strftime('%m', sent) = 3", 1),
        ("strftime('%H', sent) BETWEEN 5 AND 12", 2),
        ("strftime('%H', sent) < '09:30'", 1),
    ],
)
def test_a_part_of_a_time_equals_its_number_and_its_text(tools, condition, count):
    assert tools(a_csv=ORDERS).sql(f"SELECT COUNT(*) FROM t WHERE {condition}").value() == count


def test_a_night_runs_over_midnight(tools):
    assert tools(a_csv=ORDERS).table().where("sent", "between", ["22:00", "06:00"]).count() == 2


@pytest.mark.parametrize(("how", "value"), [("sum", 564), ("max", 410), ("count", 3)])
def test_a_group_is_asked_for_without_its_subtotal(tools, how, value):
    rows = "Home,Rent,1200/Home,Power,85/Home,Water,40/Home,Total,1325/"
    rows += "Food,Shop,410/Food,Dining,133/Food,Snacks,21/Food,Total,564"
    found = tools(a_csv="kind,item,cost\n" + rows.replace("/", "\n"))
    assert (
        for_the_user(lambda: found.sql(f"select {how}(cost) from t where kind = 'Food'").value())[0] == value
    )
    query = "select cost from t where kind = 'Food' and item = 'Total'"
    assert for_the_user(lambda: found.sql(query).value())[0] == 564


@pytest.mark.parametrize(
    "ask",
    [
        lambda found, name: found.sql(f"select count(*) from t where t.{name} >= '2024-02-01'"),
        lambda found, name: found.sql(f"select n from t where {name} between '2024-01' and '2024-03'"),
        lambda found, name: found.sql(f"select date({name}) from t"),
        lambda found, name: found.table().where(name, "<", "2024-02-01"),
    ],
)
def test_text_that_is_used_as_a_date_is_named(tools, ask):
    found = tools(a_csv="n,odd,day\n5,1/3'24,2024-01-03\n7,2/9'24,2024-02-09\n")
    assert for_the_user(lambda: ask(found, "day"))[1] == []
    assert '"odd" was used as a date, but is text' in for_the_user(lambda: ask(found, "odd"))[1][0]


def test_an_address_in_angle_brackets_is_named(tools):
    found = tools(a_log="2024-01-03 09:33:32 sent to=<ann@example.org>\n" * 3)
    _, said = for_the_user(lambda: found.sql("""select count(*) from t where "to" = 'ann@example.org'"""))
    assert "also has '<ann@example.org>'" in said[0]


def test_a_row_about_the_total_below_it_is_named(tools):
    rows = "who,new,old\nAcme,100,250\nBolt,910,40\nCorr,75,310\nTotal,1085,600\nShare of total,0.64,0.36\n"
    _, said = for_the_user(lambda: tools(a_csv=rows).table().sum("new"))
    assert any("'Share of total', but counts as data" in text for text in said)
