"""The parts that a reader counts in a document: a book's chapters, a changelog's releases, the meetings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rlm_tools.text.headings import division_name, ends_book, is_release
from rlm_tools.text.outline import Section
from rlm_tools.values.dates import find_dates


class Divisions(NamedTuple):
    """`beside` has those of their level that are not counted with them, such as an epilogue."""

    counted: list[Section]
    beside: list[Section]


def main_divisions(sections: Sequence[Section], is_one_of_several: bool) -> Divisions:
    """Of one source. They hold most of its text. In a folder, a whole file may be one chapter or meeting."""
    sections = [section for section in sections if not ends_book(section.title)]
    if not sections or any(section.kind != "heading" for section in sections):
        return Divisions(list(sections), [])
    height = sections[-1].end_line - sections[0].line_num
    if is_one_of_several and sections[0].end_line >= sections[-1].end_line and _is_marked(sections[0]):
        return Divisions([sections[0]], [])
    for parts in _possible_parts(sections):
        if len(parts) > 1 and 2 * sum(len(section.line_nums) for section in parts) >= height:
            lines = {section.line_num for section in parts}
            siblings = [section for section in sections if section.level == parts[0].level]
            return Divisions(parts, [section for section in siblings if section.line_num not in lines])
    return Divisions(list(sections), [])


def _possible_parts(sections: Sequence[Section]) -> Iterator[list[Section]]:
    """The likeliest first: the commonest named kind, dated ones at any level, then level by level."""
    for name, _ in Counter(
        filter(None, (division_name(section.title) for section in sections))
    ).most_common():
        yield [section for section in sections if division_name(section.title) == name]
    yield [section for section in sections if find_dates(section.title) or is_release(section.title)]
    levels = [
        [section for section in sections if section.level == level]
        for level in sorted({section.level for section in sections})
    ]
    for level in levels:
        yield list(filter(_is_marked, level))
    yield from levels


def _is_marked(section: Section) -> bool:
    return section.number is not None or bool(find_dates(section.title))
