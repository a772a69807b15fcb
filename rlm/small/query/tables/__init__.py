"""The tables that a query may name, and what a small model is shown of them."""
