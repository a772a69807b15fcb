"""A small model reads excerpts, and copies an answer from them or points at figures to calculate with."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rlm.small.candidates import Candidate
from rlm.small.matching import Question
from rlm.small.query.answer_kinds import kind_asked
from rlm.small.reading.calculation import NotRunnable, Reading, Unsupported, calculation
from rlm.small.reading.excerpts import Excerpt
from rlm.small.reading.extractor import Extractor
from rlm.small.reading.figures import named_figures, periods_asked
from rlm.small.reading.plan import Relevance
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.text.sentences import split_sentences
from rlm_tools.text.words import content_stems, words
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.numbers import find_numbers

WAY = "reading"
# This share of a sentence's words has to stand in the lines that it is cited to.
_SUPPORTED_SHARE = 0.8
_BACKING_LINES = 4
_QUOTED_CHARS = 300
_DASH = r"(?:(?<=\w) ?[-–—−] ?| ?[-−])"


class Reader:
    """`may_be_tally` says that the model took the question for one about more than these excerpts."""

    def __init__(
        self,
        trials: Trials,
        excerpts: Sequence[Excerpt],
        relevance: Relevance = "unknown",
        may_be_tally: bool = False,
    ) -> None:
        self._trials, self._excerpts, self._relevance = trials, excerpts, relevance
        self._may_be_tally = may_be_tally
        self._question = Question(trials.job.question)
        self._extractor = Extractor(trials, excerpts)
        self.request = trials.reading_request(WAY, excerpts)

    def candidates(self) -> list[Candidate]:
        first = self._trials.first(WAY, self.request, self._candidate)
        if self._trials.is_sure(first) or (first.is_absent and self._relevance == "unlikely"):
            return [first]
        if self._trials.uses("shortcut") and self._extractor.confirms(first):
            return [first]
        candidates = [first, *self._trials.samples(WAY, self.request, self._candidate)]
        for each in candidates:
            if not each.hold_reason and (rival := self._extractor.rival_of(each)):
                each.hold_reason = f'A second model reads "{rival}" as the answer.'
        if self._relevance == "unlikely" and sum(each.is_absent for each in candidates) > 1:
            # Given nothing to the point, a model answers from memory. That is no vote against "not stated".
            return [each for each in candidates if not each.fault]
        return candidates

    def common_words(self, readings: Sequence[Candidate]) -> list[Candidate]:
        """For readings that disagree: the words that most of them hold, if the extractor marks those."""
        if len(readings) == 1 or not (shared := self._extractor.shared_mark(readings)):
            return []
        # Of a question for several things, they would answer only one.
        if kind_asked(self._trials) in ("yes or no", "list", "figures", "table"):
            return []
        mark, holders = shared
        common = self._trials.keep(WAY, mark, self._candidate)
        if not common.is_sound:
            return []
        share = f"{len(holders)} of {len(readings)} readings have these words"
        fullest = max((str(each.value) for each in holders), key=len)
        if len(fullest) > len(mark):
            quote = clip(fullest, width=_QUOTED_CHARS)
            common.warnings.append(f'{share}, but differ in others. One says: "{quote}"')
        else:
            common.warnings.append(f"Only {share}.")
        return [common]

    def _candidate(self, reply: str) -> Candidate:
        if re.fullmatch(r"\W*(?:not stated\b[^\d\n]*|none\W*)", reply, re.IGNORECASE):
            doubts = ["A passage seems to be about this question."] if self._relevance == "likely" else []
            method = "read the passages nearest to the question"
            return Candidate(WAY, reply, is_absent=True, method=method, doubts=doubts)
        try:
            reading = self._reading(reply)
        except Unsupported as error:
            return Candidate(WAY, reply, fault=str(error), is_calculation=isinstance(error, NotRunnable))
        candidate = Candidate(WAY, reply, method=reading.method, is_calculation=reading.is_calculation)
        candidate.warnings += reading.warnings
        cited = [each for each in self._excerpts if not set(reading.lines).isdisjoint(dict(each.lines))]
        for scale in sorted({each.scale for each in cited if each.scale}):
            candidate.method += f', from a table whose figures are "{scale}"'
        candidate.doubts += self._doubts(reading, cited)
        if self._gives_several_for_one(reading, cited):
            candidate.hold_reason = "The question asks for one number, and the reading gives several."
        value = _shaped(reading.value, self._trials.job.schema or {})
        code = f"{reading.steps}FINAL({value}, cite={sorted(set(reading.lines))})"
        return self._trials.run(candidate, code)

    def _doubts(self, reading: Reading, cited: Sequence[Excerpt]) -> Iterator[str]:
        yield from reading.doubts
        for excerpt in cited:
            yield from self._nearer_rows(excerpt, reading.lines)
        if self._relevance == "unlikely":
            yield "No passage seems to be about this question."
        if self._may_be_tally or any(each.is_partial for each in cited):
            yield "Only a part was read, and the question may need the whole."

    def _gives_several_for_one(self, reading: Reading, cited: Sequence[Excerpt]) -> bool:
        """A model may copy a whole row for one of its cells, or name figures and not the calculation."""
        if reading.is_calculation or not any(each.is_table for each in cited):
            return False
        return len(named_figures(reading.value)) > 1 and kind_asked(self._trials) == "number"

    def _nearer_rows(self, table: Excerpt, cited: Sequence[int]) -> Iterator[str]:
        """Asked for the net sales, a model may take the row "Sales" though there is one "Sales, net"."""
        own = [table.labels[n] for n in cited if n in table.labels]
        used = set().union(*map(self._question.shared, own))
        for label in table.labels.values():
            if own and used < self._question.shared(label) and self._question.fit(label) == 1:
                yield f'The question may mean the row "{label}".'

    def _reading(self, reply: str) -> Reading:
        if verdict := re.match(r"(?is)(yes|no)[:,.] (.+)", reply):
            lines = self._reading(verdict[2]).lines
            return Reading(str(verdict[1].lower() == "yes"), lines, "judged from the cited text")
        if not words(reply):
            raise Unsupported("The reply holds no answer.")
        if places := list(self._places(reply)):
            span, lines, excerpt = max(places, key=lambda place: self._nearness(place[2], place[1]))
            return self._copied(span, lines, excerpt)
        if heading := self._heading(reply):
            return heading
        if calculated := calculation(reply, self._excerpts, self._question):
            return calculated
        if "=" in reply:
            raise NotRunnable("The reply is no calculation that can be run.")
        sentences = [text for _, text in split_sentences(reply.split("\n"))]
        lines = [n for sentence in sentences for n in self._backing(sentence)]
        return Reading(repr(" ".join(sentences)), lines, "written from the cited text")

    def _copied(self, span: str, lines: list[int], excerpt: Excerpt) -> Reading:
        head, _, cell = span.rpartition(": ")
        if excerpt.is_table and self._question.fit(head) == 1:
            # The cell was copied with its head, which only repeats the question.
            span = cell
        if excerpt.has_named_row:
            heads = list(dict.fromkeys(each.head for each in excerpt.cells))
            span = periods_asked(heads, self._question.stems).get(span, span)
        is_figure = re.fullmatch(r"[^\w]*\d[\d,.]*%?" if excerpt.is_table else r"[1-9]\d*", span)
        number = read_number(span) if is_figure else None
        reading = Reading(repr(number.value if number else span), lines, "copied from the cited text")
        return _with_header(reading, span, excerpt)

    def _places(self, reply: str) -> Iterator[tuple[str, list[int], Excerpt]]:
        """Each place where the reply stands: as the source spells it, and its lines."""
        bare = reply.strip().removesuffix(".")
        if bare.count('"') == 2 and bare[0] == bare[-1] == '"':
            bare = bare[1:-1]
        bare = bare.removeprefix("$")
        pattern = _span(bare)
        for excerpt in self._excerpts:
            for found in pattern.finditer("\n".join(text for _, text in excerpt.lines)):
                first, last = (found.string.count("\n", 0, at) for at in found.span())
                is_dash = found[0][0] == "-" and not bare.startswith("-") and not excerpt.is_table
                # The 310 of "310 million" is no answer.
                numbers = [] if excerpt.is_table else find_numbers(found.string)
                numbers = [each for each in numbers if not each.unit]
                end = max([found.end(), *(each.end for each in numbers if each.start < found.end())])
                span = " ".join(found.string[found.start() + is_dash : end].split())
                yield span, [n for n, _ in excerpt.lines[first : last + 1]], excerpt

    def _heading(self, reply: str) -> Reading | None:
        """A reading of an excerpt's heading, which is where "in which chapter?" has its answer."""
        wanted = reply.strip().removesuffix(".").strip("[]")
        named = [each for each in self._excerpts if each.title_line and _span(wanted).search(each.title)]
        if len({each.title_line for each in named}) != 1 or not (title_line := named[0].title_line):
            return None
        telling = max((n for n, _ in named[0].lines), key=lambda n: self._nearness(named[0], [n]))
        return Reading(repr(wanted), [title_line, telling], "copied from the heading of the cited text")

    def _nearness(self, excerpt: Excerpt, lines: Sequence[int]) -> int:
        texts = [text for n, text in excerpt.lines if n in lines]
        return len(self._question.shared(" ".join([*texts, excerpt.title if excerpt.is_table else ""])))

    def _backing(self, sentence: str) -> list[int]:
        """The fewest lines of one excerpt that hold what a sentence adds to the question."""
        wanted = set(content_stems(sentence)) - self._question.topics or set(content_stems(sentence))
        options = []
        for excerpt in self._excerpts:
            lines, left = self._cover(excerpt, wanted)
            if lines and len(left) <= (1 - _SUPPORTED_SHARE) * len(wanted) and all(map(str.isalpha, left)):
                # A row is shown with its columns' heads, which stand in the header.
                heads = content_stems(" ".join([excerpt.title, *(cell.head for cell in excerpt.cells)]))
                header = excerpt.header_lines if wanted.intersection(heads) else []
                options.append((len(left), len(lines), [*lines, *header]))
        if not options:
            raise Unsupported(f'The text does not say "{sentence[:100]}".')
        return min(options)[2]

    def _cover(self, excerpt: Excerpt, wanted: set[str]) -> tuple[list[int], set[str]]:
        """A few lines that each hold the most stems still wanted, and the stems that are then left."""
        held = {n: wanted.intersection(content_stems(text)) for n, text in excerpt.lines}
        left = wanted - set(content_stems(excerpt.title if excerpt.is_table else ""))
        lines = []
        for _ in range(_BACKING_LINES):
            best = max(held, key=lambda n: (len(held[n] & left), self._nearness(excerpt, [n])))
            if left.isdisjoint(held[best]):
                break
            lines.append(best)
            left -= held[best]
        return lines, left


