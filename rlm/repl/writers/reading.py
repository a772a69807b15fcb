"""A small model reads excerpts, and copies an answer from them or points at figures to calculate with."""

import ast
import re
from collections.abc import Iterator, Sequence

from rlm.models.protocol import Message
from rlm.prompts import render
from rlm.repl.source import parse
from rlm.repl.writers.candidates import Candidate
from rlm.repl.writers.excerpts import Excerpt
from rlm.repl.writers.matching import Question
from rlm.repl.writers.trials import Trials
from rlm_tools.cell_numbers import read_number
from rlm_tools.numbers import find_numbers
from rlm_tools.text_tables import split_sentences
from rlm_tools.words import content_stems, words

WAY = "reading"
# This share of a sentence's words has to stand in the lines that it is cited to.
_SUPPORTED_SHARE = 0.8
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd)
# A percentage, or a change of scale.
_FACTORS = (1, 100, 1000)


class Unsupported(ValueError):
    """A reply that the excerpts do not bear out."""


class Reader:
    def __init__(self, trials: Trials, excerpts: Sequence[Excerpt], doubts: Sequence[str] = ()) -> None:
        self._trials, self._excerpts, self._doubts = trials, excerpts, doubts
        self._question = Question(trials.job.question)
        earlier = trials.job.conversation.exchanges[-1:]
        case = render(
            "writers/reading_case",
            excerpts=excerpts,
            question=trials.job.question,
            earlier=" ".join(filter(None, earlier[0])) if earlier else "",
        )
        self.messages: list[Message] = [{"role": "user", "content": case}]

    def candidates(self) -> list[Candidate]:
        first = self._trials.first(WAY, self.messages, self._candidate)
        if self._trials.is_sure(first) or first.is_absent:
            return [first]
        return [first, *self._trials.samples(WAY, self.messages, self._candidate)]

    def _candidate(self, reply: str) -> Candidate:
        if re.fullmatch(r"\W*NONE\W*", reply, re.IGNORECASE):
            return Candidate(WAY, reply, is_absent=True, method="read the passages nearest to the question")
        try:
            code, lines, method = (
                self._calculation(reply)
                if re.search(r"(?m)^=|=[-+*/(). \d,]+$", reply)
                else self._fact(reply)
            )
        except Unsupported as error:
            return Candidate(WAY, reply, fault=str(error))
        scales = {
            each.scale
            for each in self._excerpts
            if each.scale and not set(lines).isdisjoint(dict(each.lines))
        }
        method += "".join(f', from a table whose figures are "{scale}"' for scale in sorted(scales))
        candidate = Candidate(WAY, reply, method=method, doubts=list(self._doubts))
        imports = "import statistics\n" if code.startswith("round(") and "statistics" in code else ""
        return self._trials.run(candidate, f"{imports}FINAL({code}, cite={sorted(set(lines))})")

    def _fact(self, reply: str) -> tuple[str, list[int], str]:
        """The code of the value, the lines behind it, and how it was found."""
        if verdict := re.match(r"(?s)(YES|NO)\b\W*(.*)", reply):
            _, lines, _ = self._fact(verdict[2])
            return str(verdict[1] == "YES"), lines, "judged from the cited text"
        if not words(reply):
            raise Unsupported("The reply holds no answer.")
        if places := list(self._places(reply)):
            span, lines, excerpt = max(places, key=lambda place: self._nearness(place[2], place[1]))
            number = read_number(span) if excerpt.is_table or re.fullmatch(r"[1-9]\d*", span) else None
            is_plain = number and not re.search(r"[^\W\d]", span)
            return repr(number.value if number and is_plain else span), lines, "copied from the cited text"
        sentences = [text for _, text in split_sentences(reply.split("\n"))]
        lines = [n for sentence in sentences for n in self._backing(sentence)]
        return repr(" ".join(sentences)), lines, "written from the cited text"

    def _places(self, reply: str) -> Iterator[tuple[str, list[int], Excerpt]]:
        """Each place where the reply stands: as the source spells it, and its lines."""
        bare = reply.strip().removesuffix(".")
        if bare.count('"') == 2 and bare[0] == bare[-1] == '"':
            bare = bare[1:-1]
        bare = bare.removeprefix("$")
        pattern = re.compile(
            r"(?<![\w.,])-?[$€£]?" + r"\s+".join(map(re.escape, bare.split())) + r"(?![.,]?\d|\w)",
            re.IGNORECASE,
        )
        for excerpt in self._excerpts:
            for found in pattern.finditer("\n".join(text for _, text in excerpt.lines)):
                first, last = (found.string.count("\n", 0, at) for at in found.span())
                is_dash = found[0][0] == "-" and not bare.startswith("-") and not excerpt.is_table
                span = " ".join(found[0][is_dash:].split())
                yield span, [n for n, _ in excerpt.lines[first : last + 1]], excerpt

    def _nearness(self, excerpt: Excerpt, lines: Sequence[int]) -> int:
        return len(self._question.shared(" ".join(text for n, text in excerpt.lines if n in lines)))

    def _backing(self, sentence: str) -> list[int]:
        """The fewest lines of one excerpt that hold what a sentence adds to the question."""
        wanted = set(content_stems(sentence)) - self._question.topics or set(content_stems(sentence))
        options = []
        for excerpt in self._excerpts:
            held = {n: wanted.intersection(content_stems(text)) for n, text in excerpt.lines}
            left, lines = set(wanted), list[int]()
            while (
                len(lines) < 4
                and left
                & held[best := max(held, key=lambda n: (len(held[n] & left), self._nearness(excerpt, [n])))]
            ):
                lines.append(best)
                left -= held[best]
            if lines and len(left) <= (1 - _SUPPORTED_SHARE) * len(wanted) and all(map(str.isalpha, left)):
                options.append((len(left), len(lines), lines))
        if not options:
            raise Unsupported(f'The text does not say "{sentence[:100]}".')
        return min(options)[2]

    def _calculation(self, reply: str) -> tuple[str, list[int], str]:
        # A model may go on to its own result, which is the sandbox's to give.
        written = re.sub(r"(?<=\d),(?=\d{3})|[$%]", "", reply.split("=")[1].partition("\n")[0]).strip()
        try:
            [statement] = parse(written).body
        except (SyntaxError, ValueError):
            raise Unsupported(f'"{written[:100]}" is no calculation.') from None
        nodes = list(ast.walk(statement))
        numbers = [
            node.value
            for node in nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
        ]
        kinds = (ast.Expr, ast.BinOp, ast.UnaryOp, *_OPERATORS)
        if sum(not isinstance(node, kinds) for node in nodes) > len(numbers):
            raise Unsupported(f'"{written[:100]}" is no calculation.')
        lines = []
        for number in numbers:
            if number in _FACTORS or (
                number in range(2, len(numbers)) and re.search(rf"/ ?{number}\b", written)
            ):
                continue
            places = [
                (each, n) for each in self._excerpts for n, text in each.lines if number in _figures(text)
            ]
            if not places:
                raise Unsupported(f"The figure {number:,} is not in the text.")
            lines.append(
                max(places, key=lambda place: (place[0].is_table, self._nearness(place[0], [place[1]])))[1]
            )
        if not lines:
            raise Unsupported("The calculation uses no figure of the text.")
        expression = ast.unparse(statement)
        return f"round({_with_means(expression)}, 4)", lines, f"calculated {expression}"


def _with_means(expression: str) -> str:
    """(3 + 5) / 2 as a mean, so that the 2 is counted and is no figure of the model's own."""

    def mean(found: re.Match[str]) -> str:
        terms = found[1].split(" + ")
        return f"statistics.mean([{', '.join(terms)}])" if len(terms) == int(found[2]) else found[0]

    return re.sub(r"(?<!/ )\(([^()]+ \+ [^()]+)\) / (\d+)(?![\d.])", mean, expression)


def _figures(text: str) -> set[float]:
    """Without their signs, and also without their scale words."""
    written = {float(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*(?:\.\d+)?", text)}
    return written | {abs(found.value) for found in find_numbers(text)}
