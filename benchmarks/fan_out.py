"""64 sub-calls of equal latency at concurrency 16, through litellm to a loopback server, against the ideal.

python -m benchmarks.fan_out [LATENCY_SECONDS]
"""

import statistics
import sys
import time

from rlm.config import Limits
from rlm.events import Emitter
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.resolve import resolve_model
from rlm.subcalls.asking import Asker
from rlm.subcalls.query import query
from tests.support.mock_provider import Answer, MockProvider

CALLS, CONCURRENCY, ROUNDS = 64, 16, 3


def main(latency: float) -> None:
    ideal = latency * CALLS / CONCURRENCY
    with MockProvider([Answer("done", delay=latency)]) as server:
        for name in ("openai/mock", "anthropic/mock", "ollama_chat/mock"):
            model, profile = resolve_model(name, server.url, None, print)
            asker = Asker(Caller(model, profile, Budget(Limits(concurrency=CONCURRENCY))), Emitter(), "bench")
            query(asker, ["The first call imports litellm."])
            ratios = []
            for round_ in range(ROUNDS):
                started = time.perf_counter()
                replies = query(asker, [f"Prompt {round_}.{n}" for n in range(CALLS)])
                ratios.append((time.perf_counter() - started) / ideal)
                assert replies == ["done"] * CALLS
            median = statistics.median(ratios)
            print(f"{name:18} median {median:.2f}, worst {max(ratios):.2f} times the ideal {ideal:g} s")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 0.5)
