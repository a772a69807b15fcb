"""A folder with a JSON file for each record."""

import json

import pytest

from rlm_tools.results.tool_warnings import ToolWarning

ORDERS = {
    f"o{n}_json": json.dumps({"id": n, "buyer": {"town": town}, "paid": paid, **more}, indent=1)
    for n, (town, paid, more) in enumerate([("Kiel", 10, {}), ("Alby", 25, {"gift": True}), ("Kiel", 7, {})])
}


def test_each_file_is_a_row(tools):
    rows = tools(**ORDERS).sql("SELECT file, town, paid, gift FROM t ORDER BY paid DESC LIMIT 1")
    assert rows.value() == [{"file": "o1.json", "town": "Alby", "paid": 25, "gift": "true"}]


@pytest.mark.parametrize("other", ['{"id": 9, "buyer": {"town": "Ki', '{"made": "today", "files": 3}'])
def test_a_file_that_is_broken_or_of_another_kind_is_named(tools, other):
    with pytest.warns(ToolWarning, match="o9.json holds no such record"):
        assert tools(**ORDERS, o9_json=other).table("all_records").sum("paid") == 42


def test_the_lists_within_the_records_stay_the_default_table(tools):
    files = {f"o{n}_json": json.dumps({"id": n, "lines": [{"n": 2}, {"n": n}]}) for n in range(3)}
    assert tools(**files).sql("SELECT SUM(n) FROM t").value() == 9
    assert tools(**files).table("all_records").columns == ["id", "file"]


def test_two_files_or_unlike_ones_make_no_table(tools):
    assert not tools(a_json='{"id": 1}', b_json='{"id": 2}', c_json='{"theme": "dark"}').tables()


def test_records_with_several_further_fields_belong_to_the_same_table(tools):
    refund = {"refunded": 1, "why": "late", "by": "Ada"}
    files = {
        f"p{n}_json": json.dumps({"id": n, "paid": 10, "to": "Bo"} | (refund if n > 3 else {}))
        for n in range(8)
    }
    assert tools(**files).table("all_records").sum("paid") == 80


def test_the_saved_pages_of_an_api_are_no_records(tools):
    results = [{"id": n, "town": "Kiel", "paid": n} for n in range(10)]
    files = {f"p{n}_json": json.dumps({"page": n, "total": 30, "results": results}) for n in range(3)}
    assert not tools(**files).tables().by_name
