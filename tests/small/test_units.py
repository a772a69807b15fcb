"""A figure that the question gives in another unit than the column's."""

import pytest

BIRDS = {
    "birds.csv": "bird,Mass (g),wing_mm,songs_per_day,hour_of_day,flight_ms\n"
    "Auk,900,210,3,1,1500\nSwan,9000,600,1,4,2500\nTit,11,62,40,9,300\n"
}


@pytest.mark.parametrize(
    ("question", "test", "count"),
    [
        ("How many weigh over 5 kg?", "mass_g > 5", 1),
        ("How many weigh over 5 kg?", "mass_g > 5000", 1),
        ("How many weigh over 5 kg?", "5 < mass_g", 1),
        ("How many weigh over 5 grams?", "mass_g > 5", 3),
        ("How many have wings of 10 cm to 1 m?", "wing_mm BETWEEN 10 AND 1", 2),
        ("How many weigh between 1 and 10 kg?", "mass_g BETWEEN 1 AND 10", 1),
        ("How many weigh 1-10 kg?", "mass_g >= 1 AND mass_g <= 10", 1),
        ("How many flew for over 2 seconds?", "flight_ms > 2", 1),
        ("How many had wings over 200 in all?", "wing_mm > 200", 2),
        ("How many sing over 2 hours?", "songs_per_day > 2", 2),
        ("How many start after 2 hours?", "hour_of_day > 2", 2),
    ],
)
def test_it_is_put_in_the_unit_that_the_columns_name_gives(session, sure, question, test, count):
    assert session(BIRDS, [sure(f"SELECT COUNT(*) FROM birds WHERE {test}")]).ask(question).value == count


@pytest.mark.parametrize(("other", "count"), [("sun_max", 2), ("rain_min", 1)])
def test_min_is_minutes_unless_there_is_a_max_beside_it(session, sure, other, count):
    files = {"days.csv": f"day,sun_min,{other}\nMon,3,200\nTue,150,300\n"}
    asking = session(files, [sure("SELECT COUNT(*) FROM days WHERE sun_min > 2")])
    assert asking.ask("How many had over 2 hours of sun?").value == count


def test_the_answer_says_how_it_was_converted(session, sure):
    result = session(BIRDS, [sure("SELECT bird FROM birds WHERE mass_g > 3")]).ask("Which is over 3 lb?")
    assert (result.value, result.warnings) == ("Swan", ["3 lb was taken as 1360.77711 g."])
