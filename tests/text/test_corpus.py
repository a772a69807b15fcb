from random import Random

import pytest

from rlm_tools.documents import corpus as corpus_module
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import LineOrigin, Place, Source


@pytest.mark.parametrize("seed", range(20))
def test_lines_and_offsets_agree_with_the_joined_text(seed, monkeypatch):
    monkeypatch.setattr(corpus_module, "BLOCK_BYTES", 7)
    rng = Random(seed)
    texts = ["".join(rng.choices("ab\n\né😀\u2028\f", k=rng.choice([0, 1, 40]))) for _ in range(4)] + ["z"]
    corpus = Corpus([Source(str(index), text.encode()) for index, text in enumerate(texts)])
    lines = corpus.text.split("\n")
    assert corpus.lines(-3, 1000) == lines
    assert (corpus.line_count, corpus.char_count) == (len(lines), len(corpus.text))
    for n in rng.sample(range(1, len(lines) + 1), len(lines)):
        assert corpus.line(n) == lines[n - 1]
        assert corpus.char_offset(n) == sum(len(line) + 1 for line in lines[: n - 1])
    for index, text in enumerate(texts):
        assert "\n".join(corpus.lines(*corpus.span(index))) == text.removesuffix("\n")


def test_a_line_knows_its_place_in_its_file():
    paged = Source("b.pdf", b"x\ny\nz", origins=(LineOrigin(1, page=1), LineOrigin(3, page=2)))
    corpus = Corpus([Source("a.txt", b"one\ntwo\n"), paged])
    assert corpus.place(2) == Place("a.txt", 2)
    assert corpus.place(5) == Place("b.pdf", 3, page=2)
    assert corpus.sample(2, "b.pdf") == [(3, "x"), (5, "z")]
    with pytest.raises(IndexError, match="1 to 5"):
        corpus.line(0)


def test_a_range_over_two_files_names_both_though_its_ends_have_the_same_line_number():
    corpus = Corpus([Source("a.txt", b"one\ntwo\n"), Source("b.txt", b"three\nfour\n")])
    assert corpus.cite(1, 3) == "a.txt:1-b.txt:1"
    assert corpus.cite(1, 2) == "a.txt:1-2"
    assert corpus.cite(1, 1) == "a.txt:1"


def test_part_of_a_name_will_do_if_only_one_file_has_it():
    corpus = Corpus([Source("logs/web.log", b"a"), Source("logs/db.log", b"b")])
    assert corpus.span("DB") == (2, 2)
    with pytest.raises(ValueError, match=r"'logs/web\.log', 'logs/db\.log'"):
        corpus.span("log")
