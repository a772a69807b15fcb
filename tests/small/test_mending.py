"""What a query gives once it is checked against the tables."""

import os
from contextlib import suppress
from random import Random

import pytest

from rlm.small.query.mend import mended
from rlm.small.query.program import program
from rlm.small.query.tables.sources import file_sources
from rlm.small.query.tables.view import View
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.tables.catalog import Catalog
from rlm_tools.toolbox import tools_for
from tests.small.files import LOG, RUNS, SHOP


def corpus_of(files):
    return Corpus(
        [Source(name, text.encode(), "csv" if "csv" in name else "text") for name, text in files.items()]
    )


def view_of(files, question):
    return View(file_sources(Catalog(corpus_of(files))), question)


def value(files, query, question="?"):
    return tools_for(corpus_of(files))["sql"](mended(query, view_of(files, question)).text).value()


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT SUM(laps)", 22),
        ("SELECT COUNT(driver = 'Tom Berg') FROM runs", 2),
        ("SELECT COUNT(*) FROM results", 4),
        ("SELECT car FROM runs WHERE driver = 'ana ruiz'", "Grey"),
        ("SELECT car FROM runs WHERE driver = 'Ana Ru...'", "Grey"),
        ("SELECT laps FROM runs WHERE driver = 'Red'", 7),
        ('SELECT lap FROM runs WHERE car = "Red"', 7),
        ("SELECT car FROM runs ORDER BY distance_km LIMIT 1", "Green"),
        ("SELECT car FROM runs ORDER BY place LIMIT 1", "Red"),
        ("SELECT car FROM runs WHERE place = 3", "Green"),
        ("SELECT car FROM runs WHERE laps = MAX(laps)", "Grey"),
        ("SELECT laps / 2 FROM runs WHERE car = 'Grey'", 4.5),
        ("SELECT laps / 2 * 2 FROM runs WHERE car = 'Grey'", 8),
        ("SELECT COUNT(*) FROM runs WHERE day = 2024", 3),
        ("SELECT COUNT(*) FROM runs WHERE day <= '2024-03'", 2),
        ("SELECT car FROM runs WHERE day = '2 April 2024'", "Red"),
        ("SELECT MAX(day) - MIN(day) FROM runs WHERE laps > 3", 30),
        ("SELECT COUNT(*) FROM runs WHERE day - (SELECT day FROM runs WHERE car = 'Red') > 0", 1),
        ("SELECT day - (SELECT day FROM runs WHERE car = 'Blue') FROM runs WHERE car = 'Grey'", -2),
        ("SELECT car FROM runs WHERE laps = (SELECT MAX(laps) FROM runs WHERE TRUE)", "Grey"),
        ("SELECT car FROM runs WHERE car < 'Red' ORDER BY car DESC LIMIT 1", "Blue"),
        ("SELECT laps FROM runs WHERE car = 'Ana Ruiz'", 9),
        (
            "SELECT driver FROM runs GROUP BY 1 HAVING COUNT(*) = (SELECT MAX(COUNT(*)) FROM runs)",
            "Tom Berg",
        ),
        ("SELECT driver FROM runs ORDER BY COUNT(*) DESC LIMIT 1", "Tom Berg"),
        ("SELECT date_trunc('month', day) FROM runs ORDER BY COUNT(*) DESC LIMIT 1", "2024-03"),
        ("SELECT DATE_FORMAT(day, '%Y-%m') FROM runs ORDER BY COUNT(*) DESC LIMIT 1", "2024-03"),
        ("SELECT MAX(EXTRACT(YEAR FROM day)) FROM runs", 2025),
        ("SELECT MEDIAN(laps) FROM runs", 5.5),
        ("SELECT COUNT(*) FROM runs WHERE YEAR(day) = 2025", 1),
        ("SELECT car FROM (SELECT car, laps AS n FROM runs) ORDER BY n LIMIT 1", "Green"),
    ],
)
def test_a_slip_is_mended(query, wanted):
    assert value({"runs.csv": RUNS}, query) == wanted


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT SUM(amount) FROM orders WHERE town = 'Ystad'", 36),
        ("SELECT o.name FROM orders o JOIN buyers b ON o.buyer_id = b.id WHERE amount = 7", "Ruiz"),
        ("SELECT name FROM orders JOIN buyers ON orders.id = buyers.id WHERE amount = 25", "Holm"),
        ("SELECT name FROM orders JOIN buyers ON buyer_id = buyers.id WHERE amount > 9", "Holm"),
    ],
)
def test_tables_are_joined_by_their_key(query, wanted):
    assert value(SHOP, query) == wanted


