"""Ordinary files that tools have misread. The cases are model-written."""

import base64
import json
import warnings
from datetime import date, datetime
from pathlib import Path

import pytest

from rlm.ingest.loader import load
from rlm_tools.results.plain import plain
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.toolbox import tools_for

CASES = [json.loads(line) for line in Path(__file__).with_name("odd_files.jsonl").read_bytes().splitlines()]


@pytest.fixture
def evaluate(tmp_path):
    """The value of an expression over some files, and every note or error on the way."""

    def run(code, **files):
        for name, content in files.items():
            path = tmp_path / "files" / ".".join(name.rsplit("_", 1))
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        corpus, notes = load(tmp_path / "files")
        with warnings.catch_warnings(record=True, action="always", category=ToolWarning) as caught:
            try:
                value = eval(code, tools_for(corpus) | {"FINAL": plain})
            except ValueError as error:
                value, notes = None, [*notes, str(error)]
        return value, "\n".join([*notes, *(str(each.message) for each in caught)])

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_reported_cases(evaluate, case):
    files = {
        name: content if isinstance(content, str) else base64.b64decode(content["base64"])
        for name, content in case["files"].items()
    }
    value, said = evaluate(case["code"], **files)
    assert value == case.get("want", ...) or case.get("names", "\0") in said


@pytest.mark.parametrize(
    ("rows", "data"),
    [
        ("a,12\nb,30\n,42", [12, 30]),
        ("Zagreb,131\nSplit,47\nPula,62\nUkupno,240", [131, 47, 62]),
        ("Москва,10\nОмск,20\nИтого,30", [10, 20]),
        ("Country,977\nNorth,310\nSouth,451\nWest,216", [310, 451, 216]),
        ("rent,800\npower,100\nHousing,900\nbus,50\nfuel,70\nTravel,120\nSpent,1020", [800, 100, 50, 70]),
        ("Fruit,37\napple,21\npear,16\nNuts,45\npecan,13\nhazel,32", [21, 16, 13, 32]),
        ("East,37\nPen,21\nInk,16\nWest,45\nPen,13\nInk,32\nGrand Total,82", [21, 16, 13, 32]),
        ("a,40\nb,35\nc,20\nÜbertrag,95\nVortrag,95\nd,10\nSumme,105", [40, 35, 20, 10]),
        ("a,11\nb,25\nc,30\nYhteensä,66\nKeskiarvo,22", [11, 25, 30]),
        ("a,11\nb,25\nc,30\nMax,30\nMin,11", [11, 25, 30]),
        ("a,33.3\nb,33.3\nc,33.3\nTotal,100.0", [33.3, 33.3, 33.3]),
        ("Shell,100\nBP,80\nTotal,60", [100, 80, 60]),
        ("Total,300\nShell,100\nBP,80", [300, 100, 80]),
        ("Alien,7\nTotal Recall,9\nHeat,8", [7, 9, 8]),
        ("Ann,11\nBo,25\nCy,30\nMax,30", [11, 25, 30, 30]),
        ("a,100\nb,200\nc,300", [100, 200, 300]),
        ("a,1\nb,1\nc,2\nd,3\ne,5\nf,8", [1, 1, 2, 3, 5, 8]),
        ("a,50\nb,30\nc,15\nd,5", [50, 30, 15, 5]),
    ],
)
def test_arithmetic_finds_totals(evaluate, rows, data):
    assert evaluate('table()["n"]', a_csv=f"name,n\n{rows}\n")[0] == data


