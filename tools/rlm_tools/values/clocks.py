"""Times of day and durations as a clock shows them: 8:45 AM, 17:00, 1:02:03 or 1:59.32."""

import re
from collections.abc import Iterable
from itertools import pairwise
from statistics import median

from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.numbers import FoundNumber, exact_sum

_DURATION = deferred_pattern(
    r"(?:(?P<days>\d{1,6}) days?,? )?(?P<sign>-?)(?P<first>\d{1,9}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>\.\d{1,9})?"
)
_TWELVE_HOURS = deferred_pattern(
    r"(1[0-2]|0?\d)(?:[:.]([0-5]\d))?(?::([0-5]\d))?\s?([ap])\.?m\.?", re.IGNORECASE
)


def read_clock(text: str, is_stopwatch: bool = False) -> FoundNumber | None:
    """In seconds. On a stopwatch 18:12 is minutes and seconds, and otherwise hours and minutes."""
    if time := _TWELVE_HOURS.fullmatch(text):
        hour = int(time[1]) % 12 + (12 if time[4].lower() == "p" else 0)
        seconds = hour * 3600 + int(time[2] or 0) * 60 + int(time[3] or 0)
        return FoundNumber(seconds, 0, len(text), unit="s", doubt="times were read as seconds since midnight")
    if not (clock := _DURATION.fullmatch(text)):
        return None
    first, second = int(clock["first"]), int(clock["second"])
    if clock["third"]:
        whole = first * 3600 + second * 60 + int(clock["third"])
        doubt = "times were read as seconds"
    elif is_stopwatch or clock["fraction"]:
        whole = first * 60 + second
        doubt = f"{text!r} was read as minutes and seconds, and is given in seconds"
    else:
        whole = first * 3600 + second * 60
        doubt = f"{text!r} was read as hours and minutes, and is given in seconds"
    total = exact_sum([int(clock["days"] or 0) * 86_400 + whole, float(clock["fraction"] or 0)])
    return FoundNumber(-total if clock["sign"] else total, 0, len(text), unit="s", doubt=doubt)


def pass_midnight(cells: Iterable[str]) -> bool:
    """Whether the clock falls back by more than half a day. Late entries make smaller steps back."""
    seconds = [clock.value for clock in map(read_clock, cells) if clock]
    return any(earlier - later > 12 * 3600 for earlier, later in pairwise(seconds))


def are_stopwatch_times(cells: Iterable[str]) -> bool:
    """Whether times such as 58:12 are minutes and seconds, judging by certain ones such as 1:02:03."""
    ambiguous: list[float] = []
    certain: list[float] = []
    for cell in cells:
        if (as_hours := read_clock(cell)) and (as_minutes := read_clock(cell, is_stopwatch=True)):
            times = certain if as_hours.value == as_minutes.value else ambiguous
            if as_hours.value:
                times.append(abs(as_hours.value))
            # Whoever writes 0:05:30 would not write 5:30 for it.
            if re.fullmatch(r"0+:\d\d:\d\d", cell):
                return False
    # The two readings differ sixtyfold, so about eightfold is halfway between them.
    return bool(ambiguous and certain) and median(ambiguous) > 8 * median(certain)
