"""Splitting a log line into the fields that most formats share: timestamp, level, component, message."""

import re
from typing import NamedTuple

from rlm_tools.logs.levels import LEVEL_WORDS
from rlm_tools.logs.pairs import PAIR, pairs
from rlm_tools.values.date_forms import FORMS
from rlm_tools.values.deferred import deferred_pattern

# Where each field of a line starts and ends. Unlike texts, offsets can be reused for lines of the same shape.
Spans = dict[str, tuple[int, int]]

# Other names that structured logs give to the three fields which every log table has.
_OTHER_NAMES = {
    "time": "timestamp @timestamp ts datetime asctime date t @t Timestamp __REALTIME_TIMESTAMP",
    "level": "severity lvl levelname level_name loglevel log_level @l Level LogLevel PRIORITY",
    "message": "msg event @m log short_message @mt Message MESSAGE",
}
ALIASES = {field: names.split() for field, names in _OTHER_NAMES.items()}
HEAD_CHARS = 120
OBJECT_START = '{"'
STRAY_ENTRIES = "lines name a level but start no entry, and count as part of the one above them"

UNSEEN = "\x1b\\[[0-9;]*m|[\0\u200b\ufeff]"
_UNSEEN = deferred_pattern(UNSEEN)
LEVELS = "|".join(sorted(LEVEL_WORDS, key=len, reverse=True)).upper()
# A bare FAIL or CONFIG, with no brackets or colon, is more often part of a message.
_CAPITALS = LEVELS.replace("|FAIL|", "|").replace("|CONFIG|", "|")
LEVEL = deferred_pattern(
    rf"(?<![\w=/-])(?P<capitals>{_CAPITALS})(?![\w=/.-])"
    rf"|[\[<(|](?:\w+:|[\w #-]{{1,40}}/(?=[A-Z]{{4}}))? ?(?P<fenced>(?i:{LEVELS})) *[\]>)|]"
    rf"|^: (?P<before_process>{_CAPITALS})/[\w-]+\]"
    rf"|(?:^\W*|(?<=\] ))(?P<first>(?i:{LEVELS}))(?:[:|\t]|  | - )"
    r"|^ (?P<bare>debug|info|warn|warning|error|fatal) "
    r"|^(?: +\d+ +\d+)? (?P<letter>[VDIWEF])[ /](?=\S+(?: +\d+\))? *:)"
    r"|\bPHP (?P<php>[A-Z][a-z]+(?: [a-zA-Z]+){0,2}):  "
)
_LEVEL_FIRST = deferred_pattern(rf" +({_CAPITALS}) ")  # a short cut for the commonest case
_LEVEL_BEFORE_STAMP = deferred_pattern(r"([VDIWEF]|<\d{1,3}>)")
# In figures, it is a level only as pino writes it.
_LEVEL_FIELD = deferred_pattern(
    rf'\b(?:level|lvl|severity)(?:(?:="?|": ?")|":(?=\d\d,"time"))((?i:{LEVELS})|(?<=:)\d\d)\b'
)
# What may stand between the stamp and the level: a few ids and names, but no sentence.
_HEADER = deferred_pattern(r"[\s\],|:-]*+(?:(?:\[[^\]]*\]|[^\s\[]++)[\s|:-]*+){0,5}")
_SENTENCE = deferred_pattern(r"(?<!\S)[A-Za-z]+ [a-z]+ [a-z]+(?!\S)")
# What Docker Compose puts before a line, and PostgreSQL before its level.
_CONTAINER = deferred_pattern(r"([a-z][\w.-]*) +\| ")
_LOGIN = deferred_pattern(r"(?<!\S)(?P<user>\w+)@(?P<database>\w+) $")
_SENTENCE_START = deferred_pattern(r"[A-Z][a-z]+ .* [a-z]+ $")
STAMPS = (
    *FORMS[:-1],
    deferred_pattern(r"\d{4}-\d\d-\d\d-(?P<hour>\d\d)\.\d\d\.\d\d(?:\.\d+)?"),
    deferred_pattern(r"(?:^|(?<=^\[))\d\d:\d\d:\d\d(?:[.,]\d+)?"),
    deferred_pattern(r"(?<=^[IWEF])(?P<hour>\d{4} \d\d):\d\d:\d\d\.\d+"),
    deferred_pattern(r"(?<![^\[=(])1\d{9}(?:\d{3}|\.\d+)?\b"),
)
# A web server's request. Behind proxies, the client comes first in a list of addresses.
ACCESS = deferred_pattern(
    r"(?:(?P<container>[\w.-]+) +\| )?(?:(?:\S*[^\s,] )??(?P<ip>[^\s,]+)(?:, ?[^\s,]+)* \S+ (?P<user>\S+) )?"
    r'\[(?P<time>[^\]]+)\] (?P<message>"(?:(?P<method>[A-Z]+) '
    r'(?P<path>\S+)(?: (?P<protocol>[^"\s]+))?|(?:[^"\\]|\\.)*)" (?P<status>\d{3}) (?P<bytes>\d+|-))'
    r'(?: "(?P<referrer>(?:[^"\\]|\\.)*)" "(?P<agent>(?:[^"\\]|\\.)*)")?(?: (?P<extra>.+))?'
)
# How a line in another format begins: with its stamp, or as JSON.
_OTHER_START = deferred_pattern(r"(?:<\d{1,3}>(?:1 )?|\[|[IWEF](?=\d{4} ))?(?=[A-Z\d].{0,24}\d:\d\d:\d\d)")
_JSON_FIELDS = {
    role: deferred_pattern(rf'"(?:{"|".join((role, *others))})": ?(?:"((?:[^"\\]|\\.)*)"|([\d.]+))')
    for role, others in ALIASES.items()
}
_SYSLOG = deferred_pattern(
    r" (?P<host>[\w./@-]+) +(?:-- )?(?P<component>[^\s:\[]+(?:(?: [^\s:\[]+){1,3}(?=\[\d)| \d+\.[\d.]+)?)"
    r"(?:\[(?P<pid>\d+)\])?(?: \([^()]*\))?:(?: +|$)"
)
_COMPONENT = deferred_pattern(
    r"(?:(?:\d+ +(?:--- (?:\[[^\]]*\] (?=\[))?)?)?\[ *(?P<thread>(?:[^\[\]]|\[[^\]]*\])*+)\][\s-]+)?"
    r"(?:(?P<component>[A-Za-z][^\s:=|.]*+(\.[^\s:=|]*+)?(?: \*\d+)?)"
    r"(?: *[:|] +| +- |:(?=[A-Za-z])|\|(?:(?P<pid>\d+)\|)?| {3,}|(?(3) (?=\[)|(?!))))?"
)


