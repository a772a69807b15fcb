"""The true answers are checked by reading the written files again."""

import csv
import json
import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from benchmarks.generators import logs, prose, records, scattered, tasks
from benchmarks.generators.common import SPLITS, load_wording
from rlm.lab.evaluation import load_tasks

FIXTURE = Path(__file__).parents[2] / "fixtures" / "scattered-data.txt"


def answers_by_name(make, wording):
    """Each question's answer, by the name of its template."""
    names = {name: [name] for name, value in wording.items() if name.islower() and _are_questions(value)}
    sample = make({**wording, **names})
    return sample.text, {question.question.lower(): question.answer for question in sample.questions}


def _are_questions(value):
    return isinstance(value, list) and isinstance(value[0], str) and value[0].endswith(("?", "."))


def test_the_fixture_adds_up():
    figures = re.findall(r"^SALES_DATA_\w+: \$([\d,]+)$", FIXTURE.read_text(), re.M)
    assert len(figures) == 5
    assert sum(int(figure.replace(",", "")) for figure in figures) == 13_000_000


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("index", range(8))
def test_a_report_states_each_true_figure_once(split, index):
    report = scattered.report(5000, index, split)
    lines = report.text.splitlines()
    assert 4500 < len(report.text) < 5500
    for (member, figure), line in zip(report.figures.items(), report.lines, strict=True):
        assert lines.count(line) == 1
        assert f"{figure:,}" in line
        assert member.lower() in line.lower().replace("_", " ")


def test_a_report_keeps_its_figures_at_any_size():
    small, large = scattered.report(5000, 1), scattered.report(2_000_000, 1)
    assert (small.question, small.lines) == (large.question, large.lines)
    assert len(large.text) == pytest.approx(2_000_000, rel=0.02)
    assert small == scattered.report(5000, 1) != scattered.report(5000, 1, seed=1)


@pytest.mark.parametrize("index", [0, 2], ids=["own line", "same line"])
def test_decoys_can_be_left_out(index):
    assert "projected" in scattered.report(5000, index).text.lower()
    assert "projected" not in scattered.report(5000, index, decoys=False).text.lower()


def test_reports_come_with_a_task_file(tmp_path):
    made = load_tasks(scattered.generate(tmp_path, ["5KB", "20KB"], count=2))
    assert [task.answer for task in made] == [scattered.report(5000, index).total for index in (0, 1)] * 2
    assert [round((tmp_path / task.files[0]).stat().st_size / 5000) for task in made] == [1, 1, 4, 4]


@pytest.mark.parametrize("split", SPLITS)
def test_the_task_set_covers_every_skill_and_format(tmp_path, split):
    made = load_tasks(tasks.generate(tmp_path, split=split))
    skills = Counter(task.skill for task in made)
    assert len(made) == 240
    assert set(skills) == {"count", "sum", "filter", "group", "extreme", "date", "lookup", "absent", "needle"}
    assert min(skills.values()) >= 10
    assert {path.suffix for path in tmp_path.iterdir()} == {
        ".log",
        ".csv",
        ".tsv",
        ".md",
        ".txt",
        ".json",
        ".jsonl",
    }


def test_the_same_seed_gives_the_same_tasks(tmp_path):
    first, again, other = (
        tasks.generate(tmp_path / name, 24, seed=seed).read_text()
        for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert first == again != other


@pytest.mark.parametrize("generator", ["filler", "scattered", "logs", "records", "prose"])
def test_the_splits_share_no_wording(generator):
    def texts(value):
        if isinstance(value, dict | list):
            return set().union(*map(texts, value.values() if isinstance(value, dict) else value))
        # Bare slots and currency signs are no wording.
        return {value} if isinstance(value, str) and re.search("[a-z]", value, re.I) else set()

    dev, held_out = (texts(load_wording(split, generator)) for split in SPLITS)
    assert dev & held_out <= {"INFO", "WARN", "ERROR", "people", "places", "codes"}


def test_table_answers_are_true():
    wording = load_wording("dev", "records")
    subject = wording["subjects"][0]
    text, answers = answers_by_name(lambda named: records.sample(Random(2), named, subject, "csv"), wording)
    rows = list(csv.DictReader(text.splitlines()))
    heaviest = max(rows, key=lambda row: float(row["Weight (kg)"]))
    assert answers["count_all"] == len(rows)
    assert answers["sum_all"] == sum(int(row["Boxes"]) for row in rows)
    assert (answers["which_highest"], answers["highest"]) == (
        heaviest["Tracking No"],
        float(heaviest["Weight (kg)"]),
    )
    assert answers["commonest"] == Counter(row["Carrier"] for row in rows).most_common(1)[0][0]
    of_carrier = [row for row in rows if row["Carrier"] == answers["lookup_group"]]
    assert answers["earliest"] == min(row["Shipped"] for row in of_carrier)
    assert answers["sum_group"] == pytest.approx(sum(float(row["Weight (kg)"]) for row in of_carrier))
    nested = json.loads(records.sample(Random(2), wording, subject, "json").text)["deliveries"]
    assert sum(record["details"]["Boxes"] for record in nested) == answers["sum_all"]


def test_log_answers_are_true():
    wording = load_wording("dev", "logs")
    named = {**wording, "count_level": ["{level}"], "needle": ["needle"], "sum": ["{figure}"]}
    sample = logs.sample(Random(1), named, wording["subjects"][0], wording["layouts"][0])
    answers = {question.question: question.answer for question in sample.questions}
    level = "Error" if "Error" in answers else "Warning"
    field = "Wait" if "Wait" in answers else "Duration"
    assert answers[level] == sample.text.count({"Error": " ERROR ", "Warning": " WARN "}[level])
    assert answers[field] == sum(map(int, re.findall(rf"{field.lower()}[ =](\d+)", sample.text)))
    assert [answers["Needle"]] == re.findall(r"rights granted to user (\w+)", sample.text)


@pytest.mark.parametrize("layout", prose.LAYOUTS)
def test_prose_answers_are_true(layout):
    wording = {**load_wording("dev", "prose"), "count_name": ["{name}"]}
    wording["facts"] = [
        {**fact, "questions": [fact["text"].split("{value")[0] + "|"]} for fact in wording["facts"]
    ]
    wording["facts"] = [fact for fact in wording["facts"] if "{subject}" in fact["questions"][0]]
    sample = prose.sample(Random(1), wording, load_wording("dev", "filler"), layout)
    text = " ".join(sample.text.split())
    *facts, count, busiest = sample.questions
    for fact in facts:
        opening = fact.question.removesuffix("|")
        assert text.count(opening) == (fact.answer is not None)
        assert fact.answer is None or text.partition(opening)[2].replace(",", "").startswith(str(fact.answer))
    mentions = [chapter.count(count.question) for chapter in re.split(r"Chapter \d+", text)]
    assert (count.answer, busiest.answer) == (sum(mentions), mentions.index(max(mentions)))
