"""What the terminal shows. The result alone goes to stdout."""

import sys
from typing import Self

import click
from rich.console import Console
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from rlm.cli.terminal import safe as safe
from rlm.cli.terminal import say as say
from rlm.cli.terminal import say_error as say_error
from rlm.cli.terminal import show_json as show_json
from rlm.cli.values import show_value
from rlm.events import CellRun, Event, Feedback, ModelCall, Notice, Repair, RunFinished, RunStarted, Span
from rlm.records import Evidence, Result
from rlm.repl.cells import answer_text
from rlm.repl.clip import clip

SHOWN_EVIDENCE = 8
SHOWN_A_SENTENCE = 4
SHOWN_QUOTE_CHARS = 200
SHOWN_SENTENCE_CHARS = 70
SHOWN_OUTPUT_CHARS = 2000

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
    for reason in result.reasons if result.decision != "allow" else ():
        say(f"  {reason}")
    if result.alternatives:
        say("Unconfirmed readings, the likeliest first:")
    elif result.draft:
        say(f"Unconfirmed draft: {result.draft}")
    for number, alternative in enumerate(result.alternatives, 1):
        say(f"  {number}. {_shortened(answer_text(alternative.value))}")
        say(f"     {alternative.method}", dim=True)


def _say_evidence(result: Result) -> None:
    shown = [] if result.sentences else result.evidence[:SHOWN_EVIDENCE]
    for evidence in shown:
        say(f"  {_citation(evidence)}", dim=True)
    for sentence in result.sentences:
        say(f"  {_shortened(sentence.text, SHOWN_SENTENCE_CHARS)}", dim=True)
        for evidence in sentence.evidence[:SHOWN_A_SENTENCE]:
            say(f"    {_citation(evidence)}", dim=True)
            if evidence not in shown:
                shown.append(evidence)
        if not sentence.evidence:
            say("    (no source)", dim=True)
    if (more := result.evidence_count - len(shown)) > 0:
        say(f"  and {more:,} more {'line' if more == 1 else 'lines'}", dim=True)


def _citation(evidence: Evidence) -> str:
    details = {"page": evidence.page, "sheet": evidence.sheet, "row": evidence.row}
    parts = [f"{name} {value}" for name, value in details.items() if value is not None]
    place, quote = ", ".join(parts) or evidence.section, _shortened(evidence.quote)
    return f"{evidence.source} ({place}): {quote}" if place else f"{evidence.source}:{evidence.line}: {quote}"


def _shortened(text: str, most: int = SHOWN_QUOTE_CHARS) -> str:
    text = " ".join(text.split())
    return text[:most] + "..." if len(text) > most else text


class Progress:
    """An event listener: notices always, a live line on a terminal, and with `verbose` every step."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose = verbose
        self._console = Console(stderr=True, highlight=False)
        self._spinner = Spinner("dots")
        self._live = Live(
            self._spinner, console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._animated = False
        self._step = "loading"
        self._calls = self._tokens = 0

    def __enter__(self) -> Self:
        self._animated = sys.stderr.isatty()
        self._refresh()
        return self

    def __exit__(self, *exception: object) -> None:
        self._animated = False
        self._live.stop()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice():
                # A download's own bar may follow, so the live line rests until the next event.
                self._live.stop()
                self._print(event.text)
                return
            case RunStarted():
                self._step, self._calls, self._tokens = event.model, 0, 0
            case Span():
                self._step = f"{event.name} {event.detail}".splitlines()[0].strip()[:60]
            case ModelCall():
                self._calls += 1
                self._tokens += event.input_tokens + event.output_tokens
        self._refresh()
        if self._verbose:
            self._narrate(event)

    def _narrate(self, event: Event) -> None:
        match event:
            case RunStarted():
                self._print(f"{event.model}, profile {event.profile}, mode {event.mode}", "dim")
            case Span():
                self._print(self._step, "bold")
            case ModelCall():
                tokens = f"{event.input_tokens:,} tokens in, {event.output_tokens:,} out"
                choice = event.reply.strip() if len(event.reply) < 60 and "\n" not in event.reply else ""
                self._print(f"  {event.purpose} ({tokens}, {event.seconds:.1f} s) {choice}".rstrip(), "dim")
            case Repair():
                self._print(f"  repair: {event.text}", "yellow")
            case Feedback():
                self._print(f"  to the model: {event.text}", "yellow")
            case CellRun():
                self._print_cell(event)
            case RunFinished(result=Result(usage=usage)):
                cost = f", ${usage.cost:.4f}" if usage.cost else ""
                self._print(f"{self._totals()}, {usage.seconds:.1f} s{cost}", "dim")

    def _print_cell(self, cell: CellRun) -> None:
        from rich.syntax import Syntax  # Slow to import, and only for --verbose.

        code = Syntax(safe(cell.code), "python", theme="ansi_dark", word_wrap=True)
        self._console.print(Padding(code, (0, 0, 0, 4), expand=False))
        for text, style in ((cell.stdout, ""), (cell.error, "red")):
            for line in clip(text or "", SHOWN_OUTPUT_CHARS).splitlines():
                self._print(f"  | {line}", style)

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(Text(safe(text), style), soft_wrap=True)

    def _totals(self) -> str:
        return f"model calls: {self._calls:,}, tokens: {self._tokens:,}"

    def _refresh(self) -> None:
        if self._animated:
            self._spinner.text = Text(safe(f"{self._step} ({self._totals()})" if self._calls else self._step))
            self._live.start()
