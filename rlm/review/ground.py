"""What a model may retype: the sources, the question, and output that its code really read."""

import calendar
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from rlm.review.figures import (
    FIGURE,
    Figure,
    asked_values,
    digits_pattern,
    spelled_in,
    values_in,
    worked_out,
    written_in,
)
from rlm.review.lookup import find_quote, matches, source_named
from rlm.review.origin import Origin
from rlm_tools.corpus import Corpus
from rlm_tools.dates import find_dates
from rlm_tools.words import STOP_WORDS, content_stems, stem, words

ABSENT = re.compile(
    r"""\W*(none|null|unknown|n/a
      | (the\ answer\ is\ )?not[\ _](found|stated|given|mentioned|available|specified|provided|in\ the)\b.*
      | [^,;:]{1,200}\ (is|are|was|were)\ not\ (found|stated|given|mentioned|specified|provided)
        \ in\ (the|this|these)\ (\w+\ )?(document|file|text|report|source|context|log)s?
      | ( (the|this|these)\ (\w+\ )?(document|file|text|report|source|context|log)s?\ do(es)?(\ not|n.t)
          \ (mention|state|say|specify|provide|give|name|(contain|include)\ (any\ |the\ )?information)
        | (there\ is\ )?no\ (information|mention|answer)
        | (I\ )?(could\ not|couldn.t|cannot|can.t|(was\ )?unable\ to)\ (find|determine|be\ determined)
        )\b((?!\bbut\b)[^.,;:])*
    )\W*""",
    re.IGNORECASE | re.VERBOSE,
)
FILE_NAME = re.compile(r".+\.(txt|md|csv|tsv|jsonl?|log|pdf|docx|xlsx|html?)", re.IGNORECASE)
_QUOTED = re.compile(r'(?<!\w)["“](\w[^"“”\n]* [^"“”\n]+ [^"“”\n]+)["”]')
# List numbers, citation marks, headings, labels and the minutes after a computed hour say nothing alone.
_LAYOUT = re.compile(
    r"^:59\b|^\s*\d+[.)]\s|\[\d+(?:, ?\d+)*\]|^#+ [^\d\n]*$|(?:^|(?<=[,;.] ))[^\d:\n,;.]{1,30}:\**(?!\S)",
    re.MULTILINE,
)
_TOKEN = re.compile(r"\w+(?:[-.,:/@]\w+)*")
_SUBJECT_END = re.compile(r"\W*$|,| (is|was|has|had|with|and|[A-Z]\w+)\b")
# A word that opens a sentence and ends like this is no name.
_COMMON_WORD = re.compile(
    r"\w+ly|\w{3,}(tion|sion|ment|ness|ency|ities|ility|ivity)s?|\w{5,}(ing|ance|ence)s?"
)
_RATIO = re.compile(r"%|per ?cent|share|ratio\b|rate\b|fraction|proportion|times|growth|\bper\b|\dx\b", re.I)
# Words that frame an answer or compare figures, which no source needs to hold.
_FRAME = frozenset(
    content_stems(
        """yes true false answer result total sum average mean median count number maximum minimum difference
        overall altogether additionally approximately roughly according based however therefore finally first
        second found mention document file source line text appear show say state increase decrease decline
        meanwhile moreover furthermore instead thus hence next later third summary conclusion note otherwise
        rise rose fall fell grew up down high higher low lower medium more less equal same unchanged"""
    )
)
_MONTHS = [name.lower() for name in calendar.month_name]
_MAX_CANDIDATES = 2000
_MAX_WORDS = 30
# A word on more lines than this singles out none of them.
_MAX_TELLING_LINES = 20
_MAX_LINE_CHARS = 4000
# So little text is shown to the model whole, and holds few numbers that a guess could hit.
_SMALL_BYTES = 2000


class Shown(NamedTuple):
    """Text that the model had before it from cell number `cell` on, and the source lines that it holds.

    `origin` and `retyped` are the code and the source lines that the rest of it came from.
    """

    text: str
    lines: Sequence[int]
    cell: int = 0
    origin: Origin = Origin()
    retyped: Sequence[int] = ()


