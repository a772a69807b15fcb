"""The loaded files: their text, their lines and where each came from."""
