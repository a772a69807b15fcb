"""A short question such as "and in March?" takes its subject from the questions before it."""

from rlm.job.job import Job
from rlm.small.matching import Question

# A question with this many topics has a subject of its own.
_OWN_TOPICS = 3
_MOST_EARLIER = 5


def earlier_questions(job: Job) -> list[str]:
    """Back to the last one that had a subject of its own."""
    earlier: list[str] = []
    for asked, _ in reversed(job.conversation.exchanges[-_MOST_EARLIER:]):
        earlier.insert(0, asked)
        if _has_subject(asked):
            break
    return earlier


def with_subject(job: Job) -> str:
    """The question, after those that it follows up."""
    return job.question if _has_subject(job.question) else " ".join([*earlier_questions(job), job.question])


def _has_subject(question: str) -> bool:
    return len(Question(question).topics) >= _OWN_TOPICS
