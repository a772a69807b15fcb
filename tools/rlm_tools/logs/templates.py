"""A message with its variable parts masked."""

import re

from rlm_tools.values.deferred import deferred_pattern

_VARIABLE = deferred_pattern(
    r"""(?<==)(?:"[^"]*"|[^\s,;]+) | (?<![\w/])(?:\w+:/)?/[\w.~%-][^\s,;"')\]]*
    | (?<![\w.@-])(?:[\w.+-]{1,64}@[\w.-]+
        | [-+]?(?=\d|[\w.-]*\d(?:\b|[\w.-]*\d))\w(?:[\w.-]*\w)?(?:[:,]\d[\d.]*\b)*)""",
    re.VERBOSE,
)
_NAMED_STAMP = deferred_pattern(
    r"\b(?:[A-Z][a-z]{2},? )?[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d(?: \d{4})?|\d\d/[A-Z][a-z]{2}/\d\S+"
)


def masked(line: str) -> str:
    """`line` with its variable parts masked, so that lines from one print statement are equal."""
    text = _VARIABLE.sub("<*>", _NAMED_STAMP.sub("0", line) if ":" in line else line)
    return re.sub(r"<\*>(?:[\s,:]+<\*>)+", "<*>", " ".join(text.split()))


def template(message: str) -> str:
    return masked(message.partition("\n")[0])