WITH_IDLE_BUYER = SHOP | {"buyers.csv": SHOP["buyers.csv"] + "4,Aas,Oslo\n5,Moe,Oslo\n"}
BUYERS_AND_ORDERS = "SELECT name FROM buyers JOIN orders ON"


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        (f"{BUYERS_AND_ORDERS} buyer_id = buyers.id WHERE amount IS NULL", ["Aas", "Moe"]),
        (f"{BUYERS_AND_ORDERS} buyer_id = buyers.id WHERE amount IS NOT NULL", ["Holm", "Ruiz", "Wen"]),
        (f"{BUYERS_AND_ORDERS} amount > 20", "Holm"),
        ("SELECT name FROM buyers WHERE amount IS NULL", ["Aas", "Moe"]),
        ("SELECT name FROM buyers WHERE id NOT IN (SELECT buyer_id FROM buyers)", ["Aas", "Moe"]),
        ("SELECT COUNT(*) FROM buyers CROSS JOIN orders", 20),
        ("SELECT SUM(amount) FROM orders WHERE buyer_id = (SELECT name FROM buyers WHERE name = 'Holm')", 35),
        ("SELECT SUM(amount) FROM orders WHERE buyer_id IN (SELECT buyer_id FROM buyers WHERE id = 2)", 7),
    ],
)
def test_a_join_that_can_only_give_nothing_or_everything_is_mended(query, wanted):
    assert value(WITH_IDLE_BUYER, query) == wanted


@pytest.mark.parametrize(
    ("selected", "wanted"), [("car", "Green"), ("laps", [4, 2]), ("COUNT(*)", 2)], ids=str
)
def test_those_that_are_like_one_are_listed_without_it(selected, wanted):
    query = f"SELECT {selected} FROM runs WHERE driver = (SELECT driver FROM runs WHERE car = 'Blue')"
    assert value({"runs.csv": RUNS}, query) == wanted


def test_labels_that_are_all_wanted_get_one_for_the_rest():
    query = "SELECT COUNT(*) FROM runs WHERE LABEL(car, 'dark', 'warm') IN ('dark', 'warm')"
    assert mended(query, view_of({"runs.csv": RUNS}, "?")).labelling[2] == ["dark", "warm", "something else"]


def test_a_word_is_shown_in_the_column_where_most_rows_have_it():
    rows = "remark,shift\nNIGHT,day\nlate,night\nearly,night\n"
    assert view_of({"calls.csv": rows}, "How many at night?").found == "-- 'night' is in shift"


def test_a_word_of_long_cells_too_is_not_shown_as_only_the_short_ones():
    rows = "drive,speed\nOrix One,1\nOrix Two,2\nThe new Orix with a second cache,3\n"
    assert view_of({"disks.csv": rows}, "How many are by Orix?").found == "-- 'Orix' is part of drive"


def test_one_word_in_lower_case_is_not_shown_as_a_part_of_a_name_but_is_found_if_the_query_uses_it():
    files = {"shows.csv": "title,seats\nThe Last Play,40\nEmbers,90\nAnn Holm,70\n"}
    assert view_of(files, "how many seats did each play sell?").found == ""
    assert value(files, "SELECT seats FROM shows WHERE title = 'holm'") == 70


def test_a_name_is_found_with_an_escaped_apostrophe_and_without_its_accents():
    files = {"inns.csv": "town,beds\nVal d'Isère,40\nSölden,90\n"}
    assert value(files, r"SELECT beds FROM inns WHERE town = 'Val d\'Isere'") == 40


def test_of_two_keys_to_a_table_the_question_picks_one_or_the_query_fails():
    files = {
        "staff.csv": "id,name,home_town_id,work_town_id\n1,Holm,1,2\n2,Ruiz,2,1\n3,Wen,2,2\n",
        "towns.csv": "id,region\n1,north\n2,south\n",
    }
    query = "SELECT name FROM staff WHERE region = 'north'"
    text = mended(query, view_of(files, "Which staff work in the north?")).text
    assert tools_for(corpus_of(files))["sql"](text).value() == "Ruiz"
    with pytest.raises(ValueError, match="uses region without its table"):
        mended(query, view_of(files, "Which staff are in the north?"))


