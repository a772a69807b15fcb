"""Log lines as fields, by rules that most formats share: a stamp, a level, a component, then a message."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rlm_tools.dates import FORMS
from rlm_tools.deferred import deferred_pattern
from rlm_tools.words import STOP_WORDS

# Other names that structured logs give to the three fields which every log table has.
ALIASES = {
    "time": ("timestamp", "@timestamp", "ts", "datetime", "asctime", "date", "t", "@t"),
    "level": ("severity", "lvl", "levelname", "loglevel", "log_level", "@l"),
    "message": ("msg", "event", "@m", "log"),
}
SAME_LEVEL = {"warn": "warning", "wrn": "warning", "err": "error", "crit": "critical", "inf": "info"}
SAME_LEVEL |= {"information": "info", "dbg": "debug", "ftl": "fatal"}

_HEAD_CHARS = 120
_UNSEEN = deferred_pattern(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]")
_LEVELS = (
    "TRACE|DEBUG|DBG|VERBOSE|FINE[RS]?T?|INFO|INFORMATION|INF|NOTICE|LOG|WARN|WARNING|WRN|ERROR|ERR|SEVERE|CRIT|CRITICAL"
    "|ALERT|FATAL|FTL|EMERG|PANIC|SUCCESS|FAILURE"
)
_LETTERS = {"V": "VERBOSE", "D": "DEBUG", "I": "INFO", "W": "WARNING", "E": "ERROR", "F": "FATAL"}
_LEVEL = deferred_pattern(
    rf"(?<![\w=/-])(?P<capitals>{_LEVELS})(?![\w=/.-])"
    rf"|[\[<(|](?:\w+:)? ?(?P<fenced>(?i:{_LEVELS})) *[\]>)|]"
    rf"|^\W*(?P<first>(?i:{_LEVELS}))(?:[:|\t]|  | - )"
    r"|^ (?P<bare>debug|info|warn|warning|error|fatal) "
    r"|^(?: +\d+ +\d+)? (?P<letter>[VDIWEF])[ /](?=\S+ *:)"
)
_LEVEL_FIRST = deferred_pattern(rf" +({_LEVELS}) ")  # a short cut for the commonest case
# What may stand between the stamp and the level: a few ids and names, but no sentence.
_HEADER = deferred_pattern(r"[\s\],|:-]*+(?:(?:\[[^\]]*\]|[^\s\[]++)[\s|:-]*+){0,5}")
_STAMPS = (
    *FORMS[:-1],
    deferred_pattern(r"\d{4}-\d\d-\d\d-(?P<hour>\d\d)\.\d\d\.\d\d(?:\.\d+)?"),
    deferred_pattern(r"(?:^|(?<=^\[))\d\d:\d\d:\d\d(?:[.,]\d+)?"),
    deferred_pattern(r"(?<=^[IWEF])\d{4} \d\d:\d\d:\d\d\.\d+"),
    deferred_pattern(r"(?<![^\[=(])1\d{9}(?:\d{3}|\.\d+)?\b"),
)
# Spares prose the real tests.
_SIGN_OF_LOG = deferred_pattern(rf"\d\d[:.]\d\d|\d{{6}}|=|^\W? *\d|^\W*(?i:{_LEVELS})")
_ACCESS = deferred_pattern(
    r'(?:\S+ )??(?P<ip>\S+) \S+ (?P<user>\S+) \[(?P<time>[^\]]+)\] (?P<message>"(?:(?P<method>[A-Z]+) '
    r'(?P<path>\S+)(?: (?P<protocol>[^"\s]+))?|(?:[^"\\]|\\.)*)" (?P<status>\d{3}) (?P<bytes>\d+|-))'
    r'(?: "(?P<referrer>(?:[^"\\]|\\.)*)" "(?P<agent>(?:[^"\\]|\\.)*)")?(?: (?P<extra>.+))?'
)
# Formats whose fields have fixed places: web servers, the Squid proxy, cluster events, the kernel.
_LAYOUTS = (
    _ACCESS,
    deferred_pattern(
        r"(?P<time>1\d{9}\.\d+) +(?P<elapsed>\d+) (?P<ip>\S+) "
        r"(?P<message>(?P<result>\w+)/(?P<status>\d{3}) (?P<bytes>\d+) (?P<method>[A-Z]+) (?P<url>\S+).*)"
    ),
    deferred_pattern(
        r"\d+ (?P<host>\S+) (?P<component>\S+) (?P<state>\S+) (?P<time>1\d{9}) -?\d (?P<message>.*)"
    ),
    deferred_pattern(r"\[ *(?P<uptime>\d{1,8}\.\d{6})\] (?P<message>.*)"),
)
_SYSLOG = deferred_pattern(
    r" (?P<host>[\w./@-]+) +(?:-- )?(?P<component>[^\s:\[]+(?:(?: [^\s:\[]+){1,3}(?=\[\d)| \d+\.[\d.]+)?)"
    r"(?:\[(?P<pid>\d+)\])?(?: \([^()]*\))?:(?: +|$)"
)
_COMPONENT = deferred_pattern(
    r"(?:(?:\d+ +(?:--- )?)?\[ *(?P<thread>(?:[^\[\]]|\[[^\]]*\])*+)\][\s-]+)?"
    r"(?:(?P<component>[A-Za-z][^\s:=|.]*+(\.[^\s:=|]*+)?(?: \*\d+)?)"
    r"(?: *[:|] +| +- |:(?=[A-Za-z])|\|(?:(?P<pid>\d+)\|)?| {3,}|(?(3) (?=\[)|(?!))))?"
)
_PAIR = deferred_pattern(
    r"(?<![^\s,;(\[{|])([A-Za-z_@][\w.-]*+)="
    r"""("(?:[^"\\]|\\.)*+"|'[^']*'|(?:[^\s,;)\]}|]++|,(?=\d))*)"""
)
_VARIABLE = deferred_pattern(
    r"""(?<==)(?:"[^"]*"|[^\s,;]+) | (?<![\w/])(?:\w+:/)?/[\w.~%-][^\s,;"')\]]*
    | (?<![\w.@-])(?:[\w.+-]{1,64}@[\w.-]+
        | [-+]?(?=\d|[\w.-]*\d(?:\b|[\w.-]*\d))\w(?:[\w.-]*\w)?(?:[:,]\d[\d.]*\b)*)""",
    re.VERBOSE,
)
_NAMED_STAMP = deferred_pattern(
    r"\b(?:[A-Z][a-z]{2},? )?[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d(?: \d{4})?|\d\d/[A-Z][a-z]{2}/\d\S+"
)


