"""The deterministic check of an answer that code gave: is it read from the files, or made up?"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from pydantic import JsonValue

from rlm.draft import Cell
from rlm.job import Job
from rlm.repl.clip import first_of
from rlm.review.calls import FILES, PATTERN_FIRST, SEARCHES, SUB_CALLS, called_name
from rlm.review.figures import FIGURE, Figure, is_conversion, is_formula_constant, is_plain_term, written_in
from rlm.review.ground import ABSENT, FILE_NAME, Ground, Shown, is_verdict
from rlm.review.lookup import find_quote, source_named
from rlm.review.origin import Origin, Site, Typed, union
from rlm.review.provenance import Provenance, trace
from rlm.review.script import Step, steps_of
from rlm_tools.corpus import Corpus

_SEARCH_CALLS = (SEARCHES | SUB_CALLS | PATTERN_FIRST | {"find", "rfind", "index", "startswith", "where"}) - {
    "split"
}
_MAX_OUTPUT_LINES = 40
_MAX_NAMED = 5
_MAX_QUOTES = 200


@dataclass(frozen=True)
class Grounding:
    """`sites` are the code on the way to the value, and `retyped` the lines that it was copied from."""

    steps: list[Step]
    provenance: Provenance
    sites: frozenset[Site]
    absent: bool = False
    retyped: list[int] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def ground_value(job: Job, cells: Sequence[Cell], value: JsonValue, first_cell: int = 0) -> Grounding:
    """Check the value that the last cell gave. None, or words to that effect, say that there is no answer.

    Only a search from `first_cell` on can back that: the cells before it are of earlier questions.
    """
    steps = steps_of(cells)
    provenance = trace(steps, job.tools)
    origin, last = provenance.answer, len(cells) - 1
    if value is None or _says_absent(job.corpus, origin, value):
        searches = frozenset(
            site for site in provenance.sites if steps[site.step].cell >= first_cell and _is_search(site.node)
        )
        searched = searches or any(_shows_all(job.corpus, cell) for cell in cells[:-1])
        unsearched = "The files were never searched, so nothing shows that they lack the answer. Search them."
        return Grounding(steps, provenance, searches, absent=True, faults=[] if searched else [unsearched])

    if misquoted := list(_misquoted(job.corpus, value)):
        return Grounding(steps, provenance, origin.sites, faults=misquoted[:_MAX_NAMED])
    if origin.guessed or not (origin.sites or origin.typed):
        origin = Origin(typed=frozenset(Typed(leaf, "value", last) for leaf in leaves(value)))
    if origin.sites and not _to_check(origin, value, job.question):
        return Grounding(steps, provenance, origin.sites)
    ground = Ground(job.corpus, job.question, _outputs(job, cells[:-1], provenance))
    missing = _unfounded(ground, origin, value, job.question)
    faults = [_typed_in(missing)] if missing else []
    if not (faults or origin.sites or ground.anchors):
        # A yes, a no, or an option from the question is a judgement, which needs something read before it.
        computed = any(item.role in ("term", "factor") for item in origin.typed)
        if ground.shown and not computed:
            ground.rest_on(ground.shown[-1])
        else:
            faults.append(
                "The answer does not come from the files. Read them, and compute it from what they say."
            )
    retyped = list(dict.fromkeys(ground.lines))
    return Grounding(steps, provenance, origin.sites | ground.origin.sites, retyped=retyped, faults=faults)


def leaves(value: JsonValue) -> Iterator[float | str]:
    """The numbers and texts in a value. Keys are labels, not findings."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield value