def _with_header(reading: Reading, span: str, excerpt: Excerpt) -> Reading:
    """If the span is a year that only heads a column, cite the header too, and doubt the reading."""
    is_head = span.isdigit() and any(_span(span).search(cell.head) for cell in excerpt.cells)
    if not is_head or any(_span(span).search(cell.text) for cell in excerpt.cells):
        return reading
    doubt = f"The model named {span} without a calculation."
    return reading._replace(lines=[*reading.lines, *excerpt.header_lines], doubts=[doubt])


def _span(text: str) -> re.Pattern[str]:
    """Finds these whole words with any kind of dash, a sign before them, and perhaps without their commas."""
    body = _DASH.join(r"\s+".join(map(re.escape, part.split())) for part in re.split(_DASH, text))
    body = body.replace(r",\s+", r",?\s+")
    return re.compile(rf"(?<![\w.,])[-−]?[$€£]?{body}(?![.,]?\d|\w)", re.IGNORECASE)


def _shaped(value: str, schema: Mapping[str, Any]) -> str:
    """The expression for a reading in the schema's form, where that holds one value."""
    if len(properties := schema.get("properties", {})) == 1:
        [(name, inner)] = properties.items()
        return f"{{{name!r}: {_shaped(value, inner)}}}"
    if schema.get("type") in ("number", "integer") and value.startswith(("'", '"')):
        figures = find_numbers(value)
        return repr(figures[0].value) if len(figures) == 1 else value
    if schema.get("type") == "string" and value.isdigit():
        return repr(value)
    return value
