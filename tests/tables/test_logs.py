from datetime import datetime

import pytest

from rlm_tools.logs.templates import masked
from rlm_tools.results.tool_warnings import ToolWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*no year")

FORMATS = [
    ('time=2021-03-16T08:05:09Z msg="free=2 disk is full" level=info', "info", {"free": 2}),
    ("2021-03-16 08:05:09 WARN [store] disk is full", "WARN", {"component": "store"}),
    ("\x1b[2m2021-03-16 08:05:09\x1b[0m \x1b[31mERROR\x1b[0m disk\u00a0is full", "ERROR", {}),
    ("[Tue Mar 16 08:05:09 2021] [warn] disk is full", "warn", {}),
    ("[Tue Mar 16 08:05:09.000000 2021] [core:error] [pid 7:tid 9] disk is full", "error", {}),
    ("2021/03/16 08:05:09 [error] disk is full", "error", {}),
    ("Mar 16 08:05:09 web1 cron[77]: disk is full", None, {"host": "web1", "component": "cron", "pid": 77}),
    ("2021-03-16T08:05:09+01:00 web1 kernel: disk is full", None, {"host": "web1"}),
    ("210316 080509 31 WARN store.Node$Writer: disk is full", "WARN", {"component": "store.Node$Writer"}),
    ("21/03/16 08:05:09 INFO executor.Runner: disk is full", "INFO", {"component": "executor.Runner"}),
    ("2021-03-16 08:05:09,000 ERROR [IO pool 2] org.x.Disk: disk is full", "ERROR", {"thread": "IO pool 2"}),
    ("2021-03-16 08:05:09.000 [main] WARN  c.x.Disk - disk is full", "WARN", {"component": "c.x.Disk"}),
    (
        "2021-03-16 08:05:09.000  INFO 41 --- [  main] c.x.Disk   : disk is full",
        "INFO",
        {"component": "c.x.Disk"},
    ),
    ("2021-03-16 08:05:09,000 - app.db - WARNING - disk is full", "WARNING", {"component": "app.db"}),
    ("2021-03-16 08:05:09.000 | ERROR    | disk is full", "ERROR", {}),
    ("2021-03-16 08:05:09, Info                  disk is full", "Info", {}),
    ("2021-03-16 08:05:09 error disk is full", "error", {}),
    ("2021-03-16 08:05:09 UTC [12] LOG:  disk is full", "LOG", {}),
    ("ERROR 2021-03-16 08:05:09 disk is full", "ERROR", {}),
    ("[2021-03-16 08:05:09] production.ERROR: disk is full", "ERROR", {}),
    ("03-16 08:05:09.000  170  239 W Storage: disk is full", "WARNING", {"component": "Storage"}),
    ("E0316 08:05:09.000000    12 disk.go:7] disk is full", "ERROR", {}),
    ("20210316-8:5:9:0|Store_Disk|3001|disk is full", None, {"component": "Store_Disk", "pid": 3001}),
    ("Mar 16 08:05:09 pc Disk Tool[7] ([9]): disk is full", None, {"component": "Disk Tool", "pid": 7}),
    ("- 1615881909 2021.03.16 n1 Mar 16 08:05:09 src@n1 ntpd[2]: disk is full", None, {"component": "ntpd"}),
    ("2021-03-16 08:05:09, Info       CBS    disk is full", "Info", {"component": "CBS"}),
    (
        "2021-03-16 08:05:09.000 25 INFO api.server [req-1 - -] disk is full",
        "INFO",
        {"component": "api.server"},
    ),
    (
        "2021-03-16 08:05:09,000 - WARN  [Peer[id=1]/0:Vote@7] - disk is full",
        "WARN",
        {"component": "Peer[id=1]/0:Vote@7"},
    ),
    ("2021-03-16 08:05:09.000 +01:00 [FTL] disk is full", "FTL", {}),
    ("4711 node-2 unix.hw change 1615881909 1 disk is full", None, {"host": "node-2", "state": "change"}),
    (
        "1615881909.000   18 10.0.0.1 TCP_MISS/507 41 GET http://a.example/ disk is full",
        None,
        {"status": 507},
    ),
    ("[2021-03-16 08:05:09,000: ERROR/PoolWorker-1] disk is full", "ERROR", {}),
    ("[2021-03-16 08:05:09] [Server thread/WARN]: disk is full", "WARN", {}),
    ("2021-03-16T08:05:09.000Z [api] error: disk is full", "error", {"component": "api"}),
    ("2021-03-16 08:05:09 [GET /error] disk is full", None, {}),
    ("[WEB] 2021/03/16 - 08:05:09 | 507 | disk is full", None, {}),
    ("web-1  | 2021-03-16 08:05:09,000 ERROR disk is full", "ERROR", {"container": "web-1"}),
    ("2021-03-16 08:05:09 UTC [12] ann@shop LOG:  disk is full", "LOG", {"user": "ann", "database": "shop"}),
    (
        "2021-03-16 08:05:09.000  INFO 41 --- [shop] [main] c.x.Disk : disk is full",
        "INFO",
        {"component": "c.x.Disk"},
    ),
    ("1615881909 INFO disk is full", "INFO", {}),
    ('ts=2021-03-16T08:05:09Z level=warn msg="disk is full" free=12', "warn", {"free": 12}),
    ("2021-03-16T08:05:09Z level=warn free=12 disk is full", "warn", {"free": 12}),
    (
        'api-1  | {"level":"warn","time":"2021-03-16T08:05:09Z","msg":"disk is full","free":3}',
        "warn",
        {"container": "api-1", "free": 3},
    ),
    ('api-1  | {"level":50,"time":1615881909000,"msg":"disk is full","free":3}', "ERROR", {"free": 3}),
    (
        '[pod/api-7/app] {"severity":"ERROR","timestamp":"2021-03-16T08:05:09Z","message":"disk is full"}',
        "ERROR",
        {},
    ),
    ('{"ts":1615881909,"severity":"ERROR","msg":"disk is full","disk":{"free":3}}', "ERROR", {"free": 3}),
]