def tidy(text: str) -> str:
    """Without terminal colours, padding NULs or no-break spaces, which a reader cannot see."""
    return text if text.isprintable() else _UNSEEN.sub("", text).replace("\u00a0", " ")


def is_stray_entry(line: str) -> bool:
    """Whether a line that starts no entry names a level, and so may be an entry in an unknown format."""
    found = line[:1].strip() and LEVEL.search(line, 0, HEAD_CHARS)
    return bool(found and (found["capitals"] or found["fenced"]))


def words_in(text: str) -> int:
    return len(re.findall(r"\S*\w\S*", text))


class LogFormat(NamedTuple):
    """What the lines of one log have in common. At most `words_before` stand before an entry's stamp.

    `style` is plain, logfmt, syslog, or named: a component stands before each message. With `two_lines`, the
    first line of an entry only says where it comes from, and the message follows on the next.
    """

    stamp: re.Pattern[str] | None
    words_before: int = HEAD_CHARS
    style: str = "plain"
    layout: re.Pattern[str] | None = None
    two_lines: bool = False
    has_wordy_header: bool = False  # as in "prod web db ERROR", which in another log would be a sentence

    def parse(self, line: str) -> dict[str, str] | None:
        """The fields of a line that starts an entry. Other lines, such as a stack trace's, give None."""
        if self.style == "logfmt" and PAIR.search(line) and not line[0].isspace():
            return _logfmt(line)
        spans = self.locate(line)
        return {name: line[start:end] for name, (start, end) in spans.items()} if spans else None

    def locate(self, line: str) -> Spans | None:
        if self.layout and (placed := self.layout.match(line)):
            return {"message": (0, len(line))} | _groups(placed, 0)
        if not line[:1].strip() or (self.layout and line.startswith("#")):
            return None
        if stamp := self._opening_stamp(line):
            if OBJECT_START in line[: stamp.start()]:
                return {"time": stamp.span()} | self._fields_with_json(line)
            return self._fields_around(line, stamp)
        if not self.stamp and self.style != "logfmt" and LEVEL.match(line):
            return self._after_stamp(line, 0)
        return _in_another_format(line)

    def _opening_stamp(self, line: str) -> re.Match[str] | None:
        """The entry's own stamp, and not a time that a continuing line mentions."""
        stamp = self.stamp and self.stamp.search(line, 0, HEAD_CHARS + 40)
        if not stamp or stamp.start() > HEAD_CHARS:
            return None
        before = line[: stamp.start()]
        if len(before) <= 1 or words_in(before) <= self.words_before or LEVEL.match(before):
            return stamp
        if before.endswith("\t") and self.words_before:  # A column of its own, after a step's name.
            return stamp
        return stamp if stamp.groupdict().get("hour") and _LEVEL_FIRST.match(line, stamp.end()) else None

    def _fields_around(self, line: str, stamp: re.Match[str]) -> Spans:
        spans = {"time": stamp.span()} | self._after_stamp(line, stamp.end())
        before = line[: stamp.start()].removesuffix("1 ") if line[0] == "<" else line[: stamp.start()]
        if before and (early := LEVEL.search(before) or _LEVEL_BEFORE_STAMP.fullmatch(before)):
            spans["level"] = early.span(early.lastindex or 0)
        if container := _CONTAINER.match(before):
            spans["container"] = container.span(1)
        elif _SENTENCE_START.match(before):  # as in: Started GET "/" at 2024-03-12 08:01:00
            spans["message"] = 0, len(line)
        return spans

    def _fields_with_json(self, line: str) -> Spans:
        """For a line whose stamp is within JSON. That is the whole entry, unless a level stands before it."""
        spans: Spans = {}
        at = 0
        if container := _CONTAINER.match(line):
            spans["container"], at = container.span(1), container.end()
        entry = None if LEVEL.match(line[at:]) else _json_spans(line)
        return spans | (entry or self._after_stamp(line, at))

    def _after_stamp(self, line: str, at: int) -> Spans:
        spans: Spans = {}
        if self.style == "syslog" and (origin := _SYSLOG.match(line, at)):
            spans |= _groups(origin, 0)
            at = origin.end()
        if self.style != "syslog" and (level := _LEVEL_FIRST.match(line, at)):
            spans["level"], at = level.span(1), level.end()
        elif level := self._level_after_header(line[at:]):
            _add_level_and_header(spans, level, at)
            if self.style != "syslog":
                at += level.end()
        elif level := _LEVEL_FIELD.search(line, at):
            spans["level"] = level.span(1)
        at = len(line) - len(line[at:].lstrip(" \t]|:,").removeprefix("- "))
        if self.style == "named" and (named := _COMPONENT.match(line[at:])):
            spans |= _groups(named, at)
            at += named.end()
        if "thread" in spans and "component" not in spans:  # a name in brackets, and no other
            spans["component"] = spans.pop("thread")
        return spans | {"message": (at, len(line))}

    def _level_after_header(self, text: str) -> re.Match[str] | None:
        """A level that follows only ids and names. After a sentence it is part of the message."""
        level = LEVEL.search(text, 0, HEAD_CHARS)
        if not level or not _HEADER.fullmatch(header := text[: level.start()]):
            return None
        is_sentence = not self.has_wordy_header and _SENTENCE.search(re.sub(r"\[[^\]]*\]", "", header))
        return None if is_sentence else level


