"""The folder of a recorded run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from rlm.errors import RLMError, UsageError
from rlm.lab.passages import CitedPassage, passage
from rlm.lab.storage import (
    file_errors,
    format_errors,
    read_records,
    read_text,
    sha256,
    write_json,
    write_lines,
    write_text,
)
from rlm.lab.task import RunTask, load_task
from rlm.lab.traces import TRACE_FILE, Run, read_trace
from rlm.output.formats import inert_markdown
from rlm_tools.documents.corpus import Corpus

MANIFEST = "run.json"
ARTIFACT_FILES = {
    "worker_result": "worker_results.jsonl",
    "evidence_card": "evidence_cards.jsonl",
    "draft": "drafts.jsonl",
}
_INPUTS = (MANIFEST, "task.yaml", "documents.jsonl")
_OUTPUTS = ("plan.json", "verification.json", "policy_decision.json", "passages.jsonl", "final_answer.md")
RECORD_FILES = (*_INPUTS, TRACE_FILE, *ARTIFACT_FILES.values(), *_OUTPUTS)


class Manifest(BaseModel):
    """`version` is that of the whole folder. `corpus` holds absolute paths, for a replay."""

    version: Literal[1] = 1
    corpus: list[str]


class DocumentRecord(BaseModel):
    """Size and hash are those of the text as loaded."""

    name: str
    kind: str
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Recording:
    path: Path
    manifest: Manifest
    task: RunTask
    documents: list[DocumentRecord]
    passages: list[CitedPassage]
    run: Run


def documents_of(corpus: Corpus) -> list[DocumentRecord]:
    return [
        DocumentRecord(
            name=source.name, kind=source.kind, bytes=len(source.data), sha256=sha256(memoryview(source.data))
        )
        for source in corpus.sources
    ]


def check_unused(out: Path) -> None:
    with file_errors(out):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UsageError(f"{out} is already in use, and a run is never overwritten: name another --out.")


def write_inputs(out: Path, task_file: Path, paths: Sequence[Path], corpus: Corpus) -> None:
    manifest = Manifest(corpus=[str(path.absolute()) for path in paths])
    with file_errors(out):
        out.mkdir(parents=True, exist_ok=True)
        # This claims the folder: of two runs that start together, only one can create the file.
        (out / MANIFEST).touch(exist_ok=False)
    write_json(out / MANIFEST, manifest.model_dump())
    write_text(out / "task.yaml", read_text(task_file))
    write_lines(out / "documents.jsonl", (document.model_dump() for document in documents_of(corpus)))


def write_outputs(out: Path, run: Run, corpus: Corpus) -> None:
    """Every file is written in every mode, and for a failed run too."""
    plans, rounds, result = run.artifacts("plan"), run.artifacts("verification"), run.result
    write_json(out / "plan.json", plans[-1] if plans else {"assignments": []})
    for name, file in ARTIFACT_FILES.items():
        write_lines(out / file, run.artifacts(name))
    decisive = run.decisive("verification") or {"verdict": None}
    write_json(out / "verification.json", {**decisive, "rounds": rounds})
    ruling = {"decision": "deny", "reasons": [run.failure], "blocked_claims": []}
    write_json(out / "policy_decision.json", result.model_dump(include=set(ruling)) if result else ruling)
    cited = result.evidence if result else []
    write_lines(out / "passages.jsonl", (passage(evidence, corpus).model_dump() for evidence in cited))
    write_text(out / "final_answer.md", inert_markdown(_final_answer(run)) + "\n")


def _final_answer(run: Run) -> str:
    result = run.result
    if not result:
        return f"No answer. {run.failure}"
    if result.answer is None:
        return (
            f"No answer (status: {result.status}, decision: {result.decision}). "
            "The reasons are in policy_decision.json, and any drafts in drafts.jsonl."
        )
    cited = [f"- {each.source}, line {each.line}: {' '.join(each.quote.split())}" for each in result.evidence]
    if result.evidence_count > len(cited):
        cited.append(f"- and {result.evidence_count - len(cited):,} more")
    return "\n".join([result.answer, "", "## Evidence", "", *cited]) if cited else result.answer


def is_recording(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def read_recording(path: Path) -> Recording:
    """Needs only what is written before the first model call, so that a killed run opens too."""
    if not is_recording(path):
        raise RLMError(f"{path} is not the folder of a recorded run: make one with `rlm run`.")
    with format_errors(path / MANIFEST):
        manifest = Manifest.model_validate(json.loads(read_text(path / MANIFEST)))
    passages = path / "passages.jsonl"
    return Recording(
        path,
        manifest,
        load_task(path / "task.yaml"),
        read_records(path / "documents.jsonl", TypeAdapter(DocumentRecord)),
        read_records(passages, TypeAdapter(CitedPassage)) if passages.exists() else [],
        read_trace(path)[-1],
    )
