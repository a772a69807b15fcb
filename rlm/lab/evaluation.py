"""Runs a file of tasks, keeping each score and trace as it comes, so that it can resume."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter

from rlm.api import Session
from rlm.config.options import Settings
from rlm.errors import Cancelled, RLMError, UsageError
from rlm.events import Artifact, Event, Listener, Notice
from rlm.ingest.walk import expand
from rlm.lab.grading import Expected, Outcome, grade
from rlm.lab.storage import file_errors, parse_lines, read_records, read_text, sha256, write_lines
from rlm.models.failures import FatalModelError
from rlm.models.resolve import resolve_model
from rlm.records import DISAGREEMENT, Result, Status, Usage


class Task(Expected):
    """`files` are relative to the task file."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    files: list[str] = Field(min_length=1)
    skill: str = "unnamed"
    difficulty: str = "unrated"


class Score(BaseModel):
    """A line of results.jsonl. `fingerprint` covers the task, its files and the settings."""

    version: Literal[1] = 1
    task: Task
    fingerprint: str
    model: str
    mode: str
    outcome: Outcome | Literal["error"]
    status: Status | None = None
    answer: str | None = None
    draft: str | None = None
    reasons: list[str] = []
    usage: Usage
    # A small model's vote: its candidates, the share behind the leader, and the outcome had it been accepted.
    candidates: list[JsonValue] = []
    agreement: float | None = None
    outcome_if_agreed: Outcome | None = None

    def at_agreement(self, threshold: float) -> "Score":
        """The score if this share of the candidates had had to agree."""
        if self.agreement is None or self.outcome_if_agreed is None:
            return self
        outcome = self.outcome_if_agreed if self.agreement >= threshold else "declined"
        return self.model_copy(update={"outcome": outcome})


def load_tasks(path: Path, only: Sequence[str] = ()) -> list[Task]:
    tasks = list(parse_lines(path, read_text(path).split("\n"), TypeAdapter(Task)))
    ids = Counter(task.id for task in tasks)
    if not tasks:
        raise RLMError(f"{path} holds no tasks.")
    if repeated := [name for name, times in ids.items() if times > 1]:
        raise RLMError(f"{path}: more than one task has the id {repeated[0]!r}.")
    if unknown := [name for name in only if name not in ids]:
        raise UsageError(f"{path} has no task with the id {unknown[0]!r}.")
    return [task for task in tasks if not only or task.id in only]


def _if_agreed(task: Task, result: Result) -> Outcome:
    """The outcome, had disagreement not held the answer back."""
    if result.reasons != [DISAGREEMENT]:
        return grade(task, result)
    if result.status != "answered":
        return grade(task, Result(status="not_found", decision="allow"))
    return grade(task, Result(status="answered", decision="allow", value=result.alternatives[0].value))


class Evaluation:
    """One model in one mode, scored into one folder. Every task gets a fresh sandbox."""

    def __init__(self, task_file: Path, out: Path | None, settings: Settings, on_event: Listener) -> None:
        self._task_file, self._settings, self._on_event = task_file, settings, on_event
        self._model, _ = resolve_model(
            settings.model, settings.api_base, settings.profile, lambda text: on_event(Notice(text=text))
        )
        self.out = out or self._default_folder()
        self._results = self.out / "results.jsonl"
        self._kept = self._read_kept()

    def scores(self, tasks: Sequence[Task], redo: bool) -> Iterator[tuple[Score, bool]]:
        """Each task's score as it ends, and whether it was kept from before. Errors are tried again."""
        # Done for all tasks first, so that a missing file stops the run before any model time is spent.
        files = dict.fromkeys(name for task in tasks for name in task.files)
        digests = {name: self._digest(name) for name in files}
        with file_errors(self.out):
            self.out.mkdir(parents=True, exist_ok=True)
        for task in tasks:
            fingerprint = self._fingerprint(task, [digests[name] for name in task.files])
            kept = self._kept.get(task.id)
            if kept and kept.fingerprint == fingerprint and kept.outcome != "error" and not redo:
                yield kept, True
                continue
            score = self._kept[task.id] = self._run(task, fingerprint)
            with file_errors(self._results), self._results.open("a", encoding="utf-8") as file:
                file.write(json.dumps(score.model_dump()) + "\n")
            yield score, False

    def _fingerprint(self, task: Task, digests: list[str]) -> str:
        """A hash of the inputs. Newer fields count only when set, so that stored scores stay valid."""
        ignored = {"trace", "cache", "model"}
        if not self._settings.strict:
            ignored.add("strict")
        unset = {name for name in ("also", "scale") if not getattr(task, name)}
        parts = [task.model_dump(exclude=unset), self._settings.model_dump_json(exclude=ignored), *digests]
        if (profile := self._settings.profile or "").endswith(".toml"):
            parts.append(read_text(Path(profile)))
        return sha256(json.dumps(parts).encode())

    def _run(self, task: Task, fingerprint: str) -> Score:
        trace = self.out / "traces" / f"{quote(task.id, safe='')}.jsonl"
        settings = self._settings.model_copy(update={"trace": trace})
        paths = [self._task_file.parent / name for name in task.files]
        score = Score(
            task=task,
            fingerprint=fingerprint,
            model=self._model.name,
            mode=settings.mode,
            outcome="error",
            usage=Usage(),
        )
        started = time.monotonic()
        vote: dict[str, Any] = {}

        def listen(event: Event) -> None:
            if isinstance(event, Artifact) and event.name == "candidates":
                vote.update(event.data)
            self._on_event(event)

        try:
            with Session.from_settings(paths, settings, listen, self._model) as session:
                result = session.ask(task.question)
        except (FatalModelError, Cancelled, UsageError):
            raise
        except RLMError as error:
            score.reasons = [str(error)]
        else:
            score = score.model_copy(update=vote)
            score.outcome, score.status, score.usage = grade(task, result), result.status, result.usage
            score.answer, score.draft, score.reasons = result.answer, result.draft, result.reasons
            score.outcome_if_agreed = _if_agreed(task, result) if vote else None
        score.usage.seconds = time.monotonic() - started
        return score

    def _read_kept(self) -> dict[str, Score]:
        """The latest score of each task."""
        if not self._results.exists():
            return {}
        scores = read_records(self._results, TypeAdapter(Score))
        for score in scores:
            if (score.model, score.mode) != (self._model.name, self._settings.mode):
                raise UsageError(
                    f"{self.out} holds the scores of {score.model} in {score.mode} mode: name another --out."
                )
        # Written anew, so that the next score does not continue a line that a crash cut short.
        whole = self._results.with_suffix(".part")
        write_lines(whole, (score.model_dump() for score in scores))
        with file_errors(self._results):
            whole.replace(self._results)
        return {score.task.id: score for score in scores}

    def _default_folder(self) -> Path:
        mode = self._settings.mode
        identity = json.dumps([str(self._task_file.resolve()), self._model.name])
        return Path("runs", f"{self._task_file.stem}-{mode}-{sha256(identity.encode())[:8]}")

    def _digest(self, name: str) -> str:
        digest = hashlib.sha256()
        for path in expand([self._task_file.parent / name])[0]:
            with file_errors(path), path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
