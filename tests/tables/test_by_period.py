import pytest

from rlm_tools.results.tool_warnings import ToolWarning


@pytest.mark.parametrize(
    ("heads", "name", "periods"),
    [
        (["FY 2023", "30 June 2024"], "year", [2023, 2024]),
        (["2022/23", "2023/24"], "year", ["2022/23", "2023/24"]),
        (["Januar", "Februar"], "month", ["Januar", "Februar"]),
        (["2023-12", "2024-01"], "month", ["2023-12", "2024-01"]),
        (["Q4 2023", "Q1 2024"], "quarter", ["Q4 2023", "Q1 2024"]),
    ],
)
def test_columns_of_periods_become_rows(tools, heads, name, periods):
    table = tools(sales_csv=f"item,code,{','.join(heads)}\nTea,T,5,7\nJam,J,1,2\n").table()
    assert table.by_period().value() == [
        {name: periods[0], "Tea": 5, "Jam": 1},
        {name: periods[1], "Tea": 7, "Jam": 2},
    ]


def test_a_label_that_recurs_gets_its_heading_and_totals_are_rows_too(tools):
    rows = "Kiel,,\nTea,5,7\nJam,1,2\nOslo,,\nTea,3,4\nJam,2,2\nTotal,11,15\n"
    turned = tools(sales_csv=f"item,2023,2024\n{rows}").table().by_period("Tea (Oslo)", "Total")
    assert turned.value() == [
        {"year": 2023, "Tea (Oslo)": 3, "Total": 11},
        {"year": 2024, "Tea (Oslo)": 4, "Total": 15},
    ]


def test_a_gap_in_a_turned_row_is_told(tools):
    table = tools(sales_csv="item,2023,2024\nTea,tbd,7\nJam,tbd,2\n").table()
    with pytest.warns(ToolWarning, match='no value for "2023"'):
        table.by_period("Jam")


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        ("item,2024 plan,2024 actual\nTea,5,7\n", [], "years, quarters or months"),
        ("item,2023,2024\nTea,5,7\nJam,1,3\n", ["Oil"], "The rows are: Tea, Jam"),
        ("item,2023,2024\n" + "".join(f"Tea {n},5,7\n" for n in range(201)), [], "at most 200"),
    ],
)
def test_what_cannot_be_turned_is_refused_with_the_cause(tools, text, labels, message):
    with pytest.raises((ValueError, KeyError), match=message):
        tools(sales_csv=text).table().by_period(*labels)
