"""Finding quotes and words in the sources, and citing lines."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice

import regex

from rlm.provenance.locate import matches
from rlm.records import Evidence
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.touch import record_nothing
from rlm_tools.text.outline import Outline
from rlm_tools.text.phrases import quote_pattern

MAX_QUOTE_CHARS = 300
# A quote may stand in many places, of which a citation means one.
_MAX_PLACES = 200
# Marks that a model straightens or curls as it copies.
_ALIKE = ["'’‘", '"“”', "-–—−‑"]
_GAP = r"(?:\s|\xc2\xa0|\xe2\x80\xaf|\*)+"


def find_quote(corpus: Corpus, quote: str, source: int | None = None, limit: int = 1) -> list[range]:
    """Where whole words stand as quoted. Case, wraps and the shape of marks may differ; "…" skips text."""
    quote = bare(quote)
    if not any(char.isalnum() for char in quote):
        return []
    return list(islice(matches(corpus, _pattern(quote), source), limit))


@lru_cache(maxsize=256)
def holder(quote: str) -> Callable[[str], bool]:
    """The same test, of any text."""
    if not any(map(str.isalnum, quote)):
        return lambda text: False
    pattern = regex.compile(_pattern(bare(quote)), regex.IGNORECASE)
    return lambda text: bool(pattern.search(text.encode(errors="replace")))


def locate_quote(corpus: Corpus, name: str, quote: str, near: int = 1) -> range | str:
    """The lines on which a quote stands in the source of this name, or what is wrong with it."""
    shown, quote = json.dumps(name, ensure_ascii=False), bare(quote)
    if (source := source_named(corpus, name)) is None:
        return f"There is no source named {shown}."
    if not quote:
        return f"A quote from {shown} is empty."
    if not (places := find_quote(corpus, quote, source, _MAX_PLACES)):
        return f'The quote "{quote[:200]}" is not in {shown}.'
    return min(places, key=lambda place: abs(corpus.place(place[0]).line - near))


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


def with_sections(corpus: Corpus, lines: Sequence[int], evidence: Sequence[Evidence]) -> list[Evidence]:
    """Where one line of a file became many lines of text, add the heading and the table."""
    outline, placed = Outline(corpus, record_nothing), []
    for n, one in zip(lines, evidence, strict=True):
        first, last = corpus.span(corpus.source_index(n))
        others = [corpus.place(m).line for m in (n - 2, n - 1, n + 1, n + 2) if first <= m <= last]
        if others.count(one.line) > 1 and corpus.source_at(n).kind == "markdown" and one.page is None:
            parts = [outline.title_at(n)]
            if corpus.line(n).startswith("|"):
                above = "\n".join(corpus.lines(first, n))
                tables = regex.findall(r"(?m)(?<!^\|.*\n)^\|", above)
                parts.append(f"table {len(tables)}")
            one = one.model_copy(update={"section": ", ".join(filter(None, parts)) or None})
        placed.append(one)
    return placed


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
