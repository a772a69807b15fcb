"""Which of two sides is the earlier. A question may name either first: "from May to June", "June vs May"."""

from rlm.small.comparing.sides import Figure
from rlm.small.matching import YEARS, months_in, written_figures
from rlm.small.reading.operations import times_of

_MONTHS = 12


def in_order_of_time(first: Figure, second: Figure) -> tuple[Figure, Figure, bool]:
    """The earlier, the later, and whether that is sure. If nothing tells, they stay as they are."""
    names, queries = (first.name, second.name), (first.query.text, second.query.text)
    years = [written_figures(text).intersection(YEARS) for text in queries]
    months = [months_in(name) for name in names]
    if times := times_of(*names) or (years[0] != years[1] and times_of(*queries)):
        is_reversed = times[0] > times[1]
    elif len(months[0]) == len(months[1]) == 1 and months[0] != months[1]:
        ahead = min(months[1]) - min(months[0])
        if ahead < -_MONTHS / 2:  # Likely across New Year, as from November to February.
            return first, second, False
        is_reversed = ahead < 0
    elif times := times_of(*queries):  # "The day before" has its date only there.
        is_reversed = times[0] > times[1]
    else:
        return first, second, False
    return (second, first, True) if is_reversed else (first, second, True)
