"""What the work on one question shares."""
