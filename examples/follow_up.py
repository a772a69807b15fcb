"""Keep a document loaded across questions. This one is text in memory, not a file."""

import rlm

DELIVERIES = """\
day,carrier,parcels
2025-03-03,Heron,120
2025-03-04,Otter,95
2025-03-05,Heron,143
"""

with rlm.Session(rlm.Document(DELIVERIES, name="deliveries.csv")) as session:
    for question in (
        "Which carrier had the most parcels in a day?",
        "How many parcels did Heron carry in all?",
    ):
        result = session.ask(question)
        print(question, result.answer or f"No answer ({result.status}).")
