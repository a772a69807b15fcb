"""The same question of each of many files."""
