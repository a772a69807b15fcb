"""From paths to a corpus."""