@pytest.mark.filterwarnings("ignore:.*ambiguous")
@pytest.mark.parametrize(("line", "level", "fields"), FORMATS)
def test_formats(tools, line, level, fields):
    table = tools(app_log=f"{line}\n" * 3).table()
    row = table[0]
    assert len(table) == 3
    assert row["time"].replace(year=2021) == datetime(2021, 3, 16, 8, 5, 9)
    assert row["level"] == level
    assert row["message"].endswith("disk is full")
    assert {name: row[name] for name in fields} == fields


@pytest.mark.parametrize(
    "line",
    [
        '2021-03-16T08:05:09Z stdout F {"level": "error","msg":"paid","sum":2.5,"by":{"id":"Zo\\u00eb"}}',
        'Mar 16 08:05:09 web1 node[7]: {"level":50,"time":7,"msg":"paid","sum":2.5,"by":{"id":"Zoë"}}',
        '[2021-03-16 08:05:09] production.ERROR: paid {"sum":2.5,"note":null} {"by":{"id":"Zoë"}}',
        'error: paid {"severity":"low","sum":2.5,"by":{"id":"Zoë"},"timestamp":"2021-03-16T08:05:09Z"}',
    ],
)
def test_json_within_a_line_gives_columns(tools, line):
    table = tools(app_log=f"{line}\n" * 3).table().where("level", "error")
    assert (table.sum("sum"), table.distinct("by_id"), table[0]["time"].minute) == (7.5, ["Zoë"], 5)
    assert "paid" in table[0]["message"]


def test_a_figure_named_level_is_no_level(tools):
    assert "level" not in tools(a_log='2021-03-16 08:05:09 tank read {"level":50}\n' * 3).table().columns


def test_json_that_is_cut_off_gives_no_columns(tools):
    table = tools(app_log='2021-03-16 08:05:09 INFO got {"a":{"id":1},"b":{"id\n' * 3).table()
    assert table.columns == ["time", "level", "message", "template", "line"]


def test_access_log(tools):
    line = (
        '10.0.0.{} - ann [16/Mar/2021:08:05:09 -0700] "GET /a?b=1 HTTP/1.1" {} {} "-" "Bot (x; y)" rt=0.5\n'
    )
    table = tools(web_log=line.format(1, 200, 512) + line.format(2, 503, "-")).table()
    assert table.where("status", ">=", 500)["ip"] == ["10.0.0.2"]
    assert (table["bytes"], table["rt"], table[0]["time"].hour) == ([512, None], [0.5, 0.5], 8)


