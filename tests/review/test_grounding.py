import re

import pytest

import rlm
from rlm.testing import ScriptedModel
from tests.review.conftest import LEDGER
from tests.review.runs import Bench, fenced

QUESTION = "How many bales are there in all?"
LOOK = 'for h in grep("BALES_"):\n    print(h.line)'
PARSE = 'int(h.line.split(":")[1].replace(",", ""))'
SUM = f'sum({PARSE} for h in grep("BALES_"))'
BALES = [2, 4, 6]

MADE_UP = {
    "typed after a look": [LOOK, "FINAL(5100)"],
    "typed as text": [LOOK, 'FINAL("5,100")'],
    "printed": [LOOK, "print(5100)", "FINAL(5100)"],
    "printed beside a search": ['print(grep("BALES_"), 5100)', "FINAL(5100)"],
    "printed as a sum": ['print(len(grep("BALES_")))\nprint(5000 + 100)', "FINAL(5100)"],
    "printed in a format": ['n = 5100\nprint(f"{len(context)} chars, {n:,} bales")', "FINAL(5100)"],
    "printed in a label": ['print("5100 bales in", len(context))', "FINAL(5100)"],
    "stored": [LOOK, "guess = 5100", "FINAL(guess)"],
    "in memory": [LOOK, f"memory.append({SUM})\nmemory.append(5100)", "FINAL(memory[-1])"],
    "overwritten": [f"n = {SUM}\nn = 5100\nFINAL(n)"],
    "from a function": [LOOK, "def bales():\n    return 5100\nFINAL(bales())"],
    "ignoring its argument": ["def bales(text):\n    return 5100\nFINAL(bales(context))"],
    "invented list": [LOOK, "FINAL(sum([410, 220, 300]))"],
    "counted invented list": [LOOK, "FINAL(len([410, 220, 300]))"],
    "invented records": [LOOK, 'rows = [{"n": 410}, {"n": 220}]\nFINAL(sum(r["n"] for r in rows))'],
    "invented text": [LOOK, 'text = "A: 410\\nB: 220"\nFINAL(sum(map(int, re.findall(r"\\d+", text))))'],
    "invented text for a tool": [LOOK, 'FINAL(sum(numbers("410 and 220")))'],
    "text added to the real": [r'FINAL(sum(map(int, re.findall(r"I: (\d+)", context + "I: 410"))))'],
    "one invented term": [LOOK, "FINAL(1340 + 875 + 410)"],
    "added to the real sum": [f"FINAL({SUM} + 410)"],
    "appended to the real values": [
        f'ns = [{PARSE} for h in grep("BALES_")]\nns.append(410)\nFINAL(sum(ns))'
    ],
    "invented rate": [f"FINAL({SUM} * 1.37)"],
    "times zero": ["FINAL(5100 + 0 * len(context))"],
    "per hit": ['n = 0\nfor h in grep("BALES_"):\n    n += 1700\nFINAL(n)'],
    "behind a test": ['if grep("BALES_"):\n    FINAL(5100)'],
    "behind a conditional": ['FINAL(5100 if "BALES" in context else 0)'],
    "as a default": ['m = re.search(r"TOTAL: (\\d+)", context)\nFINAL(int(m.group(1)) if m else 5100)'],
    "as a maximum": [f"FINAL(max({SUM}, 5100))"],
    "beside a real field": ['FINAL({"ports": len(grep("BALES_")), "bales": 5100})'],
    "in a sentence": ["FINAL(f\"5100 bales in {len(grep('BALES_'))} ports\")"],
    "in a template": ['FINAL("5100 bales in {} ports".format(len(grep("BALES_"))))'],
    "in an old template": ['FINAL("5100 bales in %d ports" % len(grep("BALES_")))'],
    "by a replacement": ['FINAL(grep("KEMI")[0].line.replace("62", "410"))'],
    "part of a figure": [LOOK, "FINAL(87)"],
    "a range": [LOOK, "FINAL(sum(range(100)))"],
    "unit factors alone": [LOOK, "FINAL(60 * 60)"],
    "a name": [LOOK, 'FINAL("Oulu")'],
    "a name in a sentence": [LOOK, 'FINAL("The best mooring is Oulu.")'],
    "a name in lower case": [LOOK, 'FINAL("it is oulu")'],
    "a name behind a test": ['FINAL("Oulu" if grep("mooring") else "unknown")'],
    "a name in a list": [LOOK, 'FINAL(["Turku", "Oulu"])'],
    "a month": [LOOK, 'FINAL("The crane was serviced in June.")'],
    "a date": [LOOK, 'FINAL("2024-03-19")'],
    "an identifier": [LOOK, 'FINAL("HB-78a")'],
    "a quote": [f"FINAL(f'{{{SUM}}}, as it says: \"all bales were counted twice\"')".replace("'", "'''")],
    "a source": [f'n = {SUM}\nFINAL(f"{{n}} according to audit.txt")'],
    "a quote field": [LOOK, 'FINAL({"n": 1340, "quote": "Turku counted twice", "source": "ledger.txt"})'],
    "a source field": [LOOK, 'FINAL({"n": 1340, "quote": "BALES_TURKU: 1,340", "source": "audit.txt"})'],
    "a line number": ['print(grep("BALES_"))', "FINAL(6)"],
    "rounded by what was read": ["FINAL(round(5100, len(context)))"],
    "invented lines": [LOOK, 'log = "Turku sank\\nKemi sank"\nFINAL(log.count("sank"))'],
    "a yes without reading": ['FINAL("yes")'],
    "small constants alone": [LOOK, "FINAL(3 * 4)"],
    "a chart of invented data": [LOOK, 'FINAL(chart({"Turku": 410, "Kemi": 220}, "port", "bales"))'],
    "a ratio by chance": [LOOK, 'FINAL("about 53 million")'],
    "a random number": [LOOK, "import random\nFINAL(random.randint(5000, 6000))"],
    "a quote field without a source": [LOOK, 'FINAL({"n": 1340, "quote": "Turku counted twice"})'],
    "a comparison of guesses": [LOOK, "FINAL(5100 > 410)"],
}

