"""Which passages a small model reads, and in what order."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from rlm.job.job import Job
from rlm.small.follow_ups import with_subject
from rlm.small.matching import Question
from rlm.small.reading.excerpts import Excerpt, excerpts_of
from rlm.subcalls.search import LIKELY, Finder
from rlm_tools.text.passages import Passage

# How much is read at once, and how often, before the model may say that the files hold no answer.
READING_CHARS = 1300
READINGS = 2
_BESIDE_TABLE_CHARS = 300
# How many of the best passages may be read, and in how many of them a table is sought.
_PASSAGES = 8
_TABLE_PASSAGES = 6
# A passage rated this much below the best one only distracts.
_RATING_SPREAD = 6

# Whether excerpts hold the answer, by the reranker's rating.
Relevance = Literal["likely", "unlikely", "unknown"]


def excerpt_sets(job: Job) -> Iterator[tuple[list[Excerpt], Relevance]]:
    """What to read in each call, best first."""
    corpus, question, finder = job.corpus, Question(job.question), Finder(job)
    if corpus.size <= READING_CHARS:
        yield list(excerpts_of(corpus, finder.passages(), question, READING_CHARS)), "unknown"
        return
    ranked = finder.best(with_subject(job))
    passages = ranked.passages or list(islice(finder.passages(), 2))
    relevance: Relevance
    near, relevance = _near_best(passages) if ranked.is_rated else (passages, "unknown")
    waiting = list(excerpts_of(corpus, near[:_PASSAGES], question))

    # The reranker rates a table low for its few words, though it may hold the figures.
    tables = [each for each in excerpts_of(corpus, passages[:_TABLE_PASSAGES], question) if each.is_table]
    if table := max(tables, key=lambda each: each.has_named_row, default=None):
        # Long prose draws the model away from the table. It is read whole if nothing is found here.
        prose = [each.shortened(question, _BESIDE_TABLE_CHARS) for each in waiting if not each.is_table]
        yield [*prose[:1], table], "unknown"
        waiting = [each for each in waiting if each != table]

    for batch in islice(_batches(waiting), READINGS - 1 if table else READINGS):
        yield batch, relevance
        if relevance == "likely":
            relevance = "unknown"
            # The best passage is on the subject but gave no answer, so the text after it may.
            if after := finder.following(passages[0]):
                yield list(excerpts_of(corpus, [passages[0], after], question)), relevance


def _near_best(passages: list[Passage]) -> tuple[list[Passage], Relevance]:
    """Those that the reranker rates nearly as high as the first, and whether that one holds the answer."""
    near = [each for each in passages if each.score >= passages[0].score - _RATING_SPREAD]
    return near, "likely" if passages and passages[0].score >= LIKELY else "unlikely"


def _batches(waiting: list[Excerpt]) -> Iterator[list[Excerpt]]:
    """As many excerpts at a time as are read at once."""
    while waiting:
        batch = [waiting.pop(0)]
        while waiting and sum(len(str(each)) for each in (*batch, waiting[0])) <= READING_CHARS:
            batch.append(waiting.pop(0))
        yield batch
