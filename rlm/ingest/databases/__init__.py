"""SQLite, Parquet and Arrow files: their tables with their types, and as text a line a row."""
