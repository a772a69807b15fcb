"""Read-only SQL over the tables, in SQLite's dialect."""

from rlm_tools.sql.database import DEFAULT_TABLE, Database

__all__ = ["DEFAULT_TABLE", "Database"]
