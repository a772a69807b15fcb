"""The text of a DOCX paragraph as Word shows it: symbols and equations kept, hidden text left out."""

from collections import defaultdict

from lxml.etree import _Element as Element

from rlm.ingest.markdown import Markdown, with_caret
from rlm.ingest.word.styles import Styles, is_on, name_of, value

NOTE_MARKS = {"footnote": "^", "endnote": "^e", "comment": "^c"}
_REFERENCES = {f"{kind}Reference": mark for kind, mark in NOTE_MARKS.items()}
# A tab becomes a line end, so that `cell_text` keeps the numbers on either side apart.
_CHARACTERS = {"tab": "\n", "ptab": "\n", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNKNOWN = "\ufffd"
# What the Symbol font draws for the codes from 0x20 and from 0xA0 on.
_SYMBOL_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL_LOW, 0x20))
    | dict(enumerate(_SYMBOL_HIGH, 0xA0))
    | {0xF1: "⟩", 0xF2: "∫"},
    "wingdings": dict(
        zip(b" lnoqx\xa7\xa8\xd8\xdf\xe0\xe1\xe2\xfb\xfc\xfd\xfe", " ●■☐☐☒▪☐➢←→↑↓✗✓☒☑", strict=True)
    ),
}
# How each part of an equation is written on one line.
_EQUATION_PARTS = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "func": "{fName} {e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
}
_LISTS = {"m": "; ", "mr": ", ", "eqArr": "; ", "oMathPara": "; "}


class ParagraphTexts:
    """Gives the text of elements. It reports omitted text to `out`, so ask only once for each paragraph."""

    def __init__(self, styles: Styles, out: Markdown) -> None:
        self._styles, self._out = styles, out

    def of(self, element: Element) -> str:
        """The element's text, with breaks as line ends."""
        name = name_of(element)
        if name == "r":
            return self._run(element)
        if name.endswith("Pr"):
            return ""
        if name in _EQUATION_PARTS or name in ("rad", "d", "nary"):
            return self._equation(name, element)
        parts = map(self.of, element)
        if name in _LISTS:
            return _LISTS[name].join(filter(None, parts))
        return f"\n{''.join(parts)}\n" if name == "p" else "".join(parts)

    def _run(self, run: Element) -> str:
        run_format = self._styles.run_format(run)
        text = "".join(self._part_of_run(part, run_format.font) for part in run)
        if run_format.hidden or run_format.struck:
            self._out.leave_out("hidden" if run_format.hidden else "struck-out", text)
            return ""
        return with_caret(text) if run_format.superscript else text

    def _part_of_run(self, part: Element, font: str) -> str:
        name = name_of(part)
        if name == "t":
            text = part.text or ""
            return self._symbols(font, list(map(ord, text))) if font in _FONTS else text
        if name == "sym":
            own_font = (value(part, ".", "font") or "").lower()
            return self._symbols(own_font, [int(value(part, ".", "char") or "0", 16)])
        if name in _REFERENCES:
            return f"[{_REFERENCES[name]}{value(part, '.', 'id')}]"
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name == "fldChar":
            return _form_field(part)
        return self.of(part) if len(part) else ""  # such as a text box

    def _symbols(self, font: str, codes: list[int]) -> str:
        """A symbol font draws its own signs for the codes up to 0xFF, which Word also stores from 0xF000."""
        letters = []
        for code in codes:
            if code >> 8 == 0xF0 or (code < 0x100 and font in _FONTS):
                letters.append(_FONTS.get(font, {}).get(code & 0xFF, _UNKNOWN))
            else:
                letters.append(chr(code))
            if letters[-1] == _UNKNOWN:
                self._out.leave_out("unreadable", f"sign {code:X} of the font {font}")
        return "".join(letters)

    def _equation(self, name: str, element: Element) -> str:
        written = [(name_of(child), self.of(child).strip()) for child in element]
        if name == "d":
            return _in_brackets([text for part, text in written if part == "e"], element)
        parts = defaultdict(str, {part: _grouped(text) for part, text in written})
        if name == "rad":
            return f"{parts['e']}^(1/{parts['deg']})" if parts["deg"] else f"√{parts['e']}"
        if name == "nary":
            return _sum_or_integral(parts, element)
        text = _EQUATION_PARTS[name].format_map(parts)
        # Without brackets, two and a half would read as 21/2.
        return f"({text})" if name == "f" and len(element.getparent()) > 1 else text  # type: ignore[arg-type]


def _form_field(start: Element) -> str:
    """The state of a legacy check box or drop-down list, which is not stored as text."""
    if (box := start.find("{*}ffData/{*}checkBox")) is not None:
        state = "default" if value(box, "checked") is None else "checked"
        return "☑" if is_on(box, state) else "☐"
    if (choice := start.find("{*}ffData/{*}ddList")) is None:
        return ""
    entries = [value(entry, ".") or "" for entry in choice.iterchildren("{*}listEntry")]
    chosen = int(value(choice, "result") or value(choice, "default") or 0)
    return "".join(entries[chosen : chosen + 1])


def _sum_or_integral(parts: dict[str, str], element: Element) -> str:
    lower = f"_{parts['sub']}" if parts["sub"] else ""
    upper = f"^{parts['sup']}" if parts["sup"] else ""
    return f"{value(element, 'naryPr/chr') or '∫'}{lower}{upper} {parts['e']}"


def _in_brackets(items: list[str], element: Element) -> str:
    start, end = value(element, "dPr/begChr"), value(element, "dPr/endChr")
    inside = (value(element, "dPr/sepChr") or "|").join(items)
    return f"{'(' if start is None else start}{inside}{')' if end is None else end}"


def _grouped(text: str) -> str:
    return text if not text or text.isalpha() or text.replace(".", "").isdigit() else f"({text})"
