"""Log levels, however a program spells or numbers them."""

import re

_SPELLINGS = {
    "trace": "trce trc finest finer verbose vrb",
    "debug": "dbg dbug fine",
    "info": "inf information informational",
    "warning": "warn wrn",
    "error": "err eror fail severe",
    "critical": "crit crt",
    "fatal": "ftl",
    "emergency": "emerg",
}
SAME_LEVEL = {other: level for level, others in _SPELLINGS.items() for other in others.split()}
# PHP's levels. "Fatal error" counts as both fatal and error.
_PHRASES = {"fatal error": "error", "parse error": "error", "recoverable fatal error": "error"}
LEVEL_WORDS = (*_SPELLINGS, *SAME_LEVEL, "notice", "log", "config", "alert", "panic", "success", "failure")

_LETTERS = {"V": "VERBOSE", "D": "DEBUG", "I": "INFO", "W": "WARNING", "E": "ERROR", "F": "FATAL"}
_SYSLOG = ("EMERGENCY", "ALERT", "CRITICAL", "ERROR", "WARNING", "NOTICE", "INFO", "DEBUG")
_PINO = {10: "TRACE", 20: "DEBUG", 30: "INFO", 40: "WARN", 50: "ERROR", 60: "FATAL"}
_MONOLOG = dict(zip((600, 550, 500, 400, 300, 250, 200, 100), _SYSLOG, strict=True))
_NUMBERS = dict(enumerate(_SYSLOG)) | _PINO | _MONOLOG
PYTHON_LEVELS = {"10": "DEBUG", "20": "INFO", "30": "WARNING", "40": "ERROR", "50": "CRITICAL"}


def level_name(cell: str) -> str | None:
    """A level as a word. Words stay as written; "E", 50 and syslog's <11> are all ERROR."""
    if priority := re.fullmatch(r"<([0-9]{1,3})>", cell):
        return _SYSLOG[int(priority[1]) % 8]
    if re.fullmatch(r"[0-9]{1,3}", cell):
        return _NUMBERS.get(int(cell), cell)
    return _LETTERS.get(cell, cell) or None


def level_keys(word: str) -> set[str]:
    """The names by which a filter finds this lower-case level: "warn" is found as "warn" and "warning"."""
    if word in _PHRASES:
        return {word, _PHRASES[word], *(["fatal"] if "fatal" in word else [])}
    return {word, SAME_LEVEL.get(word, word)}
