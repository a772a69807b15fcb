"""A module for each kind of slip in a query. `rlm/small/query/mend.py` applies them in order."""
