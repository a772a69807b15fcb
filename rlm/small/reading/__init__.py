"""A small model answers from passages by copying, or by pointing at figures."""
