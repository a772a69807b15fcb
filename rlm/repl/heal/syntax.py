"""Repairs for code that does not parse. They are kept only if, together, they make it parse."""

import html
import re
import textwrap
from collections.abc import Iterator

from rlm.repl.heal.edits import STRING, sub_in_code
from rlm.repl.heal.fstrings import to_format_calls
from rlm.repl.heal.javascript import from_javascript
from rlm.repl.source import parse_error

MAX_CHARS = 20_000
MAX_REPAIRS = 12
# How many attempts may be parsed for one cell.
MAX_ATTEMPTS = 300

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BLOCK_HEAD = re.compile(r"\s*(?:if|elif|else|for|while|def|class|try|except|finally|with)\b")
_GROUPED_ANSWER = r"\bFINAL\(-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\)"
_TYPOGRAPHY = str.maketrans("“”„‘’−–\u00a0（），：", '"""\'\'-- (),:', "\u200b\ufeff")

Attempt = tuple[str, str]


def mend_syntax(code: str) -> tuple[str, list[str]]:
    """The mended code and what was done to it, or the code as it came."""
    seen = {code}

    def search(current: str, error: SyntaxError, notes: list[str]) -> tuple[str, list[str]] | None:
        for attempt, note in (*_throughout(current), *_at_error(current, error)):
            if attempt in seen or not attempt.strip() or len(seen) > MAX_ATTEMPTS:
                continue
            seen.add(attempt)
            if not (remaining := parse_error(attempt)):
                return attempt, [*notes, note]
            if len(notes) < MAX_REPAIRS and (found := search(attempt, remaining, [*notes, note])):
                return found
        return None

    # As Python, a figure with separators is several arguments, if it parses at all.
    joined = sub_in_code(_GROUPED_ANSWER, lambda figure: figure[0].replace(",", ""), code)
    notes = ["removed a figure's separators"] if joined != code else []
    if not (error := parse_error(joined)):
        return joined, notes
    return (search(joined, error, notes) if len(code) <= MAX_CHARS else None) or (code, [])


def _throughout(code: str) -> Iterator[Attempt]:
    """Slips that come from how the text was produced, and so recur in it."""
    if code.lstrip().startswith(">>> "):
        typed = re.findall(r"^\s*(?:>>>|\.\.\.) (.*)", code, re.MULTILINE)
        yield "\n".join(typed), "removed interpreter prompts"
    if "\n" not in code:
        yield sub_in_code(r"\\n", "\n", code), "turned \\n into line breaks"
    if re.search(r"&(?:lt|gt|quot|amp|#39|#x27);", code):
        yield html.unescape(code), "decoded HTML entities"
    yield to_format_calls(code), "wrote an f-string as format()"
    yield textwrap.dedent(code), "removed the common indentation"
    yield re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(4), code), "turned tabs into spaces"
    yield sub_in_code(r'“([^“”"\n]*)”', r'"\1"', code), "used plain quotes"
    yield sub_in_code(r"[^\x00-\x7f]", lambda c: c[0].translate(_TYPOGRAPHY), code), "used plain punctuation"
    yield sub_in_code(r"(?<=\w)\\_", "_", code), "removed Markdown escapes"
    yield sub_in_code(r"^[!%](?:pip|time|load_ext|matplotlib)\b.*\n?", "", code), "removed notebook commands"
    yield sub_in_code(r"\belse if\b(?=.*:\s*$)|\belseif\b|\belsif\b", "elif", code), "wrote elif"
    yield from_javascript(code), "turned JavaScript syntax into Python"


def _at_error(code: str, error: SyntaxError) -> Iterator[Attempt]:
    lines = code.split("\n")
    at = min(max((error.lineno or 1) - 1, 0), len(lines) - 1)
    column = max((error.offset or 1) - 1, 0)
    if "was never closed" in error.msg:
        yield _close_bracket(lines, at, _CLOSERS[error.msg[1]])
        return
    # With more than one line to choose from, the extent of the block would be a guess.
    rest = [line for line in lines[at + 1 :] if line.strip() and not line.startswith(("FINAL(", "print("))]
    if error.msg.startswith("expected an indented block") and not rest:
        yield "\n".join([*lines[:at], f"    {lines[at]}", *lines[at + 1 :]]), f"indented line {at + 1}"
    above = next((line for line in reversed(lines[:at]) if line.strip()), "")
    for line, note in _line_repairs(lines[at], above, column, error.msg):
        yield "\n".join([*lines[:at], line, *lines[at + 1 :]]), f"{note} on line {at + 1}"
    # For a head such as `for x in f(y:`, the parser reports the colon and not the open bracket.
    if _BLOCK_HEAD.match(lines[at]) and _surplus(lines[at], "(") > 0:
        yield _close_bracket(lines, at, ")")


