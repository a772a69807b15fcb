"""Payment exports name the currency in a column of its own, so that their amounts look alike."""

import re
from collections.abc import Collection, Sequence

from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import picked
from rlm_tools.values.locales import currency_named

_HEADER = re.compile(r"(?i)currency|\bccy\b|währung|devise|moneda|moeda|valuta|валюта|通貨|货币|币种")


def currency_column(store: Store, amount: str, named: Collection[str]) -> str | None:
    """The column with the currencies of `amount`, unless it is among those that a query has `named`."""
    names = store.names()
    found = [name for name in names if _HEADER.search(name) and store.sample(name).type == "text"]
    if not found or amount not in names or any(name in named for name in found):
        return None
    # A column such as total_usd has been converted.
    if any(
        currency_named(sign.upper())
        for sign in re.findall(r"(?<![a-zA-Z])[a-zA-Z]{3}(?![a-zA-Z])|[$€£¥]", amount)
    ):
        return None
    nearest = min(found, key=lambda name: abs(names.index(name) - names.index(amount)))
    # Whole numbers elsewhere in the row are likelier to be quantities.
    has_cents = any(isinstance(value, float) for value in store.sample(amount).values)
    return nearest if has_cents or abs(names.index(nearest) - names.index(amount)) == 1 else None


def mixed_currencies(store: Store, amount: str, currency: str, rows: Sequence[int]) -> list[str]:
    """A warning, if these rows have several."""
    entries, codes = store.column(currency).distinct()
    cells = {entries.cells[code].upper() for code in set(picked(codes, rows))}
    used = sorted(filter(currency_named, cells))
    if len(used) < 2:
        return []
    return [f'"{amount}" is taken over rows with more than one "{currency}", such as {used[0]} and {used[1]}']
