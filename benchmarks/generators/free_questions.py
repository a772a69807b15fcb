"""Write three logs with 30 freely worded questions, and an English table with 9 in other languages.

The questions are model-written. Each answer is counted from the records, before they become text.
"""

import argparse
import json
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean
from types import SimpleNamespace


def times(rng, count, seconds):
    moment = datetime(2025, 3, 10, 6)
    for _ in range(count):
        moment += timedelta(seconds=1 + int(rng.expovariate(1 / seconds)))
        yield moment


def commonest(values):
    (first, most), (_, second) = Counter(values).most_common(2)
    assert most > second, "a tie has no single answer"
    return first


def logins(rng):
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(["Failed", "Accepted", "closed"], [5, 3, 2])[0],
            user=rng.choices(["root", "deploy", "marta", "git", "oracle"], [6, 3, 2, 2, 1])[0],
            ip=rng.choices([f"203.0.113.{n}" for n in (7, 19, 44, 90, 151, 200)], [2, 2, 6, 1, 2, 1])[0],
        )
        for time in times(rng, 1500, 100)
    ]
    lines = []
    for row in rows:
        source = f"{row.ip} port {rng.randint(30000, 60000)}"
        said = f"{row.kind} password for {row.user} from {source} ssh2"
        message = f"Connection closed by {source} [preauth]" if row.kind == "closed" else said
        lines.append(f"{row.time:%b %d %H:%M:%S} gate sshd[{rng.randint(1000, 9999)}]: {message}")
    failed, accepted = ([row for row in rows if row.kind == kind] for kind in ("Failed", "Accepted"))
    return lines, {
        "How many times did somebody get a password wrong?": len(failed),
        "Which address is hammering us hardest with bad logins?": commonest(row.ip for row in failed),
        "what account do the attackers try most": commonest(row.user for row in failed),
        "Did marta ever get in?": any(row.user == "marta" for row in accepted),
        "Count the successful logins for deploy.": sum(row.user == "deploy" for row in accepted),
        "From how many different IPs did failed attempts come?": len({row.ip for row in failed}),
        "How many more failures than successes were there?": len(failed) - len(accepted),
        "Who was the last person to log in successfully?": accepted[-1].user,
        "failed logins between 2 and 4 in the morning, how many": sum(
            2 <= row.time.hour < 4 for row in failed
        ),
        "Which country are most of the connections from?": None,
    }


def requests(rng):
    paths = ["/", "/search", "/cart", "/api/orders", "/login", "/static/app.js"]
    rows = [
        SimpleNamespace(
            time=time,
            ip=f"198.51.100.{int(rng.expovariate(1 / 6))}",
            method=rng.choices(["GET", "POST"], [4, 1])[0],
            path=rng.choices(paths, [9, 6, 3, 4, 2, 1])[0],
            status=rng.choices([200, 302, 404, 500, 503], [80, 6, 8, 4, 2])[0],
            size=rng.randint(200, 90_000),
        )
        for time in times(rng, 2500, 50)
    ]
    lines = [
        f"{row.ip} - - [{row.time:%d/%b/%Y:%H:%M:%S} +0000] "
        f'"{row.method} {row.path} HTTP/1.1" {row.status} {row.size}'
        for row in rows
    ]
    return lines, {
        "How many requests ended in a server error?": sum(row.status >= 500 for row in rows),
        "Which page gets the most not-founds?": commonest(row.path for row in rows if row.status == 404),
        "What share of the traffic is POSTs, in percent?": 100 * mean(row.method == "POST" for row in rows),
        "how much data did we send in total, in bytes": sum(row.size for row in rows),
        "Who is our busiest client?": commonest(row.ip for row in rows),
        "What's the second most requested path?": Counter(row.path for row in rows).most_common(2)[1][0],
        "Typical (mean) size of a /search response?": mean(row.size for row in rows if row.path == "/search"),
        "How many hits did we get on March 11?": sum(row.time.day == 11 for row in rows),
        "How many unique visitors reached the cart?": len({row.ip for row in rows if row.path == "/cart"}),
        "What was the slowest response time?": None,
    }


