import csv
import json
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from rlm.batch import pools
from rlm.batch.formats import FORMATS
from rlm.batch.ledger import Ledger
from rlm.cli import batch
from rlm.models.failures import FatalModelError
from rlm.models.protocol import Reply
from rlm.testing import ScriptedModel
from tests.front.support import GatedModel, rlm, sandbox_workers, wait_until, write_stores
from tests.support.calls import FunctionModel
from tests.support.scripts import ANSWER, QUESTION, fenced

BATCH = ("batch", QUESTION, "stores")


@pytest.fixture
def use(monkeypatch):
    def stand_in(model):
        monkeypatch.setattr(batch, "resolve_model", lambda *_: (model, None))
        return model

    return stand_in


def read(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)) if name.endswith(".csv") else [json.loads(line) for line in file]


def answers_in(name):
    return sorted((row["file"], int(row["answer"])) for row in read(name))


def test_a_line_a_file_and_bad_files_do_not_stop_the_rest(use):
    use(ScriptedModel([ANSWER]))
    answers = write_stores(2)
    Path("stores/blob.bin").write_bytes(bytes(range(256)) * 8)
    Path("stores/empty.txt").touch()
    run = rlm(*BATCH, "missing.txt", "./stores/00.txt")
    rows = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(rows) == 5 and run.exit_code == 1
    assert {row["file"]: row["value"] for row in rows if not row["error"]} == answers
    assert all(row["evidence"] for row in rows if not row["error"])
    assert "2 answered, 3 failed" in run.stderr and "no such file" in run.stderr


@pytest.mark.parametrize(("out", "field"), [("out.jsonl", "warnings"), ("out.csv", "notes")])
def test_a_row_has_its_warnings(use, out, field):
    use(ScriptedModel([fenced('FINAL(len(grep("SACKS")) * 6371)')]))
    write_stores(1)
    assert rlm(*BATCH, "-o", out).exit_code == 0
    assert "6371" in str(read(out)[0][field])


@pytest.mark.parametrize("out", ["stores/out.jsonl", "out.csv"])
def test_resuming_redoes_only_what_is_torn_changed_or_failed(use, out):
    use(ScriptedModel([ANSWER]))
    answers = write_stores(4)
    Path("stores/01.txt").write_text("")
    assert rlm(*BATCH, "-o", out, "-j", "1").exit_code == 1
    Path(out).write_bytes(Path(out).read_bytes()[:-30])
    for name in ("stores/01.txt", "stores/02.txt"):
        Path(name).write_text("SACKS_RYE: 11\nSACKS_OATS: 12\n")
        answers[name] = 23
    model = use(ScriptedModel([ANSWER]))
    assert rlm(*BATCH, "-o", out).exit_code == 0
    assert len(model.requests) == 3 and answers_in(out) == sorted(answers.items())
    again = rlm("batch", QUESTION, str(Path("stores").absolute()), "-o", out)
    assert len(model.requests) == 3 and "4 of 4 files are already" in again.stderr
    assert Path(out).read_text("utf-8").count("\ufeff") == out.endswith(".csv")


def test_a_model_that_is_down_ends_the_batch_and_keeps_what_is_done(use):
    model = use(ScriptedModel([ANSWER, FatalModelError("The server is down.")]))
    write_stores(6)
    run = rlm(*BATCH, "-o", "out.jsonl", "-j", "1")
    assert run.exit_code == 1 and run.stderr.endswith("rlm: The server is down.\n")
    assert len(model.requests) == 2 and answers_in("out.jsonl") == [("stores/00.txt", 1000)]


def test_an_interruption_stops_the_running_cells(use, monkeypatch):
    use(ScriptedModel([fenced("while True: pass")]))
    write_stores(2)

    def interrupt(*_, **__):
        wait_until(lambda: len(sandbox_workers()) == 2)
        raise KeyboardInterrupt

    monkeypatch.setattr(pools, "wait", interrupt)
    assert rlm(*BATCH, "--timeout", "3000").exit_code == 130
    assert not sandbox_workers()


def test_files_are_asked_at_once_and_traced_apart(use):
    together = threading.Barrier(3, timeout=30)

    def reply(request):
        together.wait()
        return Reply(ANSWER)

    use(FunctionModel(reply))
    write_stores(3)
    assert rlm(*BATCH, "-j", "3", "--trace", "traces/t.jsonl").exit_code == 0
    assert len(list(Path("traces").glob("t-0*.jsonl"))) == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out.jsonl", "my notes"),
        ("out.jsonl", '{"id": 1}\n'),
        ("out.jsonl", "[1]\n"),
        ("out.jsonl", '{"version": 1, "file": "a", "question": "Another?"}\n'),
        ("out.jsonl", '{"version": 2}\n'),
        ("out.csv", "name,price\nrye,3\n"),
    ],
)
def test_other_data_is_never_overwritten(use, name, text):
    use(ScriptedModel([ANSWER]))
    write_stores(1)
    Path(name).write_text(text)
    run = rlm(*BATCH, "-o", name)
    assert run.exit_code == 2 and "name another file" in run.stderr
    assert Path(name).read_text() == text


