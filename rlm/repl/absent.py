"""Recognises answers such as "not found" or "unknown", by which a model means FINAL(None)."""

import re

from rlm.job.draft import Cell
from rlm_tools.documents.corpus import Corpus

ABSENT = re.compile(
    r"""\W*(none|null|unknown|n/a
      | (the\ answer\ is\ )?not[\ _](found|stated|given|mentioned|available|specified|provided|in\ the)\b.*
      | [^,;:]{1,200}\ (is|are|was|were)\ not\ (found|stated|given|mentioned|specified|provided)
        \ in\ (the|this|these)\ (\w+\ )?(document|file|text|report|source|context|log)s?
      | ( (the|this|these)\ (\w+\ )?(document|file|text|report|source|context|log)s?\ do(es)?(\ not|n.t)
          \ (mention|state|say|specify|provide|give|name|(contain|include)\ (any\ |the\ )?information)
        | (there\ is\ )?no\ (information|mention|answer)
        | (I\ )?(could\ not|couldn.t|cannot|can.t|(was\ )?unable\ to)\ (find|determine|be\ determined)
        )\b((?!\bbut\b)[^.,;:])*
    )\W*""",
    re.IGNORECASE | re.VERBOSE,
)


def says_absent(cell: Cell, corpus: Corpus) -> bool:
    """Whether the value is such words, typed by the model. In the files, "unknown" may be the answer."""
    value = cell.result.value
    if not (isinstance(value, str) and value in cell.code and ABSENT.fullmatch(value)):
        return False
    spellings = {text.encode(errors="replace") for text in (value, value.lower(), value.capitalize())}
    return not any(text in source.data for source in corpus.sources for text in spellings)