def test_a_log_that_names_its_fields(tools):
    head = "#Date: 2021-03-16 00:00:01\n#Fields: date time cs-method sc-status time-taken\n"
    table = tools(
        a_log=f"{head}2021-03-16 08:00:00 GET 200 15\n{head}2021-03-16 09:00:00 GET 404 3\n"
    ).table()
    assert (table["sc-status"], table.sum("time-taken"), table.max("time").hour) == ([200, 404], 18, 9)


def test_the_kernels_log(tools):
    assert tools(a_log="[    0.000000] up\n[   12.500000] down\n").table()["uptime"] == [0, 12.5]


def test_a_level_word_in_the_message_is_not_the_level(tools):
    text = "2021-03-16 08:00:00 INFO retry after ERROR level=3\n2021-03-16 08:00:01 ended with an ERROR\n"
    assert tools(a_log=text).table()["level"] == ["INFO", None]


def test_a_stack_trace_belongs_to_its_entry(tools):
    trace = "Traceback (most recent call last):\n" + '  File "a.py", line 1\n' * 40 + "KeyError: 7\n"
    table = tools(a_log=f"2021-03-16 08:00:00 ERROR failed\n{trace}2021-03-16 08:00:09 INFO up\n").table()
    assert table.where("message", "contains", "keyerror")["template"] == ["failed"]


def test_a_line_with_a_level_that_starts_no_entry_is_reported(tools):
    text = "2021-03-16 08:00:00 INFO up\nworker [ERROR] lost\n2021-03-16 08:00:09 INFO up\n"
    with pytest.warns(ToolWarning, match="name a level but start no entry.*line 2"):
        assert tools(a_log=text).table().count() == 2


def test_a_log_without_levels_lists_none_and_warns_whoever_names_them(tools):
    found = tools(a_log="Mar 16 08:05:09 web1 cron[77]: disk is full\n" * 2)
    assert "level" not in found.table().columns
    with pytest.warns(ToolWarning, match="gives no levels"):
        assert found.table().where("level", "error").count() == 0
    with pytest.warns(ToolWarning, match="gives no levels"):
        assert found.sql("select count(*) from t where t.level = 'error'").value() == 0
    with pytest.warns(ToolWarning, match="gives no levels"):
        assert found.table()[0]["level"] is None


def test_logs_without_times(tools):
    table = tools(a_log="INFO:root:up\nERROR:app.db:lost\n").table()
    assert (table["level"], table["component"]) == (["INFO", "ERROR"], ["root", "app.db"])


def test_several_logs_are_one_table(tools):
    first, second = "[Tue Mar 16 08:05:09 2021] [warn] a\n", "2021-03-16 08:05:09 WARNING b\n"
    table = tools(a_log=first, b_log=second + "2021-03-16 08:05:10 ERROR c\n").table()
    assert table.where("level", "=", "warning")["file"] == ["a.log", "b.log"]


def test_a_log_without_years_runs_over_new_year(tools):
    table = tools(a_log="Dec 31 23:59:50 h a: x\nJan  1 00:00:10 h a: y\n").table()
    assert table.gaps("time")["seconds"] == [20]
    assert table.where("time", "=", "Jan 1")["message"] == ["y"]


@pytest.mark.parametrize("older", [["Dec 30", "Dec 31"], ["Dec 31", "Jan  1"]])
def test_rotated_logs_without_years_run_over_new_year(tools, older):
    days = {"a_log": ["Jan  2", "Jan  3"], "b_log": older}
    files = {name: "".join(f"{day} 10:00:00 h a: x\n" for day in own) for name, own in days.items()}
    rows = tools(**files).sql("SELECT day(time) AS day FROM all_logs ORDER BY time")
    assert rows["day"] == [int(day[-2:]) for day in older + days["a_log"]]


def test_prose_is_no_log(tools):
    assert tools(a_txt="We met on May 7, 2007 at noon.\nINFO was scarce.\nIt rained.\n").tables() == []


def test_shape():
    assert (
        masked("utf8_open() read 12 of /a/b.txt from 10.0.0.1:80 id=ab")
        == "utf8_open() read <*> of <*> from <*> id=<*>"
    )


def test_a_development_server_logs_requests_without_their_address(tools):
    log = "".join(
        f'[14/Mar/2024 10:00:0{n}] "GET /a HTTP/1.1" {status} 21\n'
        for n, status in enumerate([200, 404, 404])
    )
    assert tools(web_log=log).table().where("status", 404).values("time")[0] == datetime(
        2024, 3, 14, 10, 0, 1
    )


