"""One table of many rows, which is asked for statistics."""

import numpy as np
import pytest

from rlm.prompts import worked_examples
from rlm.testing import Reply

KINDS = ["", "", "", "oak", "oak", "elm"]


def trees(rows):
    header = "tag,kind,trunkWidth,rootWidth,height,pruned,owner\n"
    owners = ["Ana's Farm", "three", "Li Wen"]
    lines = (
        f"Tall{n or ''},{KINDS[n % 6]},{n},{n % 7},{n % 9},{n % 2},{owners[n % 3]}\n" for n in range(rows)
    )
    return {"trees.csv": header + "".join(lines)}


def request_for(session, rows, question):
    chat = session(trees(rows), ["NONE"])
    chat.ask(question)
    return chat.model.requests[0]


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("What is the mean trunk width of the pruned trees?", ["-- Named: trunkWidth, pruned"]),
        ("Which kinds have the greatest heights?", ["-- Named: kind, height"]),
        ("Wie viele sind es?", []),
    ],
)
def test_the_columns_that_a_question_names_stand_beside_it(session, question, named):
    case = request_for(session, 300, question).messages[-1]["content"]
    assert [line for line in case.splitlines() if "Named" in line] == named


def test_a_column_of_zeros_and_ones_is_shown_as_yes_or_no(session):
    assert "pruned BOOL" in request_for(session, 300, "How many are pruned?").messages[-1]["content"]
    assert "pruned INT" in request_for(session, 6, "How many are pruned?").messages[-1]["content"]


def test_a_long_table_has_other_examples_than_a_short_one(session):
    short, long = (request_for(session, rows, "Which is tallest?").messages[:-1] for rows in (4, 300))
    assert ("-- Named" in str(short), "-- Named" in str(long)) == (False, True)


@pytest.mark.parametrize(("column", "is_agreed"), [("height", True), ("rootWidth", False)])
def test_the_same_figures_without_their_groups_agree_with_the_first_query(session, column, is_agreed):
    first = "SELECT owner, MAX(height) AS top FROM trees GROUP BY owner"
    bare = f"SELECT MAX({column}) FROM trees GROUP BY owner ORDER BY 1"
    result = session(trees(300), [first, Reply(bare, others=[bare, first, first])]).ask("Top by owner?")
    assert (result.decision == "allow") == is_agreed
    assert not is_agreed or {"owner": "Li Wen", "top": 8} in result.value


def test_one_sample_without_the_ranking_figure_shows_that_it_was_not_asked_for(session):
    wide, narrow = (
        f"SELECT {what} FROM trees ORDER BY trunkWidth DESC LIMIT 1" for what in ("tag, trunkWidth", "tag")
    )
    chat = session(trees(300), [wide, Reply(wide, others=[wide, wide, narrow])])
    assert chat.ask("Which has the widest trunk?").value == "Tall299"


@pytest.mark.parametrize("column", ["trunkWidth", "trunkwidth", "trunk_width"])
def test_a_name_with_an_inner_capital_may_be_written_in_any_way(session, sure, column):
    assert session(trees(300), [sure(f"SELECT MAX({column}) FROM trees")]).ask("Widest trunk?").value == 299


@pytest.mark.parametrize("key", ["kind", "1"])
def test_a_missing_value_is_not_the_commonest(session, sure, key):
    query = f"SELECT kind FROM trees GROUP BY {key} ORDER BY COUNT(*) DESC LIMIT 1"
    assert session(trees(300), [sure(query)]).ask("Commonest kind?").value == "oak"


@pytest.mark.parametrize("end", ["", "LIMIT 100", "ORDER BY n DESC LIMIT 100"])
def test_a_count_of_every_group_keeps_the_rows_without_a_value(session, sure, end):
    query = f"SELECT kind, COUNT(*) AS n FROM trees GROUP BY kind {end}"
    rows = session(trees(300), [sure(query)]).ask("How many of each kind?").value
    assert sum(row["n"] for row in rows) == 300


def test_a_groups_share_is_of_all_rows(session, sure):
    share = "COUNT(*) * 100.0 / SUM(COUNT(*)) OVER () AS share"
    query = f"SELECT kind, {share} FROM trees GROUP BY kind ORDER BY 2 DESC LIMIT 2"
    rows = session(trees(300), [sure(query)]).ask("Shares of the top kinds?").value
    assert round(rows[-1]["share"]) == 33


