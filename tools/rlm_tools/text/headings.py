"""Recognise headings: Markdown's, and those that people write in plain text."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from os.path import splitext
from typing import NamedTuple

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.scan import matching_lines
from rlm_tools.text.words import NUMBER_WORDS, STOP_WORDS, words
from rlm_tools.values.deferred import deferred_pattern

MAX_TITLE_CHARS = 130
_FRONT_MATTER_LINES = 100
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBER_WORDS = {word: value for word, value in NUMBER_WORDS.items() if value}
_NUMBER_WORDS |= {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_ROMAN = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
# Named divisions, from the largest down.
_RANKS = {"volume": 0, "book": 1, "part": 2, "act": 2, "chapter": 3, "appendix": 3, "annex": 3}
_RANKS |= {"article": 4, "item": 4, "scene": 4, "section": 5, "note": 5, "letter": 3, "stave": 3, "canto": 3}
_RANKS |= dict.fromkeys(
    ("kapitel", "kapittel", "chapitre", "capítulo", "capitolo", "hoofdstuk", "rozdział", "глава"),
    _RANKS["chapter"],
)
_UNNUMBERED = ("preface", "foreword", "prologue", "epilogue", "afterword")
_NUMBERED_RANK = 6
_NAMED = deferred_pattern(
    rf"(?i:(?P<name>{'|'.join(_RANKS)}))\s+(?i:the )?"
    rf"(?P<number>\d+(?:\.\d+)*[A-Z]?|{_ROMAN}|[A-Z]|(?i:(?:[a-z]+ty[- ])?(?:{'|'.join(_NUMBER_WORDS)})))"
    r"(?:\s*[.:—–]+\s*|\s+-+\s+|--|\s+(?![a-zß-öø-ÿа-я])|$)(?P<rest>.*)"
)
_NUMBERED = deferred_pattern(
    rf"(?P<number>\d{{1,3}}(?:\.\d{{1,3}})*|{_ROMAN}(?=\.|$))\.?(?:\s+(?P<rest>.+)|$)"
)
_RELEASE = deferred_pattern(
    r"(?i:version |release |\[?v?)(?P<number>\d{1,4}\.\d+(?:\.\d+)*(?:-?[a-z]+\.?\d*)?)\]?(?:\(\S+\))?"
    r"(?: +(?:[-–—/] |\().*\b(?:19|20)\d\d\b.*)?"
)
# Project Gutenberg's marks round a book. Its licence, which follows, has sections of its own.
_BOOK_MARK = deferred_pattern(r"\*\*\* ?(START|END) OF TH")
_ATX = deferred_pattern(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = deferred_pattern(r" {0,3}(?:={2,}|-{2,}|~{4,})\s*")
_FENCE = deferred_pattern(r"\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~~~(?!~))(.*)")
_CAPITALS = deferred_pattern(r"[A-Z][A-Z&,'’/ -]{2,58}[A-Z]")
# Quick to scan for, so that the rules below never see most lines.
_CUES = (
    r"^[ \t*_]*(?:#|```|~~~|==|--|[0-9][0-9.]*[^a-z0-9:/-]{2}|[IVXLC]+(?:\.|$)|\[?v?[0-9]+\.[0-9]+[.\] ]|"
    + "|".join(
        f"{name}|{name.title()}|{name.upper()}" for name in (*_RANKS, *_UNNUMBERED, "version", "release")
    )
    + ")",
    r"^\*\*\* ?END OF|^[ \t]*(?:[-+]|[0-9]+[.)]) +(?:```|~~~)",
    r"^[^a-z0-9]*[A-Z]{2}[^a-z0-9]*$",
)
_PAGE_NUMBER = deferred_pattern(r"(?:\.\s?\.\s?\.|…|\t|\s\s)\s*\d+$")
_PROSE_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".rst")


class Heading(NamedTuple):
    line_num: int
    level: int
    title: str


def find_headings(corpus: Corpus, source: int) -> list[Heading]:
    """A source's headings in order. Beside several with `#` or an underline, only a filing's are plain."""
    if corpus.sources[source].kind not in ("text", "markdown"):
        return []
    marked, unmarked, ending = _scan(corpus, source)
    if len(marked) > 2:
        return _as_filing(marked, unmarked) or marked + ending
    unmarked = _without_contents(corpus, _without_listed(corpus, unmarked))
    top = max((heading.level for heading in marked), default=0)
    levels = {rank: level for level, rank in enumerate(sorted({h.level for h in unmarked}), top + 1)}
    return sorted(marked + [heading._replace(level=levels[heading.level]) for heading in unmarked]) + ending


def _scan(corpus: Corpus, source: int) -> tuple[list[Heading], list[Heading], list[Heading]]:
    """The marked headings; the unmarked, with their ranks as levels; and the mark that ends a book."""
    kind, name = corpus.sources[source].kind, corpus.sources[source].name
    # In code and settings, `#` starts a comment.
    hashes = kind == "markdown" or splitext(name.lower())[1] in _PROSE_SUFFIXES
    marked: list[Heading] = []
    unmarked: list[Heading] = []
    ending: list[Heading] = []
    for n, before, line, after, beyond in _candidates(corpus, source):
        if mark := _BOOK_MARK.match(line):
            ending = [Heading(n, 1, _bare(line))] if mark[1] == "END" else []
        elif ending:
            continue
        elif hashes and (atx := _ATX.match(line)):
            marked.append(Heading(n, len(atx[1]), _bare(re.sub(r"(?<!\S)#+$", "", atx[2].rstrip()))))
        elif len(line) > 2 * MAX_TITLE_CHARS or not (title := _bare(line)) or title.startswith("|"):
            continue
        elif _is_underlined(before, line, after):
            marked.append(Heading(n, 1 if "=" in after else 2, title))
        elif (rank := _rank(title, before, after)) is not None:
            unmarked.append(Heading(n, rank, _with_subtitle(title, after, beyond)))
    return marked, unmarked, ending


def _is_underlined(before: str, line: str, after: str) -> bool:
    return bool(_UNDERLINE.fullmatch(after)) and not _UNDERLINE.fullmatch(line) and _is_break(before)


def _as_filing(marked: list[Heading], unmarked: list[Heading]) -> list[Heading]:
    """In an SEC filing, Parts, Items and Notes contain the other headings. Gives [] if it is no filing."""

    def division(heading: Heading) -> tuple[int, object] | None:
        level = {"part": 1, "item": 2, "note": 3}.get(division_name(heading.title))
        return (level, heading_number(heading.title)) if level else None

    known = set(filter(None, map(division, marked)))
    if sum(level == 2 for level, _ in known) < 3:
        return []
    missed = {found: h for h in unmarked if (found := division(h)) and found not in known}
    return [
        heading._replace(level=found[0] if (found := division(heading)) else heading.level + 3)
        for heading in sorted([*marked, *missed.values()])
    ]


def ends_book(title: str) -> bool:
    """Whether it is the mark above Project Gutenberg's licence."""
    return title.startswith("END OF TH") and "GUTENBERG" in title.upper()


