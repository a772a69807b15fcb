import pytest

from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.toolbox import tools_for
from rlm_tools.values.cell_numbers import read_number, read_quantity
from rlm_tools.values.numbers import find_numbers

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("FEES_Q1: $4,150,000.", [4150000]),
        ("net | (812) | $(1,200) | ($3.50) | (4.5%) | (7)%", [-812, -1200, -3.5, -4.5, -7]),
        ("Summe 1.234,56 € und 2.000 €", [1234.56, 2000]),
        ("a town of 98 452, and 1\u00a0200\u00a0300 trees", [98452, 1200300]),
        (
            "3.1M users, $2.5bn, £4m, 12k, $1.2 billion, 5m",
            [3100000, 2500000000, 4000000, 12000, 1200000000, 5],
        ),
        ("up 12%, down -3.5 %, −7, +2", [12, -3.5, -7, 2]),
        ("CHF 1'234.50, ₹1,23,456, USD300, -$5, $-6", [1234.5, 123456, 300, -5, -6]),
        ("took 250ms, 1.5s, 4GB, 512B", [250, 1.5, 4, 512]),
        ("1.5e-3 and .5", [0.0015, 0.5]),
        ("１２．５ in all", [12.5]),
        ("pages 10-20", [10, 20]),
        ("$5-$10 million, €1.5–2bn, 20-30k", [5e6, 10e6, 1.5e9, 2e9, 20e3, 30e3]),
        ("between 5 and 10 million dollars, from $3 to $4M", [5e6, 10e6, 3e6, 4e6]),
        ("$500,000-$2 million, $800k-$2M, $500-$2 million", [5e5, 2e6, 8e5, 2e6, 500, 2e6]),
        ("phase 2 - $10 million, 5% to 9 million, in 1999 to 3000 million", [2, 10e6, 5, 9e6, 1999, 3e9]),
        ("it costs $5 and 10 million bought it", [5, 10e6]),
        ("sizes 1,2,3", [1, 2, 3]),
        ("size=77 count:8 [9] n=-4", [77, 8, 9, -4]),
        ("thirty (30) days, see Smith (2019), (about 40)", [30, 2019, 40]),
        ('"GET /a/1 HTTP/1.1" 200 512', [200, 512]),
        ("job_-4417 ORD-1042 A7 3D x86_64 v1.2 1.2.3 0x1F 5f3a 2nd", []),
        ("550e8400-e29b-41d4-a716-446655440000 12345678-1234-41d4-a716-446655440000", []),
        ("from 10.0.0.12:8080 at 12:30:01 on 2021-03-04 or May 7, 2007", []),
        ("call (555) 123-4567 or 555-123-4567, http://x.org/7?a=3", []),
        ("240131 101500 worker sent 5", [5]),
        ("12345678901234567890123", [12345678901234567890123]),
        ("a 30-day trial at $5/month, cost-$8", [30, 5, 8]),
        ("paid 1.234.567 in all", [1234567]),
    ],
)
def test_numbers_in_running_text(text, values):
    assert [found.value for found in find_numbers(text)] == values


def test_a_number_knows_its_place():
    text = "(we owe $1,250.75)"
    (found,) = find_numbers(text)
    assert (text[found.start : found.end], found.currency) == ("$1,250.75", "$")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1 234,5", 1234.5),
        ("12-", -12),
        ("( 30 )", -30),
        ("$ 7", 7),
        ("1E+06", 10**6),
        ("4,5 €", 4.5),
        ("'12", 12),
    ],
)
def test_cells(cell, value):
    assert read_number(cell).value == value


@pytest.mark.parametrize(
    "text",
    ["paid €1.250 today", "codes 404 512", "the items (14).", "up $5 to $10 million", "$500-$2 million"],
)
def test_an_ambiguous_number_is_reported(tools, text):
    with pytest.warns(ToolWarning, match="may"):
        tools().numbers(text)


def test_sums_are_exact_even_with_the_builtin(tools):
    assert sum(tools().numbers("0.1 and 0.2")) == 0.3
    assert tools().total(["$0.10"] * 1000) == 100


def test_total_follows_a_label_and_records_its_lines(corpus_of, tool_uses):
    corpus = corpus_of(
        a_txt="intro\nbox 1 weight=2.5 cost 10\nbox 2 weight=4 cost 20\nbox 3 weight=- cost=5\n"
    )
    tool = tools_for(corpus, tool_uses.append)
    with pytest.warns(ToolWarning, match="1 of 3 lines hold no number after 'weight'"):
        assert tool["total"](tool["grep"]("box"), after="weight") == 6.5
    assert (tool_uses[-1].summary, tool_uses[-1].lines) == ("summed 2 numbers", (2, 3))


def test_total_does_not_guess_among_several_numbers(tools):
    with pytest.raises(ValueError, match="holds 2 numbers"):
        tools().total("box 1 weighs 4")
    assert tools().total(["box 1 costs $4", "box 2 costs $5"]) == 9


def test_nothing_to_sum_is_not_zero(tools):
    with pytest.raises(ValueError, match="no number"):
        tools().total([])


def test_mixed_units(tools):
    with pytest.warns(ToolWarning, match="given in ms"):
        assert tools().total(["20ms", "30ms", "1.5s"]) == 1550
    with pytest.warns(ToolWarning, match="not converted"):
        tools().total(["$1", "€2"])


def test_commas_of_a_csv_line_part_its_numbers(corpus_of):
    tool = tools_for(corpus_of(a_csv="a,b,c\n5,100,200\n"))
    assert tool["numbers"](tool["grep"]("100")) == [5, 100, 200]


def test_numbers_that_are_numbers_already(tools):
    assert tools().total([1.234, 2, 1e-07, "1,5"]) == 4.7340001


@pytest.mark.parametrize(
    ("cell", "value", "unit", "doubt"),
    [
        ("1,2 Mrd. €", 1_200_000_000, "€", None),
        ("€ 850 mln", 850_000_000, "€", None),
        ("3,5 тыс.", 3500, None, None),
        ("1.2亿", 120_000_000, None, None),
        ("3500万円", 35_000_000, "¥", None),
        ("3 bin", 3000, None, "was read as 3000"),
        ("5'11\"", 71, "in", None),
        ("2 Hours", 2, "hours", None),
        ("5 Min", 5, "min", None),
        ("1 day, 2:00:05", 93_605, "s", "seconds"),
        ("4.00638E+12", 4_006_380_000_000, None, "a spreadsheet dropped"),
        ("4.1E+12", 4_100_000_000_000, None, None),
    ],
)
def test_scales_and_units_in_a_cell(cell, value, unit, doubt):
    found = read_quantity(cell)
    assert (found.value, found.currency or found.unit) == (value, unit)
    assert doubt in found.doubt if doubt else not found.doubt


@pytest.mark.parametrize("cell", ["1億2000万", "$2 bln", "5 min."])
def test_a_scale_that_is_not_sure_is_not_read(cell):
    assert read_number(cell) is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Umsatz 2,5 Mio. € und 800.000,00 €", [2_500_000, 800_000]),
        ("运费80元，员工3,420人，收入8,600 万元，5月12日发货", [80, 3420, 86_000_000]),
        ("家賃は3万5000円、1億2千万円、-1.5万円, 5천만 원", [35_000, 120_000_000, -15_000, 50_000_000]),
        ("3 mil jobs", [3]),
    ],
)
def test_numbers_in_other_languages(tools, text, found):
    assert tools(a_txt="x").numbers(text) == found
