"""Long prose in sections, with single facts planted among near misses."""

import textwrap
from random import Random

from benchmarks.generators import filler
from benchmarks.generators.common import Question, Sample, Wording, phrase

LAYOUTS = ("md", "txt")


def sample(rng: Random, wording: Wording, filler_wording: Wording, layout: str) -> Sample:
    sections = [
        filler.paragraphs(rng, filler_wording, rng.randint(4000, 20000)) for _ in range(rng.randint(5, 9))
    ]
    facts = rng.sample(wording["facts"], 6)
    questions = [_plant(rng, wording, fact, sections) for fact in facts[:4]]
    questions += [_plant(rng, wording, fact, sections, absent=True) for fact in facts[4:]]

    name = rng.choice(wording["mentioned"])
    mentions = rng.sample(range(1, 15), len(sections))
    for section, times in zip(sections, mentions, strict=True):
        filler.scatter(rng, section, [phrase(rng, wording["mentions"], name=name) for _ in range(times)])
    busiest = mentions.index(max(mentions)) + 1
    questions += [
        Question(phrase(rng, wording["count_name"], name=name), sum(mentions), "count", 2),
        Question(phrase(rng, wording["top_section"], name=name), busiest, "group", 3),
    ]

    blocks = []
    for number, section in enumerate(sections, 1):
        heading = wording["heading"].format(number=number)
        if layout == "md":
            blocks += [f"## {heading}", *section]
        else:
            blocks += [heading, *(textwrap.fill(text, 72, break_on_hyphens=False) for text in section)]
    return Sample(layout, "\n\n".join(blocks) + "\n", questions)


def _plant(
    rng: Random, wording: Wording, fact: Wording, sections: list[list[str]], absent: bool = False
) -> Question:
    """State the fact of one subject, unless it is to be absent, and of up to two others as near misses."""
    subjects = rng.sample(fact["subjects"], rng.randint(2, 3) if absent else rng.randint(1, 3))
    pool = wording[fact["answers"]] if "answers" in fact else range(*fact["range"])
    values = rng.sample(pool, len(subjects))
    for subject, value in list(zip(subjects, values, strict=True))[absent:]:
        filler.scatter(rng, rng.choice(sections), [phrase(rng, [fact["text"]], subject=subject, value=value)])
    question = phrase(rng, fact["questions"], subject=subjects[0])
    if absent:
        return Question(question, None, "absent", 3)
    if len(subjects) == 1:
        return Question(question, values[0], "needle", 1)
    return Question(question, values[0], "lookup", 2)
