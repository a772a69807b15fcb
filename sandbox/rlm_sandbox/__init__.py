"""Runs untrusted Python against a corpus in a confined subprocess."""