class Ground:
    """Judges typed figures and text. `lines` and `origin` gather what the accepted ones rest on."""

    def __init__(self, corpus: Corpus, question: str, shown: Sequence[Shown] = ()) -> None:
        self.shown = shown
        self.lines: list[int] = []
        self.origin = Origin()
        self._outputs_used = 0
        self._corpus, self._question = corpus, question
        self._asked = set(content_stems(question))

    @property
    def anchors(self) -> int:
        """How many things have been found to rest on so far."""
        return len(self.lines) + self._outputs_used

    def rest_on(self, shown: Shown) -> None:
        self.origin |= shown.origin
        self.lines += shown.retyped
        self._outputs_used += 1

    def has_figure(self, figure: Figure, cell: int = 0, text: str = "") -> bool:
        """Whether a figure typed in this cell, in `text`, is in the source, earlier output or question."""
        for shown in self._before(cell):
            if holding := [n for n in shown.lines if self._holds(n, figure)]:
                self.lines += self._nearest(holding)
                return True
            if any(map(figure.restates, values_in(shown.text))):
                self.rest_on(shown)
                return True
        if figure.value in asked_values(self._question):
            return True
        # In a long file a guess stands somewhere, so the shorter a figure, the more its line must bear on the
        # question.
        needed = 2 if figure.value < 1000 and len(figure.digits) < 4 else int(len(figure.digits) < 6)
        needed = min(needed, len(self._asked)) if self._corpus.size > _SMALL_BYTES else 0
        candidates = (
            found[0] for found in islice(matches(self._corpus, digits_pattern(figure)), _MAX_CANDIDATES)
        )
        holding = list(
            islice((n for n in candidates if self._closeness(n) >= needed and self._holds(n, figure)), 20)
        )
        if needed and len(figure.digits) < 4:
            holding = [n for n in self._nearest(holding) if self._stands_out(n)]
        self.lines += self._nearest(holding)
        # Among all the ratios of a few numbers is nearly every short figure.
        ratios = len(figure.digits) > 2 or bool(_RATIO.search(f"{self._question} {text}"))
        return bool(holding) or self._follows(figure, cell, ratios)

    def has_words(self, text: str, cell: int = 0) -> bool:
        """Whether these very words stand in the source or in earlier output."""
        shown = self._before(cell)
        if found := [span[0] for span in find_quote(self._corpus, text, limit=200)]:
            seen = {n for one in shown for n in one.lines}
            self.lines += self._nearest([n for n in found if n in seen] or found)
            return True
        for one in shown:
            if re.search(rf"(?<!\w){re.escape(text.strip())}(?!\w)", one.text, re.IGNORECASE):
                self.rest_on(one)
                return True
        return source_named(self._corpus, text) is not None

    def unfounded(self, text: str, cell: int = 0, names: bool = True) -> list[str]:
        """The quotes, dates, figures and names in `text` that stand nowhere, each as a phrase."""
        quotes = [quote.strip(",.") for quote in _QUOTED.findall(text) if quote not in self._question]
        missing = [f'the quote "{quote}"' for quote in quotes if not self.has_words(quote, cell)]
        text = _LAYOUT.sub(" ", _QUOTED.sub(" ", text))
        for date in reversed(list(find_dates(text))):
            written = text[date.start : date.end]
            if not (written in self._question or self._has_date(written, cell)):
                missing.append(f'the date "{written}"')
            text = f"{text[: date.start]} {text[date.end :]}"
        for phrase, spelled in spelled_in(text).items():
            if not (self.has_figure(spelled, cell, text) or self.has_words(phrase, cell)):
                missing.append(f'the figure "{phrase}"')
        for match in _TOKEN.finditer(text):
            token = match[0]
            if re.fullmatch(rf"(?:{FIGURE.pattern}[-/]?)+[^\W\d]*", token):
                absent = [
                    figure
                    for figure in written_in(token)
                    if figure.value and not self.has_figure(figure, cell, text[match.start() :][:30])
                ]
                if absent and not (len(written_in(token)) > 1 and self.has_words(token, cell)):
                    missing.append(f"the figure {token}")
            elif _is_name(match, names) and not self._has_name(token, cell):
                missing.append(f'the name "{token}"')
        return list(dict.fromkeys(missing))

    def supports_wording(self, text: str, cell: int) -> bool:
        """Whether at least half of the words that `text` adds to the question stand in the source.

        The reason given for a yes or a no is free, and so is the code of a currency.
        """
        if re.match(r"(?i:yes|no)[,.:]|[A-Z]{3}$", text):
            return True
        added = {stem(word): word for word in words(text) if word not in STOP_WORDS}
        known = [
            self.has_words(word, cell) or any(matches(self._corpus, rb"\b" + re.escape(root).encode()))
            for root, word in islice(added.items(), _MAX_WORDS)
            if root not in self._asked | _FRAME
        ]
        return 2 * sum(known) >= len(known)

    def _has_name(self, token: str, cell: int) -> bool:
        if token.casefold() in self._question.casefold() or self.has_words(token, cell):
            return True
        if token.lower() in _MONTHS:
            months = {date.value.month for shown in self._before(cell) for date in find_dates(shown.text)}
            return _MONTHS.index(token.lower()) in months or self.has_words(token[:3], cell)
        if FILE_NAME.fullmatch(token):
            return any(PurePosixPath(source.name).name == token for source in self._corpus.sources)
        parts = re.split("[-/]", token)
        if len(parts) > 1:
            return not any(self.unfounded(f"the {part}", cell) for part in parts)
        titles = " ".join(source.name for source in self._corpus.sources)
        return token.isalpha() and (
            stem(token) in self._asked | _FRAME | set(content_stems(titles))
            or self.has_words(stem(token), cell)
        )

    def _has_date(self, written: str, cell: int) -> bool:
        if self.has_words(written, cell):
            return True
        days = {str(date.value)[:10] for date in find_dates(written)}
        # "May 2021" names a month, which output may give as 2021-05.
        month = min(days)[:7] if days and re.fullmatch(r"\D+\d{4}", written) else None
        for shown in self._before(cell):
            seen = {str(date.value)[:10] for date in find_dates(shown.text)}
            if seen & days or (month and month in " ".join([shown.text, *seen])):
                self.rest_on(shown)
                return True
        return False

    def _follows(self, figure: Figure, cell: int, ratios: bool) -> bool:
        for shown in self._before(cell):
            results = worked_out([self._corpus.line(n) for n in shown.lines], ratios)
            if any(figure.is_result(result) for result in results):
                self.lines += shown.lines
                return True
        return False

    def _before(self, cell: int) -> list[Shown]:
        return [shown for shown in reversed(self.shown) if shown.cell <= cell]

    def _holds(self, line: int, figure: Figure) -> bool:
        return any(map(figure.is_on_line, values_in(self._corpus.line(line))))

    def _closeness(self, line: int) -> int:
        return len(self._asked.intersection(content_stems(self._corpus.line(line)[:_MAX_LINE_CHARS])))

    def _stands_out(self, line: int) -> bool:
        """Whether the words that a line shares with the question are together on few other lines."""
        shared = self._asked.intersection(content_stems(self._corpus.line(line)[:_MAX_LINE_CHARS]))
        # A stem may end in a letter that its word lacks, as "entri" does.
        pattern = "(?m)^" + "".join(f"(?=.*{re.escape(root.removesuffix('i'))})" for root in shared) + "."
        return not any(islice(matches(self._corpus, pattern.encode()), _MAX_TELLING_LINES, None))

    def _nearest(self, lines: Sequence[int]) -> list[int]:
        """Of the lines that hold something, the one closest to the question."""
        return [max(lines[:200], key=self._closeness)] if lines else []


def is_verdict(text: str) -> bool:
    """Whether a text is a bare yes or no, which the source neither has to hold nor backs by holding."""
    return words(text) in (["yes"], ["no"], ["true"], ["false"])


def _is_name(match: re.Match[str], words_too: bool) -> bool:
    """Whether a token is an identifier, a file, or a word with a capital that no sentence needs."""
    token = match[0]
    if any(char.isdigit() for char in token) or FILE_NAME.fullmatch(token):
        return True
    # Short capitals are units, currencies and the like.
    if (
        not words_too
        or not token[0].isupper()
        or token.lower() in STOP_WORDS
        or (token.isupper() and len(token) < 5)
    ):
        return False
    opens_sentence = re.search(r"(^|[.!?\n])\W*$", match.string[max(0, match.start() - 20) : match.start()])
    return not opens_sentence or bool(
        _SUBJECT_END.match(match.string, match.end()) and not _COMMON_WORD.fullmatch(token)
    )
