import pytest

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.tables.catalog import Catalog
from rlm_tools.tables.messages import Templates
from rlm_tools.toolbox import tools_for

LOG = """\
2024-05-01 10:00:00 INFO sent 512 bytes to 10.0.0.1 over tls1
2024-05-01 10:00:30 INFO sent 100 bytes to 10.0.0.2 over tls1
2024-05-01 10:07:30 WARN Login refused for anna on port 22
2024-05-01 10:02:00 WARN Login refused for ben on port 22
2024-05-01 11:30:00 WARN Login refused for carl on port 80
2024-05-01 11:30:00 WARN Login refused for ben on port 80
"""
CORPUS = Corpus([Source("app.log", LOG.encode())])


@pytest.fixture
def tools():
    return tools_for(CORPUS)


def test_templates_name_their_variable_parts():
    log = Catalog(CORPUS).find(None)
    assert [each[:2] for each in Templates(log).of(log.column("message").cells)] == [
        ("Login refused for {for_value} on port {port}", 4),
        ("sent {sent_bytes} bytes to {to_ip} over tls1", 2),
    ]


def test_a_part_after_a_name_that_sql_reserves_has_that_name_in_every_message():
    messages = ["Payment for order {} failed", "Shipped order {}", "Gave up after {} tries"]
    text = "".join(f"2024-05-01 10:00:0{n} INFO {messages[n % 3].format(n)}\n" for n in range(9))
    log = Catalog(Corpus([Source("app.log", text.encode())])).find(None)
    columns = [each.columns for each in Templates(log).of(log.column("message").cells)]
    assert columns == [("order_number",), ("order_number",), ("tries",)]


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT SUM(sent_bytes) FROM t", 612),
        ("SELECT for_value FROM t WHERE port > 0 GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1", "ben"),
        ("SELECT MAX(seconds_since_previous) FROM t", 4950),
        ("SELECT minutes_between(MAX(time), MIN(time)) FROM t", 90),
        ("SELECT DISTINCT hour(time) FROM t", [10, 11]),
        ("SELECT level, port FROM t WHERE rowid = 3", [{"level": "WARN", "port": 22}]),
    ],
)
def test_a_query_can_use_parts_of_messages_and_times(tools, query, value):
    assert tools["sql"](query).value() == value


def test_a_query_can_use_a_table_that_code_made(tools):
    marked = tools["table"]().where("level", "WARN").with_column("kind", ["a", "b", "a", "a"])
    assert tools["sql"]("SELECT COUNT(*) FROM m WHERE kind = 'a'", m=marked).value() == 3
    with pytest.raises(ValueError, match="4 rows"):
        marked.with_column("other", [1])


@pytest.mark.parametrize(
    ("messages", "query", "value"),
    [
        (["Request took 514 ms", "Request took 86 ms", "Request took 8.9 s"], "SUM(took_ms)", 9500),
        (["Done in 2 s.", "Done in 3 s.", "Done in 500 ms.", "Retry in 7 ms"], "SUM(s)", 5.5),
        (["w-1 served in 30 ms", "w-1 served in 40 ms", "c-1 expires in 30 days"], "MAX(ms)", 40),
        (["Checks done: 199 OK", "Checks done: 200 OK", "Checks done: 198 OK"], "SUM(done_ok)", 597),
        (["Synced 12 files", "Synced 3 files", "Synced 1 file"], "SUM(synced_files)", 16),
        (["Backup took 7m 30s", "Backup took 45s", "Backup took 15s"], "SUM(took)", 510),
        (
            ["Completed 200 OK", "Completed 404 Not Found", "Completed 502 Bad Gateway"],
            "SUM(status >= 400)",
            2,
        ),
        (
            ["10.0.0.1:4001 left", "10.0.0.1:4002 left", "10.0.0.2:80 left"],
            "COUNT(DISTINCT ip) || MIN(port)",
            "280",
        ),
        (["用户 17 登录 成功", "用户 18 登录 成功", "用户 19 登录 成功"], "MAX(用户_登录)", 19),
        (["Epoch [9/30]", "Epoch [10/30]", "Epoch [8/30]"], "MAX(epoch)", "10/30"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_part_is_one_column_however_it_is_written(messages, query, value):
    text = "".join(f"2024-05-01 10:00:0{n} INFO {message}\n" for n, message in enumerate(messages))
    sql = tools_for(Corpus([Source("app.log", text.encode())]))["sql"]
    assert sql(f"SELECT {query} FROM t").value() == value
