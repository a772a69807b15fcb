"""Finds the code in a model's reply, whatever it is wrapped in."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rlm.models.pieces import MARKERS, PIECE, without_thinking
from rlm.repl.source import parse_error

# Larger than any profile's reply limit. It bounds the work that a runaway server can cause.
MAX_REPLY_CHARS = 200_000

_LANGUAGE = re.compile(r"[ \t]*\{?\.?(?P<name>[\w+#-]+)\}?(?P<rest>(?:[ \t:][^\n]*)?)(?:\n|\Z)")
_PYTHON_TAG = re.compile(r"i?py(thon)?[\d.]*(-repl)?|pycon|repl|tool_code|code", re.IGNORECASE)
_SCRIPT_TAGS = ("js", "javascript", "ts", "typescript")
_STATEMENT = re.compile(
    r"""[ \t]*(?:>>>[ ])?(?:
        (?:(?:const|let|var)[ ])?[A-Za-z_][\w.]*(?:,[ ]*\w+)*(?:\[.*\])?(?::[ ]\w+)?[ ]*[-+*/|]?=(?!=)
      | [A-Za-z_][\w.]*\(
      | import[ ][\w.]+(?:$|,|;|[ ]as[ ]) | from[ ][\w.]+[ ]import[ ]
      | (?:def|class)[ ]\w+[(:] | for[ ][\w, ()]+[ ](?:in|of)[ ]\S*(?:[(\[].*|:|$)
      | (?:if|elif|while|with)[ ].*:$ | (?:try|else|except.*|finally):
    )""",
    re.VERBOSE,
)
_SENTENCE = re.compile(
    r"[*_]*[A-Z][a-z']*[,:.!*]*(?: [^=(]|$)|(?!if |elif |while )[a-z]+(?: [a-z]+){2,}[.!]?$|(?:'''|``?)$"
)
_ANSWER_CALL = re.compile(r"\bFINAL(?:_VAR)?\(")
_LONE_ANSWER = re.compile(r"FINAL(?:_VAR)?\([^()]*\)")
_ANSWER_LINE = r"FINAL(?:_VAR)?\(.*\)"
_ANSWER_OPENS_LINE = re.compile(
    rf"^[ *`]*(?i:[\w ]{{0,12}}answer\**:)?[ *`]*({_ANSWER_LINE})[ *`.]*$", re.MULTILINE
)
_ANSWER_ENDS_LINE = re.compile(rf"\b({_ANSWER_LINE})[ *`.!]*$", re.MULTILINE)
_LABELLED_ANSWER = re.compile(
    r"^[#* ]*(?:FINAL|(?i:final[ _]answer))\**(?::|$)[*\s]*(\S.*?)[.*]*\Z"
    r"|<answer>([^<>]+)</answer>\Z"
    r"|\\boxed\{([\d,.-]+)\}[\s\\\])$.]*\Z",
    re.MULTILINE,
)
_OUTPUT = re.compile(r"\s*(?:\**(?:output|observation)\**:|```output)", re.IGNORECASE)
_CODE_FIELD = re.compile(r'"(?:code|python|input)"\s*:\s*("(?:[^"\\]|\\.)*")')


class ExtractedCode(NamedTuple):
    """`visible` is the reply without its thinking. `cut_off` says that it breaks off inside its code."""

    code: str | None
    visible: str
    cut_off: bool = False


def read_reply(reply: str) -> ExtractedCode:
    """The code of a reply as one cell. An answer given in words becomes a call of FINAL."""
    if len(reply) > MAX_REPLY_CHARS:
        return ExtractedCode(None, "", cut_off=True)
    visible = _before_imagined_output(without_thinking(reply.replace("\r\n", "\n")))
    pieces = list(PIECE.finditer(visible))
    if any(map(_is_cut_off, pieces)):
        return ExtractedCode(None, visible, cut_off=True)
    python, unlabelled, marked = _classify(pieces)
    prose = PIECE.sub("\n", visible)
    code = _join(python or unlabelled or list(_tool_calls(visible)) or list(_bare_code(prose)))
    if not _ANSWER_CALL.search(code):
        set_apart = [*filter(_LONE_ANSWER.fullmatch, unlabelled), *marked]
        code += "\n" + _stated_answer(prose, set_apart, has_code=bool(code))
    return ExtractedCode(code.strip("\n") or None, visible)


def _is_cut_off(piece: re.Match[str]) -> bool:
    is_open = bool(piece["fence"]) and not piece["closer"]
    return is_open and "never closed" in str(parse_error(_block(piece)[1]))


def _classify(pieces: list[re.Match[str]]) -> tuple[list[str], list[str], list[str]]:
    """The blocks labelled as Python, other blocks that look like code, and marked answers as FINAL calls."""
    python, unlabelled, marked = [], [], []
    for piece in pieces:
        language, body = _block(piece)
        if piece["answer"] is not None:
            marked.append(_answer_call(piece["answer"]))
        elif body and _PYTHON_TAG.fullmatch(language):
            python.append(body)
        elif language in ("", *_SCRIPT_TAGS) and _is_code(body):
            unlabelled.append(body)
    return python, unlabelled, marked


def _stated_answer(prose: str, set_apart: list[str], has_code: bool) -> str:
    """The last answer given outside the code, as a call of FINAL, or "". `set_apart` ones win."""
    answers = (_ANSWER_OPENS_LINE if has_code else _ANSWER_ENDS_LINE).findall(prose) + set_apart
    if not has_code and not answers:
        answers = [_answer_call("".join(texts)) for texts in _LABELLED_ANSWER.findall(prose)]
    return answers[-1] if answers else ""


def _before_imagined_output(reply: str) -> str:
    """A model may write its code's output itself, and go on from there. Nothing after that is sound."""
    for piece in PIECE.finditer(reply):
        if _PYTHON_TAG.fullmatch(_block(piece)[0]) and _OUTPUT.match(reply, piece.end()):
            return reply[: piece.end()]
    return reply


def _block(piece: re.Match[str]) -> tuple[str, str]:
    """The language and text of a piece. Both are empty for quoted text."""
    language, body = "", piece["fenced"] or ""
    if tagged := piece["tagged"] or piece["marked"]:
        inner = PIECE.search(tagged)
        # `<code>` also marks a name in running text, so it is trusted no more than a fence without a label.
        language = "" if (piece["tag"] or "").lower() == "code" else "python"
        body = _block(inner)[1] if inner and inner["fence"] else tagged
    elif label := _LANGUAGE.match(body):
        if _PYTHON_TAG.fullmatch(label["name"]) and "(" in label["rest"]:
            language, body = "python", body[label.start("rest") :].lstrip(": \t")
        elif _PYTHON_TAG.fullmatch(label["name"]) or not _STATEMENT.match(body):
            language, body = label["name"].lower(), body[label.end() :]
    body = re.sub(MARKERS, lambda markers: _answer_call(markers["answer"]), body)
    body = re.sub(r"\A\s*python3?\n", "", body)
    return language, textwrap.dedent(body).strip("\n").rstrip()


def _is_code(text: str) -> bool:
    """Whether text looks like code. A quoted line such as `level=warn` parses too, but calls nothing."""
    statements = any(_STATEMENT.match(line) for line in text.splitlines())
    return statements and bool(re.search(r"\w\(|\bimport |\bcontext\b", text))


def _tool_calls(text: str) -> Iterator[str]:
    """The code of a function call that was written out as JSON."""
    for quoted in _CODE_FIELD.findall(text):
        with suppress(ValueError):
            if _is_code(code := json.loads(quoted, strict=False)):
                yield code


def _bare_code(prose: str) -> Iterator[str]:
    """From the first statement to the last, with sentences between them left out."""
    lines = [re.sub(r"^`([^`]+)`\.?$", r"\1", line) for line in prose.splitlines()]
    first = next((at for at, line in enumerate(lines) if _STATEMENT.match(line)), len(lines))
    code = textwrap.dedent("\n".join(lines[first:])).strip()
    if parse_error(code):
        kept = (line for line in code.splitlines() if _STATEMENT.match(line) or not _SENTENCE.match(line))
        code = "\n".join(kept).strip()
        code = re.sub(r"(?<=\))[.`*]+\Z", "", code)
    if _is_code(code):
        yield code


def _join(blocks: list[str]) -> str:
    """Blocks run in order. Of several that answer, the last is the model's correction of the others."""
    kept: list[str] = []
    for block in dict.fromkeys(blocks):
        if _ANSWER_CALL.search(block) and any(map(_ANSWER_CALL.search, kept)):
            if _LONE_ANSWER.fullmatch(block):
                continue
            kept = [earlier for earlier in kept if not _ANSWER_CALL.search(earlier)]
        kept.append(block)
    return "\n".join(kept)


def _answer_call(text: str) -> str:
    """A call of FINAL with the typed value that `text` spells, or else with the text."""
    text = text.strip()
    if text in ("None", "True", "False"):
        return f"FINAL({text})"
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text):
        text = text.replace(",", "")
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        # As a number, a version such as 1.10 would lose a digit.
        if not isinstance(value, float) or repr(value) == text:
            return f"FINAL({value!r})"
    return f"FINAL({text!r})"
