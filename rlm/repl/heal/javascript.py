"""JavaScript syntax as Python, for code that does not parse. `foreign_names` mends names and methods."""

import regex

from rlm.repl.heal.edits import sub_in_code

_DECLARE = r"(?:const|let|var)\s+"
_CONDITION = r"(?:[=!<>]=|[^?(),:=\n]|\([^()\n]*\))+"
_REWRITES = (
    # Elsewhere, `//` divides.
    (r"(?<=^[ \t]*|[;{][ \t]*)//", "#"),
    (r"(?<=[\w)\]\"'] +)//(?= *[A-Za-z]+ [A-Za-z]+(?<! (?:if|for|and|or|in|is|else))\b)", "#"),
    (r"(?s:(?<=^[ \t]*)/\*.*?\*/)", ""),
    (r"^([ \t]*(?:for|if|while) *\(.*\)) *\{ *([^{}\n]+?) *\}$", "\\1 {\n\\2\n}"),
    (rf"\bfor\s*\((?:{_DECLARE})?(\w+|\[[\w, ]+\])\s+(?:of|in)\s+(.*)\)(?=\s*[{{:]?\s*$)", r"for \1 in \2"),
    (rf"\bfor\s*\((?:{_DECLARE})?(\w+) *= *(\w+); *\1 *< *([^;=]+); *\1\+\+\)", r"for \1 in range(\2, \3)"),
    (rf"(?<=^[ \t]*|; *|for ){_DECLARE}(?=[\w\[])", ""),
    (r"\bfunction\s+(?=\w+\s*\()", "def "),
    (r"\bnew\s+(?=[A-Z]\w*\()", ""),
    (r"([=!])==", r"\1="),
    (rf"(?<=(?<![=!<>])= |\(|, |return )({_CONDITION}) \? ([^?:\n]+) : ", r"\2 if \1 else "),
    (r" *&& *", " and "),
    (r" *\|\| *", " or "),
    (r"(?<=[ (])!(?=[\w(])", "not "),
    (r"(?<=^[ \t]*[\w.\[\]]+)([+-])\1(?=;?[ \t]*$)", r" \1= 1"),
    (r"\(([\w, ]*)\) *=>(?! *\{)", r"lambda \1:"),
    (r"\b(\w+) *=>(?! *\{)", r"lambda \1:"),
)
_OPENS_BLOCK = regex.compile(r"(?:\}\s*)?((?:if|else|elif|for|while|def|try|finally)\b.*?)\s*\{")


def from_javascript(code: str) -> str:
    code = sub_in_code(r"`([^`\n]*)`", lambda text: "f" + repr(text[1].replace("${", "{")), code)
    code = sub_in_code(r"(?<=[(,=] *)/((?:[^/\\\n\"]|\\.)+)/([gi]*)(?= *[,);])", _pattern, code)
    for pattern, replacement in _REWRITES:
        code = sub_in_code(pattern, replacement, code)
    return _indent_blocks(code)


def _pattern(literal: regex.Match[str]) -> str:
    return f'r"{"(?i)" if "i" in literal[2] else ""}{literal[1]}"'


def _indent_blocks(code: str) -> str:
    """Braces around blocks become colons. Inside them, the braces say how deep a line is."""
    lines = []
    # For each open brace, whether it began a block and not a dict.
    braces: list[bool] = []
    outer = ""
    for line in code.split("\n"):
        text = line.strip()
        head = _OPENS_BLOCK.fullmatch(text)
        closes_block = text.startswith("}") and bool(braces) and braces.pop()
        if not any(braces) and not closes_block:
            outer = line[: len(line) - len(line.lstrip())]
        indent = outer + "    " * sum(braces)
        if head:
            lines.append(f"{indent}{regex.sub(r'^else if', 'elif', head[1])}:")
        elif not (closes_block and text in ("}", "};")):
            lines.append(indent + text if any(braces) else line)
        if text.endswith("{"):
            braces.append(bool(head))
    return "\n".join(lines)
