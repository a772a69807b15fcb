"""What a page, a document or a slide states is kept, and what it hides does not run into a figure."""

import pytest

from tests.ingest.files import slides, word

NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/>'
    '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)


def run(text, looks=""):
    return f'<w:r><w:rPr>{looks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def clause(runs, end=""):
    return f'<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:rPr>{end}</w:rPr></w:pPr>{runs}</w:p>'


def row(*cells, looks=""):
    return (
        f"<w:tr><w:trPr>{looks}</w:trPr>{''.join(f'<w:tc><w:p>{cell}</w:p></w:tc>' for cell in cells)}</w:tr>"
    )


def math(tag, **parts):
    inner = "".join(
        f"<m:{name}>{xml if '<' in xml else letters(xml)}</m:{name}>" for name, xml in parts.items()
    )
    return f"<m:{tag}>{inner}</m:{tag}>"


def letters(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("120<br>250", "120; 250"),
        ("<p>$1</p><p>$2.50</p>", "$1; $2.50"),
        ("<ul><li>from 3<li>400 each</ul>", "from 3; 400 each"),
        ("Net<br>income", "Net income"),
        ("<b>1</b>\n200", "1 200"),
        ("<del>120</del><ins>90</ins>", "90"),
        ("<s>$12</s> $9", "$9"),
        ('<span style="TEXT-DECORATION: line-through">12</span>9', "9"),
        ('<span class="x was">12</span>9', "9"),
        ('<span class="key">0009</span>9', "9"),
        ('<span class="wide">$</span>9', "$9"),
        ('120<span class="badge">3</span>', "120; 3"),
        ('<span class="c1">1</span><span class="c1">20</span>', "120"),
        ('<span style="display: block">120</span>250', "120; 250"),
        ('<a><img alt="Yes"></a>', "Yes"),
        ('<img alt="Flag"> Peru', "Peru"),
        ("<input type=checkbox checked> <input type=checkbox>", "☑ ☐"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>4</mn></mfrac><annotation>x</annotation></math>", "2(1/4)"),
        ("<math><msup><mn>10</mn><mrow><mo>-</mo><mn>3</mn></mrow></msup></math>", "10^(-3)"),
        ("<math><msqrt><mn>2</mn></msqrt><mroot><mi>x</mi><mn>3</mn></mroot></math>", "√(2)x^(1/3)"),
        ("<span hidden>0009</span>9", "9"),
        ('<span style="visibility:hidden">0</span>9', "9"),
        ("9<sup><a>1</a></sup>", "9^1"),
        ("10<sup>-3</sup>", "10^-3"),
        ("9<sup>1\f</sup>", "9^1"),
        ('<input value="4\f"><input type="hidden" value="77"> kg', "4 kg"),
        ("<select><option>1<option selected>2<option>3</select>", "2"),
    ],
)
def test_an_html_cell_holds_what_a_reader_sees(lines, cell, text):
    sheet = ".was, p b {text-decoration: line-through}"
    sheet += "@media print {.wide {display: none}} span.key {display:none}"
    page = f"<style>{sheet}</style><table><tr><th>Item<th>Price<tr><td>Lamp<td>{cell}</table>"
    assert lines("a.html", page)[1] == f"| Lamp | {text} |"


@pytest.mark.parametrize(
    ("start", "labels"),
    [
        ("<ol type=a><li>", "a. b."),
        ("<ol type=I start=9><li>", "IX. X."),
        ("<ol><li value=5>", "5. 6."),
        ("<ol reversed><li>", "2. 1."),
    ],
)
def test_an_html_list_is_numbered_as_a_browser_does(lines, start, labels):
    assert lines("a.html", f"{start}x<li>x</ol>") == [f"{label} x" for label in labels.split()]


def test_a_row_that_a_script_may_reveal_counts_as_hidden(loaded):
    sheet = "<style>.more {display: none} tr.void {text-decoration: line-through}</style>"
    rows = '<tr><th>A<th>B<tr><td>x<td>1<tr class="more"><td>y<td>2<tr class="void"><td>z<td>3'
    corpus, [note] = loaded("a.html", f"{sheet}<table>{rows}</table>")
    assert corpus.lines(4, 9) == ["| y | 2 |"] and corpus.sources[0].stated.hidden_lines == {4}
    assert "struck-out" in note


