"""Whatever is tabular in the files, as tables with typed columns."""