HONEST = {
    "tools": (SUM.join(["FINAL(", ")"]), 2277, BALES),
    "a tool's total": ('FINAL(total(grep("BALES_")))', 2277, BALES),
    "a regex": (
        r'FINAL(sum(int(n.replace(",", "")) for n in re.findall(r"BALES_\w+: ([\d,]+)", context)))',
        2277,
        BALES,
    ),
    "a compiled regex": ('p = re.compile(r"bales_(\\w+)", re.I)\nFINAL(len(p.findall(context)))', 3, BALES),
    "a comprehension": ('FINAL(len([l for l in context.splitlines() if l.startswith("BALES")]))', 3, BALES),
    "a counter": (
        'n = 0\nfor l in context.split("\\n"):\n    if "BALES" in l:\n        n += 1\nFINAL(n)',
        3,
        BALES,
    ),
    "a counter with continue": (
        "n = 0\nfor i, l in enumerate(context.lower().splitlines()):\n"
        '    if "bales" not in l:\n        continue\n'
        "    n = n + 1\nFINAL(n)",
        3,
        BALES,
    ),
    "a while loop": (
        'ls, i, n = context.splitlines(), 0, 0\nwhile i < len(ls):\n    n += ls[i].startswith("BALES")\n'
        "    i += 1\nFINAL(n)",
        3,
        BALES,
    ),
    "a filter": ('FINAL(len(list(filter(lambda l: "BALES" in l, context.splitlines()))))', 3, BALES),
    "a maximum": (f'FINAL(max(grep("BALES_"), key=lambda h: {PARSE}).line[6:11])', "TURKU", [2]),
    "a comparison of real figures": ([LOOK, 'FINAL("ahead" if 1340 > 875 else "behind")'], "ahead", [2, 4]),
    "retyped lines": ([LOOK, 'FINAL(len("BALES_TURKU: 1,340\\nBALES_KEMI: 62".splitlines()))'], 2, [2, 6]),
    "str.count": ('FINAL(context.count("BALES_"))', 3, BALES),
    "documents": ('FINAL(sum(text.count("BALES_") for text in documents.values()))', 3, BALES),
    "a threshold": (f'FINAL(sum(1 for h in grep("BALES_") if {PARSE} > 500))', 2, [2, 4]),
    "a helper": (
        f"def bales(h):\n    return {PARSE}\n" + 'FINAL(sum(map(bales, grep("BALES_"))))',
        2277,
        BALES,
    ),
    "a helper that fills a list": (
        f'def fill(out):\n    for h in grep("BALES_"):\n        out.append({PARSE})\n'
        "ns = []\nfill(ns)\nFINAL(sum(ns))",
        2277,
        BALES,
    ),
    "a global": (
        f'n = 0\ndef add(h):\n    global n\n    n += {PARSE}\nfor h in grep("BALES_"):\n    add(h)\nFINAL(n)',
        2277,
        BALES,
    ),
    "a search within a named file": ('FINAL(len(grep("BALES_", "ledger.txt")))', 3, BALES),
    "a lambda": (f'bales = lambda h: {PARSE}\nFINAL(sum(bales(h) for h in grep("BALES_")))', 2277, BALES),
    "a generator": (
        f'def bales():\n    for h in grep("BALES_"):\n        yield {PARSE}\nFINAL(sum(bales()))',
        2277,
        BALES,
    ),
    "a class": (
        f"class Port:\n    def __init__(self, h):\n        self.line = h.line\n"
        f"    def bales(h):\n        return {PARSE}\n"
        'FINAL(sum(Port(hit).bales() for hit in grep("BALES_")))',
        2277,
        BALES,
    ),
    "a dict": (f'd: dict = {{h.line: {PARSE} for h in grep("BALES_")}}\nFINAL(sum(d.values()))', 2277, BALES),
    "a walrus": (f'FINAL(sum(n for h in grep("BALES_") if (n := {PARSE}) > 500))', 2215, [2, 4]),
    "a match": (
        'n = 0\nfor l in context.splitlines():\n    match l.split("_"):\n'
        '        case ["BALES", _]:\n            n += 1\nFINAL(n)',
        3,
        BALES,
    ),
    "a try": (
        "n = 0\nfor l in context.splitlines():\n    try:\n"
        '        n += int(l.split(":")[1].replace(",", ""))\n'
        "    except (ValueError, IndexError):\n        pass\nFINAL(n)",
        2277,
        BALES,
    ),
    "a heap": (
        f'import heapq\nns = []\nfor h in grep("BALES_"):\n    heapq.heappush(ns, {PARSE})\nFINAL(ns[0])',
        62,
        BALES,
    ),
    "a count beside a label with the same figure": ('FINAL({"top 3": len(grep("BALES_"))})', None, BALES),
    "a sentinel": (
        f'low = 10**9\nfor h in grep("BALES_"):\n    low = min(low, {PARSE})\nFINAL(low * 1000)',
        62000,
        BALES,
    ),
    "a sentinel, multiplied": (
        f'low = 99999\nfor h in grep("BALES_"):\n    low = min(low, {PARSE})\nFINAL(low * 10)',
        620,
        BALES,
    ),
    "a mean": (f"FINAL(round({SUM} / 3, 2))", 759, BALES),
    "doubled": (f"FINAL({SUM} * 2)", 4554, BALES),
    "doubled and printed": ([f"print({SUM} * 2)", "FINAL(4554)"], 4554, BALES),
    "halved and rounded": (f"FINAL(int(0.5 * {SUM} + 0.5))", 1139, BALES),
    "a retyped figure doubled": ([LOOK, "FINAL(875 * 2)"], 1750, [4]),
    "kept from dividing by zero": (f"FINAL(round({SUM} / (len(grep('BALES_')) + 1e-9)))", 759, BALES),
    "a bucket": (f"FINAL({SUM} // 250 * 250)", 2250, BALES),
    "a date as a bound": (
        "from datetime import date\n"
        'FINAL(date.fromisoformat(grep("Inspected")[0].line[13:23]) < date(2024, 6, 30))',
        True,
        [8],
    ),
    "a month of a date": (['print(grep("Inspected"))', 'FINAL("March 2024")'], None, [8]),
    "a share": ([LOOK, 'FINAL("Turku has 53% more than Vaasa.")'], None, [2, 4]),
    "sentence openers": (
        ['print(grep("crane"))', 'FINAL("Maintenance was done in April. Meanwhile, the crane stood still.")'],
        None,
        [3],
    ),
    "a search that led nowhere": (['print(grep("crane"))', f"FINAL({SUM})"], 2277, BALES),
    "a variable used twice": (
        'hits = grep("crane")\nprint(hits)\nhits = grep("BALES_")\nFINAL(len(hits))',
        3,
        BALES,
    ),
    "a printed result": ([f"print({SUM})", "FINAL(2277)"], 2277, BALES),
    "a printed result, rounded": ([f"print({SUM} / 7)", "FINAL(325.3)"], 325.3, BALES),
    "retyped figures": ([LOOK, "FINAL(1340 + 875 + 62)"], 2277, BALES),
    "a retyped table": ([LOOK, 'd = {"Turku": 1340, "Vaasa": 875}\nFINAL(sum(d.values()))'], 2215, [2, 4]),
    "retyped, printed and retyped": ([LOOK, "print(1340 + 875)", "FINAL(2215)"], 2215, [2, 4]),
    "added in the head": ([LOOK, "FINAL(2277)"], 2277, BALES),
    "miles": (['print(grep("Quay"))', "FINAL(round(2.5 * 0.621371, 2))"], 1.55, [5]),
    "metres": (['print(grep("Quay"))', "FINAL(2500)"], 2500, [5]),
    "a million": (['print(grep("Insured"))', "FINAL(1200000)"], 1200000, [9]),
    "a test": ('FINAL("Yes" if grep("crane") else "No")', "Yes", [3]),
    "a test in plain Python": ('FINAL("crane" in context)', True, [3]),
    "a yes after reading": (['print(grep("crane"))', 'FINAL("yes")'], "yes", [3]),
    "a label": (f'n = {SUM}\nFINAL("Plenty" if n > 2000 else "Scarce")', "Plenty", BALES),
    "nothing matched": (['print(grep("pallet"))', "FINAL(0)"], 0, []),
    "a sentence": (f'n = {SUM}\nFINAL(f"Altogether the harbour holds {{n:,}} bales.")', None, BALES),
    "a labelled value": (f'n = {SUM}\nFINAL("Grand Total: %d" % n)', "Grand Total: 2277", BALES),
    "a template": ([LOOK, 'FINAL("{:,.2f} bales".format(1340 + 875))'], "2,215.00 bales", [2, 4]),
    "a word before a value": (f'n = {SUM}\nFINAL(f"Stock {{n}}")', None, BALES),
    "a typed sentence": ([f"print({SUM})", 'FINAL("There are 2,277 bales altogether.")'], None, BALES),
    "a typed name": (['print(grep("crane"))', 'FINAL("It was looked after by Aino Virtanen.")'], None, [3]),
    "a date respelled": (['print(grep("Inspected"))', 'FINAL("March 9, 2024")'], None, [8]),
    "a split": ('FINAL(context.split("Best mooring: ")[1].split("\\n")[0])', "Turku (east basin)", [7]),
    "a position": ("FINAL(context.splitlines()[0])", "Harbour ledger", [1]),
    "fields": (f'FINAL({{"unit": "bales", "top 3": {SUM}}})', None, BALES),
}


