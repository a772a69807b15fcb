"""Write reports in which a few figures that must be added up lie among filler and decoys."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.generators import filler
from benchmarks.generators.common import Question, Wording, argument_parser, load_wording, phrase, write_tasks

UNITS = {"B": 1, "KB": 10**3, "MB": 10**6, "GB": 10**9}


@dataclass(frozen=True)
class Report:
    """`figures` are the true ones, by group. `lines` are the lines that state them."""

    text: str
    question: str
    # The same question in its most ordinary words, to tell new documents from new wordings.
    plain_question: str
    figures: dict[str, int]
    lines: list[str]

    @property
    def total(self) -> int:
        return sum(self.figures.values())


def report(size: int, index: int = 0, split: str = "dev", seed: int = 0, decoys: bool = True) -> Report:
    """Report number `index`, of about `size` bytes. Its figures and question are the same at every size."""
    wording = load_wording(split, "scattered")
    rng = Random(f"{split} {seed} {index}")
    subject = wording["subjects"][(seed + index) % len(wording["subjects"])]
    form = wording["forms"][index % len(wording["forms"])]
    members = rng.sample(subject["members"], rng.randint(4, len(subject["members"])))
    figures = {member: _figure(rng, subject) for member in members}
    question = phrase(rng, wording["questions"], **subject)

    lines, others = [], [phrase(rng, wording["mentions"], **subject) for _ in range(2)]
    for member, figure in figures.items():
        slots = _slots(subject, member, figure, decoy=_figure(rng, subject))
        lines.append(form["beside" if decoys and "beside" in form else "actual"].format(**slots))
        if decoys and "decoy" in form and rng.random() < 0.8:
            others.append(form["decoy"].format(**slots))
        if decoys and rng.random() < 0.5:
            unrelated = {**subject, "measure": subject["other_measure"]}
            others.append(form["actual"].format(**_slots(unrelated, member, _figure(rng, subject), decoy=0)))

    planted = lines + others
    body = filler.paragraphs(rng, load_wording(split, "filler"), size - len("\n\n".join(planted)))
    filler.scatter(rng, body, planted)
    plain = "What is the total {measure} across all {groups}?".format(**subject)
    return Report("\n\n".join([subject["title"], *body]) + "\n", question, plain, figures, lines)


def _figure(rng: Random, subject: Wording) -> int:
    step: int = subject["step"]
    return rng.randint(110, 990) * step


def _slots(subject: Wording, member: str, figure: int, decoy: int) -> dict[str, str]:
    measure = subject["measure"]
    return {
        "measure": measure,
        "Measure": measure.capitalize(),
        "MEASURE": measure.upper().replace(" ", "_"),
        "measure_key": measure.replace(" ", "_"),
        "member": member,
        "MEMBER": member.upper().replace(" ", "_"),
        "group": subject["group"],
        "amount": subject["unit"].format(f"{figure:,}"),
        "decoy": subject["unit"].format(f"{decoy:,}"),
    }


def generate(
    folder: Path,
    sizes: Sequence[str],
    count: int,
    split: str = "dev",
    seed: int = 0,
    decoys: bool = True,
    plain: bool = False,
) -> Path:
    """Write `count` reports of each size, and return the task file."""
    folder.mkdir(parents=True, exist_ok=True)
    tasks = []
    for size in sizes:
        for index in range(count):
            name = f"{split}-{size}-{index + 1:02}"
            made = report(parse_size(size), index, split, seed, decoys)
            (folder / f"{name}.txt").write_text(made.text, encoding="utf-8")
            # The size stands in for the skill, so that `rlm eval` reports accuracy and tokens by size.
            asked = made.plain_question if plain else made.question
            question = Question(asked, made.total, f"sum {size}", difficulty=2 if decoys else 1)
            tasks.append(question.task(name, f"{name}.txt"))
    return write_tasks(folder, tasks)


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+)([KMG]?B)", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 5KB or 100MB")
    return int(match[1]) * UNITS[match[2]]


def _sizes(text: str) -> list[str]:
    sizes = text.split(",")
    for size in sizes:
        parse_size(size)
    return sizes


def main() -> None:
    parser = argument_parser(__doc__, count=10)
    parser.add_argument(
        "--size", type=_sizes, default="1MB", help="such as 5KB,1MB; --count is for each size"
    )
    parser.add_argument("--decoys", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--plain", action="store_true", help="ask every question in the same plain words")
    args = parser.parse_args()
    print(generate(args.out, args.size, args.count, args.split, args.seed, args.decoys, args.plain))


if __name__ == "__main__":
    main()
