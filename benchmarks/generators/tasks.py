"""Write questions with known answers over logs, tables, JSON and prose."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.generators import logs, prose, records
from benchmarks.generators.common import Sample, argument_parser, load_wording, write_tasks

QUESTIONS_A_FILE = 6


def samples(split: str, seed: int) -> Iterator[tuple[str, Sample]]:
    """Endless files, by family, that take the split's subjects and layouts in turn."""
    rng = Random(f"{split} {seed}")
    log, record, text, filler = (load_wording(split, name) for name in ("logs", "records", "prose", "filler"))
    log_subjects, record_subjects = itertools.cycle(log["subjects"]), itertools.cycle(record["subjects"])
    log_layouts, table_layouts, json_layouts, prose_layouts = map(
        itertools.cycle, (log["layouts"], records.TABLE_LAYOUTS, records.JSON_LAYOUTS, prose.LAYOUTS)
    )
    while True:
        yield "log", logs.sample(rng, log, next(log_subjects), next(log_layouts))
        yield "table", records.sample(rng, record, next(record_subjects), next(table_layouts))
        yield "json", records.sample(rng, record, next(record_subjects), next(json_layouts))
        yield "prose", prose.sample(rng, text, filler, next(prose_layouts))


def generate(folder: Path, count: int = 240, split: str = "dev", seed: int = 0) -> Path:
    """Write `count` tasks and their files, and return the task file."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = Random(f"{split} {seed} choice")
    tasks: list[dict[str, Any]] = []
    for number, (family, sample) in enumerate(samples(split, seed), 1):
        if len(tasks) >= count:
            break
        file = f"{split}-{family}-{number:02}.{sample.suffix}"
        (folder / file).write_text(sample.text, encoding="utf-8")
        for question in rng.sample(sample.questions, min(QUESTIONS_A_FILE, count - len(tasks))):
            tasks.append(question.task(f"{split}-{family}-{len(tasks) + 1:03}", file))
    # A slow model gets through only the first few, so any prefix should be a fair sample.
    rng.shuffle(tasks)
    return write_tasks(folder, tasks)


def main() -> None:
    args = argument_parser(__doc__, count=240).parse_args()
    print(generate(args.out, args.count, args.split, args.seed))


if __name__ == "__main__":
    main()
