"""Runs the converter of a format: in a process of its own, and once for each content."""
