"""Numbers, dates and units as people write them."""
