"""The YAML task of a recorded run."""

from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Annotated

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rlm.errors import RLMError
from rlm.lab.grading import Expected
from rlm.lab.storage import format_errors, read_text
from rlm.prompts import render


def _as_list(value: object) -> list[object]:
    if value is None:
        return []
    items = value if isinstance(value, list) else [value]
    return [_as_typed(item) for item in items]


def _as_typed(item: object) -> object:
    """YAML reads the sentence "Tone: plain" as a mapping."""
    if isinstance(item, dict) and len(item) == 1:
        [(start, rest)] = item.items()
        if isinstance(rest, str | int | float):
            return f"{start}: {rest}"
    return item


Texts = Annotated[list[str], BeforeValidator(_as_list)]


class RunTask(BaseModel):
    """The model sees only `prompt()`: the other fields could give the answer away."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = Field(min_length=1)
    title: str
    question: str = Field(min_length=1)
    expected_output_type: str | None = None
    success_criteria: Texts = []
    constraints: Texts = []
    evaluation_questions: Texts = []
    relevant_sources: Texts = []
    expected_answer: int | float | str | list[str | int | float] | None = None

    def prompt(self) -> str:
        guidance = {"output_type": self.expected_output_type, "constraints": self.constraints}
        return render("lab/task", question=self.question, **guidance)

    def expected(self) -> Expected | None:
        if self.expected_answer in (None, ""):
            return None
        return Expected(question=self.question, answer=self.expected_answer)

    def relevant_among(self, names: Sequence[str]) -> set[str]:
        """The sources that `relevant_sources` names in full, by file name, or without the ending."""
        found = set()
        for wanted in self.relevant_sources:
            matching = [wanted] if wanted in names else [name for name in names if _is_named(name, wanted)]
            if len(matching) != 1:
                problem = "fits several documents" if matching else "is not in the corpus"
                raise RLMError(f"The task's relevant source {wanted!r} {problem}.")
            found.add(matching[0])
        return found


def _is_named(source: str, wanted: str) -> bool:
    path = PurePath(source)
    return PurePath(wanted).name.casefold() in (path.name.casefold(), path.stem.casefold())


class _Loader(yaml.SafeLoader):
    """Keeps `no` and `2024-01-31` as the text that was typed."""


for _tag in ("bool", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def load_task(path: Path) -> RunTask:
    try:
        fields = yaml.load(read_text(path), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise RLMError(f"{place}: not valid YAML ({getattr(error, 'problem', None) or error}).") from None
    if not isinstance(fields, dict):
        raise RLMError(f"{path} is not a task: it needs the fields id, title and question.")
    with format_errors(path):
        return RunTask.model_validate({str(name).lower(): value for name, value in fields.items()})
