"""Seeded documents and questions with known answers, in the format that `rlm eval` reads."""