def _to_check(origin: Origin, value: JsonValue, question: str) -> list[Typed]:
    """The typed constants that have a part in the value."""
    parts = list(leaves(value)) if origin.typed else []
    texts = [part for part in parts if isinstance(part, str)]
    numbers = {abs(part) for part in parts if not isinstance(part, str)}

    def counts(item: Typed) -> bool:
        if isinstance(item.value, str):
            if item.role == "term":
                return any(not is_plain_term(figure.value) for figure in written_in(item.value))
            shows = any(item.value.strip().casefold() in text.casefold() for text in texts)
            return any(map(str.isalnum, item.value)) and (
                shows or (not origin.sites and item.role == "value")
            )
        if origin.sites and is_formula_constant(item):
            return False
        if item.role == "factor":
            return not is_conversion(abs(item.value), question)
        if item.role == "term" or (origin.sites and item.value in (0, 1)):
            return not is_plain_term(abs(item.value))
        if not origin.sites:
            return True
        written = (figure.value for text in texts for figure in written_in(text))
        return item.role == "value" and any(
            abs(abs(item.value) - shown) <= 0.5 for shown in {*numbers, *written}
        )

    return sorted(filter(counts, origin.typed), key=repr)


def _unfounded(ground: Ground, origin: Origin, value: JsonValue, question: str) -> list[str]:
    whole = {leaf for leaf in leaves(value) if isinstance(leaf, str)}
    checked = _to_check(origin, value, question)
    # Of two labels, such as "rose" and "fell", code that read the files may pick one.
    tested = origin.sites or any(item.role == "term" for item in origin.typed)
    picked = tested and any(
        map(_is_alternative, origin.typed - {item for item in checked if item.value in whole})
    )
    has_data = not all(map(is_formula_constant, checked))
    missing: list[str] = []
    for item in checked:
        if not isinstance(item.value, str) or FIGURE.fullmatch(item.value):
            figure = Figure.of(item.value)
            # A factor of 1.25 applies a rate of 25%.
            rate = (
                [Figure.of(round(100 * abs(figure.value - 1), 6))]
                if item.role == "factor" and figure.value < 2
                else []
            )
            founded = any(ground.has_figure(one, item.cell) for one in [figure, *rate])
            if not (founded or (has_data and is_formula_constant(item))):
                missing.append(f"the figure {figure}")
        elif not (whole or origin.sites or item.role == "term"):
            # Text that a figure was computed from is data, so each of its lines must be real.
            rows = filter(str.strip, item.value.splitlines())
            missing += [f'the text "{row[:80]}"' for row in rows if not ground.has_words(row, item.cell)]
        elif item.value not in whole or picked:
            names = item.value not in whole and item.role != "term"
            # A word before a computed value is its label, so the text is judged with a value in that place.
            text = f"{item.value}0" if item.value.endswith((" ", "#", "$")) else item.value
            missing += ground.unfounded(text, item.cell, names)
        elif not (is_verdict(item.value) or ground.has_words(item.value, item.cell)):
            before = ground.anchors
            missing += (found := ground.unfounded(item.value, item.cell))
            if not (found or ground.anchors > before or ground.supports_wording(item.value, item.cell)):
                missing.append(f'the text "{item.value[:80]}"')
    return list(dict.fromkeys(missing))


def _is_alternative(item: Typed) -> bool:
    text = item.value if isinstance(item.value, str) and item.role == "value" else ""
    return any(map(str.isalpha, text)) and not ABSENT.fullmatch(text)


def _misquoted(corpus: Corpus, value: JsonValue) -> Iterator[str]:
    """The faults of fields that present themselves as quotes, beside the field that names their source."""
    if isinstance(value, dict) and isinstance(quote := value.get("quote"), str):
        name = str(value.get("source") or value.get("file") or "")
        source = source_named(corpus, name)
        if (source is None and FILE_NAME.fullmatch(name)) or not find_quote(corpus, quote, source):
            yield f'The quote "{quote[:200]}" is not in {name or "the files"}.'
    if isinstance(value, list | dict):
        for item in islice(value.values() if isinstance(value, dict) else value, _MAX_QUOTES):
            yield from _misquoted(corpus, item)


