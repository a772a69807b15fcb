"""The labels of a numbered list: 4, d or iv."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LARGEST_SPELLED = 3999


def label(number: int, first: str) -> str:
    """`number` in the style of a list whose first label is `first`: "1", "01", "a", "A", "i" or "I"."""
    if first.lower() not in ("a", "i") or not 0 < number <= _LARGEST_SPELLED:
        return str(number).zfill(2 if first == "01" else 1)
    text = _letters(number) if first.lower() == "a" else _roman(number)
    return text.upper() if first.isupper() else text


def _letters(number: int) -> str:
    rounds, letter = divmod(number - 1, 26)
    return chr(ord("a") + letter) * (rounds + 1)


def _roman(number: int) -> str:
    text = ""
    for letters, worth in _ROMAN.items():
        times, number = divmod(number, worth)
        text += letters * times
    return text
