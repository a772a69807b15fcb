"""Changes to source text that leave the rest, strings and comments above all, as it was."""

import ast
from collections.abc import Callable, Iterable

import regex

STRING = (
    r"""(?s:'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\")"""
    r"""|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
)


def sub_in_code(pattern: str, replacement: str | Callable[[regex.Match[str]], str], code: str) -> str:
    """Replace the matches that start outside strings and comments."""
    # After a backslash, a quote opens no string: trying each of many would take quadratic time.
    return regex.sub(
        rf"""(?:{pattern})|(?:{STRING}|#.*|\\['"])(*SKIP)(*FAIL)""", replacement, code, flags=regex.M
    )


def replace_nodes(code: str, edits: Iterable[tuple[ast.expr | ast.stmt, str]]) -> str:
    """Put new text in the place of nodes, which must not overlap."""
    data = code.encode()  # Nodes count their columns in bytes.
    starts = [0]
    for line in data.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    for node, text in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = starts[node.lineno - 1] + node.col_offset
        end = starts[node.end_lineno - 1] + node.end_col_offset
        data = data[:start] + text.encode() + data[end:]
    return data.decode()
