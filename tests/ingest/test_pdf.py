import random
import textwrap

import pytest
from fpdf import FPDF

from rlm.errors import RLMError
from rlm_tools.tables.catalog import Catalog

WORDS = [
    "river",
    "stone",
    "boat",
    "under",
    "the",
    "of",
    "harbour",
    "slowly",
    "tide",
    "rope",
    "and",
    "morning",
]
HEADER = ["Port", "Remark", "Fee"]


def new_pdf():
    pdf = FPDF(unit="pt")
    pdf.set_font("Helvetica", size=10)
    pdf.add_page()
    return pdf


def prose(seed, words=90):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def draw(pdf, pieces):
    """Draw (x, y, text) in a shuffled order: only positions may count."""
    for piece in random.Random(0).sample(pieces, len(pieces)):
        pdf.text(*piece)


def column(text, x, top=100, width=48):
    return [(x, top + 12 * n, line) for n, line in enumerate(textwrap.wrap(text, width))]


def grid(rows, top=100, lefts=(50, 200, 400)):
    return [
        (x, top + 14 * n, text)
        for n, row in enumerate(rows)
        for x, text in zip(lefts, row, strict=True)
        if text
    ]


def piped(rows):
    return ["| " + " | ".join(row) + " |" for row in rows]


@pytest.mark.parametrize("offset", [0, 5])
def test_two_columns_are_read_one_after_the_other(lines, offset):
    pdf = new_pdf()
    draw(pdf, column(prose(1), 50) + column(prose(2), 310, 100 + offset))
    pdf.set_font(size=18)
    pdf.text(200, 60, "A Study of Harbours")
    assert lines("a.pdf", pdf.output()) == ["# A Study of Harbours", prose(1), prose(2)]


def test_a_table_inside_a_column_stays_apart_from_the_prose_beside_it(lines):
    pdf, rows = new_pdf(), [HEADER, ["Oslo", "cold", "5"], ["Riga", "calm", "6"]]
    draw(pdf, column(prose(1, 140), 50) + grid(rows, lefts=(310, 400, 490)) + column(prose(2), 310, 160))
    assert lines("a.pdf", pdf.output()) == [prose(1, 140), *piped(rows), prose(2)]


def test_a_hyphen_at_a_line_end_goes_unless_the_word_has_one(lines):
    pdf = new_pdf()
    text = [
        "The well-known boats lay in the old har-",
        "bour, as in all of the other well-",
        "known ports.",
    ]
    draw(pdf, [(50, 100 + 12 * n, line) for n, line in enumerate(text)])
    assert lines("a.pdf", pdf.output()) == [
        "The well-known boats lay in the old harbour, as in all of the other well-known ports."
    ]


def test_a_document_that_breaks_no_words_keeps_its_hyphens(lines):
    pdf = new_pdf()
    draw(
        pdf, [(50, 100, "The harbour is kept clear by a firm that has third-"), (50, 112, "party insurance.")]
    )
    for seed in (1, 2):
        pdf.add_page()
        draw(pdf, column(prose(seed, 480), 50))
    assert "third-party" in lines("a.pdf", pdf.output())[0]


def write_in(pdf, size, text, style=""):
    pdf.set_font(size=size, style=style)
    pdf.multi_cell(0, 1.5 * size, text, new_x="LMARGIN")
    pdf.ln(10)


def test_headings_nest_by_their_sizes_and_a_running_head_is_none(lines):
    pdf = new_pdf()
    for page, title in enumerate(["Risks", "Plans"]):
        write_in(pdf, 10, "Harbour Board", "B")
        pdf.ln(30)
        if not page:
            write_in(pdf, 24, "Yearly report")
        for size, text in [(18, title), (14, f"{title} at sea"), (10, prose(page))]:
            write_in(pdf, size, text)
        if not page:
            pdf.add_page()
    assert [line for line in lines("a.pdf", pdf.output()) if line.startswith("#")] == [
        *("# Yearly report", "## Risks", "### Risks at sea", "## Plans", "### Plans at sea")
    ]


