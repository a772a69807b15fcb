"""Count a literal phrase, whatever its case and however its lines were wrapped."""

from collections.abc import Callable, Iterable, Iterator

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import MAX_RECORDED_LINES

# Straight and curly quotes match each other.
_QUOTES = {quote: f"[{forms}]" for forms in ("'‘’", '"“”') for quote in forms}
_SPELLINGS = _QUOTES | {"-": r"[-‐‑](?:(?<=\w-)\n[ \t]*)?"}  # Lines also wrap after a hyphen.
_WRAP = r"\s+"
_ELLIPSIS = r"\[(?:…|\.{3})\]|…|\.{3,4}|(?:\. ){2}\."
MAX_ELIDED = 500
_SHORT_TITLE = regex.compile(r"Dr|Mrs?|Ms|Prof|St")
# Nothing marks the end of a word in these scripts, and a bracket opens a call.
_NEEDS_NO_GAP = regex.compile(r"[\p{Han}\p{Hira}\p{Kana}\p{Thai}(]")


def phrase_pattern(phrase: str, whole_words: bool = False) -> regex.Pattern[str]:
    if not phrase.strip():
        raise ValueError('give a phrase to count, as in count("two words")')
    *leading, last = phrase.split()
    # Dr is also written with a full stop.
    parts = [
        _spelled(word) + (r"\.?" if whole_words and _SHORT_TITLE.fullmatch(word) else "") for word in leading
    ]
    pattern = _WRAP.join([*parts, _spelled(last)])
    if phrase[0].isspace():
        pattern = rf"(?<!\S){pattern}"
    if phrase[-1].isspace():
        pattern = rf"{pattern}(?!\S)"
    # "size" is no whole word in max_size, but is one in _size_, which marks italics.
    if whole_words and not _NEEDS_NO_GAP.match(phrase.strip()[0]):
        pattern = rf"(?<![^\W_]_*){pattern}"
    if whole_words and not _NEEDS_NO_GAP.match(last[-1]):
        pattern = rf"{pattern}(?!_*[^\W_])"
    return regex.compile(pattern, regex.IGNORECASE)


def _spelled(word: str) -> str:
    return "".join(_SPELLINGS.get(char) or regex.escape(char) for char in word)


def quote_pattern(quote: str, part_pattern: Callable[[str], str]) -> str:
    """A pattern for a quote with "…" in it: its parts in order, at most `MAX_ELIDED` characters apart."""
    parts = [part.strip() for part in regex.split(_ELLIPSIS, quote) if any(map(str.isalnum, part))]
    first, *later = map(part_pattern, parts or [quote])
    # Atomic, or a quote of many short parts would try every placing of each.
    return first + "".join(rf"(?>[\s\S]{{0,{MAX_ELIDED}}}?{part})" for part in later)


def count_phrase(
    corpus: Corpus, phrase: str, spans: Iterable[range], whole_words: bool = False
) -> tuple[int, list[int]]:
    """The number of occurrences within the spans of lines, and the first lines on which one starts."""
    total = 0
    lines: dict[int, None] = {}
    for n in phrase_starts(corpus, phrase, spans, whole_words):
        total += 1
        if len(lines) < MAX_RECORDED_LINES:
            lines[n] = None
    return total, list(lines)


def phrase_starts(corpus: Corpus, phrase: str, spans: Iterable[range], whole_words: bool) -> Iterator[int]:
    """The line on which each occurrence starts."""
    pattern = phrase_pattern(phrase, whole_words)
    for span in spans:
        carried = ""
        for first, batch in corpus.batches(span.start, span.stop - 1):
            text = carried + "\n".join(batch) + "\n"
            n, counted_to, end = first - carried.count("\n"), 0, 0
            for found in pattern.finditer(text):
                start, end = found.span()
                n += text.count("\n", counted_to, start)
                counted_to = start
                yield n
            carried = _last_words(text[end:], len(phrase.split()) - 1 + phrase.count("-"))


def count_wrapped(corpus: Corpus, phrase: str, spans: Iterable[range]) -> int:
    """The number of occurrences that run over a line end."""
    pattern = phrase_pattern(phrase)
    texts = ("\n".join(corpus.lines(span.start, span.stop - 1)) for span in spans)
    return sum("\n" in found for text in texts for found in pattern.findall(text))


def _last_words(text: str, count: int) -> str:
    """The last `count` words of a text: a phrase may begin there and end in the next block."""
    if not count:
        return ""
    parts = text.rsplit(maxsplit=count)
    return text[len(parts[0]) :] if len(parts) > count else text