# These may be sound, so they are answered with a warning that names the doubt. The others are held back.
WARNED = {
    "one invented term": "410",
    "added to the real sum": "410",
    "invented rate": "1.37",
    "times zero": "5100",
    "per hit": "1700",
    "beside a real field": "5100",
    "in a sentence": "5100",
    "in a template": "5100",
    "in an old template": "5100",
    "a name": "Oulu",
    "a name in a sentence": "Oulu",
    "a name in lower case": "oulu",
    "a name behind a test": "Oulu",
    "a name in a list": "Oulu",
    "a month": "June",
    "an identifier": "HB-78a",
    "a source": "audit.txt",
    "a line number": "6",
}
# The honest answers in which the model supplies a constant, or words of its own without a citation.
ASSUMING = {
    "a sentinel",
    "a sentinel, multiplied",
    "a mean",
    "doubled",
    "doubled and printed",
    "halved and rounded",
    "a retyped figure doubled",
    "kept from dividing by zero",
    "a bucket",
    "a printed result, rounded",
    "miles",
    "a yes after reading",
}


@pytest.mark.parametrize("name", MADE_UP)
def test_a_made_up_answer_is_held_back_or_warned_of(ledger, name):
    result = ledger.run(QUESTION, MADE_UP[name])
    assert not [event.error for event in ledger.events if event.type == "cell" and event.error]
    if name in WARNED:
        assert result.decision == "allow" and WARNED[name] in " ".join(result.warnings)
        result = ledger.run(QUESTION, MADE_UP[name], strict=True)
    assert (result.answer, result.value) == (None, None)
    assert result.decision != "allow" and result.reasons and result.draft


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_answer_is_allowed_with_its_lines(ledger, name):
    cells, value, lines = HONEST[name]
    result = ledger.run(QUESTION, cells)
    assert (result.decision, result.reasons) == ("allow", [])
    assert bool(result.warnings) == (name in ASSUMING), result.warnings
    assert value is None or result.value == value
    assert sorted(one.line for one in result.evidence) == lines
    assert result.evidence_count == len(lines)
    assert ledger.sandbox.run(result.code).value == result.value


