"""Makes a text that a query compares with fit the cells that were meant."""

import re

from rapidfuzz import fuzz, process
from sqlglot import exp

from rlm.small.matching import stems
from rlm.small.query.declarations import FEW_VALUES
from rlm.small.query.sources import Field, TableSource, quoted

_NEAR_VALUE = 90


def mend_text(comparison: exp.Expr, constant: exp.Literal, source: TableSource, field: Field) -> bool:
    """Whether the constant, as it was or as mended, selects any cell."""
    wanted = constant.name.lower()
    cells = [cell for cell in field.values if isinstance(cell, str)]
    is_like = isinstance(comparison, exp.Like)
    fits = fits_like if is_like else str.__eq__
    if not wanted or any(fits(cell.lower(), wanted) for cell in cells):
        return True
    # A long value was shown with its end cut off.
    bare = wanted.strip("%").removesuffix("...")
    holding = [cell for cell in cells if bare in cell.lower()]
    if not is_like and not wanted.endswith("..."):
        holding = [cell for cell in holding if re.search(rf"(?<!\w){re.escape(bare)}(?!\w)", cell.lower())]
    if holding and _select_cells(comparison, constant, bare, holding):
        return True
    if other_spelling := (is_like and _template_words(bare, cells)) or _nearest(bare, cells):
        constant.set("this", other_spelling)
        return True
    return _move_to_its_column(comparison, bare, source, field)


def _select_cells(comparison: exp.Expr, constant: exp.Literal, part: str, holding: list[str]) -> bool:
    """Have the comparison pick the cells that hold `part`, if it can."""
    if isinstance(comparison, exp.Like):
        constant.set("this", f"%{part}%")
    elif len(holding) == 1:
        constant.set("this", holding[0])
    elif isinstance(comparison, exp.EQ):
        _as_like(comparison, part)
    elif isinstance(comparison, exp.In) and len(holding) <= FEW_VALUES:
        constant.set("this", holding[0])
        for cell in holding[1:]:
            comparison.append("expressions", exp.Literal.string(cell))
    else:
        return False
    return True


def _template_words(text: str, cells: list[str]) -> str | None:
    """A pattern for the words of a message's template, whose variable parts were left out or named."""
    words = re.sub(r"[{][a-z_0-9]+[}]|%", " ", text).split()
    pattern = f"%{'%'.join(words)}%"
    return pattern if words and any(fits_like(cell.lower(), pattern) for cell in cells) else None


def _move_to_its_column(comparison: exp.Expr, text: str, source: TableSource, field: Field) -> bool:
    """Compare with the only other column that has the text, if there is one."""
    others = [each for each in source.fields.values() if each.type == "text" and each is not field]
    columns = {each.name: [str(cell).lower() for cell in each.values] for each in others}
    names = [name for name, cells in columns.items() if text in cells]
    is_part = not names
    # One word stands in some other column's texts by chance.
    if is_part and " " in text:
        names = [name for name, cells in columns.items() if any(text in cell for cell in cells)]
    if len(names) != 1 or not isinstance(comparison, exp.EQ | exp.Like):
        return False
    comparison.this.set("this", exp.parse_identifier(quoted(names[0])))
    if is_part:
        _as_like(comparison, text)
    return True


def _as_like(comparison: exp.Expr, part: str) -> None:
    comparison.replace(exp.Like(this=comparison.this, expression=exp.Literal.string(f"%{part}%")))


def fits_like(cell: str, pattern: str) -> bool:
    """SQL's LIKE, in a time that no pattern can blow up."""
    pieces = [re.escape(piece).replace("_", ".") for piece in pattern.split("%")]
    if len(pieces) == 1:
        return bool(re.fullmatch(pieces[0], cell, re.DOTALL))
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return bool(re.match(f"{pieces[0]}{middle}{f'.*{pieces[-1]}$' if pieces[-1] else ''}", cell, re.DOTALL))


def _nearest(wanted: str, cells: list[str]) -> str | None:
    """Another form or spelling. A figure is never a misspelt other figure."""
    digits = re.findall(r"\d+", wanted)
    near = process.extract(wanted, cells, scorer=fuzz.ratio, processor=str.lower, score_cutoff=60)
    for cell, score, _ in near:
        if re.findall(r"\d+", cell) == digits and (score >= _NEAR_VALUE or stems(cell) == stems(wanted)):
            return cell
    return None
