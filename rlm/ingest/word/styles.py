"""What a DOCX paragraph takes from its style: its heading level and its automatic number."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lxml.etree import _Element as Element

from rlm.ingest.numbering import label

_RAISED_HALF_POINTS = 6
_FIRST_LABELS = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
}


class RunFormat(NamedTuple):
    """How a run of text is shown. `font` is in lower case."""

    hidden: bool = False
    struck: bool = False
    superscript: bool = False
    font: str = ""


def name_of(element: Element) -> str:
    return _local_name(str(element.tag))


@cache
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def value(element: Element | None, path: str, attribute: str = "val") -> str | None:
    """An attribute of the element at `path`: None if there is no such element, "" if it has no attribute."""
    if element is None:
        return None
    found = element if path == "." else element.find("{*}" + path.replace("/", "/{*}"))
    return None if found is None else found.get(f"{str(found.tag).partition('}')[0]}}}{attribute}", "")


def int_value(element: Element | None, path: str, default: int) -> int:
    return _integer(value(element, path), default)


def is_on(element: Element, path: str) -> bool:
    return value(element, path) in ("", "1", "true", "on")


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._schemes = _by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._formats: dict[tuple[str | None, str | None], RunFormat] = {}
        self._begun: set[tuple[Element, int]] = set()

    def run_format(self, run: Element) -> RunFormat:
        """A run's own properties override those of its style, which override those of its paragraph's."""
        paragraph = next(run.iterancestors("{*}p"), None)
        own = run.find("{*}rPr")
        key = value(paragraph, "pPr/pStyle"), value(own, "rStyle")
        if key not in self._formats:
            run_format = RunFormat()
            for name in key:
                for style in reversed(list(self._based_on(name))):
                    run_format = _with_properties(run_format, style.find("{*}rPr"))
            self._formats[key] = run_format
        return _with_properties(self._formats[key], own)

    def heading_level(self, paragraph: Element) -> int:
        """The paragraph's heading level from 1, or 0 for body text."""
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
        counts[depth] = counts[depth] + 1 if depth in counts else int_value(level, "start", 1)
        if (numbering, depth) not in self._begun:
            self._begun.add((numbering, depth))
            counts[depth] = int_value(override, "startOverride", counts[depth])
        self._counts[scheme] = counts
        return _filled_in(value(level, "lvlText") or "", levels, counts)

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return next(filter(None, (value(holder, path) for holder in self._lineage(paragraph))), None)

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        yield from self._based_on(value(paragraph, "pPr/pStyle"))

    def _based_on(self, name: str | None) -> Iterator[Element]:
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _filled_in(template: str, levels: dict[str | None, Element], counts: dict[int, int]) -> str:
    """In a template such as "%1.%2)", each placeholder stands for the count at that depth."""

    def spell(placeholder: re.Match[str]) -> str:
        depth = int(placeholder[1]) - 1
        level = levels.get(str(depth))
        count, style = counts.setdefault(depth, int_value(level, "start", 1)), value(level, "numFmt") or ""
        return "" if style == "none" else label(count, _FIRST_LABELS.get(style, "1"))

    return re.sub(r"%(\d)", spell, template)


def _with_properties(run_format: RunFormat, properties: Element | None) -> RunFormat:
    if properties is None:
        return run_format
    for each in properties:
        match name_of(each):
            case "vanish":
                run_format = run_format._replace(hidden=is_on(each, "."))
            case "strike":
                run_format = run_format._replace(struck=is_on(each, "."))
            case "dstrike" if is_on(each, "."):
                run_format = run_format._replace(struck=True)
            case "vertAlign":
                run_format = run_format._replace(superscript=value(each, ".") == "superscript")
            case "position" if _integer(value(each, "."), 0) >= _RAISED_HALF_POINTS:
                run_format = run_format._replace(superscript=True)
            case "rFonts" if font := value(each, ".", "ascii"):
                run_format = run_format._replace(font=font.lower())
    return run_format


def _by(parent: Element, tag: str, key: str) -> dict[str | None, Element]:
    return {value(child, ".", key): child for child in parent.iterchildren("{*}" + tag)}


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 6 else default
