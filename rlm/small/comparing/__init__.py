"""Comparisons of named things. A small model gets each one's figure right, and seldom one query for both."""
