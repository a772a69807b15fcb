"""The parts that a reader counts in a document: a book's chapters, a changelog's releases, the meetings."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rlm_tools.text.headings import division_name, ends_book
from rlm_tools.text.outline import Section
from rlm_tools.values.dates import find_dates


class Divisions(NamedTuple):
    """`beside` has those of their level that are not counted with them, such as an epilogue."""

    counted: list[Section]
    beside: list[Section]


def main_divisions(sections: Sequence[Section]) -> Divisions:
    """Of one source: the commonest named kind, or else the top level of numbered or dated ones, or of any."""
    if any(section.kind != "heading" for section in sections):
        return Divisions(list(sections), [])
    levels: dict[int, list[Section]] = {}
    for section in sorted(sections, key=lambda section: section.level):
        if not ends_book(section.title):
            levels.setdefault(section.level, []).append(section)
    names = Counter(filter(None, (division_name(section.title) for section in sections)))
    options = [
        [section for section in sections if division_name(section.title) == name]
        for name, count in names.most_common(1)
        if count > 2 or 2 * count >= len(sections)
    ]
    for level in levels.values():
        marked = [section for section in level if section.number is not None or find_dates(section.title)]
        if 2 * len(marked) > len(level):
            options.append(marked)
    counted = next((each for each in (*options, *levels.values()) if len(each) > 1), list(sections))
    lines = {section.line_num for section in counted}
    siblings = levels.get(counted[0].level, []) if counted else []
    return Divisions(counted, [section for section in siblings if section.line_num not in lines])