def jobs(rng):
    kinds = {
        "done": "INFO [scheduler] Job {job} finished in {ms} ms, wrote {count} records",
        "retry": "WARN [queue] Retrying job {job} after timeout",
        "pool": "ERROR [db] Connection pool exhausted, {count} clients waiting",
        "upload": "ERROR [storage] Upload to bucket {bucket} rejected",
        "evict": "INFO [cache] Evicted {count} keys",
    }
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(list(kinds), [50, 12, 5, 9, 24])[0],
            job=f"J{number:05}",
            ms=int(rng.lognormvariate(6.5, 1)),
            count=rng.randint(1, 900),
            bucket=rng.choices(["invoices", "photos", "backups"], [1, 4, 2])[0],
        )
        for number, time in enumerate(times(rng, 2000, 40))
    ]
    lines = [f"{row.time} {kinds[row.kind].format(**vars(row))}" for row in rows]
    of = {kind: [row for row in rows if row.kind == kind] for kind in kinds}
    return lines, {
        "On average, how many milliseconds does a job take?": mean(row.ms for row in of["done"]),
        "Which job ran longest?": max(of["done"], key=lambda row: row.ms).job,
        "How many jobs needed more than two seconds?": sum(row.ms > 2000 for row in of["done"]),
        "All in all, how many records got written?": sum(row.count for row in of["done"]),
        "Which part of the system throws the most errors?": "storage"
        if len(of["upload"]) > len(of["pool"])
        else "db",
        "When did we first run out of database connections?": str(of["pool"][0].time),
        "What's the worst backlog of clients we've seen?": max(row.count for row in of["pool"]),
        "Which bucket has the most trouble with uploads?": commonest(row.bucket for row in of["upload"]),
        "How long was the longest silence, in seconds?": max(
            (b.time - a.time).seconds for a, b in pairwise(rows)
        ),
        "how often did something have to be tried again?": len(of["retry"]),
    }


def orders(rng):
    rows = [
        SimpleNamespace(
            customer=rng.choices(["Okafor", "Lindqvist", "Tanaka", "Moreau", "Silva"], [5, 2, 2, 1, 2])[0],
            country=rng.choice(["Germany", "Spain", "Norway", "Brazil"]),
            product=rng.choices(["chair", "lamp", "table", "shelf"], [2, 5, 1, 2])[0],
            quantity=rng.randint(1, 9),
            price=rng.randint(20, 9000),
            status=rng.choices(["delivered", "cancelled", "returned"], [8, 1, 1])[0],
        )
        for _ in range(300)
    ]
    lines = [",".join(vars(rows[0])), *(",".join(map(str, vars(row).values())) for row in rows)]
    return lines, {
        "Wie viele Bestellungen wurden storniert?": sum(row.status == "cancelled" for row in rows),
        "Welcher Kunde hat am häufigsten bestellt?": commonest(row.customer for row in rows),
        "Wie hoch ist der Durchschnittspreis in Norwegen?": mean(
            r.price for r in rows if r.country == "Norway"
        ),
        "¿Cuál es el precio más alto?": max(row.price for row in rows),
        "¿Cuántos pedidos hay de Alemania?": sum(row.country == "Germany" for row in rows),
        "¿Qué producto aparece en más pedidos?": commonest(row.product for row in rows),
        "Quelle quantité Tanaka a-t-il commandée au total ?": sum(
            r.quantity for r in rows if r.customer == "Tanaka"
        ),
        "Combien de pays différents y a-t-il ?": len({row.country for row in rows}),
        "Combien de commandes de chaises ont été livrées ?": sum(
            (row.product, row.status) == ("chair", "delivered") for row in rows
        ),
    }


def generate(folder: Path, makers: dict) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    tasks = []
    for name, make in makers.items():
        lines, questions = make(Random(name))
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        skill = "log" if name.endswith(".log") else "language"
        tasks += [
            {
                "id": f"{skill}-{len(tasks) + number:02}",
                "files": [name],
                "question": question,
                "answer": answer,
            }
            | {"skill": skill, "tolerance": 0.051 if isinstance(answer, float) else 0}
            for number, (question, answer) in enumerate(questions.items(), 1)
        ]
    path = folder / "tasks.jsonl"
    path.write_text("".join(json.dumps(task) + "\n" for task in tasks), encoding="utf-8")
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    files = {"auth.log": logins, "access.log": requests, "worker.log": jobs, "orders.csv": orders}
    print(generate(parser.parse_args().out, files))
