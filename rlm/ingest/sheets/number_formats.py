"""Writing a sheet's numbers with what their format says of them: a percentage, money, a unit or a code."""

import re
from collections.abc import Callable
from functools import cache, partial

from rlm_tools.values.cell_numbers import read_number

Format = Callable[[float], str]

_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_COLOUR_OR_CONDITION = re.compile(r"\[[^$\]]*\]")
# As in [$€-407], in quotes, or bare.
_SIGN = re.compile(r'\[\$([^\]-]+)[^\]]*\]|"([^"]+)"|((?:\\?[^\s#0.,_*()\[\]"\\?-])+)')
# Such as 00000-0000 or "INV-"0000.
_CODE = re.compile(r'(?:"([^\W\d][^"]*)")?(00[0 "-]*)')
_IN_THOUSANDS = re.compile(r"[0#],+(?![0#,])")


def plain_number(number: float) -> str:
    """A spreadsheet shows 15 digits, which hides the binary noise of 0.1 + 0.2."""
    return str(int(number)) if number % 1 == 0 and abs(number) < 1e18 else f"{number:.15g}"


def percent(number: float) -> str:
    return f"{plain_number(float(f'{number * 100:.15g}'))}%"


def format_of(code: str) -> Format | None:
    """The function that writes a number in the format `code`. None if that only rounds or aligns."""
    code = code.partition(";")[0]
    bare = _LITERAL.sub("", code)
    if "%" in bare:
        return percent
    for groups in _SIGN.findall(_COLOUR_OR_CONDITION.sub("", code)):
        sign = "".join(groups).replace("\\", "").strip()
        # The unit of 0.0," kg" is that of the figure shown, which is a thousandth of the value.
        if sign and (show := with_sign(sign, units_too=not _IN_THOUSANDS.search(bare))):
            return show
    if mask := _CODE.fullmatch(code.replace("\\", "")):
        return partial(_as_code, mask[1] or "", mask[2].replace('"', "").replace(" ", ""))
    return None


@cache
def with_sign(sign: str, units_too: bool = False) -> Format | None:
    """A format that adds `sign`. None unless the tools read the same number back, with a currency or unit."""
    show = partial(_sign_after if sign[-1].isalpha() else _sign_before, sign)
    found = read_number(show(5))
    if found and found.value == 5 and (found.currency or (units_too and found.unit)):
        return show
    return None


def _sign_before(sign: str, number: float) -> str:
    return f"{'-' if number < 0 else ''}{sign}{plain_number(abs(number))}"


def _sign_after(sign: str, number: float) -> str:
    return f"{plain_number(number)} {sign}"


def _as_code(prefix: str, mask: str, number: float) -> str:
    if number % 1 or number < 0:
        return plain_number(number)
    width = mask.count("0")
    digits = f"{int(number):0{width}}"
    return prefix + digits[:-width] + mask.replace("0", "{}").format(*digits[-width:])