def is_release(title: str) -> bool:
    """Whether it is a version alone, or with its date. "2.1 Scope" is none."""
    return bool(_RELEASE.fullmatch(title))


def division_name(title: str) -> str:
    """Such as "chapter", or nothing if the heading names no division."""
    named = _NAMED.fullmatch(title)
    return named["name"].lower() if named else ""


def heading_number(title: str) -> int | str | None:
    """A whole number as an int, however it is written, and one such as "2.1" or "1A" as text."""
    found = _NAMED.fullmatch(title) or _NUMBERED.fullmatch(title) or _RELEASE.fullmatch(title)
    if not found:
        return None
    number = found["number"]
    if number.isdecimal():
        return int(number)
    if re.fullmatch(_ROMAN, number) and not title.lower().startswith(("appendix", "annex")):
        digits = [_ROMAN_DIGITS[digit] for digit in number]
        return sum(-digit if digit < following else digit for digit, following in pairwise([*digits, 0]))
    spelled = [_NUMBER_WORDS.get(word, 0) for word in words(number)]
    return sum(spelled) if all(spelled) else number


def _candidates(corpus: Corpus, source: int) -> Iterator[tuple[int, str, str, str, str]]:
    """Each possible heading outside fenced code: its number, the line before, itself, the two after."""
    first, last = corpus.span(source)
    fence = ""
    first += _front_matter_height(corpus.lines(first, min(last, first + _FRONT_MATTER_LINES)))
    for n in _cued_lines(corpus, source, first):
        before, line, after, beyond = (
            corpus.line(m) if first <= m <= last else "" for m in range(n - 1, n + 3)
        )
        mark = _FENCE.match(line)
        if fence:
            if mark and mark[1].startswith(fence) and not mark[2].strip():
                fence = ""
        elif mark and not line.startswith(("    ", "\t")):
            fence = mark[1]
        elif line:
            yield n, before, line, after, beyond


def _cued_lines(corpus: Corpus, source: int, first: int) -> list[int]:
    """The lines from `first` on that match a cue, and the line above each, as the cue may be an underline."""
    cued = {n for cue in _CUES for n in matching_lines(corpus, regex.compile(cue), source)}
    above = {n - 1 for n in cued}
    return sorted(n for n in cued | above if n >= first)


def _front_matter_height(top: list[str]) -> int:
    unbroken = list(takewhile(str.strip, top))
    has_settings = unbroken[:1] == ["---"] and "---" in unbroken[2:] and re.match(r"[\w-]+:", unbroken[1])
    return unbroken.index("---", 2) + 1 if has_settings else 0


def _bare(title: str) -> str:
    return title.strip().strip("*_").strip()


