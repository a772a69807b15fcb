"""The model turns each mention into a test of one column."""

import re
from dataclasses import dataclass, replace

from rlm.english import wording
from rlm.english.question import Places, Question
from rlm.prompts import render
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.program import Call
from rlm.repl.guided.view import Field, Mention

_OPPOSITES = {"=": "!=", "in": "not in", "contains": "not contains", "between": "not between"}
_ORDERS = ("=", ">", ">=", "<", "<=")
# How many words before and after a mention can bear on it.
_BEFORE, _AFTER = 5, 3


@dataclass(frozen=True)
class Condition:
    """`places` are the question's words that it accounts for. `rival` is a test with good odds too."""

    field: Field
    test: str
    value: object
    places: Places
    rival: "Condition | None" = None
    is_guess: bool = False

    @property
    def is_fixing(self) -> bool:
        """Whether it leaves its column a single value."""
        return self.test == "=" and len(_listed(self.value)) == 1 and self.field.kind != "date"

    @property
    def calls(self) -> list[Call]:
        test, value = self.test, self.value
        if isinstance(value, list) and test in ("=", "!="):
            test, value = (test, value[0]) if len(value) == 1 else ("in" if test == "=" else "not in", value)
        return [*self.field.setup, Call("where", (self.field.column, test, value))]

    @property
    def sql(self) -> str:
        alias, test = self.field.alias, self.test.upper()
        shown = [
            f"'{each}'" if isinstance(each, str) and not each.isdigit() else str(each)
            for each in _listed(self.value)
        ]
        if "BETWEEN" in test:
            return f"{alias} {test} {shown[0]} AND {shown[1]}"
        if test.endswith(("CONTAINS", "MATCHES")):
            text = re.sub(r"\\b?", "", str(self.value))
            return f"{alias} {'NOT ' * test.startswith('NOT')}LIKE '%{text}%'"
        if len(shown) > 1:
            return f"{alias} {'IN' if test in ('=', 'IN') else 'NOT IN'} ({', '.join(shown)})"
        return f"{alias} {test} {shown[0]}"


def conditions(question: Question, found: list[Mention], chooser: Chooser) -> list[Condition]:
    """Values of one column are alternatives; all else has to hold together."""
    chosen: list[Condition] = []
    for mention in found:
        others = frozenset().union(*(each.places for each in found if each is not mention))
        condition = _condition(question, mention, others, chooser)
        for at, other in enumerate(chosen):
            alike = (other.field, other.test) == (condition.field, condition.test)
            if alike and other.test in ("=", "!="):
                # "Heavy trucks" are those values that have both words. "Vans and trucks" are either.
                both = [value for value in _listed(other.value) if value in _listed(condition.value)]
                is_phrase = both and min(mention.places) - 1 in other.places
                values = both if is_phrase else [*_listed(other.value), *_listed(condition.value)]
                chosen[at] = replace(
                    other, value=list(dict.fromkeys(values)), places=other.places | condition.places
                )
                break
        else:
            chosen.append(condition)
    return chosen


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _condition(question: Question, mention: Mention, others: Places, chooser: Chooser) -> Condition:
    first, last = min(mention.places), max(mention.places)
    start = max([first - _BEFORE, 0, *(at + 1 for at in others if at < first)])
    stop = min([last + _AFTER, len(question.words) - 1, *(at - 1 for at in others if at > last)])
    near = frozenset(range(start, stop + 1))
    negated = bool(wording.NEGATION.search(question.around(frozenset(range(start, first + 1)), 0, 0)))
    tests = _ORDERS if mention.is_ordered else (mention.test, _OPPOSITES[mention.test])[: 1 + negated]
    linked = [option for option in mention.options if option[0].places & near]
    close = frozenset(at for at in near if first - 4 <= at and question.words[at - 1].text != "the")
    comparing = frozenset(at for at in close if question.words[at].stem in wording.COMPARISON)
    negating = frozenset(at for at in near if wording.NEGATION.search(question.around(frozenset({at}), 1, 0)))
    options = {}
    for field, value in linked or mention.options:
        for test in tests:
            explained = comparing if test[0] in "<>" else negating if test[0] in "!n" else frozenset()
            condition = Condition(field, test, value, mention.places | explained, is_guess=mention.is_guess)
            options[condition.sql] = condition
    aliases = list(dict.fromkeys(each.field.alias for each in options.values()))
    prompt = render("guided/condition_case", columns=aliases, words=question.around(near, 0, 0))
    # Of what follows, only the likes of "or more" belong to it.
    trailing = question.text[question.words[last].end :]
    bearing = (
        close
        if re.match(r"\+|\S* (?:\w+ )?(?:or|and|onwards?)\b", trailing)
        else close - set(range(last + 1, stop + 1))
    )
    orders = wording.allowed_orders(
        question.around(bearing | mention.places, 0, 0) + " or more" * trailing.startswith("+")
    )
    sound = [sql for sql, each in options.items() if not mention.is_ordered or each.test in orders]
    pick = chooser.choose_among("condition", prompt, options, sound if chooser.uses("checks") else options)
    rival = pick.runner_up
    return replace(options[pick.choice], rival=options[rival] if rival else None)