def _add_level_and_header(spans: Spans, level: re.Match[str], at: int) -> None:
    """Add the level and the names before it. `level` was matched in the line from offset `at` on."""
    start, end = level.span(level.lastindex or 0)
    spans["level"] = at + start, at + end
    header = level.string[: level.start()]
    if name := re.search(r"(?<!\S)(\[)?([A-Za-z_][\w.$-]*)\]?[\s|:-]*$", header):
        spans.setdefault("thread" if name[1] else "component", (at + name.start(2), at + name.end(2)))
    if login := _LOGIN.search(header):
        spans.update(_groups(login, at))


def _groups(match: re.Match[str], shift: int) -> Spans:
    named = (name for name, text in match.groupdict().items() if text)
    return {name: (match.start(name) + shift, match.end(name) + shift) for name in named}


def _in_another_format(line: str) -> Spans | None:
    """The fields of an entry that is not in the log's usual format, as when programs share a log."""
    if line.startswith(OBJECT_START):
        return _json_spans(line)
    if request := '] "' in line and ACCESS.match(line):
        return _groups(request, 0)
    if (container := _CONTAINER.match(line)) and not _CONTAINER.match(line, container.end()):
        at = container.end()
        spans = {name: (a + at, b + at) for name, (a, b) in (_in_another_format(line[at:]) or {}).items()}
        return spans | {"container": container.span(1)} if spans else None
    if start := _OTHER_START.match(line):
        for pattern in STAMPS:
            if (stamp := pattern.match(line, start.end())) and stamp.groupdict().get("hour"):
                is_syslog = not _LEVEL_FIRST.match(line, stamp.end()) and _SYSLOG.match(line, stamp.end())
                return LogFormat(pattern, style="syslog" if is_syslog else "plain")._fields_around(
                    line, stamp
                )
    return None


def _json_spans(line: str) -> Spans | None:
    found = {role: match for role, pattern in _JSON_FIELDS.items() if (match := pattern.search(line))}
    spans = {role: match.span(match.lastindex or 0) for role, match in found.items()}
    return {"message": (0, len(line))} | spans if "level" in spans and len(spans) > 1 else None


def _logfmt(line: str) -> dict[str, str]:
    fields = pairs(line)
    for role, others in ALIASES.items():
        if key := next((key for key in (role, *others) if key in fields), None):
            fields[role] = fields[key]
    return fields | {"message": fields.get("message") or line}


def level_in(message: str) -> str:
    """The level of a line that another program wrapped, as Docker does."""
    line = tidy(message).strip()
    spans = _in_another_format(line) or LogFormat(None)._after_stamp(line, 0)
    start, end = spans.get("level", (0, 0))
    return line[start:end]