def test_two_batches_cannot_share_an_output(use):
    use(ScriptedModel([ANSWER]))
    write_stores(1)
    with Ledger(Path("out.jsonl"), FORMATS["jsonl"], QUESTION, ()):
        assert "Another batch is writing" in rlm(*BATCH, "-o", "out.jsonl").stderr


@pytest.mark.parametrize("address", ["ftp://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_scheduler_address_is_a_usage_error(use, address):
    use(ScriptedModel([ANSWER]))
    write_stores(1)
    run = rlm(*BATCH, "--scheduler", address)
    assert run.exit_code == 2 and "tcp://HOST:8786" in run.stderr


def csv_row(text):
    row = dict.fromkeys(("file", "answer", "status", "decision", "error", "question", "sha256"), text)
    return row | {"evidence": [], "evidence_count": 0, "reasons": [], "notes": [], "version": 1}


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r=1", "'x", "-1\n=2"])
def test_formulas_stay_text_in_a_spreadsheet_and_read_back(text):
    form = FORMATS["csv"]
    lines = [form.header, form.text(csv_row(text))]
    assert next(csv.reader(lines[1:]))[:2] == ["'" + text] * 2
    assert [row["file"] for row, _ in form.read(iter(lines))] == [text]


def test_a_csv_cut_at_any_byte_keeps_exactly_its_whole_rows():
    form, out = FORMATS["csv"], Path("out.csv")
    first, second = (form.text(csv_row(name) | {"question": QUESTION}) for name in ("a", 'é"\n\ud800'))
    start, rest = (form.header + first).encode("utf-8-sig"), second.encode()
    for size in range(len(rest) - 2):
        out.write_bytes(start + rest[:size])
        with Ledger(out, form, QUESTION, ()):
            assert out.read_bytes() == start


def test_a_negative_number_stays_a_number():
    assert FORMATS["csv"].text(csv_row("-12.5")).startswith('"-12.5","-12.5"')


def test_each_file_appears_once_although_a_worker_is_killed(use, tmp_path):
    from distributed import LocalCluster

    use(GatedModel(tmp_path))
    answers = write_stores(6)
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "scheduler_kwargs": {"dashboard": False}}
    # Even without a dashboard, each node opens a port for HTTP.
    loopback |= dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")

    def kill_a_busy_worker():
        try:
            wait_until(lambda: len(list(tmp_path.glob("call-*"))) == 2)
            psutil.Process(int(next(tmp_path.glob("call-*")).name.split("-")[1])).kill()
        finally:
            (tmp_path / "open").touch()

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        ThreadPoolExecutor() as aside,
    ):
        killed = aside.submit(kill_a_busy_worker)
        run = rlm(*BATCH, "-o", "out.jsonl", "--scheduler", cluster.scheduler_address)
        killed.result()
    assert run.exit_code == 0, run.stderr
    assert answers_in("out.jsonl") == sorted(answers.items())
    assert len(list(tmp_path.glob("call-*"))) == 7


def test_a_note_added_to_the_last_row_is_not_lost(use):
    use(ScriptedModel([ANSWER]))
    write_stores(1)
    rlm(*BATCH, "-o", "out.csv")
    edited = Path("out.csv").read_bytes().rstrip() + b',"checked"\n'
    Path("out.csv").write_bytes(edited)
    assert rlm(*BATCH, "-o", "out.csv").exit_code == 2
    assert Path("out.csv").read_bytes() == edited


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("batch", "stores/00.txt", "stores"), "give the question first"),
        ((*BATCH, "-o", "a.xlsx"), "no workbook"),
    ],
)
def test_a_slip_is_named_before_any_work(use, arguments, cause):
    model = use(ScriptedModel([ANSWER]))
    write_stores(1)
    assert cause in rlm(*arguments).stderr and not model.requests


def test_a_csv_row_cites_a_page_and_not_a_line_of_converted_text():
    evidence = [{"source": "a.pdf", "line": 15, "page": 2, "quote": "Rent"}]
    row = defaultdict(str, evidence=evidence, evidence_count=1, decision="allow", notes=[])
    assert "page 2: Rent" in FORMATS["csv"].text(row)
