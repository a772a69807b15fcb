"""What a model that writes Python is told."""

import json
import re
from collections import Counter

from rlm import subcalls
from rlm.job.job import Job
from rlm.models.profiles import Profile
from rlm.models.protocol import Message
from rlm.prompts import render
from rlm.repl.briefing import briefing
from rlm.repl.shortening import head_and_tail
from rlm.repl.source import names_bound, parse
from rlm_sandbox import MODULES, CellResult
from rlm_tools.documents.corpus import Corpus
from rlm_tools.toolbox import ToolDoc, tool_docs

# A model with a smaller window or reply limit than these gets the short prompt.
FULL_PROMPT_WINDOW = 8192
FULL_PROMPT_REPLY = 256
REMEMBERED_EXCHANGES = 5
SAMPLED_LINES = 40
MIN_ROOM = 100
SHOWN_NOTES = 6
# Few questions take more turns than this, and older output can be dropped.
SHARING_TURNS = 3
CHARS_A_TOKEN = 3

_SMALL_TOOLS = {"log": ("grep", "total"), "table": ("grep", "table"), "prose": ("grep", "total")}
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d|^\d{6} \d{6}")


def first_messages(job: Job) -> list[Message]:
    """The system message holds nothing of the question or the documents' text, so that caches can keep it."""
    return [{"role": "system", "content": _system(job)}, {"role": "user", "content": _question(job)}]


def transcript(messages: list[Message]) -> str:
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)


def output_room(profile: Profile, used_tokens: int, turns_left: int) -> int:
    """Characters for one output: what is left of the window, shared among the next few turns."""
    free = (profile.window - profile.reply_tokens - used_tokens) * CHARS_A_TOKEN
    share = free // (min(turns_left, SHARING_TURNS) + 1)
    return max(_room(profile), min(share, profile.max_output_chars))


def observation(result: CellResult, profile: Profile, room: int) -> str:
    """Output, notes and error are clipped apart, so that a flood of one never hides another."""
    max_chars = _room(profile)
    # Caveats go first, since they could change a value.
    notes = list(dict.fromkeys([*(caveat.text for caveat in result.caveats), *result.notes]))
    return render(
        "repl/observation",
        output=head_and_tail(result.stdout.rstrip(), room, result.omitted),
        notes=[head_and_tail(note, max_chars // 4) for note in notes[:SHOWN_NOTES]],
        error=head_and_tail(result.error or "", max(max_chars // 2, 400)),
        final=result.final,
    )


def feedback_text(case: str, **values: object) -> str:
    return render("repl/feedback", case=case, **values)


def _room(profile: Profile) -> int:
    """Characters for the briefing, and the least for an output: up to a third of what the window leaves."""
    return max(min(profile.output_chars, profile.window - profile.reply_tokens), MIN_ROOM)


def _system(job: Job) -> str:
    profile, limits = job.caller.profile, job.settings.limits
    kinds = _kinds(job.corpus)
    own_tools = [ToolDoc.of(name, tool) for name, tool in job.tools.items()]
    if profile.window < FULL_PROMPT_WINDOW or profile.reply_tokens < FULL_PROMPT_REPLY:
        tools = [_brief(tool) for tool in tool_docs() if tool.name in _SMALL_TOOLS[kinds[0]]]
        return render("repl/system_short", tools=tools + own_tools, kinds=kinds)
    sub_calls = [
        tool
        for tool in subcalls.subcall_docs()
        if limits.max_sub_calls and (tool.name != "rlm_query" or job.depth < limits.max_depth)
    ]
    return render(
        "repl/system",
        tools=tool_docs(),
        sub_calls=sub_calls + own_tools,
        modules=sorted(name for name in MODULES if name.isalnum()),
        kinds=kinds,
        max_turns=limits.max_turns,
    )


def _brief(tool: ToolDoc) -> ToolDoc:
    """The first parameter and the first sentence."""
    parameter = re.findall(r"^\((\w*)", tool.signature)[0]
    return ToolDoc(tool.name, f"({parameter})", re.split(r"(?<=[.:;]) ", tool.doc)[0].rstrip(":;"))


def _kinds(corpus: Corpus) -> list[str]:
    """The kinds of text among sampled lines, the commonest first. Each has its worked examples."""
    kinds: Counter[str] = Counter()
    for number, line in corpus.sample(SAMPLED_LINES):
        if corpus.source_at(number).kind in ("csv", "json", "jsonl") or line.startswith("|"):
            kinds["table"] += 1
        else:
            kinds["log" if _TIME_OF_DAY.search(line[:100]) else "prose"] += 1
    return [kind for kind, _ in kinds.most_common()] or ["prose"]


def _question(job: Job) -> str:
    room, conversation = _room(job.caller.profile), job.conversation
    exchanges = conversation.exchanges[-REMEMBERED_EXCHANGES:]
    cells = [cell.code for cell in conversation.cells if exchanges and not cell.result.error]
    variables = {name for code in cells for name in names_bound(parse(code))}
    if variables:
        # Ctrl-C or a crash may have cost the sandbox its variables.
        variables &= set(job.sandbox.names)
    conversation.briefing = briefing(job.corpus, job.question, room)
    return render(
        "repl/question",
        briefing=conversation.briefing,
        exchanges=[
            (head_and_tail(asked, room // 4), answer and head_and_tail(answer, room // 4))
            for asked, answer in exchanges
        ],
        code=head_and_tail("\n".join(cells), room // 2),
        variables=head_and_tail(", ".join(sorted(variables)), room // 8),
        schema=job.schema and json.dumps(job.schema, ensure_ascii=False),
        question=job.question,
    )
