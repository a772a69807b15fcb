"""A value on stdout: a table or bars in a terminal, and plain data in a pipe."""

import sys
from typing import Any

import click

from rlm.cli.terminal import safe
from rlm.output.shapes import Chart, Grid, as_cell, as_chart, as_grid, is_records

SHOWN_ROWS = 200
_BAR_CELLS = 40


def show_value(value: Any, text: str) -> None:
    """`text` is the value as a pipe gets it."""
    chart = as_chart(value)
    if not sys.stdout.isatty() or not (chart or is_records(value)):
        click.echo(safe(text))
        return
    from rich import box, table  # Slow to import, and most answers are no table.
    from rich.console import Console
    from rich.text import Text

    grid = _with_bars(chart) if chart else as_grid(value)
    drawn = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for at, name in enumerate(grid.names):
        is_numeric = all(isinstance(row[at], int | float | None) for row in grid.rows)
        drawn.add_column(Text(safe(name)), justify="right" if is_numeric else "left", overflow="fold")
    for row in grid.rows[:SHOWN_ROWS]:
        drawn.add_row(*(Text(safe(as_cell(cell))) for cell in row))
    console = Console(highlight=False)
    console.print(drawn)
    if len(grid.rows) > SHOWN_ROWS:
        console.print(f"and {len(grid.rows) - SHOWN_ROWS:,} more rows: --out or a pipe gives them all")


def _with_bars(chart: Chart) -> Grid:
    """Bars to one scale. Those of negative numbers are shaded."""
    longest = max(abs(number or 0) for each in chart.series.values() for number in each) or 1
    cells = max(_BAR_CELLS // len(chart.series), 5)
    names, rows = [chart.x], [[label] for label in chart.labels]
    for name, numbers in chart.series.items():
        names += [name, ""]
        for row, number in zip(rows, numbers, strict=True):
            length = max(1, round(abs(number) / longest * cells)) if number else 0
            row += [number, ("░" if number and number < 0 else "█") * length]
    return Grid(names, rows)