@pytest.mark.parametrize(
    ("places", "first"), [(",,3,4,5", "Aas"), (",,30,40,50", "Lund"), (",2,3,4,1", "Berg")]
)
def test_empty_cells_come_first_only_where_a_rank_goes_on_from_them(places, first):
    rows = zip(places.split(","), ["Aas", "Moe", "Lund", "Dahl", "Berg"], strict=True)
    files = {"race.csv": "place,name\n" + "".join(f"{place},{name}\n" for place, name in rows)}
    query = "SELECT name FROM race ORDER BY place LIMIT 1"
    assert value(files, query) == first
    assert bool(mended(query, view_of(files, "?")).assumptions) == (first == "Aas")


def test_the_row_after_a_title_is_found_without_its_quotation_marks():
    files = {"songs.csv": "n,title\n1,“Rain”\n2,“Ash”\n3,“Tide”\n"}
    assert value(files, "SELECT title FROM songs WHERE title > 'Rain' ORDER BY title LIMIT 1") == "“Ash”"


def test_a_far_table_is_not_joined_where_that_would_repeat_what_is_summed():
    with pytest.raises(ValueError, match="uses reason without its table"):
        mended("SELECT SUM(amount) FROM orders WHERE reason = 'wet'", view_of(STORE, "wet returns of orders"))


def test_a_key_that_is_counted_is_the_other_tables():
    assert value(SHOP, "SELECT name FROM buyers GROUP BY name HAVING COUNT(buyer_id) > 1") == "Holm"


SEASON = {"games.csv": "day,rival\nNovember 10,Aas\nNovember 24,Moe\nDecember 8,Lund\nJanuary 5,Dahl\n"}


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("day BETWEEN '2023-12-01' AND '2023-12-31'", "Lund"),
        ("day BETWEEN '2023-12-01' AND '2024-01-31'", ["Lund", "Dahl"]),
        ("day = '2019-01-05'", "Dahl"),
        ("day < '2020-11-20'", "Aas"),
        ("day BETWEEN '2020-09-01' AND '2020-11-30'", ["Aas", "Moe"]),
        ("day >= '1904-12-01' AND day < '1905-01-01'", "Lund"),
    ],
)
def test_a_year_that_a_query_gives_to_dates_without_one_is_passed_over(condition, wanted):
    assert value(SEASON, f"SELECT rival FROM games WHERE {condition}") == wanted


@pytest.mark.parametrize("day", ["day", "date(day)"])
def test_dates_without_a_year_may_fill_a_whole_one(day):
    files = {"games.csv": "day,rival\n1 January,Aas\n5 June,Lund\n31 December,Berg\n"}
    assert value(files, f"SELECT rival FROM games WHERE {day} = '2023-06-05'") == "Lund"


def test_dates_that_name_the_stand_in_year_keep_it():
    files = {"games.csv": "day,rival\n1904-11-10,Aas\n1904-12-08,Lund\n"}
    assert value(files, "SELECT COUNT(*) FROM games WHERE day = '1912-12-08'", "On 8 December 1912?") == 0


@pytest.mark.parametrize(
    ("question", "condition", "wanted"),
    [
        ("On 1 May?", "date(time) = '2023-05-01'", 30),
        ("On 1 May?", "strftime('%Y-%m-%d', time) = '2021-05-01'", 30),
        ("From 1 to 23 May?", "time BETWEEN '2023-05-01' AND '2023-05-23'", 30),
        ("Am 1. Mai?", "time >= '2023-05-01 00:00'", 30),
        ("Last year?", "time BETWEEN '2023-05-01' AND '2024-04-30'", 0),
        ("In May last year?", "time BETWEEN '2023-05-01' AND '2023-05-31'", 0),
        ("On 20230501?", "date(time) = '2023-05-01'", 0),
        ("Before 28 December?", "time < '2023-12-28'", 0),
        ("Due by 1 May?", "date(time, '+2 years') <= '2025-05-01'", 0),
        ("On 1 May 2023?", "date(time) = '2023-05-01'", 0),
        ("On 1.5.23?", "date(time) = '2023-05-01'", 0),
        ("Before 2023?", "date(time) <= '2022-12-31'", 0),
        ("In the last century?", "time BETWEEN '1901-01-01' AND '2000-12-31'", 0),
    ],
)
def test_a_day_that_is_asked_for_without_a_year_is_in_the_logs_year(question, condition, wanted):
    query = f"SELECT COUNT(*) FROM app WHERE {condition}"
    assert value({"app.log": LOG}, query, question) == wanted
    assumed = ['The day was taken to be in 2024, when "time" has it.'] if wanted else []
    assert mended(query, view_of({"app.log": LOG}, question)).assumptions == assumed


