"""The marked-off pieces of a reply: thinking, quotes, code and answers."""

import re

_THOUGHT = "think|thinking|thought|reasoning|reflection|scratchpad|analysis"
MARKERS = r"""(?s:(?<!["'])<<<\s*FINAL\s*>>>(?P<answer>(?:(?!<<<).)*)(?:<<<\s*END\s*>>>|\Z))"""
PIECE = re.compile(
    rf"""
    (?P<thinking>(?<!["'`])(?:
        <(?P<thought>{_THOUGHT})>.*?(?:</(?P=thought)>|\Z)
      | \[THINK\].*?(?:\[/THINK\]|\Z)
      | <\|channel\|>analysis.*?(?:<\|channel\|>final<\|message\|>|\Z)))
    | (?P<end_of_thinking></(?:{_THOUGHT})>(?!["'`]))
    | {MARKERS}
    | ^[ \t]*>(?!>>)[^\n]*
    | ^<(?P<quote>blockquote|output|result|observation)>.*?(?:</(?P=quote)>|\Z)
    | (?P<fence>`{{3,}}|^~{{3,}})(?P<fenced>.*?)(?P<closer>
        (?=^[ \t]*(?P=fence)py)
      | ^[ \t]*(?:(?P=fence)[`~]*|``?[ \t]*$)
      | (?P=fence)`*(?=[ \t.]*$)
      | (?<=\))(?P=fence)(?!["'`])
      | \Z)
    | (?<!["'`])<(?:(?P<tag>code|python|py|repl|execute\w*|ipython)(?:\s[^<>]*)?|parameter[^<>]*code"?)>
        (?P<tagged>.*?)(?:</(?:(?P=tag)|parameter)>|\Z)
    | (?:<\|python_tag\|>|\[PYTHON\])(?P<marked>.*?)(?:<\|eo[mt]_id\|>|\[/PYTHON\]|\Z)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def without_thinking(reply: str, prompt: str = "") -> str:
    """The reply without its reasoning. A tag that `prompt` asks for is kept, except <think>."""
    kept, start = [], 0
    for piece in PIECE.finditer(reply):
        if piece["thinking"] and (piece["thought"] == "think" or f"<{piece['thought']}>" not in prompt):
            kept.append(reply[start : piece.start()])
            start = piece.end()
        elif piece["end_of_thinking"]:
            # Some chat templates open the thinking themselves, so the reply holds only its end.
            kept, start = [], piece.end()
    return "".join([*kept, reply[start:]]).strip("\n").rstrip()
