"""What stderr shows while a question is being answered."""

import sys
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from rlm.cli.terminal import safe
from rlm.events import CellRun, Event, Feedback, ModelCall, Notice, Repair, RunFinished, RunStarted, Span
from rlm.records import Result
from rlm.repl.shortening import head_and_tail

SHOWN_OUTPUT_CHARS = 2000


class Progress:
    """An event listener: notices always, a live line on a terminal, and with `verbose` every step."""

    def __init__(self, verbose: bool) -> None:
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
                # A download's own bar may follow, so the live line is hidden until the next event.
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
            for line in head_and_tail(text or "", SHOWN_OUTPUT_CHARS).splitlines():
                self._print(f"  | {line}", style)

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(Text(safe(text), style), soft_wrap=True)

    def _totals(self) -> str:
        return f"model calls: {self._calls:,}, tokens: {self._tokens:,}"

    def _refresh(self) -> None:
        if self._animated:
            self._spinner.text = Text(safe(f"{self._step} ({self._totals()})" if self._calls else self._step))
            self._live.start()
