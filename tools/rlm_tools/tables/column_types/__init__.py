"""Giving a column its type and its values, from its cells as written."""
