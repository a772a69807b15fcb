"""Models behind one protocol, and the metered caller in front of them."""
