"""The English that the engine knows: enough to find what a question mentions, and to check a program."""

import re
from functools import lru_cache
from itertools import takewhile

from rlm_tools.words import stem, words


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


@lru_cache(maxsize=65_536)
def name_stems(name: str) -> tuple[str, ...]:
    """The stems of a column name or identifier, also one in camel case."""
    return tuple(map(stem, words(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name))))


HIGH = stems(
    "most highest largest greatest biggest maximum max longest top busiest heaviest commonest latest newest "
    "last peak strongest tallest deepest"
)
LOW = stems(
    "least lowest smallest fewest minimum min shortest rarest lightest cheapest earliest first weakest"
)
# Their direction depends on the column: the oldest has the greatest age and the least date.
EXTREME = HIGH | LOW | stems("oldest youngest best worst fastest slowest")
IN_TIME = stems("earliest latest first last newest oldest youngest recent recently")
FREQUENT = stems("common commonest frequent frequently often rarest busiest")
BY_COUNT = FREQUENT | stems("most least fewest top count")
MEAN = stems("average mean avg")
PERCENT = stems("percent percentage")
MEDIAN = stems("median")
DISTINCT = stems("distinct different unique")
TOTAL = stems("total sum altogether combined add together overall aggregate cumulative")
OPERATION = EXTREME | FREQUENT | MEAN | MEDIAN | DISTINCT | TOTAL
NEGATION = re.compile(
    r"(?i)\b(?:not|no|non|outside|never(?! mind)|without|except|"
    r"exclud\w+|ignor\w+|other than|leav\w+ out)\b|n['’]t\b"
)
COMPARISON = stems(
    "more less fewer greater higher lower larger smaller exceed exceeds over under least most later earlier"
)
_UP = r"more|greater|higher|larger|bigger|longer|later|above|over|after|exceed\w*|beyond"
_DOWN = r"less|fewer|lower|smaller|shorter|earlier|below|under|before|prior"
# The words that state each comparison, the more particular first.
_ORDERS = {
    ">=": rf"\b(?:at least|(?:or|and) (?:{_UP}|up)|not? (?:{_DOWN})|since|onwards?|minimum of)\b"
    rf"|(?:{_UP}) than or equal|≥|>=",
    "<=": rf"\b(?:at most|(?:or|and) (?:{_DOWN})|not? (?:{_UP})|up to|maximum of)\b"
    rf"|(?:{_DOWN}) than or equal|≤|<=",
    ">": rf"\b(?:{_UP})\b|>",
    "<": rf"\b(?:{_DOWN})\b|<",
}
# A program that leaves one of these unexplained answers some other question.
WEIGHTY = COMPARISON - stems("over") | stems("""
    percent percentage ratio difference fraction proportion share change increase decrease growth grow twice
    span range elapsed spread variance deviation percentile consecutive second third fourth fifth half double
    same why summarise summarize explain compare minutes hours days weeks months years weekday weekend
    night morning afternoon evening thousands millions billions units two three four five six seven eight
    nine ten per monday tuesday wednesday thursday friday saturday sunday
""")
# These happen to some rows only, so they are conditions wherever they stand.
OUTCOMES = stems("""
    approved broken canceled cancelled casualty crashed damaged dead death defaulted delayed denied destroyed
    died failed failure fatality injured injury killed late lost missed recalled refunded rejected resolved
    returned stolen succeeded survived survivor won wounded
""")
# Words for files, rows and asking, which say nothing about which rows are meant.
GENERAL = stems("""
    data dataset document export feed file log sheet spreadsheet table text workbook csv json
    attempt entry event figure instance item line list message name number occurrence record row run value
    appear become came come contain count cover describe exist find get give given go got happen hold include
    involve know look made make mention occur provide report saw see show take tell use written
    according actual among amount answer anything available based currently either entire equal exactly
    every individual kind much one out over please recent respectively single up whole within
    someone anyone anybody somebody whatever regardless irrespective going back
    need want like wonder wish help let thanks kindly quick question compute calculate determine
    grand put bring roll tally reckon say just really roughly
    identify consider only told various several separate real true full complete named own
    dollar euro usd calendar clock time utc yyyy mm dd hh ss
""")
ROUNDING = re.compile(
    r"(?i),? (?:and )?(?:rounded|round it|to \w+ decimal|to the nearest"
    r"|\w+ing (?:out )?(?:unknown|missing|blank))"
)
# A sentence beside the question may hold a condition, unless it is about the answer's form or missing values.
ASIDE = re.compile(
    r"(?i)^(?:give|answer|round|express|write|format|reply|return|use|digits)\b(?!.*\b(?:only|whose|where)\b)"
    r"|^(?:\w+,? ){0,3}decimals?\b|^(?:\w+ )?(?:time)?stamps\b|^dates\b"
    r"|^(?:ignore|skip|exclude|leave out)\b[^.,]* (?:no|missing|blank|empty|unknown|without)\b"
)
_TALLY = r"^(?:count|tally|number of|total)\b"
COUNTING = re.compile(
    rf"(?i)\bhow (?:many|often)\b|{_TALLY}|\b(?:the|a|what|total) (?:number|count|tally) of\b"
)
QUANTITY = re.compile(
    rf"(?i)\bhow (?:many|much|long|often|old|far|large|big|high|tall)\b|{_TALLY}|^(?:sum|add)\b"
)
# A question about a whole group that opens in none of these ways may want its total, in whatever words.
NO_TOTAL = re.compile(
    r"(?i)^(?:how (?:d\w+|ha\w+|w\w+|are|is)|wh(?:en|ere|y|o|ich)|is|are|was|were|did|do|does|has|have)\b"
)
GATHERING = re.compile(r"(?i)\b(?:how much|across|all|(?:comes?|came|amount\w*) to)\b")
IN_UNITS = re.compile(
    r"(?i)\bin (?:\w*seconds|minutes|hours|days|weeks|months|years|bytes|dollars|\w+illions)\b"
)
NAMING = re.compile(
    r"(?i)(?:^|, )(?:(?:in|on|at|for|during|from|to) )?(?:which|who|list|name|identify)\b|\bto which\b"
)
OF_THE_EXTREME = re.compile(r"(?i)\b(?:with|has|had|having) the (?:most|least|m..imum|\w+est)\b|\bwhose\b")
PERSON = re.compile(r"(?i)^who\b|\b(?:(?:full|first|last|family) name|surname|name of the \w+ who)\b")
WORD_USE = re.compile(
    r"(?i)\b(?:appears?|occurs?|occurrences?|mention\w*|comes? up|word|phrase|referred|references? to)\b"
)
PAUSE = stems("gap pause break lull silence silent quiet idle inactivity stretch interval nothing")
OF_A_PAUSE = PAUSE | stems("time period two consecutive successive next without no")
SPAN = stems("span elapsed passed apart went")
OF_A_SPAN = SPAN | stems("first last earliest latest oldest newest start end")
ORDINALS = ("", "first", "second", "third", "fourth", "fifth")
WEEKDAYS = stems("monday tuesday wednesday thursday friday saturday sunday")
NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def decimals(question: str) -> int | None:
    """The places to round to, if the question names them."""
    if found := re.search(r"(?i)\b(\d|one|two|three|four) decimal", question):
        return int(found[1]) if found[1].isdigit() else NUMERALS.index(found[1].lower())
    if found := re.search(r"(?i)nearest (tenth|hundredth|cent)\b", question):
        return 1 if found[1] == "tenth" else 2
    return 0 if re.search(r"(?i)nearest (?!ten|hundred|thousand|million|cent|0)", question) else None


def sense(word: str) -> str:
    """A word's stem. That of "collective" would be the same as that of "collected"."""
    return "total" if word.lower() in ("collective", "collectively", "jointly") else stem(word)


def shared_start(one: str, other: str) -> str:
    return "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def are_kin(one: str, other: str) -> bool:
    """Whether two stems are of one word, also where the stemmer parts them, as in "failure" and "failed"."""
    if one == other or not one.isalpha() or abs(len(one) - len(other)) > 3:
        return one == other
    shared = len(shared_start(one, other))
    return shared >= 5 or shared == min(len(one), len(other)) == 4


def allowed_orders(words: str) -> set[str]:
    """The comparisons that do not contradict the words around a figure."""
    for order, pattern in _ORDERS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return {order}
    return {"<", "<=", ">", ">="} if re.search(r"(?i)\b(?:than|until)\b", words) else {"="}
