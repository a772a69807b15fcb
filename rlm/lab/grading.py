"""Strict grading: an answer is right only if it says what was expected and nothing else."""

import json
import math
import re
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from rlm.records import Result
from rlm_tools.text.words import content_stems, words

Outcome = Literal["right", "wrong", "declined"]

# Digits inside a name (`disk2`, `db-02`, `1.2.3`) are no number.
NUMBER = re.compile(
    r"(?<![\w.])(?<![a-z]-)(?P<minus>[-−–][$€£]?)?(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)"
    r"(?!\d|\.\d)(?:\s*(?P<scale>thousand|million|billion|trillion))?"
)
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
CITATION_MARK = re.compile(r"(?<=[\w.%)\]])\s*\[[a-z]?\d+(?:,\s*[a-z]?\d+)*\]")
DENIED_NUMBER = re.compile(r"\bnot \W?\d")
LONE_ITEM = re.compile(r"[,;] *\w+ *(?:[,;.]|$)")
NEGATION = re.compile(r"\b(?:not|no|never|neither|cannot)\b|n['’]t\b")


class Expected(BaseModel):
    """A question and its true answer. `kind` follows from the answer's type where it is not given."""

    question: str = Field(min_length=1)
    answer: bool | int | float | str | list[str | int | float] | None
    kind: Literal["number", "text", "list", "absent", "boolean"] | None = None
    tolerance: float = Field(default=0, ge=0)
    # Other right spellings.
    also: list[str | int | float] = []
    # The unit of `answer`. A value in that unit or in plain units is right.
    scale: Literal["thousand", "million", "billion", "trillion", "percent", ""] | None = None

    @model_validator(mode="after")
    def _settle_kind(self) -> Self:
        if self.answer is None:
            self.kind = self.kind or "absent"
        elif isinstance(self.answer, bool):
            self.kind = "boolean"
        elif isinstance(self.answer, list):
            self.kind = self.kind or "list"
        else:
            self.kind = self.kind or ("text" if isinstance(self.answer, str) else "number")
        types = {"number": (int, float), "text": (str, int, float), "list": (list,), "absent": (type(None),)}
        types["boolean"] = (bool,)
        if not isinstance(self.answer, types[self.kind]) or self.answer == "":
            raise ValueError(f"{json.dumps(self.answer)} is not an answer of the kind {self.kind!r}")
        return self


def grade(expected: Expected, result: Result) -> Outcome:
    """An allowed answer, "not in these files" too, is right or wrong. Any other run has declined."""
    if result.decision != "allow":
        return "declined"
    if result.status == "not_found":
        return "right" if expected.kind == "absent" else "wrong"
    if result.status != "answered":
        return "declined"
    return "right" if matches(expected, result.answer if result.value is None else result.value) else "wrong"


def matches(expected: Expected, given: JsonValue) -> bool:
    spellings = [expected.answer, *expected.also]
    return any(_matches(expected.model_copy(update={"answer": each}), given) for each in spellings)


def _matches(expected: Expected, given: JsonValue) -> bool:
    if expected.answer is None:
        return False
    if isinstance(given, bool) or isinstance(expected.answer, bool):
        return _truth(given) is not None and _truth(given) == _truth(expected.answer)
    if expected.kind == "number" and isinstance(expected.answer, int | float):
        return _matches_number(expected, expected.answer, given)
    items = expected.answer if isinstance(expected.answer, list) else [expected.answer]
    return _matches_items(expected, items, given)


def _matches_number(expected: Expected, answer: float, given: JsonValue) -> bool:
    unit = 0.01 if expected.scale == "percent" else SCALES.get(expected.scale or "", 1)
    return not DENIED_NUMBER.search(_text(given)) and any(
        _close(number, answer * times, expected.tolerance * times)
        for number in _possible_values(given, expected.scale)
        for times in {1, unit}
    )


def _matches_items(expected: Expected, items: Sequence[JsonValue], given: JsonValue) -> bool:
    wanted = [_text(item) for item in items]
    if isinstance(given, list):
        given = [_expected_figure(_only_cell(each), items, expected.tolerance) for each in given]
        for text in map(_text, given):
            if not any(item in text for item in wanted):
                return False
    return _says_only(wanted, _text(given), _text(expected.question))


def _truth(value: object) -> bool | None:
    return {"true": True, "yes": True, "false": False, "no": False}.get(str(value).lower().strip(" ."))


def _close(given: float, true: float, tolerance: float) -> bool:
    # Allow for floating-point rounding on top of the tolerance.
    return abs(given - true) <= tolerance + 16 * math.ulp(true) + 1e-9


def _only_cell(row: JsonValue) -> JsonValue:
    """The value of a one-column row, so that the column's name is not graded as part of the answer."""
    return next(iter(row.values())) if isinstance(row, dict) and len(row) == 1 else row


def _expected_figure(given: JsonValue, items: Sequence[JsonValue], tolerance: float) -> JsonValue:
    """The nearest of `items` within `tolerance` of the number `given`, or else `given` itself."""
    if not isinstance(given, int | float) or abs(given) >= 1e300:
        return given
    figures = [item for item in items if isinstance(item, int | float) and _close(given, item, tolerance)]
    return min(figures, key=lambda item: abs(item - given), default=given)


def _possible_values(given: JsonValue, unit: str | None) -> list[float]:
    """What the only number given may stand for: "4 thousand" is 4 of the unit asked for, or 4000."""
    if isinstance(given, int | float) and not isinstance(given, bool):
        return [given] if abs(given) < 1e300 else []
    found = {
        (float(match["digits"].replace(",", "")) * (-1 if match["minus"] else 1), match["scale"])
        for match in NUMBER.finditer(_text(given))
    }
    if len(found) != 1:
        return []
    [(number, scale)] = found
    in_full = number * SCALES.get(scale, 1)
    return [in_full] if unit in SCALES and scale not in (None, unit) else [number, in_full]


def _says_only(items: list[str], text: str, question: str) -> bool:
    """Whether `text` has every item, and besides them only stop words and words of the question."""
    for item in sorted(set(items), key=len, reverse=True):
        no_sign = r"(?<!(?<!\w)[-−–])" if item[:1].isdigit() else ""
        text, times = re.subn(rf"(?<!\w)(?<!\d\.){no_sign}{re.escape(item)}(?![\w+#]|\.\d)", " … ", text)
        if not times:
            return False
    if NEGATION.search(text) and not NEGATION.search(question):
        return False
    # "Or" hedges the answer. A lone word in a list is an extra item, even a stop word like "IT" or "A".
    if ("or" in words(text) and "or" not in words(question)) or LONE_ITEM.search(text):
        return False
    # A question such as "A or B?" names the wrong options too, so its words may not be repeated.
    offered = any(_terms(item) and _terms(item) <= _terms(question) for item in items)
    return _terms(text) <= _terms("answer" if offered else f"answer {question}")


def _terms(text: str) -> set[str]:
    return {*content_stems(text), *re.findall(r"\d+", text)}


def _text(value: JsonValue) -> str:
    if isinstance(value, dict):
        return " ; ".join(f"{_text(key)} : {_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return " ; ".join(map(_text, value))
    return CITATION_MARK.sub("", " ".join(str(value).casefold().split()))
