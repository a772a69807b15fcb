"""How a question is worded: what the small profile needs in order to check a model."""