def _outputs(job: Job, cells: Sequence[Cell], provenance: Provenance) -> list[Shown]:
    """Earlier answers, and the output that can be relied on: not what a cell printed of its own invention."""
    outputs = [Shown(answer, ()) for _, answer in job.conversation.exchanges if answer]
    for index, cell in enumerate(cells):
        printed = provenance.printed.get(index, [])
        origin = union(*printed)
        worked = frozenset(item for item in origin.typed if item.role in ("term", "factor"))
        bounds = frozenset(
            item
            for one in printed
            if not one.sites
            for item in one.typed
            if item.role == "label" and not isinstance(item.value, str)
        )
        ground = Ground(job.corpus, job.question, outputs)
        data = frozenset(item for item in worked if not (origin.sites and is_formula_constant(item)))
        if origin.guessed or _unfounded(ground, Origin(typed=data | bounds), None, job.question):
            continue
        if cell.result.stdout and (origin.sites or ground.anchors):
            text = _without(cell.result.stdout, origin.typed - worked)
            if (
                any(not touch.total and touch.tool not in FILES for touch in cell.result.touches)
                or text.strip() == "[]"
            ):
                text += "\n0"
            read = Origin(sites=origin.sites) | ground.origin
            lines = _lines_in(job.corpus, cell, text)
            if "line" not in job.question.lower():
                # The number that stands before a printed hit is no figure of the source.
                for start in (re.escape(job.corpus.line(n).strip()[:20]) for n in lines):
                    text = re.sub(
                        rf"(?<=[\w\]]:)\d+(?=\W+{start})|^\W*(line )?\d+(?=[:\]]\s*{start})",
                        "",
                        text,
                        flags=re.M,
                    )
            outputs.append(Shown(text, lines, index + 1, read, ground.lines))
    return outputs


def _without(output: str, typed: frozenset[Typed]) -> str:
    texts = [item.value.strip() for item in typed if isinstance(item.value, str)]
    numbers = [
        abs(item.value) for item in typed if not isinstance(item.value, str) and item.value not in (0, 1)
    ]
    for text in sorted(filter(None, texts), key=len, reverse=True):
        if any(map(str.isalnum, text)):
            output = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", " ", output, flags=re.IGNORECASE)
            numbers += [figure.value for figure in written_in(text)]
    return FIGURE.sub(
        lambda match: " " if any(map(Figure.of(match[0]).restates, numbers)) else match[0], output
    )


def _lines_in(corpus: Corpus, cell: Cell, output: str) -> list[int]:
    """The source lines that a cell printed."""
    touched = dict.fromkeys(n for touch in cell.result.touches for n in touch.lines)
    if touched:
        return [n for n in touched if (start := corpus.line(n).strip()[:60]) and start in output]
    rows = [row for row in output.splitlines()[:_MAX_OUTPUT_LINES] if len(row.split()) > 1 or "," in row]
    return [found[0] for row in rows for found in find_quote(corpus, row[:200])]


def _says_absent(corpus: Corpus, origin: Origin, value: JsonValue) -> bool:
    if not (isinstance(value, str) and ABSENT.fullmatch(value)):
        return False
    return any(item.value == value for item in origin.typed) and not find_quote(corpus, value)


def _is_search(node: ast.AST) -> bool:
    if isinstance(node, ast.Compare):
        return isinstance(node.ops[0], ast.In | ast.NotIn | ast.Eq)
    return isinstance(node, ast.Call) and called_name(node) in _SEARCH_CALLS


def _shows_all(corpus: Corpus, cell: Cell) -> bool:
    output = cell.result.stdout
    return corpus.size <= 4 * len(output) and all(
        line.strip() in output for line in corpus.lines(1, corpus.line_count)
    )


def _typed_in(missing: list[str]) -> str:
    return (
        f"Typed into the code, not read from the files: {first_of(missing, _MAX_NAMED)}. "
        "Compute the answer from what they say."
    )