STORE = SHOP | {
    "order_items.csv": "order_item_id,order_id,ware\n1,2,tea\n2,3,rice\n3,3,tea\n4,4,salt\n",
    "returns.csv": "reason,order_item_id\nlate,2\nwet,4\nlate,4\n",
}


def test_a_tables_own_id_is_no_key_to_a_table_whose_name_it_holds():
    assert set(map(str, view_of(STORE, "?").keys)) == {
        "orders.buyer_id = buyers.id",
        "order_items.order_id = orders.id",
        "returns.order_item_id = order_items.order_item_id",
    }


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT name FROM buyers WHERE ware = 'salt'", "Wen"),
        ("SELECT SUM(amount) FROM orders WHERE buyer_id = (SELECT id FROM buyers WHERE town = 'Ystad')", 36),
        ("SELECT name FROM buyers JOIN orders ON buyer_id = buyers.id WHERE COUNT(*) > 1", "Holm"),
        ("SELECT town FROM buyers WHERE id < 3 AND COUNT(*) = 1", ["Vigo", "Ystad"]),
        (
            "SELECT town FROM buyers WHERE buyer_id IN (SELECT buyer_id FROM orders WHERE amount < 9)",
            ["Vigo", "Ystad"],
        ),
        (
            "SELECT ware FROM order_items WHERE order_id IN (SELECT order_id FROM orders WHERE amount = 25)",
            "tea",
        ),
    ],
)
def test_a_column_is_reached_by_its_keys_and_a_count_is_tested_on_groups(query, wanted):
    assert value(STORE, query) == wanted


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT COUNT(*) FROM app WHERE time BETWEEN '10:00' AND '10:59'", 10),
        ("SELECT COUNT(*) FROM app WHERE time = '2024-05-01'", 30),
        ("SELECT MAX(time) - MIN(time) FROM app", 10440),
        ("SELECT (MIN(time) - MAX(time)) / 60 FROM app", -174),
        ("SELECT (MAX(time) - MIN(time)) / 3600 = 2 FROM app", 0),
        ("SELECT COUNT(*) FROM app WHERE message LIKE 'failed'", 5),
        ("SELECT COUNT(*) FROM app WHERE message LIKE '%sent {sent_bytes} bytes%'", 25),
        ("SELECT COUNT(*) FROM app WHERE message LIKE '%disk failed%'", 5),
        ("SELECT MAX(seconds_since_previous) FROM app", 360),
        ("SELECT MAX(seconds_since_previous) FROM app WHERE level = 'ERROR'", 2520),
        ("SELECT COUNT(*) FROM app WHERE level = 'ERROR' AND seconds_since_previous > 2000", 4),
        ("SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY sent_bytes) FROM app", 15),
        ("SELECT MAX(SENT_BYTES) FROM app", 29),
    ],
)
def test_a_logs_times_and_messages_are_compared_as_meant(query, wanted):
    assert value({"app.log": LOG}, query) == wanted


def test_what_the_tables_lack_is_reported_and_not_mended():
    view = view_of({"runs.csv": RUNS}, "?")
    assert mended("SELECT sponsor FROM runs", view).missing == ["sponsor"]
    assert mended("SELECT laps FROM runs WHERE place = '11th'", view).unmatched == ["place = '11th'"]


@pytest.mark.parametrize("text", ["DROP TABLE runs", "SELECT (((", "SELECT " + "(" * 2000])
def test_only_a_query_is_taken(text):
    with pytest.raises(ValueError, match=r"SELECT|not valid"):
        mended(text, view_of({"runs.csv": RUNS}, "?"))