def test_a_sentence_before_the_stamp_is_the_message(tools):
    log = "".join(f'Started POST "/a" for 10.0.0.1 at 2024-03-12 08:00:0{n} +0000\n' for n in range(3))
    assert tools(web_log=log).table().where("message", "contains", "POST").count() == 3


def test_the_message_is_the_field_that_most_entries_have(tools):
    log = '{"level":30,"time":1615881909000,"msg":"done"}\n' * 2
    log += '{"level":50,"time":1615881909000,"err":{"message":"timeout"},"msg":"failed"}\n'
    assert tools(app_jsonl=log).table()["message"] == ["done", "done", "failed"]


REQUEST = '{} - - [04/Mar/2025:08:00:09 +0000] "GET /a HTTP/1.1" 502 100 "-" "curl/8"'
REQUESTS = [
    REQUEST.format("203.0.113.7, 10.0.0.2, 10.0.0.1"),
    REQUEST.format("web-1  | 203.0.113.7"),
    "Mar  4 08:00:09 lb haproxy[8]: 203.0.113.7:5001 [04/Mar/2025:08:00:09.120] https~ app/web1 0/0/1/11/21 "
    '502 100 - - ---- 3/3/0/0/0 0/0 "GET /a HTTP/1.1"',
    "https 2025-03-04T08:00:09.186641Z app/lb/50dc 203.0.113.7:2817 10.0.0.1:80 0.001 0.048 0.000 502 502 34 "
    '100 "GET https://example.com:443/a HTTP/1.1" "curl/8" - -',
]


@pytest.mark.parametrize("line", REQUESTS)
def test_requests_behind_proxies_and_balancers(tools, line):
    row = tools(a_log=f"{line}\n" * 3).table()[0]
    assert (row["ip"], row["status"], row["bytes"], row["time"].second) == ("203.0.113.7", 502, 100, 9)


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("[2025-03-04 08:00:01 +0000] [7] [INFO] Booting", REQUEST.format("203.0.113.7")),
        ("api-1  | 2025-03-04 08:00:01,120 INFO job done", "db-1   | Mar  4 08:00:09 h pg[1]: ready"),
        ("build\tSet up\t2025-03-04T08:00:01Z ok", "build\tRun all of the tests\t2025-03-04T08:00:09Z ok"),
    ],
)
def test_an_entry_of_another_program_is_a_row(tools, usual, other):
    assert tools(a_log=f"{usual}\n" * 8 + f"{other}\n" * 2).table().count() == 10


def test_numbered_frames_may_outnumber_the_entries(tools):
    entry = "[2025-03-04 08:00:01] production.ERROR: Boom\n" + "#1 /var/www/a.php(180): handle()\n" * 12
    assert tools(a_log=entry * 5).table().count() == 5


def test_a_one_digit_month_is_no_year(tools):
    assert tools(a_txt="3/4/25, 8:01 AM - Ann: hi\n" * 5).table().min("time").year == 2025


@pytest.mark.filterwarnings("ignore:.*ambiguous")
def test_a_year_may_come_before_a_one_digit_month(tools):
    assert tools(a_log="24/3/14 08:00:00 INFO start\n" * 5).table().min("time").year == 2024


def test_a_balancers_line_keeps_its_prefix_and_its_end(tools):
    row = tools(a_log=f"{REQUESTS[2]}\n" * 3).table()[0]
    assert (row["host"], row["component"], row["pid"]) == ("lb", "haproxy", 8)
    assert tools(a_log=f"{REQUESTS[3]} TLSv1.2\n" * 3).table().extract(r"(?P<tls>TLS\S+)").count() == 3


def test_entries_may_begin_with_a_steps_number(tools):
    assert tools(a_log="#7 2025-03-04 08:00:01 ERROR no such file\n" * 5).table().count() == 5


def test_a_box_of_settings_at_the_top_leaves_a_log_a_log(tools):
    rule = f"+{'-' * 60}+{'-' * 60}+\n"
    box = rule + "".join(f"| {f'key{n}':59}| {n:<59}|\n" for n in range(60)) + rule
    table = tools(a_log="2025-03-04 08:00:00 INFO up\n" + box + "2025-03-04 08:00:01 ERROR x\n" * 300).table()
    assert table.where("level", "error").count() == 300
