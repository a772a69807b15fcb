"""Read-only SQL over the tables, in SQLite's dialect."""
