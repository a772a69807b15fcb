"""A log's format, entries and levels."""
