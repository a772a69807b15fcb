"""Model calls that sandboxed code asks the host to make."""
