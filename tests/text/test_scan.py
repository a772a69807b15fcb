"""The fast path gives the lines that plain `regex` gives."""

import random
import sys

import pytest
import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.text import scan
from rlm_tools.text.byte_pattern import ODD_LETTERS

LETTERS = "aabbkKsSiI12 _-.\t\r\x1c" + "éÉßẞσςΣ٣\u00a0\u0301\u2028日😀" + ODD_LETTERS
CLASSES = [
    *(".", r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\t", r"\p{Lu}", r"\P{L}", r"\é"),
    *("[a-k]", "[^a]", "[^s-z]", r"[^\w]", r"[\d_]", "[é-ü]", "[^é]", "[]a]", r"[\]a]"),
    *(r"\n", r"[^\n]", r"\r", r"\xe9", r"\x6b", r"[^\x00-\x7f]", r"\u017f"),
    *("[^ -~]", r"[^\t-~]", "[\x00-\x7f]"),
]
ASSERTIONS = ["^", "$", r"\b", r"\b", r"\B", "(?=a)", "(?!s)", "(?<=b)", r"(?<!\w)"]
REPEATS = ["*", "+", "?", "{2}", "{1,3}", "{2,}", "+?", "*+", "{,2}", "{0}"]


@pytest.fixture(autouse=True)
def always_fast(monkeypatch):
    monkeypatch.setattr(scan, "FAST_FROM_BYTES", 0)


def random_pattern(rng, depth=0):
    def part():
        kind = rng.random()
        if kind < 0.15:
            return rng.choice(ASSERTIONS)
        if kind < 0.27 and depth < 2:
            atom = f"{rng.choice(['(', '(?:'])}{random_pattern(rng, depth + 1)})"
        else:
            atom = rng.choice(CLASSES) if kind < 0.5 else regex.escape(rng.choice(LETTERS))
        return atom + (rng.choice(REPEATS) if rng.random() < 0.2 else "")

    return "|".join("".join(part() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2])))


def disagreements(seed, patterns):
    rng = random.Random(seed)
    alphabets = [LETTERS, LETTERS[: -len(ODD_LETTERS)], LETTERS[:18]]
    texts = [
        ["".join(rng.choices(letters, k=rng.randrange(7))) for _ in range(300)] + ["ab"]
        for letters in alphabets
    ]
    corpus = Corpus([Source(str(i), ("\n".join(t) + "\n" * (i % 2)).encode()) for i, t in enumerate(texts)])
    lines = [line for text in texts for line in text]
    wrong, fast = [], 0
    for _ in range(patterns):
        pattern = regex.compile(
            rng.choice(["", "", "(?i)", "(?ms)"]) + random_pattern(rng), rng.choice([0, regex.IGNORECASE])
        )
        fast += scan._compile(pattern) is not None
        if list(scan.matching_lines(corpus, pattern)) != [
            n for n, x in enumerate(lines, 1) if pattern.search(x)
        ]:
            wrong.append(pattern)
    return wrong, fast


@pytest.mark.parametrize("seed", range(2))
def test_random_patterns_agree_with_regex(seed):
    wrong, fast = disagreements(seed, 200)
    assert wrong == []
    assert fast > 100


def test_only_the_odd_letters_fold_to_ascii():
    wide = "".join(map(chr, range(128, sys.maxunicode + 1)))
    assert set(regex.findall(r"(?i)[\x00-\x7f]", wide)) == set(ODD_LETTERS)


@pytest.mark.parametrize("pattern", ["ERROR db", r"\w+ late", "late|lost|größe", r"\bid=\d{3}\b.*ms$"])
def test_everyday_patterns_take_the_fast_path(pattern):
    assert scan._compile(regex.compile(pattern, regex.IGNORECASE))


@pytest.mark.parametrize("pattern", ["(?:late){e<=1}", "[[:upper:]]a", r"(l)\1", r"\154", "(?x) l a", r"e\Z"])
def test_rarer_syntax_is_left_to_regex(pattern):
    lines = ["lame", "La", "all", "{e<=1}", ":a"]
    compiled = regex.compile(pattern)
    found = scan.matching_lines(Corpus([Source("a", "\n".join(lines).encode())]), compiled)
    assert list(found) == [n for n, line in enumerate(lines, 1) if compiled.search(line)] != []


def test_numbers_hold_across_blocks_and_stretches_and_a_limit_stops_early():
    text = "".join(f"row {n} {'x' * 90}\n" for n in range(1, 25_001))
    corpus = Corpus([Source("empty", b""), Source("a", b"row 77 \n"), Source("b", text.encode())])
    pattern = regex.compile("77 ")
    expected = [1] + [n + 1 for n in range(77, 25_001, 100)]
    found = scan.matching_lines(corpus, pattern)
    assert list(found) == found[:] == expected
    assert found[-1] == expected[-1]
    assert list(scan.matching_lines(corpus, pattern, limit=3)) == expected[:3]
    assert list(scan.matching_lines(corpus, pattern, source=2)) == expected[1:]
