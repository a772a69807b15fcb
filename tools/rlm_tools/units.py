"""Putting figures that carry different units on one scale."""

from collections import Counter
from collections.abc import Sequence

from rlm_tools.numbers import FoundNumber, scaled

_NANOSECONDS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": 10**9, "sec": 10**9}
_NANOSECONDS |= {"secs": 10**9, "min": 60 * 10**9, "mins": 60 * 10**9, "h": 3600 * 10**9}


def on_one_scale(found: Sequence[FoundNumber]) -> tuple[list[float], list[str]]:
    """The values, with durations in their commonest unit, and notes on whatever was converted or unclear."""
    notes = [doubt] if (doubt := next((item.doubt for item in found if item.doubt), None)) else []
    units = Counter(unit for item in found if (unit := item.currency or item.unit))
    if len(units) < 2:
        return [item.value for item in found], notes
    if not units.keys() <= _NANOSECONDS.keys():
        notes.append(f"the values mix units ({', '.join(units)}), and were not converted")
        return [item.value for item in found], notes
    target = units.most_common(1)[0][0]
    notes.append(f"the values mix {', '.join(units)}: all are given in {target}")
    values = [scaled(item.value, _NANOSECONDS[item.unit or target], _NANOSECONDS[target]) for item in found]
    return values, notes