@pytest.mark.parametrize("test", ["= 'Ana's Farm'", "= 'Ana\\'s Farm'", 'LIKE "%Ana\'s%"', "LIKE'Ana%'"])
def test_an_apostrophe_may_be_written_in_any_way(session, sure, test):
    query = f"SELECT COUNT(*) FROM trees WHERE owner {test}"
    assert session(trees(300), [sure(query)]).ask("How many are on Ana's Farm?").value == 100


@pytest.mark.parametrize(
    ("rows", "question", "left_out"),
    [
        (1200, "Which three trunks are widest?", []),
        (1200, "Which 3 tall trunks are widest?", []),
        (1200, "Which 3 trunks are as wide as that of Tall?", ['The query leaves out "Tall".']),
        (300, "Which 3 tall trunks are widest?", ['The query leaves out "Tall".']),
    ],
)
def test_a_word_that_fills_a_cell_by_chance_need_not_be_used(session, sure, rows, question, left_out):
    query = "SELECT trunkWidth FROM trees ORDER BY trunkWidth DESC LIMIT 3"
    assert session(trees(rows), [sure(query)]).ask(question).warnings == left_out


def test_a_follow_up_is_not_pointed_at_the_columns_of_the_question_before(session, sure):
    queries = [sure(f"SELECT MAX(height) FROM trees WHERE kind = '{kind}'") for kind in ("oak", "elm")]
    chat = session(trees(300), queries)
    chat.ask("What is the greatest height of an oak?")
    chat.ask("and elm?")
    assert chat.model.requests[-1].messages[-1]["content"] == "-- 'elm' is in kind\nQuestion: and elm?"


@pytest.mark.parametrize(("sought", "value"), [("oil", None), ("peat", 0)])
def test_a_value_sought_in_the_wrong_column_gives_no_count_of_0(session, sure, sought, value):
    files = {"homes.csv": "heating,fuel\nair,gas\nwater,oil\nelectric,electric\n"}
    query = f"SELECT COUNT(*) FROM homes WHERE heating = '{sought}'"
    assert session(files, [sure(query)]).ask(f"How many burn {sought}?").value == value


def sales(rows, names, is_dated):
    lines = (f"A{n},{chr(65 + n % names)}nn,{n * n},2024-03-{1 + n % 28:02}" for n in range(rows))
    cells = [line.split(",")[: 4 if is_dated else 3] for line in ("id,buyer,amount,day", *lines)]
    return {"sales.csv": "".join(",".join(row) + "\n" for row in cells)}


@pytest.mark.parametrize(
    ("rows", "names", "is_dated", "kind", "examples"),
    [
        (24, 4, False, "name", "query_ledger"),
        (24, 4, False, "number", "query_ledger_number"),
        (8, 4, False, "name", "query_ledger"),
        (9, 6, True, "name", "query_ledger"),
        (24, 24, False, "number", "query_tables"),
        (24, 24, True, "number", "query_tables"),
        (300, 4, True, "number", "query_ledger_number"),
        (300, 4, False, "number", "query_data"),
    ],
)
def test_a_ledger_has_its_own_examples(session, sure, rows, names, is_dated, kind, examples):
    chat = session(sales(rows, names, is_dated), [sure("NONE")], kind=kind)
    chat.ask("How much was sold?")
    assert chat.model.requests[0].messages[:-1] == worked_examples(f"small/{examples}")


@pytest.mark.parametrize(("names", "value"), [(4, 529), (24, None)], ids=["ledger", "a name a row"])
def test_of_a_ledger_three_queries_stand_if_the_others_fail(session, names, value):
    query, slip = "SELECT MAX(amount) FROM sales", "SELECT MAX(amount FROM sales"
    replies = [query, Reply(slip, others=[query, slip, query]), "1"]
    result = session(sales(24, names, is_dated=False), replies).ask("Largest amount?")
    assert (result.value if result.decision == "allow" else None) == value


def strikes():
    """Each remark is another sentence, and each job but the baker's another title."""
    jobs = ["baker" if n % 2 else f"clerk c{n}" for n in range(1200)]
    rows = (
        f"{'Night' if n % 3 else 'Day'},{job},bird b{n} was seen by the crew at gate g{n}\n"
        for n, job in enumerate(jobs)
    )
    rare = "Day,people partner,the strike happened at night time near a grey heron colony\nDay,joiner,none\n"
    return {"strikes.csv": "period,job,remarks\n" + "".join(rows) + rare}


