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
        ("Login refused for {name} on port {port}", 4),
        ("sent {sent_bytes} bytes to {ip} over tls1", 2),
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
        ("SELECT name FROM t WHERE port > 0 GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1", "ben"),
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


def log_of(messages):
    text = "".join(f"2024-05-01 10:{n // 60:02}:{n % 60:02} INFO {each}\n" for n, each in enumerate(messages))
    return Corpus([Source("app.log", text.encode())])


def templates_of(messages):
    log = Catalog(log_of(messages)).find(None)
    return {each.text: each.entries for each in Templates(log).of(log.column("message").cells)}


def answer(messages, query):
    return tools_for(log_of(messages))["sql"](query).value()


GUESTS = ["anna", "ben", "carl", "dora"]
VISITS = [
    *(f"key given to guest {guest} at desk" for guest in GUESTS),
    *(f"room cleaned for {guest} today" for guest in GUESTS[:3]),
    "bill was sent for dora",
    "bill was sent for dora",
    "bill was sent for ben",
]


def test_one_thing_has_one_column_in_every_kind_of_message():
    assert templates_of(VISITS) == {
        "key given to guest {guest} at desk": 4,
        "room cleaned for {guest} today": 3,
        "bill was sent for {guest}": 3,
    }
    assert answer(VISITS, "SELECT COUNT(*) FROM t WHERE guest = 'dora'") == 3


def test_two_roles_of_the_same_people_keep_their_names():
    messages = [f"parcel has {role} {guest} now" for role in ("sender", "recipient") for guest in GUESTS]
    assert answer(messages, "SELECT COUNT(sender) || COUNT(recipient) FROM t") == "44"


def test_a_key_keeps_its_own_column_beside_the_one_that_it_shares_with_sentences():
    messages = [*VISITS[:4], "door alarm guest=ben", "door alarm guest=ben"]
    assert answer(messages, "SELECT COUNT(guest) || COUNT(guest_name) FROM t") == "26"


def test_keys_that_differ_only_in_case_are_both_there():
    messages = ["login user=anna", "login user=ben", "run as USER=root", "run as USER=backup"]
    assert answer(messages, "SELECT MIN(user) || MIN(user_name) FROM t") == "annabackup"


def test_a_value_keeps_its_closing_bracket():
    assert answer(
        ["sent relay=mx.example[10.0.0.1]:25, ok", "[a=b] done"], "SELECT MAX(relay) || MAX(a) FROM t"
    ) == ("mx.example[10.0.0.1]:25b")


def test_ids_with_one_prefix_are_one_column_though_none_repeats():
    messages = [f"{start} BOX-{n}" for n, start in enumerate(["sealed", "no room for", "lost"] * 2)]
    assert answer(messages, "SELECT COUNT(DISTINCT box) FROM t") == 6


def test_the_words_of_a_reason_are_one_column():
    reasons = ["card has expired", "no funds", "card has expired", "blocked by the bank"]
    messages = [f"charge {n} was refused here: {reason}" for n, reason in enumerate(reasons)]
    assert templates_of(messages) == {"charge {charge_was} was refused here: {detail}": 4}
    assert answer(messages, "SELECT COUNT(*) FROM t WHERE detail = 'card has expired'") == 2


@pytest.mark.parametrize(
    "trace",
    [
        "java.io.EOFException: early end\n\tat a.B.c(B.java:7)\nCaused by: java.lang.OtherError",
        "\tjava.io.EOFException\n\t\tat a.B.c(B.java:7)",
        'Traceback (most recent call last):\n  File "a.py", line 7, in b\nparser.EOFException: early end',
    ],
)
def test_a_stack_trace_gives_its_exception(trace):
    messages = [f"job {n} failed\n{trace}" for n in range(2)] + [f"job {n} done" for n in range(9)]
    assert answer(messages, "SELECT exception FROM t WHERE message LIKE '%failed%' LIMIT 1") == "EOFException"


@pytest.mark.parametrize(
    ("pattern", "template"),
    [
        ("closed (uid={0}) by 10.0.0.{0}, bye", "closed (uid={uid}) by {ip}, bye"),
        ("copy from 10.0.0.{0} to 10.0.1.{0}", "copy from {ip} to {to_ip}"),
        ("we wrote: {0}, missing {0}{0}", "we wrote: {wrote}, missing {missing}"),
        ("on port 2{0} [early]", "on port {port} [early]"),
        ("flush cost:{0}ms", "flush cost:{cost}"),
        ("gave up after {0}00ms", "gave up after {ms}"),
        ("set width = {0}", "set width = {width}"),
        ("open failed (2: no file) on /a/{0}", "open failed (2: no file) on {path}"),
        ("ready in [{0}] ms", "ready in [{ms}] ms"),
        ("lease to 3c:5e:6d:dc:46:f{0}", "lease to {mac}"),
        ("left port 4{0}:11: bye", "left port {port}:11: bye"),
        ("no row with 'nr'=5{0}", "no row with 'nr'={number}"),
        ("mail for u{0}@example.org", "mail for {email}"),
    ],
)
def test_a_part_is_named_by_the_word_beside_it_or_by_its_kind(pattern, template):
    assert list(templates_of(pattern.format(n) for n in range(1, 7))) == [template]


def test_logs_that_are_read_as_one_name_a_part_alike():
    files = [log_of(messages).sources[0].data for messages in (VISITS[:4], VISITS[4:7])]
    corpus = Corpus([Source(f"{n}.log", data) for n, data in enumerate(files)])
    assert tools_for(corpus)["sql"]("SELECT COUNT(*) FROM all_logs WHERE guest = 'anna'").value() == 2


def test_quoted_words_at_the_start_are_the_message():
    messages = [f'a.go:{n}] "{text}" van=v{n}' for n, text in enumerate(["Van has left", "Van is back"] * 2)]
    assert list(templates_of(messages)) == [
        '{name}] "Van has left" van={van}',
        '{name}] "Van is back" van={van}',
    ]


def test_a_line_that_ends_in_a_colon_is_read_with_the_next():
    messages = [f"closing link {n}:\n{why}" for n, why in enumerate(["no heartbeat", "peer left"] * 2)]
    assert list(templates_of(messages)) == [
        "closing link {link}: no heartbeat",
        "closing link {link}: peer left",
    ]


@pytest.mark.parametrize("rows", [6, 30_000])
def test_pairs_before_the_level_are_columns_and_those_of_the_message_come_first(rows):
    text = "".join(
        f'2024-05-01T10:00:00.000Z pid=7 kind=Job{n % 3} spent={n % 2}.5 INFO: done pid=9 note="open\n'
        for n in range(rows)
    )
    sql = tools_for(Corpus([Source("app.log", text.encode())]))["sql"]
    assert sql("SELECT SUM(spent) FROM t WHERE kind = 'Job0' AND pid = 9").value() == rows / 3
