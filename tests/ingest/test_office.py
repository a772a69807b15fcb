import io
from datetime import date, datetime, timedelta

import docx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx import Presentation
from pptx.util import Pt

from rlm.errors import RLMError

HEADER, ROWS = ["Port", "Boats", "Fee"], [["Oslo", 3, 1.5], ["Riga", 4, 2]]
TABLE = ["| Port | Boats | Fee |", "| Oslo | 3 | 1.5 |", "| Riga | 4 | 2 |"]


def workbook(merges=(), **sheets):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for cells in merges:
                sheet.merge_range(cells, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return saved.getvalue()


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("rows", "before", "after"),
    [
        ([HEADER, *ROWS], [], []),
        ([["Fees"], HEADER, *ROWS], ["Fees"], []),
        ([[None, "Fees"], [], HEADER, [], ROWS[0], [], [], ROWS[1], [], ["Draft"]], ["Fees"], ["Draft"]),
        ([["Printed:", "today"], HEADER, *ROWS], ["Printed: today"], []),
        ([["Author", "Ann"], [], HEADER, *ROWS], ["Author Ann"], []),
        ([[], *([None, row[0], None, *row[1:]] for row in (HEADER, *ROWS))], [], []),
        ([HEADER, ROWS[0], HEADER, ROWS[1]], [], []),
        ([HEADER, ROWS[0], [], HEADER, ROWS[1]], [], []),
        (
            [HEADER, *ROWS, [], ["Crew"], ["Name", "Age"], ["Ann", 30]],
            [],
            ["Crew", "| Name | Age |", "| Ann | 30 |"],
        ),
    ],
)
def test_a_messy_sheet_gives_the_clean_table(lines, rows, before, after):
    assert lines("a.xlsx", workbook(Data=rows)) == ["# Data", *before, *TABLE, *after]


def test_a_title_with_a_remark_at_the_far_end_is_no_header(lines):
    rows = [["Fees", None, None, "As of today"], [*HEADER, "Due"], ["Oslo", 3, 1.5, 7]]
    assert "| Port | Boats | Fee | Due |" in lines("a.xlsx", workbook(One=rows))


def test_numbered_columns_have_a_header(loaded):
    rows = [["Week", 1, 2, 3, 4], ["Oslo", 9, 8, 7, 6]]
    assert "| Week | 1 | 2 | 3 | 4 |\n| --- " in loaded("a.xlsx", workbook(One=rows)).corpus.text


def test_a_long_duration_is_written_in_hours(loaded):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write(0, 0, timedelta(hours=30), book.add_format({"num_format": "[h]:mm"}))
    assert "30:00:00" in loaded("a.xlsx", file.getvalue()).corpus.text


def test_a_row_with_a_missing_value_does_not_begin_a_table(lines):
    found = lines("a.xlsx", workbook(Data=[HEADER, *ROWS, [], ["Cork", "n/a", "n/a"], ["Bari", 1, 2]]))
    assert found == ["# Data", *TABLE, "| Cork | n/a | n/a |", "| Bari | 1 | 2 |"]


def test_the_row_that_names_a_pivot_tables_labels_is_part_of_its_header(lines):
    rows = [["", "Fee"], ["", "min", "max"], ["Port"], ["Oslo", 1, 3], ["Riga", 2, 4]]
    assert "| Port | Fee min | Fee max |" in lines("a.xlsx", workbook(["B1:C1"], Fees=rows))


def test_the_names_of_a_pivot_tables_levels_name_no_column(lines):
    rows = [
        [None, "year", 2023, None, 2024],
        [None, "half", "H1", "H2", "H1", "H2"],
        ["land", "port"],
        ["NO", "Oslo", 1, 3, 5, 7],
        ["LV", "Riga", 2, 4, 6, 8],
    ]
    found = lines("a.xlsx", workbook(["C1:D1", "E1:F1"], Fees=rows))
    assert found[1:3] == ["year half", "| land | port | 2023 H1 | 2023 H2 | 2024 H1 | 2024 H2 |"]


@pytest.mark.parametrize("merges", [["B1:C1", "D1:E1"], ["A1:A2", "B1:C1", "D1:E1"]])
def test_a_first_record_without_values_is_no_part_of_the_header(lines, merges):
    rows = [
        ["Port", "In", None, "Out"],
        [None, "Day", "Night", "Day", "Night"],
        ["Bodo"],
        ["Oslo", 1, 2, 3, 4],
        ["Riga", 5, 6, 7, 8],
    ]
    assert lines("a.xlsx", workbook(merges, Data=rows))[1].startswith("| Port | In Day |")


@pytest.mark.parametrize("merges", [["A1:A2", "B1:C1", "D1:E1"], []])
def test_stacked_headers_are_joined(lines, merges):
    rows = [["Port", 2023, None, 2024], [None, "In", "Out", "In", "Out"], ["Oslo", 1, 2, 3, 4]]
    assert (
        lines("a.xlsx", workbook(merges, Data=rows))[1]
        == "| Port | 2023 In | 2023 Out | 2024 In | 2024 Out |"
    )


def test_a_name_merged_over_ranks_and_names_belongs_to_the_names(lines):
    rows = [["Port", None, "Fee"], [1, "Oslo", 5], [2, "Riga", 6]]
    assert lines("a.xlsx", workbook(["A1:B1"], Data=rows))[1] == "| Column 1 | Port | Fee |"


