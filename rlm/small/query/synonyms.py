"""A query may call a column by another word, as title for film. The model is asked which one it meant."""

from rlm.small.query.tables.declarations import VALUE_CHARS, literal
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials

_NONE = "NONE"
# For a column that is not there, the model gives a near one odds of up to three in four.
_LEAST_ODDS = 0.85


def column_meant(trials: Trials, view: View, name: str) -> str | None:
    """Its name among the columns that were shown. None if the model thinks that none holds this."""
    # A log's columns, and those made of a text, have names that say too little.
    if view.shows_log or any(source.is_derived for source in view.shown):
        return None
    values = {field.name: next(iter(field.sample)) for field in view.shown_fields if field.sample}
    columns = "\n".join(f"{column}: {literal(value, VALUE_CHARS)}" for column, value in values.items())
    odds = trials.choose("column", f"{columns}\nNeeded: {name}", [*values, _NONE])
    return next((column for column in values if odds.get(column, 0) >= _LEAST_ODDS), None)
