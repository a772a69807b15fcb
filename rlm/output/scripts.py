"""An answer's code as a file, which asks the same of other files later."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rlm.errors import RLMError, UsageError
from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.names import file_stem, sql_name

VERSION = 1
_HEADER = re.compile(r"# rlm script (\d+), written for (.*)")


def script_text(code: str, sources: Sequence[str]) -> str:
    return f"# rlm script {VERSION}, written for {json.dumps(sources)}\n{code.rstrip()}\n"


def read_script(path: Path) -> str:
    try:
        code = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read the script {path}: {error}.") from None
    if (header := _HEADER.match(code)) and int(header[1][:9]) > VERSION:
        raise RLMError(f"{path} was saved by a later version of rlm: upgrade to run it.")
    return code


def under_former_name(corpus: Corpus, code: str) -> tuple[Corpus, list[str]]:
    """If one file replaces one that the script names, give it that name: tables are named after files."""
    former: set[str] = set()
    if header := _HEADER.match(code):
        with suppress(ValueError, TypeError):  # a malformed header is ignored
            former = set(map(str, json.loads(header[2])))
    present = {source.name for source in corpus.sources}
    if len(former - present) != 1 or len(present - former) != 1:
        return corpus, []
    (old,), (new,) = former - present, present - former
    spellings = "|".join(map(re.escape, (file_stem(old), sql_name(file_stem(old)))))
    if not re.search(rf"(?i)(?<!\w)(?:all_)?(?:{spellings})(?![^\W_])", code.partition("\n")[2]):
        return corpus, []
    sources = [replace(source, name=old) if source.name == new else source for source in corpus.sources]
    return Corpus(sources, corpus.cache), [f"{new} stands in for {old}, which the script names."]
