"""Payment exports name the currency in a column of its own, so that their amounts look alike."""

from collections.abc import Collection, Sequence

from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import picked
from rlm_tools.text.words import split_words
from rlm_tools.values.locales import currency_named

_CURRENCY = set("currency ccy währung devise moneda moeda valuta".split())  # noqa: SIM905
_MONEY = set(
    """amount gross net fee fees price total subtotal cost revenue sales balance paid tax salary
    betrag preis montant prix importe precio valor importo""".split()  # noqa: SIM905
)
# An amount with one of these words in its name is in one currency throughout.
_CONVERTED = {"base", "converted", "home", "reporting", "usd", "eur", "gbp"}


def currency_column(store: Store, amount: str, named: Collection[str]) -> str | None:
    """The column with the currencies of `amount`, unless it is among those that a query has `named`."""
    own = _words(amount)
    if own.isdisjoint(_MONEY) or own & _CONVERTED or amount not in store.names():
        return None
    # "Local currency" is that of "Local amount", and plain "Currency" that of the others.
    kinds = {name: _words(name) - _CURRENCY - {"code"} for name in store.names() if _words(name) & _CURRENCY}
    fitting = [name for name, kind in kinds.items() if kind <= own]
    if not fitting or any(name in named for name in fitting):
        return None
    return max(fitting, key=lambda name: len(kinds[name]))


def _words(name: str) -> set[str]:
    return set(split_words(name))


def mixed_currencies(store: Store, amount: str, currency: str, rows: Sequence[int]) -> list[str]:
    """A warning, if these rows have several currencies."""
    entries, codes = store.column(currency).distinct()
    cells = {entries.cells[code].upper() for code in set(picked(codes, rows))}
    # "$" may be any of several, and so tells nothing beside "USD".
    used = sorted({code for code in map(currency_named, cells) if code and code.isupper()})
    if len(used) < 2:
        return []
    return [f'"{amount}" is taken over rows with more than one "{currency}", such as {used[0]} and {used[1]}']
