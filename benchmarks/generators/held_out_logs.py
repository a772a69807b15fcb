"""Write three logs with 30 freely worded questions, whose failures development does not read.

The questions are model-written. Each answer is counted from the records, before they become text.
"""

import argparse
import json
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

from benchmarks.generators.free_questions import commonest, generate, times


def backups(rng):
    forms = {
        "done": "[INFO] Backup of {volume} finished: {files} files, {gb} GB in {minutes} minutes",
        "failed": "[ERROR] Backup of {volume} aborted: target {target} is not reachable",
        "skipped": "[WARNING] Skipping locked file /srv/{volume}/data{files}.db",
        "pruned": "[INFO] Removed {snapshots} old snapshots from {target}",
    }
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(list(forms), [50, 9, 25, 16])[0],
            volume=rng.choices(["photos", "wiki", "payroll", "builds"], [2, 3, 1, 7])[0],
            target=rng.choices(["nas-1", "nas-2", "tape-1"], [2, 6, 1])[0],
            files=rng.randint(10, 90_000),
            gb=round(rng.uniform(0.2, 900), 1),
            minutes=rng.randint(2, 240),
            snapshots=rng.randint(2, 12),
        )
        for time in times(rng, 1400, 300)
    ]
    lines = [f"{row.time} {forms[row.kind].format(**vars(row))}" for row in rows]
    of = {kind: [row for row in rows if row.kind == kind] for kind in forms}
    return lines, {
        "How many backups were aborted?": len(of["failed"]),
        "Which target is down most often?": commonest(row.target for row in of["failed"]),
        "How long does a backup take on average, in minutes?": mean(row.minutes for row in of["done"]),
        "how many snapshots did we delete altogether": sum(row.snapshots for row in of["pruned"]),
        "What was the biggest backup, in GB?": max(row.gb for row in of["done"]),
        "How many times did the payroll backup finish?": sum(row.volume == "payroll" for row in of["done"]),
        "Did a backup of the wiki ever abort?": any(row.volume == "wiki" for row in of["failed"]),
        "Count the locked files that were skipped on March 12.": sum(
            row.time.day == 12 for row in of["skipped"]
        ),
        "Which volume's backup failed most recently?": of["failed"][-1].volume,
        "What encryption key was used?": None,
    }


def doors(rng):
    forms = {
        "granted": "reader[{pid}]: access granted to badge {badge} at door {door}",
        "denied": "reader[{pid}]: access denied for badge {badge} at door {door}, reason {reason}",
        "open": "alarm[{pid}]: door {door} held open for {seconds} seconds",
        "battery": "power[{pid}]: backup battery at {percent} percent",
    }
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(list(forms), [68, 14, 10, 8])[0],
            badge=f"B{200 + int(rng.expovariate(1 / 4))}",
            door=rng.choices(["lobby", "garage", "lab", "roof"], [3, 8, 2, 1])[0],
            reason=rng.choices(["expired", "unknown", "schedule"], [2, 1, 5])[0],
            seconds=rng.randint(31, 900),
            percent=rng.randint(18, 100),
        )
        for time in times(rng, 2000, 80)
    ]
    lines = [
        f"{row.time:%b %d %H:%M:%S} panel {forms[row.kind].format(pid=rng.randint(100, 999), **vars(row))}"
        for row in rows
    ]
    of = {kind: [row for row in rows if row.kind == kind] for kind in forms}
    return lines, {
        "How often was somebody refused entry?": len(of["denied"]),
        "What's the most common reason for a denial?": commonest(row.reason for row in of["denied"]),
        "Which door gets left open the most?": commonest(row.door for row in of["open"]),
        "longest time a door was held open": max(row.seconds for row in of["open"]),
        "How low did the battery get?": min(row.percent for row in of["battery"]),
        "How many distinct badges were let into the lab?": len(
            {row.badge for row in of["granted"] if row.door == "lab"}
        ),
        "How many times was B203 granted access?": sum(row.badge == "B203" for row in of["granted"]),
        "How many doors were held open for over 5 minutes? Count each alarm.": sum(
            row.seconds > 300 for row in of["open"]
        ),
        "Which badge was the first to be denied?": of["denied"][0].badge,
        "Which department does badge B201 belong to?": None,
    }


def builds(rng):
    forms = {
        "passed": ("info", "build passed"),
        "failed": ("error", "build failed"),
        "queued": ("warning", "no free runner, build queued"),
    }
    rows = [
        SimpleNamespace(
            time=time,
            kind=rng.choices(list(forms), [66, 19, 15])[0],
            repo=rng.choices(["api", "frontend", "docs", "mobile"], [3, 2, 1, 6])[0],
            author=rng.choices(["noor", "pavel", "yuki", "sam", "thea"], [1, 6, 2, 2, 1])[0],
            duration_s=round(rng.lognormvariate(5, 0.7), 1),
        )
        for time in times(rng, 1500, 120)
    ]
    lines = []
    for row in rows:
        level, message = forms[row.kind]
        entry = {"time": row.time.isoformat(), "level": level, "message": message, "repo": row.repo}
        ran = {} if row.kind == "queued" else {"author": row.author, "duration_s": row.duration_s}
        lines.append(json.dumps(entry | ran))
    of = {kind: [row for row in rows if row.kind == kind] for kind in forms}
    return lines, {
        "Who breaks the build the most?": commonest(row.author for row in of["failed"]),
        "How many builds had to wait for a runner?": len(of["queued"]),
        "average duration of a passing build": mean(row.duration_s for row in of["passed"]),
        "How many docs builds failed?": sum(row.repo == "docs" for row in of["failed"]),
        "Which repo had the slowest failed build?": max(of["failed"], key=lambda row: row.duration_s).repo,
        "What percentage of all entries are warnings?": 100 * len(of["queued"]) / len(rows),
        "How many more builds passed than failed?": len(of["passed"]) - len(of["failed"]),
        "Were there any failures before 7 in the morning?": any(row.time.hour < 7 for row in of["failed"]),
        "Total seconds that yuki's failed builds ran for?": sum(
            row.duration_s for row in of["failed"] if row.author == "yuki"
        ),
        "Which test failed most often?": None,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    print(generate(parser.parse_args().out, {"backup.log": backups, "doors.log": doors, "ci.log": builds}))
