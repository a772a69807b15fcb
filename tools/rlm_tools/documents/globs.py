"""Which file names a glob or a folder stands for."""

import re
from collections.abc import Sequence

_PIECE = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[\w.-]+\]|\{[^{}]*,[^{}]*\}|.", re.S)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matching_names(names: Sequence[str], wanted: str) -> list[int]:
    """The indexes of the names that `wanted` matches, or that lie in a folder that it matches.

    As in .gitignore, `*.py` matches at any depth. `src/` is the top folder if there is one, else any `src`.
    """
    wanted = wanted.removeprefix("./")
    if wanted in ("", "."):
        return list(range(len(names)))
    body = "".join(map(_expression, _PIECE.findall(wanted.rstrip("/"))))
    # `src/*` must not take in `src/deep/a.py` by way of the folder `src/deep`.
    is_glob = bool(re.search(r"[*?\[{]", wanted.rpartition("/")[2]))
    end = r"\Z" if is_glob else "/"
    starts = ["(?:^|/)"] if is_glob and "/" not in wanted else ["^", "/"]
    for start in starts:
        try:
            pattern = re.compile(start + body + end)
        except re.error:  # Brackets that hold no set of characters, such as [z-a].
            return []
        if found := [index for index, name in enumerate(names) if pattern.search(name)]:
            return found
    return []


def _expression(piece: str) -> str:
    if piece in _WILDCARDS:
        return _WILDCARDS[piece]
    if len(piece) == 1:
        return re.escape(piece)
    if piece.startswith("{"):
        return f"(?:{'|'.join(map(re.escape, piece[1:-1].split(',')))})"
    return piece.replace("[!", "[^")
