"""The parts that a reader counts in a document: a book's chapters, a changelog's releases, the meetings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rlm_tools.text.headings import division_name, ends_book, is_release
from rlm_tools.text.outline import Section
from rlm_tools.values.dates import find_dates


class Divisions(NamedTuple):
    """`beside` has the sections on the level of the `counted` ones that do not count, such as an epilogue."""

    counted: list[Section]
    beside: list[Section]


def main_divisions(sections: Sequence[Section], is_one_of_several: bool) -> Divisions:
    """The sections of one source that hold most of its text. Among several files, one may be one chapter."""
    sections = [section for section in sections if not ends_book(section.title)]
    if {section.kind for section in sections} != {"heading"}:
        return Divisions(list(sections), [])
    height = sections[-1].end_line - sections[0].line_num
    if (
        is_one_of_several
        and sections[0].end_line >= sections[-1].end_line
        and _has_number_or_date(sections[0])
    ):
        return Divisions([sections[0]], [])
    for parts in _possible_parts(sections):
        if len(parts) > 1 and 2 * sum(len(section.line_nums) for section in parts) >= height:
            return Divisions(parts, _siblings(parts, sections))
    return Divisions(list(sections), [])


def _siblings(parts: Sequence[Section], sections: Sequence[Section]) -> list[Section]:
    lines = {section.line_num for section in parts}
    return [each for each in sections if each.level == parts[0].level and each.line_num not in lines]


def _possible_parts(sections: Sequence[Section]) -> Iterator[list[Section]]:
    """The likeliest first: the commonest named kind, dated ones at any level, then level by level."""
    names = Counter(name for section in sections if (name := division_name(section.title)))
    for name, _ in names.most_common():
        yield [section for section in sections if division_name(section.title) == name]
    yield [section for section in sections if find_dates(section.title) or is_release(section.title)]
    level_of = attrgetter("level")
    levels = [list(group) for _, group in groupby(sorted(sections, key=level_of), key=level_of)]
    for level in levels:
        yield list(filter(_has_number_or_date, level))
    yield from levels


def _has_number_or_date(section: Section) -> bool:
    return section.number is not None or bool(find_dates(section.title))