def test_a_garbled_query_is_mended_or_refused_but_never_crashes():
    view, rng = view_of({"runs.csv": RUNS, **SHOP}, "Laps of Tom Berg?"), Random(0)
    seeds = [
        "SELECT car , MAX ( laps ) / 2 AS n FROM runs "
        "WHERE driver IN ( 'Tom' , 'x' ) AND day > 2024 ORDER BY n",
        "SELECT name FROM orders o JOIN buyers ON o.id = buyers.id "
        "WHERE town < 'Vigo' AND amount = MAX ( amount )",
        "SELECT MAX ( day ) - MIN ( day ) FROM runs GROUP BY car "
        "HAVING COUNT ( * ) = ( SELECT MAX ( COUNT ( * ) ) )",
        "WITH a AS ( SELECT * FROM runs ) SELECT LABEL ( car , 'a' , 'b' ) FROM a "
        "UNION SELECT town LIKE '%a' LIMIT 1",
    ]
    pool, taken = " ".join(seeds).split(), 0
    for _ in range(int(os.environ.get("GARBLED_QUERIES", 400))):
        tokens = rng.choice(seeds).split()
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randint(0, 2)] = rng.choices(pool, k=rng.randint(0, 1))
        with suppress(ValueError):
            query = mended(" ".join(tokens), view)
            taken += bool(program(query, False, "?", None))
    assert taken > 40


def test_the_view_has_the_named_tables_their_key_and_the_named_cells():
    view = view_of(SHOP, "What amount did buyers from vigo order?")
    assert "-- orders.buyer_id = buyers.id" in view.tables
    assert "shelves" not in view.tables
    assert view.found == "-- 'Vigo' is in buyers.town"


def test_the_view_of_a_log_has_its_templates():
    view = view_of({"app.log": LOG}, "How much went to host2?")
    assert "25 sent {sent_bytes} bytes to {name}" in view.tables and "sent_bytes INT" in view.tables
    assert view.found == "-- 'host2' is in name"


def test_the_view_of_a_log_leaves_out_the_parts_of_messages_that_it_has_no_room_for():
    verbs = [
        f"{start}{end}ed" for start in ("re", "un", "mis", "out") for end in ("load", "pack", "link", "mount")
    ]
    log = "".join(
        f"2024-05-01 09:{n % 60:02}:00 INFO {verb} {n} {verb}crates on the {verb} quay\n"
        for n, verb in enumerate(verbs * 10)
    )
    view = view_of({"app.log": log}, "How many were outmounted?")
    declared, _, messages = view.tables.partition("-- Messages")
    assert not view.is_whole and "time DATETIME" in declared and "{outmounted_" in messages
    assert [verb for verb in verbs if f"{verb}_" in declared] == [verb for verb in verbs if verb in messages]


def test_the_view_does_not_grow_with_rows_or_columns_and_finds_a_rare_cell():
    def wide(rows, columns):
        lines = [",".join(["city", *(f"measure {n}" for n in range(columns)), "rainfall"])]
        lines += [
            ",".join(["Oslo" if row != rows - 7 else "Malmö", *[str(100 + row)] * (columns + 1)])
            for row in range(rows)
        ]
        return view_of({"wide.csv": "\n".join(lines)}, "What is the rainfall in Malmo?")

    for view in (wide(10, 400), wide(150_000, 1)):
        assert len(view.tables) < 1200 and "rainfall" in view.tables
        assert view.found.endswith("-- 'Malmö' is in city")


@pytest.mark.parametrize(
    ("cells", "test", "wanted"),
    [("DE NA NA FR", "IS NULL", 2), ("DE NA FR FR", "IS NOT NULL", 3), ("DE NA NA n/a", "IS NULL", 1)],
)
def test_a_mark_for_a_missing_value_is_null_if_the_column_has_no_other_gaps(cells, test, wanted):
    rows = "".join(f"{n},{cell}\n" for n, cell in enumerate(cells.split()))
    assert value({"t.csv": f"id,land\n{rows}"}, f"SELECT COUNT(*) FROM t WHERE land {test}") == wanted


