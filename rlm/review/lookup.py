"""Finding quotes and words in the sources, and citing lines."""

from collections.abc import Iterator
from itertools import islice

import regex

from rlm.records import Evidence
from rlm_tools.corpus import Corpus
from rlm_tools.phrases import quote_pattern

MAX_QUOTE_CHARS = 300
# Marks that a model straightens or curls as it copies.
_ALIKE = ["'’‘", '"“”', "-–—−‑"]
_GAP = r"(?:\s|\xc2\xa0|\xe2\x80\xaf|\*)+"


def matches(corpus: Corpus, pattern: bytes, source: int | None = None) -> Iterator[range]:
    """The corpus lines of each match, ignoring case, and one match a line."""
    compiled = regex.compile(pattern, regex.IGNORECASE)
    for index in range(len(corpus.sources)) if source is None else [source]:
        data, position = corpus.sources[index].data, 0
        while position < len(data) and (match := compiled.search(data, position)):
            first, last = (corpus.line_of_byte(index, at) for at in (match.start(), match.end() - 1))
            yield range(first, last + 1)
            position = data.find(b"\n", match.end() - 1) + 1 or len(data)


def find_quote(corpus: Corpus, quote: str, source: int | None = None, limit: int = 1) -> list[range]:
    """Where whole words stand as quoted. Case, wraps and the shape of marks may differ; "…" skips text."""
    quote = bare(quote)
    if not any(char.isalnum() for char in quote):
        return []
    return list(islice(matches(corpus, _pattern(quote), source), limit))


def bare(quote: str) -> str:
    """A quote without the marks that a writer puts around one."""
    return quote.strip().removeprefix("...").removesuffix("...").strip(' \n\t"“”…')


def source_named(corpus: Corpus, name: str) -> int | None:
    """The index of the source with this name, or of the only one whose path ends in it."""
    names = [source.name for source in corpus.sources]
    if name in names:
        return names.index(name)
    ending = [at for at, known in enumerate(names) if f"/{known}".casefold().endswith(f"/{name}".casefold())]
    return ending[0] if len(ending) == 1 else None


def cite(corpus: Corpus, line: int, quote: str | None = None, around: str = "") -> Evidence:
    """Evidence for a corpus line. Of a long line it quotes a part, which holds `around` if the line does."""
    if quote is None:
        text = corpus.line(line).strip()
        at = text.casefold().find(around.casefold()) if len(text) > MAX_QUOTE_CHARS else 0
        start = max(0, at - MAX_QUOTE_CHARS // 2)
        quote = text[start : start + MAX_QUOTE_CHARS].strip()
    return Evidence(quote=quote, **corpus.place(line)._asdict())


def exact_quote(corpus: Corpus, lines: range, quote: str) -> str:
    """The source's own spelling of a quote that stands on these lines."""
    text = "\n".join(corpus.lines(lines[0], lines[-1])).encode()
    found = regex.search(_pattern(bare(quote)), text, regex.IGNORECASE)
    return found[0].decode() if found else quote


def _pattern(quote: str) -> bytes:
    return quote_pattern(quote, _whole_words).encode(errors="replace")


def _whole_words(part: str) -> str:
    pattern = _GAP.join("".join(map(_spellings, word)) for word in part.split())
    # "95" does not stand in "950" or in "95.5".
    if part[0].isdigit():
        pattern = r"(?<!\d[.,]?)" + pattern
    elif part[0].isascii() and part[0].isalpha():
        pattern = r"(?<![a-z])" + pattern
    if part[-1].isdigit():
        pattern += r"(?![.,]?\d)"
    elif part[-1].isascii() and part[-1].isalpha():
        pattern += r"(?![a-z])"
    return pattern


def _spellings(char: str) -> str:
    alike = next((group for group in _ALIKE if char in group), {char, char.lower(), char.upper()})
    if char.isascii() and char not in "'\"-":
        return regex.escape(char)
    # Half a character becomes "?", which has to be escaped too.
    return f"(?:{'|'.join(regex.escape(one.encode(errors='replace').decode()) for one in sorted(alike))})"
