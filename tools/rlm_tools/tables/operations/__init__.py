"""How a `Table` filters, orders, groups and sums, and what it says of the rows that it used."""
