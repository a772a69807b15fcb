"""64 sub-calls of equal latency at concurrency 16, against the ideal: alone, then through litellm to a mock.

python -m benchmarks.fan_out [LATENCY_SECONDS]
"""

import statistics
import sys
import time

from rlm.events import Emitter
from rlm.models.caller import Caller
from rlm.subcalls.asking import Asker
from rlm.subcalls.query import query
from tests.support.calls import FunctionModel, caller_for
from tests.support.mock_provider import Answer, MockProvider

CALLS, CONCURRENCY, ROUNDS = 64, 16, 3


def measure(caller: Caller, latency: float) -> None:
    asker = Asker(caller, Emitter(), "benchmark")
    query(asker, ["The first call imports litellm."])
    ideal, ratios, cpu = latency * CALLS / CONCURRENCY, [], time.process_time()
    for round_ in range(ROUNDS):
        started = time.perf_counter()
        replies = query(asker, [f"Prompt {round_}.{n}" for n in range(CALLS)])
        ratios.append((time.perf_counter() - started) / ideal)
        assert replies == ["done"] * CALLS
    cpu_ms = (time.process_time() - cpu) / (ROUNDS * CALLS) * 1000
    print(
        f"{caller.model.name:28} median {statistics.median(ratios):.2f}, worst {max(ratios):.2f} "
        f"times the ideal {ideal:g} s; {cpu_ms:.1f} ms of CPU a call"
    )


def main(latency: float) -> None:
    def slow(prompt: str) -> str:
        time.sleep(latency)
        return "done"

    measure(caller_for(FunctionModel(slow, name="in this process"), concurrency=CONCURRENCY), latency)
    with MockProvider([Answer("done", delay=latency)]) as server:
        for name in ("openai/mock", "anthropic/claude-haiku-4-5", "ollama_chat/mock"):
            measure(caller_for(name, server.url, concurrency=CONCURRENCY), latency)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1.0)