@pytest.mark.parametrize(
    ("text", "total", "note"),
    [
        ("name,n\na,10\nb,25\nTotal,40", 35, 'gives a total of 40 for "n", but its rows add up to 35'),
        ("name,n,m\na,113,7\nb,251,9\nc,307,4\nKopā,671,21", 671, "gives a total of 21"),
        ("name,n\na,10\nb,20\nc,30\nd,60", 120, "equals the sum of the rows above it, but counts as data"),
    ],
)
def test_a_doubtful_total_is_noted(evaluate, text, total, note):
    value, said = evaluate('table().sum("n")', a_csv=text)
    assert (value, note in said) == (total, True)


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["1 250 Kč", "80,50 Kč"], [1250, 80.5], ""),
        (["R 1,200.50", "-R 30.00"], [1200.5, -30], ""),
        (["Rp 15.000.000", "Rp 7.500"], [15_000_000, 7500], ""),
        (["1,200円", "300円"], [1200, 300], ""),
        (["CHF 45.–", "CHF 1'200.50"], [45, 1200.5], ""),
        (["12.50", "30.00 CR", "4.00"], [12.5, -30, 4], "marked CR"),
        (["PT1H30M", "PT45M"], [90, 45], ""),
        (["2m 10s", "45s", "1h 0m 5s"], [130, 45, 3605], ""),
        (["500 g", "1.2 kg", "250 g"], [500, 1200, 250], "given in g"),
        (["1 1/2", "2¼", "3"], [1.5, 2.25, 3], ""),
        (["512K", "1.5G", "3M", "20M"], [0.5, 1536, 3, 20], "given in M"),
        (["512", "4.0K", "2.0K", "1.0G"], [0.5, 4, 2, 2**20], "given in K"),
        (["250m", "2", "1500m"], [250, 2, 1500], "2 was read as 2 m"),
        (["1,200³", "30⁽¹⁾", "7ᵃ"], [1200, 30, 7], ""),
        (["12 zł", "5 €"], [12, 5], "mix units"),
        (["0.25", "12%"], [0.25, 12], "mix percentages"),
        (["7.5", "999.9", "8.1", "6"], [7.5, 999.9, 8.1, 6], "may stand for a missing"),
        (["499", "999", "1299"], [499, 999, 1299], ""),
        (["3M", "12K", "7A", "4M"], ["3M", "12K", "7A", "4M"], ""),
        (["101", "3M", "205"], [101, 3_000_000, 205], "may be a code"),
        (["1.5M", "20K"], [1_500_000, 20_000], ""),
        (["301E4", "1200", "1300", "1400"], ["301E4", "1200", "1300", "1400"], ""),
        (["12e3", "2.5e3"], [12_000, 2500], ""),
        (['="00501"', '="02134"'], ["00501", "02134"], ""),
        (["R100", "R200"], ["R100", "R200"], ""),
        (["9223372036854775809", "12"], [9223372036854775809, 12], ""),
        (["5. März 2024", "17. Okt. 2024"], [date(2024, 3, 5), date(2024, 10, 17)], ""),
        (["5 de enero de 2024", "1 de mayo de 2024"], [date(2024, 1, 5), date(2024, 5, 1)], ""),
        (["3 listopada 2023", "8 stycznia 2024"], [date(2023, 11, 3), date(2024, 1, 8)], ""),
        (["3 listopada 2023", "8 siječnja 2024"], [date(2023, 10, 3), date(2024, 1, 8)], ""),
        (["2024年3月5日", "2024年12月1日"], [date(2024, 3, 5), date(2024, 12, 1)], ""),
        (
            ["24/03/05", "24/03/20", "24/04/02"],
            [date(2024, 3, 5), date(2024, 3, 20), date(2024, 4, 2)],
            "ambig",
        ),
        (["2024-01-05", "9999-12-31"], [date(2024, 1, 5), date(9999, 12, 31)], "placeholder"),
        (["2024-01-05", "0001-01-01"], [date(2024, 1, 5), None], "'0001-01-01' in line 3"),
        (["2024-01-05", "1970-01-01"], [date(2024, 1, 5), date(1970, 1, 1)], "placeholder"),
        (
            ["2024-03-10 01:30 EST", "2024-03-10 03:30 EDT"],
            [datetime(2024, 3, 10, h, 30) for h in (6, 7)],
            "UTC",
        ),
    ],
)
def test_a_column_has_one_reading(evaluate, cells, values, note):
    text = "name\tx\n" + "".join(f"row {chr(97 + at)}\t{cell}\n" for at, cell in enumerate(cells))
    value, said = evaluate('table()["x"]', a_tsv=text)
    assert value == values
    assert note in said if note else not said


