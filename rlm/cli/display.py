"""A result in the terminal. The answer alone goes to stdout."""

import click

from rlm.cli.terminal import clipped_line, safe, say, show_json
from rlm.cli.values import show_value
from rlm.records import Evidence, Result
from rlm.repl.sandboxes import answer_text
from rlm.repl.shortening import several

SHOWN_EVIDENCE = 8
SHOWN_PER_SENTENCE = 4
SHOWN_QUOTE_CHARS = 200
SHOWN_SENTENCE_CHARS = 70

_NO_ANSWER = {
    "answered": "The answer was held back.",
    "not_found": "Not found in these files.",
    "max_turns": "No answer within the allowed turns (--max-turns).",
    "stuck": "No answer: the model got stuck.",
    "budget": "No answer: a limit was reached.",
}


def exit_status(result: Result) -> int:
    if result.status != "answered":
        return 3
    return 0 if result.decision == "allow" else 4


def show_result(result: Result, as_json: bool) -> None:
    if as_json:
        show_json(result.model_dump())
        return
    if result.answer is None:
        _say_why_not(result)
    elif result.answer == answer_text(result.value):
        show_value(result.value, result.answer)
    else:
        # Only the text has the marks on unsupported figures.
        click.echo(safe(result.answer))
    for warning in result.warnings:
        if not any(warning in reason for reason in result.reasons):
            click.secho(safe(f"Warning: {warning}"), err=True, fg="yellow")
    if result.method:
        say(f"How: {result.method}", dim=True)
    _say_evidence(result)
    for note in result.notes:
        say(f"Note: {note}")


def _say_why_not(result: Result) -> None:
    say(_NO_ANSWER[result.status])
    if result.decision != "allow":
        for reason in result.reasons:
            say(f"  {reason}")
    if result.alternatives:
        say("Unconfirmed candidates, the likeliest first:")
    elif result.draft:
        say(f"Unconfirmed draft: {result.draft}")
    for number, alternative in enumerate(result.alternatives, 1):
        say(f"  {number}. {clipped_line(answer_text(alternative.value), SHOWN_QUOTE_CHARS)}")
        say(f"     {alternative.method}", dim=True)


def _say_evidence(result: Result) -> None:
    shown = [] if result.sentences else result.evidence[:SHOWN_EVIDENCE]
    for evidence in shown:
        say(f"  {_citation(evidence)}", dim=True)
    for sentence in result.sentences:
        say(f"  {clipped_line(sentence.text, SHOWN_SENTENCE_CHARS)}", dim=True)
        for evidence in sentence.evidence[:SHOWN_PER_SENTENCE]:
            say(f"    {_citation(evidence)}", dim=True)
            if evidence not in shown:
                shown.append(evidence)
        if not sentence.evidence:
            say("    (no source)", dim=True)
    if (more := result.evidence_count - len(shown)) > 0:
        say(f"  and {several(more, 'more line')}", dim=True)


def _citation(evidence: Evidence) -> str:
    place, quote = evidence.place(), clipped_line(evidence.quote, SHOWN_QUOTE_CHARS)
    return f"{evidence.source} ({place}): {quote}" if place else f"{evidence.source}:{evidence.line}: {quote}"