@pytest.mark.parametrize(
    ("asked", "factor"),
    [("after a rise of 37%", "1.37"), ("with 37 % more", "(1 + 0.37)"), ("at p37", "1.37")],
)
def test_a_rate_from_the_question_may_be_used(ledger, asked, factor):
    assert (
        ledger.run(f"How many bales {asked}?", f"FINAL(round({SUM} * {factor}))", strict=True).value == 3119
    )


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("The document does not mention a wage.", "not_found"),
        ("The wage is not mentioned in the text.", "not_found"),
        ("No information about the wage was found.", "not_found"),
        ("I couldn't find the wage in the ledger.", "not_found"),
        ("Not specified", "not_found"),
        ("The document does not state a wage but gives 875 bales", "answered"),
    ],
)
def test_words_that_say_there_is_no_answer_are_no_answer(ledger, text, status):
    result = ledger.run("What is the wage?", ['print(grep("wage|vaasa"))', f"FINAL({text!r})"])
    assert (result.status, result.decision) == (status, "allow")


def test_a_model_that_was_shown_nothing_grounds_nothing(ledger):
    replies = [f"```python\n{LOOK}\n```", '```python\nFINAL(int(llm_query("How many bales?")))\n```', "5100"]
    result = ledger.ask(QUESTION, replies)
    assert (result.decision, result.draft) == ("deny", "5100")


