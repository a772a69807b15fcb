import csv
import json
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from lxml import etree
from python_calamine import CalamineWorkbook

from rlm.cli import main
from rlm.cli.values import show_value
from rlm.models.profiles import profile_for
from rlm.testing import ScriptedModel
from tests.support.scripts import fenced

ROWS = "FINAL(table())"
CHART = 'FINAL(chart(table(), "item", "cost"))'
ITEMS = ["=1+1", "$5 <b>|$9", "Köln"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.csv").write_text("item,cost\n=1+1,-2\n$5 <b>|$9,3.5\nKöln,8\n", encoding="utf-8")


def rlm(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, prog_name="rlm")


def written(code, name):
    done = rlm("exec", "shop.csv", "-c", code, "--out", name)
    assert done.exit_code == 0, done.stderr
    return Path(name)


def test_csv_keeps_a_formula_as_text_and_a_negative_number_as_a_number():
    with written(ROWS, "a.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["item", "cost"], ["'=1+1", "-2"], [ITEMS[1], "3.5"], ["Köln", "8"]]


def test_csv_keeps_a_formula_with_a_full_width_sign_as_text():
    Path("shop.csv").write_text("item,cost\n＝1+1,2\n", encoding="utf-8")
    assert "'＝1+1,2" in written(ROWS, "a.csv").read_text(encoding="utf-8-sig")


def test_a_workbook_has_typed_cells_and_no_formula():
    sheet = CalamineWorkbook.from_path(written(ROWS, "a.xlsx")).get_sheet_by_index(0)
    assert sheet.to_python() == [["item", "cost"], ["=1+1", -2], [ITEMS[1], 3.5], ["Köln", 8]]


def test_json_and_markdown():
    assert [row["item"] for row in json.loads(written(ROWS, "a.json").read_bytes())] == ITEMS
    assert "| $5 \\<b>\\|$9 | 3.5 |\n" in written(ROWS, "a.md").read_text(encoding="utf-8")


def test_pictures_show_labels_as_written():
    assert set(ITEMS) <= set(etree.parse(written(CHART, "a.svg")).getroot().itertext())
    assert written(CHART, "a.png").read_bytes().startswith(b"\x89PNG")
    page = written(CHART, "a.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert "<b>" not in page


def test_the_trace_page_draws_a_chart_and_shows_its_labels_as_text(monkeypatch):
    model = ScriptedModel([fenced(CHART)])
    monkeypatch.setattr("rlm.models.roles.resolve_model", lambda *_: (model, profile_for(model.name)))
    assert rlm("ask", "Plot the cost of each item", "shop.csv", "--trace", "trace.jsonl").exit_code == 0
    assert rlm("trace", "trace.jsonl", "--html", "page.html").exit_code == 0
    picture = BeautifulSoup(Path("page.html").read_bytes(), "html.parser").select_one(".picture svg")
    assert set(ITEMS) <= set(picture.stripped_strings)
    assert not picture.select("b")


def test_a_chart_puts_weekdays_in_order():
    code = 'FINAL(chart({"Friday": 9, "Monday": 1}, "day", "n"))'
    rows = json.loads(written(code, "a.json").read_bytes())["rows"]
    assert [row["day"] for row in rows] == ["Monday", "Friday"]


def test_a_few_hours_are_marked_at_their_bars_alone():
    code = 'FINAL(chart({"2024-03-02 08:00": 1, "2024-03-02 09:00": 3}, "hour", "n"))'
    texts = etree.parse(written(code, "a.svg")).getroot().itertext()
    assert [text for text in texts if re.fullmatch(r"\d\d:\d\d", text)] == ["08:00", "09:00"]


def test_a_chart_puts_times_in_order():
    code = 'FINAL(chart({"2024-03-02": 9, "2024-03-01": 1}, "day", "n"))'
    value = json.loads(written(code, "a.json").read_bytes())
    assert (value["chart"], [row["n"] for row in value["rows"]]) == ("bar", [1, 9])


@pytest.mark.parametrize(
    ("path", "code", "name", "message"),
    [
        ("shop.csv", ROWS, "shop.csv", "one of the input files"),
        (".", ROWS, "link.csv", "one of the input files"),
        ("shop.csv", ROWS, "a.doc", "has to end in"),
        ("shop.csv", ROWS, "nowhere/a.csv", "no folder"),
        ("shop.csv", ROWS, "a.png", "no chart"),
        ("shop.csv", "print(1)", "a.csv", "no value"),
        ("shop.csv", "1 / 0", "a.csv", "not written"),
    ],
)
def test_refusals_write_nothing(path, code, name, message):
    Path("link.csv").symlink_to("shop.csv")
    before = {file: file.read_bytes() for file in Path().glob("*.*")}
    done = rlm("exec", path, "-c", code, "--out", name)
    assert (bool(done.exit_code), message in done.stderr) == (True, True)
    assert {file: file.read_bytes() for file in Path().glob("*.*")} == before


def test_saved_code_asks_the_same_of_another_file(monkeypatch):
    model = ScriptedModel([fenced('FINAL(sql("select sum(cost) from shop")[0][0])')])
    monkeypatch.setattr("rlm.models.roles.resolve_model", lambda *_: (model, profile_for(model.name)))
    assert rlm("ask", "What does it all cost?", "shop.csv", "--out", "q.py").stdout == "9.5\n"
    Path("next.csv").write_text("item,cost\npen,4\nink,7\n")
    assert rlm("exec", "next.csv", "--file", "q.py").stdout == "11\n"


def test_a_terminal_gets_a_table_and_bars(capsys, monkeypatch):
    rows = [{"day": "[red]a", "n": 4}, {"day": "b", "n": 1}]
    show_value(rows, "plain")
    assert capsys.readouterr().out == "plain\n"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show_value({"chart": "bar", "x": "day", "y": ["n"], "rows": rows}, "plain")
    first, second = capsys.readouterr().out.splitlines()[2:]
    assert (first.split()[0], first.count("█"), second.count("█")) == ("[red]a", 40, 10)


def test_a_text_in_markdown_stays_text():
    assert written(r'FINAL("![x](y) <b> \x1b")', "a.md").read_text() == "!\\[x]\\(y) \\<b> \\x1b\n"


@pytest.mark.parametrize("option", ["--schema", "--trace"])
def test_the_file_of_another_option_is_not_overwritten(option):
    Path("s.json").write_text("{}")
    assert rlm("ask", "What?", "shop.csv", option, "s.json", "--out", "s.json").exit_code == 2
    assert Path("s.json").read_text() == "{}"
