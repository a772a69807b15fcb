"""A small model answers from tables and logs by writing a query."""
