"""Finding quotes and names in the sources."""

from functools import lru_cache
from itertools import islice

import regex

from rlm.provenance.locate import matching_lines
from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.phrases import quote_pattern

# A quote may stand in many places, of which a citation means one.
_MAX_PLACES = 200
# Marks that a model straightens or curls as it copies.
_ALIKE = ["'’‘", '"“”', "-–—−‑"]
# Between two words: spaces, emphasis, the marks of a link, and what begins a line of a comment or a reply.
_GAP = r"(?:\n[ \t]*+(?:>|#|//)++|\s|\xc2\xa0|\xe2\x80\xaf|[*[]|\]\([^)\s]*+\))+"


def find_quote(corpus: Corpus, quote: str, source: int | None = None, limit: int = 1) -> list[range]:
    """Where whole words stand as quoted. Case, wraps and the shape of marks may differ; "…" skips text."""
    return list(islice(matching_lines(corpus, _pattern(quote), source), limit))


def has_quote(text: str, quote: str) -> bool:
    """Whether `text` holds the quote, by the rules of `find_quote`."""
    return bool(regex.search(_pattern(quote), text.encode(errors="replace"), regex.IGNORECASE))


def locate_quote(corpus: Corpus, name: str, quote: str, near: int = 1) -> range | str:
    """The lines on which a quote stands in the source of this name, or what is wrong with it."""
    if (source := source_named(corpus, name)) is None:
        return f'There is no source named "{name}".'
    if not quote.strip():
        return f'A quote from "{name}" is empty.'
    if not (places := find_quote(corpus, quote, source, _MAX_PLACES)):
        return f'The quote "{quote[:200]}" is not in "{name}".'
    return min(places, key=lambda place: abs(corpus.place(place[0]).line - near))


def source_named(corpus: Corpus, name: str) -> int | None:
    """The index of the source with this name, or of the only one whose path ends in it."""
    names = [source.name for source in corpus.sources]
    if name in names:
        return names.index(name)
    ending = [at for at, known in enumerate(names) if f"/{known}".casefold().endswith(f"/{name}".casefold())]
    return ending[0] if len(ending) == 1 else None


def line_at(corpus: Corpus, place: str) -> int | None:
    """The first corpus line of a place such as "app.py:12" or "app.py:12-20", if the file has all of it."""
    name, _, lines = place.rpartition(":")
    if (source := source_named(corpus, name)) is None:
        return None
    first, _, last = lines.partition("-")
    top, bottom = corpus.span(source)
    if last and int(last) > max(corpus.place(bottom).line, bottom - top + 1) + 1:
        return None
    return corpus.line_at(source, int(first))


def exact_quote(corpus: Corpus, lines: range, quote: str) -> str:
    """The source's own spelling of a quote that stands on these lines."""
    text = "\n".join(corpus.lines(lines[0], lines[-1])).encode()
    found = regex.search(_pattern(quote), text, regex.IGNORECASE)
    return found[0].decode() if found else quote


@lru_cache(maxsize=256)
def _pattern(quote: str) -> bytes:
    """The regex for a quote, less the marks around it. A quote without any word matches nothing."""
    quote = quote.strip().removeprefix("...").removesuffix("...").strip(' \n\t"“”…')
    if not any(map(str.isalnum, quote)):
        return b"(?!)"
    return quote_pattern(quote, _whole_words).encode(errors="replace")


def _whole_words(part: str) -> str:
    pattern = _GAP.join("".join(map(spellings, word)) for word in part.split())
    # "95" does not stand in "950" or in "95.5", nor "11:42" in "09:11:42".
    if regex.match(r"\d\d?:", part):
        pattern = r"(?<!\d:?)" + pattern
    elif regex.match(r"\d{4}-", part):
        pattern = r"(?<!\d)" + pattern
    elif part[0].isdigit():
        pattern = r"(?<!\d[.,]?)" + pattern
    elif part[0].isascii() and part[0].isalpha():
        pattern = r"(?<![a-z])" + pattern
    if part[-1].isdigit():
        pattern += r"(?![.,]?\d)"
    elif part[-1].isascii() and part[-1].isalpha():
        pattern += r"(?![a-z])"
    return pattern


def spellings(char: str) -> str:
    alike = next((group for group in _ALIKE if char in group), {char, char.lower(), char.upper()})
    if char.isascii() and char not in "'\"-":
        return regex.escape(char)
    # A lone surrogate is encoded as "?", which has to be escaped too.
    return f"(?:{'|'.join(regex.escape(one.encode(errors='replace').decode()) for one in sorted(alike))})"
