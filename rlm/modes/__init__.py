"""The ways of drafting an answer."""