def shape(line: str) -> str:
    """`line` with its variable parts masked, so that lines from one print statement are equal."""
    masked = _VARIABLE.sub("<*>", _NAMED_STAMP.sub("0", line) if ":" in line else line)
    return re.sub(r"<\*>(?:[\s,:]+<\*>)+", "<*>", " ".join(masked.split()))


def tidy(text: str) -> str:
    """Without terminal colours, padding NULs or no-break spaces, which a reader cannot see."""
    return text if text.isprintable() else _UNSEEN.sub("", text).replace("\u00a0", " ")


def pairs(text: str) -> dict[str, str]:
    """The `key=value` fields of a line."""
    if '"' not in text and "'" not in text:
        return dict(_PAIR.findall(text))
    return {
        key: value[1:-1].replace('\\"', '"') if value.startswith(('"', "'")) else value
        for key, value in _PAIR.findall(text)
    }


class LogFormat(NamedTuple):
    """What the lines of one log have in common."""

    stamp: re.Pattern[str] | None
    stamp_within: int = _HEAD_CHARS
    style: str = "plain"  # or logfmt, syslog, or named: a component stands before each message
    layout: re.Pattern[str] | None = None

    def parse(self, line: str) -> dict[str, str | None] | None:
        """The fields of a line that starts an entry. Other lines, such as a stack trace's, give None."""
        if self.layout and (placed := self.layout.match(line)):
            return {"message": line} | placed.groupdict()
        if self.layout and line.startswith("#"):
            return None
        if self.style == "logfmt":
            return _logfmt(line)
        if not self.stamp:
            return self._after_stamp(line) if _LEVEL.match(line) else None
        stamp = self.stamp.search(line, 0, _HEAD_CHARS + 40)
        if not stamp or stamp.start() > self.stamp_within:
            return None
        fields = self._after_stamp(line[stamp.end() :])
        fields["time"] = stamp[0]
        if before := line[: stamp.start()]:
            early = _LEVEL.search(before)
            fields["level"] = early[early.lastindex or 0] if early else _LETTERS.get(before, fields["level"])
        return fields

    def _after_stamp(self, rest: str) -> dict[str, str | None]:
        fields: dict[str, str | None] = {"level": None}
        if self.style == "syslog" and (origin := _SYSLOG.match(rest)):
            fields |= origin.groupdict()
            rest = rest[origin.end() :]
        if self.style != "syslog" and (level := _LEVEL_FIRST.match(rest)):
            fields["level"], rest = level[1], rest[level.end() :]
        elif (level := _LEVEL.search(rest, 0, _HEAD_CHARS)) and _is_header(header := rest[: level.start()]):
            word = level[level.lastindex or 0]
            fields["level"] = _LETTERS.get(word, word)
            if name := re.search(r"(?<!\S)(\[)?([A-Za-z_][\w.$-]*)\]?[\s|:-]*$", header):
                fields.setdefault("thread" if name[1] else "component", name[2])
            if self.style != "syslog":
                rest = rest[level.end() :]
        rest = rest.lstrip(" \t]|:,").removeprefix("- ")
        if self.style == "named" and (named := _COMPONENT.match(rest)):
            fields |= {key: value for key, value in named.groupdict().items() if value}
            rest = rest[named.end() :]
        if "thread" in fields and "component" not in fields:  # a name in brackets, and no other
            fields["component"] = fields.pop("thread")
        fields["message"] = rest.strip()
        return fields