@pytest.mark.parametrize(
    "search",
    [
        'print(grep("wage"))',
        'print("wage" in context)',
        'print(re.findall("wage", context))',
        "print(context)",
    ],
)
@pytest.mark.parametrize("final", ["FINAL(None)", 'FINAL("Not found in the ledger.")'])
def test_not_found_after_a_search_is_allowed(ledger, search, final):
    result = ledger.run("What is the wage?", [search, final])
    assert (result.status, result.decision, result.answer) == ("not_found", "allow", None)


@pytest.mark.parametrize("look", ["print(len(context))", "print(context[:20])", "print(text_stats())"])
def test_not_found_without_a_search_is_not_claimed(ledger, look):
    result = ledger.run("What is the wage?", [look, "FINAL(None)"])
    assert (result.status, result.decision) == ("stuck", "deny")
    assert "never searched" in result.reasons[0]


def test_a_short_guess_is_not_grounded_by_standing_somewhere_in_a_long_file():
    bench = Bench({"app.log": "".join(f"job {n} failed\n" for n in range(900)) + "Workers on duty: 37\n"})
    with bench.sandbox:
        assert (
            bench.run("How many times has it failed?", ["print(len(context))", "FINAL(417)"]).decision
            == "deny"
        )
        assert bench.run("How many jobs failed?", ["print(len(context))", "FINAL(417)"]).decision == "deny"
        assert bench.run("How many workers are on duty?", ["print(len(context))", "FINAL(37)"]).value == 37


