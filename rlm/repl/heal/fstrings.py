"""F-strings that reuse their own quotes or hold a backslash, which only Python 3.12 and later accept."""

import regex

from rlm.repl.heal.edits import STRING, sub_in_code
from rlm.repl.source import parse_error

# Without a bound, each of many unclosed fields would be read to the end of the code.
MAX_NESTING = 5


def _bracketed(depth: int) -> str:
    inner = f"|{_bracketed(depth - 1)}" if depth > 1 else ""
    return rf"""[(\[{{](?:{STRING}|[^'"()\[\]{{}}]{inner})*+[)\]}}]"""


_BRACKETED = _bracketed(MAX_NESTING)
_FIELD = (
    rf"""\{{(?P<value>(?:{STRING}|{_BRACKETED}|!=|[^'"()\[\]{{}}:!\n])++)"""
    r"""(?:![rsa])?(?::[^{}'"\n]*)?\}"""
)
_FSTRING = (
    r"""\b[fF](?P<quote>\"{3}|'{3}|["'])"""
    rf"(?:\{{\{{|\}}\}}|\\.|{_FIELD}|(?!(?P=quote))[^{{}}\\])*+(?P=quote)"
)


def to_format_calls(code: str) -> str:
    """Those that this Python accepts stay as they are."""
    return sub_in_code(_FSTRING, _format_call, code)


def _format_call(found: regex.Match[str]) -> str:
    if not parse_error(found[0]):
        return found[0]
    edges = [found.start() + 1, *(edge for span in found.spans("value") for edge in span), found.end()]
    template = "".join(found.string[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return f"{template}.format({', '.join(f'({value})' for value in found.captures('value'))})"
