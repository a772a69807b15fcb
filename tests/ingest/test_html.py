import pytest

from rlm.config.options import cache_dir
from rlm.errors import RLMError
from rlm.ingest import html

STATEMENT = """<table>
<tr><td colspan=7>Results (in thousands)
<tr><td><td colspan=6>Year ended
<tr><td><td colspan=2>2024<td><td colspan=2>2023<td>
<tr><td>Sales:
<tr><td>Boats<td>$<td>1,200<td><td>$<td>(90<td>)
<tr><td>Oars | sails<td colspan=2>35<sup>1</sup><td><td><td>4<td>%
</table>"""


def test_a_page_reads_as_in_a_browser(lines):
    page = """<title>Harbour</title><style>p{}</style><script>x=1</script><h2>Fees <i>due</i></h2>
    <p>One <b>wrap</b>ped
    line &amp; more<br># of boats</p><ol start=3><li>Pay<ul><li>cash</ul><li><p>Leave</ol>
    <pre>a\n  b</pre></body></html><p>Late"""
    assert lines("a.html", page) == [
        *(
            "Harbour",
            "## Fees due",
            "One wrapped line & more",
            "\\# of boats",
            "3. Pay",
            "  - cash",
            "4. Leave",
        ),
        *("```", "a", "  b", "```", "Late"),
    ]


def test_a_shared_rank_stands_in_each_of_its_rows(lines):
    rows = "<tr><th>Rank<th>Land<th>Prize<tr><td rowspan=2>1<td>Chile<td rowspan=2>500<tr><td>Peru"
    assert lines("a.html", f"<table>{rows}</table>")[-2:] == ["| 1 | Chile | 500 |", "| 1 | Peru |  |"]


def test_a_list_may_start_at_zero(lines):
    assert lines("a.html", "<ol start=0><li>Prepare<li>Pay</ol>") == ["0. Prepare", "1. Pay"]


def test_a_financial_table_gets_one_header_and_a_figure_a_cell(lines):
    assert lines("a.html", STATEMENT) == [
        "Results (in thousands)",
        "| Column 1 | Year ended 2024 | Year ended 2023 |",
        "| Sales: |  |  |",
        "| Boats | $1,200 | $(90) |",
        "| Oars \\| sails | 35^1 | 4% |",
    ]


def test_merged_labels_repeat_and_merged_figures_do_not(lines):
    table = """<table><tr><th>Port<th>Boat<th>Fee
    <tr><td rowspan=2>Oslo<td>Ada<td rowspan=2>50<tr><td>Bea</table>"""
    assert lines("a.html", table)[1:] == ["| Oslo | Ada | 50 |", "| Oslo | Bea |  |"]


def test_a_first_row_of_data_is_not_taken_for_a_header(lines):
    assert lines("a.html", "<table><tr><td>Ada<td>5<tr><td>Bea<td>6</table>")[1:] == [
        "| Ada | 5 |",
        "| Bea | 6 |",
    ]


def test_a_currency_sign_does_not_make_a_row_a_header(lines):
    table = "<table><tr><td>Ada<td>$<td>5<tr><td>Bea<td colspan=2>6</table>"
    assert lines("a.html", table)[1:] == ["| Ada | $5 |", "| Bea | 6 |"]


def test_figures_right_below_a_table_are_read_under_its_header(lines):
    found = lines("a.html", f"{STATEMENT}<p>Shares:<table><tr><td>A<td>1%<td>2%<tr><td>B<td>3%<td>4%</table>")
    assert found[-3:-1] == [found[1], "| A | 1% | 2% |"]


def test_a_column_of_currencies_stays_a_column(lines):
    table = "<table><tr><th>Unit<th>Fee<tr><td>$<td>5<tr><td>€<td>6</table>"
    assert lines("a.html", table) == ["| Unit | Fee |", "| $ | 5 |", "| € | 6 |"]


def test_a_layout_table_does_not_swallow_its_content(lines):
    found = lines("a.html", f"<table><tr><td>Menu<td><h1>Report</h1>{STATEMENT}</table>")
    assert found == ["Menu", "# Report", *lines("b.html", STATEMENT)]


def test_bold_lines_are_the_headings_of_a_page_that_has_none(lines):
    page = '<div><span style="font-weight:700">Risks</span></div><div><b>Note</b> the tide.</div>'
    assert lines("a.html", page) == ["## Risks", "Note the tide."]


def test_hidden_text_is_left_out_and_reported(loaded):
    result = loaded("a.html", '<p>Seen</p><p style="display: none">Unseen</p>')
    assert (result.corpus.text.strip(), len(result.skipped)) == ("Seen", 1)


def test_lines_cite_the_line_of_the_file(place):
    assert place("a.html", STATEMENT, "Boats").line == 6
    assert place("b.html", "<p>x</p>\n<pre>\na\nb</pre>", "b").line == 4
    assert place("c.html", "<p>x</p>\n" * 70_000 + "<p>last</p>", "last").line == 70_001


def test_deep_nesting_is_read_or_refused_but_never_cut(lines):
    assert lines("a.html", "<div>" * 1500 + "deep") == ["deep"]
    with pytest.raises(RLMError, match="cannot be read past"):
        lines("b.html", "<div>" * 5000 + "deep")


def test_a_conversion_is_cached_by_content(loaded, monkeypatch):
    first = loaded("a.html", STATEMENT).corpus.sources[0]
    with monkeypatch.context() as patch:
        patch.delattr(html, "write")
        again = loaded("b.html", STATEMENT).corpus.sources[0]
    assert (again.name, again.data, again.origins) == ("b.html", first.data, first.origins)
    for entry in (cache_dir() / "converted").iterdir():
        entry.write_text("[")
    assert loaded("a.html", STATEMENT).corpus.sources[0] == first


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ('<p>90<span style="vertical-align:super">1</span>', ["90^1"]),
        ("<style>.note{position:relative;top:-4pt}</style><p>90<a class=note>b</a>", ["90^b"]),
        ('<span style="display:block">120</span><span style="display:block">250</span>', ["120", "250"]),
    ],
)
def test_figures_that_a_style_sets_apart_do_not_run_together(lines, page, text):
    assert lines("a.html", page) == text


def test_a_list_within_a_list_is_indented(lines):
    page = "<ol><li>Scope<ol><li>Staff</li><li>Guests</li></ol></li><li>Leave</li></ol>"
    assert lines("a.html", page) == ["1. Scope", "  1. Staff", "  2. Guests", "2. Leave"]
