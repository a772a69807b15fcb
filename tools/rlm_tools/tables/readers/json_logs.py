"""Telling whether JSON records are a log's entries, and which fields are its time, level and message."""

from collections.abc import Collection, Mapping, Sequence

from rlm_tools.logs.entries import ALIASES, level_in
from rlm_tools.logs.levels import PYTHON_LEVELS
from rlm_tools.logs.templates import template
from rlm_tools.tables.readers.parsed import ColumnSpec

_Records = Sequence[Mapping[str, str | None]]

_PINO_KEYS = {"pid", "hostname", "v"}
_PYTHON_KEYS = {"logger", "pathname", "lineno", "funcName", "module", "asctime"}


def log_roles(paths: Mapping[str, str], rows: _Records) -> tuple[dict[str, ColumnSpec], list[str]]:
    """The columns that every log has, or none if this is no log, and a note on any guess."""
    keys = {role: [paths[key] for key in (role, *others) if key in paths] for role, others in ALIASES.items()}
    if not keys["time"] or not keys["message"]:
        return {}, []
    # Take the fullest field: all entries may have a `msg`, and only errors a `message`.
    message = max(keys["message"], key=lambda key: sum(bool(row.get(key)) for row in rows))
    roles = {"time": ColumnSpec(keys["time"][0])}
    notes: list[str] = []
    if keys["level"]:
        roles["level"], notes = _level_field(keys["level"], paths.keys(), rows)
    elif "levelno" in paths:
        roles["level"] = ColumnSpec(paths["levelno"], _python_level)
    elif "stream" not in paths:  # Docker's logs have no level field, but they do have a stream
        return {}, []
    elif any(level_in(row.get(message) or "") for row in rows):
        roles["level"] = ColumnSpec(message, level_in)
    return roles | {"message": ColumnSpec(message), "template": ColumnSpec(message, template)}, notes


def _level_field(keys: Sequence[str], names: Collection[str], rows: _Records) -> tuple[ColumnSpec, list[str]]:
    """A field in words goes before one in numbers, since pino's 40 is a warning and Python's an error."""
    for key in keys:
        if not all((row.get(key) or "0").isdigit() for row in rows):
            return ColumnSpec(key), []
    key = keys[0]
    if _PINO_KEYS.intersection(names) or not any(row.get(key) in PYTHON_LEVELS for row in rows):
        return ColumnSpec(key), []
    guess = "the levels are numbers, on a scale that is a guess: {} was read as ERROR"
    if _PYTHON_KEYS.intersection(names):
        return ColumnSpec(key, _python_level), [guess.format(40)]
    return ColumnSpec(key), [guess.format(50)]


def _python_level(cell: str) -> str:
    return PYTHON_LEVELS.get(cell, cell)
