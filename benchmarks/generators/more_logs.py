"""Write three more logs with 30 freely worded questions, which development does not look at.

The questions are model-written. Each answer is counted from the records, before they become text.
"""

import argparse
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

from benchmarks.generators.free_questions import commonest, generate, times


def mail(rng):
    senders = ["billing@example.org", "news@example.org", "ines@example.org", "alerts@example.org"]
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(["sent", "bounced", "deferred", "spam"], [70, 9, 13, 8])[0],
            sender=rng.choices(senders, [3, 8, 1, 4])[0],
            relay=rng.choices(["mx.north.test", "mx.south.test", "mx.west.test"], [2, 5, 3])[0],
            size=rng.randint(900, 400_000),
            delay=round(rng.expovariate(1 / 3), 2),
            score=round(rng.uniform(5, 30), 1),
        )
        for time in times(rng, 1800, 90)
    ]
    forms = {
        "sent": "smtp[{pid}]: from=<{sender}> relay={relay} size={size} delay={delay} status=sent",
        "bounced": "smtp[{pid}]: from=<{sender}> relay={relay} size={size} delay={delay} status=bounced",
        "deferred": "smtp[{pid}]: connect to {relay} timed out, will try again later",
        "spam": "filter[{pid}]: Rejected message from {sender} with spam score {score}",
    }
    lines = [
        f"{row.time:%b %d %H:%M:%S} post {forms[row.kind].format(pid=rng.randint(300, 999), **vars(row))}"
        for row in rows
    ]
    of = {kind: [row for row in rows if row.kind == kind] for kind in forms}
    return lines, {
        "How many mails bounced?": len(of["bounced"]),
        "Whose mail gets thrown out as spam most often?": commonest(row.sender for row in of["spam"]),
        "what's the highest spam score we saw": max(row.score for row in of["spam"]),
        "Which server keeps timing out on us?": commonest(row.relay for row in of["deferred"]),
        "Mean delay of the mails that were sent?": mean(row.delay for row in of["sent"]),
        "How big was the largest message that bounced?": max(row.size for row in of["bounced"]),
        "Has anything from ines@example.org been rejected as spam?": any(
            row.sender == senders[2] for row in of["spam"]
        ),
        "Number of connection timeouts on 11 March, please.": sum(
            row.time.day == 11 for row in of["deferred"]
        ),
        "How many of the sent mails were held up for more than 10 seconds?": sum(
            row.delay > 10 for row in of["sent"]
        ),
        "What was the subject of the last mail?": None,
    }


def payments(rng):
    forms = {
        "paid": "INFO  c.shop.Checkout - Charged {amount} EUR to customer {customer} via {provider}",
        "refund": "INFO  c.shop.Refunds - Refund of {amount} EUR issued for order {order}",
        "slow": "WARN  c.shop.Database - Slow query on table {table} took {ms} ms",
        "stock": "WARN  c.shop.Stock - Item {item} is out of stock",
        "crash": "ERROR c.shop.Checkout - Payment for order {order} failed\n"
        "java.net.SocketTimeoutException: Read timed out\n\tat c.shop.Gateway.call(Gateway.java:88)",
    }
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(list(forms), [55, 8, 17, 13, 7])[0],
            amount=rng.randint(300, 60_000) / 100,
            customer=f"C{100 + int(rng.expovariate(1 / 9))}",
            provider=rng.choices(["card", "wallet", "invoice"], [6, 3, 1])[0],
            order=70_000 + number,
            table=rng.choices(["orders", "carts", "users", "prices"], [2, 6, 1, 3])[0],
            ms=rng.randint(500, 90_000),
            item=f"SKU-{int(rng.expovariate(1 / 5))}",
        )
        for number, time in enumerate(times(rng, 2200, 45))
    ]
    lines = [f"{row.time},{rng.randint(0, 999):03} {forms[row.kind].format(**vars(row))}" for row in rows]
    of = {kind: [row for row in rows if row.kind == kind] for kind in forms}
    return lines, {
        "How much money did we give back to people?": sum(row.amount for row in of["refund"]),
        "What does a customer get charged on average?": mean(row.amount for row in of["paid"]),
        "Which table is behind most of the slow queries?": commonest(row.table for row in of["slow"]),
        "how many payments didn't go through": len(of["crash"]),
        "Which product do we run out of most?": commonest(row.item for row in of["stock"]),
        "How many different customers bought something?": len({row.customer for row in of["paid"]}),
        "Tell me the worst query time in ms.": max(row.ms for row in of["slow"]),
        "What is the number of the first order whose payment failed?": of["crash"][0].order,
        "Are there more warnings than errors?": len(of["slow"]) + len(of["stock"]) > len(of["crash"]),
        "How many people paid by wallet? Count every charge.": sum(
            row.provider == "wallet" for row in of["paid"]
        ),
    }


def cluster(rng):
    forms = {
        "started": 'level=info msg="container started" app={app} node={node} startup_s={seconds}',
        "killed": 'level=error msg="container killed: out of memory" app={app} node={node} memory_mb={mb}',
        "probe": 'level=warn msg="health check failed" app={app} node={node}',
        "pulled": 'level=info msg="image pulled" app={app} node={node} download_mb={mb}',
    }
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(list(forms), [45, 8, 22, 25])[0],
            app=rng.choices(["web", "search", "reports", "auth"], [3, 7, 2, 1])[0],
            node=rng.choices([f"node-{n}" for n in range(1, 6)], [1, 1, 2, 5, 1])[0],
            seconds=round(rng.lognormvariate(1.5, 0.8), 1),
            mb=rng.randint(40, 4000),
        )
        for time in times(rng, 1600, 110)
    ]
    lines = [f"time={row.time:%Y-%m-%dT%H:%M:%SZ} {forms[row.kind].format(**vars(row))}" for row in rows]
    of = {kind: [row for row in rows if row.kind == kind] for kind in forms}
    return lines, {
        "How many OOM kills were there?": len(of["killed"]),
        "Which machine fails its health checks the most?": commonest(row.node for row in of["probe"]),
        "How long does a container usually take to come up? Give the mean.": mean(
            row.seconds for row in of["started"]
        ),
        "total megabytes downloaded": sum(row.mb for row in of["pulled"]),
        "Which app was the last to be killed?": of["killed"][-1].app,
        "How many times was reports started on node-4?": sum(
            (row.app, row.node) == ("reports", "node-4") for row in of["started"]
        ),
        "What fraction of all entries are errors, as a percentage?": 100 * len(of["killed"]) / len(rows),
        "How many health checks failed after 6 pm, on any day?": sum(
            row.time.hour >= 18 for row in of["probe"]
        ),
        "Which app had the slowest single start?": max(of["started"], key=lambda row: row.seconds).app,
        "Who deployed the search app?": None,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    print(generate(parser.parse_args().out, {"mail.log": mail, "shop.log": payments, "cluster.log": cluster}))