@pytest.mark.parametrize(
    ("text", "code", "value"),
    [
        ("born,seen\n03/04/2001,12/25/2020\n05/06/2002,01/30/2021", 't["born"][0].month', 3),
        ("a;rate;sum\nx;0,5;1.200\ny;2,25;3.400", 't.sum("sum")', 4600),
        ("a;sum\nx;12.000\ny;750", 't.sum("sum")', 12750),
        ("dept,who,pay\nIT,a,5\n,b,7\nHR,c,4\n,d,9", 't.where("dept", "HR").sum("pay")', 13),
        ('zip;n\n="00501";3\n="02134";4', 't.where("zip", "00501").sum("n")', 3),
        ("a,n\nx,1", 'sql("select n from main.a").value()', 1),
        ("who,pay\nAnn,5\n,7\nBo,4\nCy,9", 't["who"]', ["Ann", None, "Bo", "Cy"]),
        ("d,size\na,900 MB\nb,2 GB\nc,40 MB", 't.where("size", ">", "1 GB")["d"]', ["b"]),
        ("d,size\na,900 MB\nb,2 GB", 't.where("size", ">", "1 kg")', None),
        ("d,rate\na,0.04\nb,0.07", 't.where("rate", ">", "5%")["d"]', ["b"]),
        ("d,took\na,1:30:00\nb,0:00:30", 't.sum("took")', 5430),
        ("d,n\na,12 Stück\nb,3 Stück", 't.sum("n")', 15),
        ('n,d\n1,"5\\" nail, C:\\temp"\n2,"x"', 't["d"]', ['5" nail, C:\\temp', "x"]),
        ('n,d\n1,"C:\\"\n2,"x"', 't["d"]', ["C:\\", "x"]),
        ("Doe, J|1|5|x\nRoe, K|2|6\nPoe, L|3|7|y|z", 't.sum("Column 3")', 18),
        ('"h" "w"\n'.replace(" ", ";") + '"1";1,5;60\n"2";1,7;75', 't.sum("w")', 135),
        ("Cost ($),Cost\n1,10\n2,20", 'sql("select sum(cost) from t").value()', 30),
        ("d,n\na,9\nb,100\nc,soon\nd,open", 'sql("select d from t where n > 20").value()', "b"),
        ("d,v\na,1.9.2\nb,1.10.0", 'sql("select max(v) from t").value()', "1.10.0"),
        ("k\n123456789012345678901\n123456789012345678902", 'len(sql("select k from t group by k"))', 2),
    ],
)
def test_neighbours_and_dialects(evaluate, text, code, value):
    assert evaluate(f"(lambda t: {code})(table())", a_csv=text + "\n")[0] == value


def entries(*records):
    return "".join(json.dumps({"time": "2024-05-01T10:00:00Z", **record}) + "\n" for record in records)


@pytest.mark.parametrize(
    "text",
    [
        "<165>1 2024-05-01T10:00:00Z h app 7 ID1 - up\n<11>1 2024-05-01T10:00:01Z h app 7 - - down\n",
        "<30>May  1 10:00:00 h app[7]: up\n<27>May  1 10:00:01 h app[7]: down\n",
        "May 01, 2024 10:00:00 AM a.B run\nINFO: up\nMay 01, 2024 10:00:01 AM a.B run\nSEVERE: down\n",
        "2024-05-01 10:00:00 prod web db INFO up\n2024-05-01 10:00:01 prod web db ERROR down\n",
        "dbug: A.B[1]\n      up\nfail: A.B[0]\n      down\n",
        "[01-May-2024 10:00:00 UTC] PHP Notice:  up\n[01-May-2024 10:00:01 UTC] PHP Parse error:  down\n",
        '2024-05-01 10:00:00 INFO up\n2024-05-01 10:00:00 INFO up\n{"level":"error","msg":"down"}\n',
        "2024-05-01 10:00:00 INFO up\nE0501 10:00:01.000000 12 a.go:7] down\n2024-05-01 10:00:02 INFO up\n",
        "2024-05-01 10:00:00 INFO up\n2024-05-01 10:00:01 ERROR down\n  2023-01-01 00:00:00 ERROR old\n",
        entries({"level": 6, "short_message": "up"}, {"level": 3, "short_message": "down"}),
        '{"__REALTIME_TIMESTAMP":"1714557600000000","PRIORITY":"6","MESSAGE":"up"}\n'
        '{"__REALTIME_TIMESTAMP":"1714557601000000","PRIORITY":"3","MESSAGE":"down"}\n',
        entries({"level": 200, "message": "up"}, {"level": 400, "message": "down"}),
        entries({"level": 30, "msg": "up", "lineno": 1}, {"level": 40, "msg": "down", "lineno": 1}),
        entries({"log": "INFO up\n", "stream": "stdout"}, {"log": "[error] down\n", "stream": "stderr"}),
    ],
)
def test_logs_have_one_idea_of_a_level(evaluate, text):
    query = "select message from t where level = 'error'"
    code = f'table().where("level", "error")["message"] + sql({query!r})["message"]'
    assert ["down" in message for message in evaluate(code, a_log=text)[0]] == [True, True]


def test_a_numbered_level_still_compares_as_a_number(evaluate):
    text = entries(*({"level": level, "msg": "x", "pid": 1} for level in (30, 50, 60)))
    counts = "sum(level >= 50), sum(level = 30)"
    code = f'(table().where("level", ">=", 50).count(), *sql("select {counts} from t")[0].values())'
    assert evaluate(code, a_log=text)[0] == (2, 2, 1)