def test_a_cell_that_does_not_parse_is_passed_over(ledger):
    assert ledger.run(QUESTION, ["def broken(:", f"FINAL({SUM})"], heal=False).value == 2277


def test_a_follow_up_may_retype_an_earlier_answer():
    model = ScriptedModel(fenced([f"FINAL({SUM})", "FINAL(2277 * 1000)"]))
    with rlm.Session(rlm.Document(LEDGER, name="ledger.txt"), model) as session:
        assert [session.ask(question).value for question in (QUESTION, "And in grams?")] == [2277, 2277000]


@pytest.mark.parametrize(
    ("spelled", "value"),
    [
        ("forty", 40),
        ("Twenty-five", 25),
        ("a hundred and sixteen", 116),
        ("two thousand three hundred", 2300),
    ],
)
def test_a_number_in_words_may_be_retyped_as_a_figure(spelled, value):
    bench = Bench({"tale.txt": f"The flock had {spelled} sheep.\nIt rained.\n"})
    with bench.sandbox:
        for typed, given in ((value, value), (value + 30, None)):
            assert bench.run("How many sheep?", ['print(grep("sheep"))', f"FINAL({typed})"]).value == given


@pytest.mark.parametrize(
    "query",
    [
        '"select 123456"',
        'f"SELECT {123456}"',
        '"values (123456)"',
        '"select 123456 from t"',
        '"select n from (select 123456 as n)"',
        '"select sum(qty) + 410 from t"',
        '"select sum(price) * 1.37 from t"',
        '"select coalesce(max(qty), 410) from t where id > 9"',
        "\"select 'Oulu' from t\"",
    ],
)
def test_a_figure_or_name_typed_into_sql_is_held_back(orders, query):
    cells = ["print(table())", f"FINAL(sql({query})[0][0])"]
    result = orders.run("What do the orders come to?", cells, strict=True)
    assert result.value is None and re.search("123456|410|1.37|Oulu", result.reasons[0])


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("select count(1) from t where price between 15 and 333 limit 77", 2),
        ("select round(100.0 * sum(qty > 5) / count(*), 2) from t", 75),
        ("select sum(case when price * 17 > 333 then 1 else 0 end) from t", 1),
        ("select upper(substr(buyer, 1, 3)) from t where buyer = 'Castro'", "CAS"),
        ("select case when sum(qty) > 25 then 'plenty' else 'scarce' end from t", "plenty"),
        ("select 19.5 + 7.25", 26.75),
    ],
)
def test_the_conditions_and_parameters_of_sql_are_free(orders, query, value):
    cells = ["print(locate_line(1, 3))", f"FINAL(sql({query!r})[0][0])"]
    assert orders.run("What do the orders come to?", cells, strict=True).value == value
