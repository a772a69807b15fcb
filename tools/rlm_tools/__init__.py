"""Pure tools over documents: no I/O, no model."""