@pytest.mark.parametrize(
    ("question", "hints"),
    [
        ("How many strikes happened in all?", []),
        ("How many night-time strikes were there?", ["'Night' is in period"]),
        ("Which people saw most?", []),
        ("What was seen by the joiner?", ["'joiner' is in job"]),
        ("How many bakers are there?", ["'baker' is in job"]),
        ("Which job has to do with people?", ["'people partner' is in job"]),
        ("How many remarks tell of a heron colony?", ["are in remarks", "part of remarks"]),
        ('How many say "strike happened"?', ["part of remarks"]),
        ("How many were near a grey heron colony?", ["part of remarks"]),
    ],
)
def test_words_that_stand_among_thousands_by_chance_are_not_pointed_out(session, question, hints):
    chat = session(strikes(), ["NONE"])
    chat.ask(question)
    lines = chat.model.requests[0].messages[-1]["content"].splitlines()
    shown = [line for line in lines if line.startswith("-- '")]
    assert len(shown) == bool(hints) and all(line.endswith(tuple(hints)) for line in shown)


@pytest.mark.parametrize(
    ("rows", "others", "value"),
    [
        (300, ("MIN(height)", "AVG(height)"), 8),
        (300, ("MIN(height)", "MIN(height)"), None),
        (12, ("MIN(height)", "AVG(height)"), None),
    ],
    ids=["scattered rivals", "rivals that agree", "a short table"],
)
def test_three_queries_of_a_long_table_stand_against_two_that_differ(session, rows, others, value):
    first, *rest = (f"SELECT {each} FROM trees" for each in ("MAX(height)", *others))
    replies = [first, Reply(first, others=[first, *rest]), "not stated"]
    result = session(trees(rows), replies).ask("Greatest height?")
    assert result.value == value
    assert value is None or result.warnings == ["Only 3 of 5 queries gave this result."]


@pytest.mark.parametrize(("other", "value"), [("BOOL_AND(height > 7)", None), ("BOOL_ALL(height > 7)", True)])
def test_one_sound_no_is_enough_against_three_times_yes(session, other, value):
    first, rival = (f"SELECT {each} FROM trees" for each in ("MAX(height) > 7", other))
    replies = [first, Reply(first, others=[first, rival, "?"])]
    assert session(trees(300), replies, kind="yes or no").ask("Over 7?").value is value


class ByTopic:
    """Stands in for the embedding model, which takes a stadium for a ball park."""

    def embed(self, texts):
        return np.array([[float("stadium" in text or "park" in text)] for text in texts], np.float32)


@pytest.mark.parametrize(("embedder", "is_shown"), [(ByTopic(), True), (None, False)])
def test_of_too_many_columns_those_near_in_meaning_are_shown(session, monkeypatch, embedder, is_shown):
    monkeypatch.setattr("rlm.small.query.tables.meaning.encoder", lambda repo, notify: embedder)
    header = ",".join(f"measure_number_{n}" for n in range(80))
    chat = session({"teams.csv": f"{header},ballPark\n" + f"{'1,' * 80}Elm\n" * 3}, ["NONE"])
    chat.ask("Which stadium is commonest?")
    assert ("ballPark TEXT" in chat.model.requests[0].messages[-1]["content"]) == is_shown


def test_a_table_that_fits_needs_no_embedding_model(session, sure, monkeypatch):
    monkeypatch.setattr(
        "rlm.small.query.tables.meaning.encoder", lambda repo, notify: pytest.fail("It was loaded.")
    )
    assert session(trees(300), [sure("SELECT MAX(height) FROM trees")]).ask("Tallest?").value == 8


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("pruned = 'Yes'", 150),
        ("pruned != 'no'", 150),
        ("'Yes' = pruned", 150),
        ("7 < height", 33),
        ("height = 'Yes'", None),
        ("pruned IN ('Yes')", 150),
        ("pruned = 'F'", None),
        ("height = 8 OR height = 'tall'", 33),
        ("height != 'NaN'", 300),
        ("height = '8'", 33),
        ("LENGTH(kind) = 0", 150),
        ("LENGTH(TRIM(kind)) < 1", 150),
        ("TRIM(kind) = ''", 150),
        ("LENGTH(kind) < 4", 150),
    ],
)
def test_a_test_that_no_cell_could_pass_gives_no_count_of_0(session, sure, test, count):
    result = session(trees(300), [sure(f"SELECT COUNT(*) FROM trees WHERE {test}")]).ask("How many?")
    assert result.value == count


def test_a_word_that_stands_among_numbers_is_counted(session, sure):
    files = {"marks.csv": "pupil,score\n" + "Ada,7\nBo,8\nCy,9\n" * 9 + "Di,absent\n"}
    asking = session(files, [sure("SELECT COUNT(*) FROM marks WHERE score = 'absent'")])
    assert asking.ask("How many were absent?").value == 1
