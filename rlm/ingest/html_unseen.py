"""Empties what a browser hides or strikes out, so that it cannot run into the figure beside it."""

import re
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.markdown import Markdown, raised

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
    for element in root.iter(*_INLINE_TAGS) if classes else ():
        keys = (
            f"{tag}.{name}" for name in element.get("class", "").split() for tag in ("", str(element.tag))
        )
        unseen += [(element, classes[key]) for key in keys if key in classes]
    for element, why in unseen:
        if element.tag not in ("html", "body") and element.get("hidden") != "until-found":
            _empty(element, why, out)
    for mark in list(root.iter("sup")):
        text = next(mark.itertext(), "")
        if raised(text) != text:
            # In an element of its own, since lxml refuses to set text that holds a control character.
            mark.addprevious(caret := etree.Element("span"))
            caret.text = "^"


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
