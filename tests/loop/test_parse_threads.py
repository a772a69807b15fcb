import gc
import time
from concurrent.futures import ThreadPoolExecutor

from rlm.repl.source import parse


def test_threads_can_parse_while_the_collector_switches_between_them():
    def switch(phase, info):
        time.sleep(0.0001)

    def statements(depth):
        return len(parse("x = [f(1), g(2)]\n" * 300).body) if depth == 0 else statements(depth - 1)

    gc.callbacks.append(switch)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(statements, range(8))) == [300] * 8
    finally:
        gc.callbacks.remove(switch)
