import pytest

from tests.review.runs import Bench

LEDGER = """Harbour ledger
BALES_TURKU: 1,340
The crane was serviced in April by Aino Virtanen.
BALES_VAASA: 875
Quay length: 2.5 km
BALES_KEMI: 62
Best mooring: Turku (east basin)
Inspected on 2024-03-09, ticket HB-77a.
Insured for $1.2 million.
"""
ORDERS = """id,buyer,qty,price
1,Ahlgren,4,19.50
2,Brandt,11,7.25
3,Ahlgren,6,3.00
4,Castro,11,40.00
"""


def shared(documents):
    bench = Bench(documents)
    yield bench
    bench.sandbox.close()


@pytest.fixture(scope="module")
def ledger():
    yield from shared({"ledger.txt": LEDGER})


@pytest.fixture(scope="module")
def orders():
    yield from shared({"orders.csv": ORDERS})
