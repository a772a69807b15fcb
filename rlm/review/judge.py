"""The one judge of a draft. Its rules, which docs/review.md lists, cost no model call and always run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import regex
from pydantic import JsonValue

from rlm.job.draft import Draft
from rlm.job.job import Job
from rlm.job.schema import mismatch
from rlm.provenance.calls import FILES
from rlm.provenance.flow import Flow, calls_among
from rlm.provenance.method import searched
from rlm.provenance.origin import Origin, Site, Typed, union
from rlm.provenance.tracer import trace
from rlm.repl.sandboxes import answer_text
from rlm.repl.shortening import first_of
from rlm.review import outputs
from rlm.review.changed_units import changed_currencies, changed_quantities
from rlm.review.evidence import Proof, prove_citations, prove_code
from rlm.review.figures import values_in
from rlm.review.grounding import Grounding, leaves
from rlm.review.names import is_common_word
from rlm.review.operands import Operands
from rlm.review.policy import Finding
from rlm.review.quantities import quantities
from rlm.review.quotes import exact_quote, find_quote, has_quote, locate_quote
from rlm.review.seen import MAX_ROW_CHARS, Seen, Support, closest, line_text, lines_of, origin_of
from rlm.review.slips import find_slip

_MAX_NAMED = 5
_MAX_QUOTES = 200
# A number up to this may well be written as a word.
_MAX_SPELLED = 100


@dataclass
class Judgement:
    """`text` is the answer with its unsupported figures marked."""

    findings: list[Finding]
    proof: Proof = field(default_factory=Proof)
    text: str | None = None


def judge(job: Job, draft: Draft, first_cell: int = 0) -> Judgement:
    """Judge an answer, or the lack of one. Cells before `first_cell` are of earlier questions."""
    try:
        if draft.cells:
            judgement = _judge_code(job, draft, min(first_cell, len(draft.cells) - 1))
        else:
            judgement = _judge_citations(job, draft)
    except RecursionError:
        judgement = Judgement([Finding("fault", "The code nests too deeply to be checked.", "nested")])
    findings = [Finding("withheld", reason) for reason in draft.hold_reasons]
    if draft.status == "answered" and (fault := mismatch(draft.value, job.schema, job.schema_class)):
        findings.append(Finding("withheld", f"The answer does not meet the schema: {fault}"))
    warnings = [*draft.warnings, *job.conversation.estimates]
    findings += [*judgement.findings, *(Finding("caveat", warning) for warning in warnings)]
    findings += _file_caveats(job, judgement.proof)
    return replace(judgement, findings=list({finding.text: finding for finding in findings}.values()))


def _file_caveats(job: Job, proof: Proof) -> list[Finding]:
    """Warnings from loading the files behind the answer, such as that their text came from OCR."""
    cited = {each.source for each in proof.evidence}
    may_be_any = not cited or proof.total > len(proof.evidence)
    sources = [source for source in job.corpus.sources if may_be_any or source.name in cited]
    texts = [f"{source.name}: {warning}." for source in sources for warning in source.warnings]
    if len(texts) > _MAX_NAMED:
        texts[_MAX_NAMED:] = [f"{len(texts) - _MAX_NAMED:,} more such warnings are among the notes."]
    return [Finding("caveat", text) for text in texts]


def _judge_code(job: Job, draft: Draft, first_cell: int) -> Judgement:
    flow = trace(draft.cells, job.tools)
    if fault := find_slip(draft.cells):
        return Judgement([fault], Proof(code=flow.script()))
    if draft.status == "not_found":
        return _judge_absence(job, flow, first_cell)
    return _judge_value(job, draft, flow)


def _judge_value(job: Job, draft: Draft, flow: Flow) -> Judgement:
    """Look up all that was typed on the way to the value, and see that some path leads to the files."""
    origin, value = _origin_of_answer(flow, draft.value), draft.value
    # A value that code computed from the files alone has nothing to look up.
    seen = outputs.seen_in(job, flow) if origin.typed or not origin.sites else Seen(job.corpus, "")
    grounding = Grounding(seen, origin, value)
    operands = Operands(seen, origin, grounding.supports)
    if not (origin.sites or any(statement.typed for statement in grounding.statements)):
        operands.add_data(origin)
    findings = [*_misquoted_fields(job, value), *_operand_findings(operands)]
    findings += _text_findings(grounding, value)
    supports = [*grounding.supports, *operands.supports]
    has_path = origin.sites or any(support.leads_to_files for support in supports)
    if not has_path and all(finding.is_warning for finding in findings):
        if operands.assumed or origin.operands:
            findings = [Finding("ungrounded", "The answer does not come from the files.", "compute")]
        else:
            findings += _judge_opinion(job, draft, flow, grounding)
        supports = grounding.supports
    behind = union(origin, *(support.origin for support in supports)).sites
    if faults := _faults(findings, flow, has_sources=bool(origin.sites or seen.cited)):
        return Judgement(faults, Proof(code=flow.script(behind)))
    findings += _caveats(job, flow, behind, value)
    proof = prove_code(job, flow, origin, supports, value)._replace(statements=grounding.statements)
    if origin.typed:
        findings += _unit_findings(job, value, proof)
    return Judgement(findings, proof, answer_text(grounding.marked(value)))


def _origin_of_answer(flow: Flow, value: JsonValue) -> Origin:
    """A value whose path is unknown is judged as if the model had typed it."""
    origin = flow.answer
    if origin.guessed or not (origin.sites or origin.typed):
        return _as_typed(value)
    return origin


def _faults(findings: list[Finding], flow: Flow, has_sources: bool) -> list[Finding]:
    """The findings that deny the answer. A model that has seen nothing of the files is told to look first."""
    faults = [finding._replace(kind="fault") for finding in findings if not finding.is_warning]
    if has_sources or outputs.has_looked(flow):
        return faults
    advice = "blind" if flow.cells[-1].result.tool_uses else "unread"
    return [fault._replace(advice=advice) for fault in faults]


def _operand_findings(operands: Operands) -> Iterator[Finding]:
    if invented := operands.invented:
        text = f"Typed into the code as data, not read from the files: {_named(invented)}."
        yield Finding("ungrounded", text, "compute")
    if assumed := operands.assumed:
        yield Finding("unsupported", f"An assumption of the model, not from the files: {_named(assumed)}.")


def _text_findings(grounding: Grounding, value: JsonValue) -> Iterator[Finding]:
    missing = grounding.missing
    for kind in ("quote", "place"):
        for text in missing[kind][:_MAX_NAMED]:
            yield Finding("misquote", f'The {kind} "{text[:200]}" is not in the files.', "quote")
    if missing["figure"]:
        yield _missing_figures(grounding)
    if names := missing["name"]:
        yield Finding("unsupported", f"Named in the answer, but not in the files: {_named(names)}.")
    for text in missing["block"][:_MAX_NAMED]:
        yield Finding("unsupported", f'Set like a quote, but not in the files: "{text[:200]}".')
    if places := missing["unseen"]:
        yield Finding("unsupported", f"The model names {_named(places)} without having read it.", "place")
    if figures := _miscited_figures(grounding):
        text = f"The cited lines give other figures than {_named(figures)}, which stands elsewhere."
        yield Finding("unsupported", text, "figure")
    if isinstance(value, int) and any(support.is_line_number for support in grounding.supports):
        yield Finding("unsupported", f"{value} is the number of a line, not a figure that stands on it.")


def _missing_figures(grounding: Grounding) -> Finding:
    figures, cited = grounding.missing["figure"], grounding.seen.cited
    noun = "figures" if len(set(figures)) > 1 else "figure"
    text = f"Neither read in the files nor computed from them: the {noun} {_named(figures)}."
    # Cited lines without digits may spell a small number out, in any language.
    is_low = max(values_in(" ; ".join(figures)), default=0) <= _MAX_SPELLED
    may_be_spelled = is_low and cited and not any(values_in(row.text) for row in cited)
    if grounding.supported or may_be_spelled or grounding.may_be_relative:
        return Finding("unsupported", text, "figure")
    return Finding("ungrounded", text, "compute")


def _miscited_figures(grounding: Grounding) -> list[str]:
    """Figures copied from uncited lines, in a unit of which the answer takes none from the cited lines."""
    seen, cited = grounding.seen, set(lines_of(grounding.seen.cited))
    offered = [one for row in seen.cited for one in quantities(row.text) if one.unit]
    units = {one.unit for one in offered}
    if len(grounding.copied) < len(grounding.supported):
        return []
    found = [(text, n) for text, n in grounding.copied if values_in(text).isdisjoint(seen.asked)]
    measured = [
        (text, n, one.unit)
        for text, n in found
        for one in quantities(line_text(seen.corpus, n))
        if one.figure.value in values_in(text)
    ]
    units -= {unit for _, n, unit in measured if n in cited}
    return [text for text, _, unit in measured if unit in units]


def _unit_findings(job: Job, value: JsonValue, proof: Proof) -> Iterator[Finding]:
    texts = islice((leaf for leaf in leaves(value) if isinstance(leaf, str)), _MAX_QUOTES)
    answer = "\n".join(text[:MAX_ROW_CHARS] for text in texts)
    if changes := list(islice(changed_quantities(job.corpus, answer, job.question, proof.lines), _MAX_NAMED)):
        yield from (Finding("unsupported", text, "unit") for text in changes)
    elif sums := changed_currencies(job.corpus, answer, job.question, proof.lines):
        yield Finding(
            "unsupported", f"Its sources name another currency than that of {_named(sums)}.", "unit"
        )


def _judge_opinion(job: Job, draft: Draft, flow: Flow, grounding: Grounding) -> Iterator[Finding]:
    """An answer in the model's own words, such as a yes or a no, needs something read before it."""
    seen, supports = grounding.seen, grounding.statements[0].supports
    rows = outputs.last_read(job, flow, seen)
    if not (rows or (seen.cited and draft.saw_its_citations)):
        yield Finding("ungrounded", "The answer was given with nothing read that bears on it.", "unread")
        return
    lines = [n for row in seen.cited or rows for n in row.lines]
    if seen.cited:
        supports.append(Support(lines))
        return
    output = "" if lines else "\n".join(row.text for row in rows)
    supports.append(Support(closest(job.corpus, lines, job.question)[:_MAX_NAMED], origin_of(rows), output))
    if not grounding.missing["name"]:
        yield from _uncited_opinion(job, draft.value, has_lines=bool(lines))


