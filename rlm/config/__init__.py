"""Settings, limits, and what this machine offers."""
