"""Makes a page's text what a browser shows. Hidden or struck-out text would run into the figure beside it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.markdown import Markdown, raised

HIDDEN_ROW = "rlm-hidden"

_TYPED_INPUTS = ("text", "number", "date", "time", "email", "tel")
_NO_TEXT = ("script", "style", "template", "svg", "ix:header")
_STRUCK_TAGS = ("del", "s", "strike")
# Scripts reveal blocks that a style sheet hides, such as tabs and menus, so only these follow the sheet.
_INLINE_TAGS = ("span", "a", "b", "i", "em", "strong", "small", "sup", "font", "td", "th")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_CLASS_SELECTOR = re.compile(r"\s*(\w*)\.([\w-]+)\s*")


def remove_unseen(root: Element, out: Markdown) -> None:
    classes = _unseen_classes("".join(sheet.text or "" for sheet in root.iter("style")))
    for element in list(root.iter(*_NO_TEXT)):
        element.clear(keep_tail=True)
    unseen = [(element, "struck-out") for element in root.iter(*_STRUCK_TAGS)]
    unseen += [(element, "hidden") for element in root.xpath("descendant::*[@hidden]")]
    unseen += [(element, why) for element in root.iter() if (why := _why_unseen(element.get("style", "")))]
    for element, why in _unseen_by_class(root, classes):
        if element.tag == "tr" and why == "hidden":
            element.set(HIDDEN_ROW, "")  # A script may reveal it, as "show all" does, so it still counts.
        else:
            unseen.append((element, why))
    for element, why in unseen:
        if element.tag not in ("html", "body") and element.get("hidden") != "until-found":
            _empty(element, why, out)


def write_out_drawn(root: Element) -> None:
    """Put into the text what a browser draws: that a digit is raised, and the value in a form's field."""
    for field in list(root.iter("input")):
        if field.get("type", "text").lower() in _TYPED_INPUTS:
            _insert_before(field, f" {field.get('value', '')} ")
    for option in root.xpath("descendant::select[.//option[@selected]]//option[not(@selected)]"):
        option.clear(keep_tail=True)
    for mark in list(root.iter("sup")):
        text = next(mark.itertext(), "")
        if raised(text) != text:
            _insert_before(mark, "^")


def _insert_before(element: Element, text: str) -> None:
    """In an element of its own, since lxml refuses to set text that holds a control character."""
    element.addprevious(span := etree.Element("span"))
    span.text = re.sub("[\0-\x1f\ufffe\uffff]", " ", text)


def _unseen_by_class(root: Element, classes: dict[str, str]) -> Iterator[tuple[Element, str]]:
    if not classes:
        return
    for element in root.iter(*_INLINE_TAGS, "tr"):
        for name in element.get("class", "").split():
            if why := classes.get(f".{name}") or classes.get(f"{element.tag!s}.{name}"):
                yield element, why


def _empty(element: Element, why: str, out: Markdown) -> None:
    out.leave_out(why, "".join(element.itertext()))
    style, spans = element.get("style", "").lower(), element.attrib
    keeps_place = why == "struck-out" or "visibility" in style
    kept = {name: spans[name] for name in ("colspan", "rowspan") if spans.get(name, "").isdecimal()}
    element.clear(keep_tail=True)
    if keeps_place:
        element.attrib.update(kept)
    else:
        element.tag = "span"  # A hidden cell takes up no column.


@lru_cache(maxsize=1024)
def _why_unseen(style: str) -> str | None:
    style = style.lower()
    if _HIDDEN.search(style):
        return "hidden"
    return "struck-out" if "line-through" in style else None


def _unseen_classes(sheet: str) -> dict[str, str]:
    """From rules such as `.old {...}`. Those inside @media hold only on some screens."""
    classes: dict[str, str] = {}
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.S)):
        if brace == "{" and not depth:
            selectors = text
        elif brace == "}" and depth == 1 and (why := _why_unseen(text)):
            for simple in filter(None, map(_CLASS_SELECTOR.fullmatch, selectors.split(","))):
                classes[f"{simple[1].lower()}.{simple[2]}"] = why
        depth = max(depth + (1 if brace == "{" else -1), 0)
    return classes