def _uncited_opinion(job: Job, value: JsonValue, has_lines: bool) -> Iterator[Finding]:
    words = [leaf for leaf in leaves(value) if isinstance(leaf, str) and not has_quote(job.question, leaf)]
    if isinstance(value, bool):
        words = ["Yes" if value else "No"]
    # A plain "no" claims nothing that could be looked up, and after an empty search there is nothing to cite.
    is_plain = all(map(is_common_word, regex.findall(r"\b\p{Lu}?[\p{Ll}\p{Lo}]+\b", " ".join(words))))
    if words and (has_lines or not is_plain):
        text = f'"{words[0][:80]}" is the model\'s own judgement, and it cited no line for it.'
        yield Finding("caveat" if is_plain else "unsupported", text)


def _judge_absence(job: Job, flow: Flow, first_cell: int) -> Judgement:
    """To answer "not found", the model must have searched for this question and heeded the results."""
    *earlier, cell = flow.cells
    sites = outputs.searches(job, flow, range(first_cell, len(flow.cells)))
    proof = Proof(searched(flow.tool_uses_behind(sites)), code=flow.script(sites))
    if not (flow.answer.sites or outputs.has_looked(flow)):
        # Plain Python does not count its matches, so any word in its output may be one.
        by_hand = any(tool_use.tool in FILES for tool_use in cell.result.tool_uses)
        found = any(tool_use.total for tool_use in cell.result.tool_uses)
        if found or (by_hand and any(map(str.isalpha, cell.result.stdout))):
            return Judgement([Finding("fault", "The model gave up before it saw its results.", "blind")])
    if not (sites or any(outputs.shows_all(job, one.result.stdout) for one in earlier)):
        text = "The files were never searched, so nothing shows that they lack the answer."
        return Judgement([Finding("fault", text, "unread")], Proof(code=proof.code))
    return Judgement(list(_caveats(job, flow, sites, None)), proof)