def _is_header(text: str) -> bool:
    return bool(_HEADER.fullmatch(text)) and STOP_WORDS.isdisjoint(text.split())


def _logfmt(line: str) -> dict[str, str | None] | None:
    fields: dict[str, str | None] = {**pairs(line)}
    if not fields:
        return None
    for name, others in ALIASES.items():
        fields[name] = next((fields[key] for key in (name, *others) if key in fields), None)
    fields["message"] = fields["message"] or line
    return fields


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
    """The format of the log that `lines` are a sample of, or None if they are no log."""
    # Indented lines continue an entry, and may well outnumber the entries.
    heads = [tidy(line[:1000]) for line in lines if line[:1].strip()]

    def most(count: int, share: float = 0.5) -> bool:
        return count > share * len(heads)

    if not most(sum(bool(_SIGN_OF_LOG.search(line, 0, _HEAD_CHARS)) for line in heads), 0.3):
        return None
    for layout in _LAYOUTS:
        if most(sum(bool(layout.match(line)) for line in heads)):
            return LogFormat(FORMS[3] if layout is _ACCESS else None, layout=layout)
    if most(sum(bool(_PAIR.match(line)) and len(pairs(line)) > 1 for line in heads)):
        return LogFormat(None, style="logfmt")
    starts: dict[re.Pattern[str], list[int]] = {stamp: [] for stamp in _STAMPS}
    for line in heads:
        for stamp in _STAMPS:
            found = stamp.search(line, 0, _HEAD_CHARS)
            # A bare date counts only at the very start: elsewhere it is most likely part of a sentence.
            if found and (found.groupdict().get("hour") or found.start() < 2):
                starts[stamp].append(found.start())
                break
    stamp = max(starts, key=lambda each: len(starts[each]))
    if most(len(starts[stamp]), 0.3):
        usual, count = Counter(starts[stamp]).most_common(1)[0]
        plain = LogFormat(stamp, usual + 12 if count > 0.9 * len(starts[stamp]) else _HEAD_CHARS)
    elif most(sum(bool(_LEVEL.match(line)) for line in heads)):
        plain = LogFormat(None)
    else:
        return None
    return plain._replace(style=_style(plain, heads))


def _style(plain: LogFormat, lines: Sequence[str]) -> str:
    entries = sum(plain.parse(line) is not None for line in lines)

    def share(style: str, key: str) -> float:
        parsed = filter(None, map(plain._replace(style=style).parse, lines))
        return sum(bool(fields.get(key)) for fields in parsed) / max(entries, 1)

    if share("syslog", "host") > 0.7 and share("plain", "level") < 0.7:
        return "syslog"
    gains = (share("named", key) - share("plain", key) for key in ("component", "thread"))
    return "named" if max(gains) > 0.8 else "plain"