def test_a_label_merged_over_rows_stands_in_each(lines):
    pdf = new_pdf()
    with pdf.table() as table:
        table.row(["Coast", "Port", "Fee"])
        for coast, ports in {"North": ["Oslo", "Bergen", "Bodo"], "South": ["Bari", "Pisa"]}.items():
            for at, port in enumerate(ports):
                table.row([*([{"text": coast, "rowspan": len(ports)}] if not at else []), port, f"{at + 1}0"])
    assert lines("a.pdf", pdf.output())[1:] == [
        *("| North | Oslo | 10 |", "| North | Bergen | 20 |", "| North | Bodo | 30 |"),
        *("| South | Bari | 10 |", "| South | Pisa | 20 |"),
    ]


def test_small_type_above_or_below_a_word_is_part_of_it(lines):
    pdf = new_pdf()
    for text, place in [("The fee for CO", "LINE"), ("2", "SUB"), (" is 90", "LINE"), ("1", "SUP")]:
        pdf.char_vpos = place
        pdf.write(text=text)
    assert lines("a.pdf", pdf.output()) == ["The fee for CO2 is 90^1"]


@pytest.mark.parametrize(("heading", "total"), [("Expenses", 30), ("Income (continued)", 60)])
def test_a_new_heading_on_the_next_page_begins_another_table(loaded, heading, total):
    pdf = new_pdf()
    for title in ("Income", heading):
        write_in(pdf, 16, title)
        pdf.set_font(size=10)
        draw(pdf, grid([HEADER, ["Oslo", "paid", "10"], ["Riga", "due", "20"]]))
        pdf.add_page()
    first = Catalog(loaded("a.pdf", pdf.output()).corpus).all[0]
    assert sum(first.column("Fee").values) == total


@pytest.mark.parametrize("repeat_header", [True, False])
def test_a_table_over_pages_is_one_table(lines, place, repeat_header):
    pdf, rows = new_pdf(), [[f"Port {n}", "" if n % 4 == 1 else "calm sea", f"{n},000"] for n in range(1, 22)]
    for page in range(3):
        head = [HEADER] if repeat_header or not page else []
        draw(
            pdf,
            [(50, 40, "Harbour fees"), (280, 800, f"Page {page + 1}"), *grid(head + rows[10 * page :][:10])],
        )
        if page < 2:
            pdf.add_page()
    found = lines("a.pdf", pdf.output())
    assert found[1:23] == piped([HEADER, *rows])
    assert place("a.pdf", pdf.output(), "Port 11").page == 2


@pytest.mark.parametrize("borders", ["ALL", "HORIZONTAL_LINES", "NONE"])
def test_wrapped_cells_stay_in_their_row(lines, borders):
    pdf, rows = new_pdf(), [HEADER, *([f"Port {n}", prose(n, 6 + 9 * n), f"{n}.50"] for n in range(4))]
    with pdf.table(
        rows, borders_layout=borders, line_height=12, padding=3, col_widths=(1, 3, 1), text_align="LEFT"
    ):
        pass
    assert lines("a.pdf", pdf.output()) == piped(rows)


def test_two_tables_on_a_page_keep_their_own_headers(lines):
    pdf, first = new_pdf(), [HEADER, ["Oslo", "cold", "5"], ["Riga", "calm", "6"]]
    second = [["Name", "Age"], ["Ann", "30"], ["Bo", "41"]]
    draw(pdf, grid(first) + grid(second, 156, (50, 400)))
    assert lines("a.pdf", pdf.output()) == piped(first + second)


def test_turned_text_is_read_and_a_watermark_stays_out_of_it(lines):
    pdf, rows = new_pdf(), [HEADER, ["Oslo", "cold", "5"], ["Riga", "calm", "6"]]
    with pdf.rotation(90, 300, 300):
        draw(pdf, grid(rows))
    with pdf.rotation(45, 110, 400):
        pdf.text(110, 400, "DRAFT")
    assert lines("a.pdf", pdf.output()) == [*piped(rows), "DRAFT"]


def test_text_printed_twice_for_boldness_counts_once(lines):
    pdf = new_pdf()
    draw(pdf, [(50, 100, "Fee due"), (50.3, 100, "Fee due")])
    assert lines("a.pdf", pdf.output()) == ["Fee due"]


