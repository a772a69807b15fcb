"""Reading large tables with Arrow. Only the host imports this package."""
