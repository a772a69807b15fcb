import json
import shutil
import subprocess
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from rlm.events import CellRun, Emitter, ModelCall, RunFinished, RunStarted
from rlm.job.trace import TraceWriter
from rlm.lab.page import MAX_BARS
from rlm.lab.passages import passage
from rlm.records import Evidence, Result
from rlm.testing import ScriptedModel
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import LineOrigin, Source
from tests.support.scripts import fenced

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</pre><script>document.title='ran'</script><img src=x> [bold]\x1b[2J"


def call(reply, **more):
    messages = [{"role": "user", "content": f"prompt {MARKUP}"}]
    return ModelCall(purpose=MARKUP, model="m", messages=messages, reply=reply, input_tokens=90, **more)


def write_trace(sub_calls=1, questions=(f"Why? {MARKUP}",)):
    Path("notes.txt").write_text(f"above <b>\nthe cause {MARKUP} is known\nbelow\n")
    evidence = [Evidence(source="notes.txt", line=2, quote=f"cause {MARKUP}")]
    with TraceWriter(Path("trace.jsonl")) as writer:
        events = Emitter(writer)
        for question in questions:
            events.emit(RunStarted(question=question, mode="repl", model="m", profile="p", sources=[MARKUP]))
            turn = events.span("turn", "1")
            turn.emit(call("cut", finish_reason="length"))
            child = turn.span("child loop")
            for _ in range(sub_calls):
                child.emit(call(f"inner {MARKUP}", output_tokens=10))
            turn.emit(CellRun(code="print(1 < 2)", stdout=MARKUP, error=None, seconds=0))
            result = Result(answer=MARKUP, status="answered", decision="allow", evidence=evidence)
            result.warnings.append("A date is ambiguous.")
            events.emit(RunFinished(result=result))


def test_the_terminal_shows_the_tree_and_spells_out_escapes(rlm_cli):
    write_trace()
    shown = rlm_cli("trace", "trace.jsonl").stdout
    assert "\n- turn 1\n" in shown and "\n    - child loop\n        - model call" in shown
    assert "\nWarning: A date is ambiguous.\n" in shown
    assert "[bold]\\x1b[2J" in shown and "\x1b" not in shown
    assert "prompt <" not in shown and "prompt <" in rlm_cli("trace", "trace.jsonl", "-v").stdout


def test_a_trace_cut_at_any_point_after_its_start_still_opens(rlm_cli):
    write_trace()
    whole = Path("trace.jsonl").read_bytes()
    for end in range(whole.index(b"\n"), len(whole) - 2, 211):
        Path("cut.jsonl").write_bytes(whole[:end])
        assert "The trace ends before the run did." in rlm_cli("trace", "cut.jsonl").stdout
    assert rlm_cli("trace", "cut.jsonl", "--html", "cut.html").exit_code == 0


def test_each_question_of_a_chat_is_shown(rlm_cli):
    write_trace(questions=["First?", "Second?"])
    rlm_cli("trace", "trace.jsonl", "--html", "page.html")
    articles = BeautifulSoup(Path("page.html").read_text("utf-8"), "html.parser").select("article")
    assert [(each.h1.text, len(each.select(".bar"))) for each in articles] == [("First?", 2), ("Second?", 2)]


@pytest.mark.parametrize("content", [b"", b"notes\nmore\n", b'{"id": "a"}\n', b"[1]\n", bytes(range(256))])
def test_other_files_get_one_line(rlm_cli, content):
    Path("other").write_bytes(content)
    done = rlm_cli("trace", "other")
    assert (done.exit_code, len(done.stderr.splitlines())) == (1, 1)


def test_export_holds_whole_replies_with_their_prompts(rlm_cli):
    write_trace()
    assert "cut off or empty: 1" in rlm_cli("trace", "trace.jsonl", "--export", "chat.jsonl").stderr
    assert json.loads(Path("chat.jsonl").read_text())["messages"] == [
        {"role": "user", "content": f"prompt {MARKUP}"},
        {"role": "assistant", "content": f"inner {MARKUP}"},
    ]
    assert rlm_cli("trace", "trace.jsonl", "--export", "trace.jsonl").exit_code == 2


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_in_a_browser_markup_stays_text(rlm_cli, tmp_path):
    write_trace(sub_calls=99)
    rlm_cli("trace", "trace.jsonl", "--html", "page.html", "--corpus", "notes.txt")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--no-first-run", "--dump-dom"]
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path / 'browser'}", (tmp_path / "page.html").as_uri()]
    page = BeautifulSoup(
        subprocess.run(command, capture_output=True, check=True, timeout=120).stdout, "html.parser"
    )
    assert not page.select("script, img, link, [src]")
    assert page.select_one(".answer").text == MARKUP
    assert page.select_one("mark").text == f"cause {MARKUP}"
    assert page.select_one("figure pre").text == Path("notes.txt").read_text().rstrip()
    assert len(page.select("li.span li.span li.model_call")) == 99
    totals = [int(total.text.replace(",", "")) for total in page.select(".chart > span")]
    assert len(totals) <= MAX_BARS and sum(totals) == 90 + 99 * 100


@pytest.mark.parametrize(
    ("origins", "line", "quote", "around"),
    [
        ((), 3, "two three", ("one two\nx\nand ", " four")),
        ((), 3, "two", ("one two\nx\nand ", "\nthree four")),
        ((LineOrigin(1, line=40, step=0),), 40, "four", ("x\nand two\nthree ", "")),
        ((), 3, "five", ("", "")),
        ((), 99, "two", ("", "")),
    ],
)
def test_a_passage_is_found_at_its_cited_place(origins, line, quote, around):
    sources = [Source("a", b"other\n"), Source("b", b"one two\nx\nand two\nthree four\n", origins=origins)]
    found = passage(Evidence(source="b", line=line, quote=quote), Corpus(sources))
    assert (found.before, found.after) == around


def test_the_page_shows_warnings_and_the_sources_of_each_sentence(rlm_cli):
    Path("a.log").write_text("10:03 pool exhausted\n10:26 rollback complete\n")
    said = 'FINAL("The pool was exhausted. Maria ran a rollback.")'
    model = ScriptedModel([fenced("print(context)"), fenced(said)])
    rlm_cli("ask", "What happened?", "a.log", "--trace", "trace.jsonl", model=model)
    rlm_cli("trace", "trace.jsonl", "--html", "page.html")
    outcome = BeautifulSoup(Path("page.html").read_text(), "html.parser").select_one(".outcome")
    assert "Maria" in outcome.select_one(".warning").text
    assert "exhausted.”: a.log:1" in outcome.text and "rollback.”: a.log:2" in outcome.text
