"""Cells built from a few short, constrained choices, for models too weak for free code."""
