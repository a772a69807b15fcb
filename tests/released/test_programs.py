"""Programs written against the first release keep working. `record.py` took the records from its code."""

import json
from functools import cache

import pytest

from tests.released import record

# The cells whose released value was wrong, with the right one.
CORRECTED = {
    # JSON's true did not equal 1, so no row was found.
    'sql("SELECT id, tags FROM visits WHERE paid = 1 AND coupon IS NULL")': [{"id": 1, "tags": "new, web"}],
}


def recorded(name):
    lines = (record.HERE / "v1" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


todays_interface = cache(record.interface)


@cache
def todays_results(files):
    return record.results(files, record.cells_by_files()[files])


def keeps(released, today):
    """Whether `today` is `released`, but for further keys in a mapping."""
    if isinstance(released, dict) and isinstance(today, dict):
        return all(key in today and keeps(value, today[key]) for key, value in released.items())
    if isinstance(released, list) and isinstance(today, list):
        return len(released) == len(today) and all(map(keeps, released, today))
    return (type(released), released) == (type(today), today)


@pytest.mark.parametrize("released", recorded("interface.jsonl"), ids=lambda part: part["name"])
def test_what_was_offered_still_is_and_nothing_more_is_required(released):
    today = todays_interface()[released["name"]]
    assert set(released["offers"]) <= set(today["offers"])
    assert set(today["requires"]) <= set(released["requires"])


@pytest.mark.parametrize("released", recorded("results.jsonl"), ids=lambda case: case["cell"][:60])
def test_a_cell_gives_its_released_value(released):
    today = todays_results(released["files"])[released["cell"]]
    value = CORRECTED.get(released["cell"], released["value"])
    assert keeps(value, today), f"{value} has become {today}"
