"""Ranks the columns of a table that is too wide to show whole, by how near their meaning is to a question."""

from collections.abc import Sequence

from rlm.models.encoders import EMBEDDER, encoder
from rlm.small.query.tables.sources import Field
from rlm.small.trials import Trials
from rlm.subcalls.asking import announcer
from rlm_tools.text.words import STOP_WORDS, split_words, words

# Embedding this many names takes a few seconds. Further columns are ranked by their words alone.
MOST_COLUMNS = 1000


def ranks_by_meaning(trials: Trials, question: str, fields: Sequence[Field]) -> dict[Field, int]:
    """Each column's rank, from 0. Empty without the embedding model.

    A column may be near the whole question, or near one word of it, as `ball_park` is near "stadium". It gets
    the better of those two ranks.
    """
    if not trials.uses("meaning") or not (embedder := encoder(EMBEDDER, announcer(trials.job))):
        return {}
    fields = fields[:MOST_COLUMNS]
    topics = [word for word in words(question) if word not in STOP_WORDS]
    names = embedder.embed([" ".join(split_words(field.header)) for field in fields])
    closeness = names @ embedder.embed([question, *topics]).T
    by_question, by_word = (
        (-scores).argsort().argsort() for scores in (closeness[:, 0], closeness.max(axis=1))
    )
    return {field: int(min(ranks)) for field, *ranks in zip(fields, by_question, by_word, strict=True)}
