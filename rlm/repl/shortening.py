"""Shortens text without hiding that it did."""

from collections.abc import Sequence


def head_and_tail(text: str, limit: int, omitted: int = 0) -> str:
    """The head and tail of `text`, with a count of the rest. `omitted` characters are missing already."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[len(text) - limit // 3 :]
    # Half a line can show half a number.
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[... {len(text) - len(head) - len(tail) + omitted:,} characters omitted ...]\n{tail}"


def first_of(names: Sequence[str], most: int = 10) -> str:
    """The first `most` names, with a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def several(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
