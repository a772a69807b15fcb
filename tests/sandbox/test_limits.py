"""Nothing hangs, nothing is lost."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rlm_sandbox import Sandbox, SandboxError
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.shared import share
from rlm_tools.documents.source import Source

NATIVE_CALL = "sum(range(10**11))"


def wait_until_dead(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.01)
    pytest.fail("the worker is still alive")


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "while True:\n try:\n  while True: pass\n except: pass",
        "while True:\n try:\n  while True: pass\n except BaseException: continue",
        "import contextlib\nwith contextlib.suppress(BaseException):\n while True: pass",
        "import re\nre.match('(a+)+$', 'a' * 60 + 'b')",
        "import time\ntime.sleep(100)",
        "while True: print('x' * 1000)",
        "class E(Exception):\n def __str__(self):\n  while True: pass\nraise E",
        "import itertools\nFINAL(x for x in itertools.count() if x < 0)",
        "sql('with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n')",
    ],
)
def test_timeout_keeps_variables(sandbox, code):
    sandbox.run("kept = 7")
    result = sandbox.run(code, timeout=0.1)
    assert "TimeoutError: the cell ran past its limit of 0.1 s" in result.error
    assert not result.restarted
    assert sandbox.run("kept").stdout == "7\n"


@pytest.mark.parametrize(
    "code", [NATIVE_CALL, "while True:\n try:\n  " + NATIVE_CALL + "\n finally: continue"]
)
def test_hard_kill_keeps_output_documents_and_memory(sandbox, corpus, code):
    sandbox.run("import datetime\nlost = 1\nmemory.extend([(1, {2}), datetime.date(2020, 1, 2)])")
    result = sandbox.run("print('so far')\n" + code, timeout=0.2)
    assert (result.stdout, result.restarted) == ("so far\n", True)
    assert result.error.startswith("TimeoutError")
    assert "gone: datetime, lost." in result.error
    assert "lost" not in sandbox.names
    assert sandbox.run("len(context), memory").stdout == f"({len(corpus.text)}, [(1, {{2}}), '2020-01-02'])\n"


def test_worker_killed_between_cells_is_replaced(sandbox):
    sandbox.run("lost = 1\nmemory.append('note')")
    os.kill(sandbox.pid, signal.SIGKILL)
    wait_until_dead(sandbox.pid)
    result = sandbox.run("memory")
    assert (result.stdout, result.error, result.restarted) == ("['note']\n", None, True)
    assert "gone: lost." in result.notes[0]


def test_worker_killed_in_a_cell_is_replaced(sandbox):
    result = sandbox.run("kill()", {"kill": lambda: os.kill(sandbox.pid, signal.SIGKILL)})
    assert result.restarted
    assert "crashed" in result.error
    assert sandbox.run("1").stdout == "1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("code", ["big = 'x' * 10**10", "big = []\nwhile True: big.append([0] * 100)"])
def test_memory_cap_keeps_variables(sandbox, code):
    sandbox.run("kept = 7")
    assert "MemoryError: the cell needs more than the 128 MB allowed" in sandbox.run(code).error
    assert sandbox.run("big = None\nkept").stdout == "7\n"


def test_memory_cap_allows_for_the_documents():
    text = "plain line\n" * 2_000_000 + "€ 😀"
    with Sandbox(Corpus([Source("big", share(text.encode()))]), memory_mb=32) as sandbox:
        assert sandbox.run("FINAL([len(context), len(grep('€'))])").value == [len(text), 1]


def test_deep_recursion_is_short_and_advises_a_loop(sandbox):
    error = sandbox.run("def f(): return g()\ndef g(): return f()\nf()").error
    assert "Write a loop" in error
    assert len(error.splitlines()) <= 10


@pytest.mark.parametrize(
    "code", ["(" * 500 + ")" * 500, "1" + " + 1" * 20_000, "a\0b", "#" * 1_000_001], ids=len
)
def test_monstrous_source_is_an_error(sandbox, code):
    result = sandbox.run(code)
    assert result.error
    assert not result.restarted


def test_flood_keeps_head_tail_and_the_true_count(sandbox):
    expected = "".join(f"{n} {'.' * 20}\n" for n in range(20_000))
    result = sandbox.run("for n in range(20_000): print(n, '.' * 20)")
    assert result.omitted == len(expected) - 100_000
    marker = f"\n[... {result.omitted:,} characters omitted ...]\n"
    assert result.stdout == expected[:50_000] + marker + expected[-50_000:]


def test_interrupt_from_another_thread(sandbox):
    sandbox.run("kept = 7")
    result = sandbox.run("go()\nwhile True: pass", {"go": threading.Timer(0.05, sandbox.interrupt).start})
    assert result.error == "The cell was interrupted."
    assert sandbox.run("kept").stdout == "7\n"


def test_close_from_another_thread_ends_the_cell_for_good(corpus):
    sandbox = Sandbox(corpus)
    result = sandbox.run(f"go()\n{NATIVE_CALL}", {"go": threading.Timer(0.05, sandbox.close).start})
    assert "interrupted" in result.error
    with pytest.raises(SandboxError, match="closed"):
        sandbox.run("1")


def test_worker_outlives_the_thread_that_started_it_but_not_its_sandbox(corpus):
    sandbox = Sandbox(corpus)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(sandbox.run, "kept = 7").result()
    assert sandbox.run("kept").stdout == "7\n"
    pid = sandbox.pid
    del sandbox, pool
    gc.collect()
    assert not psutil.pid_exists(pid)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a busy orphan lasts until its CPU timer")
def test_busy_worker_dies_with_a_killed_host():
    script = f"""
from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus
import threading
sandbox = Sandbox(Corpus([]), timeout=60)
sandbox.start()
report = threading.Timer(0.1, print, [sandbox.pid], {{"flush": True}})
sandbox.run("go()\\n{NATIVE_CALL}", {{"go": report.start}})
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as host:
        worker = int(host.stdout.readline())
        host.kill()
    wait_until_dead(worker)


def test_threads_cross_no_answers():
    def answer(n):
        with Sandbox(Corpus([Source("own", str(n).encode())])) as sandbox:
            return sandbox.run("FINAL([int(context), mine()])", {"mine": lambda: n}).value

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(answer, range(3))) == [[n, n] for n in range(3)]
