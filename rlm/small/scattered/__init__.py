"""Figures that are scattered through a text become a table."""
