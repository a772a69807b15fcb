"""Plausible text that answers nothing."""

from random import Random

from benchmarks.generators.common import Wording, phrase

# Longer texts draw again from this many paragraphs, which makes 100 MB a matter of a second.
DISTINCT_PARAGRAPHS = 4000


def paragraphs(rng: Random, wording: Wording, size: int) -> list[str]:
    """Paragraphs that come to about `size` characters when joined by blank lines."""
    pool: list[str] = []
    length = 0
    while length < size and len(pool) < DISTINCT_PARAGRAPHS:
        pool.append(" ".join(_sentence(rng, wording) for _ in range(rng.randint(1, 3))))
        length += len(pool[-1]) + 2
    if length >= size:
        return pool
    return pool + rng.choices(pool, k=(size - length) * len(pool) // length)


def scatter(rng: Random, text: list[str], planted: list[str]) -> None:
    for paragraph in planted:
        text.insert(rng.randint(0, len(text)), paragraph)


def _sentence(rng: Random, wording: Wording) -> str:
    return phrase(
        rng,
        wording["sentences"],
        who=rng.choice(wording["who"]),
        what=rng.choice(wording["what"]),
        when=rng.choice(wording["when"]),
        few=rng.randint(2, 60),
        many=f"{rng.randint(1000, 95000):,}",
    )
