"""The code loop."""
