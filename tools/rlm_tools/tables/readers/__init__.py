"""A module for each kind of file that holds tables, and what they share."""
