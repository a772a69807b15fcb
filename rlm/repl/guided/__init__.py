"""Cells built from a few short, constrained choices, for models too small to write code."""

from rlm.repl.guided.writer import GuidedWriter

__all__ = ["GuidedWriter"]
