import pytest

import rlm
from rlm.errors import WindowOverflow
from rlm.testing import Reply
from tests.support.scripts import ANSWER, SUM, TEXT, TOTAL, fenced, run

LOOK = fenced('print(grep("SACKS_"))')


def prints(count, size=1):
    return [fenced(f"print(len(context), '{n % 10}' * {size}, {n})") for n in range(count)]


@pytest.mark.parametrize(
    ("replies", "told"),
    [
        (["FINAL(1300)"], "has not read"),
        ([fenced("int(context)"), "FINAL(1300)"], "has not read"),
        ([fenced(f"print({SUM})") + "\nFINAL(1300)"], "before you had seen"),
        ([fenced('print(grep("SACKS_"))\nFINAL(None)')], "before you had seen"),
        ([fenced("print(context)\nFINAL(None)")], "before you had seen"),
        ([LOOK, fenced("try:\n    FINAL(int(context))\nexcept ValueError:\n    FINAL(450)")], "`except`"),
        ([fenced(f"sacks = {SUM}"), 'FINAL("sacks")'], "name of a variable"),
        ([LOOK, fenced("FINAL(context[:0])")], "empty"),
        (
            [fenced('n = 0\nfor h in grep("SACKS_")[::-1]:\n    n += int(h.line.split(":")[1])'), "FINAL(n)"],
            "failed before it finished",
        ),
        ([fenced("int(context)") + "\n<<<FINAL>>>450<<<END>>>"], "ValueError"),
        ([Reply(fenced('FINAL(len(grep("SACKS_")))') + "\nBut wait", "length")], "cut off"),
        (["There are many."], "no code"),
    ],
)
def test_a_bad_answer_goes_back_with_its_reason(replies, told):
    done = run(*replies, ANSWER)
    assert told in done.heard(len(replies) + 1)
    assert done.result.value == TOTAL


def test_a_variable_finished_before_an_error_may_be_the_answer():
    assert run(fenced(f"n = {SUM}\nprint(n / 0)"), "FINAL(n)").result.value == TOTAL


@pytest.mark.parametrize("name", ["total", "count", "table"])
def test_a_variable_may_bear_a_tools_name(name):
    assert run(fenced(f"{name} = {SUM}\nprint({name})"), f"FINAL({name})").result.value == TOTAL


@pytest.mark.parametrize(
    "replies", [[""], ["Hmm."], [fenced("print(nothing)")], [fenced("1 / 0")], prints(2) * 5], ids=str
)
def test_going_nowhere_ends_as_stuck(replies):
    result = run(*replies).result
    assert result.status == "stuck"
    assert result.usage.calls <= 5


def test_the_same_code_with_new_output_is_progress():
    step = fenced("print(next(rows))")
    assert run(fenced("rows = iter(context.splitlines())"), *[step] * 5, ANSWER).result.value == TOTAL


def test_code_that_timed_out_is_not_run_again():
    done = run(fenced("while True: pass"), limits=rlm.Limits(timeout=0.1))
    assert done.result.status == "stuck"
    assert [event.type for event in done.events].count("cell") == 1


def test_the_turn_limit_is_announced_and_leaves_a_draft():
    done = run(*prints(5), limits=rlm.Limits(max_turns=3))
    assert (done.result.status, done.result.answer, len(done.requests)) == ("max_turns", None, 3)
    assert done.result.draft == f"{len(TEXT)} 2 2"
    assert "last turn" in done.heard(3)


def test_a_revision_stays_within_the_turns():
    assert len(run(LOOK, "FINAL(98765)", limits=rlm.Limits(max_turns=2)).requests) == 2


def test_the_deadline_stops_a_running_cell():
    assert (
        run(fenced("while True: pass"), limits=rlm.Limits(deadline=0.5, timeout=600)).result.status
        == "budget"
    )


def test_a_flood_is_clipped_and_the_error_still_shown():
    heard = run(fenced('print("first")\nprint("x\\n" * 50_000 + "last")\n1 / 0'), ANSWER).heard(2)
    assert len(heard) < 25_000
    assert all(part in heard for part in ("first", "last", "characters omitted", "ZeroDivisionError"))


def test_roles_alternate_and_each_prompt_extends_the_last():
    requests = run("", "Hmm.", LOOK, fenced("nothing"), "FINAL(98765)", ANSWER).requests
    roles = [message["role"] for message in requests[-1].messages]
    assert roles == ["system", "user", *["assistant", "user"] * 5]
    assert all(message["content"] for message in requests[-1].messages)
    assert all(requests[-1].messages[: len(one.messages)] == one.messages for one in requests)


def test_history_is_trimmed_to_the_window(tmp_path):
    profile = tmp_path / "narrow.toml"
    profile.write_text("window = 2000\nreply_tokens = 100\noutput_chars = 900")
    done = run(fenced(f"n = {SUM}"), *prints(8, size=800), "FINAL(n)", profile=str(profile))
    last = done.requests[-1].messages
    assert done.result.value == TOTAL
    assert len(last) < 20 and last[:2] == done.requests[0].messages
    assert "no longer shown" in last[3]["content"]


