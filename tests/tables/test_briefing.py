import pytest

from rlm.repl.briefing import briefing


def log(entries):
    return "".join(
        f"2021-03-16 08:00:{n % 60:02} {'INFO sent' if n % 4 else 'WARN lost'} parcel {n}\n"
        for n in range(entries)
    )


def test_a_table_has_its_columns_types_and_values(corpus_of):
    text = briefing(
        corpus_of(a_csv="town,n\n" + "Oslo,1\nRome,7\n" * 9 + "Oslo,3\nOslo,9\nOslo,\n"), "Which town?", 2000
    )
    assert 'table("a"), from line 1, 21 rows' in text
    assert "- town (text): 2 distinct, 'Oslo' (12), 'Rome' (9)" in text
    assert "- n (number, 1 missing): 1 to 9" in text


def test_a_log_has_its_templates_with_those_of_the_question_first(corpus_of):
    assert "25 lost parcel <*>\n75 sent parcel <*>" in briefing(
        corpus_of(a_log=log(100)), "How many were lost?", 2000
    )


def test_prose_has_its_outline_and_the_lines_that_bear_on_the_question(corpus_of):
    filler = "Nothing happened.\n" * 300
    text = briefing(
        corpus_of(a_md=f"# One\n{filler}# Two\nThe city has 9 ferries.\n{filler}"), "Which cities?", 600
    )
    assert "302: Two" in text
    assert "303: The city has 9 ferries." in text


def test_many_files_are_listed_and_the_rest_counted(corpus_of):
    text = briefing(
        corpus_of(**{f"f{n}_txt": "x\n" for n in range(500)}, budget_txt="y\n"), "The budget?", 6000
    )
    assert "budget.txt (1 line)" in text
    assert "(+441 more)" in text


def test_counts_from_a_sample_are_not_passed_off_as_true(corpus_of):
    text = briefing(corpus_of(a_log=log(60_000)), "How many were lost?", 3000)
    assert "described from a sample" in text
    assert "% lost parcel" in text


@pytest.mark.parametrize("room", [50, 600, 6000])
@pytest.mark.parametrize(
    "files", [{"a_txt": ""}, {"a_csv": "a,b\n"}, {"a_json": "{"}, {"a_txt": "word " * 99_999}]
)
def test_it_fits_its_room(corpus_of, files, room):
    assert 0 < len(briefing(corpus_of(**files), "Which word?", room)) <= room