def test_a_row_of_units_joins_the_header(lines):
    found = lines("a.xlsx", workbook(Data=[HEADER, [None, None, "$"], *ROWS]))
    assert found[1:] == ["| Port | Boats | Fee $ |", *TABLE[1:]]


def test_a_merged_name_does_not_draw_a_row_of_words_into_the_header(lines):
    rows = [["Port", "Master"], ["Oslo", "Ann", "Lee"], ["Riga", "Bo", "Chan"]]
    assert lines("a.xlsx", workbook(["B1:C1"], Data=rows))[2] == "| Oslo | Ann | Lee |"


def test_values_read_as_they_show(lines):
    row = [0.1 + 0.2, 12345678901, "007", True, date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), "two\nlines"]
    assert lines("a.xlsx", workbook(Data=[list("abcdefg"), row]))[2] == (
        "| 0.3 | 12345678901 | 007 | TRUE | 2024-03-01 | 2024-03-01 09:30:00 | two lines |"
    )


def test_every_sheet_is_read_and_rows_keep_their_numbers(place, lines):
    book = workbook(Empty=[], One=[["Fee"], [1], [2]], Two=[[], HEADER, ROWS[0], [], ROWS[1]])
    assert lines("a.xlsx", book) == ["# Empty", "# One", "| Fee |", "| 1 |", "| 2 |", "# Two", *TABLE]
    assert [place("a.xlsx", book, word)[3:] for word in ("Port", "Oslo", "Riga")] == [
        ("Two", n) for n in (2, 3, 5)
    ]


def test_a_formula_without_a_result_is_reported(loaded):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_formula("A1", "=1+1", None, "")
    assert "1 formula(s) with no saved result" in loaded("a.xlsx", file.getvalue()).skipped[0]


def test_a_word_document_keeps_its_order_headings_and_numbers(lines):
    document = docx.Document()
    document.add_heading("Fees", 2)
    for step in ("Moor", "Pay"):
        document.add_paragraph(step, "List Number")
    table = document.add_table(3, 3)
    for cell, text in zip(
        (c for row in table.rows for c in row.cells), [*HEADER, *ROWS[0], *ROWS[1]], strict=True
    ):
        cell.text = str(text)
    document.add_paragraph("Cash", "List Bullet")
    document.sections[0].footer.paragraphs[0].text = "Harbour office"
    assert lines("a.docx", saved(document)) == [
        "## Fees",
        "1. Moor",
        "2. Pay",
        *TABLE,
        "- Cash",
        "Harbour office",
    ]


def test_merged_word_cells_are_counted_once(lines):
    document = docx.Document()
    table = document.add_table(3, 3)
    for at, name in enumerate(HEADER):
        table.cell(0, at).text = name
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Oslo"
    table.cell(1, 1).merge(table.cell(1, 2)).text = "7"
    table.cell(2, 1).text, table.cell(2, 2).text = "1", "2"
    assert lines("a.docx", saved(document))[1:] == ["| Oslo | 7 |  |", "| Oslo | 1 | 2 |"]


def test_tracked_changes_are_accepted(lines):
    document = docx.Document()
    paragraph = document.add_paragraph("Fee: ")._p
    paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>5</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>6</w:t></w:r></w:ins>"))
    assert lines("a.docx", saved(document)) == ["Fee: 6"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "save it as DOCX"),
        (b"\xd0\xcf\x11\xe0" + "WordDocument __substg1.0_0037001F".encode("utf-16-le"), "Outlook message"),
        (b"\xd0\xcf\x11\xe0 and no more", "corrupt"),
        (workbook(Data=ROWS)[:900], "corrupt or truncated"),
        (b"", "empty"),
    ],
    ids=["encrypted", "old", "mail", "container", "cut", "empty"],
)
def test_the_cause_of_a_failure_is_named(loaded, data, cause):
    with pytest.raises(RLMError, match=cause):
        loaded("a.xlsx", data)


@pytest.mark.parametrize(
    ("gaps", "order"),
    [((40, 2), ["Pros", "Cheap", "Cons", "Loud"]), ((2, 40), ["Pros", "Cons", "Cheap", "Loud"])],
)
def test_boxes_on_a_slide_are_read_with_their_nearest(lines, gaps, order):
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for text, across, down in [("Loud", 1, 1), ("Cons", 1, 0), ("Cheap", 0, 1), ("Pros", 0, 0)]:
        # The right ones stand a hair higher.
        place = across * (100 + gaps[0]), 50 + down * (30 + gaps[1]) - across
        shapes.add_textbox(*map(Pt, (*place, 100, 30 + 60 * down))).text = text
    assert lines("a.pptx", saved(deck))[1:] == order


def test_an_older_form_shows_its_ticks_and_choices(lines):
    document = docx.Document()
    paragraph = document.add_paragraph()
    choices = '<w:result w:val="1"/><w:listEntry w:val="Tin"/><w:listEntry w:val="Gold"/>'
    for field in [
        "<w:checkBox><w:checked/></w:checkBox>",
        "<w:checkBox/>",
        f"<w:ddList>{choices}</w:ddList>",
    ]:
        start = f'<w:fldChar {nsdecls("w")} w:fldCharType="begin"><w:ffData>{field}</w:ffData></w:fldChar>'
        paragraph.add_run(" a ")._r.append(parse_xml(start))
    assert lines("a.docx", saved(document)) == ["a ☑ a ☐ a Gold"]