def test_a_struck_out_cell_keeps_its_column_and_is_named(loaded):
    page = '<table><tr><th>A<th>B<th>C<tr><td>x<td style="text-decoration:line-through">1<td>2</table>'
    corpus, [note] = loaded("a.html", page)
    assert (
        corpus.line(3) == "| x |  | 2 |" and note == "a.html: 1 struck-out passage(s) left out, such as '1'"
    )


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("9", "<w:vanish/>") + run("100"), "100"),
        (run("9", '<w:rStyle w:val="Key"/>') + run("100"), "100"),
        (run("9", '<w:rStyle w:val="Key"/><w:vanish w:val="0"/>') + run("100"), "9100"),
        (run("Seats") + "<w:r><w:tab/><w:t>120</w:t><w:tab/></w:r>" + run("250"), "Seats 120; 250"),
        (run("120", "<w:strike/>") + run("90"), "90"),
        (run("120", "<w:dstrike/>") + run("90"), "90"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5"), "≥5"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run(" Yes"), "☑ Yes"),
        ('<w:r><w:sym w:font="Other" w:char="F021"/></w:r>' + run("5"), "\ufffd5"),
        (run("10") + run("-3", '<w:vertAlign w:val="superscript"/>'), "10^-3"),
        (f"<m:oMath>{math('sSup', e='10', sup='3')}</m:oMath>", "10^3"),
        (f"<m:oMath>{letters('2')}{math('f', num='1', den='4')}</m:oMath>", "2(1/4)"),
        (f"<m:oMath>{math('f', num='a+1', den=math('rad', e='2'))}</m:oMath>", "(a+1)/(√2)"),
        (f"<m:oMath>{letters('3')}{math('d', e=math('sSub', e='x', sub='1'))}</m:oMath>", "3(x_1)"),
    ],
)
def test_a_word_paragraph_holds_what_a_reader_sees(lines, runs, text):
    styles = '<w:style w:styleId="Key"><w:rPr><w:vanish/></w:rPr></w:style>'
    assert lines("a.docx", word(f"<w:p>{runs}</w:p>", styles=styles)) == [text]


def test_deleted_moved_and_hidden_clauses_take_no_number(lines):
    body = [
        clause(run("Moor")),
        clause("<w:del><w:r><w:delText>Wait</w:delText></w:r></w:del>", "<w:del/>"),
        clause(f"<w:moveFrom>{run('Leave')}</w:moveFrom>", "<w:moveFrom/>"),
        clause(run("Draft", "<w:vanish/>"), "<w:vanish/>"),
        clause(run("Pay "), "<w:del/>"),
        clause(run("in cash")),
        clause(f"<w:moveTo>{run('Leave')}</w:moveTo>", "<w:moveTo/>"),
    ]
    assert lines("a.docx", word("".join(body), numbering=NUMBERING)) == [
        "1. Moor",
        "2. Pay in cash",
        "3. Leave",
    ]


def test_a_word_table_drops_deleted_rows_and_keeps_stacked_figures_apart(lines):
    rows = row(run("Hall"), run("Seats")) + row(run("Old"), run("7"), looks="<w:del/>")
    rows += row(run("A"), run("120") + "<w:r><w:br/></w:r>" + run("250"))
    assert lines("a.docx", word(f"<w:tbl>{rows}</w:tbl>")) == ["| Hall | Seats |", "| A | 120; 250 |"]


def test_slides_give_their_text_tables_charts_and_notes(lines, place):
    assert lines("a.pptx", slides()) == [
        "# Slide 1: Harbour fees",
        "Fee: 5^1",
        "Below",
        "Notes: Say it slowly",
        "# Slide 2 (hidden)",
        "| Port | Fee |",
        "| Oslo | 120; 250 |",
        "| Oslo | 80 |",
        "| Category | Boats |",
        "| May | 3 |",
        "| June | 4.5 |",
    ]
    assert place("a.pptx", slides(), "June").page == 2
