"""Recorded runs, comparisons and scoring."""
