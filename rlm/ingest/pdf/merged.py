"""A label that is merged over several rows of a ruled table, and printed in only one of them."""

from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from rlm.ingest.grid.rows import is_figure
from rlm.ingest.pdf.columns import Span, overlap
from rlm.ingest.pdf.lines import PageLine
from rlm.ingest.pdf.words import Rule, Word


def with_labels_repeated(lines: list[PageLine], columns: list[Span]) -> list[PageLine]:
    """Copies each merged label into all its rows. The rules between those rows skip the label's column."""
    if not any(line.rules for line in lines):
        return lines
    for column in columns[:-1]:
        middle = sum(column) / 2
        tops = [at for at, line in enumerate(lines) if any(r.start < middle < r.end for r in line.rules)]
        *closed, last = (lines[top:bottom] for top, bottom in pairwise([0, *tops, len(lines)]))
        repeated = [_repeated(cell, column) for cell in closed]
        # Totals are often ruled only under their figures, so the last cell is merged only if others are.
        repeated.append(last if repeated == closed else _repeated(last, column))
        lines = [line for cell in repeated for line in cell]
    return lines


def _merged_label(lines: list[PageLine], column: Span) -> Word | None:
    """The only text that `lines` have in `column`, if drawn lines divide the rows to the right of it."""
    if not any(rule.start > column[1] for line in lines[1:] for rule in line.rules):
        return None
    labels = [each for line in lines for each in line.pieces if overlap(each.left, each.right, column) > 0]
    if len(labels) != 1 or is_figure(labels[0].text) or lines[0].page != lines[-1].page:
        return None
    return labels[0]


def _repeated(lines: list[PageLine], column: Span) -> list[PageLine]:
    label = _merged_label(lines, column)
    if label is None:
        return lines
    rows: list[PageLine] = []
    rules: list[Rule] = []
    for line in lines:
        rules += line.rules
        if pieces := [piece for piece in line.pieces if piece is not label]:
            if rules or not rows:
                pieces = sorted([*pieces, label], key=attrgetter("left"))
                # As if the line above the row were drawn through the label's column too.
                rules = [rule._replace(start=min(rule.start, pieces[0].left)) for rule in rules]
            rows.append(replace(line, pieces=pieces, rules=rules))
            rules = []
    return rows
