"""64 sub-calls of equal latency at concurrency 16, against the ideal: alone, then through litellm to a mock.

python -m benchmarks.fan_out [LATENCY_SECONDS]
"""

import statistics
import sys
import time

from benchmarks.mock_provider import Answer, MockProvider
from rlm.config.options import Limits
from rlm.events import Emitter
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.protocol import Model, Reply, Request
from rlm.models.resolve import resolve_model
from rlm.subcalls.asking import Asker
from rlm.subcalls.query import query

CALLS, CONCURRENCY, ROUNDS = 64, 16, 3


class SlowModel:
    name = "in this process"

    def __init__(self, latency: float) -> None:
        self._latency = latency

    def complete(self, request: Request) -> Reply:
        time.sleep(self._latency)
        return Reply("done")


def measure(model: str | Model, api_base: str | None, latency: float) -> None:
    caller = Caller(*resolve_model(model, api_base, None, print), Budget(Limits(concurrency=CONCURRENCY)))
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
    measure(SlowModel(latency), None, latency)
    with MockProvider([Answer("done", delay=latency)]) as server:
        for name in ("openai/mock", "anthropic/claude-haiku-4-5", "ollama_chat/mock"):
            measure(name, server.url, latency)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1.0)
