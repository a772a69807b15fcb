"""Every tool over a corpus, and the text that tells a model about each."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import Recorder, record_nothing
from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.text_tables import TextTables
from rlm_tools.tables.tools import DataTools
from rlm_tools.text.tools import MeaningSearch, TextTools


class ToolDoc(NamedTuple):
    """`signature` is what follows the name, such as "(text: str) -> int"."""

    name: str
    signature: str
    doc: str

    @classmethod
    def of(cls, name: str, function: Callable[..., Any]) -> "ToolDoc":
        signature = re.sub(r"\b(?:[a-z_]\w*\.)+(?=[A-Z])", "", str(inspect.signature(function)))
        return cls(name, signature, " ".join((inspect.getdoc(function) or "").split()))


def tools_for(
    corpus: Corpus,
    record: Recorder = record_nothing,
    tables: TableList | None = None,
    by_meaning: MeaningSearch | None = None,
) -> dict[str, Callable[..., Any]]:
    """By name. Each use of a tool is reported to `record`."""
    return {
        **TextTools(corpus, record, by_meaning).functions(),
        **DataTools(corpus, record, tables).functions(),
        **TextTables(corpus, record).functions(),
    }


def tool_docs() -> list[ToolDoc]:
    return [ToolDoc.of(name, function) for name, function in tools_for(Corpus([])).items()]
