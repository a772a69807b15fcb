"""A query's result in the shape that the user asked for."""

import pytest
from pydantic import BaseModel

from rlm.testing import Reply

FILES = {
    "sales.csv": "rep,zip,units,amount,paid\nAda,10115,2,500,yes\nTom,20095,5,100,no\nAda,10115,1,80,yes\n"
}
NUMBERS = {"type": "array", "items": {"type": "number"}}


class Totals(BaseModel):
    units: int
    revenue: float


class Sale(BaseModel):
    zip: str
    paid: bool
    note: str | None = None


class Names(BaseModel):
    names: list[str] | None


class Count(BaseModel):
    count: int


@pytest.mark.parametrize(
    ("schema", "query", "value"),
    [
        (Totals, "SELECT SUM(amount) AS revenue, SUM(units) AS n FROM sales", {"units": 8, "revenue": 680}),
        (Sale, "SELECT zip, paid FROM sales WHERE rep = 'Tom'", {"zip": "20095", "paid": False}),
        (Names, "SELECT DISTINCT rep FROM sales", {"names": ["Ada", "Tom"]}),
        ({"type": "boolean"}, "SELECT paid FROM sales WHERE rep = 'Tom'", False),
        ({"type": "object"}, "SELECT rep, SUM(units) FROM sales GROUP BY 1", {"Ada": 3, "Tom": 5}),
    ],
)
def test_columns_fill_the_fields_by_name_and_type(session, sure, schema, query, value):
    assert session(FILES, [sure(query)]).ask("What about it?", schema).value == value


@pytest.mark.parametrize(
    ("schema", "query"),
    [
        (Totals, "SELECT units, amount FROM sales"),
        (NUMBERS, "SELECT zip, SUM(amount) FROM sales GROUP BY zip"),
        (Names, "SELECT rep FROM sales WHERE units > 90"),
        (Count, "SELECT COUNT(*) FROM sales WHERE rep LIKE '%Z%' AND zip > 0 AND paid = 'rep'"),
        ({"type": "boolean"}, "SELECT rep FROM sales WHERE units = 5"),
    ],
    ids=["rows", "columns", "empty", "unknown text", "a name"],
)
def test_a_result_is_not_cut_or_bent_to_fit(session, sure, schema, query):
    assert session(FILES, [sure(query)]).ask("What about it?", schema).answer is None


def test_charts_agree_whatever_their_columns_are_called(session):
    first, *others = (f"PLOT SELECT rep, SUM(units) AS n{at} FROM sales GROUP BY 1" for at in range(5))
    chart = session(FILES, [first, Reply(others[0], others=tuple(others[1:]))]).ask("Draw units by rep").value
    assert chart["rows"] == [{"rep": "Ada", "n0": 3}, {"rep": "Tom", "n0": 5}]


def test_a_second_grouping_is_not_drawn_as_values(session, sure):
    query = "PLOT SELECT rep, zip, SUM(units) FROM sales GROUP BY 1, 2"
    assert session(FILES, [sure(query)]).ask("Draw units by rep and zip").answer is None
