"""Which of two sides is the earlier. A question may name either first: "from May to June", "June vs May"."""

from rlm.small.comparing.sides import Figure
from rlm.small.matching import YEARS, months_in, written_figures
from rlm.small.reading.operations import times_of

_MONTHS = 12


def in_order_of_time(first: Figure, second: Figure) -> tuple[Figure, Figure, bool]:
    """The earlier, the later, and whether that is sure. If nothing tells, they stay as they are."""
    is_named_in_order = _is_named_in_order(first, second)
    if first.dates and second.dates:
        if first.dates[-1] < second.dates[0]:
            return first, second, True
        # Asked "from January to December", the only December may be the one before.
        if second.dates[-1] < first.dates[0]:
            return second, first, is_named_in_order is False
    if is_named_in_order is None:
        return first, second, False
    return (first, second, True) if is_named_in_order else (second, first, True)


def _is_named_in_order(first: Figure, second: Figure) -> bool | None:
    """By their names, or else by their queries. None if neither tells."""
    names, queries = (first.name, second.name), (first.query.text, second.query.text)
    years = [written_figures(text).intersection(YEARS) for text in queries]
    months = [months_in(name) for name in names]
    if times := times_of(*names) or (years[0] != years[1] and times_of(*queries)):
        return times[0] < times[1]
    if len(months[0]) == len(months[1]) == 1 and months[0] != months[1]:
        ahead = min(months[1]) - min(months[0])
        # November to February may well run across New Year.
        return None if ahead < -_MONTHS / 2 else ahead > 0
    times = times_of(*queries)
    return times[0] < times[1] if times else None