@pytest.mark.parametrize("label_ends_the_page", [False, True])
def test_a_groups_label_at_a_page_break_does_not_split_its_table(lines, label_ends_the_page):
    pdf, label = new_pdf(), ["South coast", "", ""]
    first = [["Port", "Sea", "State"], *([name, "calm", "Open"] for name in ("Oslo", "Riga", "Kiel"))]
    second = [[name, "rough", "Shut"] for name in ("Brest", "Vigo", "Faro")]
    draw(pdf, grid([*first, label] if label_ends_the_page else first))
    pdf.add_page()
    draw(pdf, grid(second if label_ends_the_page else [label, *second]))
    assert lines("a.pdf", pdf.output()) == piped([*first, label, *second])


@pytest.mark.parametrize("on_first_page", [1, 2, 4, 5])
def test_a_table_of_words_may_break_after_any_row(lines, on_first_page):
    rows = [["Name", "Team", "State"], *([name, "Red", "Active"] for name in ("Ann", "Bo", "Cy", "Di", "Ed"))]
    pdf = new_pdf()
    draw(pdf, [*grid(rows[:on_first_page], top=700), (280, 800, "Page 1 of 2")])
    pdf.add_page()
    draw(pdf, [*grid(rows[on_first_page:]), (280, 800, "Page 2 of 2")])
    assert lines("a.pdf", pdf.output()) == [*piped(rows), "Page 1 of 2", "Page 2 of 2"]


def test_a_ruled_table_of_words_runs_on_without_its_header(lines):
    pdf = new_pdf()
    rows = [["Name", "Team", "State"], *([prose(n, 2), "Red", "Active"] for n in range(60))]
    with pdf.table(rows, repeat_headings=0):
        pass
    assert pdf.page > 1 and lines("a.pdf", pdf.output()) == piped(rows)


@pytest.mark.parametrize("corner", ["Port", ""])
def test_a_name_at_the_left_of_its_column_heads_the_figures_at_the_right(lines, corner):
    pdf, rows = (
        new_pdf(),
        [["Oslo", "12,500.00", "3"], ["Riga", "31,000.00", "8"], ["Kiel", "44,250.00", "1"]],
    )
    draw(pdf, grid([[corner, "Fees", "Tugs"]], 86, (50, 200, 262)) + grid(rows, lefts=(50, 205, 340)))
    assert lines("a.pdf", pdf.output()) == piped([[corner or "Column 1", "Fees", "Tugs"], *rows])


def test_cells_drawn_as_one_spaced_out_word_are_apart(lines):
    pdf = new_pdf()
    pdf.set_char_spacing(60)
    draw(pdf, [(50, 100, "ab"), (50, 114, "12"), (50, 128, "34")])
    assert lines("a.pdf", pdf.output()) == piped(["ab", "12", "34"])


def test_encrypted_and_corrupt_files_are_named(loaded):
    pdf = new_pdf()
    pdf.set_encryption("owner", "user")
    with pytest.raises(RLMError, match="encrypted"):
        loaded("a.pdf", pdf.output())
    with pytest.raises(RLMError, match="corrupt"):
        loaded("b.pdf", new_pdf().output()[:200])


def test_a_cells_second_line_stays_in_its_row_where_lines_are_set_wide(lines):
    rows = [HEADER, ["Oslo", "Cold", "5.50"], ["", "Ref: A-12", ""], ["Riga", "Calm", "6.25"]]
    rows += [["Kiel", "Wet", "7.75"], ["Bari", "Hot", "8.10"]]

    def read(second_line_up):
        pdf = new_pdf()
        cells = [(x, 100 + (y - 100) * 1.4, text) for x, y, text in grid(rows)]
        draw(pdf, [(x, y - second_line_up * text.startswith("Ref"), text) for x, y, text in cells])
        return lines(f"{second_line_up}.pdf", pdf.output())

    assert read(3) == piped([HEADER, ["Oslo", "Cold Ref: A-12", "5.50"], *rows[3:]])
    # As far down as a row would be, it may be a record with no figures, or a heading.
    assert read(0) == piped(rows)
