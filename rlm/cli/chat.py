"""`rlm chat`."""

import sys
from collections.abc import Iterable, Iterator

import click

from rlm.api import Session
from rlm.cli.display import show_result
from rlm.cli.options import json_option, paths_argument, settings_options, verbose_option
from rlm.cli.progress import Progress
from rlm.cli.terminal import say, say_error
from rlm.config.options import Settings, cache_dir
from rlm.errors import RLMError, UsageError

_GOODBYES = ("exit", "quit", "/exit", "/quit")


@click.command("chat")
@paths_argument
@json_option
@verbose_option
@settings_options
def command(paths: tuple[str, ...], as_json: bool, verbose: bool, settings: Settings) -> None:
    """Ask questions, one a line, while the files, the model and the variables stay loaded.

    When an answer is held back with numbered readings, type a number to take one.
    Ctrl-C stops the question in hand. Ctrl-D or "exit" ends the chat.
    """
    if "-" in paths:
        raise UsageError("rlm chat reads its questions from stdin, so the documents must be files.")
    progress = Progress(verbose)
    interactive = sys.stdin.isatty()
    failed = can_pick = False
    with progress:
        session = Session.from_settings(list(paths), settings, progress)
    with session:
        for line in _until_goodbye(_typed_lines() if interactive else sys.stdin):
            try:
                with progress:
                    is_pick = can_pick and line.isdecimal()
                    result = session.choose(int(line)) if is_pick else session.ask(line)
                show_result(result, as_json)
                can_pick = is_pick or bool(result.alternatives)
                if result.alternatives:
                    say("Type a candidate's number to take it, or ask in other words.", dim=True)
            except RLMError as error:
                say_error(str(error))
                failed = True
            except KeyboardInterrupt:
                if not interactive:
                    raise
                say("Stopped.")
    sys.exit(1 if failed else 0)


def _until_goodbye(lines: Iterable[str]) -> Iterator[str]:
    for line in map(str.strip, lines):
        if line.lower() in _GOODBYES:
            return
        if line:
            yield line


def _typed_lines() -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.output import create_output

    history = cache_dir() / "chat-history-v1"
    try:
        history.parent.mkdir(parents=True, exist_ok=True)
        history.touch(mode=0o600)
    except OSError as error:
        raise RLMError(
            f"Cannot keep the history in {history}: {error.strerror}. Set RLM_CACHE_DIR."
        ) from None
    editor = PromptSession[str]("rlm> ", history=FileHistory(history), output=create_output(sys.stderr))
    say("Ask a question. Ctrl-D ends the chat.", dim=True)
    while True:
        try:
            yield editor.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
