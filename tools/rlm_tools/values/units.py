"""Putting figures that carry different units on one scale."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rlm_tools.values.numbers import FoundNumber, scaled


def _sizes(spellings: dict[str, int]) -> dict[str, int]:
    return {unit: size for units, size in spellings.items() for unit in units.split()}


_SECOND, _GRAM, _METRE = 10**9, 10**9, 10**6
DURATIONS = _sizes(
    {
        "ns": 1,
        "us µs μs": 10**3,
        "ms": 10**6,
        "s sec secs second seconds": _SECOND,
        "m min mins minute minutes": 60 * _SECOND,
        "h hr hrs hour hours": 3600 * _SECOND,
        "d day days": 86_400 * _SECOND,
        "w week weeks": 604_800 * _SECOND,
    }
)
SIZES = _sizes(
    {"B byte bytes": 1}
    | {f"{p}B {p.lower()}B {p.lower()}b": 1000**power for power, p in enumerate("KMGTP", 1)}
    # A lone letter is binary, as `du -h` and `ls -h` write it.
    | {f"{p}iB {p}i {p}": 1024**power for power, p in enumerate("KMGTP", 1)}
)
_LETTER_SIZES = ("K", "M", "G", "T", "P")
_PREFIXES = {"m": 1, "": 10**3, "k": 10**6, "M": 10**9, "G": 10**12}
# "m" is a minute beside hours, and a metre beside kilometres.
_FAMILIES = (
    DURATIONS,
    SIZES,
    _sizes(
        {"mg": _GRAM // 1000, "g gram grams": _GRAM, "kg Kg KG kgs kilogram kilograms": 1000 * _GRAM}
        | {"t tonne tonnes": 10**6 * _GRAM}
        | {"oz ounce ounces": 28_349_523_125, "lb lbs": 453_592_370_000, "st": 6_350_293_180_000}
    ),
    _sizes(
        {
            "mm": _METRE // 1000,
            "cm": _METRE // 100,
            "m metre metres meter meters": _METRE,
            "km Km KM": 1000 * _METRE,
        }
        | {"in inch inches": 25_400, "ft foot feet": 304_800, "yd": 914_400, "mi mile miles": 1_609_344_000}
    ),
    _sizes({"ml mL": 1, "cl cL": 10, "dl dL": 100, "l L litre litres liter liters": 1000}),
    *(
        {prefix + base: size for prefix, size in _PREFIXES.items()}
        for base in ("W", "Wh", "Hz", "bps", "bit")
    ),
)


def family_of(units: Collection[str]) -> dict[str, int] | None:
    """The size of each unit of the quantity that all of `units` measure. Rates must be per the same thing."""
    pers = {"".join(unit.partition("/")[1:]) for unit in units}
    if len(pers) > 1:
        return None
    per = "".join(pers)
    for family in _FAMILIES:
        if all(unit.removesuffix(per) in family for unit in units):
            return {unit + per: size for unit, size in family.items()} if per else family
    return None


def unit_of(figure: FoundNumber) -> str | None:
    return figure.currency or figure.unit


def on_one_scale(
    found: Sequence[FoundNumber], uses: Iterable[int] | None = None
) -> tuple[list[float], str | None, list[str]]:
    """The values in their commonest unit, that unit, and notes on whatever was converted or unclear.

    `uses` says how often each figure occurs.
    """
    notes = [item.doubt for item in found if item.doubt][:1]
    values = [item.value for item in found]
    units = _count_units(found, uses or [1] * len(found))
    if not units:
        return values, None, notes
    target = units.most_common(1)[0][0]
    if target in _LETTER_SIZES:  # Beside 4.0K, `ls -h` writes bytes bare.
        found = _bare_as_bytes(found, units)
    is_money = any(item.currency for item in found)
    if len(units) == 1:
        return values, target, notes + _bare_figure_notes(found, target, is_money)
    family = family_of(units)
    if is_money or not family:
        notes.append(f"the values mix units ({', '.join(list(units)[:8])}), and were not converted")
        return values, None, notes
    notes += _bare_figure_notes(found, target, is_money)
    if len({family[unit] for unit in units}) > 1:
        notes.append(f"the values mix {', '.join(units)}: all are given in {target}")
    return [scaled(item.value, family[item.unit or target], family[target]) for item in found], target, notes


def _bare_as_bytes(found: Sequence[FoundNumber], units: Counter[str]) -> list[FoundNumber]:
    """Give the unit B to figures that have none, and count it in `units`."""
    found = [item if unit_of(item) else item._replace(unit="B") for item in found]
    units.update("B" for item in found if item.unit == "B" and item.value)
    return found


def _count_units(found: Sequence[FoundNumber], uses: Iterable[int]) -> Counter[str]:
    units: Counter[str] = Counter()
    for item, count in zip(found, uses, strict=True):
        if unit := unit_of(item):
            units[unit] += count
    return units


def _bare_figure_notes(found: Sequence[FoundNumber], unit: str, is_money: bool) -> list[str]:
    """Money often has its sign only in the first row, so that needs no note."""
    bare = next((item.value for item in found if item.value and not unit_of(item)), None)
    if bare is None or is_money:
        return []
    if unit == "%":
        return [f"the values mix percentages and bare figures: {bare} was read as {bare}%"]
    return [f"some values have no unit: {bare} was read as {bare} {unit}"]


def in_unit(figure: FoundNumber, unit: str | None) -> float:
    """`figure` as a column in `unit` would give it. Raises ValueError if they measure different things."""
    own = unit_of(figure)
    if unit in SIZES and not own and figure.suffix in SIZES:
        own, figure = figure.suffix, as_size(figure)
    if not own or not unit or own == unit:
        return figure.value
    if not (family := family_of([own, unit])):
        raise ValueError(f"the column is in {unit}, which cannot be compared with {own}")
    return scaled(figure.value, family[own], family[unit])


def as_size(figure: FoundNumber) -> FoundNumber:
    """Among sizes, "3M" is three megabytes and not three million."""
    if figure.suffix not in ("K", "M", "T") or figure.currency:
        return figure
    value = scaled(figure.value, 1, 1000 ** (1 + "KMGT".index(figure.suffix)))
    return figure._replace(value=value, unit=figure.suffix, suffix="")
