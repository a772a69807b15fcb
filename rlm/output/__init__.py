"""An answer as a file or a picture."""
