"""A token estimate that needs no model's vocabulary."""

import re

# Tokenizers differ most on digits. Many give each its own token: assuming so errs on the safe side.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[À-ӿ]{1,2}|([-=_*#. ])\1{1,7}|[^ ]")
_SAMPLES = 50
_SAMPLE_CHARS = 2_000


def count_tokens(text: str) -> int:
    """Estimate the tokens in a text. A long one is judged from evenly spread samples."""
    if len(text) <= _SAMPLES * _SAMPLE_CHARS:
        return len(_TOKEN.findall(text))
    starts = (step * len(text) // _SAMPLES for step in range(_SAMPLES))
    sampled = sum(count_tokens(text[start : start + _SAMPLE_CHARS]) for start in starts)
    return sampled * len(text) // (_SAMPLES * _SAMPLE_CHARS)