def _line_repairs(line: str, above: str, column: int, message: str) -> Iterator[Attempt]:
    bare = _without_comment(line)
    lacks_colon = _BLOCK_HEAD.match(bare) and not re.search(r":(?![^\[]*\])", _masked(bare))
    if message == "expected ':'" or lacks_colon:
        yield f"{bare.rstrip(';')}:", "added a colon"
    if message.startswith("unmatched"):
        # Only at the end of a line: in the middle, an opening bracket may be missing instead.
        if re.fullmatch(r"[)\]}]+:?", bare[column:]):
            yield bare[:column] + bare[column + 1 :], "removed a surplus bracket"
    elif opener := re.search(r"does not match opening parenthesis '(.)'", message):
        closer = _CLOSERS[opener[1]]
        if _surplus(line, opener[1]) > 0:
            yield line[:column] + closer + line[column:], f"added {closer}"
        yield line[:column] + closer + line[column + 1 :], f"corrected a bracket to {closer}"
    else:
        yield from _statement_repairs(line, above, column, message)


def _statement_repairs(line: str, above: str, column: int, message: str) -> Iterator[Attempt]:
    """At most one repair, for an error that is not about brackets."""
    bare, ending = _without_comment(line), re.fullmatch(r"([^()]*)(\)+)", line[column:])
    if message.startswith("unterminated string") and ending:
        yield line[:column] + ending[1] + line[column:].lstrip("rfb")[0] + ending[2], "closed a string"
    elif message == "unexpected indent":
        yield _indent(above) + line.lstrip(), "corrected the indentation"
    elif "Missing parentheses in call to 'print'" in message:
        yield re.sub(r"\bprint\s+(.*)", r"print(\1)", bare), "called print"
    elif answer := re.fullmatch(r"(\s*FINAL(?:_VAR)?) +([\w\"'].*)", bare):
        yield f"{answer[1]}({answer[2]})", "called FINAL"
    elif "Maybe you meant '=='" in message and _BLOCK_HEAD.match(line):
        yield line[:column] + line[column:].replace("=", "==", 1), "compared with =="
    elif words := re.fullmatch(r"(\s*FINAL\()([\w$€£][^\"'=+*?<>\[\]{}]*)\)", bare):
        if not re.search(r"\w[(_]|[a-z]\.[a-z]|\b(?:if|for|lambda)\b|[-/,]\s*$", words[2]):
            yield f"{words[1]}{words[2].strip()!r})", "quoted the answer"
    elif re.fullmatch(r"[A-Z][a-z']*,?(?: [\w,'-]+){2,}[.:!]?", line):
        yield f"# {line}", "made a sentence a comment"


def _close_bracket(lines: list[str], first: int, closer: str) -> Attempt:
    """Close at the end of the statement, which goes on while lines are indented further."""
    last = first
    if not (_BLOCK_HEAD.match(lines[first]) and _without_comment(lines[first]).endswith(":")):
        depth = len(_indent(lines[first]))
        while last + 1 < len(lines) and len(_indent(lines[last + 1])) > depth:
            last += 1
    bare = _without_comment(lines[last]).rstrip(";")
    closed = f"{bare[:-1]}{closer}:" if bare.endswith(":") else bare + closer
    return "\n".join([*lines[:last], closed, *lines[last + 1 :]]), f"added {closer} on line {last + 1}"


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _without_comment(line: str) -> str:
    return sub_in_code(r"#.*", "", line).rstrip()


def _masked(line: str) -> str:
    """The line without its strings and comment."""
    return sub_in_code(rf"{STRING}|#.*", "", line)


def _surplus(line: str, opener: str) -> int:
    masked = _masked(line)
    return masked.count(opener) - masked.count(_CLOSERS[opener])
