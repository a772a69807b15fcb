"""Makes a text that a query compares with fit the cells that were meant."""

import re

from rapidfuzz import fuzz, process
from sqlglot import exp

from rlm.small.matching import stems
from rlm.small.query.parsed import identifier
from rlm.small.query.tables.declarations import FEW_VALUES
from rlm.small.query.tables.sources import ColumnRef, Field, TableSource
from rlm_tools.results.found import clip
from rlm_tools.tables.columns import is_missing
from rlm_tools.text.words import unaccented

_NEAR_VALUE = 90
_SHOWN_CHARS = 60


def mend_text(comparison: exp.Expr, constant: exp.Literal, ref: ColumnRef, assumptions: list[str]) -> bool:
    """Whether the constant, as it was or as mended, selects any cell. A guess is added to `assumptions`."""
    (source, field), written, wanted = ref, constant.name, constant.name.lower()
    cells = [cell for cell in field.values if isinstance(cell, str)]
    is_like = isinstance(comparison, exp.Like)
    if not wanted or any(cell_fits(comparison, cell, wanted) for cell in cells):
        return True
    # A pattern such as 'A%' says where its text has to stand. A message may have a prefix that was not shown.
    if is_like and wanted.count("%") == 1 and "%" not in wanted[1:-1] and not source.is_message(field):
        return False
    # A long value was shown with its end cut off, and a message with the names of its variable parts.
    is_as_shown = bool(re.search(r"\.\.\.|\{[\w.-]+\}", wanted))
    bare = wanted.strip("%").removesuffix("...")
    holding = [cell for cell in cells if bare in cell.lower()]
    if not is_as_shown:
        holding = [cell for cell in holding if re.search(rf"(?<!\w){re.escape(bare)}(?!\w)", cell.lower())]
    taken = _take_similar(comparison, constant, bare, holding, ref)
    if taken and not is_as_shown:
        assumptions.append(f'No cell of "{field.header}" fits "{written}", so the query used {taken}.')
    return bool(taken)


def _take_similar(
    comparison: exp.Expr, constant: exp.Literal, text: str, holding: list[str], ref: ColumnRef
) -> str | None:
    """Try the cells `holding` the text, then another spelling, then another column. Says which it took."""
    source, field = ref
    if holding and _select_cells(comparison, constant, text, holding, field):
        more = " and the like" if len(holding) > 1 else ""
        return f'"{clip(holding[0], width=_SHOWN_CHARS)}"{more}'
    cells = [cell for cell in field.values if isinstance(cell, str)]
    pattern = _template_words(text, cells) if isinstance(comparison, exp.Like) else None
    if other_spelling := pattern or _nearest(text, cells):
        constant.set("this", other_spelling)
        return f'"{clip(other_spelling, width=_SHOWN_CHARS)}"'
    if other := _move_to_its_column(comparison, text, source, field):
        return f'the column "{other.header}"'
    return None


def _select_cells(
    comparison: exp.Expr, constant: exp.Literal, part: str, holding: list[str], field: Field
) -> bool:
    """Have the comparison pick the cells that hold `part`, if it can."""
    if isinstance(comparison, exp.Like):
        constant.set("this", f"%{part}%")
    elif len(holding) == 1:
        constant.set("this", holding[0])
    elif isinstance(comparison, exp.EQ):
        # LIKE would find "C" in "JavaScript" too.
        finds_more = sum(part in str(cell).lower() for cell in field.values) > len(holding)
        if finds_more:
            comparison.replace(comparison.this.isin(*holding))
        else:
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
    words = re.sub(r"\{[\w.-]+\}|%|\.\.\.", " ", text).split()
    pattern = f"%{'%'.join(words)}%"
    return pattern if words and any(fits_like(cell, pattern) for cell in cells) else None


def _move_to_its_column(comparison: exp.Expr, text: str, source: TableSource, field: Field) -> Field | None:
    """Compare with the only other column that has the text, if there is one."""
    found, is_part = _other_columns_with(text, source, field)
    if len(found) != 1 or not isinstance(comparison, exp.EQ | exp.Like):
        return None
    # Where both list the same things, as "winner" and "away team" do, this one may well lack it.
    if any(value in field.values and not is_missing(value) for value in found[0].values):
        return None
    comparison.this.set("this", identifier(found[0].name))
    if is_part:
        _as_like(comparison, text)
    return found[0]


def _other_columns_with(text: str, source: TableSource, field: Field) -> tuple[list[Field], bool]:
    """Those that have the text as a cell, or else as a part of one; and whether it is the latter."""
    others = [each for each in source.fields.values() if each.type == "text" and each is not field]
    columns = {each: [str(cell).lower() for cell in each.values] for each in others}
    whole = [each for each, cells in columns.items() if text in cells]
    # A single word is a part of some other column's cells by chance.
    if whole or " " not in text:
        return whole, False
    return [each for each, cells in columns.items() if any(text in cell for cell in cells)], True


def _as_like(comparison: exp.Expr, part: str) -> None:
    comparison.replace(exp.Like(this=comparison.this, expression=exp.Literal.string(f"%{part}%")))


def cell_fits(comparison: exp.Expr, cell: str, text: str) -> bool:
    """Whether the comparison with this text picks the cell, whatever their case."""
    return fits_like(cell, text) if isinstance(comparison, exp.Like) else cell.lower() == text.lower()


def fits_like(cell: str, pattern: str) -> bool:
    """SQL's LIKE. Atomic groups keep a pattern with many % from backtracking for long."""
    cell, pattern = cell.lower(), pattern.lower()
    pieces = [re.escape(piece).replace("_", ".") for piece in pattern.split("%")]
    if len(pieces) == 1:
        return bool(re.fullmatch(pieces[0], cell, re.DOTALL))
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return bool(re.match(f"{pieces[0]}{middle}{f'.*{pieces[-1]}$' if pieces[-1] else ''}", cell, re.DOTALL))


def _nearest(wanted: str, cells: list[str]) -> str | None:
    """The cell that is another form or spelling of `wanted`. Its digits have to be the same."""
    digits = re.findall(r"\d+", wanted)
    near = process.extract(wanted, cells, scorer=fuzz.ratio, processor=_folded, score_cutoff=60)
    for cell, score, _ in near:
        if re.findall(r"\d+", cell) == digits and (score >= _NEAR_VALUE or stems(cell) == stems(wanted)):
            return cell
    return None


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else unaccented(text.lower())
