"""How a small model answers: it writes queries or reads passages, and its candidates are compared."""
