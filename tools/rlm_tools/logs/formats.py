"""Telling a log's format from a sample of its lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from rlm_tools.logs.entries import (
    ACCESS,
    HEAD_CHARS,
    LEVEL,
    LEVELS,
    OBJECT_START,
    STAMPS,
    LogFormat,
    tidy,
    words_in,
)
from rlm_tools.logs.pairs import PAIR, pairs
from rlm_tools.values.date_forms import FORMS
from rlm_tools.values.deferred import deferred_pattern

# A quick check that rules out prose before the slower ones.
_SIGN_OF_LOG = deferred_pattern(rf"\d\d[:.]\d\d|\d{{6}}|=|^\W? *\d|^\W*(?i:{LEVELS})")
# Formats whose fields have fixed places: web servers, HAProxy, Amazon's load balancer, RFC 5424, Squid,
# cluster events, the kernel. RE2 has to read them too.
_LAYOUTS = (
    ACCESS,
    deferred_pattern(
        r"(?:.*? (?:(?P<host>[A-Za-z]\S*) )?(?P<component>haproxy)\[(?P<pid>\d+)\]: )?"
        r"(?P<ip>\S+):\d+ \[(?P<time>[^\]]+)\] (?P<frontend>\S+) "
        r"(?P<message>(?P<backend>[^\s/]+)/(?P<server>\S+) (?:-?\d+/){4}\+?(?P<total_ms>\d+) "
        r'(?P<status>-?\d+) \+?(?P<bytes>\d+) [^"]*"(?:(?P<method>[A-Z]+) (?P<path>[^\s"]+))?.*)'
    ),
    deferred_pattern(
        r"[a-z\d]{2,5} (?P<time>\S+Z) \S+ (?P<ip>\S+):\d+ (?P<target>\S+) \S+ (?P<target_seconds>\S+) \S+ "
        r"(?P<message>(?P<status>\d{3}) \S+ (?P<received_bytes>\d+) (?P<bytes>\d+) "
        r'"(?P<method>\S+) (?P<url>\S+)[^"]*" "(?P<agent>[^"]*)".*)'
    ),
    deferred_pattern(
        r"(?P<level><\d{1,3}>)1 (?P<time>\S+) (?P<host>\S+) (?P<component>\S+) (?P<pid>\S+) \S+ (?:- ?)?"
        r"(?P<message>.*)"
    ),
    deferred_pattern(
        r"(?P<time>1\d{9}\.\d+) +(?P<elapsed>\d+) (?P<ip>\S+) "
        r"(?P<message>(?P<result>\w+)/(?P<status>\d{3}) (?P<bytes>\d+) (?P<method>[A-Z]+) (?P<url>\S+).*)"
    ),
    deferred_pattern(
        r"\d+ (?P<host>\S+) (?P<component>\S+) (?P<state>\S+) (?P<time>1\d{9}) -?\d (?P<message>.*)"
    ),
    deferred_pattern(r"\[ *(?P<uptime>\d{1,8}\.\d{6})\] (?P<message>.*)"),
)
# The first line of a two-line entry holds only a class and its method, or .NET's category and event.
_ORIGIN_ONLY = deferred_pattern(r"[\w$]+(?:\.[\w$]+)+(?: [\w$<>]+)?|[\w.]+\[\d+\]|[\w$]+ \w+")
_PHP_FRAME = deferred_pattern(r"#\d+ (?:\S+\(\d+\): |\[internal function\]|\{main\})")
SECOND_LINE = deferred_pattern(rf"({LEVELS}): | {{6}}(?=\S)")


def declared_format(head: Sequence[str]) -> LogFormat | None:
    """The format of a W3C log, such as IIS writes, which names its fields in one of its first lines."""
    fields = next((line for line in head if line.startswith("#Fields: date time ")), None)
    if not fields:
        return None
    names = [re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") for name in fields.split()[3:]]
    if not all(map(str.isidentifier, names)) or len({"time", *names}) <= len(names):
        return None
    rest = "".join(rf"\s(?P<{name}>\S+)" for name in names)
    return LogFormat(FORMS[0], layout=re.compile(rf"(?P<time>\d\S+\s\S+){rest}\s*$"))


def detect(lines: Sequence[str]) -> LogFormat | None:
    """The format of the log that `lines` are a sample of, in short runs, or None if they are no log."""
    lines = [tidy(line[:1000]) for line in lines]
    # Indented lines and PHP's numbered frames continue an entry, and may well outnumber the entries.
    heads = [line for line in lines if line[:1].strip() and not _PHP_FRAME.match(line)]

    if _share(heads, lambda line: _SIGN_OF_LOG.search(line, 0, HEAD_CHARS)) <= 0.3:
        return None
    for layout in _LAYOUTS:
        if _share(heads, layout.match) > 0.5:
            return LogFormat(FORMS[3] if layout is ACCESS else None, layout=layout)
    if _share(heads, lambda line: PAIR.match(line) and len(pairs(line)) > 1) > 0.5:
        return LogFormat(None, style="logfmt")
    if not (plain := _plain_format(heads)):
        return None
    if _has_two_lines(plain, lines):
        return plain._replace(two_lines=True)
    # A level within JSON says nothing of the header before it.
    return plain._replace(style=_style(plain, [line.partition(f" {OBJECT_START}")[0] for line in heads]))


def _share(lines: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(line)) for line in lines) / max(len(lines), 1)


def _plain_format(heads: Sequence[str]) -> LogFormat | None:
    """For entries that begin with a stamp or a level, or are JSON."""
    stamped = _words_before_stamps(heads)
    if sum(map(len, stamped.values())) > 0.3 * len(heads):
        stamp = max(stamped, key=lambda each: len(stamped[each]))
        usual, count = Counter(sorted(stamped[stamp])).most_common(1)[0]  # of equals, the fewest words
        plain = LogFormat(stamp, usual if usual == 0 or count > 0.7 * len(stamped[stamp]) else HEAD_CHARS)
    elif _share(heads, _needs_no_stamp) > 0.5:
        plain = LogFormat(None)
    else:
        return None
    wordy = plain._replace(has_wordy_header=True)
    return wordy if _share(heads, lambda line: wordy.parse(line) != plain.parse(line)) > 0.5 else plain


def _needs_no_stamp(line: str) -> bool:
    return bool(LEVEL.match(line) or ('"msg":' in line and LogFormat(None).locate(line)))


def _words_before_stamps(heads: Sequence[str]) -> dict[re.Pattern[str], list[int]]:
    stamped: dict[re.Pattern[str], list[int]] = {stamp: [] for stamp in STAMPS}
    for line in heads:
        for stamp in STAMPS:
            found = stamp.search(line, 0, HEAD_CHARS)
            # A bare date counts only at the very start: elsewhere it is most likely part of a sentence.
            if found and (found.groupdict().get("hour") or found.start() < 2):
                stamped[stamp].append(words_in(line[: found.start()]))
                break
    return stamped


def _has_two_lines(plain: LogFormat, lines: Sequence[str]) -> bool:
    entries = [(fields, following) for line, following in pairwise(lines) if (fields := plain.parse(line))]
    fitting = sum(
        bool(_ORIGIN_ONLY.fullmatch(fields["message"]) and SECOND_LINE.match(following))
        for fields, following in entries
    )
    return fitting > 0.5 * len(entries)


def _style(plain: LogFormat, lines: Sequence[str]) -> str:
    entries = sum(plain.parse(line) is not None for line in lines)

    def share(style: str, key: str) -> float:
        parsed = filter(None, map(plain._replace(style=style).parse, lines))
        return sum(bool(fields.get(key)) for fields in parsed) / max(entries, 1)

    if share("syslog", "host") > 0.7 and share("plain", "level") < 0.7:
        return "syslog"
    gains = (share("named", key) - share("plain", key) for key in ("component", "thread"))
    return "named" if max(gains) > 0.8 else "plain"
