"""The `key=value` fields of a line."""

from rlm_tools.values.deferred import deferred_pattern

# In a syntax that both `re` and RE2 read.
PAIR_VALUE = r""""(?:[^"\\]|\\.)*"|'[^']*'|(?:\[[^\s,;\[\]]*\]|[^\s,;)\]}|]|,[0-9])*"""
PAIR = deferred_pattern(rf"(?<![^\s,;(\[{{|])([A-Za-z_@][\w.-]*+)=({PAIR_VALUE})")


def pairs(text: str) -> dict[str, str]:
    """The values by key, without their quotes. If a key repeats, its first value counts."""
    found: dict[str, str] = {}
    for key, value in PAIR.findall(text):
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        found.setdefault(key, value[1:-1].replace('\\"', '"') if is_quoted else value)
    return found