def test_logs_share_one_clock(evaluate):
    dated = "2024-05-06 08:00:00 -0400 INFO a\n2024-05-06 08:00:09 -0400 INFO c\n"
    zoned = "2024-05-06 14:00:05 CEST INFO b\n"
    yearless = "May  6 12:00:20 h app[1]: d\n"
    value, said = evaluate('table().sort("time")["message"]', a_log=dated, b_log=zoned, c_log=yearless)
    assert (value, "UTC" in said, "name no year" in said) == (["a", "b", "c", "d"], True, True)


def test_a_late_field_keeps_its_own_name(evaluate):
    lines = [{"a": {"id": 1}}] * 2000 + [{"a": {"id": 1}, "id": 7}] + [{"a": {"id": 1}}] * 2000
    text = "".join(json.dumps(line) + "\n" for line in lines)
    assert evaluate('table().sum("id"), table().sum("a_id")', a_jsonl=text)[0] == (7, 4001)


def test_columns_beyond_the_limit_are_reported(evaluate):
    text = ",".join(["a"] * 20_000) + "\n" + ",".join(["1"] * 20_000) + "\n"
    value, said = evaluate("len(table()), len(table().columns)", a_csv=text)
    assert (value, "beyond the first 2000" in said) == ((1, 2000), True)


def test_a_total_in_every_group_is_no_data_but_can_be_asked_for(evaluate):
    rows = [
        (f"area {n}", sex, size)
        for n in range(9)
        for sex, size in (("Total", 9 * n + (n == 4)), ("M", 4 * n), ("F", 5 * n))
    ]
    text = "area,sex,n\n" + "".join(f"{area},{sex},{size}\n" for area, sex, size in rows[3:])
    query = "select n from t where area = 'area 2' and sex = 'Total'"
    code = (
        f'table().sum("n"), table().where("area", "area 2").where("sex", "total")["n"], sql({query!r})["n"]'
    )
    assert evaluate(code, a_csv=text)[0] == (324, [18], [18])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("12\n7.5\n1,200\n", [{"Column 1": 12}, {"Column 1": 7.5}, {"Column 1": 1200}]),
        ("Weight (kg)\n12\n7\n", [{"Weight (kg)": 12}, {"Weight (kg)": 7}]),
        ("Ann Lee\nBo\na@b.example\n", [{"Column 1": name} for name in ("Ann Lee", "Bo", "a@b.example")]),
        ("Dear Ann,\nit rained\nall day.\n", None),
    ],
)
def test_a_text_file_of_one_column(evaluate, text, rows):
    assert evaluate("list(map(dict, table()))", a_txt=text)[0] == rows


def test_json_lines_with_a_comma_at_the_end_and_a_loose_accent(evaluate):
    text = '{"city": "Ko\\u0308ln"},\n{"city": "Köln"}\n'
    assert evaluate('table().where("city", "Köln").count()', a_jsonl=text) == (2, "")


def test_row_numbers_add_no_weight_to_a_chance_sum(evaluate):
    assert evaluate('table().sum("n")', a_csv="id,who,n\n1,a,25\n2,b,37\n3,c,62\n") == (124, "")


def test_a_figure_near_one_large_figure_is_no_total(evaluate):
    text = "account,balance\nmain,500017\npetty,12\nreserve,500103\n"
    assert evaluate("table().count()", a_csv=text) == (3, "")


@pytest.mark.parametrize(
    ("cells", "total", "note"),
    [
        ("900 grams,1.2 Kg,2 KG", 4100, "given in grams"),
        ("900 KB/s,1.2 MB/s,40 KB/s", 2140, "given in KB/s"),
        ("900 KB/s,2 KB/h", 902, "mix units"),
    ],
)
def test_spelled_units_and_rates_are_put_on_one_scale(evaluate, cells, total, note):
    text = "name,x\n" + "".join(f"a,{cell}\n" for cell in cells.split(","))
    value, said = evaluate('table().sum("x")', a_csv=text)
    assert value == total and note in said


@pytest.mark.parametrize(
    ("other", "is_noted"),
    [("Acme.", True), ("Ａｃｍｅ", True), ("Acme[2]", True), ("Acme^1", True), ("Acme+", False)],
)
@pytest.mark.parametrize(
    "rows", ['table().where("shop", "Acme")', """sql("select * from t where shop = 'Acme'")"""]
)
def test_another_spelling_of_a_wanted_label_is_noted(evaluate, rows, other, is_noted):
    text = f"shop,n\nAcme,1\n{other},2\nBolt,4\n"
    value, said = evaluate(f"len({rows})", a_csv=text)
    assert value == 1 and (f"also has {other!r}" in said) == is_noted
