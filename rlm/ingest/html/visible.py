"""Makes a page's text what a browser shows. Hidden or struck-out text would run into the figure beside it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.markdown import Markdown, with_caret

HIDDEN_ROW = "rlm-hidden"

_TYPED_INPUTS = ("text", "number", "date", "time", "email", "tel")
# What stands between the parts of a MathML element.
_MATH_SIGNS = {"mfrac": ["/"], "msup": ["^"], "msub": ["_"], "msubsup": ["_", "^"]}
_NO_TEXT = ("script", "style", "template", "svg", "ix:header", "annotation", "annotation-xml")
_STRUCK_TAGS = ("del", "s", "strike")
# Class rules apply only to these tags, since scripts often reveal hidden blocks such as tabs and menus.
_INLINE_TAGS = ("span", "a", "b", "i", "em", "strong", "small", "sup", "font", "td", "th")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_RAISED = "raised"
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super|(?<![\w-])top\s*:\s*-(?:[3-9]|\d\d|0?\.[3-9]\d*r?em)")
_CLASS_SELECTOR = re.compile(r"\s*(\w*)\.([\w-]+)\s*")


def apply_styles(root: Element, out: Markdown) -> None:
    """Empties hidden and struck-out elements, and turns those styled as superscript into <sup>."""
    classes = _class_effects(root)
    for element in list(root.iter(*_NO_TEXT)):
        element.clear(keep_tail=True)
    styled = _effects_by_markup(root)
    for element, effect in _effects_by_class(root, classes):
        if element.tag == "tr" and effect == "hidden":
            element.set(HIDDEN_ROW, "")  # A script may reveal it, as "show all" does, so it still counts.
        else:
            styled.append((element, effect))
    for element, effect in styled:
        if effect == _RAISED and element.tag in ("span", "a", "small", "font"):
            element.tag = "sup"
    for element, effect in styled:
        always_kept = element.tag in ("html", "body") or element.get("hidden") == "until-found"
        if effect != _RAISED and not always_kept:
            _empty(element, effect, out)


def add_drawn_text(root: Element) -> None:
    """Put into the text what a browser draws: fields' values, icons, raised digits and equations."""
    for field in list(root.iter("input")):
        kind = field.get("type", "text").lower()
        if kind in _TYPED_INPUTS:
            field.addprevious(_span(f" {field.get('value', '')} "))
        elif kind in ("checkbox", "radio") and next(field.iterancestors("td"), None) is not None:
            field.addprevious(_span(" ☐ " if field.get("checked") is None else " ☑ "))
    for option in root.xpath("descendant::select[.//option[@selected]]//option[not(@selected)]"):
        option.clear(keep_tail=True)
    for icon in [icon for icon in root.iter("img") if _is_all_of_its_cell(icon)]:
        icon.addprevious(_span(f" {icon.get('alt', '')} "))
    for mark in list(root.iter("sup")):
        text = next(mark.itertext(), "")
        if with_caret(text) != text:
            mark.addprevious(_span("^"))
    for equation in list(root.iter(*_MATH_SIGNS, "msqrt", "mroot")):
        _write_on_one_line(equation)


def _is_all_of_its_cell(icon: Element) -> bool:
    """Whether the image is alone in a table cell. Beside text it is decoration, like a country's flag."""
    for holder in icon.iterancestors():
        if len(holder) > 1 or (holder.text or "").strip() or (holder[0].tail or "").strip():
            break
        if holder.tag in ("td", "th"):
            return True
    return False


def _write_on_one_line(equation: Element) -> None:
    """Adds signs such as "/" and "^" to MathML. Without them, a half would read 12 and ten cubed 103."""
    parts = list(equation)
    if not parts:
        return
    if equation.tag == "msqrt":
        _enclose(parts, "√(", ")")
        return
    if equation.tag == "mfrac":
        _enclose(parts, "(", ")")
    elif equation.tag == "mroot":
        _enclose(parts[1:], "^(1/", ")")
    for part, sign in zip(parts[1:], _MATH_SIGNS.get(str(equation.tag), ()), strict=False):
        part.addprevious(_span(sign))
    for part in parts:
        if len(part) > 1:
            _enclose([part], "(", ")")


def _enclose(parts: list[Element], opening: str, closing: str) -> None:
    if parts:
        parts[0].addprevious(_span(opening))
        parts[-1].addnext(_span(closing))


def _span(text: str) -> Element:
    """A new element for `text`. Editing the page's own text could fail: lxml refuses control characters."""
    span = etree.Element("span")
    span.text = re.sub("[\0-\x1f\ufffe\uffff]", " ", text)
    return span


def _effects_by_markup(root: Element) -> list[tuple[Element, str]]:
    """The elements that their own tag or attributes strike out, hide or raise."""
    found = [(element, "struck-out") for element in root.iter(*_STRUCK_TAGS)]
    found += [(element, "hidden") for element in root.xpath("descendant::*[@hidden]")]
    for element in root.xpath("descendant::*[@style]"):
        if effect := _effect(element.get("style")):
            found.append((element, effect))
    return found


def _effects_by_class(root: Element, classes: dict[str, str]) -> Iterator[tuple[Element, str]]:
    if not classes:
        return
    for element in root.iter(*_INLINE_TAGS, "tr"):
        for name in element.get("class", "").split():
            if effect := classes.get(f".{name}") or classes.get(f"{element.tag!s}.{name}"):
                yield element, effect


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
def _effect(style: str) -> str | None:
    style = style.lower()
    if _HIDDEN.search(style):
        return "hidden"
    if "line-through" in style:
        return "struck-out"
    return _RAISED if _RAISED_STYLE.search(style) and "absolute" not in style else None


def _class_effects(root: Element) -> dict[str, str]:
    """The effect of each selector such as `.old`. Rules in @media are skipped: they depend on the screen."""
    sheet = "".join(style.text or "" for style in root.iter("style"))
    classes: dict[str, str] = {}
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.S)):
        if brace == "{" and not depth:
            selectors = text
        elif brace == "}" and depth == 1 and (effect := _effect(text)):
            for simple in filter(None, map(_CLASS_SELECTOR.fullmatch, selectors.split(","))):
                classes[f"{simple[1].lower()}.{simple[2]}"] = effect
        depth = max(depth + (1 if brace == "{" else -1), 0)
    return classes