def _is_break(line: str) -> bool:
    return not line.strip() or bool(_UNDERLINE.fullmatch(line))


def _rank(title: str, before: str, after: str) -> int | None:
    """How small a division an unmarked line opens, or None if it is no heading."""
    if len(title) > MAX_TITLE_CHARS or title.endswith((",", ";")):
        return None
    if named := _NAMED.fullmatch(title):
        return _named_rank(named, before)
    if _RELEASE.fullmatch(title) and " " in title and _is_break(before):
        return _NUMBERED_RANK
    if numbered := _NUMBERED.fullmatch(title):
        return _numbered_rank(numbered, before, after)
    if not _is_break(before):
        return None
    if title.lower().rstrip(".") in _UNNUMBERED:
        return _RANKS["chapter"]
    if _CAPITALS.fullmatch(title) and not after.isupper():
        return _NUMBERED_RANK
    return None


def _named_rank(named: re.Match[str], before: str) -> int | None:
    """The rank of a line such as "Chapter 3. The Storm". None for a sentence or an entry in the contents."""
    rest = named["rest"]
    if _PAGE_NUMBER.search(rest):
        return None
    if not _is_title_case(rest):
        is_sentence = rest.endswith(".") and not named["name"].isupper()
        if is_sentence or not _is_break(before):
            return None
    return _RANKS[named["name"].lower()]


def _numbered_rank(numbered: re.Match[str], before: str, after: str) -> int | None:
    """The rank of a line such as "2.1 Scope" or "IV.". None for a list's item or a sentence."""
    number, rest = numbered["number"], numbered["rest"]
    if rest is None:
        stands_alone = _is_break(before) and _is_break(after)
        return _NUMBERED_RANK + 1 if number.isalpha() and stands_alone else None
    item_follows = _NUMBERED.fullmatch(after.strip()) and not after.strip().startswith(f"{number}.1")
    in_list = "." not in number and (not _is_break(before) or item_follows)
    is_sentence = rest.endswith((".", ":")) and not rest.isupper()
    if not rest[0].isupper() or in_list or is_sentence or _PAGE_NUMBER.search(rest):
        return None
    return _NUMBERED_RANK + number.count(".")


def _is_title_case(text: str) -> bool:
    return all(not word[0].islower() or word in STOP_WORDS for word in text.split())


def _with_subtitle(title: str, after: str, beyond: str) -> str:
    """A bare "Chapter 3." takes its name from a lone line below."""
    named, subtitle = _NAMED.fullmatch(title), _bare(after)
    lone = subtitle and len(subtitle) <= MAX_TITLE_CHARS and _is_break(beyond)
    if named and not named["rest"] and lone and _is_title_case(subtitle) and not _NAMED.fullmatch(subtitle):
        return f"{title} {subtitle}"
    return title


def _key(heading: Heading) -> tuple[int, str, int | str]:
    """What a heading shares with its entry in the contents, however each is worded."""
    return heading.level, division_name(heading.title), heading_number(heading.title) or heading.title


def _without_listed(corpus: Corpus, headings: list[Heading]) -> list[Heading]:
    """Drop the entries under the word "Contents", which may have a few lines of summary each."""
    keys = list(map(_key, headings))
    for at, heading in enumerate(headings[:5]):
        above = corpus.lines(max(1, heading.line_num - 4), heading.line_num)[:-1]
        if keys[at] in keys[at + 1 :] and any(re.search(r"(?i)\bcontents\W*$", line) for line in above):
            close = takewhile(lambda pair: pair[1].line_num - pair[0].line_num < 9, pairwise(headings[at:]))
            end = min(at + 1 + len(list(close)), keys.index(keys[at], at + 1))
            if end > at + 1 and set(keys[at:end]) <= set(keys[end:]):
                return headings[:at] + headings[end:]
    return headings


def _without_contents(corpus: Corpus, headings: list[Heading]) -> list[Heading]:
    """Drop a table of contents: a run of headings with no text between them, which come again later."""
    last_at = {_key(heading): at for at, heading in enumerate(headings)}
    final = set(last_at.values())
    kept: list[Heading] = []
    run: list[Heading] = []
    for at, heading in enumerate(headings):
        if at not in final:
            run.append(heading)
        # The true first heading may follow the contents directly: it repeats one of them.
        if at in final or _has_text(corpus, heading, headings[at + 1]):
            if _is_nesting(run):
                kept += run
            run = []
        if at in final:
            kept.append(heading)
    return kept


def _is_nesting(run: list[Heading]) -> bool:
    """Whether each heading is deeper than the one before, as real headings with no text between them are."""
    return all(outer.level < inner.level for outer, inner in pairwise(run))


def _has_text(corpus: Corpus, heading: Heading, following: Heading) -> bool:
    between = range(heading.line_num + 1, following.line_num)
    return any((line := _bare(corpus.line(n))) and line not in heading.title for n in between)