def test_one_turn_larger_than_the_window_is_shortened(tmp_path):
    profile = tmp_path / "narrow.toml"
    profile.write_text("window = 1600\nreply_tokens = 800")
    wordy = "1, 2, 3. " * 330 + "\n" + prints(1, size=5000)[0]
    assert run(wordy, ANSWER, profile=str(profile)).result.value == TOTAL


def test_a_providers_overflow_trims_the_history_too():
    done = run(*prints(4), WindowOverflow("too long"), ANSWER)
    assert done.result.value == TOTAL
    assert len(done.requests[-1].messages) < len(done.requests[-2].messages)


@pytest.mark.parametrize(("heal", "calls"), [(True, 1), (False, 2)])
def test_healing_saves_a_turn_and_can_be_switched_off(heal, calls):
    done = run(fenced(f"FINAL({SUM}"), ANSWER, heal=heal)
    assert (done.result.value, done.result.usage.calls) == (TOTAL, calls)
    assert any(event.type == "repair" for event in done.events) == heal


PARENT = fenced('FINAL(rlm_query("How many sacks?", context))')


def test_a_child_loop_has_its_own_sandbox_and_the_sub_model():
    child = rlm.testing.ScriptedModel([fenced("print(secret)"), ANSWER], name="cheap")
    done = run(fenced("secret = 1"), PARENT, sub_model=child)
    assert (done.result.value, done.result.usage.calls) == (TOTAL, 4)
    assert "Undefined name `secret`" in child.requests[1].messages[-1]["content"]
    assert "rlm_query" not in child.requests[0].messages[0]["content"]


def test_child_loops_nest_only_as_deep_as_allowed():
    assert run(PARENT, PARENT, ANSWER, limits=rlm.Limits(max_depth=2)).result.value == TOTAL
    assert "--max-depth" in run(PARENT, PARENT, ANSWER).heard(3)


def test_a_childs_turns_count_as_sub_calls():
    done = run(PARENT, *prints(9), limits=rlm.Limits(max_sub_calls=2))
    assert (done.result.status, len(done.requests)) == ("budget", 3)


def test_a_childs_guess_does_not_become_the_parents_answer():
    child = rlm.testing.ScriptedModel([LOOK, "FINAL(98765)"])
    assert run(PARENT, sub_model=child).result.value is None


def test_a_sum_of_nothing_goes_back_once():
    missed = fenced('FINAL(sum(int(n) for n in re.findall(r"BAGS: (\\d+)", context)))')
    done = run(missed, ANSWER)
    assert done.result.value == TOTAL and "nothing matched" in done.heard(2)
    assert run(missed).result.value == 0
    counted = run(fenced('FINAL(sum(1 for h in grep("OATS") if int(h.line[-3:]) > 900))'))
    assert (counted.result.value, len(counted.requests)) == (0, 1)


def test_a_variable_that_was_computed_again_is_finished():
    failed = fenced("print(len(context))\nprint(1 / 0)\nsacks = 0")
    assert run(failed, fenced(f"sacks, unit = {SUM}, 1"), fenced("FINAL(sacks)")).result.value == TOTAL


@pytest.mark.parametrize(
    "reply",
    [
        fenced("FINAL(answer=sacks)"),
        fenced('print(f"FINAL({sacks})")'),
        fenced('print(f"<<<FINAL>>>{sacks}<<<END>>>")'),
        "### Final Answer\n\n**1,750**",
        "That is all of them.\n<answer>1750</answer>",
        "Thus\n\\[\n\\boxed{1750}\n\\]",
    ],
)
def test_other_ways_to_give_the_answer_cost_no_turn(reply):
    done = run(fenced(f"sacks = {SUM}\nprint(sacks)"), reply)
    assert (done.result.value, len(done.requests)) == (TOTAL, 2)


@pytest.mark.parametrize(
    ("fstring", "text"),
    [
        ('f"{row["n"]:,} {{sacks}} of {row.get("kind", ":")!r}"', "1,750 {sacks} of ':'"),
        ("""f"{'\\n'.join([str(row['n'])] * 2)}" + f'{row["n"] != 0}'""", "1750\n1750True"),
        ('f"""n:\n{"\\t".join(map(str, row.values()))}"""', "n:\n1750"),
    ],
)
def test_f_strings_of_newer_pythons_run_on_all(fstring, text):
    done = run(fenced(f"row = dict(n={SUM})\nprint({fstring})\nFINAL(row['n'])"))
    assert [event.stdout for event in done.events if event.type == "cell"] == [text + "\n"]


def test_the_output_shown_follows_the_window_and_the_turns_left(tmp_path):
    def shown(settings, turns=10):
        (profile := tmp_path / "own.toml").write_text(settings)
        flood = fenced('print("word " * 15_000)')
        return len(run(flood, ANSWER, profile=str(profile), limits=rlm.Limits(max_turns=turns)).heard(2))

    assert shown("window = 200_000") > 50_000
    assert 15_000 < shown("window = 32_768") < shown("window = 32_768", turns=2) < 50_000
    assert shown("window = 200_000\noutput_chars = 900") < 1000
