"""Reading a column of cells as dates, all with the same order of day and month and the same language."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from rlm_tools.values.date_forms import FORMS, OPEN_ORDER
from rlm_tools.values.dates import ZONE_NAME, Order, build, choose_order, match_date
from rlm_tools.values.locales import months_named


def read_dates(
    texts: Iterable[str], in_log: bool = False, usual: Order | None = None
) -> tuple[dict[str, date], str | None]:
    """The cells that are dates, and any doubt. `usual` is the order that other columns have shown."""
    values: dict[str, date] = {}
    matches: dict[str, re.Match[str]] = {}
    form = FORMS[0]
    for text in texts:
        if value := _read_iso(text):
            values[text] = value
        elif match := form.fullmatch(text) or match_date(text):
            matches[text] = match
            form = form if "word" in match.re.groupindex else match.re
    order, doubt = choose_order(list(matches.values()), in_log, usual)
    language, word_doubt = _language({m["word"] for m in matches.values() if "word" in m.re.groupindex})
    read = {text: value for text, match in matches.items() if (value := build(match, order, language))}
    return values | read, doubt or word_doubt or _century_doubt(read) or _zone_doubt(matches)


def shown_order(texts: Sequence[str]) -> Order | None:
    """The order of day and month, if these cells allow only one."""
    matches = [m for text in texts if text[:1].isdigit() and (m := OPEN_ORDER.fullmatch(text))]
    if len(matches) * 2 <= len(texts):
        return None
    fitting: list[Order] = [order for order in ("dmy", "mdy") if all(build(m, order) for m in matches)]
    return fitting[0] if len(fitting) == 1 and choose_order(matches) == (fitting[0], None) else None


def _language(words: set[str]) -> tuple[str | None, str | None]:
    """The language that has most of these month names, and a doubt if another would read one otherwise."""
    votes = Counter(language for word in sorted(words) for language in months_named(word))
    best = [language for language, count in votes.items() if count == max(votes.values())]
    for word in sorted(words):
        meanings = [months_named(word).get(language) for language in best]
        if len(set(filter(None, meanings))) > 1:
            return best[0], f"{word!r} names different months in different languages: read as {meanings[0]}"
    return (best[0] if best else None), None


def _century_doubt(values: dict[str, date]) -> str | None:
    for text, value in values.items():
        if (1950 <= value.year < 1969 or 2035 <= value.year < 2050) and str(value.year) not in text:
            return f"years such as that of {text!r} name no century: read as {value.year}"
    return None


def _zone_doubt(matches: dict[str, re.Match[str]]) -> str | None:
    """A zone such as "ET" has no one offset, so it was cut off the cell."""
    cut = {text[match.end() :].strip() for text, match in matches.items()}
    zones = sorted(each for each in cut if re.fullmatch(rf"\(?{ZONE_NAME}\)?", each))
    if len(zones) < 2:
        return None
    return f"times in {zones[0]} and {zones[1]} are taken as written, not put in one zone"


def _read_iso(text: str) -> date | None:
    """A short cut for the commonest form, twenty times quicker than the patterns."""
    if text[4:5] != "-" or text[7:8] != "-":
        return None
    try:
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        return None
