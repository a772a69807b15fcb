import json
import re
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from rlm_tools.results.plain import plain


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("12345678901234567890.00"), 12345678901234567890),
        (Decimal("0.10"), 0.1),
        (3.0, 3),
        (1e300, 1e300),
        (True, True),
        (datetime(2021, 3, 4, 6), "2021-03-04 06:00:00"),
        (timedelta(minutes=2), 120),
        ({10, 9, "a"}, [9, 10, "a"]),
        (Counter({date(2021, 3, 4): 2, ("a", 1): 1}), {"2021-03-04": 2, "a, 1": 1}),
        ((n / 2 for n in (1, 2)), [0.5, 1]),
        (re.search("b+", "abb"), "bb"),
    ],
)
def test_values_become_json(value, expected):
    assert json.dumps(plain(value)) == json.dumps(expected)


def test_results_of_tools_become_their_whole_text(over):
    line = "gate " * 200
    tools = over(f"# Top\n{line}")
    value = plain([tools.grep("gate"), tools.outline()])
    assert value == [[line], ["Top"]]
    assert type(value[0][0]) is str


def test_what_is_no_answer_is_refused_with_advice():
    endless = []
    endless.append(endless)
    for value, advice in [(float("nan"), "missing values"), (len, "call it"), (endless, "holds itself")]:
        with pytest.raises((TypeError, ValueError), match=advice):
            plain(value)
