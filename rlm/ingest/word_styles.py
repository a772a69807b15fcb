"""What a DOCX paragraph takes from its style: its heading level and its automatic number."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

_ROMAN = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)


def value(element: Element | None, path: str, attribute: str = "val") -> str | None:
    """None if there is no element at `path`, and "" if it lacks the attribute."""
    if element is None:
        return None
    found = element if path == "." else element.find("{*}" + path.replace("/", "/{*}"))
    return None if found is None else found.get(f"{str(found.tag).partition('}')[0]}}}{attribute}", "")


def is_on(element: Element, path: str) -> bool:
    return value(element, path) in ("", "1", "true", "on")


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._schemes = _by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[Element, int]] = set()

    def heading_level(self, paragraph: Element) -> int:
        """0 for body text."""
        for holder in self._lineage(paragraph):
            if (outline := value(holder, "pPr/outlineLvl")) and outline.isdecimal():
                return (int(outline) + 1) % 10  # Level 9 means body text.
            name = (value(holder, "name") or "").lower()
            if named := re.fullmatch(r"title|heading (\d)", name):
                return int(named[1] or 1)
        return 0

    def next_label(self, paragraph: Element) -> str:
        """The number or bullet that Word prints before the paragraph. Call it once for each, in order."""
        numbering = self._lists.get(self._inherited(paragraph, "pPr/numPr/numId"))
        scheme = value(numbering, "abstractNumId")
        if numbering is None or scheme not in self._schemes:
            return ""
        depth = _integer(self._inherited(paragraph, "pPr/numPr/ilvl"), 0)
        levels = _by(self._schemes[scheme], "lvl", "ilvl")
        override = _by(numbering, "lvlOverride", "ilvl").get(str(depth))
        if override is not None:
            levels |= _by(override, "lvl", "ilvl")
        level = levels.get(str(depth))
        if value(level, "numFmt") == "bullet":
            return "-"
        counts = {above: count for above, count in self._counts.get(scheme, {}).items() if above <= depth}
        counts[depth] = counts[depth] + 1 if depth in counts else _integer(value(level, "start"), 1)
        if (numbering, depth) not in self._begun:
            self._begun.add((numbering, depth))
            counts[depth] = _integer(value(override, "startOverride"), counts[depth])
        self._counts[scheme] = counts

        def spell(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            used = levels.get(str(at))
            return _spell(
                counts.setdefault(at, _integer(value(used, "start"), 1)), value(used, "numFmt") or ""
            )

        return re.sub(r"%(\d)", spell, value(level, "lvlText") or "")

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return next(filter(None, (value(holder, path) for holder in self._lineage(paragraph))), None)

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        seen = set()
        name = value(paragraph, "pPr/pStyle")
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _by(parent: Element, tag: str, key: str) -> dict[str | None, Element]:
    return {value(child, ".", key): child for child in parent.iterchildren("{*}" + tag)}


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 6 else default


def _spell(number: int, style: str) -> str:
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman"):
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    else:
        text = "" if style == "none" else str(number).zfill(2 if style == "decimalZero" else 1)
    return text.upper() if style.startswith("upper") else text