def _caveats(job: Job, flow: Flow, sites: frozenset[Site], value: JsonValue) -> Iterator[Finding]:
    """The tools' notes on the way to the value. One that the model has not seen yet goes back to it."""
    shown = {note for cell in flow.cells[:-1] for note in cell.result.notes}
    if "rlm_query" in calls_among(sites):
        yield from (Finding("caveat", warning) for warning in job.conversation.child_warnings)
    for caveat in flow.caveats_behind(sites):
        text = caveat.text.rstrip(".") + "."
        if not caveat.failed_slots:
            yield Finding("caveat", text, "" if caveat.text in shown else "caveat")
        elif not job.conversation.unanswered:
            continue
        elif isinstance(value, str) and not any(map(str.isdigit, value)):
            # A name found in one part stands when another went unread. A count or a list does not.
            yield Finding("caveat", text)
        else:
            yield Finding("fault", f"The answer leaves out part of the text, since {text}", "slots")


def _judge_citations(job: Job, draft: Draft) -> Judgement:
    corpus = job.corpus
    if draft.status == "not_found":
        return Judgement([], Proof("read the sources and found no answer"))
    findings = [] if draft.citations else [Finding("withheld", "The answer cites nothing.")]
    quotes: dict[tuple[int, str], range] = {}
    for citation in draft.citations:
        if isinstance(place := locate_quote(corpus, citation.source, citation.quote, citation.line), str):
            findings.append(Finding("misquote", place))
        else:
            quotes[place[0], exact_quote(corpus, place, citation.quote)] = place
    if not quotes:
        return Judgement(findings)
    value = draft.text if draft.value is None else draft.value
    seen = Seen(corpus, job.question, list(dict.fromkeys(n for place in quotes.values() for n in place)))
    grounding = Grounding(seen, _as_typed(value), value)
    findings += _text_findings(grounding, value)
    text = answer_text(grounding.marked(value)) if grounding.missing["figure"] else draft.text
    proof = prove_citations(corpus, list(quotes))._replace(statements=grounding.statements)
    return Judgement([*findings, *_unit_findings(job, value, proof)], proof, text)


def _misquoted_fields(job: Job, value: JsonValue) -> Iterator[Finding]:
    """A "quote" field in the answer must be in the files, and in its "source" or "file" if it has one."""
    if isinstance(value, dict) and isinstance(quote := value.get("quote"), str):
        name = str(value.get("source") or value.get("file") or "")
        if "." in name and isinstance(fault := locate_quote(job.corpus, name, quote), str):
            yield Finding("misquote", fault, "quote")
        elif not find_quote(job.corpus, quote):
            yield Finding("misquote", f'The quote "{quote[:200]}" is not in the files.', "quote")
    if isinstance(value, list | dict):
        for item in list(value.values() if isinstance(value, dict) else value)[:_MAX_QUOTES]:
            yield from _misquoted_fields(job, item)


def _as_typed(value: JsonValue) -> Origin:
    return Origin(typed=frozenset(Typed(leaf, "value") for leaf in leaves(value)))


def _named(items: Sequence[str]) -> str:
    return first_of(list(dict.fromkeys(items)), _MAX_NAMED)
