"""The data flow of a run, and which of the sandbox's records lie on the way to a value."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rlm.job.draft import Cell
from rlm.provenance.calls import FILES, called_name
from rlm.provenance.origin import Origin, Site
from rlm.provenance.script import Step, needed, script
from rlm_sandbox.results import Caveat, Position
from rlm_tools.results.tool_use import ToolUse


@dataclass(frozen=True)
class Flow:
    """`printed` has the origin of each printed expression, by step. `sites` are all places that read."""

    cells: Sequence[Cell]
    steps: Sequence[Step]
    answer: Origin
    printed: Mapping[int, list[Origin]]
    sites: frozenset[Site]

    def steps_behind(self, sites: Collection[Site]) -> list[Step]:
        """What must run again to give the answer, when that rests on `sites`."""
        wanted = {len(self.steps) - 1, *(site.step for site in sites)}
        return [self.steps[at] for at in needed(self.steps, wanted)]

    def script(self, sites: Collection[Site] = ()) -> str:
        return script(self.steps_behind(sites))

    def output_of(self, cell: int) -> Iterator[tuple[list[Origin], list[str]]]:
        """A cell's output in runs of rows, each with the origins of what its statement printed."""
        result = self.cells[cell].result
        rows = result.stdout.split("\n")
        steps = {at: step.node for at, step in enumerate(self.steps) if step.cell == cell}
        for (start, line), (end, _) in pairwise([*(result.printers or [(0, 0)]), (len(rows), 0)]):
            own = [at for at, node in steps.items() if node.lineno <= line <= (node.end_lineno or 0)]
            yield [origin for at in own or steps for origin in self.printed.get(at, [])], rows[start:end]

    def tool_uses_behind(self, sites: Collection[Site]) -> list[ToolUse]:
        """What the tools read for `sites`, without the searches that led nowhere."""
        tool_uses = []
        for index in self._cells_of(sites):
            result = self.cells[index].result
            behind = {at for at in set(result.positions) if self._is_behind(index, at, sites)}
            tool_uses += [
                one for one, at in zip(result.tool_uses, result.positions, strict=True) if at in behind
            ]
        return [tool_use for tool_use in dict.fromkeys(tool_uses) if tool_use.tool not in FILES]

    def caveats_behind(self, sites: Collection[Site]) -> Iterator[Caveat]:
        for index in self._cells_of(sites):
            for caveat in self.cells[index].result.caveats:
                if self._is_behind(index, caveat.position, sites):
                    yield caveat

    def _cells_of(self, sites: Collection[Site]) -> list[int]:
        return sorted({self.steps[site.step].cell for site in sites})

    def _is_behind(self, cell: int, position: Position, sites: Collection[Site]) -> bool:
        """Whether the innermost site around `position`, or else its statement, is among `sites`."""
        here = [site for site in self.sites if self.steps[site.step].cell == cell]
        # A function's body is traced in the step that calls it, which may be of a later cell.
        own = {id(node) for step in self.steps if step.cell == cell for node in ast.walk(step.node)}
        around = [site.node for site in here if id(site.node) in own and _encloses(site.node, position)]
        if around:
            innermost = min(around, key=_extent)
            return any(site.node is innermost for site in sites)
        statements = (self.steps[site.step] for site in sites)
        return any(step.cell == cell and _encloses(step.node, position) for step in statements)


def calls_among(sites: Collection[Site]) -> set[str]:
    return {called_name(site.node) for site in sites if isinstance(site.node, ast.Call)}


def _span(node: ast.AST) -> tuple[tuple[int, int], tuple[int, int]]:
    assert isinstance(node, ast.expr | ast.stmt)
    return (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)


def _encloses(node: ast.AST, position: Position) -> bool:
    start, end = _span(node)
    return start <= position[:2] and position[2:] <= end


def _extent(node: ast.AST) -> tuple[int, int]:
    start, end = _span(node)
    return end[0] - start[0], end[1] - start[1]
