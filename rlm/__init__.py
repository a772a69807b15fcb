"""Answer questions about files that a model never reads whole."""
