"""Read the text tools' arguments in the many forms that models write them."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.entries import tidy
from rlm_tools.results.tool_warnings import warn

_PATTERN_FLAGS = {re.VERBOSE: regex.VERBOSE, re.ASCII: regex.ASCII}
_WITHIN_ADVICE = (
    "within takes hits, passages, sections or a file's name. For other text, use re.findall(pattern, text)"
)
_OTHER_NAMES = {
    "limit": ("k", "n", "top_k", "top_n", "max_results"),
    "source": ("file", "filename", "document", "doc", "glob", "path"),
    "within": ("text", "context", "hits", "lines", "section", "flags"),
    "size": ("chunk_size", "max_chars"),
}


def forgiving(tool: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a tool to accept other usual names for its arguments, and to show its signature on a bad call."""
    signature = inspect.signature(tool)
    parameters = signature.parameters
    meant = {o: name for name, others in _OTHER_NAMES.items() if name in parameters for o in others}

    @wraps(tool)
    def call(*args: object, **named: object) -> object:
        named = {key if key in parameters else meant.get(key, key): value for key, value in named.items()}
        try:
            signature.bind(*args, **named)
        except TypeError as error:
            bare = signature.replace(
                parameters=[p.replace(annotation=p.empty) for p in parameters.values()],
                return_annotation=signature.empty,
            )
            raise TypeError(f"{error}. Write {tool.__name__}{bare}") from None
        return tool(*args, **named)

    return call


def text_last(wanted: Any, within: Any) -> tuple[Any, Any]:
    """Undo a call such as grep(context, "word"), which puts the text to be searched first."""
    is_text = hasattr(wanted, "line_nums") or (isinstance(wanted, str) and "\n" in wanted.strip())
    return (within, wanted) if is_text and type(within) is str and "\n" not in within else (wanted, within)


def text_argument(value: object, example: str) -> str:
    """Text from a string, a number or a tool's result."""
    text = getattr(value, "text", value)
    if isinstance(text, bool) or not isinstance(text, str | int | float):
        raise TypeError(f"give text, not a {type(value).__name__}, as in {example}")
    return str(text)


def as_whole(value: object, name: str, least: int | None = None) -> int:
    """A whole number from an int, a whole float or digits."""
    if not re.fullmatch(r"-?\d+(\.0)?", str(value)):
        raise TypeError(f"{name} must be a whole number, not {value!r:.60}")
    number = int(str(value).removesuffix(".0"))
    if least is not None and number < least:
        raise ValueError(f"{name} must be at least {least}")
    return number


def as_pattern(pattern: object, ignore_case: bool, literal: bool) -> regex.Pattern[str]:
    """From text, a compiled pattern, or a list of them, any of which may match."""
    flags = regex.IGNORECASE if ignore_case else 0
    if isinstance(pattern, re.Pattern):
        flags |= sum(ours for theirs, ours in _PATTERN_FLAGS.items() if pattern.flags & theirs)
        return regex.compile(pattern.pattern, flags)
    if isinstance(pattern, list | tuple | set) and pattern:
        parts = (as_pattern(part, ignore_case, literal).pattern for part in pattern)
        return regex.compile("|".join(parts), flags)
    text = text_argument(pattern, 'grep("word")')
    if not literal:
        try:
            # In a string without the r prefix, the word boundary \b has become a backspace.
            return regex.compile(text.replace("\b", r"\b"), flags)
        except regex.error as error:
            warn(f"{text!r} is not a valid pattern ({error}), so it was looked for as plain text.")
    return regex.compile(regex.escape(text, literal_spaces=True), flags)


def as_lines(corpus: Corpus, within: object) -> range | list[int] | None:
    """The lines that `within` stands for, in order. None is all of them."""
    # Models also pass a regex flag or all of `context` in second place.
    if within is None or isinstance(within, re.RegexFlag) or within in ("i", "g", "gi"):
        return None
    if isinstance(lines := getattr(within, "line_nums", None), range | list):
        return lines
    if isinstance(within, str):
        return _lines_of_text(corpus, within)
    if isinstance(within, Iterable):
        return sorted({n for item in within for n in _lines_of_item(corpus, item)})
    raise TypeError(_WITHIN_ADVICE)


def _lines_of_item(corpus: Corpus, item: object) -> Iterable[int]:
    if isinstance(lines := getattr(item, "line_nums", None), range):
        return lines
    if not isinstance(line_num := getattr(item, "line_num", item), int):
        raise TypeError(_WITHIN_ADVICE)
    # A log's entry takes in its stack trace.
    entry = str(item.get("line")) if isinstance(item, Mapping) and "template" in item else ""
    first, *more = entry.split("\n")
    is_entry = more and first == tidy(corpus.line(line_num))
    return range(line_num, line_num + len(more) + 1) if is_entry else [line_num]


def _lines_of_text(corpus: Corpus, text: str) -> range | None:
    """Text that is a file's name, all of the corpus, or whole lines of one file."""
    if any(source.name == text for source in corpus.sources):
        return corpus.line_nums(text)
    if len(text) == corpus.char_count and text == corpus.text:
        return None
    wanted = text.removesuffix("\n").encode()
    for index, source in enumerate(corpus.sources):
        if wanted and (at := b"".join((b"\n", source.data, b"\n")).find(b"\n" + wanted + b"\n")) >= 0:
            first = corpus.line_of_byte(index, at)
            return range(first, first + wanted.count(b"\n") + 1)
    raise ValueError(_WITHIN_ADVICE)