FIRM = {
    "teams.csv": "team_id,team,head\n1,Sales,4\n2,Stores,1\n",
    "staff.csv": "id,name,team_id,boss,age,grade,remote,born_in,lives_in,state\n"
    "1,Mia Cole,2,,61,B,yes,Oslo,Oslo,West Virginia\n"
    "2,Noah Roth,1,4,34,C,no,Bern,Oslo,Ohio\n"
    "3,Olga Diaz,1,4,38,A,no,Oslo,Riga,Ohio\n"
    "4,Dan Wu,1,1,45,C,yes,Riga,Riga,Utah\n",
}
IN_SALES = "staff s JOIN teams t ON s.team_id = t.team_id AND t.team = 'Sales'"


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT name FROM teams JOIN staff ON teams.head = staff.id WHERE team = 'Sales'", "Dan Wu"),
        ("SELECT COUNT(*) FROM teams t JOIN staff s ON t.team_id = s.team_id WHERE t.team_id = 1", 3),
        (f"SELECT COUNT(*) FROM {IN_SALES} LEFT JOIN staff r ON r.boss = s.id WHERE r.id IS NULL", 2),
        ("SELECT COUNT(*) FROM staff WHERE lives_in = 'Bern'", 0),
        ("SELECT COUNT(*) FROM staff WHERE name LIKE 'A%'", 0),
        ("SELECT COUNT(*) FROM staff WHERE grade < 'C'", 2),
        ("SELECT COUNT(*) FROM staff WHERE age / 10 = 3", 2),
        ("SELECT COUNT(*) FROM (SELECT age / 10 AS band FROM staff GROUP BY band)", 3),
        ("SELECT MIN(10 * (age / 10)) FROM staff", 30),
        ("SELECT grade FROM staff ORDER BY ABS(age - (SELECT AVG(age) FROM staff)), grade LIMIT 1", "C"),
        ("SELECT AVG(remote) FROM (SELECT remote = 'yes' AS remote FROM staff)", 0.5),
        ("WITH away AS (SELECT * FROM staff WHERE remote = 'yes') SELECT (SELECT COUNT(*) FROM away) > 2", 0),
        ("SELECT VAR_POP(team_id) FROM teams WHERE row_num > 0", 0.25),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_sound_query_keeps_its_result(query, wanted):
    assert value(FIRM, query) == wanted


@pytest.mark.parametrize(
    ("test", "wanted"),
    [("BETWEEN '2024-05-01' AND '2024-05-01 09:30:00'", 6), ("> '2024-05-01 11:00'", 10), ("> '11:00'", 10)],
)
def test_a_bound_in_time_is_not_made_coarser(test, wanted):
    log = LOG.replace("11:00:00", "11:00:20")
    assert value({"app.log": log}, f"SELECT COUNT(*) FROM app WHERE time {test}") == wanted


@pytest.mark.parametrize(
    ("rest", "assumption"),
    [
        (
            "staff WHERE state = 'Virginia'",
            'No cell of "state" fits "Virginia", so the query used "West Virginia".',
        ),
        ("staff WHERE name = 'Utah'", 'No cell of "name" fits "Utah", so the query used the column "state".'),
        (
            "teams t JOIN staff s ON t.team_id = s.team_id WHERE age > 40",
            "The rows of teams were counted, not those of staff.",
        ),
        ("staff WHERE state = 'west virg...'", None),
    ],
)
def test_a_mend_that_guesses_is_a_warning(session, sure, rest, assumption):
    result = session(FIRM, [sure(f"SELECT COUNT(*) FROM {rest}")]).ask(
        "How many in Virginia or Utah are over 40?"
    )
    guesses = [each for each in result.warnings if not each.startswith("The query leaves out")]
    assert guesses == ([assumption] if assumption else [])


def test_the_view_of_a_log_without_fields_has_the_parts_of_messages_without_words():
    log = "".join(f"2024-05-01 09:00:0{n} | {200 + n} | 10.0.0.{n}\n" for n in range(6))
    assert "number INT" in view_of({"web.log": log}, "How many gave 203?").tables


def test_the_view_names_the_unit_that_a_column_was_converted_to():
    assert "-- in ms" in view_of({"calls.csv": "call,took\na,2 s\nb,30 ms\nc,40 ms\n"}, "How long?").tables


def test_a_tables_own_column_of_gaps_is_not_measured_again():
    files = {"laps.csv": "time,car,seconds_since_previous\n2024-05-01 09:00,Red,7\n2024-05-01 10:00,Red,9\n"}
    assert value(files, "SELECT MAX(seconds_since_previous) FROM laps WHERE car = 'Red'") == 9


def test_groups_are_not_ranked_by_any_one_of_their_rows():
    with pytest.raises(ValueError, match="ranks by any one"):
        value({"runs.csv": RUNS}, "SELECT driver FROM runs GROUP BY driver ORDER BY laps DESC LIMIT 1")
    assert value({"runs.csv": RUNS}, "SELECT car FROM runs GROUP BY car ORDER BY laps DESC LIMIT 1") == "Grey"
    by_total = "SELECT driver, SUM(laps) AS laps FROM runs GROUP BY driver ORDER BY laps LIMIT 1"
    assert value({"runs.csv": RUNS}, by_total) == [{"Driver": "Tom Berg", "laps": 6}]
